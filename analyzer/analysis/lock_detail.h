/*
 * Computes the figures of `plockan show` that need individual waits, because a profile's sums
 * cannot give them. They include an exact histogram, the waiting over time, and the longest waits.
 */
#ifndef ANALYZER_ANALYSIS_LOCK_DETAIL_H
#define ANALYZER_ANALYSIS_LOCK_DETAIL_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/analysis/periods.h"
#include "analyzer/modules/holders/single_waits.h"
#include "analyzer/query/rows.h"

/* Lengths from 0, 1, 3, 10, 30 ns and so on, up to the next. */
#define LENGTH_BANDS 40
uint64_t length_band_start_ns(size_t band);

struct tally {
	uint64_t count, total_ns;
};

struct failure {
	int32_t key; /* what the attempt returned */
	struct tally tally;
};

/* Of the waits that count. */
struct lock_detail {
	struct tally bands[LENGTH_BANDS];
	struct periods timeline;
	TABLE(struct failure) failures;
	struct worst_waits worst; /* set up and watching before the pass */

	/* The same waits with a group for each thread. All else in it is the analysis's. */
	struct profile by_thread;
};

/* After a run with query.keeps_waits. `with_stacks` keeps the stacks in by_thread apart. */
void lock_detail_build(struct lock_detail *detail, const struct analysis *analysis,
		       const struct rows *all, bool with_stacks);
void lock_detail_fini(struct lock_detail *detail);

#endif
