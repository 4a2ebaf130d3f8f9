#include "analyzer/modules/holders/hold_totals.h"

/* Waits' parts of one length. */
struct parts {
	uint64_t count, failed;
	uint64_t spin_ns, on_cpu_ns, off_cpu_ns; /* in all */
};

/* When in a wait its task spun or slept is not kept, so each part gets its share of those. */
struct proportions {
	const struct wait *wait;
	uint64_t whole_ns;
	double spin, on_cpu, off_cpu;
};

/* One holder's part of the wait that is being added. */
struct share {
	struct holder holder; /* of its longest interval */
	uint64_t longest_ns, ns;
	struct held_time time;
	bool has_many_instances;
};

/*
 * In a deep queue, one wait after another has the very same share of a holder. Such repeats are
 * only counted, and added to the hold together, which is several times quicker.
 */
#define DEEP_FROM_HOLDERS 16

struct repeats {
	uint32_t group, hold; /* the second plus one */
	uint32_t thread, stack;
	struct held_time time;
	struct parts parts;
};

struct hold_id {
	struct hold_key {
		uint32_t thread, stack;
		uint16_t evidence, shared;
	} key;
	uint32_t id; /* plus one */
};

void hold_totals_fini(struct hold_totals *totals)
{
	vec_each(hold, &totals->unexported)
		stats_fini(&hold->stats);
	vec_each(group, &totals->groups) {
		stats_fini(&group->rest);
		table_fini(&group->hold_ids);
	}
	vec_fini(&totals->unexported);
	vec_fini(&totals->times);
	vec_fini(&totals->holds);
	table_fini(&totals->chains);
	vec_fini(&totals->groups);
	vec_fini(&totals->group_ids);
	vec_fini(&totals->share_of_holder);
	vec_fini(&totals->shares);
	vec_fini(&totals->repeats);
}

uint64_t sum_of_activities(const uint64_t ns[ACTIVITY_COUNT])
{
	uint64_t sum = 0;

	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		sum = add_saturating(sum, ns[i]);
	return sum;
}

void held_time_add(struct held_time *into, const struct held_time *from)
{
	into->shared_ns = add_saturating(into->shared_ns, from->shared_ns);
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		into->activity_ns[i] = add_saturating(into->activity_ns[i], from->activity_ns[i]);
}

static struct group_total *group_of(struct hold_totals *totals, uint32_t group)
{
	vec_extend(&totals->group_ids, (size_t)group + 1);
	if (unlikely(!totals->group_ids.items[group])) {
		vec_add(&totals->groups)->group = group;
		totals->group_ids.items[group] = totals->groups.count;
	}
	return &totals->groups.items[totals->group_ids.items[group] - 1];
}

static bool are_two_instances(const struct hold_totals *totals, uint32_t a, uint32_t b)
{
	return totals->by_name && a != NO_ID &&
	       threads_get(totals->threads, a)->instance !=
		       threads_get(totals->threads, b)->instance;
}

static ALWAYS_INLINE void add_to_share(struct hold_totals *totals,
				       const struct hold_interval *interval)
{
	uint64_t ns = interval_length_ns(interval);

	vec_extend(&totals->share_of_holder, (size_t)interval->holder.id + 1);

	uint32_t *id = &totals->share_of_holder.items[interval->holder.id];

	if (!*id) {
		vec_add(&totals->shares)->holder = interval->holder;
		*id = totals->shares.count;
	}

	struct share *share = &totals->shares.items[*id - 1];

	if (!share->has_many_instances)
		share->has_many_instances =
			are_two_instances(totals, share->holder.thread, interval->holder.thread);
	if (ns > share->longest_ns) {
		share->longest_ns = ns;
		share->holder = interval->holder;
	}
	share->ns += ns;
	share->time.activity_ns[interval->activity] += ns;
	share->time.shared_ns += interval->holder.shared ? ns : 0;
}

static void add_to_chain(struct hold_totals *totals, uint32_t group,
			 const struct hold_interval *interval)
{
	struct chain_total_key key = { group, interval->holder.id, interval->root.id,
				       interval->root_lock };
	struct chain_total *chain = table_get(&totals->chains, &key);
	uint64_t *ns = &chain->root_activity_ns[interval->root_activity];

	chain->holder = interval->holder;
	chain->root = interval->root;
	chain->links = MAX(chain->links, interval->links);
	*ns = add_saturating(*ns, interval_length_ns(interval));
}

