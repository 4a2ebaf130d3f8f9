/*
 * Decides which rows of a comparison changed, from their wait time in each recording and in each
 * slice of it. It knows nothing of locks, so simulated runs can be put through it. The method is
 * described in plockan-diff(1).
 */
#ifndef ANALYZER_DIFF_VERDICT_H
#define ANALYZER_DIFF_VERDICT_H

#include "analyzer/summary/summary.h"

enum side {
	BEFORE,
	AFTER,
	SIDES,
};

enum verdict_kind {
	VERDICT_NO_EVIDENCE,
	VERDICT_WORSE,
	VERDICT_BETTER,
};

/* Why there is no evidence. */
enum doubt {
	DOUBT_NONE,
	DOUBT_SMALL_CHANGE,
	DOUBT_SMALL_SHARE,
	DOUBT_SMALL_TIME,
	DOUBT_NOISE,
	DOUBT_ONE_SIDED, /* its host was recorded on one side only */
	DOUBT_BLIND,	 /* the blind spots of the lesser side could hide the difference */
};

enum method {
	METHOD_BLOCKS, /* too few recordings to see the noise between runs */
	METHOD_RUNS,
};

/* "worse", "better" or "no-evidence"; "small-change" and so on, or NULL; "blocks" or "runs". */
const char *verdict_name(enum verdict_kind kind);
const char *doubt_name(enum doubt doubt);
const char *method_name(enum method method);

struct thresholds {
	double min_change;    /* the greater side over the lesser, less 1 */
	double min_share;     /* of all the wait on the side that has more */
	uint64_t min_time_ns; /* on the comparison's basis */
	double alpha;	      /* the chance of any false verdict that is accepted */
};

/* Every threshold left to the method's default. */
#define THRESHOLDS_UNSET                                                                           \
	{                                                                                          \
		.min_change = -1, .min_share = -1, .alpha = -1                                     \
	}

enum method method_for(size_t runs_before, size_t runs_after);
struct thresholds thresholds_for(const struct thresholds *given, enum method method);

/* A row in one recording, on the comparison's basis. */
struct observation {
	double value;
	double block_variance; /* of `value`, by the spread of long blocks */
	double step_variance;  /* the same, by the steps from each slice to the next */
};

/* `divisor` takes the recording's times to the basis. */
struct observation observe(const double slice_ns[SLICES], double divisor);

/* A row on one side. It did not wait in the runs that have no observation. */
struct sample {
	const struct observation *seen;
	size_t seen_count, runs;
};

struct judgement {
	enum verdict_kind verdict;
	enum doubt doubt;
	enum method method;
	bool tested;
	double mean[SIDES];
	double share;	/* of the change, as min_share measures it */
	double p_value; /* corrected for the number of rows; NAN if it was not tested */
};

/* Whether a change is big enough to matter: DOUBT_NONE, or the threshold that it misses. */
enum doubt doubt_of_size(const double mean[SIDES], double all_wait,
			 const struct thresholds *thresholds);

/* The first step, for each row. `all_wait` is the greater side's mean over all rows. */
struct judgement judge_row(const struct sample samples[SIDES], double all_wait,
			   const struct thresholds *given);

/* The second step, which corrects for their number and gives the verdicts. */
void judge_together(struct judgement *const *rows, size_t count, const struct thresholds *given);

#endif
