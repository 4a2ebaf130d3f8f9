#include "analyzer/modules/holders/single_waits.h"

struct holder_time {
	uint32_t key;
	uint64_t ns;
};

static struct single_wait behind_holder(const struct wait *wait,
					const struct hold_interval *intervals, size_t count,
					uint32_t id)
{
	struct single_wait single = { .wait = *wait, .behind.holder.thread = NO_ID };

	for (size_t i = 0; i < count; i++) {
		uint64_t ns = interval_length_ns(&intervals[i]);

		if (intervals[i].holder.id != id)
			continue;
		if (ns > interval_length_ns(&single.behind))
			single.behind = intervals[i];
		single.held.activity_ns[intervals[i].activity] += ns;
		single.held.shared_ns += intervals[i].holder.shared ? ns : 0;
	}
	return single;
}

struct single_wait single_wait_of(const struct wait *wait, const struct hold_interval *intervals,
				  size_t count)
{
	TABLE(struct holder_time) times = { 0 };
	struct holder_time most = { .key = NO_ID };

	for (size_t i = 0; i < count; i++) {
		struct holder_time *time = table_get(&times, &intervals[i].holder.id);

		time->ns += interval_length_ns(&intervals[i]);
		if (time->ns > most.ns)
			most = *time;
	}
	table_fini(&times);
	return behind_holder(wait, intervals, count, most.key);
}

struct single_wait single_wait_at(const struct wait *wait, const struct hold_interval *intervals,
				  size_t count, uint64_t time_ns)
{
	for (size_t i = 0; i < count; i++) {
		if (intervals[i].begin_ns <= time_ns && time_ns < intervals[i].end_ns) {
			struct single_wait single =
				behind_holder(wait, intervals, count, intervals[i].holder.id);

			single.behind = intervals[i];
			return single;
		}
	}
	return behind_holder(wait, NULL, 0, NO_ID);
}

static int longest_first(const void *a, const void *b)
{
	const struct wait *x = &((const struct single_wait *)a)->wait;
	const struct wait *y = &((const struct single_wait *)b)->wait;

	if (wait_length_ns(x) != wait_length_ns(y))
		return COMPARE(wait_length_ns(y), wait_length_ns(x));
	if (x->begin_ns != y->begin_ns)
		return COMPARE(x->begin_ns, y->begin_ns);
	return x->group != y->group ? COMPARE(x->group, y->group) : COMPARE(x->cpu, y->cpu);
}

void single_waits_sort(struct single_waits *waits)
{
	vec_sort(waits, longest_first);
}

void worst_waits_settle(struct worst_waits *worst)
{
	single_waits_sort(&worst->kept);
	if (worst->kept.count >= worst->most) {
		worst->kept.count = worst->most;
		worst->floor_ns = wait_length_ns(&worst->kept.items[worst->most - 1].wait);
	}
}

void worst_waits_offer(struct worst_waits *worst, const struct wait *wait,
		       const struct hold_interval *intervals, size_t count)
{
	if (wait_length_ns(wait) < worst->floor_ns)
		return;
	vec_push(&worst->kept, single_wait_of(wait, intervals, count));
	if (worst->kept.count / 2 >= worst->most)
		worst_waits_settle(worst);
}
