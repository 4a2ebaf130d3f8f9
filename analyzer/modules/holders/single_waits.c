#include "analyzer/modules/holders/single_waits.h"

struct longest_waits {
	struct single_waits waits;
	uint64_t floor_ns; /* a shorter wait cannot be among them */
};

struct holder_time {
	uint32_t key;
	uint64_t ns;
};

/* Of the holder's runs of intervals, takes the longest. */
static void find_hold(struct single_wait *single, struct wait_holds rest, uint32_t id)
{
	uint64_t begin_ns = 0, end_ns = 0;

	for (const struct hold_interval *interval; (interval = wait_holds_next(&rest));) {
		if (interval->holder.id != id)
			continue;
		if (interval->begin_ns != end_ns)
			begin_ns = interval->begin_ns;
		end_ns = interval->end_ns;
		if (end_ns - begin_ns > single->hold_end_ns - single->hold_begin_ns) {
			single->hold_begin_ns = begin_ns;
			single->hold_end_ns = end_ns;
		}
	}
}

static struct single_wait behind_holder(const struct wait *wait, const struct wait_holds *holds,
					uint32_t id)
{
	struct single_wait single = { .wait = *wait, .behind.holder.thread = NO_ID };
	struct wait_holds rest = *holds;

	for (const struct hold_interval *interval; (interval = wait_holds_next(&rest));) {
		uint64_t ns = interval_length_ns(interval);

		if (interval->holder.id != id)
			continue;
		if (ns > interval_length_ns(&single.behind))
			single.behind = *interval;
		single.held.activity_ns[interval->activity] += ns;
		single.held.shared_ns += interval->holder.shared ? ns : 0;
	}
	find_hold(&single, *holds, id);
	return single;
}

struct single_wait single_wait_of(const struct wait *wait, const struct wait_holds *holds)
{
	TABLE(struct holder_time) times = { 0 };
	struct holder_time most = { .key = NO_ID };
	struct wait_holds rest = *holds;

	for (const struct hold_interval *interval; (interval = wait_holds_next(&rest));) {
		struct holder_time *time = table_get(&times, &interval->holder.id);

		time->ns += interval_length_ns(interval);
		if (time->ns > most.ns)
			most = *time;
	}
	table_fini(&times);
	return behind_holder(wait, holds, most.key);
}

struct single_wait single_wait_at(const struct wait *wait, const struct wait_holds *holds,
				  uint64_t time_ns)
{
	struct wait_holds rest = *holds;

	for (const struct hold_interval *interval; (interval = wait_holds_next(&rest));) {
		if (interval->begin_ns <= time_ns && time_ns < interval->end_ns) {
			struct hold_interval then = *interval;
			struct single_wait single = behind_holder(wait, holds, then.holder.id);

			single.behind = then;
			return single;
		}
	}
	return behind_holder(wait, &rest, NO_ID);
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

/* Returns the floor. */
static uint64_t keep_longest(struct single_waits *waits, uint64_t most)
{
	single_waits_sort(waits);
	if (waits->count < most)
		return 0;
	waits->count = most;
	return wait_length_ns(&waits->items[most - 1].wait);
}

static void offer(void *context, const struct wait *wait, const struct wait_holds *holds)
{
	struct worst_waits *worst = context;
	/* Whether a futex wait was idle, and so is left out, is known only after the pass. */
	size_t index = worst->selects_all && wait->type != LOCK_FUTEX ? 0 : wait->hold_group + 1;
	struct longest_waits *list = vec_get(&worst->lists, index);

	if (wait_length_ns(wait) < list->floor_ns || wait->state != WAIT_COMPLETED)
		return;
	vec_push(&list->waits, single_wait_of(wait, holds));
	if (list->waits.count > worst->most && list->waits.count - worst->most > worst->most / 2)
		list->floor_ns = keep_longest(&list->waits, worst->most);
}

void worst_waits_watch(struct worst_waits *worst, struct pass *pass)
{
	blame_listen(pass_state(pass, &blame_module), (struct blame_listener){ offer, worst });
}

void worst_waits_settle(struct worst_waits *worst, const struct profile *profile)
{
	vec_each(list, &worst->lists) {
		vec_each(single, &list->waits)
			if (profile->groups.items[single->wait.group].selected)
				vec_push(&worst->kept, *single);
		vec_fini(&list->waits);
	}
	worst->floor_ns = keep_longest(&worst->kept, worst->most);
}

void worst_waits_fini(struct worst_waits *worst)
{
	vec_each(list, &worst->lists)
		vec_fini(&list->waits);
	vec_fini(&worst->lists);
	vec_fini(&worst->kept);
}
