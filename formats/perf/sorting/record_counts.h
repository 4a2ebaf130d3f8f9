/* Counts what a walk over one file meets. The counts of all files add up to the reader's stats. */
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

struct census {
	TABLE(struct type_count) types; /* but for sound samples */
	uint64_t *samples;		/* by event */
	uint64_t pairs;
	uint64_t first_ns, last_ns;

	TABLE(struct ring_loss) rings;
	uint64_t lost_in_hardware, lost_by_closing_totals;

	uint64_t bad_records, first_bad_offset;
	uint64_t misshapen_records;
	VEC(uint8_t) build_ids; /* the HEADER_BUILD_ID records after the pipe header, end to end */
	bool compressed;
	struct notes damage;
};

void census_init(struct census *census, const struct capture *capture);
void census_fini(struct census *census);

/* Counts a record that is not a sound sample. */
void census_count(struct census *census, const struct capture *capture,
		  const struct perf_record *record, bool sound);

/* `name` is that of the file that `part` counted. */
void census_add(struct census *sum, const struct census *part, const struct capture *capture,
		const char *name);

/* Fills in all of an empty stats but for out_of_order. */
void census_stats(const struct census *census, const struct capture *capture,
		  struct reader_stats *stats);
void reader_stats_fini(struct reader_stats *stats);

#endif
