#include "analyzer/model/shares.h"

#define SHARES_KEPT 8

struct group_shares {
	uint32_t key; /* the group */
	uint32_t count;
	struct process_share items[SHARES_KEPT];
};

void shares_fini(struct shares *shares)
{
	table_fini(&shares->by_group);
}

void shares_add(struct shares *shares, uint32_t group, struct process_share part)
{
	struct group_shares *kept = table_get(&shares->by_group, &group);
	struct process_share *least = kept->items;

	for (struct process_share *share = kept->items; share < kept->items + kept->count;
	     share++) {
		if (share->process == part.process) {
			share->count += part.count;
			share->total_ns = add_saturating(share->total_ns, part.total_ns);
			return;
		}
		least = share->count < least->count ? share : least;
	}
	if (kept->count < SHARES_KEPT)
		least = &kept->items[kept->count++];
	*least = part;
}

size_t shares_of(const struct shares *shares, uint32_t group, const struct process_share **found)
{
	const struct group_shares *kept = table_find(&shares->by_group, &group);

	*found = kept ? kept->items : NULL;
	return kept ? kept->count : 0;
}
