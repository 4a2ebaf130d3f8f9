/*
 * Joins stretches of packets, taken from anywhere in one or more streams, into a stream that can be
 * decoded by itself. Each stretch is given a sync packet and its context. A packet that relied on
 * an address or a timestamp from before its stretch is written out in full.
 */
#ifndef DECODERS_CORESIGHT_SPLICE_H
#define DECODERS_CORESIGHT_SPLICE_H

#include "decoders/coresight/stream.h"
#include "formats/base/vec.h"

/* For one stream. A zeroed one is ready. */
struct cs_splicer {
	VEC(uint8_t) out; /* the caller takes bytes from here, and resets the count */

	/* Private. */
	bool in_stretch;
	struct cs_history history; /* of a reader of the output */
	struct cs_context context;
	bool has_context;
	uint8_t trace_info[CS_PACKET_MAX];
	size_t trace_info_size;
};

void cs_splicer_fini(struct cs_splicer *splicer);

/* Takes every packet of the stream, and adds it to the output if `keep` is set. */
void cs_splicer_feed(struct cs_splicer *splicer, const struct cs_unit *unit,
		     const struct cs_packet *packet, bool keep);

/* The next packet that is kept starts a new stretch. */
void cs_splicer_end_stretch(struct cs_splicer *splicer);

/* The same, where the stream itself has broken. */
void cs_splicer_break(struct cs_splicer *splicer);

#endif
