/* What a capture says about itself: its events, its machine and its tracepoint formats. */
#ifndef FORMATS_PERF_RECORDS_META_H
#define FORMATS_PERF_RECORDS_META_H

#include "formats/base/vec.h"
#include "formats/perf/records/abi.h"

/* The fields of perf_event_attr that a reader needs, in the host's byte order. */
struct perf_attr {
	uint32_t type, size;
	uint64_t config, config1, config2;
	uint64_t sample_period, sample_type, read_format;
	uint64_t flags; /* PERF_ATTR_* */
	uint64_t branch_sample_type, sample_regs_user, sample_regs_intr;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint16_t sample_max_stack;
};

/* A field of a tracepoint's payload. */
struct trace_field {
	const char *name;
	uint32_t offset, size;
	enum {
		TRACE_FIELD_NUMBER,
		TRACE_FIELD_ARRAY,    /* in place; text if is_text */
		TRACE_FIELD_DATA_LOC, /* a u32 that locates the bytes from the payload's start */
		TRACE_FIELD_REL_LOC,  /* the same, from the end of the field */
	} kind;
	bool is_signed, is_text, is_pointer;
};

struct trace_format {
	const char *system, *name;
	uint64_t id;
	VEC(struct trace_field) fields; /* the common_ ones too */
	const char *print_format;	/* the text after "print fmt: ", or NULL */
	bool inferred;			/* worked out from payloads, as the file has no formats */
};

struct perf_event {
	uint32_t index; /* in perf_meta.events */
	/* "system:name" for every tracepoint with a format; never NULL. */
	const char *name;
	struct perf_attr attr;
	uint64_t file_offset;		   /* of the attr */
	const struct trace_format *format; /* NULL unless it is a tracepoint with a known format */
};

static inline bool perf_event_lacks_format(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && !event->format;
}

/* With PERF_SAMPLE_PERIOD and no frequency, the kernel records every hit of a tracepoint. */
static inline bool perf_event_is_sampled(const struct perf_event *event)
{
	return event->attr.flags & PERF_ATTR_FREQ ||
	       (event->attr.sample_period > 1 && !(event->attr.sample_type & PERF_SAMPLE_PERIOD));
}

#define BUILD_ID_MAX 20

struct build_id {
	uint8_t size; /* 0 when unknown */
	uint8_t bytes[BUILD_ID_MAX];
};

struct perf_build_id {
	const char *path;
	struct build_id id;
	uint16_t cpumode; /* PERF_CPUMODE_* */
};

struct perf_pmu {
	uint32_t type;
	const char *name;
};

/* What the recorder was told to watch, by the id index and the command line. */
struct perf_target {
	enum perf_scope {
		SCOPE_UNKNOWN,
		SCOPE_SYSTEM, /* every task on the recorded CPUs */
		SCOPE_TASKS,
	} scope;
	bool has_thread_rings; /* a ring for each thread, not for each CPU */
	VEC(bool) cpus;	       /* which were recorded; empty if that is not known */
	uint64_t
		first_id; /* the least of the events' ids, which the kernel never gives out twice */
	uint32_t cpu_count; /* of those */
	bool omits_cpus;

	uint64_t delay_ns;		       /* before the events were first turned on */
	uint64_t pauses_ns, shortest_pause_ns; /* between the ranges of -D */
	bool is_controlled;		       /* --control may have turned them off */
	size_t workload;		       /* its first word in the command line, or 0 */
};

#define PERF_ATTACHMENT_MAGIC 0x184D2A5C

/* A string is NULL, and a number 0, when the capture does not say. */
struct perf_meta {
	const char *name; /* the capture as messages call it */
	bool swap;	  /* the writer's byte order is not the host's */
	bool is_pipe, is_directory, is_simpleperf;

	/* An event stays where it is while the reader is open. */
	VEC(struct perf_event *) events;

	const char *hostname, *os_release, *perf_version, *arch, *cpu_description;
	uint32_t cpus_available, cpus_online;
	uint64_t total_memory_kb;
	VEC(const char *) command_line;
	struct perf_target target;
	VEC(struct perf_pmu) pmus;
	VEC(struct perf_build_id) build_ids; /* from the BUILD_ID feature and its records */

	/* CLOCK_DATA: one moment on the wall clock and on the capture's clock. */
	struct {
		bool known;
		uint32_t clockid;
		uint64_t wall_ns, capture_ns;
	} clock;

	/* The payload of a zstd skippable frame of PERF_ATTACHMENT_MAGIC that starts the file. */
	struct {
		const uint8_t *bytes;
		size_t size;
	} attachment;
};

/* The first event of this name, such as "lock:contention_begin", or NULL. */
const struct perf_event *perf_meta_event(const struct perf_meta *meta, const char *name);

/* NULL if the format has no such field, or is NULL itself. */
const struct trace_field *trace_format_field(const struct trace_format *format, const char *name);

#endif
