/*
 * Counts the records in one part of a capture, such as a segment or a file. The counts of all parts
 * add up to the reader_stats. A zeroed struct has counted nothing.
 */
#ifndef FORMATS_PERF_SORTING_RECORD_COUNTS_H
#define FORMATS_PERF_SORTING_RECORD_COUNTS_H

#include "formats/perf/container/capture.h"
#include "formats/perf/records/reader_stats.h"

struct type_count {
	uint32_t key;
	uint64_t count;
};

struct ring_loss {
	int32_t key;
	struct perf_cpu_loss loss;
};

struct record_counts {
	TABLE(struct type_count) types; /* but for sound samples */
	VEC(uint64_t) samples;		/* by event; only in the sum of all */
	uint64_t first_ns, last_ns;

	TABLE(struct ring_loss) rings;
	uint64_t lost_in_hardware, lost_by_closing_totals;

	uint64_t bad_records, first_bad_offset;
	uint64_t misshapen_records;
	VEC(uint8_t) build_ids; /* the HEADER_BUILD_ID records after the pipe header, end to end */
	bool compressed;
	struct notes damage;
};

void record_counts_fini(struct record_counts *counts);

/* Counts a record that is not a sound sample. */
void record_counts_note(struct record_counts *counts, const struct capture *capture,
			const struct perf_record *record, bool sound);

/* `part` comes later in the capture than what `sum` has. */
void record_counts_add(struct record_counts *sum, const struct record_counts *part);

/* For the counts of one whole file: completes the notes of its damage. */
void record_counts_name_file(struct record_counts *counts, const char *name);

/* Fills in all of an empty stats but for out_of_order. */
void record_counts_report(const struct record_counts *counts, const struct capture *capture,
			  struct reader_stats *stats);
void reader_stats_fini(struct reader_stats *stats);

#endif
