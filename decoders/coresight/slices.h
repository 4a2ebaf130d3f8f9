/*
 * Finds the slices of a capture's trace. A slice is the trace that a sink (the hardware that stores
 * trace) collected between being started and stopped.
 *
 * Two kinds of record are matched up. The kernel writes an AUX record for each such run, giving its
 * range in the endless byte stream of the AUX buffer. The recorder saves ranges of that stream in
 * AUXTRACE records, here called chunks. Either record can be missing, and either can come first.
 */
#ifndef DECODERS_CORESIGHT_SLICES_H
#define DECODERS_CORESIGHT_SLICES_H

#include "formats/base/row_table.h"
#include "formats/perf/records/sideband.h"

enum cs_format {
	CS_FORMAT_FRAMES,
	CS_FORMAT_RAW
};

/* A range of one buffer's stream. */
struct cs_range {
	int32_t buffer; /* a CPU, or in a per-thread recording a tid */
	uint64_t start, end;
};

struct cs_chunk {
	struct cs_range range;
	uint64_t payload; /* where the reader finds range.start */
};

/* Trace without a hole, which decodes by itself. */
struct cs_slice {
	_Alignas(8) struct cs_range range;
	size_t chunk; /* the one that holds range.start; the rest is in those that follow */

	/* From the AUX record. With a shared sink these do not say whose trace it is. */
	uint32_t number; /* in the order of feeding; if it is missing, that of the buffer's next */
	int32_t cpu;
	uint64_t time_ns; /* the trace ends before this; 0 if unknown */
	uint8_t format;	  /* enum cs_format, unless it is newer than we know */
	bool is_lossy;	  /* the sink says that it lost trace next to it, or may have */
};

struct cs_slice_tally {
	uint64_t truncated;	 /* AUX records that say that trace was lost */
	uint64_t collided;	 /* others, after which a TRBE paused and may have lost some */
	uint64_t missing_bytes;	 /* described by an AUX record, and not saved */
	uint64_t orphan_bytes;	 /* saved, with no AUX record; they are decoded all the same */
	uint64_t repeated_bytes; /* described twice; they are decoded once */
};

/* A zeroed one is empty. There can be a slice for every switch, so they are kept in a file. */
struct cs_slices {
	struct row_table slices; /* after cs_slices_finish: in the order of their AUX records */
	VEC(struct cs_chunk) chunks;
	struct cs_slice_tally tally;
	bool per_thread; /* each buffer follows one thread from CPU to CPU */
	bool snapshot;

	struct spill spill;

	/* Private. */
	struct row_table runs;
	uint32_t run_count;
};

void cs_slices_fini(struct cs_slices *slices);

void cs_slices_add_run(struct cs_slices *slices, const struct perf_record *record,
		       const struct perf_aux *aux);
void cs_slices_add_chunk(struct cs_slices *slices, const struct perf_auxtrace *auxtrace);
void cs_slices_finish(struct cs_slices *slices);

/* Takes a scan of `slices`. A slice is valid until the next call; NULL is the end. */
static inline const struct cs_slice *cs_slices_next(struct row_scan *scan)
{
	return row_scan_next(scan, sizeof(struct cs_slice));
}

#endif
