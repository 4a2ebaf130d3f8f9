#include "analyzer/modules/holders/hold_totals.h"

/* One party's part of the wait that is being added. */
struct share {
	const struct stretch *longest;
	struct held_time time;
	bool has_many_lives;
};

struct hold_id {
	struct hold_key {
		uint32_t thread, stack;
		uint16_t evidence, shared;
	} key;
	uint32_t id; /* plus one */
};

void ledger_fini(struct ledger *ledger)
{
	vec_each(hold, &ledger->unexported)
		stats_fini(&hold->stats);
	vec_each(cell, &ledger->cells) {
		stats_fini(&cell->rest);
		table_fini(&cell->hold_ids);
	}
	vec_fini(&ledger->unexported);
	vec_fini(&ledger->times);
	vec_fini(&ledger->holds);
	table_fini(&ledger->chains);
	vec_fini(&ledger->cells);
	vec_fini(&ledger->cell_ids);
	vec_fini(&ledger->share_of_party);
	vec_fini(&ledger->shares);
	namesakes_fini(&ledger->namesakes);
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

static struct ledger_cell *cell_of(struct ledger *ledger, uint32_t cell)
{
	vec_extend(&ledger->cell_ids, (size_t)cell + 1);
	if (unlikely(!ledger->cell_ids.items[cell])) {
		vec_add(&ledger->cells)->cell = cell;
		ledger->cell_ids.items[cell] = ledger->cells.count;
	}
	return &ledger->cells.items[ledger->cell_ids.items[cell] - 1];
}

static bool are_two_lives(const struct ledger *ledger, uint32_t a, uint32_t b)
{
	const struct threads *threads = ledger->namesakes.threads;

	return threads && threads_get(threads, a)->life != threads_get(threads, b)->life;
}

static void add_to_share(struct ledger *ledger, const struct stretch *stretch)
{
	uint64_t ns = stretch_length_ns(stretch);

	vec_extend(&ledger->share_of_party, (size_t)stretch->holder.party + 1);

	uint32_t *id = &ledger->share_of_party.items[stretch->holder.party];

	if (!*id) {
		vec_add(&ledger->shares)->longest = stretch;
		*id = ledger->shares.count;
	}

	struct share *share = &ledger->shares.items[*id - 1];

	if (!share->has_many_lives && stretch != share->longest)
		share->has_many_lives = are_two_lives(ledger, share->longest->holder.thread,
						      stretch->holder.thread);
	if (ns > stretch_length_ns(share->longest))
		share->longest = stretch;
	share->time.activity_ns[stretch->activity] += ns;
	share->time.shared_ns += stretch->holder.shared ? ns : 0;
}

static void add_to_chain(struct ledger *ledger, uint32_t cell, const struct stretch *stretch)
{
	struct ledger_chain_key key = { cell, stretch->holder.party, stretch->root.party,
					stretch->root_lock };
	struct ledger_chain *chain = table_get(&ledger->chains, &key);
	uint64_t *ns = &chain->root_activity_ns[stretch->root_activity];

	chain->holder = stretch->holder;
	chain->root = stretch->root;
	chain->links = MAX(chain->links, stretch->links);
	*ns = add_saturating(*ns, stretch_length_ns(stretch));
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

static uint32_t hold_of(struct ledger *ledger, struct ledger_cell *cell,
			const struct holder *holder, bool shared)
{
	struct hold_key key = { namesakes_first(&ledger->namesakes, holder->thread), holder->stack,
				holder->evidence, shared };
	struct hold_id *known = table_get(&cell->hold_ids, &key);

	if (unlikely(!known->id)) {
		vec_push(&ledger->holds,
			 (struct ledger_hold){ .cell = cell->cell, .party = holder->party });
		vec_push(&ledger->unexported, (struct hold){ .thread = holder->thread,
							     .stack = holder->stack,
							     .evidence = holder->evidence,
							     .shared = shared });
		known->id = ledger->holds.count;
	}
	return known->id - 1;
}

/* A party's whole share goes to one of its holds, so that the wait counts once in its row. */
static uint64_t add_to_hold(struct ledger *ledger, struct ledger_cell *cell,
			    const struct wait *wait, const struct share *share)
{
	const struct holder *holder = &share->longest->holder;
	uint64_t ns = sum_of_activities(share->time.activity_ns);
	uint32_t id = hold_of(ledger, cell, holder, share->time.shared_ns > ns / 2);
	struct ledger_hold *hold = &ledger->holds.items[id];
	struct hold *kept = &ledger->unexported.items[id];

	add_part(&kept->stats, wait, ns);
	if (!kept->has_many_lives)
		kept->has_many_lives = share->has_many_lives ||
				       are_two_lives(ledger, kept->thread, holder->thread);
	hold->shared_ns = add_saturating(hold->shared_ns, share->time.shared_ns);
	if (!hold->time && share->time.activity_ns[ACTIVITY_UNKNOWN] != ns) {
		(void)vec_add(&ledger->times);
		hold->time = ledger->times.count;
	}
	if (hold->time)
		held_time_add(&ledger->times.items[hold->time - 1], &share->time);
	ledger->share_of_party.items[holder->party] = 0;
	return ns;
}

void ledger_add(struct ledger *ledger, const struct wait *wait, const struct stretches *stretches,
		uint64_t runnable_ns)
{
	struct ledger_cell *cell = cell_of(ledger, wait->cell);
	uint64_t rest_ns = wait_length_ns(wait);

	ledger->shares.count = 0;
	vec_each(stretch, stretches) {
		add_to_share(ledger, stretch);
		if (stretch->links)
			add_to_chain(ledger, wait->cell, stretch);
	}
	vec_each(share, &ledger->shares)
		rest_ns -= add_to_hold(ledger, cell, wait, share);
	if (rest_ns || !stretches->count)
		add_part(&cell->rest, wait, rest_ns);
	cell->runnable_ns = add_saturating(cell->runnable_ns, runnable_ns);
}

struct held_time ledger_time(const struct ledger *ledger, const struct profile *profile,
			     size_t hold)
{
	uint32_t id = ledger->holds.items[hold].time;
	struct held_time time = id ? ledger->times.items[id - 1] : (struct held_time){ 0 };

	time.shared_ns = ledger->holds.items[hold].shared_ns;
	time.activity_ns[ACTIVITY_UNKNOWN] += elapsed(sum_of_activities(time.activity_ns),
						      profile->holds.items[hold].stats.total_ns);
	return time;
}

void ledger_export(struct ledger *ledger, struct profile *profile)
{
	vec_move(&profile->holds, &ledger->unexported);
	for (uint32_t i = 0; i < ledger->holds.count; i++) {
		struct cell *cell = &profile->cells.items[ledger->holds.items[i].cell];

		profile->holds.items[i].next = cell->first_hold;
		cell->first_hold = i;
	}
	vec_each(cell, &ledger->cells) {
		if (cell->hold_ids.count && cell->rest.count) {
			profile_add_hold(profile, cell->cell,
					 (struct hold){ .thread = NO_ID,
							.stack = EMPTY_STACK,
							.stats = cell->rest });
			cell->rest = (struct wait_stats){ 0 };
		}
		table_fini(&cell->hold_ids);
	}
}
