#include "analyzer/modules/holders/hold_totals.h"

/* One holder's part of the wait that is being added. */
struct share {
	struct holder holder; /* of its longest interval */
	uint64_t longest_ns;
	struct held_time time;
	bool has_many_instances;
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
	return totals->by_name && threads_get(totals->threads, a)->instance !=
					  threads_get(totals->threads, b)->instance;
}

static void add_to_share(struct hold_totals *totals, const struct hold_interval *interval)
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

static uint64_t in_proportion(uint64_t ns, uint64_t part_ns, uint64_t whole_ns)
{
	if (!ns || ns >= whole_ns || part_ns == whole_ns)
		return MIN(ns, part_ns);
	return (uint64_t)((double)ns / (double)whole_ns * (double)part_ns);
}

/* When in a wait its task spun or slept is not kept, so each part gets its share of those. */
static void add_part(struct wait_stats *stats, const struct wait *wait, uint64_t ns)
{
	uint64_t whole_ns = wait_length_ns(wait);

	stats_add_length(stats, ns);
	stats->failed += wait->ret != 0;
	stats->spin_ns += in_proportion(wait->spin_ns, ns, whole_ns);
	stats->on_cpu_ns += in_proportion(wait->on_cpu_ns, ns, whole_ns);
	stats->off_cpu_ns += in_proportion(wait->off_cpu_ns, ns, whole_ns);
}

static uint32_t hold_of(struct hold_totals *totals, struct group_total *group,
			const struct holder *holder, bool shared)
{
	struct hold_key key = { totals->by_name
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

/* A holder's whole share goes to one of its holds, so that the wait counts once in its row. */
static uint64_t add_to_hold(struct hold_totals *totals, struct group_total *group,
			    const struct wait *wait, const struct share *share)
{
	const struct holder *holder = &share->holder;
	uint64_t ns = sum_of_activities(share->time.activity_ns);
	uint32_t id = hold_of(totals, group, holder, share->time.shared_ns > ns / 2);
	struct hold_total *hold = &totals->holds.items[id];
	struct hold *kept = &totals->unexported.items[id];

	add_part(&kept->stats, wait, ns);
	if (!kept->has_many_instances)
		kept->has_many_instances = share->has_many_instances ||
					   are_two_instances(totals, kept->thread, holder->thread);
	hold->shared_ns = add_saturating(hold->shared_ns, share->time.shared_ns);
	if (!hold->time && share->time.activity_ns[ACTIVITY_UNKNOWN] != ns) {
		(void)vec_add(&totals->times);
		hold->time = totals->times.count;
	}
	if (hold->time)
		held_time_add(&totals->times.items[hold->time - 1], &share->time);
	totals->share_of_holder.items[holder->id] = 0;
	return ns;
}

void hold_totals_add(struct hold_totals *totals, const struct wait *wait, struct wait_holds holds,
		     uint64_t runnable_ns)
{
	struct group_total *group = group_of(totals, wait->hold_group);
	uint64_t rest_ns = wait_length_ns(wait);

	totals->shares.count = 0;
	for (const struct hold_interval *interval; (interval = wait_holds_next(&holds));) {
		add_to_share(totals, interval);
		if (interval->links)
			add_to_chain(totals, wait->hold_group, interval);
	}
	vec_each(share, &totals->shares)
		rest_ns -= add_to_hold(totals, group, wait, share);
	if (rest_ns || !totals->shares.count)
		add_part(&group->rest, wait, rest_ns);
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
