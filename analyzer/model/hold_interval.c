#include "analyzer/model/hold_interval.h"

const char *activity_name(enum activity activity)
{
	static const char *const names[ACTIVITY_COUNT] = {
		NULL, "running", "preempted", "asleep", "waiting for a lock", "taking over"
	};

	return names[activity];
}

static int compare_holders(const struct holder *a, const struct holder *b)
{
	if (a->id != b->id)
		return COMPARE(a->id, b->id);
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	return a->stack != b->stack ? COMPARE(a->stack, b->stack) : a->shared - b->shared;
}

static uint64_t circumstances(const struct hold_interval *interval)
{
	return (uint64_t)interval->root_lock << 32 | (uint64_t)interval->links << 16 |
	       (uint64_t)interval->activity << 8 | interval->root_activity;
}

static int compare_all_but_time(const void *a, const void *b)
{
	const struct hold_interval *x = a, *y = b;
	int order = compare_holders(&x->holder, &y->holder);

	if (!order)
		order = compare_holders(&x->root, &y->root);
	return order ? order : COMPARE(circumstances(x), circumstances(y));
}

void intervals_condense(struct hold_intervals *intervals)
{
	size_t kept = 0;

	vec_sort(intervals, compare_all_but_time);
	vec_each(interval, intervals) {
		uint64_t ns = interval_length_ns(interval);

		if (!kept || compare_all_but_time(&intervals->items[kept - 1], interval)) {
			intervals->items[kept] = *interval;
			intervals->items[kept].begin_ns = intervals->items[kept].end_ns = 0;
			kept++;
		}
		intervals->items[kept - 1].end_ns += ns;
	}
	intervals->count = kept;
}
