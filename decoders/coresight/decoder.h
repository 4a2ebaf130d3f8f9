/*
 * Decodes all of a capture's CoreSight trace into packets, and hands each CPU's packets to a
 * listener. It reads the slices of trace (see slices.h) a block at a time.
 */
#ifndef DECODERS_CORESIGHT_DECODER_H
#define DECODERS_CORESIGHT_DECODER_H

#include "decoders/coresight/frames.h"
#include "decoders/coresight/trace.h"
#include "formats/perf/reader.h"

/* One trace unit's packets. Every stream that the listener is given is the start of one. */
struct cs_source {
	struct cs_stream stream;
	uint32_t index; /* in cs_decoder.sources */
	int32_t cpu;	/* CPU_UNKNOWN if the capture leaves that open */
};

static inline struct cs_source *cs_source_of(struct cs_stream *stream)
{
	return (struct cs_source *)stream;
}

struct cs_decoder {
	const struct cs_slice *slice;	 /* that is being decoded */
	uint64_t slice_ordinal;		 /* counts them from 1 */
	VEC(struct cs_source *) sources; /* in the order of their first bytes */
	struct cs_frame_tally frame_tally;
	uint64_t read_bytes;
	uint64_t cut_off_bytes;	   /* that the file ends before */
	uint64_t unreadable_bytes; /* in an unknown format, or raw from a CPU with no unit */

	/* The rest is private. */
	const struct cs_trace *trace;
	struct perf_reader *reader;
	struct cs_listener listener;
	struct cs_frames *frames;
	struct cs_stream *raw;
	struct cs_source **by_cpu, *by_trace_id[CS_TRACE_ID_MAX + 1];
	struct row_scan slices;
	size_t chunk;
	uint64_t at;
	uint8_t *block;
};

/* Borrows a readable, finished trace, and the rewindable reader that it was fed from. */
struct cs_decoder *cs_decoder_new(const struct cs_trace *trace, struct perf_reader *reader,
				  const struct cs_listener *listener);
void cs_decoder_free(struct cs_decoder *decoder);

/* Decodes a little more. Returns 1, or 0 when there is no more, or -1. */
int cs_decoder_step(struct cs_decoder *decoder, struct error *err);

#endif
