/*
 * A beam search for the cheapest alignment. A hypothesis is a place in the CPU's turns that the
 * changes so far could have reached. Each change extends every hypothesis in the few ways that can
 * explain it, and those that fall well behind the best are dropped.
 */
#include "analyzer/modules/etm/check.h"

enum {
	COST_CONFLICT = 12,
	COST_EXTRA_ID = 2,	/* more for a conflict that takes no turn's place */
	COST_UNCHECKED = 3,	/* so that unknown time does not explain everything */
	COST_OUT_OF_WINDOW = 4, /* a turn outside the time of the change's slice */
	COST_BEHIND = 2 * COST_CONFLICT + 6,
};

enum {
	/* Work is rationed, so that it stays linear whatever the trace. */
	WIDTH_MIN = 8,
	CREDIT_PER_ITEM = 64,
	CREDIT_AT_START = 1 << 20,
	CANDIDATES_AFTER_GAP = 3,
	TRAIL_MAX = 1 << 18,
};

/* A sink's AUX record is written a little after other CPUs can start to trace again. */
#define WINDOW_SLACK_NS NS_PER_MS

/* In place of a tid: any number of turns that were not recorded, and one turn of a dead task. */
enum {
	TID_HOLE = -2,
	TID_DEAD = TID_UNKNOWN
};

struct entry {
	uint64_t start_ns, end_ns;
	int32_t tid;
	uint32_t thread;
	uint32_t named_before;	 /* earlier entries that have a tid */
	uint32_t visible_before; /* earlier entries whose threads are somewhere in the trace */
};

struct occurrence {
	int64_t tid;
	uint32_t entry;
};

struct hypothesis {
	uint64_t cost;
	uint32_t next;	 /* the entry that is expected next */
	uint32_t parent; /* in the trail, or NO_ID */
	uint32_t entry;	 /* that the change was set against, or NO_ID */
	enum etm_verdict verdict;
};

struct traced_tid {
	int64_t key;
};

struct search {
	VEC(struct entry) entries; /* and a last one that matches nothing */
	VEC(struct occurrence) occurrences;
	VEC(struct hypothesis) trail, fresh;
	size_t beam; /* where the present hypotheses start in the trail */
	uint64_t credit;
	size_t first, end; /* the entries in the window of the change at hand */
};

static void add_entry(struct search *search, struct entry entry)
{
	struct entry *last =
		search->entries.count ? &search->entries.items[search->entries.count - 1] : NULL;

	/* The trace shows no change between two turns of one thread. */
	if (last && last->tid == entry.tid && entry.tid != TID_DEAD)
		last->end_ns = entry.end_ns;
	else
		vec_push(&search->entries, entry);
}

static void add_hole(struct search *search, uint64_t start_ns, uint64_t end_ns)
{
	add_entry(search, (struct entry){ start_ns, end_ns, TID_HOLE, NO_ID, 0, 0 });
}

static void list_entries(struct search *search, const struct etm_sideband *sideband,
			 struct turn_list turns)
{
	add_hole(search, 0, turn_get(turns, 0).start_ns);
	for (size_t i = 0; i < turns.count; i++) {
		struct logged_slice turn = turn_get(turns, i);
		bool is_last = i + 1 == turns.count;
		int32_t tid = threads_get(&sideband->pass->threads, turn.thread)->tid;

		add_entry(search,
			  (struct entry){ turn.start_ns, turn.end_ns, tid, turn.thread, 0, 0 });
		if (turn.is_cut || (is_last && sideband->facts.source == CONTEXT_SCHED_SWITCH))
			add_hole(search, turn.end_ns,
				 is_last ? UINT64_MAX : turn_get(turns, i + 1).start_ns);
	}
	vec_push(&search->entries,
		 (struct entry){ UINT64_MAX, UINT64_MAX, INT32_MIN, NO_ID, 0, 0 });
}

static int compare_occurrences(const void *left, const void *right)
{
	const struct occurrence *a = left, *b = right;

	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->entry, b->entry);
}

/* Filtered trace leaves out whole threads, such as the kernel's. To pass over those is free. */
static void index_entries(struct search *search, const struct etm_change *changes, size_t count)
{
	TABLE(struct traced_tid) traced = { 0 };
	uint32_t named = 0, visible = 0;

	for (size_t i = 0; i < count; i++)
		(void)table_get(&traced, &changes[i].who.tid);
	vec_each(entry, &search->entries) {
		int64_t tid = entry->tid;

		entry->named_before = named;
		entry->visible_before = visible;
		named += tid >= 0;
		visible += !!table_find(&traced, &tid);
		vec_push(&search->occurrences,
			 (struct occurrence){ tid, entry - search->entries.items });
	}
	vec_sort(&search->occurrences, compare_occurrences);
	table_fini(&traced);
}

