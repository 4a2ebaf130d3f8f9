#include "formats/perf/sorting/tournament.h"

#define NO_KEY UINT64_MAX

void tournament_fini(struct tournament *tournament)
{
	vec_fini(&tournament->runs);
	vec_fini(&tournament->keys);
	vec_fini(&tournament->next_keys);
}

void tournament_add(struct tournament *tournament, const struct run *run)
{
	vec_push(&tournament->runs, *run);
}

/* A time too far from the base to fit counts as this, until the tournament is started again. */
static ALWAYS_INLINE uint64_t farthest_ns(unsigned levels)
{
	return (NO_KEY >> levels) - 1;
}

static ALWAYS_INLINE uint64_t key_of(uint64_t since_base_ns, size_t index, unsigned levels)
{
	return MIN(since_base_ns, farthest_ns(levels)) << levels | index;
}

/* Of the item after `item`. */
static ALWAYS_INLINE uint64_t next_key_of(const struct perf_item *item, const struct perf_item *end,
					  uint64_t base_ns, size_t index, unsigned levels)
{
	return likely(item + 1 < end) ? key_of(item[1].time_ns - base_ns, index, levels) : NO_KEY;
}

/* Plays round by round from the leaves. `winners` has room for a key for each leaf. */
static void play(struct tournament *tournament, uint64_t *winners)
{
	size_t width = (size_t)1 << tournament->levels;
	const struct run *runs = tournament->runs.items;

	for (size_t i = 0; i < width; i++)
		winners[i] = i < tournament->count
				     ? key_of(runs[i].at->time_ns - tournament->base_ns, i,
					      tournament->levels)
				     : NO_KEY;
	for (width /= 2; width; width /= 2) {
		for (size_t i = 0; i < width; i++) {
			tournament->keys.items[width + i] = MAX(winners[2 * i], winners[2 * i + 1]);
			winners[i] = MIN(winners[2 * i], winners[2 * i + 1]);
		}
	}
	tournament->keys.items[0] = winners[0];
}

static int by_sequence(const void *a, const void *b)
{
	return COMPARE(((const struct run *)a)->sequence, ((const struct run *)b)->sequence);
}

void tournament_start(struct tournament *tournament)
{
	tournament->count = 0;
	tournament->base_ns = TIME_NEVER;
	vec_each(run, &tournament->runs) {
		if (run->at == run->end)
			continue;
		tournament->base_ns = MIN(tournament->base_ns, run->at->time_ns);
		tournament->runs.items[tournament->count++] = *run;
	}
	tournament->runs.count = tournament->count;
	vec_sort(&tournament->runs, by_sequence);
	for (tournament->levels = 1; (size_t)1 << tournament->levels < tournament->count;)
		tournament->levels++;
	vec_reserve(&tournament->keys, (size_t)1 << tournament->levels);
	vec_reserve(&tournament->next_keys, (size_t)1 << tournament->levels);
	play(tournament, tournament->next_keys.items);
	for (size_t i = 0; i < tournament->count; i++)
		tournament->next_keys.items[i] =
			next_key_of(tournament->runs.items[i].at, tournament->runs.items[i].end,
				    tournament->base_ns, i, tournament->levels);
}

uint64_t tournament_first_ns(const struct tournament *tournament)
{
	return tournament->count
		       ? tournament->base_ns + (tournament->keys.items[0] >> tournament->levels)
		       : TIME_NEVER;
}

/* Plays a run's new key against those that its last one beat, and returns the winner. */
static ALWAYS_INLINE uint64_t replay(uint64_t *keys, size_t index, uint64_t key, unsigned levels)
{
#pragma GCC unroll 4
	for (unsigned level = levels; level--;) {
		uint64_t *node = &keys[((size_t)1 << level) + (index >> (levels - level))];
		uint64_t rival = *node, winner = MIN(key, rival);

		/* Written as a second choice, this may be compiled as a branch. */
		*node = key ^ rival ^ winner;
		key = winner;
	}
	return key;
}

static ALWAYS_INLINE struct segment *take(struct tournament *tournament, uint64_t before_ns,
					  struct perf_item **out, const struct perf_item *end,
					  unsigned levels)
{
	const uint64_t base_ns = tournament->base_ns;
	const uint64_t limit = key_of(before_ns - base_ns, 0, levels);
	uint64_t *keys = tournament->keys.items, key = keys[0];
	uint64_t *next_keys = tournament->next_keys.items;
	struct run *runs = tournament->runs.items;
	struct segment *ended = NULL;
	struct perf_item *to = *out;

	while (to < end && key < limit) {
		size_t index = key & (((size_t)1 << levels) - 1);
		const struct perf_item *item = runs[index].at;

		prefetch_ahead(item);
		prefetch_for_writing(to);
		*to++ = *item++;
		runs[index].at = item;
		key = replay(keys, index, next_keys[index], levels);
		if (unlikely(item == runs[index].end)) {
			ended = runs[index].segment;
			break;
		}
		next_keys[index] = next_key_of(item, runs[index].end, base_ns, index, levels);
	}
	keys[0] = key;
	*out = to;
	return ended;
}

struct segment *tournament_take(struct tournament *tournament, uint64_t before_ns,
				struct perf_item **to, const struct perf_item *end)
{
	const struct perf_item *first = *to;
	unsigned levels = tournament->levels;

	/* The loop is shorter where the compiler knows the depth of the tree. */
	struct segment *ended = levels == 1   ? take(tournament, before_ns, to, end, 1)
				: levels == 2 ? take(tournament, before_ns, to, end, 2)
				: levels == 3 ? take(tournament, before_ns, to, end, 3)
					      : take(tournament, before_ns, to, end, levels);

	tournament->count -= ended != NULL;

	/* In file order a time can also lie before the base, and its key may then stop the run. */
	if (*to == first || tournament->keys.items[0] >> levels >= farthest_ns(levels) ||
	    (ended && tournament->count <= (size_t)1 << levels >> 2))
		tournament_start(tournament);
	return ended;
}
