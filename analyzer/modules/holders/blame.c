/* Follows waits into their queues and out again, and hands each one's intervals on. */
#include "analyzer/modules/holders/state.h"

/*
 * A hand-off is believed only in a convoy: when the owner leaves at least this many behind it. With
 * fewer, the lock is mostly free or taken unseen, by the fast path.
 */
#define CONVOY_WAITERS 2

static NOINLINE void note_departure(struct blame *blame, const struct departure *left)
{
	struct task_state *task = blame_task(blame, left->instance);

	history_read_clock(&task->history, left->clock, left->time_ns);
	if (!task->sleeping[0] || task->sleeping[1])
		return;

	const struct wait *wait = waits_get(blame->waits, task->sleeping[0] - 1);
	struct queue *queue = blame_queue(blame, wait->lock, SIDE_SLEEPING);

	handover_check_sleep(blame, wait, left->time_ns);

	/* A waiter that goes to sleep has just found the lock taken. */
	if (!left->preempted && !queue->arrival_ns)
		queue->arrival_ns = left->time_ns;
}

static void on_departure(void *context, const struct departure *left)
{
	struct blame *blame = context;

	/* While nobody waits, no one will ask what the thread did. */
	if (blame->open)
		note_departure(blame, left);
	else
		history_restart(&blame_task(blame, left->instance)->history, left->clock,
				left->time_ns);
}

void blame_keep_tasks(struct blame *blame)
{
	if (blame->context && !blame->keeps_tasks)
		context_listen(blame->context, (struct context_listener){ .departure = on_departure,
									  .context = blame });
	blame->keeps_tasks = true;
}

/* On RT an rwsem is built otherwise, and what was measured on the usual one does not hold. */
static bool follows(const struct blame *blame, const struct wait *wait)
{
	return blame->followed_types >> wait->type & 1 &&
	       (!(wait->flags & CONTENTION_RT) || blame->facts.kernel_evidence == HOLDER_RELEASE);
}

static bool infers(const struct blame *blame, const struct lock_state *lock,
		   enum holder_evidence evidence)
{
	return blame->facts.kernel_evidence == evidence && !lock->is_futex;
}

static uint64_t runnable_clock(struct blame *blame, uint32_t instance, uint64_t now_ns)
{
	const struct thread_clock *clock = thread_states_read(blame->states, instance, now_ns);

	return clock->ns[THREAD_RUNNABLE] + clock->ns[THREAD_PREEMPTED];
}

/* Once a lock is seen to sleep, a spinner turns out to have taken only the spinlock inside it. */
static void owner_note_side(struct lock_state *lock, const struct wait *wait)
{
	if (wait->holds_cpu || lock->sleeps)
		return;
	lock->sleeps = true;
	if (lock->taken_spinning)
		lock->taken_ns = 0;
}

static ALWAYS_INLINE void owner_set(struct lock_state *lock, struct last_owner owner)
{
	lock->taken_spinning = owner.spun;
	lock->taken_ns = owner.time_ns;
	lock->owner = owner.thread;
	lock->owner_stack = owner.stack;
	lock->taken_shared = owner.shared;
}

static void join_queue(struct blame *blame, const struct wait *wait)
{
	struct lock_state *lock = blame_lock(blame, wait->lock);
	struct queue *queue = lock_queue(blame, lock, wait->holds_cpu);
	uint32_t *id = &lock->queues[wait->holds_cpu];

	/* A task that asks for the lock again has let go of it. */
	if (queue && queue->owner_pending && blame_instance(blame, lock->owner) == wait->instance)
		evidence_charge_owner(blame, queue, wait->begin_ns);
	*id = queues_join(&blame->queues, *id ? *id - 1 : NO_ID, wait) + 1;
	lock->is_futex = wait->type == LOCK_FUTEX;
	owner_note_side(lock, wait);
	blame->open++;
	if (blame->keeps_tasks && !wait->holds_cpu) {
		struct task_state *task = blame_task(blame, wait->instance);

		task->sleeping[task->sleeping[0] != 0] = wait->slot + 1;
	}
}

