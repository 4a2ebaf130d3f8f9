#include "analyzer/modules/scheduler/untraced.h"

#include "analyzer/modules/scheduler/context.h"
#include "analyzer/modules/scheduler/switch_stacks.h"

/* The scheduler's own frames and the tracer's come first, and take no more than this. */
#define DEPTH_SEARCHED 12

struct open_sleep {
	uint64_t begin_ns, asleep_ns; /* the second by its thread's clock, then */
	uint32_t thread, waker;
	struct sleep_key key;
};

const char *untraced_lock_of(const struct profile *profile, const struct stack *stack,
			     size_t *depth)
{
	static const struct {
		const char *prefix, *lock;
	} sleepers[] = {
		{ "__lock_sock", "socket lock" },
		{ "lock_sock_nested", "socket lock" },
		{ "__folio_lock", "folio lock" },
		{ "__lock_page", "folio lock" },
		{ "__vma_start_write", "per-VMA lock" },
		{ "__vma_enter_locked", "per-VMA lock" },
		{ "__vma_start_exclude", "per-VMA lock" },
		{ "percpu_down_write", "percpu-rwsem writer" },
	};

	for (*depth = 0; *depth < MIN(stack->depth, DEPTH_SEARCHED); ++*depth) {
		const char *function = stack_frame(profile, stack, *depth)->function;

		/* This has the tracepoint. */
		if (function && !strcmp(function, "percpu_rwsem_wait"))
			return NULL;
		for (size_t i = 0; function && i < ARRAY_SIZE(sleepers); i++)
			if (!strncmp(function, sleepers[i].prefix, strlen(sleepers[i].prefix)))
				return sleepers[i].lock;
	}
	return NULL;
}

static struct open_sleep *sleep_of(struct untraced *self, uint32_t thread)
{
	uint32_t instance = threads_get(&self->pass->threads, thread)->instance;

	return vec_get(&self->open, instance);
}

static uint64_t asleep_clock(struct untraced *self, uint32_t thread, uint64_t now_ns)
{
	return context_thread_clock(self->context, thread, now_ns)->ns[THREAD_ASLEEP];
}

static void end_sleep(struct untraced *self, struct open_sleep *sleep, uint64_t now_ns)
{
	uint64_t ns =
		sleep->begin_ns ? asleep_clock(self, sleep->thread, now_ns) - sleep->asleep_ns : 0;

	if (ns &&
	    time_windows_overlap(&self->filter->time, sleep->begin_ns, sleep->begin_ns + ns) &&
	    task_filter_allows_thread(self->filter,
				      threads_get(&self->pass->threads, sleep->thread))) {
		struct sleep_total *total = table_get(&self->sleeps, &sleep->key);

		total->waker = sleep->waker;
		total->count++;
		total->total_ns = add_saturating(total->total_ns, ns);
		total->max_ns = MAX(total->max_ns, ns);
	}
	sleep->begin_ns = 0;
}

static void on_switch(void *state, const struct event *event)
{
	struct untraced *self = state;
	struct switch_stack left;

	if (!switch_stack_read(self->pass, event, &left))
		return;

	struct open_sleep *sleep = sleep_of(self, left.thread);

	end_sleep(self, sleep, event->time_ns);
	*sleep = (struct open_sleep){ event->time_ns,
				      asleep_clock(self, left.thread, event->time_ns),
				      left.thread,
				      NO_ID,
				      { left.stack, NO_ID } };
}

/* With a filter on the event, a later sleep may have no sample, and must not be added to this one.
 */
static void on_departure(void *state, const struct departure *left)
{
	struct untraced *self = state;
	struct open_sleep *sleep = sleep_of(self, left->thread);

	if (sleep->begin_ns && asleep_clock(self, left->thread, left->time_ns) > sleep->asleep_ns)
		end_sleep(self, sleep, left->time_ns);
}

static void on_waking(void *state, const struct event *event)
{
	struct untraced *self = state;
	struct threads *threads = &self->pass->threads;

	if (event->other_tid <= 0 || event->flags & (EVENT_IN_INTERRUPT | EVENT_OTHER_TID))
		return;

	uint32_t waker = pass_thread_of(self->pass, event);
	struct open_sleep *sleep = sleep_of(
		self, threads_current(threads, TID_UNKNOWN, event->other_tid, CPU_UNKNOWN));

	if (sleep->waker != NO_ID ||
	    threads_get(threads, waker)->instance == threads_get(threads, sleep->thread)->instance)
		return;
	sleep->waker = waker;
	sleep->key.name_key = threads_get(threads, waker)->name_key;
}

static void *create(struct pass *pass, const void *config, struct error *err)
{
	struct untraced *self = xcalloc(1, sizeof(*self));
	struct error unused; /* the context module warns of a format that it cannot use */

	self->pass = pass;
	self->filter = &((const struct query *)config)->filter.task;
	self->context = pass_add(pass, &context_module, NULL, err);
	context_listen(self->context,
		       (struct context_listener){ .departure = on_departure, .context = self });
	switch_stacks_listen(pass, on_switch, self);
	pass_listen(pass, EVENT_WAKING, on_waking, self, &unused);
	return self;
}

static int finish(void *state, UNUSED struct error *err)
{
	struct untraced *self = state;

	vec_each(sleep, &self->open)
		end_sleep(self, sleep, perf_reader_stats(self->pass->reader)->last_ns);
	return 0;
}

static void destroy(void *state)
{
	struct untraced *self = state;

	table_fini(&self->sleeps);
	vec_fini(&self->open);
	free(self);
}

static bool wanted(const struct pass *pass, const struct query *query)
{
	return query->sections && switch_stacks_are_recorded(pass);
}

const struct module untraced_module = {
	.name = "untraced",
	.create = create,
	.finish = finish,
	.destroy = destroy,
	.wanted = wanted,
};
