/*
 * Counts ETMv4 and ETE packets without parsing them, as long as they say nothing about which thread
 * is running. Nearly all packets of a trace are of that kind.
 *
 * Packet lengths vary too much for a branch predictor. Looking each length up in a table makes
 * every packet wait for two loads. So the skimmer is a state machine over bytes, with all the
 * transitions for one byte value packed into one word. Loading that word depends on the byte alone,
 * and only a shift has to wait for the previous state.
 */
#ifndef DECODERS_CORESIGHT_SKIM_H
#define DECODERS_CORESIGHT_SKIM_H

#include "decoders/coresight/packet.h"

struct cs_tally {
	uint64_t bytes, packets, branches;
	uint64_t stamped_branches; /* those that came before the last timestamp */
};

/* A timestamp, and the branches that came before it. */
struct cs_stamp {
	uint64_t timestamp, branches;
};

struct cs_skimmer {
	uint64_t transitions[256];
	int64_t counts[256]; /* of the packet with this header; negative if it must be parsed */
};

void cs_skimmer_init(struct cs_skimmer *skimmer, const struct cs_unit *unit);

/*
 * Adds whole packets from the start of `bytes` to the tally, and returns their size. It stops at a
 * packet that needs a parser, and may stop sooner. Timestamps update `*timestamp`, or need a parser
 * if that is NULL. The first of them is put in `*first`, unless that has one already.
 */
size_t cs_skim(const struct cs_skimmer *skimmer, const uint8_t *bytes, size_t size,
	       struct cs_tally *tally, uint64_t *timestamp, struct cs_stamp *first);

#endif