static NOINLINE void start_following(struct blame *blame, const struct wait *wait)
{
	struct slot_state *slot = vec_get(&blame->slots, wait->slot);

	*slot = (struct slot_state){ 0 };
	if (blame->context && !wait->holds_cpu)
		slot->runnable_ns = runnable_clock(blame, wait->instance, wait->begin_ns);
	if (follows(blame, wait))
		join_queue(blame, wait);
}

/* Of most waits on an older kernel nothing can be said, and those should cost next to nothing. */
static ALWAYS_INLINE bool is_of_interest(const struct blame *blame, const struct wait *wait)
{
	return follows(blame, wait) || blame->context;
}

static void on_opened(void *context, const struct wait *wait)
{
	if (is_of_interest(context, wait))
		start_following(context, wait);
}

/* It takes the place of the same lock, or else of the oldest. Which that is cannot be predicted. */
static void add_held_lock(struct task_state *task, struct held_lock lock_held)
{
	uint64_t least = UINT64_MAX;
	size_t place = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < HELD_LOCKS; i++) {
		const struct held_lock *other = &task->held_locks[i];
		uint64_t rank = (other->since_ns + 1) * (other->lock != lock_held.lock);

		place = rank < least ? i : place;
		least = MIN(least, rank);
	}
	task->held_locks[place] = lock_held;
}

/* `task` is NULL unless those are kept. `leaving` is 1 if it is still among the waiters. */
static ALWAYS_INLINE void acquire(struct blame *blame, uint32_t id, struct task_state *task,
				  struct last_owner owner, uint32_t leaving)
{
	struct lock_state *lock = &blame->locks.items[id];
	struct queue *queue = lock_queue(blame, lock, SIDE_SLEEPING);

	/* Readers are let in together, so the end of one's wait says nothing of the last one. */
	if (queue && queue->owner_pending && !(owner.shared && lock->taken_shared))
		evidence_charge_owner(blame, queue, owner.time_ns);
	/* Between a wake-up and the next owner, the lock is free or stolen by we know not whom. */
	if (queue && (infers(blame, lock, HOLDER_HANDOFF) || infers(blame, lock, HOLDER_WAKEUP))) {
		queue->since_ns = MAX(queue->since_ns, owner.time_ns);
		queue->arrival_ns = 0;
		queue->owner_pending = infers(blame, lock, HOLDER_HANDOFF) &&
				       queue->waiters >= CONVOY_WAITERS + leaving;
	}
	if (task)
		add_held_lock(task, (struct held_lock){ owner.time_ns, id, owner.shared });
	owner_set(lock, owner);
}

static struct task_state *task_if_kept(struct blame *blame, uint32_t instance)
{
	return blame->keeps_tasks ? blame_task(blame, instance) : NULL;
}

void blame_acquire(struct blame *blame, uint32_t lock, uint32_t thread, uint32_t stack, bool shared,
		   uint64_t time_ns)
{
	(void)blame_lock(blame, lock);
	acquire(blame, lock, task_if_kept(blame, blame_instance(blame, thread)),
		(struct last_owner){ time_ns, thread, stack, shared, false }, 0);
}

static void on_unmatched_end(void *context, uint64_t address, uint32_t thread, int32_t ret,
			     uint64_t time_ns)
{
	struct blame *blame = context;
	uint32_t lock = waits_find_lock(blame->waits, address, NO_ID);

	if (!ret && lock != NO_ID)
		blame_acquire(blame, lock, thread, EMPTY_STACK, false, time_ns);
}

static bool has_ended(const struct wait *wait)
{
	return wait->state == WAIT_COMPLETED || wait->state == WAIT_SUSPECT;
}

/* When the last of a wait's known holders let go; 0 if it had none. */
static uint64_t last_release_ns(struct queues *queues, const struct log_range *range)
{
	for (uint64_t end = range->end; end > range->first; end--) {
		const struct hold_interval *interval = queues_read(queues, range, end - 1);

		if (interval && interval->holder.thread != NO_ID)
			return interval->end_ns;
	}
	return 0;
}

