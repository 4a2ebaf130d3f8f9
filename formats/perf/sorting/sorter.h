/*
 * Puts a capture's items in time order, in bounded memory. The sorter takes segments until it knows
 * that nothing older than some time is still to come. It then merges what it holds up to that time,
 * and takes more segments. Items that do not fit in memory meanwhile go to a temporary file. The
 * order depends only on the capture.
 */
#ifndef FORMATS_PERF_SORTING_SORTER_H
#define FORMATS_PERF_SORTING_SORTER_H

#include "formats/perf/sorting/segment.h"

struct sorter;

/* With `gives_gaps`, a struct perf_gap follows the last item before any that are missing. */
struct sorter *sorter_new(const struct capture *capture, size_t memory, bool file_order,
			  bool gives_gaps);
void sorter_free(struct sorter *sorter);

/* The next items in order. A zeroed batch is empty. */
struct sorted_batch {
	VEC(struct perf_item) items;
	struct segment *spent; /* no later batch points into these */
	size_t spent_count;
	uint64_t file_bytes; /* read so far */
};

#define SORTER_FULL (-1)
#define SORTER_ENDED (-2)

/* Adds to a batch. Returns one of the above, or else the part whose next segment it needs. */
int sorter_fill(struct sorter *sorter, struct sorted_batch *batch);

/* Takes over the segment that was asked for. NULL says that the part has no more. */
void sorter_add(struct sorter *sorter, struct segment *segment, struct sorted_batch *batch);

/* The sum of the counts of a part's segments so far. */
struct record_counts *sorter_counts(struct sorter *sorter, size_t part);

/* Fills in out_of_order, and warns if spilling failed. */
void sorter_report(const struct sorter *sorter, struct reader_stats *stats);

#endif
