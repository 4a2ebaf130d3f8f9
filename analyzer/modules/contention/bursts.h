/* Finds the times at which far more tasks waited than in the rest of a capture. */
#ifndef ANALYZER_MODULES_CONTENTION_BURSTS_H
#define ANALYZER_MODULES_CONTENTION_BURSTS_H

#include "analyzer/engine/module.h"

/* Its config is the const struct query, and its state a struct bursts. */
extern const struct module bursts_module;
struct bursts;

#define BURSTS_MAX 3

struct burst {
	uint64_t start_ns, stop_ns;	   /* both included, as in --time */
	uint64_t waits;			   /* that overlap it */
	uint64_t wait_ns;		   /* inside it */
	double share;			   /* of all the wait time */
	double waiters, waiters_elsewhere; /* on average; elsewhere is outside every burst */
	uint32_t longest_group;		   /* of the longest wait that ended in it, or NO_ID */
	uint64_t longest_ns;
};

/* Of all completed waits. Writes the heaviest bursts in time order, and returns their number. */
size_t bursts_find(const struct bursts *bursts, uint64_t first_ns, uint64_t last_ns,
		   struct burst found[BURSTS_MAX]);

#endif
