/* Counts each thread's instructions by function. */
#ifndef ANALYZER_MODULES_ETM_FUNCTIONS_H
#define ANALYZER_MODULES_ETM_FUNCTIONS_H

#include "analyzer/modules/etm/follow.h"

struct etm_function {
	struct etm_function_key {
		uint32_t thread, name; /* in the follower's tables */
	} key;
	uint64_t instructions, thread_instructions;
};

/* By thread, then function; most instructions first. A zeroed one is empty. */
struct etm_functions {
	struct etm_function *items;
	size_t count, capacity;
};

/* Runs a follower, of which the first three members are set. Release the result with vec_fini. */
int etm_count_functions(struct etm_follower *follower, struct etm_functions *functions,
			struct error *err);

#endif
