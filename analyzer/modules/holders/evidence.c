/* Turns the signs that a task has let go of a lock into intervals. */
#include "analyzer/modules/holders/state.h"

/* In a tracepoint's common_flags: it fired in a hard or soft interrupt, or an NMI. */
#define IN_INTERRUPT (0x08 | 0x10 | 0x40)

/* How far back in a log a wake-up can be withdrawn. */
#define WITHDRAW_DEPTH 256

enum {
	WAKER_FLAGS,
	WAKER_TID
};

#define KERNEL_TYPES (TYPE_BIT(LOCK_TYPE_COUNT) - 1 - TYPE_BIT(LOCK_FUTEX))

void blame_expect_futex_releases(struct blame *blame)
{
	blame->followed_types |= TYPE_BIT(LOCK_FUTEX);
	blame->keeps_tasks = true;
}

void blame_expect_kernel_releases(struct blame *blame)
{
	blame->facts.kernel_evidence = HOLDER_RELEASE;
	blame->followed_types |= KERNEL_TYPES;
	blame->keeps_tasks = true;
}

/* sched_wakeup will not do: it often fires on the woken task's CPU, in another task. */
static bool bind_wakeups(struct blame *blame)
{
	static const char *const names[] = { "?common_flags", "?common_pid", NULL };
	const char *event = sched_tracepoint_names[SCHED_WAKING];
	const struct perf_meta *meta = blame->pass->meta;
	struct error unused; /* the context module warns of a format that it cannot use */

	(void)sched_decoder_init(&blame->sched, meta, &unused);
	return perf_meta_event(meta, event) && blame->sched.formats[SCHED_WAKING].is_bound &&
	       !tracepoint_bind(meta, event, names, blame->waker_fields, &blame->waker_size,
				&unused);
}

static bool bind_releases(struct blame *blame)
{
	const struct perf_meta *meta = blame->pass->meta;
	struct error err;

	if (!perf_meta_event(meta, EVENT_CONTENDED_RELEASE))
		return false;
	if (!lock_event_bind(&blame->release_layout, meta, LOCK_EVENT_RELEASE, &err))
		return true;
	if (!blame->pass->rewinds)
		notes_add(&blame->pass->warnings, "%s; holders are inferred instead", err.message);
	return false;
}

/* Inference is only for the types on which it was measured to be right; see the manual. */
void evidence_choose(struct blame *blame)
{
	blame->reads_releases = bind_releases(blame);
	if (blame->reads_releases) {
		blame_expect_kernel_releases(blame);
		return;
	}
	blame->keeps_tasks = bind_wakeups(blame);
	blame->facts.kernel_evidence = blame->keeps_tasks ? HOLDER_WAKEUP : HOLDER_HANDOFF;
	blame->followed_types =
		TYPE_BIT(LOCK_RWSEM) | (blame->keeps_tasks ? TYPE_BIT(LOCK_MUTEX) : 0);
}

bool blame_has_waiters(const struct blame *blame, uint32_t lock)
{
	return blame_queue(blame, lock, SIDE_SLEEPING) || blame_queue(blame, lock, SIDE_SPINNING);
}

/* A task that has been reaped, or is outside the recorder's PID namespace, cannot be named. */
static bool is_known(const struct blame *blame, uint32_t thread)
{
	return threads_get(&blame->pass->threads, thread)->tid != TID_UNKNOWN;
}

static struct unlock identify(struct blame *blame, struct holder *holder, uint32_t lock)
{
	struct unlock unlock = unlocks_read(&blame->unlocks, holder->stack, holder->evidence,
					    blame->locks.items[lock].is_futex);
	struct holder_identity key = { (uintptr_t)unlock.caller,
				       blame_instance(blame, holder->thread), holder->evidence,
				       false };

	/* Hand-offs make no chains, so nothing else would tell namesakes apart. */
	if (blame->totals.namesakes.threads && !blame->keeps_tasks) {
		key.task = namesakes_first(&blame->totals.namesakes, holder->thread);
		key.shared = holder->shared;
	}
	holder->id = table_id(&blame->holder_keys, &key);
	return unlock;
}

