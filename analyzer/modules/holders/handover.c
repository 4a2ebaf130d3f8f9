/*
 * Explains wait time in which no recorded task is seen to hold the lock: as a hand-over, or as time
 * behind a holder that was not recorded.
 */
#include "analyzer/modules/holders/state.h"

/* A release is traced before it takes effect, so a waiter may yet sleep or spin for a moment. */
#define GRACE_NS (250 * NS_PER_US)

#define RELABEL_DEPTH 256

static void note_cause(struct blame *blame, struct queue *queue, enum holder_evidence cause,
		       uint64_t until_ns, enum activity activity, const struct history *history)
{
	struct holder holder = holder_for_cause(cause);

	evidence_note(blame, queue, &holder, until_ns, activity, history);
}

/* A task that stole the lock from the unrecorded holder was charged with that holder's time. */
static void relabel(const struct blame *blame, struct queue *queue, uint64_t since_ns)
{
	const struct lock_state *lock = &blame->locks.items[queue->lock];
	struct hold_intervals *log = &queue->log;
	struct holder cause = holder_for_cause(HOLDER_UNRECORDED);

	for (size_t i = log->count; i && log->count - i < RELABEL_DEPTH; i--) {
		struct hold_interval *interval = &log->items[i - 1];

		if (interval->end_ns <= MAX(since_ns, queue->taken_ns) ||
		    (queue->owner_waited && interval->holder.thread == lock->owner))
			break;
		*interval = (struct hold_interval){ .begin_ns = interval->begin_ns,
						    .end_ns = interval->end_ns,
						    .holder = cause,
						    .instance = NO_ID,
						    .name_key = NO_ID,
						    .root = cause,
						    .root_lock = queue->lock };
	}
}

/* Only an unlock wakes a waiter. If no recorded task did, the holder was some other task. */
void handover_check_sleep(struct blame *blame, const struct wait *wait, uint64_t now_ns)
{
	struct queue *queue = blame_queue(blame, wait->lock, SIDE_SLEEPING);
	uint64_t *checked_ns = &blame->slots.items[wait->slot].checked_ns;
	bool was_woken;

	if (!blame->misses_tasks || !blame->context || wait->type == LOCK_FUTEX)
		return;

	const struct spell *sleep = history_last_sleep(
		&blame_task_now(blame, wait->instance, now_ns)->history, &was_woken);

	if (!sleep || sleep->end_ns <= MAX(wait->begin_ns, *checked_ns))
		return;
	*checked_ns = sleep->end_ns;
	if (blame->facts.has_wakeups
		    ? was_woken
		    : queue->state == QUEUE_FREE && sleep->begin_ns < queue->since_ns)
		return;
	if (queue->state != QUEUE_NEW && sleep->end_ns - sleep->begin_ns < GRACE_NS)
		return;
	if (queue->state == QUEUE_LETTING_IN)
		return;
	if (blame->facts.has_wakeups)
		relabel(blame, queue, sleep->begin_ns);
	note_cause(blame, queue, HOLDER_UNRECORDED, sleep->end_ns, ACTIVITY_UNKNOWN, NULL);
	queue->state = QUEUE_FREE;
	queue->arrival_ns = 0;
}

static bool has_slept(struct blame *blame, const struct wait *wait)
{
	return history_asleep_ns(&blame_task_now(blame, wait->instance, wait->end_ns)->history,
				 wait->begin_ns);
}

/*
 * A release is traced only if a waiter has queued. With none seen, a recorded holder must have let
 * go while the waiter was still writing its own event.
 */
static enum holder_evidence cause_without_release(struct blame *blame, const struct wait *wait)
{
	bool would_be_traced = wait->type == LOCK_SPINLOCK
				       ? blame->saw_spinlock_release
				       : wait->type == LOCK_RWSEM && wait->mode == MODE_WRITE &&
						 blame->reads_releases;

	if (!would_be_traced)
		return HOLDER_UNKNOWN;
	if (blame->misses_tasks && !(blame->context && context_sees_every_cpu(blame->context)))
		return HOLDER_UNRECORDED;
	return wait->holds_cpu || (blame->context && !has_slept(blame, wait)) ? HOLDER_HANDOVER
									      : HOLDER_UNKNOWN;
}

/* A sleeper that goes on running may be spinning on a task that stole the lock unrecorded. */
static void note_handover(struct blame *blame, struct queue *queue, const struct wait *wait)
{
	if (wait->holds_cpu) {
		note_cause(blame, queue, HOLDER_HANDOVER, wait->end_ns, ACTIVITY_RUNNING, NULL);
		return;
	}

	const struct history *history =
		&blame_task_now(blame, wait->instance, wait->end_ns)->history;
	const struct spell *last =
		history->spells.count ? &history->spells.items[history->spells.count - 1] : NULL;
	uint64_t running_ns =
		elapsed(MAX(last ? last->begin_ns : 0, queue->since_ns), wait->end_ns);
	bool is_sure = !blame->misses_tasks || running_ns <= GRACE_NS || wait->type == LOCK_FUTEX;

	note_cause(blame, queue, HOLDER_HANDOVER, wait->end_ns - (is_sure ? 0 : running_ns),
		   ACTIVITY_UNKNOWN, history);
}

void handover_end(struct blame *blame, struct queue *queue, const struct wait *wait)
{
	bool shared = wait->mode == MODE_READ;

	if (!wait->holds_cpu)
		handover_check_sleep(blame, wait, wait->end_ns);
	if (queue->state == QUEUE_FREE) {
		note_handover(blame, queue, wait);
	} else if (queue->state == QUEUE_NEW) {
		enum holder_evidence cause = cause_without_release(blame, wait);

		/* The tracer does not take long. A spin beyond that is of a CPU that was stalled.
		 */
		if (cause == HOLDER_HANDOVER && wait->holds_cpu &&
		    wait_length_ns(wait) > GRACE_NS) {
			note_cause(blame, queue, cause, wait->begin_ns + GRACE_NS, ACTIVITY_UNKNOWN,
				   NULL);
			note_handover(blame, queue, wait);
		} else if (cause != HOLDER_UNKNOWN) {
			note_cause(blame, queue, cause, wait->end_ns, ACTIVITY_UNKNOWN, NULL);
		}
	} else if (queue->state == QUEUE_LETTING_IN && shared) {
		blame->queues.places.items[wait->slot].range.ends_in_handover =
			wait->begin_ns < queue->taken_ns;
		return;
	}

	/* Other readers may still hold the lock, and are charged when they let go. */
	if (shared && queue->state != QUEUE_FREE)
		return;
	queue->state = shared ? QUEUE_LETTING_IN : QUEUE_TAKEN;
	queue->taken_ns = wait->end_ns;
	queue->owner_waited = true;
}
