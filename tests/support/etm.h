/*
 * Writes ETMv4 trace, and the records that carry it in a scenario. It shares no code with the
 * decoder. The units are a Neoverse N1's, and CPU n has the trace ID 0x10 + 2n.
 */
#ifndef TESTS_SUPPORT_ETM_H
#define TESTS_SUPPORT_ETM_H

#include "tests/support/scenario.h"

/* Bits of TRCCONFIGR. */
enum {
	ETM_CONTEXT_ID = 1 << 6,
	ETM_TIMESTAMPS = 1 << 11,
	ETM_TID_IN_VMID = 1 << 7 | 1 << 15,
};

/* Flags of an AUX record. */
enum {
	AUX_TRUNCATED = 0x1,
	AUX_OVERWRITE = 0x2,
	AUX_COLLISION = 0x8,
	AUX_RAW = 0x100
};

#define ETM_EVENT "cs_etm//"
#define ETM_PMU_TYPE 8
#define ETM_ID_OF(cpu) (0x10 + 2 * (cpu))

struct etm_setup {
	uint32_t config;
	bool converts; /* a timestamp is a time in ns */
	bool per_task; /* the trace follows a workload, not the CPUs */
	bool snapshot;
	uint32_t speculation; /* the most branches that a unit traces before it is sure of them */
};

/* The event, and the start of an AUXTRACE_INFO record of some kind, for put_u64 to continue. */
struct scenario_event *emit_auxtrace_info(struct scenario *s, uint32_t kind);

/* All that a recorder writes first, for s->cpus units. */
void emit_coresight(struct scenario *s, struct etm_setup setup);

/* Of the current CPU and task. */
void emit_aux(struct scenario *s, uint64_t time, uint64_t offset, uint64_t size, uint64_t flags);
void emit_itrace_start(struct scenario *s, uint64_t time, int32_t pid, int32_t tid);
void emit_hw_id(struct scenario *s, uint64_t time, uint32_t sink, uint8_t trace_id);

/* An AUX record and its bytes, at `*offset` in the buffer, which it advances. Empties `trace`. */
void emit_slice(struct scenario *s, uint64_t time, uint64_t *offset, struct bytes *trace,
		uint64_t flags);

/*
 * For a little-endian story with one AUXTRACE record: the capture, with the index that perf needs
 * to find that record, whose offset is also put in `*auxtrace`. Release it with bytes_fini.
 */
struct bytes encode_indexed(struct scenario *s, size_t *auxtrace);

/*
 * Packets.
 */
#define ETM_NO_TID (-1)

void etm_sync(struct bytes *b); /* A-sync and Trace Info */
void etm_trace_on(struct bytes *b);
void etm_overflow(struct bytes *b);
void etm_timestamp(struct bytes *b, uint64_t value);
void etm_exception(struct bytes *b, unsigned type, uint64_t return_address);

/* The tid goes into both the context ID and the VMID. */
void etm_context(struct bytes *b, unsigned level, int64_t tid);
void etm_address(struct bytes *b, uint64_t address);
void etm_short_address(struct bytes *b, uint64_t address); /* its low 17 bits */

/* Such as "EEN": a packet for each branch, taken or not. */
void etm_atoms(struct bytes *b, const char *atoms);

/* Adds a source's bytes to `frames` as whole frames, and empties `trace`. */
void etm_frames(struct bytes *frames, uint8_t trace_id, struct bytes *trace);

#endif