/* The first occurrence of a tid at or after an entry, or of a greater tid, or the end. */
static size_t find_occurrence(const struct search *search, int64_t tid, size_t entry)
{
	struct occurrence wanted = { tid, entry };

	return vec_count_while(other, &search->occurrences,
			       compare_occurrences(other, &wanted) < 0);
}

/* Windows only move forward. */
static void move_window(struct search *search, const struct etm_change *change)
{
	size_t last = search->entries.count - 1;

	while (search->first < last && search->entries.items[search->first].end_ns <
					       elapsed(WINDOW_SLACK_NS, change->earliest_ns))
		search->first++;
	while (search->end < last && change->latest_ns != UINT64_MAX &&
	       search->entries.items[search->end].start_ns <= change->latest_ns)
		search->end++;
}

static size_t window_end(const struct search *search, const struct etm_change *change)
{
	return change->latest_ns == UINT64_MAX ? search->entries.count : search->end;
}

/* It grows slowly: a long skip is little stranger than a short one. */
static unsigned skip_cost(const struct search *search, size_t from, size_t to, enum etm_join join)
{
	const struct entry *entries = search->entries.items;
	uint64_t skipped = elapsed(entries[MAX(from, search->first)].visible_before,
				   entries[to].visible_before);

	if (!skipped)
		return 0;
	return join == ETM_JOIN_LOSS ? 1
				     : MIN(2 + 64 - __builtin_clzll(skipped), COST_CONFLICT - 2);
}

/* Sets a change against an entry, which is or may be its thread. */
static void take_entry(struct search *search, const struct hypothesis *from,
		       const struct etm_change *change, size_t index)
{
	const struct entry *entries = search->entries.items;
	bool is_next = entries[index].named_before == entries[from->next].named_before;
	struct hypothesis next = { from->cost, index + (entries[index].tid != TID_HOLE),
				   from - search->trail.items, index, ETM_AGREES };

	if (entries[index].tid < 0) {
		next.verdict = ETM_UNCHECKED;
		next.cost += COST_UNCHECKED;
	}
	if (index < search->first || index >= window_end(search, change))
		next.cost += COST_OUT_OF_WINDOW;
	next.cost += skip_cost(search, from->next, index, change->join);
	/* Unbroken trace cannot pass over a turn. */
	if (!is_next && change->join == ETM_JOIN_DIRECT) {
		next.verdict = ETM_CONFLICTS;
		next.entry = from->next;
		next.cost += COST_CONFLICT;
	}
	vec_push(&search->fresh, next);
}

/* Tries the nearest entry with a tid, and up to `most` of those in the window. */
static void take_occurrences(struct search *search, const struct hypothesis *from,
			     const struct etm_change *change, int64_t tid, size_t most)
{
	const struct occurrence *all = search->occurrences.items;
	size_t nearest = find_occurrence(search, tid, from->next), at = nearest + 1;

	if (nearest == search->occurrences.count || all[nearest].tid != tid)
		return;
	take_entry(search, from, change, all[nearest].entry);
	if (all[nearest].entry < search->first)
		at = find_occurrence(search, tid, search->first);
	for (; most && at < search->occurrences.count && all[at].tid == tid &&
	       all[at].entry < window_end(search, change);
	     at++, most--)
		take_entry(search, from, change, all[at].entry);
}

static void take_as_wrong(struct search *search, const struct hypothesis *from)
{
	uint32_t parent = from - search->trail.items;
	uint32_t index = from->next + (search->entries.items[from->next].tid == TID_HOLE);

	vec_push(&search->fresh, (struct hypothesis){ from->cost + COST_CONFLICT + COST_EXTRA_ID,
						      from->next, parent, NO_ID, ETM_CONFLICTS });
	if (index + 1 < search->entries.count)
		vec_push(&search->fresh, (struct hypothesis){ from->cost + COST_CONFLICT, index + 1,
							      parent, index, ETM_CONFLICTS });
}

static size_t affordable_width(const struct search *search)
{
	return MAX(MIN(search->credit / 16, TRAIL_MAX / 4), WIDTH_MIN);
}

