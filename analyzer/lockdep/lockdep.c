#include "analyzer/lockdep/lockdep.h"

#include "analyzer/blame/blame.h"
#include "analyzer/reducers/waits.h"
#include "decoders/lock_events.h"
#include "decoders/lockdep_events.h"

/* The kernel allows 48. Any more have lost their release. */
#define HELD_MAX 64

/* More holds than this under one runqueue lock mean that its release was lost. */
#define IN_DOUBT_MAX 1024

/* The lockdep_map is the last member of a lock, at most this far in. */
#define MAP_OFFSET_MAX 160

struct held_lock {
	uint64_t address;
	uint64_t since_ns; /* of its latest step */
	uint64_t losses;   /* seen by then */
	uint32_t usage, slot;
	enum {
		HELD_ASKED,
		HELD_WAITING,
		HELD_TAKEN
	} step;
	bool trylock, reader, recursive, selected, is_runqueue;
	bool timed; /* its release will be seen */
};

struct ended_hold {
	uint32_t usage;
	bool proved;
	uint64_t ns;
};

struct task {
	struct task_key {
		int32_t tid, idle_cpu;
	} key;
	uint32_t waiter; /* its thread, as of its latest wait */
	VEC(struct held_lock) held;
	VEC(struct ended_hold) in_doubt; /* ended under a runqueue lock that is still held */
};

struct usage_id {
	struct usage_key {
		uint64_t address, name;
	} key;
};

struct traced_name {
	const char *name;
	bool conflicting;
};

struct lockdep {
	struct pass *pass;
	const struct query *query;
	struct waits *waits;
	bool publishes;
	struct blame *blame; /* NULL unless it publishes and holders are wanted */
	struct lockdep_layout layouts[LOCKDEP_KINDS];
	TABLE(struct task) tasks;
	TABLE(struct usage_id) ids;    /* numbered like result.locks */
	VEC(struct traced_name) names; /* by the id of a lock that was waited for */
	VEC(bool) cpu_has_released;    /* by CPU plus one */
	uint64_t losses;
	struct lockdep_result result;
};

/* One event, and the task that it is of. */
struct step {
	const struct perf_record *record;
	struct lockdep_event event;
	struct task *task;
};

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

static void name_lock(struct lockdep *lockdep, uint32_t lock, const struct held_lock *held)
{
	const char *name = lockdep->result.locks.items[held->usage].name;

	vec_extend(&lockdep->names, (size_t)lock + 1);

	struct traced_name *traced = &lockdep->names.items[lock];

	traced->conflicting |= traced->name && traced->name != name;
	traced->name = name;
}

