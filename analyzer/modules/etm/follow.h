/*
 * Follows the trace through the traced programs' code, and reports what each thread ran as steps. A
 * step is a run of consecutive instructions in one function. Each CPU's steps come in order, but
 * steps of different CPUs do not. paths.h puts them in each thread's order.
 */
#ifndef ANALYZER_MODULES_ETM_FOLLOW_H
#define ANALYZER_MODULES_ETM_FOLLOW_H

#include "analyzer/modules/etm/walk.h"
#include "decoders/coresight/flow.h"

/* A function. Code that could not be read has no function, and a module that says what it is. */
struct etm_name {
	struct etm_name_key {
		const char *function, *module; /* NULL if unknown; the kernel has no module */
		uintptr_t is_missing;
	} key;
	uint64_t times_missed;
};

/* A thread that the filter selects. The idle tasks count as one. */
struct etm_followed_thread {
	struct etm_thread_key {
		int64_t tid, instance;
	} key;
	struct etm_who who; /* under the name that it had last */
};

/* Instructions of one function that ran one after another; or an exception, or missing code. */
struct etm_step {
	uint64_t start, end;
	uint64_t file_address; /* of the start */

	/* Estimated from the instructions between the timestamps on either side; 0 if unknown. */
	uint64_t time_ns;
	uint64_t earliest_ns, latest_ns; /* by those timestamps, or else by the slice */
	uint64_t timestamp;		 /* one that is near, in the trace's ticks; or 0 */

	uint32_t instructions;
	uint32_t thread, name; /* in the follower's tables */
	uint32_t file;	       /* for maps_path; NO_ID unless it is a user file's code */
	uint8_t ending;	       /* enum cs_ending */
	uint8_t join;	       /* enum etm_join, to this CPU's last step */
	uint8_t last_size;     /* of its last instruction, if that is a branch */
	bool is_entry;	       /* it starts where its function does */
	bool ends_in_branch;
	bool follows_loss; /* this CPU dropped trace since the thread's last step on it */
	bool is_in_time;   /* the filter's times select it */
};

/* Start one with its first five members. */
struct etm_follower {
	const struct etm_sideband *sideband;
	const struct cs_flow_library *library;
	const struct task_filter *filter;

	/* Steps outside the filter's times come too, so that stacks can be known inside them. */
	void (*step)(void *context, const struct etm_track *track, const struct etm_step *step);
	void *context;

	TABLE(struct etm_name) names; /* the strings belong to the pass */
	TABLE(struct etm_followed_thread) threads;
	uint64_t packets;
	uint64_t instructions, branches, followed_branches; /* of what the filter selects */

	/* Private. */
	struct etm_walk walk;
	VEC(struct lane *) lanes; /* by the index of the source */
	TABLE(struct code_place) places;
	uint64_t failures;
	struct error *err;
};

int etm_follow(struct etm_follower *follower, struct error *err);
void etm_follower_fini(struct etm_follower *follower);

/* The code that was most often reached and could not be read, or NULL. */
const char *etm_most_missed(const struct etm_follower *follower);

#endif
