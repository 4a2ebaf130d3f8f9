#include "analyzer/engine/waits.h"

#include "analyzer/engine/wait_groups.h"
#include "analyzer/engine/wait_table.h"
#include "formats/perf/records/sideband.h"

/* A wait in doubt is counted once so many more have ended, which bounds the memory they take. */
#define DOUBT_WAITS 65536

struct slot {
	struct wait wait;
	struct doubt_of_wait doubt;
	uint64_t cookie; /* of its deferred user frames, or 0 */
	uint32_t next;	 /* free, or waiting for the same thread's frames; or NO_ID */
};

struct known_lock {
	struct lock_key {
		uint64_t address, process;
	} key;
};

/* A thread's closed waits whose user frames have not come yet. */
struct deferred {
	int32_t key; /* tid */
	uint32_t count, first, last;
};

struct doubted_wait {
	uint64_t closed; /* how many had, by then */
	uint32_t slot;
};

/* What belongs to the thread that is counting. */
struct totals {
	struct wait_groups groups;
	bool keeps_table;
	struct row_table table;
	VEC(struct wait) left_open;
	VEC(struct wait_listener) on_counted;
};

struct waits {
	struct pass *pass;
	bool expected;
	VEC(struct wait_listener) on_opened, on_closed, on_settled, on_unmatched_end;
	VEC(struct slot) slots;
	uint32_t first_free;
	uint64_t first_ns;
	TABLE(struct deferred) deferred;

	stay_check *stayed_on_cpu;
	void *stay_context;
	uint64_t closed;
	VEC(struct doubted_wait) in_doubt; /* from `first_in_doubt` on */
	size_t first_in_doubt;

	struct wait_counter *counter;
	struct wait_batch *batch; /* that is being filled */
	struct totals *totals;
	bool finished;

	uint64_t unmatched_ends;
	TABLE(struct known_lock) locks;
};

static void count_batch(void *context, struct wait_batch *batch)
{
	struct totals *totals = context;

	wait_groups_add(&totals->groups, batch->waits, batch->count);
	vec_each_const(listener, &totals->on_counted)
		listener->counted(listener->context, batch);
	for (size_t i = 0; totals->keeps_table && i < batch->count; i++)
		wait_table_add(&totals->table, &batch->waits[i]);
	for (size_t i = 0; i < batch->count; i++)
		if (unlikely(batch->waits[i].state == WAIT_OPEN))
			vec_push(&totals->left_open, batch->waits[i]);
}

static void *waits_create(struct pass *pass, const void *config, UNUSED struct error *err)
{
	struct totals *totals = xcalloc_apart(1, sizeof(*totals));
	struct waits waits = { .pass = pass, .first_free = NO_ID, .totals = totals };

	wait_groups_init(&totals->groups, config);
	totals->keeps_table = ((const struct query *)config)->keeps_waits;
	totals->table.spill = &pass->spill;
	waits.counter = wait_counter_new(perf_reader_pool(pass->reader), count_batch, totals);
	waits.batch = wait_counter_batch(waits.counter);
	return xmemdup(&waits, sizeof(waits));
}

static void totals_free(struct totals *totals)
{
	wait_groups_fini(&totals->groups);
	row_table_fini(&totals->table);
	vec_fini(&totals->left_open);
	vec_fini(&totals->on_counted);
	free(totals);
}

static void waits_destroy(void *state)
{
	struct waits *waits = state;

	wait_counter_free(waits->counter);
	totals_free(waits->totals);
	table_fini(&waits->locks);
	table_fini(&waits->deferred);
	vec_fini(&waits->on_opened);
	vec_fini(&waits->on_closed);
	vec_fini(&waits->on_settled);
	vec_fini(&waits->on_unmatched_end);
	vec_fini(&waits->slots);
	vec_fini(&waits->in_doubt);
	free(waits);
}

void waits_listen(struct waits *waits, struct wait_listener listener)
{
	if (listener.opened)
		vec_push(&waits->on_opened, listener);
	if (listener.closed)
		vec_push(&waits->on_closed, listener);
	if (listener.settled)
		vec_push(&waits->on_settled, listener);
	if (listener.counted)
		vec_push(&waits->totals->on_counted, listener);
	if (listener.unmatched_end)
		vec_push(&waits->on_unmatched_end, listener);
}

void waits_set_stay_check(struct waits *waits, stay_check *stayed_on_cpu, void *context)
{
	waits->stayed_on_cpu = stayed_on_cpu;
	waits->stay_context = context;
}

