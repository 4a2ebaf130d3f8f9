/* Turns the signs that a task has let go of a lock into intervals. */
#include "analyzer/modules/holders/state.h"

/* How far back in a log a wake-up can be withdrawn. */
#define WITHDRAW_DEPTH 256

#define KERNEL_TYPES (TYPE_BIT(LOCK_TYPE_COUNT) - 1 - TYPE_BIT(LOCK_FUTEX))

void blame_expect_futex_releases(struct blame *blame)
{
	blame->followed_types |= TYPE_BIT(LOCK_FUTEX);
	blame_keep_tasks(blame);
}

void blame_expect_kernel_releases(struct blame *blame)
{
	blame->facts.kernel_evidence = HOLDER_RELEASE;
	blame->followed_types |= KERNEL_TYPES;
	blame_keep_tasks(blame);
}

bool blame_has_waiters(const struct blame *blame, uint32_t lock)
{
	return blame_queue(blame, lock, SIDE_SLEEPING) || blame_queue(blame, lock, SIDE_SPINNING);
}

static struct unlock identify(struct blame *blame, struct holder *holder, uint32_t lock)
{
	struct unlock unlock = unlocks_read(&blame->unlocks, holder->stack, holder->evidence,
					    blame->locks.items[lock].is_futex);
	struct holder_identity key = { (uintptr_t)unlock.caller,
				       blame_instance(blame, holder->thread), holder->evidence };

	holder->id = table_id_of_recent(&blame->holder_keys, &key, blame->recent_holders);
	return unlock;
}

void evidence_note(struct blame *blame, struct queue *queue, const struct holder *holder,
		   uint64_t until_ns, enum activity activity, const struct history *history)
{
	static const struct thread nobody = { .instance = NO_ID, .name_key = NO_ID };
	const struct thread *thread = holder->thread == NO_ID
					      ? &nobody
					      : threads_get(&blame->pass->threads, holder->thread);

	/* A reaped task, or one outside the recorder's PID namespace, cannot be named. */
	bool is_kept = thread->tid != TID_UNKNOWN;

	while (queue->since_ns < until_ns) {
		struct hold_interval *interval = queues_next_interval(&blame->queues, queue);

		*interval = (struct hold_interval){ .begin_ns = queue->since_ns,
						    .end_ns = until_ns,
						    .holder = *holder,
						    .instance = thread->instance,
						    .name_key = thread->name_key,
						    .root = *holder,
						    .root_lock = queue->lock,
						    .activity = activity,
						    .root_activity = activity };
		if (history)
			history_explain(history, interval);
		if (holder->thread == NO_ID)
			interval->links = 0;
		queue->log.count += is_kept;
		queue->since_ns = interval->end_ns;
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
	evidence_note(blame, queue, &holder, now_ns, ACTIVITY_UNKNOWN, NULL);
	queue->owner_pending = false;
}

void evidence_withdraw(struct queue *queue, uint64_t woken_ns)
{
	struct hold_intervals *log = &queue->log;
	size_t end = log->count, floor = end - MIN(end, WITHDRAW_DEPTH);

	if (queue->state == QUEUE_FREE && queue->since_ns == woken_ns)
		queue->state = QUEUE_TAKEN;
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
		if (lock_held->lock == lock && lock_held->since_ns) {
			found = *lock_held;
			lock_held->since_ns = 0;
		}
	}
	return found;
}

/*
 * A holder that waited for the lock is charged from the end of its wait. One that took it unseen
 * is charged all the time since the last release, but surely had it only from the moment that
 * another task found it taken.
 */
static void charge(struct blame *blame, struct queue *queue, const struct holder *holder,
		   const struct task_state *task, uint64_t taken_ns, uint64_t now_ns)
{
	uint64_t sure_ns = taken_ns ? taken_ns : queue->arrival_ns ? queue->arrival_ns : now_ns;

	if (taken_ns)
		queue->since_ns = MAX(queue->since_ns, taken_ns);
	if (queue->since_ns < MIN(sure_ns, now_ns))
		evidence_note(blame, queue, holder, MIN(sure_ns, now_ns), ACTIVITY_UNKNOWN, NULL);
	if (unlikely(task->samples.count))
		samples_join(blame, queue->lock, holder->thread, queue->since_ns, now_ns);
	evidence_note(blame, queue, holder, now_ns, ACTIVITY_UNKNOWN, &task->history);
	queue->arrival_ns = 0;
	queue->state = QUEUE_FREE;
}

/*
 * Returns false if the stack says that this is no release. The spinlock inside an rt_mutex has the
 * same address, and a release of it is told by its stack, or by coming from one of the waiters.
 */
