/*
 * Collects what a capture's records say about its hardware trace: the trace units, where the trace
 * is in the file, which CPU has which trace ID, and how timestamps convert to perf's clock. Any of
 * these records may come last in the file, so feed all records before decoding any trace.
 */
#ifndef DECODERS_CORESIGHT_TRACE_H
#define DECODERS_CORESIGHT_TRACE_H

#include "decoders/coresight/metadata.h"
#include "decoders/coresight/slices.h"
#include "formats/base/notes.h"
#include "formats/base/table.h"

enum cs_clock {
	CS_CLOCK_NONE,	    /* the trace has no timestamps */
	CS_CLOCK_UNRELATED, /* they order the trace, but are not known to count perf's time */
	CS_CLOCK_CONVERTS,
};

/* A zeroed one is empty. */
struct cs_trace {
	/* Such as "CoreSight" or "Intel PT"; NULL if the capture has no hardware trace. */
	const char *kind;
	bool is_coresight;
	bool is_readable; /* it is CoreSight and its metadata makes sense; else see `problem` */
	struct error problem;
	uint64_t saved_bytes;

	struct cs_metadata metadata;
	struct cs_slices slices;
	enum cs_clock clock;
	const char *why_unrelated; /* for CS_CLOCK_UNRELATED */
	struct notes warnings;

	/* The rest is private. */
	struct perf_time_conv time_conv;
	bool has_time_conv;
	VEC(struct cs_hardware_id) hardware_ids;
	TABLE(struct cs_cpu_entry) cpus;
	TABLE(struct cs_route) routes;
};

void cs_trace_fini(struct cs_trace *trace);

/* Takes any record, in time order where there is one. */
void cs_trace_feed(struct cs_trace *trace, const struct perf_meta *meta,
		   const struct perf_record *record);
void cs_trace_finish(struct cs_trace *trace, const struct perf_meta *meta);

/* The index of a CPU in metadata.cpus, or NO_ID. */
uint32_t cs_trace_find_cpu(const struct cs_trace *trace, int32_t cpu);

/*
 * The index in metadata.cpus of the CPU that uses a trace ID, in a slice that `slice_cpu` ended; or
 * NO_ID. If several may, it is the first of them and `*ambiguous` is set.
 */
uint32_t cs_trace_route(const struct cs_trace *trace, int32_t slice_cpu, uint8_t trace_id,
			bool *ambiguous);

/* A timestamp on perf's clock. Only for CS_CLOCK_CONVERTS. */
uint64_t cs_trace_ns(const struct cs_trace *trace, uint64_t timestamp);

#endif