/* Notes the time until `until_ns` as `activity`, or divides it by a history if there is one. */
static void note(struct blame *blame, struct queue *queue, const struct holder *holder,
		 uint64_t until_ns, enum activity activity, const struct history *history)
{
	while (queue->since_ns < until_ns) {
		struct hold_interval interval = { .begin_ns = queue->since_ns,
						  .end_ns = until_ns,
						  .holder = *holder,
						  .root = *holder,
						  .root_lock = queue->lock,
						  .activity = activity,
						  .root_activity = activity };

		if (history)
			history_explain(history, &interval);
		if (is_known(blame, holder->thread))
			queues_note(&blame->queues, queue, &interval);
		queue->since_ns = interval.end_ns;
	}
}

void evidence_charge_owner(struct blame *blame, struct queue *queue, uint64_t now_ns)
{
	const struct lock_state *lock = &blame->locks.items[queue->lock];
	struct holder holder = { .thread = lock->owner,
				 .stack = lock->owner_stack,
				 .evidence = HOLDER_HANDOFF,
				 .shared = lock->taken_shared };

	identify(blame, &holder, queue->lock);
	note(blame, queue, &holder, now_ns, ACTIVITY_UNKNOWN, NULL);
	queue->owner_pending = false;
}

void evidence_withdraw(struct queue *queue, uint64_t woken_ns)
{
	struct hold_intervals *log = &queue->log;
	size_t end = log->count, floor = end - MIN(end, WITHDRAW_DEPTH);

	while (end > floor && log->items[end - 1].end_ns > woken_ns)
		end--;
	for (uint32_t id = end ? log->items[end - 1].holder.id : NO_ID;
	     end > floor && log->items[end - 1].end_ns == woken_ns &&
	     log->items[end - 1].holder.id == id;
	     end--)
		woken_ns = log->items[end - 1].end_ns = log->items[end - 1].begin_ns;
}

/* The slot of a task's sleeping wait for a lock, or for any if `lock` is NO_ID; else NO_ID. */
static uint32_t sleeping_slot(struct blame *blame, const struct task_state *task, uint32_t lock)
{
	for (size_t i = 0; i < ARRAY_SIZE(task->sleeping); i++)
		if (task->sleeping[i] &&
		    (lock == NO_ID || waits_get(blame->waits, task->sleeping[i] - 1)->lock == lock))
			return task->sleeping[i] - 1;
	return NO_ID;
}

static struct held_lock take_held_lock(struct task_state *task, uint32_t lock)
{
	struct held_lock found = { 0 };

	for (struct held_lock *lock_held = task->held_locks;
	     lock_held < task->held_locks + HELD_LOCKS; lock_held++) {
		if (lock_held->since_ns && lock_held->lock == lock) {
			found = *lock_held;
			lock_held->since_ns = 0;
		}
	}
	return found;
}

/*
 * The holder is charged with all the time since the last release, in which the lock may also have
 * been free. It surely had the lock from the end of its own wait, or else from the moment that
 * another task found the lock taken.
 */
static void charge(struct blame *blame, struct queue *queue, const struct holder *holder,
		   uint64_t taken_ns, uint64_t now_ns)
{
	uint64_t sure_ns = taken_ns ? taken_ns : queue->arrival_ns ? queue->arrival_ns : now_ns;

	note(blame, queue, holder, MIN(sure_ns, now_ns),
	     taken_ns ? ACTIVITY_TAKING_OVER : ACTIVITY_UNKNOWN, NULL);
	note(blame, queue, holder, now_ns, ACTIVITY_UNKNOWN,
	     &blame_task(blame, holder->thread)->history);
	queue->arrival_ns = 0;
}

/*
 * Returns false if the stack says that this is no release. The spinlock inside an rt_mutex has the
 * same address, and a release of it is told by its stack, or by coming from one of the waiters.
 */
static bool release(struct blame *blame, uint32_t id, struct holder holder, uint64_t now_ns)
{
	enum unlock_kind kind = identify(blame, &holder, id).kind;
	struct lock_state *lock = &blame->locks.items[id];
	struct task_state *task = blame_task_now(blame, holder.thread, now_ns);
	struct queue *sleepers = blame_queue(blame, id, SIDE_SLEEPING);
	struct queue *spinners = blame_queue(blame, id, SIDE_SPINNING);
	bool is_inner = (blame->reads_releases && lock->sleeps && kind == UNLOCK_SPIN) ||
			sleeping_slot(blame, task, id) != NO_ID;
	struct held_lock lock_held = is_inner ? (struct held_lock){ 0 } : take_held_lock(task, id);

	if (holder.evidence == HOLDER_WAKEUP && !lock->is_futex &&
	    (is_inner || kind == UNLOCK_NONE))
		return false;
	holder.shared |= kind == UNLOCK_READ || (kind == UNLOCK_UNKNOWN && lock_held.shared);
	if (sleepers && !is_inner)
		charge(blame, sleepers, &holder, lock_held.since_ns, now_ns);
	if (spinners)
		charge(blame, spinners, &holder, lock->sleeps ? 0 : lock_held.since_ns, now_ns);
	if (!is_inner && (!holder.shared || lock->owner == holder.thread))
		lock->taken_ns = 0;
	return true;
}

