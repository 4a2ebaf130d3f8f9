/* One record of a capture, in place, with the fields that nearly every reader wants found. */
#ifndef FORMATS_PERF_RECORDS_RECORD_H
#define FORMATS_PERF_RECORDS_RECORD_H

#include "formats/base/cursor.h"
#include "formats/perf/records/meta.h"

/* CPU numbers are below this; a record with a greater one is damaged. */
#define PERF_MAX_CPUS 65536
#define CPU_UNKNOWN (-1)

/* A pid or tid that the record does not carry. The kernel gives a reaped task the same value. */
#define TID_UNKNOWN (-1)

#define PERF_NO_EVENT UINT16_MAX

#define PERF_RECORD_HEADER_SIZE 8

/* Samples that the reader was asked to fold into one record; see pairs.h. No file has this type. */
#define PERF_RECORD_PAIRS (UINT16_MAX + 1)

struct perf_record {
	union {
		const uint8_t *bytes; /* from its header on, in the writer's byte order */
		const struct pair *pairs;
	};
	uint64_t time_ns;     /* 0 when it has none, or was made up by the recorder */
	uint64_t file_offset; /* of the record, or of the compressed record that it came from */
	uint32_t type, size;
	int32_t pid, tid, cpu; /* from the sample or the trailer */
	uint16_t misc;
	uint16_t event; /* index in perf_meta.events, or PERF_NO_EVENT */

	union {
		/* In a sample: checked to lie inside it. The counts are 0 where it has none. */
		struct {
			uint16_t chain_offset, chain_depth;
			uint16_t raw_offset, raw_size;
		};
		uint32_t pair_count;
	};
};

/* No record has this time. */
#define TIME_NEVER UINT64_MAX

/* The earlier of two times, where 0 is none. */
static inline uint64_t earliest_time(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns && (!b_ns || a_ns < b_ns) ? a_ns : b_ns;
}

/* The name without PERF_RECORD_, or NULL for a type that is not known. */
const char *perf_record_type_name(uint32_t type);

/* The bytes of sample_id fields that end the other records of this event. */
size_t perf_trailer_size(const struct perf_attr *attr);

/* The sample fields that struct perf_record does not hold. Those not recorded are 0 or empty. */
struct perf_sample {
	uint64_t ip, addr, id, period, weight, data_src, phys_addr, cgroup;
	uint64_t user_regs_abi;
	struct cursor user_regs;  /* a u64 for each bit of attr.sample_regs_user */
	struct cursor user_stack; /* the bytes that were really copied */
};

int perf_sample_parse(const struct perf_meta *meta, const struct perf_record *record,
		      struct perf_sample *sample, struct error *err);

#endif
