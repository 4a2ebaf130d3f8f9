#include "analyzer/modules/holders/hold_totals.h"

/* Waits' parts of one length. */
struct parts {
	uint64_t count, failed;
	uint64_t spin_ns, on_cpu_ns, off_cpu_ns; /* in all */
};

/* One holder's part of a wait. */
struct share {
	struct holder holder; /* of its longest interval */
	uint32_t name_key;
	uint64_t longest_ns, ns;
	struct held_time time;
};

/*
 * In a deep queue, one wait after another has the very same share of a holder. Such repeats are
 * only counted, and added to the hold together, which is several times quicker.
 */
#define DEEP_FROM_HOLDERS 16

struct repeats {
	struct share share;
	uint32_t group, hold;
	struct parts parts; /* that are not in the hold yet */
};

void hold_totals_fini(struct hold_totals *totals)
{
	vec_each(hold, &totals->unexported)
		stats_fini(&hold->stats);
	vec_each(group, &totals->groups)
		stats_fini(&group->rest);
	vec_fini(&totals->unexported);
	vec_fini(&totals->times);
	table_fini(&totals->holds);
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
	uint32_t *id = vec_get(&totals->group_ids, group);

	if (unlikely(!*id)) {
		vec_add(&totals->groups)->group = group;
		*id = totals->groups.count;
	}
	return &totals->groups.items[*id - 1];
}

