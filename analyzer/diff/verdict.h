/*
 * Decides which rows of a comparison got worse or better. It uses a row's wait time in each
 * recording, and in each time slice of a recording. It also uses the row's longest wait in each
 * recording, which is called the tail. This module knows nothing about locks, so it can be tested
 * on simulated runs. plockan-diff(1) describes the method.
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
	DOUBT_UNDECIDED, /* as noise, but the change is too large to let pass */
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
	double min_change;     /* the greater side over the lesser, less 1 */
	double min_share;      /* of all the wait on the side that has more */
	uint64_t min_time_ns;  /* on the comparison's basis */
	uint64_t min_stall_ns; /* the least change of the tail */
	double work;	       /* the mean amount in a recording, if that is the basis; else 0 */
	double alpha;	       /* the chance of any false verdict that is accepted */
};

#define MIN_TIME_DEFAULT_NS (5 * NS_PER_MS)
#define MIN_TIME_UNSET UINT64_MAX

/* Every threshold left to its default. */
#define THRESHOLDS_UNSET                                                                           \
	{                                                                                          \
		.min_change = -1, .min_share = -1, .min_time_ns = MIN_TIME_UNSET,                  \
		.min_stall_ns = MIN_TIME_DEFAULT_NS, .alpha = -1                                   \
	}

enum method method_for(size_t runs_before, size_t runs_after);
struct thresholds thresholds_for(const struct thresholds *given, enum method method);

/* A row in one recording, on the comparison's basis. */
struct observation {
	double value;
	double block_variance; /* of `value`, by the spread of long blocks */
	double step_variance;  /* the same, by the steps from each slice to the next */
	double longest_ns;     /* not on the basis */
};

/* `divisor` takes the recording's times to the basis. */
struct observation observe(const double slice_ns[SLICES], double divisor);

/* A row on one side. It did not wait in the runs that have no observation. */
struct sample {
	const struct observation *seen;
	size_t seen_count, runs;
};

/* What a row is judged by. */
enum aspect {
	ASPECT_TOTAL,
	ASPECT_TAIL,
	ASPECTS,
};

/* "total" or "tail". */
const char *aspect_name(enum aspect aspect);

/* One aspect of a row. */
struct test {
	enum verdict_kind verdict;
	enum doubt doubt;
	double mean[SIDES];
	bool tested;
	bool is_large;	   /* it passes the thresholds, and one side is several times the other */
	double p_value;	   /* corrected for the number of rows; NAN if it was not tested */
	double separation; /* of the sides, in standard deviations between runs */
	unsigned runs_needed; /* for each side, if it is DOUBT_UNDECIDED */
};

/* runs_needed goes no higher. */
#define RUNS_NEEDED_MAX 100

struct judgement {
	enum verdict_kind verdict;
	enum doubt doubt;
	enum aspect aspect; /* that gave those two */
	enum method method;
	size_t fewer_runs; /* of the two sides */
	double share;	   /* of the change, as min_share measures it */
	struct test tests[ASPECTS];
};

static inline bool test_rises(const struct test *test)
{
	return test->mean[AFTER] > test->mean[BEFORE];
}

/* An aspect that rose by much and got no verdict, in a row that is not worse; or NULL. */
const struct test *undecided_rise(const struct judgement *row);

/* Whether a change is big enough to matter: DOUBT_NONE, or the threshold that it misses. */
enum doubt doubt_of_size(const double mean[SIDES], double all_wait,
			 const struct thresholds *thresholds);

/* The first step, for each row. `all_wait` is the greater side's mean over all rows. */
struct judgement judge_row(const struct sample samples[SIDES], double all_wait,
			   const struct thresholds *given);

/* The second step, which corrects for their number and gives the verdicts. */
void judge_together(struct judgement *const *rows, size_t count, const struct thresholds *given);

#endif