const uint64_t *waits_first_ns(const struct waits *waits)
{
	return &waits->first_ns;
}

const struct row_table *waits_table(const struct waits *waits)
{
	return &waits->totals->table;
}

void waits_expect(struct waits *waits)
{
	waits->expected = true;
}

bool waits_expected(const struct waits *waits)
{
	return waits->expected;
}

static uint32_t waits_lock_id(struct waits *waits, uint64_t address, uint32_t process)
{
	struct lock_key key = { address, process };

	return table_id(&waits->locks, &key);
}

uint32_t waits_find_lock(const struct waits *waits, uint64_t address, uint32_t process)
{
	struct lock_key key = { address, process };
	const struct known_lock *lock = table_find(&waits->locks, &key);

	return lock ? (uint32_t)(lock - waits->locks.items) : NO_ID;
}

static NOINLINE void add_slot(struct waits *waits, uint64_t time_ns)
{
	if (!waits->slots.count)
		waits->first_ns = time_ns;
	waits->first_free = waits->slots.count;
	vec_add(&waits->slots)->next = NO_ID;
}

const struct wait *waits_open(struct waits *waits, const struct wait_start *start)
{
	blind_spots_hear(&waits->pass->blind, start->time_ns);
	if (unlikely(waits->first_free == NO_ID))
		add_slot(waits, start->time_ns);

	uint32_t lock = waits_lock_id(waits, start->address, start->process);
	uint32_t index = waits->first_free;
	struct slot *slot = &waits->slots.items[index];
	const struct thread *thread = threads_get(&waits->pass->threads, start->thread);

	waits->first_free = slot->next;
	slot->doubt = (struct doubt_of_wait){ 0 };
	slot->cookie = start->site.cookie;
	/* Every member is named, or the compiler would clear the whole wait first, and slowly. */
	slot->wait = (struct wait){
		.address = start->address,
		.begin_ns = start->time_ns,
		.end_ns = 0,
		.spin_ns = 0,
		.on_cpu_ns = 0,
		.off_cpu_ns = 0,
		.lock = lock,
		.stack = start->site.stack,
		.thread = start->thread,
		.outer_lock = start->outer_lock,
		.cgroup = start->site.cgroup,
		.group = NO_ID,
		.hold_group = NO_ID,
		.instance = thread->instance,
		.process = thread->process,
		.name_key = thread->name_key,
		.slot = index,
		.cpu = start->cpu,
		.ret = 0,
		.flags = start->flags,
		.type = start->type,
		.mode = start->mode,
		.state = WAIT_COMPLETED,
		.is_watched = false,
		.holds_cpu = start->holds_cpu,
		.end_maybe_lost = false,
		.partly_seen = false,
	};
	vec_each_const(listener, &waits->on_opened)
		listener->opened(listener->context, &slot->wait);
	return &slot->wait;
}

struct wait *waits_get(struct waits *waits, uint32_t slot)
{
	return &waits->slots.items[slot].wait;
}

bool waits_saw_loss(const struct waits *waits, uint32_t index)
{
	const struct wait *wait = &waits->slots.items[index].wait;

	return blind_spots_hide(&waits->pass->blind, wait->holds_cpu ? wait->cpu : CPU_UNKNOWN,
				wait->begin_ns);
}

NOINLINE void waits_submit(struct waits *waits, bool and_wait)
{
	wait_counter_submit(waits->counter, and_wait ? 0 : WAIT_BATCHES - 1);
	waits->batch = wait_counter_batch(waits->counter);
}

/* Copies a wait to just past the end of the batch. */
static ALWAYS_INLINE struct wait *stage(struct waits *waits, const struct slot *slot)
{
	struct wait *copy = &waits->batch->waits[waits->batch->count];

	wait_batch_prefetch(copy);
	*copy = slot->wait;
	return copy;
}

/* Makes that copy a part of the batch, and frees the slot. */
static ALWAYS_INLINE void settle(struct waits *waits, struct slot *slot, const struct wait *copy)
{
	slot->next = waits->first_free;
	waits->first_free = copy->slot;
	waits->batch->count++;
	if (copy->is_watched)
		vec_each_const(listener, &waits->on_settled)
			listener->settled(listener->context, copy, waits->batch);
	if (unlikely(waits->batch->count == WAIT_BATCH_MAX) || unlikely(waits->finished))
		waits_submit(waits, waits->finished);
}

