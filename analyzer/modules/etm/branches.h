/*
 * Counts the taken branches in one binary, and the address ranges that ran between them. The counts
 * are input for profile-guided optimisation.
 */
#ifndef ANALYZER_MODULES_ETM_BRANCHES_H
#define ANALYZER_MODULES_ETM_BRANCHES_H

#include "analyzer/modules/etm/follow.h"

enum etm_edge_kind {
	ETM_EDGE_BRANCH,
	ETM_EDGE_RANGE,		 /* inside one function, from its first instruction to its last */
	ETM_EDGE_RETURNED_RANGE, /* the same, where a return led to the first */
};

#define ETM_OTHER_FILE UINT64_MAX

struct etm_edge {
	struct etm_edge_key {
		uint64_t from, to; /* addresses in the ELF file, or ETM_OTHER_FILE */
		uint32_t file, kind;
	} key;
	uint64_t count;
};

/* By kind and address. A zeroed one is empty. */
struct etm_edges {
	struct etm_edge *items;
	size_t count, capacity;
};

/*
 * Runs a follower, of which the first three members are set. `binary` is the file's path or its
 * last part; NULL means the only program that ran. Release the result with vec_fini.
 */
int etm_count_branches(struct etm_follower *follower, const char *binary, struct etm_edges *edges,
		       struct error *err);

#endif
