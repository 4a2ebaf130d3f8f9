/*
 * Stores the steps that each thread ran (see follow.h), and gives them back in that thread's order,
 * whichever CPUs it ran on. Consecutive steps inside one function are joined. What does not fit in
 * memory goes to a temporary file.
 */
#ifndef ANALYZER_MODULES_ETM_PATHS_H
#define ANALYZER_MODULES_ETM_PATHS_H

#include "analyzer/modules/etm/follow.h"

/* A step, or several with only jumps inside their function between. See struct etm_step. */
struct etm_visit {
	uint64_t start, end, instructions;
	uint64_t time_ns, earliest_ns, latest_ns; /* of its start */
	uint64_t end_ns;			  /* at its last step */
	uint32_t name;
	uint8_t ending, join;
	bool is_entry, follows_loss, is_in_time;
};

/* Visits of one thread on one CPU, with no gap. */
struct etm_stretch {
	uint32_t thread;
	int32_t cpu;
	uint32_t slice;	    /* its number */
	uint64_t timestamp; /* near its start; 0 if the trace has none */
	uint64_t number;    /* in the order of decoding */
	struct spilled visits;
};

/* A zeroed one is empty. */
struct etm_paths {
	VEC(struct etm_stretch) stretches; /* by thread, and then in order */
	struct spill *spill;
	VEC(struct open_stretch) open; /* private */
};

/* Runs a follower, of which the first three members are set. */
int etm_paths_gather(struct etm_paths *paths, struct etm_follower *follower, struct error *err);
void etm_paths_fini(struct etm_paths *paths);

#define ETM_STRETCH_MAX 1024

/* Copies out a stretch's visits, and returns their number. */
size_t etm_paths_read(const struct etm_paths *paths, const struct etm_stretch *stretch,
		      struct etm_visit visits[ETM_STRETCH_MAX]);

#endif