void blame_release(struct blame *blame, uint32_t lock, struct holder holder, uint64_t time_ns)
{
	if (blame_has_waiters(blame, lock)) {
		release(blame, lock, holder, time_ns);
	} else if (lock < blame->locks.count) {
		take_held_lock(blame_task(blame, holder.thread), lock);
		blame->locks.items[lock].taken_ns = 0;
	}
}

/* Every task outside the recorder's PID namespace has tid 0, but the payload gives another. */
static struct holder holder_of(struct blame *blame, const struct perf_record *record,
			       int32_t kernel_tid, enum holder_evidence evidence)
{
	int32_t tid = !record->tid && kernel_tid > 0 ? TID_UNKNOWN : record->tid;
	uint32_t thread = threads_current(&blame->pass->threads, record->pid, tid, record->cpu);

	if (blame->context)
		context_saw_running(blame->context, thread, record->cpu, record->time_ns);
	return (struct holder){ .thread = thread, .stack = EMPTY_STACK, .evidence = evidence };
}

static void on_release(struct blame *blame, const struct perf_record *record)
{
	struct lock_event event;

	if (!lock_event_decode(&blame->release_layout, record, &event)) {
		blame->pass->unreadable++;
		return;
	}

	uint32_t lock = waits_find_lock(blame->waits, event.address, NO_ID);

	if (lock == NO_ID)
		return;

	struct holder holder = holder_of(blame, record, event.kernel_tid, HOLDER_RELEASE);

	if (blame_has_waiters(blame, lock))
		holder.stack = stack_of_sample(blame->pass, record, holder.thread, NULL);
	blame_release(blame, lock, holder, record->time_ns);
}

static uint64_t waker_field(const struct blame *blame, const struct perf_record *record,
			    size_t field)
{
	return tracepoint_uint(record, &blame->waker_fields[field], blame->pass->meta->swap);
}

/* The slow path of an unlock wakes the first waiter, in the task that lets go. */
static void on_waking(struct blame *blame, const struct perf_record *record)
{
	struct sched_task woken;

	if (record->raw_size < blame->waker_size ||
	    !sched_decode_wake(&blame->sched, SCHED_WAKING, record, &woken) || woken.tid <= 0 ||
	    waker_field(blame, record, WAKER_FLAGS) & IN_INTERRUPT)
		return;

	int32_t kernel_tid = (int32_t)waker_field(blame, record, WAKER_TID);

	/* Inside a PID namespace the payload's tids are not those of the waits. */
	if (blame->waker_fields[WAKER_TID].size && kernel_tid != record->tid)
		return;

	uint32_t thread =
		threads_current(&blame->pass->threads, TID_UNKNOWN, woken.tid, CPU_UNKNOWN);
	uint32_t slot = sleeping_slot(blame, blame_task(blame, thread), NO_ID);

	if (slot == NO_ID || waits_get(blame->waits, slot)->type == LOCK_FUTEX)
		return;

	struct holder holder = holder_of(blame, record, kernel_tid, HOLDER_WAKEUP);

	holder.stack = stack_of_sample(blame->pass, record, holder.thread, NULL);
	if (release(blame, waits_get(blame->waits, slot)->lock, holder, record->time_ns))
		blame->slots.items[slot].woken_ns = record->time_ns;
}

void evidence_feed(void *state, const struct perf_record *record, unsigned which)
{
	struct blame *blame = state;

	if (which == BLAME_EVENT_RELEASE && blame->reads_releases)
		on_release(blame, record);
	else if (which == BLAME_EVENT_WAKING && blame->facts.kernel_evidence == HOLDER_WAKEUP &&
		 blame->open)
		on_waking(blame, record);
}
