/* Divides each wait into its time on a CPU and off one, where the switches are all known. */
#include "analyzer/engine/waits.h"
#include "analyzer/modules/scheduler/context.h"

struct reading {
	uint64_t running_ns, known_ns;
};

struct wait_cpu {
	struct context *context;
	struct thread_states *states;
	VEC(struct reading) at_begin; /* by the wait's slot */
};

static ALWAYS_INLINE struct reading reading_of(const struct thread_clock *clock)
{
	const uint64_t *ns = clock->ns;
	uint64_t off_cpu_ns = ns[THREAD_PREEMPTED] + ns[THREAD_ASLEEP] + ns[THREAD_RUNNABLE];

	return (struct reading){ ns[THREAD_RUNNING], ns[THREAD_RUNNING] + off_cpu_ns };
}

static void on_opened(void *state, const struct wait *wait)
{
	struct wait_cpu *self = state;
	struct reading begin = reading_of(
		context_saw_running(self->context, wait->thread, wait->cpu, wait->begin_ns));

	*vec_get(&self->at_begin, wait->slot) = begin;
}

static void on_closed(void *state, struct wait *wait)
{
	struct wait_cpu *self = state;

	if (wait->state != WAIT_COMPLETED && wait->state != WAIT_OPEN)
		return;

	const struct thread_clock *clock =
		thread_states_read(self->states, wait->instance, wait->end_ns);
	struct reading begin = self->at_begin.items[wait->slot], end = reading_of(clock);

	/* A thread that wrote the end of its wait while asleep was switched in unseen. */
	if ((wait->state == WAIT_COMPLETED && clock->state != THREAD_RUNNING) ||
	    end.known_ns - begin.known_ns != wait_length_ns(wait))
		return;
	wait->on_cpu_ns = end.running_ns - begin.running_ns;
	wait->off_cpu_ns = wait_length_ns(wait) - wait->on_cpu_ns;
}

static bool stayed_on_cpu(void *state, const struct wait *wait, uint64_t now_ns)
{
	struct wait_cpu *self = state;
	const struct thread_clock *now = context_thread_clock(self->context, wait->thread, now_ns);

	return now->state == THREAD_RUNNING &&
	       now->ns[THREAD_RUNNING] - self->at_begin.items[wait->slot].running_ns ==
		       now_ns - wait->begin_ns;
}

static void *create(struct pass *pass, const void *query, struct error *err)
{
	struct context *context = pass_add(pass, &context_module, NULL, err);
	struct waits *waits = context ? pass_add(pass, &waits_module, query, err) : NULL;
	struct wait_cpu *self;

	if (!waits)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	self->context = context;
	self->states = context_states(context);
	waits_listen(waits, (struct wait_listener){
				    .opened = on_opened, .closed = on_closed, .context = self });
	waits_set_stay_check(waits, stayed_on_cpu, self);
	return self;
}

static void destroy(void *state)
{
	struct wait_cpu *self = state;

	vec_fini(&self->at_begin);
	free(self);
}

static bool wanted(const struct pass *pass, UNUSED const struct query *query)
{
	return context_is_recorded(pass);
}

const struct module wait_cpu_module = {
	.name = "wait-cpu",
	.create = create,
	.destroy = destroy,
	.wanted = wanted,
};
