/*
 * Adds up sleeps by the stack at which they began, and by the name of the task that woke them. Some
 * locks have no tracepoint, and waits for them show only as such sleeps.
 */
#ifndef ANALYZER_MODULES_SCHEDULER_UNTRACED_H
#define ANALYZER_MODULES_SCHEDULER_UNTRACED_H

#include "analyzer/engine/query.h"

/* Its config is the const struct query, and its state a struct untraced. */
extern const struct module untraced_module;

struct sleep_total {
	struct sleep_key {
		uint32_t stack;
		uint32_t name_key; /* of the waker, or NO_ID */
	} key;
	uint32_t waker; /* a thread of that name, or NO_ID */
	uint64_t count, total_ns, max_ns;
};

struct untraced {
	TABLE(struct sleep_total) sleeps;

	/* Private. */
	struct pass *pass;
	struct context *context;
	const struct task_filter *filter;
	VEC(struct open_sleep) open; /* by instance */
};

/* The lock that a stack sleeps for, if it is one that has no tracepoint; else NULL. */
const char *untraced_lock_of(const struct profile *profile, const struct stack *stack,
			     size_t *depth);

#endif