static void remember_wait(struct blame *blame, struct task_state *task, const struct wait *wait,
			  const struct log_range *range, bool others_wait_elsewhere)
{
	for (size_t i = 0; i < ARRAY_SIZE(task->sleeping); i++)
		if (task->sleeping[i] == wait->slot + 1)
			task->sleeping[i] = 0;
	if (wait->state != WAIT_COMPLETED)
		return;
	/* Without wake-ups, the last release is the latest that the waiter can have been woken. */
	if (blame->context && !blame->facts.has_wakeups && !wait->ret && !wait->holds_cpu) {
		uint64_t released_ns = last_release_ns(&blame->queues, range);

		if (released_ns)
			blame->slots.items[wait->slot].runnable_ns += history_asleep_ns(
				&blame_task_now(blame, wait->instance, wait->end_ns)->history,
				released_ns);
	}
	/* The wait can only be part of a chain if the task holds up the waiters of another lock. */
	if (others_wait_elsewhere && wait->outer_lock == NO_ID)
		history_add_wait(&task->history, wait, &blame->queues, range);
}

static void leave_queue(struct blame *blame, struct queue *queue, struct task_state *task,
			const struct wait *wait)
{
	uint64_t woken_ns = blame->slots.items[wait->slot].woken_ns;

	/* It was a signal that woke a waiter that then gives up. */
	if (unlikely(wait->ret) && woken_ns)
		evidence_withdraw(queue, woken_ns);

	struct log_range *range = queues_leave(&blame->queues, queue, wait);

	/* A release can be on any CPU, so any blind spot puts every holder in doubt. */
	if (blind_spots_hide(&blame->pass->blind, CPU_UNKNOWN, wait->begin_ns))
		range->end = range->first;
	if (!queue->waiters)
		blame->locks.items[wait->lock].queues[wait->holds_cpu] = 0;
	blame->open--;
	if (task)
		remember_wait(blame, task, wait, range, blame->open > queue->waiters);
}

static struct last_owner owner_of(const struct wait *wait)
{
	return (struct last_owner){ wait->end_ns, wait->thread, wait->stack,
				    wait->mode == MODE_READ, wait->holds_cpu };
}

static NOINLINE void stop_following(struct blame *blame, struct wait *wait)
{
	struct lock_state *lock = blame_lock(blame, wait->lock);
	struct queue *queue =
		follows(blame, wait) ? lock_queue(blame, lock, wait->holds_cpu) : NULL;
	bool has_lock = has_ended(wait) && !wait->ret;

	owner_note_side(lock, wait);
	if (!wait->holds_cpu && blame->context && has_ended(wait)) {
		uint64_t *ns = &blame->slots.items[wait->slot].runnable_ns;

		*ns = elapsed(*ns, runnable_clock(blame, wait->instance, wait->end_ns));
		wait->is_watched |= *ns != 0;
	}

	/* A spinner on a sleeping lock has only the spinlock inside it. */
	bool is_owner = has_lock && !(wait->holds_cpu && lock->sleeps);

	if (!queue && !lock->queues[SIDE_SLEEPING]) {
		if (is_owner)
			owner_set(lock, owner_of(wait));
		return;
	}

	struct task_state *task = task_if_kept(blame, wait->instance);

	if (queue && has_lock && !infers(blame, lock, HOLDER_HANDOFF))
		handover_end(blame, queue, wait);
	if (is_owner)
		acquire(blame, wait->lock, task, owner_of(wait), queue != NULL);
	if (queue)
		leave_queue(blame, queue, task, wait);
	wait->is_watched |= queue != NULL;
}

/* On a spinlock that has only ever been one, all that a wait shows is who took it last. */
static void on_closed(void *context, struct wait *wait)
{
	struct blame *blame = context;
	struct lock_state *lock =
		wait->lock < blame->locks.count ? &blame->locks.items[wait->lock] : NULL;

	if (is_of_interest(blame, wait) || !lock || lock->sleeps || !wait->holds_cpu)
		stop_following(blame, wait);
	else if (has_ended(wait) && !wait->ret)
		owner_set(lock, owner_of(wait));
}

static void on_settled(void *context, const struct wait *wait, const struct wait_batch *batch)
{
	struct blame *blame = context;
	bool is_followed = follows(blame, wait);
	enum charge_urgency urgency =
		charges_note(blame->charges, batch,
			     is_followed ? &blame->queues.places.items[wait->slot].range : NULL,
			     blame->slots.items[wait->slot].runnable_ns);

	if (unlikely(urgency != CHARGE_LATER))
		waits_submit(blame->waits, urgency == CHARGE_NOW);
	if (is_followed)
		queues_forget(&blame->queues, wait->slot);
}

