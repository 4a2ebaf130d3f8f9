#include "analyzer/model/shares.h"

#define SHARES_KEPT 8

struct cell_shares {
	uint32_t key; /* the cell */
	uint32_t count;
	struct process_share items[SHARES_KEPT];
};

void shares_fini(struct shares *shares)
{
	table_fini(&shares->by_cell);
}

void shares_add(struct shares *shares, uint32_t cell, struct process_share part)
{
	struct cell_shares *kept = table_get(&shares->by_cell, &cell);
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

size_t shares_of(const struct shares *shares, uint32_t cell, const struct process_share **found)
{
	const struct cell_shares *kept = table_find(&shares->by_cell, &cell);

	*found = kept ? kept->items : NULL;
	return kept ? kept->count : 0;
}