static ALWAYS_INLINE void add_to_share(struct hold_totals *totals,
				       const struct hold_interval *interval)
{
	uint64_t ns = interval_length_ns(interval);
	uint32_t *id = vec_get(&totals->share_of_holder, interval->holder.id);

	if (!*id) {
		vec_reserve(&totals->shares, totals->shares.count + 1);

		struct share *share = &totals->shares.items[totals->shares.count++];

		share->holder = interval->holder;
		share->name_key = interval->name_key;
		share->longest_ns = share->ns = ns;
		share->time = (struct held_time){ .shared_ns = interval->holder.shared ? ns : 0 };
		share->time.activity_ns[interval->activity] = ns;
		*id = totals->shares.count;
		return;
	}

	struct share *share = &totals->shares.items[*id - 1];

	if (ns > share->longest_ns) {
		share->longest_ns = ns;
		share->holder = interval->holder;
		share->name_key = interval->name_key;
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

static ALWAYS_INLINE uint64_t in_proportion(uint64_t ns, uint64_t part_ns, uint64_t whole_ns)
{
	if (!ns || ns >= whole_ns || part_ns == whole_ns)
		return MIN(ns, part_ns);
	return (uint64_t)((double)ns / (double)whole_ns * (double)part_ns);
}

/* When in a wait its task spun or slept is not kept, so each part gets its share of those. */
static ALWAYS_INLINE void count_part(const struct hold_totals *totals, struct parts *parts,
				     const struct wait *wait, uint64_t ns)
{
	uint64_t whole_ns = wait_length_ns(wait);

	parts->count++;
	if (totals->is_brief)
		return;
	parts->failed += wait->ret != 0;
	parts->spin_ns += in_proportion(wait->spin_ns, ns, whole_ns);
	parts->on_cpu_ns += in_proportion(wait->on_cpu_ns, ns, whole_ns);
	parts->off_cpu_ns += in_proportion(wait->off_cpu_ns, ns, whole_ns);
}

static ALWAYS_INLINE void add_parts(const struct hold_totals *totals, struct wait_stats *stats,
				    const struct parts *parts, uint64_t count, uint64_t ns)
{
	stats->min_ns = stats->count ? MIN(stats->min_ns, ns) : ns;
	stats->max_ns = MAX(stats->max_ns, ns);
	stats->count += count;
	stats->total_ns = add_saturating(stats->total_ns, multiply_saturating(ns, count));
	if (totals->is_brief)
		return;
	if (count > 1)
		histogram_add_bucket(&stats->histogram, histogram_bucket_of(ns), count);
	else
		histogram_add(&stats->histogram, ns);
	stats->failed += parts->failed;
	stats->spin_ns += parts->spin_ns;
	stats->on_cpu_ns += parts->on_cpu_ns;
	stats->off_cpu_ns += parts->off_cpu_ns;
}

static NOINLINE void start_hold(struct hold_totals *totals, uint32_t id, const struct share *share)
{
	struct hold_total *hold = &totals->holds.items[id];

	hold->id = share->holder.id;
	vec_push(&totals->unexported, (struct hold){ .thread = share->holder.thread,
						     .stack = hold->key.stack,
						     .evidence = hold->key.evidence,
						     .shared = hold->key.shared });
}

/* A holder's whole share goes to one of its holds, so that the wait counts once in its row. */
static ALWAYS_INLINE uint32_t hold_of(struct hold_totals *totals, const struct share *share,
				      uint32_t group)
{
	const struct holder *holder = &share->holder;
	struct hold_key key = { group, totals->by_name ? share->name_key : holder->thread,
				holder->stack, holder->evidence,
				share->time.shared_ns > share->ns / 2 };
	uint32_t id = table_id(&totals->holds, &key);

	if (unlikely(id == totals->unexported.count))
		start_hold(totals, id, share);
	return id;
}

/* `count` is that of the parts, which is nearly always a constant 1. */
static ALWAYS_INLINE void add_to_hold(struct hold_totals *totals, uint32_t id,
				      const struct share *share, const struct parts *parts,
				      uint64_t count)
{
	struct hold_total *hold = &totals->holds.items[id];
	struct hold *kept = &totals->unexported.items[id];
	const struct held_time *time = &share->time;

	add_parts(totals, &kept->stats, parts, count, share->ns);
	kept->has_many_instances |= totals->by_name && hold->id != share->holder.id;
	hold->shared_ns =
		add_saturating(hold->shared_ns, multiply_saturating(time->shared_ns, count));
	if (!hold->time) {
		if (time->activity_ns[ACTIVITY_UNKNOWN] == share->ns)
			return;
		(void)vec_add(&totals->times);
		hold->time = totals->times.count;
	}

	uint64_t *sum_ns = totals->times.items[hold->time - 1].activity_ns;

#pragma GCC unroll 8
	for (size_t i = ACTIVITY_UNKNOWN + 1; i < ACTIVITY_COUNT; i++)
		sum_ns[i] =
			add_saturating(sum_ns[i], multiply_saturating(time->activity_ns[i], count));
}

/* Returns its hold. */
static ALWAYS_INLINE uint32_t add_share(struct hold_totals *totals, const struct share *share,
					const struct wait *wait)
{
	uint32_t hold = hold_of(totals, share, wait->hold_group);
	struct parts one = { 0 };

	count_part(totals, &one, wait, share->ns);
	add_to_hold(totals, hold, share, &one, 1);
	return hold;
}

static void settle_repeats(struct hold_totals *totals, const struct repeats *repeats)
{
	if (repeats->parts.count)
		add_to_hold(totals, repeats->hold, &repeats->share, &repeats->parts,
			    repeats->parts.count);
}

static void add_or_repeat_share(struct hold_totals *totals, const struct share *share,
				const struct wait *wait)
{
	const struct holder *holder = &share->holder;
	struct repeats *repeats = vec_get(&totals->repeats, holder->id);
	const struct share *last = &repeats->share;
	uint64_t difference = last->time.shared_ns ^ share->time.shared_ns;

	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		difference |= last->time.activity_ns[i] ^ share->time.activity_ns[i];
	if (!difference && repeats->group == wait->hold_group &&
	    last->holder.thread == holder->thread && last->holder.stack == holder->stack) {
		count_part(totals, &repeats->parts, wait, share->ns);
		return;
	}
	settle_repeats(totals, repeats);
	*repeats = (struct repeats){ .share = *share,
				     .group = wait->hold_group,
				     .hold = add_share(totals, share, wait) };
}

/* Returns its end. */
static ALWAYS_INLINE uint64_t add_interval(struct hold_totals *totals, const struct wait *wait,
					   const struct hold_interval *interval)
{
	add_to_share(totals, interval);
	if (unlikely(interval->links))
		add_to_chain(totals, wait->hold_group, interval);
	return interval->end_ns;
}

static NOINLINE uint64_t add_uncopied(struct hold_totals *totals, const struct wait *wait,
				      struct wait_holds holds)
{
	uint64_t last_ns = wait->end_ns;

	for (const struct hold_interval *interval; (interval = wait_parts_next(&holds));)
		last_ns = add_interval(totals, wait, interval);
	return last_ns;
}

static NOINLINE void add_handover(struct hold_totals *totals, uint64_t begin_ns, uint64_t end_ns)
{
	add_to_share(totals, &(struct hold_interval){ .begin_ns = begin_ns,
						      .end_ns = end_ns,
						      .holder = holder_for_cause(HOLDER_HANDOVER),
						      .name_key = NO_ID,
						      .activity = ACTIVITY_PREEMPTED });
}

void hold_totals_add(struct hold_totals *totals, const struct wait *wait,
		     const struct wait_holds *holds, bool ends_in_handover, uint64_t runnable_ns)
{
	struct group_total *group = group_of(totals, wait->hold_group);
	uint64_t rest_ns = wait_length_ns(wait);
	uint64_t last_ns = wait->end_ns; /* where its intervals end */

	totals->shares.count = 0;
	for (const struct hold_interval *at = holds->next, *end = holds->end; at != end; at++) {
		prefetch_ahead(at);
		last_ns = add_interval(totals, wait, at);
	}
	if (unlikely(holds->left))
		last_ns = add_uncopied(totals, wait, *holds);
	if (ends_in_handover && last_ns < wait->end_ns)
		add_handover(totals, last_ns, wait->end_ns);
	vec_each_const(share, &totals->shares) {
		totals->share_of_holder.items[share->holder.id] = 0;
		rest_ns -= share->ns;
		if (unlikely(totals->shares.count >= DEEP_FROM_HOLDERS))
			add_or_repeat_share(totals, share, wait);
		else
			add_share(totals, share, wait);
	}
	if (rest_ns || !totals->shares.count) {
		struct parts one = { 0 };

		count_part(totals, &one, wait, rest_ns);
		add_parts(totals, &group->rest, &one, 1, rest_ns);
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
	hash_index_fini(&totals->holds.index);
	vec_each(repeats, &totals->repeats)
		settle_repeats(totals, repeats);
	vec_move(&profile->holds, &totals->unexported);
	for (uint32_t i = 0; i < totals->holds.count; i++) {
		struct wait_group *group = &profile->groups.items[totals->holds.items[i].key.group];

		profile->holds.items[i].next = group->first_hold;
		group->first_hold = i;
	}
	vec_each(group, &totals->groups) {
		if (profile->groups.items[group->group].first_hold != NO_ID && group->rest.count) {
			profile_add_hold(profile, group->group,
					 (struct hold){ .thread = NO_ID,
							.stack = EMPTY_STACK,
							.stats = group->rest });
			group->rest = (struct wait_stats){ 0 };
		}
	}
}