static struct proportions proportions_of(const struct wait *wait)
{
	uint64_t ns = wait_length_ns(wait);
	double whole = (double)MAX(ns, 1);

	return (struct proportions){ wait, ns, (double)wait->spin_ns / whole,
				     (double)wait->on_cpu_ns / whole,
				     (double)wait->off_cpu_ns / whole };
}

static ALWAYS_INLINE uint64_t in_proportion(uint64_t ns, double share, uint64_t part_ns,
					    uint64_t whole_ns)
{
	if (!ns || ns >= whole_ns || part_ns == whole_ns)
		return MIN(ns, part_ns);
	return (uint64_t)(share * (double)part_ns);
}

static ALWAYS_INLINE void count_part(struct parts *parts, const struct proportions *of, uint64_t ns)
{
	parts->count++;
	parts->failed += of->wait->ret != 0;
	parts->spin_ns += in_proportion(of->wait->spin_ns, of->spin, ns, of->whole_ns);
	parts->on_cpu_ns += in_proportion(of->wait->on_cpu_ns, of->on_cpu, ns, of->whole_ns);
	parts->off_cpu_ns += in_proportion(of->wait->off_cpu_ns, of->off_cpu, ns, of->whole_ns);
}

static ALWAYS_INLINE void add_parts(const struct hold_totals *totals, struct wait_stats *stats,
				    const struct parts *parts, uint64_t ns)
{
	stats->min_ns = stats->count ? MIN(stats->min_ns, ns) : ns;
	stats->max_ns = MAX(stats->max_ns, ns);
	stats->count += parts->count;
	stats->total_ns = add_saturating(stats->total_ns, multiply_saturating(ns, parts->count));
	if (parts->count > 1 && !totals->skips_lengths)
		histogram_add_bucket(&stats->histogram, histogram_bucket_of(ns), parts->count);
	else if (!totals->skips_lengths)
		histogram_add(&stats->histogram, ns);
	stats->failed += parts->failed;
	stats->spin_ns += parts->spin_ns;
	stats->on_cpu_ns += parts->on_cpu_ns;
	stats->off_cpu_ns += parts->off_cpu_ns;
}

static uint32_t hold_of(struct hold_totals *totals, struct group_total *group,
			const struct holder *holder, bool shared)
{
	struct hold_key key = { totals->by_name && holder->thread != NO_ID
					? threads_get(totals->threads, holder->thread)->name_key
					: holder->thread,
				holder->stack, holder->evidence, shared };
	struct hold_id *known = table_get(&group->hold_ids, &key);

	if (unlikely(!known->id)) {
		vec_push(&totals->holds,
			 (struct hold_total){ .group = group->group, .id = holder->id });
		vec_push(&totals->unexported, (struct hold){ .thread = holder->thread,
							     .stack = holder->stack,
							     .evidence = holder->evidence,
							     .shared = shared });
		known->id = totals->holds.count;
	}
	return known->id - 1;
}

static ALWAYS_INLINE void add_to_hold(struct hold_totals *totals, uint32_t id,
				      const struct held_time *time, const struct parts *parts)
{
	struct hold_total *hold = &totals->holds.items[id];
	uint64_t ns = sum_of_activities(time->activity_ns);

	add_parts(totals, &totals->unexported.items[id].stats, parts, ns);
	hold->shared_ns =
		add_saturating(hold->shared_ns, multiply_saturating(time->shared_ns, parts->count));
	if (!hold->time && time->activity_ns[ACTIVITY_UNKNOWN] != ns) {
		(void)vec_add(&totals->times);
		hold->time = totals->times.count;
	}
	for (size_t i = 0; hold->time && i < ACTIVITY_COUNT; i++) {
		uint64_t *sum_ns = &totals->times.items[hold->time - 1].activity_ns[i];

		*sum_ns = add_saturating(*sum_ns,
					 multiply_saturating(time->activity_ns[i], parts->count));
	}
}

static void settle_repeats(struct hold_totals *totals, const struct repeats *repeats)
{
	if (repeats->parts.count)
		add_to_hold(totals, repeats->hold - 1, &repeats->time, &repeats->parts);
}

