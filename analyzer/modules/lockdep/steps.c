/* Takes each of a task's locks from its acquire to its release. */
#include "analyzer/modules/lockdep/state.h"

/* The kernel allows 48. Any more have lost their release. */
#define HELD_MAX 64

/* More holds than this under one runqueue lock mean that its release was lost. */
#define IN_DOUBT_MAX 1024

static uint32_t usage_of(struct lockdep *lockdep, const struct lockdep_event *event)
{
	struct interner *strings = &lockdep->pass->strings;
	struct usage_key key = { event->address,
				 intern_bytes(strings, event->name.bytes, event->name.length) };
	uint32_t id = table_id(&lockdep->ids, &key);

	if (id == lockdep->result.locks.count)
		vec_push(&lockdep->result.locks,
			 (struct lockdep_usage){ .name = strings->entries.items[key.name].bytes,
						 .address = event->address,
						 .locks = 1 });
	return id;
}

static uint32_t thread_of(struct lockdep *lockdep, const struct perf_record *record)
{
	return threads_current(&lockdep->pass->threads, record->pid, record->tid, record->cpu);
}

static struct acquisition *find_held(const struct task_locks *task, uint64_t address)
{
	for (size_t i = task->held.count; i--;)
		if (task->held.items[i].address == address)
			return &task->held.items[i];
	return NULL;
}

static void remove_held(struct task_locks *task, struct acquisition *held)
{
	memmove(held, held + 1, (--task->held.count - (held - task->held.items)) * sizeof(*held));
}

/* Tells blame who takes or lets go of a lock that has been waited for. */
static void tell_blame(struct lockdep *lockdep, const struct perf_record *record,
		       const struct acquisition *held, bool lets_go)
{
	uint32_t lock =
		lockdep->blame ? waits_find_lock(lockdep->waits, held->address, NO_ID) : NO_ID;

	if (lock == NO_ID)
		return;

	uint32_t thread = thread_of(lockdep, record);
	struct holder holder = { .thread = thread,
				 .stack = site_of_sample(lockdep->pass, record).stack,
				 .evidence = HOLDER_RELEASE,
				 .shared = held->reader };

	if (lets_go)
		blame_release(lockdep->blame, lock, holder, record->time_ns);
	else
		blame_acquire(lockdep->blame, lock, thread, holder.stack, holder.shared,
			      record->time_ns);
}

static void count_acquisition(struct acquisitions *into, const struct acquisition *held)
{
	into->count += held->selected;
	into->trylocks += held->selected && held->trylock;
	into->readers += held->selected && held->reader;
	into->recursive += held->selected && held->recursive;
}

/* For a lock whose release was not seen. */
static void abandon(struct lockdep *lockdep, const struct acquisition *held, bool at_the_end)
{
	if (held->step == HELD_ASKED)
		count_acquisition(&lockdep->result.locks.items[held->usage].unproved, held);
	if (held->step == HELD_WAITING && lockdep->publishes)
		(at_the_end ? waits_leave_open : waits_drop)(lockdep->waits, held->slot);
}

/* perf turns the events on one after another, so the first acquires on a CPU get no release. */
static bool *cpu_has_released(struct lockdep *lockdep, int32_t cpu)
{
	return vec_get(&lockdep->cpu_has_released, cpu + 1);
}

static bool is_runqueue(const struct lockdep_usage *usage)
{
	return !strcmp(usage->name, "&rq->__lock") || !strcmp(usage->name, "&rq->lock");
}

static struct acquisition *first_runqueue(const struct task_locks *task)
{
	vec_each(held, &task->held)
		if (held->is_runqueue)
			return held;
	return NULL;
}

/*
 * In a recording of some tasks only, the events stop in the middle of a context switch and start
 * again in the middle of a later one. What was taken from the runqueue lock on is then not what
 * is released, and the time between is no hold.
 */
