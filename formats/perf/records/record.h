/*
 * struct perf_record points at the bytes of one record, and has its common fields decoded, such as
 * time, task and CPU. struct perf_item is the fixed-size entry that the reader sorts and hands out
 * for a record.
 */
#ifndef FORMATS_PERF_RECORDS_RECORD_H
#define FORMATS_PERF_RECORDS_RECORD_H

#include "formats/base/cursor.h"
#include "formats/perf/records/meta.h"

/* CPU numbers are below this; a record with a greater one is damaged. */
#define PERF_MAX_CPUS 32768
#define CPU_UNKNOWN (-1)

/* A pid or tid that the record does not carry. The kernel gives a reaped task the same value. */
#define TID_UNKNOWN (-1)

#define PERF_NO_EVENT UINT16_MAX

#define PERF_RECORD_HEADER_SIZE 8

struct perf_record {
	const uint8_t *bytes; /* from its header on, in the writer's byte order */
	uint64_t time_ns;     /* 0 when it has none, or was made up by the recorder */
	uint64_t file_offset; /* of the record, or of the compressed record that it came from */
	uint32_t type, size;
	int32_t pid, tid, cpu; /* from the sample or the trailer */
	uint16_t misc;
	uint16_t event; /* index in perf_meta.events, or PERF_NO_EVENT */

	/* In a sample: checked to lie inside it. The counts are 0 where it has none. */
	uint16_t chain_offset, chain_depth;
	uint16_t raw_offset, raw_size;
};

/* No record has this time. */
#define TIME_NEVER UINT64_MAX

/*
 * What is sorted and handed out. A decoder may turn a record into an item of a kind of its own, and
 * then has all but the time to itself. Any other item points at the whole record.
 */
struct __attribute__((may_alias)) perf_item {
	uint64_t time_ns;
	uint8_t kind;  /* one of the PERF_ITEM_ values, or the decoder's */
	bool is_early; /* it is one of the first PERF_EARLY_SAMPLES of the capture */
	int16_t cpu;
	int32_t pid, tid;
	uint32_t rest;
	union {
		const struct perf_record *record;
		uint64_t offset; /* stands for `record` while that can move */
	};
};

/* Copies the time, the CPU and the task. */
static ALWAYS_INLINE void item_start(struct perf_item *item, const struct perf_record *record)
{
	item->time_ns = record->time_ns;
	item->cpu = (int16_t)record->cpu;
	item->pid = record->pid;
	item->tid = record->tid;
}

#define PERF_ITEM_RECORD 0
#define PERF_ITEM_GAP 1

/* Stands for the CPUs of which a capture has no record at all. */
#define CPU_UNSEEN (-2)

/* An item that says that records after its time are missing. It has the layout of the others. */
struct __attribute__((may_alias)) perf_gap {
	uint64_t start_ns;
	uint8_t kind; /* PERF_ITEM_GAP */
	enum perf_gap_cause {
		GAP_LOST,
		GAP_OVERWRITTEN,
		GAP_CUT,
	} cause;
	int32_t cpu;	 /* CPU_UNKNOWN if it may be any, or CPU_UNSEEN */
	uint64_t end_ns; /* TIME_NEVER if they never resume */
};

/* So many samples are always handed out whole. A directory's files share them equally. */
#define PERF_EARLY_SAMPLES 4096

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

/* The id of a sample's cgroup; 0 if it has none. */
uint64_t perf_sample_cgroup(const struct perf_meta *meta, const struct perf_record *record);

/* A register of a 64-bit task, by its bit in attr.sample_regs_user. False if the sample lacks it.
 */
bool perf_sample_user_register(const struct perf_meta *meta, const struct perf_record *record,
			       uint64_t bit, uint64_t *value);

#endif
