/* Counts each thread's instructions by function, following the trace through the traced code. */
#ifndef ANALYZER_MODULES_ETM_FUNCTIONS_H
#define ANALYZER_MODULES_ETM_FUNCTIONS_H

#include "analyzer/modules/etm/who.h"
#include "decoders/coresight/flow.h"

struct etm_function {
	struct etm_function_key {
		uint32_t thread; /* in `threads` while counting */
		uint32_t name;
	} key;
	struct etm_who who;
	const char *function, *module; /* NULL if unknown; the module is NULL for the kernel too */
	uint64_t instructions, thread_instructions;
};

/* Code that the flow reached, and that could not be read. */
struct etm_missing_code {
	const char *key; /* a path, or a few words in brackets */
	uint64_t times;
};

/* A zeroed one is empty. Its strings belong to the pass. */
struct etm_functions {
	VEC(struct etm_function) rows; /* by thread, then function; most instructions first */
	VEC(struct etm_missing_code) missing; /* most often first */
	uint64_t instructions, packets;
	uint64_t branches, followed_branches; /* of what the filter selects */
};

int etm_count_functions(const struct etm_sideband *sideband, const struct cs_flow_library *library,
			const struct task_filter *filter, struct etm_functions *functions,
			struct error *err);
void etm_functions_fini(struct etm_functions *functions);

#endif