static void forget_unseen_switch(struct lockdep *lockdep, struct task_locks *task)
{
	const struct acquisition *first = first_runqueue(task);

	while (first && task->held.items + task->held.count > first)
		abandon(lockdep, &task->held.items[--task->held.count], false);
	task->in_doubt.count = 0;
}

/* An exclusive lock cannot be taken twice, so the earlier one's release was missed. */
static bool is_recursive(struct lockdep *lockdep, struct task_locks *task,
			 const struct lockdep_event *event)
{
	struct acquisition *again = find_held(task, event->address);

	if (!again)
		return false;
	if (again->reader || event->reader || again->step == HELD_WAITING ||
	    (again->step == HELD_ASKED && !again->is_runqueue))
		return again->timed && lockdep_is_sure(lockdep, again);
	if (again->is_runqueue)
		forget_unseen_switch(lockdep, task);
	else
		remove_held(task, again);
	return false;
}

static void on_acquire(struct lockdep *lockdep, const struct step *step)
{
	struct task_locks *task = step->task;
	struct acquisition held = {
		.address = step->event.address,
		.since_ns = step->record->time_ns,
		.usage = usage_of(lockdep, &step->event),
		.step = step->event.trylock ? HELD_TAKEN : HELD_ASKED,
		.trylock = step->event.trylock,
		.reader = step->event.reader,
		.recursive = is_recursive(lockdep, task, &step->event),
		.selected = task_filter_allows_sample(&lockdep->query->filter.task,
						      &lockdep->pass->threads, step->record),
		.timed = *cpu_has_released(lockdep, step->record->cpu),
	};

	held.is_runqueue = is_runqueue(&lockdep->result.locks.items[held.usage]);
	if (task->held.count == HELD_MAX) {
		abandon(lockdep, task->held.items, false);
		remove_held(task, task->held.items);
	}
	if (held.trylock) {
		count_acquisition(&lockdep->result.locks.items[held.usage].proved, &held);
		tell_blame(lockdep, step->record, &held, false);
	}
	vec_push(&task->held, held);
}

static void on_contended(struct lockdep *lockdep, const struct step *step, struct acquisition *held)
{
	if (!held || held->step != HELD_ASKED || !lockdep->result.has_waits)
		return;
	held->step = HELD_WAITING;
	held->since_ns = step->record->time_ns;
	if (!lockdep->publishes)
		return;

	struct wait_start start = { .time_ns = step->record->time_ns,
				    .address = held->address,
				    .site = site_of_sample(lockdep->pass, step->record),
				    .process = NO_ID,
				    .thread = thread_of(lockdep, step->record),
				    .outer_lock = NO_ID,
				    .cpu = step->record->cpu,
				    .mode = held->reader ? MODE_READ : MODE_NONE };

	vec_each(outer, &step->task->held)
		if (outer < held && outer->step == HELD_WAITING && lockdep_is_sure(lockdep, outer))
			start.outer_lock = waits_get(lockdep->waits, outer->slot)->lock;

	const struct wait *wait = waits_open(lockdep->waits, &start);

	held->slot = wait->slot;
	step->task->waiter = wait->thread;
	lockdep_name_lock(lockdep, wait->lock, held);
}

static void end_wait(struct lockdep *lockdep, const struct acquisition *held, uint64_t time_ns,
		     int32_t ret)
{
	struct wait wait = { .begin_ns = held->since_ns, .end_ns = time_ns, .ret = ret };

	if (held->selected && lockdep_is_sure(lockdep, held))
		stats_add_wait(&lockdep->result.locks.items[held->usage].waited, &wait);
	if (lockdep->publishes)
		waits_end(lockdep->waits, held->slot, time_ns, ret);
}

static void on_acquired(struct lockdep *lockdep, const struct step *step, struct acquisition *held)
{
	if (!held || held->step == HELD_TAKEN)
		return;

	struct lockdep_usage *usage = &lockdep->result.locks.items[held->usage];

	if (held->step == HELD_WAITING)
		end_wait(lockdep, held, step->record->time_ns, 0);
	else
		tell_blame(lockdep, step->record, held, false);
	usage->is_real = true;
	count_acquisition(&usage->proved, held);
	held->step = HELD_TAKEN;
	held->since_ns = step->record->time_ns;
}

