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
	if (a->party != b->party)
		return COMPARE(a->party, b->party);
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	return a->stack != b->stack ? COMPARE(a->stack, b->stack) : a->shared - b->shared;
}

static uint64_t circumstances(const struct stretch *stretch)
{
	return (uint64_t)stretch->root_lock << 32 | (uint64_t)stretch->links << 16 |
	       (uint64_t)stretch->activity << 8 | stretch->root_activity;
}

static int compare_all_but_time(const void *a, const void *b)
{
	const struct stretch *x = a, *y = b;
	int order = compare_holders(&x->holder, &y->holder);

	if (!order)
		order = compare_holders(&x->root, &y->root);
	return order ? order : COMPARE(circumstances(x), circumstances(y));
}

void stretches_condense(struct stretches *stretches)
{
	size_t kept = 0;

	vec_sort(stretches, compare_all_but_time);
	vec_each(stretch, stretches) {
		uint64_t ns = stretch_length_ns(stretch);

		if (!kept || compare_all_but_time(&stretches->items[kept - 1], stretch)) {
			stretches->items[kept] = *stretch;
			stretches->items[kept].begin_ns = stretches->items[kept].end_ns = 0;
			kept++;
		}
		stretches->items[kept - 1].end_ns += ns;
	}
	stretches->count = kept;
}
