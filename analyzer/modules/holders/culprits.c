#include "analyzer/modules/holders/culprits.h"

static void add(uint64_t *sum_ns, uint64_t ns)
{
	*sum_ns = add_saturating(*sum_ns, ns);
}

static void add_hold(struct culprits *culprits, const struct hold *hold, uint32_t id,
		     struct held_time time)
{
	uint64_t ns = hold->stats.total_ns;

	add(&culprits->evidence_ns[hold->evidence], ns);
	if (hold->evidence == HOLDER_HANDOVER)
		held_time_add(&culprits->handover, &time);
	if (hold->thread == NO_ID)
		return;

	struct culprit *culprit = table_get(&culprits->all, &id);

	culprit->holder = (struct holder){ hold->thread, hold->stack, id, hold->evidence, false };
	culprit->has_many_instances |= hold->has_many_instances;
	held_time_add(&culprit->held, &time);
	held_time_add(&culprits->held, &time);
	add(&culprit->root_ns, ns);
	add(&culprits->attributed_ns, ns);
}

static void add_chain(struct culprits *culprits, const struct chain_total *part, uint32_t lock)
{
	struct chain_key key = { lock, part->key.holder_id, part->key.root_id,
				 part->key.root_lock };
	struct chain *chain = table_get(&culprits->chains, &key);
	uint64_t ns = sum_of_activities(part->root_activity_ns);
	struct culprit *culprit = table_get(&culprits->all, &key.holder_id);

	culprit->root_ns -= MIN(culprit->root_ns, ns);
	culprit = table_get(&culprits->all, &key.root_id);
	if (culprit->holder.evidence == HOLDER_UNKNOWN)
		culprit->holder = part->root;
	add(&culprit->root_ns, ns);
	add(&culprits->chained_ns, ns);

	chain->holder = part->holder;
	chain->root = part->root;
	chain->links = MAX(chain->links, part->links);
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		add(&chain->root_activity_ns[i], part->root_activity_ns[i]);
}

static int compare_culprits(const void *a, const void *b)
{
	const struct culprit *x = a, *y = b;

	return x->root_ns != y->root_ns ? COMPARE(y->root_ns, x->root_ns) : COMPARE(x->key, y->key);
}

static int compare_chains(const void *a, const void *b)
{
	const struct chain *x = a, *y = b;
	uint64_t x_ns = sum_of_activities(x->root_activity_ns);
	uint64_t y_ns = sum_of_activities(y->root_activity_ns);

	if (x_ns != y_ns)
		return COMPARE(y_ns, x_ns);
	if (x->key.lock != y->key.lock)
		return COMPARE(x->key.lock, y->key.lock);
	if (x->key.root_lock != y->key.root_lock)
		return COMPARE(x->key.root_lock, y->key.root_lock);
	if (x->key.holder_id != y->key.holder_id)
		return COMPARE(x->key.holder_id, y->key.holder_id);
	return COMPARE(x->key.root_id, y->key.root_id);
}

void culprits_find(struct culprits *culprits, const struct blame *blame,
		   const struct profile *profile)
{
	const struct hold_totals *totals = blame_totals(blame);
	const struct wait_group *groups = profile->groups.items;

	*culprits = (struct culprits){ .facts = *blame_facts(blame) };
	vec_each(group, &profile->groups)
		if (group_counts(group))
			add(&culprits->total_ns, group->stats.total_ns);
	vec_each(group, &totals->groups)
		if (group_counts(&groups[group->group]))
			add(&culprits->runnable_ns, group->runnable_ns);
	for (size_t i = 0; i < totals->holds.count; i++)
		if (group_counts(&groups[totals->holds.items[i].key.group]))
			add_hold(culprits, &profile->holds.items[i], totals->holds.items[i].id,
				 hold_totals_time(totals, profile, i));
	vec_each(chain, &totals->chains)
		if (group_counts(&groups[chain->key.group]))
			add_chain(culprits, chain, groups[chain->key.group].key.lock);
	vec_sort(&culprits->all, compare_culprits);
	vec_sort(&culprits->chains, compare_chains);
}

void culprits_fini(struct culprits *culprits)
{
	table_fini(&culprits->all);
	table_fini(&culprits->chains);
}
