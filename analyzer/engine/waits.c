#include "analyzer/engine/waits.h"

#include "analyzer/engine/wait_groups.h"
#include "analyzer/engine/wait_table.h"
#include "formats/perf/records/sideband.h"

struct slot {
	struct wait wait;
	uint64_t losses_before; /* LOST records seen when it began */
	uint64_t cookie;	/* of its deferred user frames, or 0 */
	uint32_t next;		/* free, or waiting for the same thread's frames; or NO_ID */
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

struct waits {
	struct pass *pass;
	bool expected, keeps_table;
	struct row_table table;
	VEC(struct wait_listener) on_opened, on_closed, on_counted, on_unmatched_end;
	VEC(struct slot) slots;
	uint32_t first_free;
	uint64_t first_ns;
	TABLE(struct deferred) deferred;

	/* LOST records are numbered from 1; these are the latest numbers. */
	uint64_t losses, loss_on_unknown_cpu;
	VEC(uint64_t) loss_by_cpu;
	uint64_t records_lost;

	uint64_t unmatched_ends;
	TABLE(struct known_lock) locks;
	struct wait_groups groups;
	VEC(struct wait) left_open;
};

/* Unlike vec_each, this does not read the vector again after every call. */
#define each_listener(listener, v)                                                                 \
	/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */                             \
	for (const struct wait_listener *listener = (v)->items,                                    \
					*end = (v)->count ? (listener) + (v)->count : (listener);  \
	     (listener) != end; (listener)++)

static void *waits_create(struct pass *pass, const void *config, UNUSED struct error *err)
{
	struct waits waits = { .pass = pass,
			       .keeps_table = ((const struct query *)config)->keeps_waits,
			       .table.spill = &pass->spill,
			       .first_free = NO_ID };

	wait_groups_init(&waits.groups, config, &pass->threads);
	return xmemdup(&waits, sizeof(waits));
}

static void waits_destroy(void *state)
{
	struct waits *waits = state;

	wait_groups_fini(&waits->groups);
	table_fini(&waits->locks);
	table_fini(&waits->deferred);
	vec_fini(&waits->on_opened);
	vec_fini(&waits->on_closed);
	vec_fini(&waits->on_counted);
	vec_fini(&waits->on_unmatched_end);
	row_table_fini(&waits->table);
	vec_fini(&waits->slots);
	vec_fini(&waits->loss_by_cpu);
	vec_fini(&waits->left_open);
	free(waits);
}

void waits_listen(struct waits *waits, struct wait_listener listener)
{
	if (listener.opened)
		vec_push(&waits->on_opened, listener);
	if (listener.closed)
		vec_push(&waits->on_closed, listener);
	if (listener.counted)
		vec_push(&waits->on_counted, listener);
	if (listener.unmatched_end)
		vec_push(&waits->on_unmatched_end, listener);
}

const uint64_t *waits_first_ns(const struct waits *waits)
{
	return &waits->first_ns;
}

const struct row_table *waits_table(const struct waits *waits)
{
	return &waits->table;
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

struct wait *waits_prepare(struct waits *waits, const struct wait_start *start)
{
	if (waits->first_free == NO_ID) {
		if (!waits->slots.count)
			waits->first_ns = start->time_ns;
		waits->first_free = waits->slots.count;
		vec_add(&waits->slots)->next = NO_ID;
	}

	uint32_t index = waits->first_free;
	struct slot *slot = &waits->slots.items[index];

	waits->first_free = slot->next;
	slot->losses_before = waits->losses;
	slot->cookie = start->site.cookie;
	slot->wait = (struct wait){
		.address = start->address,
		.begin_ns = start->time_ns,
		.lock = waits_lock_id(waits, start->address, start->process),
		.stack = start->site.stack,
		.thread = start->thread,
		.outer_lock = NO_ID,
		.cgroup = start->site.cgroup,
		.group = NO_ID,
		.slot = index,
		.cpu = start->cpu,
	};
	return &slot->wait;
}

void waits_open(struct waits *waits, const struct wait *wait)
{
	each_listener(listener, &waits->on_opened)
		listener->opened(listener->context, wait);
}

struct wait *waits_get(struct waits *waits, uint32_t slot)
{
	return &waits->slots.items[slot].wait;
}

bool waits_saw_loss(const struct waits *waits, uint32_t index)
{
	const struct slot *slot = &waits->slots.items[index];
	size_t cpu = slot->wait.cpu;

	if (likely(waits->losses == slot->losses_before))
		return false;
	if (!slot->wait.holds_cpu || slot->wait.cpu == CPU_UNKNOWN)
		return true;
	return waits->loss_on_unknown_cpu > slot->losses_before ||
	       (cpu < waits->loss_by_cpu.count &&
		waits->loss_by_cpu.items[cpu] > slot->losses_before);
}

static ALWAYS_INLINE void count(struct waits *waits, struct slot *slot)
{
	struct wait *wait = &slot->wait;

	wait_groups_add(&waits->groups, wait);
	if (waits->keeps_table)
		wait_table_add(&waits->table, wait);
	if (unlikely(wait->state == WAIT_OPEN))
		vec_push(&waits->left_open, *wait);
	each_listener(listener, &waits->on_counted)
		listener->counted(listener->context, wait);
	slot->next = waits->first_free;
	waits->first_free = wait->slot;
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

static ALWAYS_INLINE void close_wait(struct waits *waits, uint32_t index, enum wait_state state,
				     uint64_t end_ns)
{
	struct slot *slot = &waits->slots.items[index];
	struct wait *wait = &slot->wait;

	wait->state = state;
	wait->end_ns = MAX(end_ns, wait->begin_ns);
	wait->spin_ns =
		wait->holds_cpu ? wait_length_ns(wait) : MIN(wait->spin_ns, wait_length_ns(wait));
	each_listener(listener, &waits->on_closed)
		listener->closed(listener->context, wait);
	if (unlikely(slot->cookie) && state != WAIT_OPEN)
		defer(waits, slot);
	else
		count(waits, slot);
}

void waits_end(struct waits *waits, uint32_t slot, uint64_t time_ns, int32_t ret)
{
	waits_get(waits, slot)->ret = ret;
	close_wait(waits, slot, waits_saw_loss(waits, slot) ? WAIT_SUSPECT : WAIT_COMPLETED,
		   time_ns);
}

void waits_drop(struct waits *waits, uint32_t slot)
{
	close_wait(waits, slot, WAIT_UNMATCHED, 0);
}

/*
 * A ring that stayed full to the end never wrote its LOST record, and a capture that was cut short
 * lacks whatever was still in the rings.
 */
void waits_leave_open(struct waits *waits, uint32_t index)
{
	const struct reader_stats *stats = perf_reader_stats(waits->pass->reader);
	struct slot *slot = &waits->slots.items[index];

	slot->wait.end_maybe_lost = waits->losses > slot->losses_before ||
				    stats->lost > waits->records_lost || stats->damaged;
	close_wait(waits, index, WAIT_OPEN, stats->last_ns);
}

void waits_unmatched_end(struct waits *waits, uint64_t address, uint32_t thread, int32_t ret,
			 uint64_t time_ns)
{
	waits->unmatched_ends++;
	each_listener(listener, &waits->on_unmatched_end)
		listener->unmatched_end(listener->context, address, thread, ret, time_ns);
}

static void note_loss(struct waits *waits, const struct perf_record *record)
{
	waits->losses++;
	waits->records_lost =
		add_saturating(waits->records_lost, perf_lost_count_of(waits->pass->meta, record));
	if (record->cpu == CPU_UNKNOWN) {
		waits->loss_on_unknown_cpu = waits->losses;
		return;
	}
	vec_extend(&waits->loss_by_cpu, (size_t)record->cpu + 1);
	waits->loss_by_cpu.items[record->cpu] = waits->losses;
}

static void waits_feed(void *state, const struct perf_record *record)
{
	struct waits *waits = state;

	if (record->type == PERF_RECORD_LOST) {
		note_loss(waits, record);
		return;
	}

	struct deferred *list = table_find(&waits->deferred, &record->tid);

	if (list)
		release_deferred(waits, list, record);
}

static int waits_finish(void *state, UNUSED struct error *err)
{
	struct waits *waits = state;

	vec_each(list, &waits->deferred)
		release_deferred(waits, list, NULL);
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

	vec_each(group, &waits->groups.table) {
		uint64_t *total_ns = &counts.ns_by_state[group->key.state];

		counts.by_state[group->key.state] += group->stats.count;
		*total_ns = add_saturating(*total_ns, group->stats.total_ns);
	}
	return counts;
}

void waits_export(struct waits *waits, struct profile *profile)
{
	profile->recordings.items[0].waits = count_by_state(waits);
	vec_reserve(&profile->locks, waits->locks.count);
	vec_each(lock, &waits->locks)
		vec_push(&profile->locks, (struct lock){ .address = lock->key.address,
							 .process = lock->key.process });
	vec_sort(&waits->left_open, longest_first);
	wait_groups_export(&waits->groups, profile);
	vec_move(&profile->open_waits, &waits->left_open);
}

const struct module waits_module = {
	.name = "waits",
	.record_types = (const uint32_t[]){ PERF_RECORD_LOST, PERF_RECORD_CALLCHAIN_DEFERRED, 0 },
	.create = waits_create,
	.feed_record = waits_feed,
	.finish = waits_finish,
	.destroy = waits_destroy,
};
