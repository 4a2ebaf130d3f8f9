#include "formats/perf/sorting/merge.h"

#define PREFETCH_RECORDS 6

static void spend(struct merge *merge, struct chunk *chunk)
{
	chunk->next = merge->spent;
	merge->spent = chunk;
}

static void end_run(struct merge *merge, const struct chunk_run *run)
{
	if (!--run->chunk->runs_left)
		spend(merge, run->chunk);
}

static void drop_winner(struct merge *merge)
{
	size_t leaf = tournament_winner(&merge->active).leaf;

	end_run(merge, &merge->active.runs[leaf]);
	tournament_remove(&merge->active, leaf);
}

void merge_fini(struct merge *merge)
{
	vec_each(item, &merge->waiting)
		end_run(merge, item->value);
	vec_fini(&merge->waiting);
	while (merge->active.count)
		drop_winner(merge);
	tournament_fini(&merge->active);
}

void merge_add(struct merge *merge, struct chunk *chunk, bool untimed_only)
{
	vec_each(run, &chunk->runs) {
		if (untimed_only && run->at->time_ns)
			continue;
		heap_push(&merge->waiting,
			  (struct heap_item){ run->at->time_ns, chunk_run_sequence(run), run });
		chunk->runs_left++;
	}
	if (!chunk->runs_left)
		spend(merge, chunk);
}

struct heap_item merge_peek(const struct merge *merge)
{
	struct contender winner = tournament_winner(&merge->active);
	struct heap_item next = { .time_ns = winner.time_ns };

	if (merge->active.count)
		next.sequence = chunk_run_sequence(&merge->active.runs[winner.leaf]);
	if (merge->waiting.count && heap_item_before(merge->waiting.items, &next))
		return merge->waiting.items[0];
	return next;
}

/* The inner loop. No waiting run starts before `before_ns`. */
static size_t take_active(struct merge *merge, uint64_t before_ns, struct perf_record *records,
			  size_t most)
{
	const struct tournament active = merge->active;
	struct contender winner = tournament_winner(&active);
	size_t count = 0;

	while (count < most && winner.time_ns < before_ns) {
		struct chunk_run *run = &active.runs[winner.leaf];
		const struct perf_record *record = run->at;

		prefetch_for_writing(&records[count]);
		records[count++] = *record;
		if (unlikely(!--run->left)) {
			drop_winner(merge);
			break;
		}
		run->at = record + run->step;
		winner.time_ns = run->at->time_ns;
		__builtin_prefetch(
			record + (run->left > PREFETCH_RECORDS ? PREFETCH_RECORDS * run->step : 0));
		winner = tournament_replay(&active, winner);
	}
	return count;
}

size_t merge_take(struct merge *merge, uint64_t before_ns, struct perf_record *records, size_t most)
{
	const struct chunk *spent = merge->spent;
	size_t count = 0;

	while (count < most && merge->spent == spent && merge_peek(merge).time_ns < before_ns) {
		while (merge->waiting.count &&
		       heap_first_ns(&merge->waiting) <= tournament_winner(&merge->active).time_ns)
			tournament_add(&merge->active, heap_pop(&merge->waiting).value);
		count += take_active(merge, MIN(before_ns, heap_first_ns(&merge->waiting)),
				     records + count, most - count);
	}
	return count;
}
