#include "analyzer/modules/holders/history.h"

/* Between this many and twice as many are kept, of spells and of the parts of waits. */
#define SPELLS_KEPT 1024
#define PARTS_KEPT 64

#define SPELLS_SCANNED 4

#define forget_oldest(v, kept)                                                                     \
	do {                                                                                       \
		if ((v)->items && (v)->count == (size_t)2 * (kept)) {                              \
			memcpy((v)->items, (v)->items + (kept), (kept) * sizeof(*(v)->items));     \
			(v)->count = (kept);                                                       \
		}                                                                                  \
	} while (0)

enum activity activity_of_state(enum thread_state state)
{
	static const enum activity activities[THREAD_STATE_COUNT] = {
		[THREAD_RUNNING] = ACTIVITY_RUNNING,
		[THREAD_PREEMPTED] = ACTIVITY_PREEMPTED,
		[THREAD_ASLEEP] = ACTIVITY_ASLEEP,
		[THREAD_RUNNABLE] = ACTIVITY_PREEMPTED,
	};

	return activities[state];
}

void history_fini(struct history *history)
{
	vec_fini(&history->spells);
	vec_fini(&history->waits);
}

static ALWAYS_INLINE void add_spell(struct history *history, struct spell spell)
{
	struct spell *last =
		history->spells.count ? &history->spells.items[history->spells.count - 1] : NULL;

	if (last && last->activity == spell.activity && last->end_ns == spell.begin_ns) {
		last->end_ns = spell.end_ns;
		return;
	}
	forget_oldest(&history->spells, SPELLS_KEPT);
	vec_push(&history->spells, spell);
}

void history_read_clock(struct history *history, const struct thread_clock *clock, uint64_t now_ns)
{
	/* From one departure to the next, a thread can only pass through its states in this order.
	 */
	static const enum thread_state order[] = { THREAD_PREEMPTED, THREAD_ASLEEP, THREAD_RUNNABLE,
						   THREAD_RUNNING };
	uint64_t ns[ARRAY_SIZE(order)], known_ns = 0;

	if (now_ns < history->read_ns)
		return;
#pragma GCC unroll 4
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		ns[i] = elapsed(history->clock_ns[order[i]], clock->ns[order[i]]);
		known_ns = add_saturating(known_ns, ns[i]);
	}

	/* Unknown time comes before the record that settles a thread's state. */
	uint64_t at_ns = now_ns - known_ns;
	bool fits = known_ns <= now_ns - history->read_ns;

#pragma GCC unroll 4
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		if (ns[i] && fits)
			add_spell(history, (struct spell){ at_ns, at_ns + ns[i],
							   activity_of_state(order[i]) });
		at_ns += ns[i];
	}
	history_move_on(history, clock, now_ns);
}

/*
 * Adds the stretch of a wait from `*since_ns` to `end_ns`, if there is any, behind the holder of
 * `interval` if there is one.
 */
static ALWAYS_INLINE void add_part(struct hold_intervals *waits, uint64_t *since_ns,
				   uint64_t end_ns, const struct hold_interval *interval)
{
	if (*since_ns >= end_ns)
		return;
	forget_oldest(waits, PARTS_KEPT);
	vec_reserve(waits, waits->count + 1);

	struct hold_interval *part = &waits->items[waits->count++];

	if (interval) {
		*part = *interval;
		part->links = interval->links + (interval->links < UINT16_MAX);
	} else {
		part->links = 0;
	}
	part->begin_ns = *since_ns;
	part->end_ns = *since_ns = end_ns;
}

void history_add_wait(struct history *history, const struct wait *wait, struct queues *queues,
		      const struct log_range *range)
{
	struct wait_holds holds = wait_holds_in_log(queues, range, PARTS_KEPT);
	struct hold_intervals waits = history->waits;
	uint64_t since_ns =
		MAX(wait->begin_ns, waits.count ? waits.items[waits.count - 1].end_ns : 0);

	for (const struct hold_interval *interval; (interval = wait_holds_next(&holds));) {
		add_part(&waits, &since_ns, interval->begin_ns, NULL);
		add_part(&waits, &since_ns, interval->end_ns, interval);
	}
	add_part(&waits, &since_ns, wait->end_ns, NULL);
	history->waits = waits;
}

static bool explain_by_waits(const struct hold_intervals *waits, struct hold_interval *interval)
{
	const struct hold_interval *part = NULL;

	for (size_t i = waits->count; i && waits->items[i - 1].end_ns > interval->begin_ns; i--)
		part = &waits->items[i - 1];
	if (!part)
		return false;
	if (part->begin_ns > interval->begin_ns) {
		interval->end_ns = MIN(interval->end_ns, part->begin_ns);
		return false;
	}
	interval->end_ns = MIN(interval->end_ns, part->end_ns);
	interval->activity = interval->root_activity = ACTIVITY_WAITING;
	if (part->links) {
		interval->root = part->root;
		interval->root_lock = part->root_lock;
		interval->root_activity = part->root_activity;
		interval->links = part->links;
	}
	return true;
}

/* How many spells had ended by a time. That is mostly all but the last one or two. */
static size_t spells_past(const struct history *history, uint64_t time_ns)
{
	size_t past = history->spells.count;

	for (size_t least = past - MIN(past, SPELLS_SCANNED); past > least; past--)
		if (history->spells.items[past - 1].end_ns <= time_ns)
			return past;
	return vec_count_while(spell, &history->spells, spell->end_ns <= time_ns);
}

void history_explain(const struct history *history, struct hold_interval *interval)
{
	if (explain_by_waits(&history->waits, interval))
		return;

	size_t past = spells_past(history, interval->begin_ns);

	if (past == history->spells.count)
		return;

	const struct spell *spell = &history->spells.items[past];

	if (spell->begin_ns > interval->begin_ns) {
		interval->end_ns = MIN(interval->end_ns, spell->begin_ns);
		return;
	}
	interval->end_ns = MIN(interval->end_ns, spell->end_ns);
	interval->activity = interval->root_activity = spell->activity;
}

uint64_t history_asleep_ns(const struct history *history, uint64_t since_ns)
{
	const struct spell *spells = history->spells.items;
	uint64_t ns = 0;

	for (size_t i = history->spells.count; i && spells[i - 1].end_ns > since_ns; i--)
		if (spells[i - 1].activity == ACTIVITY_ASLEEP)
			ns += spells[i - 1].end_ns - MAX(spells[i - 1].begin_ns, since_ns);
	return ns;
}

const struct spell *history_last_sleep(const struct history *history, bool *was_woken)
{
	const struct spell *spells = history->spells.items;

	for (size_t i = history->spells.count; i; i--) {
		if (spells[i - 1].activity != ACTIVITY_ASLEEP)
			continue;
		*was_woken = i < history->spells.count && spells[i].activity == ACTIVITY_PREEMPTED;
		return &spells[i - 1];
	}
	return NULL;
}