/* Counts the waits in doubt that have been so for long enough, or else all of them. */
static NOINLINE void settle_doubts(struct waits *waits, bool all)
{
	for (; waits->first_in_doubt < waits->in_doubt.count; waits->first_in_doubt++) {
		struct doubted_wait oldest = waits->in_doubt.items[waits->first_in_doubt];
		struct slot *slot = &waits->slots.items[oldest.slot];

		if (!all && waits->closed - oldest.closed < DOUBT_WAITS)
			break;
		if (blind_spots_confirm(&waits->pass->blind, slot->doubt))
			slot->wait.state = WAIT_SUSPECT;
		settle(waits, slot, stage(waits, slot));
	}
	if (2 * waits->first_in_doubt < waits->in_doubt.count || !waits->first_in_doubt)
		return;
	waits->in_doubt.count -= waits->first_in_doubt;
	memmove(waits->in_doubt.items, waits->in_doubt.items + waits->first_in_doubt,
		waits->in_doubt.count * sizeof(struct doubted_wait));
	waits->first_in_doubt = 0;
}

static bool is_in_doubt(const struct slot *slot)
{
	return slot->doubt.silence_ns || slot->doubt.migration;
}

static ALWAYS_INLINE void age_doubts(struct waits *waits)
{
	if (unlikely(waits->in_doubt.count) && ++waits->closed % 1024 == 0)
		settle_doubts(waits, false);
}

static void count(struct waits *waits, struct slot *slot)
{
	if (is_in_doubt(slot))
		vec_push(&waits->in_doubt, (struct doubted_wait){ waits->closed, slot->wait.slot });
	else
		settle(waits, slot, stage(waits, slot));
	age_doubts(waits);
}

static void defer(struct waits *waits, const struct slot *slot)
{
	int32_t tid = threads_get(&waits->pass->threads, slot->wait.thread)->tid;
	struct deferred *list = table_get(&waits->deferred, &tid);

	if (list->count++)
		waits->slots.items[list->last].next = slot->wait.slot;
	else
		list->first = slot->wait.slot;
	list->last = slot->wait.slot;
}

/* Counts a thread's deferred waits, with the frames of `record` for those that have its cookie. */
static void release_deferred(struct waits *waits, struct deferred *list,
			     const struct perf_record *record)
{
	uint64_t cookie = record ? perf_deferred_chain_of(waits->pass->meta, record).cookie : 0;

	for (; list->count; list->count--) {
		struct slot *slot = &waits->slots.items[list->first];

		list->first = slot->next;
		if (record && slot->cookie == cookie)
			slot->wait.stack =
				stack_with_deferred(waits->pass, slot->wait.stack, record);
		count(waits, slot);
	}
}

static NOINLINE void keep_unsettled(struct waits *waits, struct slot *slot, const struct wait *wait)
{
	slot->wait = *wait;
	if (slot->cookie && wait->state != WAIT_OPEN)
		defer(waits, slot);
	else
		count(waits, slot);
}

/* Nearly every wait is settled at once, so it is closed where it will lie in the batch. */
static ALWAYS_INLINE void close_wait(struct waits *waits, uint32_t index, enum wait_state state,
				     uint64_t end_ns, int32_t ret)
{
	struct slot *slot = &waits->slots.items[index];
	struct wait *wait = stage(waits, slot);

	end_ns = MAX(end_ns, slot->wait.begin_ns);

	uint64_t ns = end_ns - slot->wait.begin_ns;

	wait->state = state;
	wait->ret = ret;
	wait->end_ns = end_ns;
	wait->spin_ns = slot->wait.holds_cpu ? ns : MIN(slot->wait.spin_ns, ns);
	vec_each_const(listener, &waits->on_closed)
		listener->closed(listener->context, wait);
	if (unlikely(slot->cookie) || unlikely(is_in_doubt(slot))) {
		keep_unsettled(waits, slot, wait);
		return;
	}
	settle(waits, slot, wait);
	age_doubts(waits);
}

/* A spinning wait, or one whose task has stayed where it was, can have ended only on its own CPU.
 */
