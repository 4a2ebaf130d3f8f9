#include "analyzer/modules/lockdep/state.h"

#include "decoders/lock_events.h"

/* The lockdep_map is the last member of a lock, at most this far in. */
#define MAP_OFFSET_MAX 160

void lockdep_usage_fini(struct lockdep_usage *usage)
{
	stats_fini(&usage->proved.held);
	stats_fini(&usage->unproved.held);
	stats_fini(&usage->waited);
}

void acquisitions_merge(struct acquisitions *into, const struct acquisitions *from)
{
	into->count += from->count;
	into->trylocks += from->trylocks;
	into->readers += from->readers;
	into->recursive += from->recursive;
	stats_merge(&into->held, &from->held);
}

static struct task_key task_key_of(int32_t tid, int32_t cpu)
{
	return (struct task_key){ tid, tid ? 0 : cpu };
}

void lockdep_name_lock(struct lockdep *lockdep, uint32_t lock, const struct acquisition *held)
{
	const char *name = lockdep->result.locks.items[held->usage].name;
	struct traced_name *traced = vec_get(&lockdep->names, lock);

	traced->conflicting |= traced->name && traced->name != name;
	traced->name = name;
}

/* A contention_begin comes inside the acquire of the same lock, whose map lies a little further. */
static void on_contention(void *state, const struct wait *wait)
{
	struct lockdep *lockdep = state;
	struct task_key key =
		task_key_of(threads_get(&lockdep->pass->threads, wait->thread)->tid, wait->cpu);
	const struct task_locks *task = table_find(&lockdep->tasks, &key);

	if (!task || !task->held.count || wait->type == LOCK_FUTEX)
		return;

	const struct acquisition *held = &task->held.items[task->held.count - 1];
	uint64_t offset = held->address - wait->address;

	/* The queue lock inside an rwlock has no map, and lies 4 bytes in. */
	if (held->step != HELD_TAKEN && lockdep_is_sure(lockdep, held) &&
	    offset <= MAP_OFFSET_MAX && offset % 8 == 0)
		lockdep_name_lock(lockdep, wait->lock, held);
}

static bool has_event(const struct pass *pass, enum lockdep_kind kind)
{
	return perf_meta_event(pass->meta, lockdep_event_names[kind]);
}

static void *lockdep_create(struct pass *pass, const void *config, struct error *err)
{
	struct lockdep start = { .pass = pass, .query = config };

	for (enum lockdep_kind kind = 0; kind < LOCKDEP_KINDS; kind++)
		if (lockdep_event_bind(&start.layouts[kind], pass->meta, kind, err))
			return NULL;

	struct lockdep *lockdep = xmemdup(&start, sizeof(start));
	bool has_contention = perf_meta_event(pass->meta, EVENT_CONTENTION_BEGIN) &&
			      perf_meta_event(pass->meta, EVENT_CONTENTION_END);

	lockdep->waits = pass_add(pass, &waits_module, config, err);
	lockdep->result.has_waits =
		has_event(pass, LOCKDEP_CONTENDED) && has_event(pass, LOCKDEP_ACQUIRED);
	lockdep->publishes = lockdep->result.has_waits && !has_contention;
	lockdep->blame = lockdep->publishes ? pass_state(pass, &blame_module) : NULL;
	if (lockdep->blame)
		blame_expect_kernel_releases(lockdep->blame);
	if (lockdep->publishes)
		waits_expect(lockdep->waits);
	else
		waits_listen(lockdep->waits,
			     (struct wait_listener){ .opened = on_contention, .context = lockdep });
	return lockdep;
}

static void lockdep_destroy(void *state)
{
	struct lockdep *lockdep = state;

	vec_each(task, &lockdep->tasks) {
		vec_fini(&task->held);
		vec_fini(&task->in_doubt);
	}
	vec_each(usage, &lockdep->result.locks)
		lockdep_usage_fini(usage);
	table_fini(&lockdep->tasks);
	table_fini(&lockdep->ids);
	vec_fini(&lockdep->names);
	vec_fini(&lockdep->cpu_has_released);
	vec_fini(&lockdep->result.locks);
	free(lockdep);
}

static void lockdep_feed(void *state, const struct perf_record *record, unsigned which)
{
	struct lockdep *lockdep = state;
	struct step step = { .record = record };

	if (!lockdep_event_decode(&lockdep->layouts[which], record, &step.event)) {
		lockdep->pass->unreadable++;
		return;
	}

	struct task_key key = task_key_of(step.event.kernel_tid, record->cpu);

	step.task = table_get(&lockdep->tasks, &key);
	blind_spots_hear(&lockdep->pass->blind, record->time_ns);
	lockdep_take_step(lockdep, &step, which);
}

const struct lockdep_result *lockdep_result(const void *state)
{
	return &((const struct lockdep *)state)->result;
}

static int annotate(void *state, struct profile *profile, UNUSED struct error *err)
{
	const struct lockdep *lockdep = state;

	for (size_t i = 0; i < lockdep->names.count; i++) {
		const struct traced_name *traced = &lockdep->names.items[i];
		struct lock_facts *facts = &profile->locks.items[i].facts;

		if (!traced->conflicting && !facts->traced_name)
			facts->traced_name = intern_string(&profile->strings, traced->name);
	}
	return 0;
}

static bool wanted(const struct pass *pass, UNUSED const struct query *query)
{
	return perf_meta_event(pass->meta, lockdep_event_names[LOCKDEP_ACQUIRE]) &&
	       perf_meta_event(pass->meta, lockdep_event_names[LOCKDEP_RELEASE]);
}

static bool found(UNUSED const void *state)
{
	return true;
}

const struct module lockdep_module = {
	.name = "lockdep",
	.events = lockdep_event_names,
	.create = lockdep_create,
	.feed_sample = lockdep_feed,
	.finish = lockdep_finish,
	.destroy = lockdep_destroy,
	.wanted = wanted,
	.annotate = annotate,
	.found = found,
};
