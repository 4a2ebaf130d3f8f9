/*
 * Stores each distinct call stack once, as addresses, and gives it an id. The addresses get names
 * after the pass. Ids are given in time order, so they are the same for any number of threads.
 *
 * A user address means different code in processes with different mappings. So a stack with user
 * frames is also keyed by its process's code layout (see maps_code_layout).
 */
#ifndef ANALYZER_ENGINE_STACKS_H
#define ANALYZER_ENGINE_STACKS_H

#include "analyzer/model/frame.h"
#include "analyzer/symbols/maps.h"
#include "decoders/origin.h"
#include "formats/base/pool.h"
#include "formats/base/table.h"
#include "formats/perf/records/record.h"

struct raw_stack {
	const uint64_t *addresses; /* innermost first: the kernel's, then the user's */
	uint32_t kernel_depth, depth;
	uint32_t layout;	    /* see maps_code_layout; 0 without user frames */
	int32_t pid;		    /* that had this layout at first_ns */
	uint64_t first_ns, last_ns; /* when it was seen */
};

/* What the pass knows of where a sample came from. */
struct site {
	uint32_t stack;
	uint32_t cgroup; /* an index in pass->cgroups, or NO_ID */
	uint64_t cookie; /* of user frames that come in a later record, or 0 */
};

struct stacks {
	VEC(struct raw_stack) all; /* by id */

	/* Private. */
	struct hash_index index;
	struct pool pool;
	struct origin *draft;
	VEC(struct known_origin) by_origin;

	/* Several modules may ask for one sample's site. The pass clears this after each record. */
	const struct perf_record *last_read;
	struct site last_site;
};

struct pass;

void stacks_init(struct stacks *stacks);
void stacks_fini(struct stacks *stacks);

/* The place of one of a stack's frames, for the symbolizer. */
struct place stack_place(const struct raw_stack *stack, uint32_t depth);

/* For the present event. Both add its stack if that is new. */
struct site site_of_event(struct pass *pass, const struct event *event);
struct site site_of_sample(struct pass *pass, const struct perf_record *record);

/* The flags of the present event, a begin. */
uint32_t lock_flags_of(struct pass *pass, const struct event *event);

/* The same for its descriptor, where decoder.descriptor_bit is set. */
int32_t descriptor_of(struct pass *pass, const struct event *event);

/* For the present event, a sched_switch: the name of the task that leaves, or NO_ID. */
uint32_t leaver_name_of(struct pass *pass, const struct event *event);

/* The id of a stack with the user frames of a CALLCHAIN_DEFERRED record added. */
uint32_t stack_with_deferred(struct pass *pass, uint32_t stack, const struct perf_record *record);

#endif