static void on_counted(void *charges, const struct wait_batch *batch)
{
	charges_add_up(charges, batch);
}

static void blame_destroy(void *state)
{
	struct blame *blame = state;

	blame_free_tasks(blame);
	vec_fini(&blame->locks);
	vec_fini(&blame->slots);
	vec_fini(&blame->samples);
	table_fini(&blame->holder_keys);
	unlocks_fini(&blame->unlocks);
	queues_fini(&blame->queues);
	charges_free(blame->charges);
	free(blame);
}

static int follow_switches(struct blame *blame, struct error *err)
{
	if (!context_is_recorded(blame->pass))
		return 0;
	blame->context = pass_add(blame->pass, &context_module, NULL, err);
	if (!blame->context)
		return -1;
	blame->states = context_states(blame->context);
	blame->facts.has_switches = true;
	blame->facts.has_wakeups = pass_has_kind(blame->pass, EVENT_WAKING) ||
				   pass_has_kind(blame->pass, EVENT_WAKEUP);
	return 0;
}

static void *blame_create(struct pass *pass, const void *config, struct error *err)
{
	const struct query *query = config;
	struct blame *blame = xcalloc(1, sizeof(*blame));

	blame->pass = blame->unlocks.pass = pass;
	blame->waits = pass_add(pass, &waits_module, config, err);
	if (!blame->waits || follow_switches(blame, err)) {
		blame_destroy(blame);
		return NULL;
	}
	evidence_choose(blame);
	samples_listen(blame);
	blame->misses_tasks =
		pass->meta->target.scope == SCOPE_TASKS || pass->meta->target.omits_cpus;
	for (uint16_t id = 0; id < CAUSE_IDS; id++)
		(void)table_get(&blame->holder_keys,
				&((struct holder_identity){ .evidence = HOLDER_HANDOVER + id }));
	blame->queues.spill = &pass->spill;
	blame->charges = charges_new(&blame->queues, query);
	waits_listen(blame->waits, (struct wait_listener){ .opened = on_opened,
							   .closed = on_closed,
							   .settled = on_settled,
							   .unmatched_end = on_unmatched_end,
							   .context = blame });
	waits_listen(blame->waits,
		     (struct wait_listener){ .counted = on_counted, .context = blame->charges });
	return blame;
}

static void feed_record(void *state, const struct perf_record *record)
{
	struct blame *blame = state;

	if (record->tid > 0)
		blame_note_exit(blame,
				threads_current(&blame->pass->threads, record->pid, record->tid,
						record->cpu),
				record->time_ns);
}

static int blame_finish(void *state, UNUSED struct error *err)
{
	struct blame *blame = state;

	unlocks_finish(&blame->unlocks);
	return 0;
}

void blame_listen(struct blame *blame, struct blame_listener listener)
{
	vec_push(&blame->charges->listeners, listener);
}

enum activity blame_last_activity(const struct blame *blame, uint32_t thread)
{
	if (!blame->context)
		return ACTIVITY_UNKNOWN;
	return activity_of_state(
		context_thread_clock(blame->context, thread,
				     perf_reader_stats(blame->pass->reader)->last_ns)
			->state);
}

const struct blame_facts *blame_facts(const struct blame *blame)
{
	return &blame->facts;
}

const struct hold_totals *blame_totals(const struct blame *blame)
{
	return blame->charges->totals;
}

static int annotate(void *state, struct profile *profile, UNUSED struct error *err)
{
	struct blame *blame = state;

	hold_totals_export(blame->charges->totals, profile);
	vec_move(&profile->hold_samples, &blame->samples);
	return 0;
}

static bool wanted(UNUSED const struct pass *pass, const struct query *query)
{
	return query->holders;
}

const struct module blame_module = {
	.name = "blame",
	.record_types = (const uint32_t[]){ PERF_RECORD_EXIT, 0 },
	.create = blame_create,
	.feed_record = feed_record,
	.finish = blame_finish,
	.destroy = blame_destroy,
	.wanted = wanted,
	.annotate = annotate,
};
