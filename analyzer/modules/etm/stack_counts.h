/* Counts each thread's instructions by call stack, for a flame graph. */
#ifndef ANALYZER_MODULES_ETM_STACK_COUNTS_H
#define ANALYZER_MODULES_ETM_STACK_COUNTS_H

#include "analyzer/modules/etm/calls.h"

struct etm_stack_count {
	struct etm_stack_count_key {
		uint32_t thread, stack;
	} key;
	uint64_t instructions;
};

/* A zeroed one is empty. */
struct etm_stack_counts {
	struct etm_calls calls; /* has the stacks */
	TABLE(struct etm_stack_count) rows;
};

/* Runs a follower, of which the first three members are set. `levels` is as in etm_calls. */
int etm_count_stacks(struct etm_follower *follower, uint64_t levels,
		     struct etm_stack_counts *counts, struct error *err);
void etm_stack_counts_fini(struct etm_stack_counts *counts);

#endif
