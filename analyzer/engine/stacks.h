/*
 * Call stacks as addresses, each kept once and known by its id. They get names after the pass. A
 * stack with user frames belongs to one address space, since the same address means something else
 * in another.
 */
#ifndef ANALYZER_ENGINE_STACKS_H
#define ANALYZER_ENGINE_STACKS_H

#include "analyzer/model/frame.h"
#include "formats/base/hash.h"
#include "formats/base/pool.h"
#include "formats/perf/records/record.h"

struct raw_stack {
	const uint64_t *addresses; /* innermost first: the kernel's, then the user's */
	uint32_t kernel_depth, depth;
	int32_t pid;		    /* whose user frames they are */
	uint64_t exec_ns;	    /* and of which of its address spaces */
	uint64_t first_ns, last_ns; /* when it was seen */
};

struct stacks {
	VEC(struct raw_stack) all; /* by id */
	bool kernel_only; /* set before the pass: no user frames, and so no user mappings */

	/* Private. */
	struct hash_index index;
	struct pool pool;
	VEC(uint64_t) draft;
};

struct pass;

void stacks_init(struct stacks *stacks);
void stacks_fini(struct stacks *stacks);

/*
 * The id of a sample's stack; `thread` is the sample's. If its user frames come in a later record,
 * `*cookie` identifies them, and otherwise it is 0. `cookie` may be NULL.
 */
uint32_t stack_of_sample(struct pass *pass, const struct perf_record *record, uint32_t thread,
			 uint64_t *cookie);

/* The id of a stack of the kernel's alone. */
uint32_t stack_of_frames(struct stacks *stacks, const uint64_t *frames, uint32_t depth,
			 uint64_t time_ns);

/* The id of a stack with the user frames of a CALLCHAIN_DEFERRED record added. */
uint32_t stack_with_deferred(struct pass *pass, uint32_t stack, const struct perf_record *record,
			     uint32_t thread);

#endif
