/*
 * Splits one trace unit's bytes into packets. The bytes may come in pieces of any size. Parsing
 * starts at the first A-sync, the pattern that marks a packet boundary. After a byte that is not a
 * valid packet, the stream skips to the next A-sync.
 */
#ifndef DECODERS_CORESIGHT_STREAM_H
#define DECODERS_CORESIGHT_STREAM_H

#include "decoders/coresight/skim.h"

/* Why bytes were not read as packets. */
enum cs_skip {
	CS_SKIP_UNSYNCED, /* they come before the first sync */
	CS_SKIP_DAMAGED,  /* they lie between a byte that is not a packet and the next sync */
	CS_SKIP_CUT,	  /* they are a packet that the end of a slice cut short */
	CS_SKIP_COUNT
};

struct cs_stream;

struct cs_listener {
	/* The stream's tally and history do not yet include the packet. */
	void (*packet)(void *context, struct cs_stream *stream, const struct cs_packet *packet);

	/* The run of packets has ended, through damage or cs_stream_break. May be NULL. */
	void (*broken)(void *context, struct cs_stream *stream);

	void *context;

	/*
	 * Many times faster: packets that bear on neither the thread nor the time may be counted
	 * without being handed over, and the addresses in the others are then not whole.
	 */
	bool skim;
};

struct cs_stream {
	const struct cs_unit *unit;
	struct cs_listener listener;
	bool wants_timestamps; /* set by a listener that skims, while it does */

	struct cs_tally tally; /* of whole packets */
	uint64_t skipped[CS_SKIP_COUNT];
	uint64_t damages;
	struct cs_history history;
	struct cs_stamp first_skimmed; /* since the last packet that was handed over; or 0 */

	/* The rest is private. */
	enum {
		CS_STREAM_UNSYNCED,
		CS_STREAM_DAMAGED,
		CS_STREAM_IN_SYNC,
		CS_STREAM_PARSING
	} state;
	uint64_t zeros;			  /* just read, while not parsing */
	uint8_t carry[2 * CS_PACKET_MAX]; /* the start of a packet */
	size_t carried;
	struct cs_skimmer *skimmer;
};

/* Borrows the unit. */
void cs_stream_init(struct cs_stream *stream, const struct cs_unit *unit,
		    const struct cs_listener *listener);
void cs_stream_fini(struct cs_stream *stream);

void cs_stream_feed(struct cs_stream *stream, const uint8_t *bytes, size_t size);

/* What is fed next does not continue what came before. Also call it after the last byte. */
void cs_stream_break(struct cs_stream *stream);

/* How many bytes come before the packet that is being handed over. */
uint64_t cs_stream_position(const struct cs_stream *stream);

/* The shortest A-sync of the unit's protocol. */
const uint8_t *cs_async_bytes(const struct cs_unit *unit, size_t *size);

#endif
