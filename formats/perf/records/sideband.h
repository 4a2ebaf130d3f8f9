/*
 * Decodes the records that are not samples, such as COMM, MMAP and SWITCH. These functions cannot
 * fail, because the reader never hands out a record that is too short for its type. Their results
 * point into the record.
 */
#ifndef FORMATS_PERF_RECORDS_SIDEBAND_H
#define FORMATS_PERF_RECORDS_SIDEBAND_H

#include "formats/perf/records/record.h"

/* Arbitrary bytes, without a NUL among or after them. */
struct perf_text {
	const char *bytes;
	size_t length;
};

struct perf_comm {
	int32_t pid, tid;
	struct perf_text name;
	bool exec;
};

/* FORK and EXIT */
struct perf_task {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time_ns;
};

/* MMAP and MMAP2 */
struct perf_mmap {
	int32_t pid, tid;
	uint64_t start, length, page_offset;
	struct perf_text path;
	struct build_id build_id;
	uint64_t inode; /* 0 if unknown; a build id takes its place */
	bool executable;
};

/* SWITCH and SWITCH_CPU_WIDE. Only the second knows the other task. */
struct perf_switch {
	bool out, preempted;
	int32_t other_pid, other_tid;
};

struct perf_itrace_start {
	int32_t pid, tid;
};

struct perf_ksymbol {
	uint64_t address;
	uint32_t length;
	bool removed;
	struct perf_text name;
};

struct perf_cgroup {
	uint64_t id;
	struct perf_text path;
};

struct perf_deferred_chain {
	uint64_t cookie;
	struct cursor frames; /* u64 user addresses */
};

struct perf_aux {
	uint64_t offset, size, flags;
};

/* The trace itself is fetched with perf_reader_read_aux. */
struct perf_auxtrace {
	uint64_t size, offset, reference;
	uint32_t index;
	int32_t tid, cpu;
	uint64_t payload; /* where the reader finds the trace */
};

struct perf_auxtrace_info {
	uint32_t kind;
	struct cursor words;
};

struct perf_time_conv {
	uint64_t shift, mult, zero, cycles, mask;
	bool has_zero, is_short;
};

struct perf_comm perf_comm_of(const struct perf_meta *meta, const struct perf_record *record);
struct perf_task perf_task_of(const struct perf_meta *meta, const struct perf_record *record);
struct perf_mmap perf_mmap_of(const struct perf_meta *meta, const struct perf_record *record);
struct perf_itrace_start perf_itrace_start_of(const struct perf_meta *meta,
					      const struct perf_record *record);
struct perf_ksymbol perf_ksymbol_of(const struct perf_meta *meta, const struct perf_record *record);
struct perf_cgroup perf_cgroup_of(const struct perf_meta *meta, const struct perf_record *record);
struct perf_deferred_chain perf_deferred_chain_of(const struct perf_meta *meta,
						  const struct perf_record *record);
struct perf_aux perf_aux_of(const struct perf_meta *meta, const struct perf_record *record);
struct perf_auxtrace perf_auxtrace_of(const struct perf_meta *meta,
				      const struct perf_record *record);
struct perf_auxtrace_info perf_auxtrace_info_of(const struct perf_meta *meta,
						const struct perf_record *record);
struct perf_time_conv perf_time_conv_of(const struct perf_meta *meta,
					const struct perf_record *record);

/* The count of LOST or LOST_SAMPLES. */
uint64_t perf_lost_count_of(const struct perf_meta *meta, const struct perf_record *record);

/* The word of AUX_OUTPUT_HW_ID. */
uint64_t perf_hw_id_of(const struct perf_meta *meta, const struct perf_record *record);

static inline bool perf_is_switch(const struct perf_record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static ALWAYS_INLINE struct perf_switch perf_switch_of(const struct perf_record *record, bool swap)
{
	bool wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;

	return (struct perf_switch){
		.out = record->misc & PERF_MISC_SWITCH_OUT,
		.preempted = record->misc & PERF_MISC_SWITCH_OUT_PREEMPT,
		.other_pid = wide ? (int32_t)load_u32(record->bytes + 8, swap) : TID_UNKNOWN,
		.other_tid = wide ? (int32_t)load_u32(record->bytes + 12, swap) : TID_UNKNOWN,
	};
}

#endif