static bool release(struct blame *blame, uint32_t id, struct holder holder, uint64_t now_ns)
{
	enum unlock_kind kind = identify(blame, &holder, id).kind;
	struct lock_state *lock = &blame->locks.items[id];
	struct task_state *task =
		blame_task_now(blame, blame_instance(blame, holder.thread), now_ns);
	struct queue *sleepers = lock_queue(blame, lock, SIDE_SLEEPING);
	struct queue *spinners = lock_queue(blame, lock, SIDE_SPINNING);
	bool is_inner = (blame->reads_releases && lock->sleeps && kind == UNLOCK_SPIN) ||
			sleeping_slot(blame, task, id) != NO_ID;
	struct held_lock lock_held = is_inner ? (struct held_lock){ 0 } : take_held_lock(task, id);

	if (holder.evidence == HOLDER_WAKEUP && !lock->is_futex &&
	    (is_inner || kind == UNLOCK_NONE))
		return false;
	holder.shared |= kind == UNLOCK_READ || (kind == UNLOCK_UNKNOWN && lock_held.shared);
	if (sleepers && !is_inner)
		charge(blame, sleepers, &holder, task, lock_held.since_ns, now_ns);
	blame->saw_spinlock_release |= spinners && blame->reads_releases;
	if (spinners)
		charge(blame, spinners, &holder, task, lock->sleeps ? 0 : lock_held.since_ns,
		       now_ns);
	if (!is_inner && (!holder.shared || lock->owner == holder.thread))
		lock->taken_ns = 0;
	return true;
}

void blame_release(struct blame *blame, uint32_t lock, struct holder holder, uint64_t time_ns)
{
	if (blame_has_waiters(blame, lock)) {
		release(blame, lock, holder, time_ns);
	} else if (lock < blame->locks.count) {
		take_held_lock(blame_task(blame, blame_instance(blame, holder.thread)), lock);
		blame->locks.items[lock].taken_ns = 0;
	}
}

static struct holder holder_of(struct blame *blame, const struct event *event,
			       enum holder_evidence evidence)
{
	uint32_t thread = pass_thread_of(blame->pass, event);

	if (blame->context &&
	    unlikely(!context_check_running(blame->context, thread, event->cpu, event->time_ns)))
		history_move_on(&blame_task(blame, blame_instance(blame, thread))->history,
				context_thread_clock(blame->context, thread, event->time_ns),
				event->time_ns);
	return (struct holder){ .thread = thread, .stack = EMPTY_STACK, .evidence = evidence };
}

static void on_release(void *state, const struct event *event)
{
	struct blame *blame = state;
	uint32_t lock = waits_find_lock(blame->waits, event->address, NO_ID);

	if (lock == NO_ID)
		return;

	struct holder holder = holder_of(blame, event, HOLDER_RELEASE);

	if (blame_has_waiters(blame, lock))
		holder.stack = site_of_event(blame->pass, event).stack;
	blame_release(blame, lock, holder, event->time_ns);
}

/*
 * The slow path of an unlock wakes the first waiter, in the task that lets go. Inside a PID
 * namespace, the payload's tids are not those of the waits.
 */
static void on_waking(void *state, const struct event *event)
{
	struct blame *blame = state;

	if (blame->facts.kernel_evidence != HOLDER_WAKEUP || !blame->open ||
	    event->other_tid <= 0 || event->flags & (EVENT_IN_INTERRUPT | EVENT_OTHER_TID))
		return;

	uint32_t thread =
		threads_current(&blame->pass->threads, TID_UNKNOWN, event->other_tid, CPU_UNKNOWN);
	uint32_t slot =
		sleeping_slot(blame, blame_task(blame, blame_instance(blame, thread)), NO_ID);

	if (slot == NO_ID || waits_get(blame->waits, slot)->type == LOCK_FUTEX)
		return;

	struct holder holder = holder_of(blame, event, HOLDER_WAKEUP);

	holder.stack = site_of_event(blame->pass, event).stack;
	if (release(blame, waits_get(blame->waits, slot)->lock, holder, event->time_ns))
		blame->slots.items[slot].woken_ns = event->time_ns;
}

static bool listen_to_releases(struct blame *blame)
{
	struct error err;

	if (!pass_has_kind(blame->pass, EVENT_LOCK_RELEASE))
		return false;
	if (!pass_listen(blame->pass, EVENT_LOCK_RELEASE, on_release, blame, &err))
		return true;
	notes_add(&blame->pass->warnings, "%s; holders are inferred instead", err.message);
	return false;
}

/* sched_wakeup will not do: it often fires on the woken task's CPU, in another task. */
static bool listen_to_wakeups(struct blame *blame)
{
	struct error unused; /* the context module warns of a format that it cannot use */

	blame->pass->decoder.waking_origins = true;
	return pass_has_kind(blame->pass, EVENT_WAKING) &&
	       !pass_listen(blame->pass, EVENT_WAKING, on_waking, blame, &unused);
}

/* Inference is only for the types on which it was measured to be right; see the manual. */
void evidence_choose(struct blame *blame)
{
	blame->reads_releases = listen_to_releases(blame);
	if (blame->reads_releases) {
		blame_expect_kernel_releases(blame);
		return;
	}
	if (listen_to_wakeups(blame))
		blame_keep_tasks(blame);
	blame->facts.kernel_evidence = blame->keeps_tasks ? HOLDER_WAKEUP : HOLDER_HANDOFF;
	blame->followed_types =
		TYPE_BIT(LOCK_RWSEM) | (blame->keeps_tasks ? TYPE_BIT(LOCK_MUTEX) : 0);
}
