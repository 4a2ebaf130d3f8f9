/*
 * Lists each thread's calls and returns in order, and rebuilds its call stack from them. A stack
 * has only the callers that were seen since trace was last lost.
 */
#ifndef ANALYZER_MODULES_ETM_CALLS_H
#define ANALYZER_MODULES_ETM_CALLS_H

#include "analyzer/modules/etm/follow.h"

/* How a thread came to be in a function, or why its path has a hole. */
enum etm_event {
	ETM_START, /* the path is first seen here, or seen again */
	ETM_CALL,
	ETM_RETURN,
	ETM_JUMP, /* a tail call, or code that runs on into the next function */
	ETM_EXCEPTION,
	ETM_NO_CODE,   /* it ran code that could not be read, which the name describes */
	ETM_TRACE_OFF, /* as outside an address filter */
	ETM_TRACE_LOST,
	ETM_EVENT_COUNT
};

static inline bool etm_is_gap(enum etm_event event)
{
	return event >= ETM_NO_CODE;
}

/* A function with its callers. */
struct etm_stack {
	struct etm_stack_key {
		uint32_t caller; /* a stack, or NO_ID */
		uint32_t name;
	} key;
};

struct etm_call {
	enum etm_event event;
	uint32_t thread, name; /* in the follower's tables; a hole in the trace has no name */
	uint32_t stack, depth; /* the outermost function has depth 0 */
	int32_t cpu;
	uint64_t address;				  /* that it came to */
	uint64_t instructions;				  /* from here to the next event */
	uint64_t time_ns, earliest_ns, latest_ns, end_ns; /* as in struct etm_visit */
};

/* Start one with its first four members. */
struct etm_calls {
	/* Returns false when there is no point in going on. One thread's all come together. */
	bool (*call)(void *context, const struct etm_call *call);
	void *context;
	uint64_t levels; /* deeper calls count for their caller; 0 for no limit */
	uint64_t last;	 /* only so many at the end of each thread; 0 for all */

	TABLE(struct etm_stack) stacks;
};

/* Runs a follower, of which the first three members are set. */
int etm_list_calls(struct etm_calls *calls, struct etm_follower *follower, struct error *err);
void etm_calls_fini(struct etm_calls *calls);

#endif
