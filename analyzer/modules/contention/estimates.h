/*
 * Estimates the number of waits when only a sample of the lock events was recorded, as with perf's
 * -F. Sampled events cannot be paired, so no wait has a length. Waits can still be counted: each
 * wait has one end event, and each sample stands for as many events as its period.
 */
#ifndef ANALYZER_MODULES_CONTENTION_ESTIMATES_H
#define ANALYZER_MODULES_CONTENTION_ESTIMATES_H

#include "analyzer/engine/query.h"

/* Its config is the const struct query, and its state a struct estimates. */
extern const struct module estimates_module;

struct estimate {
	struct estimate_key {
		uint64_t address, stack;
	} key;
	uint64_t samples, waits;
};

struct estimates {
	TABLE(struct estimate) all;

	/* Private. */
	struct pass *pass;
	struct waits *waits;
};

#endif
