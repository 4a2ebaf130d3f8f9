/*
 * Separates trace that several sources wrote to one buffer. The CoreSight formatter interleaves
 * their bytes in 16-byte frames. This module takes the frames apart, and feeds each source's bytes
 * to that source's stream (see stream.h).
 */
#ifndef DECODERS_CORESIGHT_FRAMES_H
#define DECODERS_CORESIGHT_FRAMES_H

#include "decoders/coresight/stream.h"

#define CS_FRAME_SIZE 16

/* Sources have the trace IDs from 1 to this. */
#define CS_TRACE_ID_MAX 0x6f

/* The stream for a trace ID, or NULL. It is asked once for each ID between two breaks. */
typedef struct cs_stream *cs_route_fn(void *context, uint8_t trace_id);

/* Data bytes that went to no stream. */
struct cs_frame_tally {
	uint64_t no_id;	  /* before the frames named a source */
	uint64_t foreign; /* of a source that is not a known trace unit, such as an STM */
	uint64_t barriers;
};

struct cs_frames;

/* Adds to `tally`, which it borrows. */
struct cs_frames *cs_frames_new(cs_route_fn *route, void *context, struct cs_frame_tally *tally);
void cs_frames_free(struct cs_frames *frames);

/* The bytes may come in pieces of any size. */
void cs_frames_feed(struct cs_frames *frames, const uint8_t *bytes, size_t size);

/* The next byte starts a frame and continues nothing. Breaks every stream that was fed. */
void cs_frames_break(struct cs_frames *frames);

#endif
