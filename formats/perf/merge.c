#include "formats/perf/merge.h"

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

void merge_fini(struct merge *merge)
{
	vec_each(item, &merge->waiting)
		end_run(merge, item->value);
	vec_each(item, &merge->active)
		end_run(merge, item->value);
	vec_fini(&merge->waiting);
	vec_fini(&merge->active);
}

void merge_add(struct merge *merge, struct chunk *chunk, uint64_t sequence, bool untimed_only)
{
	vec_each(run, &chunk->runs) {
		if (untimed_only && run->at->time_ns)
			continue;
		heap_push(&merge->waiting,
			  (struct heap_item){ run->at->time_ns,
					      sequence + (run->at - chunk->records.items), run });
		chunk->runs_left++;
	}
	if (!chunk->runs_left)
		spend(merge, chunk);
}

struct heap_item merge_peek(const struct merge *merge)
{
	const struct heap_item *waiting = merge->waiting.items, *active = merge->active.items;

	if (merge->waiting.count && (!merge->active.count || heap_item_before(waiting, active)))
		return *waiting;
	return merge->active.count ? *active : (struct heap_item){ .time_ns = TIME_NEVER };
}

/* The inner loop. There is an active run, and no waiting one starts before `before_ns`. */
static size_t take_active(struct merge *merge, uint64_t before_ns, struct perf_record *records,
			  size_t most)
{
	struct time_heap active = merge->active;
	size_t count = 0;

	while (count < most && active.items[0].time_ns < before_ns) {
		struct heap_item top = active.items[0];
		struct chunk_run *run = top.value;

		records[count++] = *run->at;
		if (unlikely(!--run->left)) {
			heap_pop(&merge->active);
			end_run(merge, run);
			break;
		}
		run->at += run->step;
		top.time_ns = run->at->time_ns;
		heap_replace_top(&active, top);
	}
	return count;
}

size_t merge_take(struct merge *merge, uint64_t before_ns, struct perf_record *records, size_t most)
{
	size_t count = 0;

	while (count < most && merge_peek(merge).time_ns < before_ns) {
		while (merge->waiting.count &&
		       heap_first_ns(&merge->waiting) <= heap_first_ns(&merge->active))
			heap_push(&merge->active, heap_pop(&merge->waiting));
		count += take_active(merge, MIN(before_ns, heap_first_ns(&merge->waiting)),
				     records + count, most - count);
	}
	return count;
}