static void extend(struct search *search, const struct etm_change *change)
{
	size_t beam_size = search->trail.count - search->beam, candidates = 0;

	if (change->join != ETM_JOIN_DIRECT)
		candidates = CANDIDATES_AFTER_GAP;
	search->fresh.count = 0;
	for (size_t i = search->beam; i < search->trail.count; i++) {
		const struct hypothesis *from = &search->trail.items[i];
		/* After a loss the trace can resume anywhere. The best are first in the beam. */
		bool anywhere = change->join == ETM_JOIN_LOSS && i == search->beam;

		take_occurrences(search, from, change, change->who.tid,
				 anywhere ? affordable_width(search) : candidates);
		take_occurrences(search, from, change, TID_HOLE, 0);
		take_occurrences(search, from, change, TID_DEAD, 0);
		take_as_wrong(search, from);
	}
	search->credit = elapsed(search->fresh.count + beam_size, search->credit) + CREDIT_PER_ITEM;
}

static int compare_places(const void *left, const void *right)
{
	const struct hypothesis *a = left, *b = right;

	if (a->next != b->next)
		return COMPARE(a->next, b->next);
	if (a->cost != b->cost)
		return COMPARE(a->cost, b->cost);
	return a->parent != b->parent ? COMPARE(a->parent, b->parent) : COMPARE(a->entry, b->entry);
}

static int compare_costs(const void *left, const void *right)
{
	const struct hypothesis *a = left, *b = right;

	return a->cost != b->cost ? COMPARE(a->cost, b->cost) : COMPARE(a->next, b->next);
}

/* Makes the next beam of the best way to each place, best first. */
static void prune(struct search *search)
{
	struct hypothesis *fresh = search->fresh.items;
	uint64_t best = UINT64_MAX;
	size_t kept = 0, width = affordable_width(search);

	vec_each(next, &search->fresh)
		best = MIN(best, next->cost);
	vec_each(next, &search->fresh)
		if (next->cost - best <= COST_BEHIND)
			fresh[kept++] = *next;
	search->fresh.count = kept;
	vec_sort(&search->fresh, compare_places);
	kept = 0;
	vec_each(next, &search->fresh)
		if (!kept || fresh[kept - 1].next != next->next)
			fresh[kept++] = *next;
	search->fresh.count = kept;
	vec_sort(&search->fresh, compare_costs);
	search->beam = search->trail.count;
	for (size_t i = 0; i < MIN(kept, width); i++)
		vec_push(&search->trail, fresh[i]);
}

/* Settles the changes that end at `end` as the best hypothesis has them, and keeps only it. */
static void settle(struct search *search, struct etm_change *end)
{
	struct hypothesis best = search->trail.items[search->beam];

	for (const struct hypothesis *at = &best; at->parent != NO_ID;
	     at = &search->trail.items[at->parent]) {
		end--;
		end->verdict = at->verdict;
		end->switched_in =
			at->entry == NO_ID ? NO_ID : search->entries.items[at->entry].thread;
	}
	best.parent = NO_ID;
	search->trail.items[0] = best;
	search->trail.count = 1;
	search->beam = 0;
}

/* To settle just after a doubtful change would be to choose before the evidence is in. */
static bool should_settle(const struct search *search)
{
	const struct hypothesis *best = &search->trail.items[search->beam];
	bool is_clear = search->beam + 1 == search->trail.count ||
			best[1].cost - best->cost >= COST_CONFLICT;

	return search->trail.count >
	       (is_clear && best->verdict == ETM_AGREES ? 1 : 4) * (size_t)TRAIL_MAX;
}

void etm_check_by_order(const struct etm_sideband *sideband, int32_t cpu,
			struct etm_change *changes, size_t count)
{
	struct turn_list turns = switch_log_of(&sideband->switches, cpu);
	struct search search = { 0 };

	if (!turns.count || !count)
		return;
	search.credit = MIN(CREDIT_AT_START, (uint64_t)turns.count * count) +
			(uint64_t)turns.count * CREDIT_PER_ITEM;
	list_entries(&search, sideband, turns);
	index_entries(&search, changes, count);
	vec_push(&search.trail, (struct hypothesis){ .parent = NO_ID });
	for (size_t i = 0; i < count; i++) {
		move_window(&search, &changes[i]);
		extend(&search, &changes[i]);
		prune(&search);
		if (i + 1 == count || should_settle(&search))
			settle(&search, &changes[i + 1]);
	}
	vec_fini(&search.entries);
	vec_fini(&search.occurrences);
	vec_fini(&search.trail);
	vec_fini(&search.fresh);
}
