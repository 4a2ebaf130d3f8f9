#include "analyzer/engine/streaks.h"

/* Enough that most are fed whole, and few enough to stay in cache. */
#define LEAST_HELD 16

struct streak {
	struct streak *next_spare;
	int32_t cpu;
	uint32_t fed, count;
	struct pair pairs[STREAK_MAX];
};

void streaks_fini(struct streaks *streaks)
{
	vec_each(item, &streaks->held)
		free(item->value);
	vec_fini(&streaks->held);
	for (struct streak *next; streaks->spare; streaks->spare = next) {
		next = streaks->spare->next_spare;
		free(streaks->spare);
	}
}

void streaks_add(struct streaks *streaks, const struct perf_record *record)
{
	if (streaks->held.count >= streaks->most_held) {
		streaks_feed_until(streaks, record->time_ns);
		streaks->most_held = LEAST_HELD + 2 * streaks->held.count;
	}

	struct streak *streak = streaks->spare;

	if (streak)
		streaks->spare = streak->next_spare;
	else
		streak = xmalloc(sizeof(*streak));
	streak->cpu = record->cpu;
	streak->fed = 0;
	streak->count = record->pair_count;
	memcpy(streak->pairs, record->pairs, streak->count * sizeof(struct pair));
	heap_push(&streaks->held, (struct heap_item){ record->time_ns, streaks->added++, streak });
}

static uint32_t count_until(const struct streak *streak, uint64_t time_ns)
{
	uint32_t count = streak->fed;

	if (streak->pairs[streak->count - 1].begin_ns <= time_ns)
		return streak->count;
	while (streak->pairs[count].begin_ns <= time_ns)
		count++;
	return count;
}

void streaks_feed_until(struct streaks *streaks, uint64_t time_ns)
{
	while (streaks_are_due(streaks, time_ns)) {
		struct heap_item item = heap_pop(&streaks->held);
		struct streak *streak = item.value;
		uint32_t due = count_until(streak, time_ns);

		streaks->feed(streaks->state, streak->cpu, streak->pairs + streak->fed,
			      due - streak->fed);
		streak->fed = due;
		if (due < streak->count) {
			item.time_ns = streak->pairs[due].begin_ns;
			heap_push(&streaks->held, item);
		} else {
			streak->next_spare = streaks->spare;
			streaks->spare = streak;
		}
	}
}