static NOINLINE enum wait_state judge(struct waits *waits, struct slot *slot, uint64_t now_ns)
{
	const struct blind_spots *blind = &waits->pass->blind;
	struct wait *wait = &slot->wait;
	bool stayed = wait->holds_cpu || (waits->stayed_on_cpu &&
					  waits->stayed_on_cpu(waits->stay_context, wait, now_ns));
	int32_t cpu = stayed ? wait->cpu : CPU_UNKNOWN;

	if (blind->totals.count[BLIND_SAMPLED]) {
		waits->unmatched_ends++;
		return WAIT_UNMATCHED;
	}
	if (blind_spots_hide(blind, cpu, wait->begin_ns))
		return WAIT_SUSPECT;
	slot->doubt = blind_spots_doubt(blind, cpu, wait->begin_ns);
	wait->partly_seen = wait->begin_ns < blind->gap_until_ns;
	return WAIT_COMPLETED;
}

void waits_end(struct waits *waits, uint32_t index, uint64_t time_ns, int32_t ret)
{
	struct slot *slot = &waits->slots.items[index];
	enum wait_state state = WAIT_COMPLETED;

	blind_spots_hear(&waits->pass->blind, time_ns);
	if (unlikely(slot->wait.begin_ns < waits->pass->blind.doubt_until_ns))
		state = judge(waits, slot, time_ns);
	close_wait(waits, index, state, state == WAIT_UNMATCHED ? 0 : time_ns, ret);
}

NOINLINE void waits_drop(struct waits *waits, uint32_t slot)
{
	close_wait(waits, slot, WAIT_UNMATCHED, 0, 0);
}

/* A sleeper may have woken on a CPU that was not recorded, and left no sign of that. */
void waits_leave_open(struct waits *waits, uint32_t index)
{
	const struct blind_totals *blind = &waits->pass->blind.totals;
	struct wait *wait = waits_get(waits, index);

	if (blind->count[BLIND_SAMPLED]) {
		waits_drop(waits, index);
		return;
	}
	wait->end_maybe_lost = waits_saw_loss(waits, index) || waits->pass->unreadable ||
			       (blind->count[BLIND_CPUS] && !wait->holds_cpu);
	close_wait(waits, index, WAIT_OPEN, perf_reader_stats(waits->pass->reader)->last_ns, 0);
}

void waits_unmatched_end(struct waits *waits, uint64_t address, uint32_t thread, int32_t ret,
			 uint64_t time_ns)
{
	waits->unmatched_ends++;
	vec_each_const(listener, &waits->on_unmatched_end)
		listener->unmatched_end(listener->context, address, thread, ret, time_ns);
}

static void waits_feed(void *state, const struct perf_record *record)
{
	struct waits *waits = state;
	struct deferred *list = table_find(&waits->deferred, &record->tid);

	if (list)
		release_deferred(waits, list, record);
}

static int waits_finish(void *state, UNUSED struct error *err)
{
	struct waits *waits = state;

	vec_each(list, &waits->deferred)
		release_deferred(waits, list, NULL);
	settle_doubts(waits, true);
	waits_submit(waits, true);
	waits->finished = true;
	return 0;
}

static int longest_first(const void *a, const void *b)
{
	const struct wait *x = a, *y = b;

	return x->begin_ns != y->begin_ns ? COMPARE(x->begin_ns, y->begin_ns)
					  : COMPARE(x->slot, y->slot);
}

static struct wait_counts count_by_state(const struct waits *waits)
{
	struct wait_counts counts = { .unmatched_ends = waits->unmatched_ends };

	vec_each(group, &waits->totals->groups.table) {
		uint64_t *total_ns = &counts.ns_by_state[group->key.state];

		counts.by_state[group->key.state] += group->stats.count;
		*total_ns = add_saturating(*total_ns, group->stats.total_ns);
	}
	return counts;
}

void waits_export(struct waits *waits, struct profile *profile)
{
	waits_finish(waits, NULL); /* again, for the waits that sources ended as they finished */
	profile->recordings.items[0].waits = count_by_state(waits);
	vec_reserve(&profile->locks, waits->locks.count);
	vec_each(lock, &waits->locks)
		vec_push(&profile->locks, (struct lock){ .address = lock->key.address,
							 .process = lock->key.process });
	vec_sort(&waits->totals->left_open, longest_first);
	wait_groups_export(&waits->totals->groups, profile);
	vec_move(&profile->open_waits, &waits->totals->left_open);
}

const struct module waits_module = {
	.name = "waits",
	.record_types = (const uint32_t[]){ PERF_RECORD_CALLCHAIN_DEFERRED, 0 },
	.create = waits_create,
	.feed_record = waits_feed,
	.finish = waits_finish,
	.destroy = waits_destroy,
};
