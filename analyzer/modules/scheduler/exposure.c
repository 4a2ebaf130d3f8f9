/* Measures what wait time is a share of: the CPUs' time, and the lives of the threads that slept.
 */
#include "analyzer/engine/waits.h"
#include "analyzer/modules/scheduler/context.h"
#include "formats/perf/records/sideband.h"

#define RECENT_WAITERS 8192

struct life {
	uint64_t start_ns, end_ns; /* 0 if that lies outside the capture */
};

/* Of a thread's sleeping waits. */
struct sleeper {
	uint64_t last_end_ns;
	uint32_t last_group; /* plus one */
};

struct seen_waiter {
	struct group_waiter key;
};

struct exposure {
	struct pass *pass;
	const struct time_windows *windows;
	VEC(struct life) lives;	       /* by instance */
	const struct context *context; /* or NULL */
	uint64_t run_ns;	       /* inside the windows, if there are any */

	/* These belong to the thread that counts waits. */
	VEC(struct sleeper) sleepers; /* by instance */
	TABLE(struct seen_waiter) waiters;
	uint32_t recent_waiters[RECENT_WAITERS];
};

static struct life *life_of(struct exposure *self, uint32_t thread)
{
	uint32_t instance = threads_get(&self->pass->threads, thread)->instance;

	return vec_get(&self->lives, instance);
}

static void add_sleep(struct exposure *self, const struct wait *wait)
{
	struct group_waiter key = { wait->group, wait->instance };
	struct sleeper *sleeper = vec_get(&self->sleepers, wait->instance);

	if (sleeper->last_group != wait->group + 1)
		(void)table_id_of_recent(&self->waiters, &key, self->recent_waiters);
	sleeper->last_group = wait->group + 1;
	sleeper->last_end_ns = MAX(sleeper->last_end_ns, wait->end_ns);
}

static void on_counted(void *state, const struct wait_batch *batch)
{
	for (const struct wait *wait = batch->waits, *end = wait + batch->count; wait < end; wait++)
		if (wait_slept(wait) && wait->state == WAIT_COMPLETED)
			add_sleep(state, wait);
}

static void on_slice(void *state, const struct cpu_slice *slice)
{
	struct exposure *self = state;

	self->run_ns += time_windows_inside_ns(self->windows, slice->start_ns, slice->end_ns);
}

static void feed_record(void *state, const struct perf_record *record)
{
	struct exposure *self = state;
	struct perf_task task = perf_task_of(self->pass->meta, record);

	if (task.tid <= 0 || !record->time_ns)
		return;

	struct life *life = life_of(
		self, threads_current(&self->pass->threads, task.pid, task.tid, CPU_UNKNOWN));

	*(record->type == PERF_RECORD_FORK ? &life->start_ns : &life->end_ns) = record->time_ns;
}

static void *create(struct pass *pass, const void *config, struct error *err)
{
	const struct query *query = config;
	struct exposure *self = xcalloc(1, sizeof(*self));
	struct context *context = pass_state(pass, &context_module);

	self->pass = pass;
	self->windows = &query->filter.task.time;
	waits_listen(pass_add(pass, &waits_module, query, err),
		     (struct wait_listener){ .counted = on_counted, .context = self });
	self->context = context;
	if (context && pass->meta->target.scope == SCOPE_TASKS && self->windows->count)
		context_listen(context,
			       (struct context_listener){ .slice = on_slice, .context = self });
	return self;
}

static uint64_t recorded_ns(const struct exposure *self, const struct profile *profile,
			    uint64_t start_ns, uint64_t end_ns)
{
	uint64_t ns = time_windows_inside_ns(self->windows, start_ns, end_ns);

	if (!profile->recordings.items[0].blind_spots.hidden_ns[BLIND_PAUSED])
		return ns;
	vec_each(spot, &profile->blind_spots)
		if (spot->cause == BLIND_PAUSED)
			ns = elapsed(time_windows_inside_ns(self->windows,
							    MAX(start_ns, spot->start_ns),
							    MIN(end_ns, spot->end_ns)),
				     ns);
	return ns;
}

static int annotate(void *state, struct profile *profile, UNUSED struct error *err)
{
	struct exposure *self = state;
	struct recording *recording = profile->recordings.items;
	const struct perf_target *target = &self->pass->meta->target;
	uint64_t cpus = target->cpu_count ? target->cpu_count : recording->cpus;

	if (self->context && !self->windows->count && target->scope == SCOPE_TASKS)
		self->run_ns = context_run_ns(self->context);
	recording->selected_ns =
		recorded_ns(self, profile, recording->first_ns, recording->last_ns);
	recording->cpu_ns = recording->is_per_task
				    ? self->run_ns
				    : multiply_saturating(cpus, recording->selected_ns);
	vec_each(waiter, &self->waiters) {
		const struct life *life = life_of(self, waiter->key.instance);
		/* A task still takes locks after its EXIT record. */
		uint64_t end_ns =
			MAX(life->end_ns, self->sleepers.items[waiter->key.instance].last_end_ns);
		uint32_t own = profile->groups.items[waiter->key.group].key.thread;

		profile->threads.items[waiter->key.instance].life_ns =
			recorded_ns(self, profile, MAX(life->start_ns, recording->first_ns),
				    life->end_ns ? end_ns : recording->last_ns);
		if (profile->threads.items[own].instance != waiter->key.instance)
			vec_push(&profile->waiters, waiter->key);
	}
	return 0;
}

static void destroy(void *state)
{
	struct exposure *self = state;

	vec_fini(&self->lives);
	vec_fini(&self->sleepers);
	table_fini(&self->waiters);
	free(self);
}

static bool wanted(UNUSED const struct pass *pass, UNUSED const struct query *query)
{
	return true;
}

const struct module exposure_module = {
	.name = "exposure",
	.record_types = (const uint32_t[]){ PERF_RECORD_FORK, PERF_RECORD_EXIT, 0 },
	.create = create,
	.feed_record = feed_record,
	.destroy = destroy,
	.wanted = wanted,
	.annotate = annotate,
};