/* A holder's whole share goes to one of its holds, so that the wait counts once in its row. */
static uint32_t add_share(struct hold_totals *totals, struct group_total *group,
			  const struct proportions *of, const struct share *share)
{
	uint32_t id = hold_of(totals, group, &share->holder, share->time.shared_ns > share->ns / 2);
	struct hold *kept = &totals->unexported.items[id];
	struct parts one = { 0 };

	count_part(&one, of, share->ns);
	add_to_hold(totals, id, &share->time, &one);
	if (!kept->has_many_instances)
		kept->has_many_instances =
			share->has_many_instances ||
			are_two_instances(totals, kept->thread, share->holder.thread);
	return id;
}

static void add_or_repeat_share(struct hold_totals *totals, struct group_total *group,
				const struct proportions *of, const struct share *share)
{
	const struct holder *holder = &share->holder;

	vec_extend(&totals->repeats, (size_t)holder->id + 1);

	struct repeats *last = &totals->repeats.items[holder->id];
	uint64_t difference = last->time.shared_ns ^ share->time.shared_ns;

	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		difference |= last->time.activity_ns[i] ^ share->time.activity_ns[i];
	if (!difference && last->group == group->group && last->thread == holder->thread &&
	    last->stack == holder->stack && !share->has_many_instances) {
		count_part(&last->parts, of, share->ns);
		return;
	}
	settle_repeats(totals, last);
	*last = (struct repeats){ group->group,	  add_share(totals, group, of, share) + 1,
				  holder->thread, holder->stack,
				  share->time,	  { 0 } };
}

void hold_totals_add(struct hold_totals *totals, const struct wait *wait, struct wait_holds holds,
		     uint64_t runnable_ns)
{
	struct group_total *group = group_of(totals, wait->hold_group);
	struct proportions proportions = proportions_of(wait);
	uint64_t rest_ns = proportions.whole_ns;
	struct hold_interval tail = { .begin_ns = wait->end_ns,
				      .end_ns = wait->end_ns,
				      .holder = holder_for_cause(HOLDER_HANDOVER),
				      .activity = ACTIVITY_PREEMPTED };

	totals->shares.count = 0;
	for (const struct hold_interval *interval; (interval = wait_parts_next(&holds));) {
		add_to_share(totals, interval);
		if (interval->links)
			add_to_chain(totals, wait->hold_group, interval);
		tail.begin_ns = interval->end_ns;
	}
	if (holds.ends_in_handover && tail.begin_ns < tail.end_ns)
		add_to_share(totals, &tail);
	vec_each(share, &totals->shares) {
		if (totals->shares.count < DEEP_FROM_HOLDERS)
			add_share(totals, group, &proportions, share);
		else
			add_or_repeat_share(totals, group, &proportions, share);
		totals->share_of_holder.items[share->holder.id] = 0;
		rest_ns -= share->ns;
	}
	if (rest_ns || !totals->shares.count) {
		struct parts one = { 0 };

		count_part(&one, &proportions, rest_ns);
		add_parts(totals, &group->rest, &one, rest_ns);
	}
	group->runnable_ns = add_saturating(group->runnable_ns, runnable_ns);
}

struct held_time hold_totals_time(const struct hold_totals *totals, const struct profile *profile,
				  size_t hold)
{
	uint32_t id = totals->holds.items[hold].time;
	struct held_time time = id ? totals->times.items[id - 1] : (struct held_time){ 0 };

	time.shared_ns = totals->holds.items[hold].shared_ns;
	time.activity_ns[ACTIVITY_UNKNOWN] += elapsed(sum_of_activities(time.activity_ns),
						      profile->holds.items[hold].stats.total_ns);
	return time;
}

void hold_totals_export(struct hold_totals *totals, struct profile *profile)
{
	vec_each(repeats, &totals->repeats)
		settle_repeats(totals, repeats);
	vec_move(&profile->holds, &totals->unexported);
	for (uint32_t i = 0; i < totals->holds.count; i++) {
		struct wait_group *group = &profile->groups.items[totals->holds.items[i].group];

		profile->holds.items[i].next = group->first_hold;
		group->first_hold = i;
	}
	vec_each(group, &totals->groups) {
		if (group->hold_ids.count && group->rest.count) {
			profile_add_hold(profile, group->group,
					 (struct hold){ .thread = NO_ID,
							.stack = EMPTY_STACK,
							.stats = group->rest });
			group->rest = (struct wait_stats){ 0 };
		}
		table_fini(&group->hold_ids);
	}
}