static void count_holds(struct lockdep *lockdep, struct task_locks *task)
{
	vec_each(hold, &task->in_doubt) {
		struct lockdep_usage *usage = &lockdep->result.locks.items[hold->usage];

		stats_add_length(hold->proved ? &usage->proved.held : &usage->unproved.held,
				 hold->ns);
	}
	task->in_doubt.count = 0;
}

static void end_hold(struct lockdep *lockdep, const struct step *step,
		     const struct acquisition *held)
{
	struct task_locks *task = step->task;

	/* After a context switch, the next task takes over the runqueue lock by an acquire alone.
	 */
	bool handed_over =
		held->is_runqueue && held->step == HELD_ASKED && lockdep->result.has_waits;

	if (held->step == HELD_TAKEN || handed_over)
		tell_blame(lockdep, step->record, held, true);
	if (handed_over)
		forget_unseen_switch(lockdep, task);
	if (held->step == HELD_ASKED)
		count_acquisition(&lockdep->result.locks.items[held->usage].unproved, held);
	if (held->selected && held->timed && !held->recursive && lockdep_is_sure(lockdep, held))
		vec_push(&task->in_doubt,
			 (struct ended_hold){ held->usage, held->step == HELD_TAKEN || handed_over,
					      elapsed(held->since_ns, step->record->time_ns) });
	if (!first_runqueue(task) || task->in_doubt.count > IN_DOUBT_MAX)
		count_holds(lockdep, task);
}

static void on_release(struct lockdep *lockdep, const struct step *step, struct acquisition *held)
{
	/* The events do not say which error it was. */
	const int32_t gave_up = -1;

	*cpu_has_released(lockdep, step->record->cpu) = true;
	if (!held) {
		lockdep->result.unmatched_releases++;
		return;
	}

	struct acquisition released = *held;

	remove_held(step->task, held);
	if (released.step == HELD_WAITING)
		end_wait(lockdep, &released, step->record->time_ns, gave_up);
	else
		end_hold(lockdep, step, &released);
}

void lockdep_take_step(struct lockdep *lockdep, const struct step *step, enum lockdep_kind kind)
{
	if (kind == LOCKDEP_ACQUIRE) {
		on_acquire(lockdep, step);
		return;
	}

	struct acquisition *held = find_held(step->task, step->event.address);

	if (kind == LOCKDEP_CONTENDED)
		on_contended(lockdep, step, held);
	else if (kind == LOCKDEP_ACQUIRED)
		on_acquired(lockdep, step, held);
	else
		on_release(lockdep, step, held);
}

/* Blame hears only of locks that have had a waiter, and a deadlock may be their first. */
static void tell_what_waiter_holds(struct lockdep *lockdep, const struct task_locks *task)
{
	if (!task->held.count || task->held.items[task->held.count - 1].step != HELD_WAITING)
		return;
	vec_each(held, &task->held) {
		uint32_t lock = waits_find_lock(lockdep->waits, held->address, NO_ID);

		if (lock != NO_ID && held->step == HELD_TAKEN && held->timed &&
		    !held->is_runqueue && lockdep_is_sure(lockdep, held) &&
		    !blame_last_owner(lockdep->blame, lock, false).time_ns)
			blame_acquire(lockdep->blame, lock, task->waiter, EMPTY_STACK, held->reader,
				      held->since_ns);
	}
}

int lockdep_finish(void *state, UNUSED struct error *err)
{
	struct lockdep *lockdep = state;

	vec_each(task, &lockdep->tasks)
		if (lockdep->blame)
			tell_what_waiter_holds(lockdep, task);
	vec_each(task, &lockdep->tasks)
		vec_each(held, &task->held)
			abandon(lockdep, held, true);
	return 0;
}
