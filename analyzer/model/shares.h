/*
 * The processes' parts of groups that have many, on what may be an mmap_lock, whose owner goes by
 * these. Groups of their own would multiply the holds by the number of processes. An owner has
 * nearly all of a group, so only the few largest parts are kept. Zeroed, it is empty.
 */
#ifndef ANALYZER_MODEL_SHARES_H
#define ANALYZER_MODEL_SHARES_H

#include "formats/base/table.h"

/* At most what the process waited: its earlier waits may have made way for another's. */
struct process_share {
	uint32_t process;
	uint64_t count, total_ns;
};

struct shares {
	TABLE(struct group_shares) by_group;
};

void shares_fini(struct shares *shares);
void shares_add(struct shares *shares, uint32_t group, struct process_share part);

/* Points at the shares of a group, and returns how many it has. */
size_t shares_of(const struct shares *shares, uint32_t group, const struct process_share **found);

#endif
