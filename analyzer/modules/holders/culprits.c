#include "analyzer/modules/holders/culprits.h"

static void add(uint64_t *sum_ns, uint64_t ns)
{
	*sum_ns = add_saturating(*sum_ns, ns);
}

static void add_hold(struct culprits *culprits, const struct hold *hold, uint32_t party,
		     struct held_time time)
{
	struct culprit *culprit = table_get(&culprits->all, &party);
	uint64_t ns = hold->stats.total_ns;

	culprit->holder =
		(struct holder){ hold->thread, hold->stack, party, hold->evidence, false };
	held_time_add(&culprit->held, &time);
	held_time_add(&culprits->held, &time);
	add(&culprit->root_ns, ns);
	add(&culprits->attributed_ns, ns);
	add(&culprits->evidence_ns[hold->evidence], ns);
}

static void add_chain(struct culprits *culprits, const struct ledger_chain *part, uint32_t lock)
{
	struct chain_key key = { lock, part->key.holder_party, part->key.root_party,
				 part->key.root_lock };
	struct chain *chain = table_get(&culprits->chains, &key);
	uint64_t ns = sum_of_activities(part->root_activity_ns);
	struct culprit *culprit = table_get(&culprits->all, &key.holder_party);

	culprit->root_ns -= MIN(culprit->root_ns, ns);
	culprit = table_get(&culprits->all, &key.root_party);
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
	if (x->key.holder_party != y->key.holder_party)
		return COMPARE(x->key.holder_party, y->key.holder_party);
	return COMPARE(x->key.root_party, y->key.root_party);
}

void culprits_find(struct culprits *culprits, const struct blame *blame,
		   const struct profile *profile)
{
	const struct ledger *ledger = blame_ledger(blame);
	const struct cell *cells = profile->cells.items;

	*culprits = (struct culprits){ .facts = *blame_facts(blame) };
	vec_each(cell, &profile->cells)
		if (cell_counts(cell))
			add(&culprits->total_ns, cell->stats.total_ns);
	vec_each(cell, &ledger->cells)
		if (cell_counts(&cells[cell->cell]))
			add(&culprits->runnable_ns, cell->runnable_ns);
	for (size_t i = 0; i < ledger->holds.count; i++)
		if (cell_counts(&cells[ledger->holds.items[i].cell]))
			add_hold(culprits, &profile->holds.items[i], ledger->holds.items[i].party,
				 ledger_time(ledger, profile, i));
	vec_each(chain, &ledger->chains)
		if (cell_counts(&cells[chain->key.cell]))
			add_chain(culprits, chain, cells[chain->key.cell].key.lock);
	vec_sort(&culprits->all, compare_culprits);
	vec_sort(&culprits->chains, compare_chains);
}

void culprits_fini(struct culprits *culprits)
{
	table_fini(&culprits->all);
	table_fini(&culprits->chains);
}
