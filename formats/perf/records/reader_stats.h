/*
 * The totals from reading a capture: its record counts, its time span, its losses and its damage.
 */
#ifndef FORMATS_PERF_RECORDS_READER_STATS_H
#define FORMATS_PERF_RECORDS_READER_STATS_H

#include "formats/base/notes.h"
#include "formats/perf/records/record.h"

struct perf_record_count {
	uint32_t type;
	uint64_t count;
};

/* One CPU's LOST records. */
struct perf_cpu_loss {
	int32_t cpu;
	uint64_t gaps, records;
	uint64_t first_ns, last_ns;
};

/* It is complete once perf_reader_next has returned 0. */
struct reader_stats {
	VEC(struct perf_record_count) records; /* after decompression, by rising type */
	VEC(uint64_t) samples;		       /* by event index */
	uint64_t first_ns, last_ns;	       /* of the timed records; 0 when there are none */

	uint64_t lost; /* records, by LOST and LOST_SAMPLES together, each loss counted once */
	VEC(struct perf_cpu_loss) loss; /* by rising CPU */

	uint64_t out_of_order; /* came too late to be put in their place */
	uint64_t unknown_records, unknown_features, longer_attrs; /* newer than we know */
	uint64_t bad_records;					  /* stepped over as damaged */
	bool compressed;
	bool damaged;	       /* part of the capture is missing or unreadable */
	struct notes warnings; /* the damage and what was inferred, with file and place; not loss */
};

#endif