/* A contention_begin comes inside the acquire of the same lock, whose map lies a little further. */
static void on_contention(void *state, const struct wait *wait)
{
	struct lockdep *lockdep = state;
	struct task_key key =
		task_key_of(threads_get(&lockdep->pass->threads, wait->thread)->tid, wait->cpu);
	const struct task *task = table_find(&lockdep->tasks, &key);

	if (!task || !task->held.count || wait->type == LOCK_FUTEX)
		return;

	const struct held_lock *held = &task->held.items[task->held.count - 1];
	uint64_t offset = held->address - wait->address;

	/* The queue lock inside an rwlock has no map, and lies 4 bytes in. */
	if (held->step != HELD_TAKEN && held->losses == lockdep->losses &&
	    offset <= MAP_OFFSET_MAX && offset % 8 == 0)
		name_lock(lockdep, wait->lock, held);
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

	lockdep->waits = pass_add(pass, &waits_reducer, config, err);
	lockdep->result.has_waits =
		has_event(pass, LOCKDEP_CONTENDED) && has_event(pass, LOCKDEP_ACQUIRED);
	lockdep->publishes = lockdep->result.has_waits && !has_contention;
	lockdep->blame = lockdep->publishes ? pass_state(pass, &blame_reducer) : NULL;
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

static struct held_lock *find_held(const struct task *task, uint64_t address)
{
	for (size_t i = task->held.count; i--;)
		if (task->held.items[i].address == address)
			return &task->held.items[i];
	return NULL;
}

static void remove_held(struct task *task, struct held_lock *held)
{
	memmove(held, held + 1, (--task->held.count - (held - task->held.items)) * sizeof(*held));
}

/* Tells blame who takes or lets go of a lock that has been waited for. */
static void tell_blame(struct lockdep *lockdep, const struct perf_record *record,
		       const struct held_lock *held, bool lets_go)
{
	uint32_t lock =
		lockdep->blame ? waits_find_lock(lockdep->waits, held->address, NO_ID) : NO_ID;

	if (lock == NO_ID)
		return;

	uint32_t thread = thread_of(lockdep, record);
	struct holder holder = { .thread = thread,
				 .stack = stack_of_sample(lockdep->pass, record, thread, NULL),
				 .evidence = HOLDER_RELEASE,
				 .shared = held->reader };

	if (lets_go)
		blame_release(lockdep->blame, lock, holder, record->time_ns);
	else
		blame_acquire(lockdep->blame, lock, thread, holder.stack, holder.shared,
			      record->time_ns);
}

static void count_acquisition(struct acquisitions *into, const struct held_lock *held)
{
	into->count += held->selected;
	into->trylocks += held->selected && held->trylock;
	into->readers += held->selected && held->reader;
	into->recursive += held->selected && held->recursive;
}

/* For a lock whose release was not seen. */
static void abandon(struct lockdep *lockdep, const struct held_lock *held, bool at_the_end)
{
	if (held->step == HELD_ASKED)
		count_acquisition(&lockdep->result.locks.items[held->usage].unproved, held);
	if (held->step == HELD_WAITING && lockdep->publishes)
		(at_the_end ? waits_leave_open : waits_drop)(lockdep->waits, held->slot);
}

/* perf turns the events on one after another, so the first acquires on a CPU get no release. */
static bool *cpu_has_released(struct lockdep *lockdep, int32_t cpu)
{
	vec_extend(&lockdep->cpu_has_released, (size_t)(cpu + 2));
	return &lockdep->cpu_has_released.items[cpu + 1];
}

static bool is_runqueue(const struct lockdep_usage *usage)
{
	return !strcmp(usage->name, "&rq->__lock") || !strcmp(usage->name, "&rq->lock");
}

static struct held_lock *first_runqueue(const struct task *task)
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
static void forget_unseen_switch(struct lockdep *lockdep, struct task *task)
{
	const struct held_lock *first = first_runqueue(task);

	while (first && task->held.items + task->held.count > first)
		abandon(lockdep, &task->held.items[--task->held.count], false);
	task->in_doubt.count = 0;
}

/* An exclusive lock cannot be taken twice, so the earlier one's release was missed. */
static bool is_recursive(struct lockdep *lockdep, struct task *task,
			 const struct lockdep_event *event)
{
	struct held_lock *again = find_held(task, event->address);

	if (!again)
		return false;
	if (again->reader || event->reader || again->step == HELD_WAITING ||
	    (again->step == HELD_ASKED && !again->is_runqueue))
		return again->timed && again->losses == lockdep->losses;
	if (again->is_runqueue)
		forget_unseen_switch(lockdep, task);
	else
		remove_held(task, again);
	return false;
}

static void on_acquire(struct lockdep *lockdep, const struct step *step)
{
	struct task *task = step->task;
	struct held_lock held = {
		.address = step->event.address,
		.since_ns = step->record->time_ns,
		.losses = lockdep->losses,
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

static void on_contended(struct lockdep *lockdep, const struct step *step, struct held_lock *held)
{
	if (!held || held->step != HELD_ASKED || !lockdep->result.has_waits)
		return;
	held->step = HELD_WAITING;
	held->since_ns = step->record->time_ns;
	held->losses = lockdep->losses;
	if (!lockdep->publishes)
		return;

	struct wait *wait = waits_prepare(lockdep->waits, step->record,
					  thread_of(lockdep, step->record), held->address, NO_ID);

	wait->mode = held->reader ? MODE_READ : MODE_NONE;
	vec_each(outer, &step->task->held)
		if (outer < held && outer->step == HELD_WAITING && outer->losses == lockdep->losses)
			wait->outer_lock = waits_get(lockdep->waits, outer->slot)->lock;
	held->slot = wait->slot;
	step->task->waiter = wait->thread;
	name_lock(lockdep, wait->lock, held);
	waits_open(lockdep->waits, wait);
}

static void end_wait(struct lockdep *lockdep, const struct held_lock *held, uint64_t time_ns,
		     int32_t ret)
{
	struct wait wait = { .begin_ns = held->since_ns, .end_ns = time_ns, .ret = ret };

	if (held->selected && held->losses == lockdep->losses)
		stats_add_wait(&lockdep->result.locks.items[held->usage].waited, &wait);
	if (lockdep->publishes)
		waits_end(lockdep->waits, held->slot, time_ns, ret);
}

static void on_acquired(struct lockdep *lockdep, const struct step *step, struct held_lock *held)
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
	held->losses = lockdep->losses;
}

static void count_holds(struct lockdep *lockdep, struct task *task)
{
	vec_each(hold, &task->in_doubt) {
		struct lockdep_usage *usage = &lockdep->result.locks.items[hold->usage];

		stats_add_length(hold->proved ? &usage->proved.held : &usage->unproved.held,
				 hold->ns);
	}
	task->in_doubt.count = 0;
}

static void end_hold(struct lockdep *lockdep, const struct step *step, const struct held_lock *held)
{
	struct task *task = step->task;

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
	if (held->selected && held->timed && !held->recursive && held->losses == lockdep->losses)
		vec_push(&task->in_doubt,
			 (struct ended_hold){ held->usage, held->step == HELD_TAKEN || handed_over,
					      elapsed(held->since_ns, step->record->time_ns) });
	if (!first_runqueue(task) || task->in_doubt.count > IN_DOUBT_MAX)
		count_holds(lockdep, task);
}

static void on_release(struct lockdep *lockdep, const struct step *step, struct held_lock *held)
{
	/* The events do not say which error it was. */
	const int32_t gave_up = -1;

	*cpu_has_released(lockdep, step->record->cpu) = true;
	if (!held) {
		lockdep->result.unmatched_releases++;
		return;
	}

	struct held_lock released = *held;

	remove_held(step->task, held);
	if (released.step == HELD_WAITING)
		end_wait(lockdep, &released, step->record->time_ns, gave_up);
	else
		end_hold(lockdep, step, &released);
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
	if (which == LOCKDEP_ACQUIRE)
		on_acquire(lockdep, &step);
	else if (which == LOCKDEP_CONTENDED)
		on_contended(lockdep, &step, find_held(step.task, step.event.address));
	else if (which == LOCKDEP_ACQUIRED)
		on_acquired(lockdep, &step, find_held(step.task, step.event.address));
	else
		on_release(lockdep, &step, find_held(step.task, step.event.address));
}

static void lockdep_note_loss(void *state, UNUSED const struct perf_record *record)
{
	((struct lockdep *)state)->losses++;
}

/* Blame hears only of locks that have had a waiter, and a deadlock may be their first. */
static void tell_what_waiter_holds(struct lockdep *lockdep, const struct task *task)
{
	if (!task->held.count || task->held.items[task->held.count - 1].step != HELD_WAITING)
		return;
	vec_each(held, &task->held) {
		uint32_t lock = waits_find_lock(lockdep->waits, held->address, NO_ID);

		if (lock != NO_ID && held->step == HELD_TAKEN && held->timed &&
		    !held->is_runqueue && held->losses == lockdep->losses &&
		    !blame_last_taker(lockdep->blame, lock, false).time_ns)
			blame_acquire(lockdep->blame, lock, task->waiter, EMPTY_STACK, held->reader,
				      held->since_ns);
	}
}

static int lockdep_finish(void *state, UNUSED struct error *err)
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

const struct lockdep_result *lockdep_result(const void *state)
{
	return &((const struct lockdep *)state)->result;
}

void lockdep_name_locks(const void *state, struct profile *profile)
{
	const struct lockdep *lockdep = state;

	for (size_t i = 0; i < lockdep->names.count; i++) {
		const struct traced_name *traced = &lockdep->names.items[i];
		struct lock_facts *facts = &profile->locks.items[i].facts;

		if (!traced->conflicting && !facts->traced_name)
			facts->traced_name = intern_string(&profile->strings, traced->name);
	}
}

const struct reducer lockdep_reducer = {
	.name = "lockdep",
	.events = lockdep_event_names,
	.record_types = (const uint32_t[]){ PERF_RECORD_LOST, 0 },
	.create = lockdep_create,
	.feed_sample = lockdep_feed,
	.feed_record = lockdep_note_loss,
	.finish = lockdep_finish,
	.destroy = lockdep_destroy,
};
