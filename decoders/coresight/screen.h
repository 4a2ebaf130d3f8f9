/*
 * Filters a trace unit's packets before libopencsd sees them. libopencsd trusts its input: for
 * example, it crashes on a mispredict packet that follows an address. The filter passes only
 * packets that affect which instructions ran, and only in an order that the protocol allows. It
 * also resolves speculation, so libopencsd never sees work that was cancelled.
 */
#ifndef DECODERS_CORESIGHT_SCREEN_H
#define DECODERS_CORESIGHT_SCREEN_H

#include "decoders/coresight/splice.h"

/* Start one with its first three members. */
struct cs_screen {
	const struct cs_unit *unit;
	void (*pass)(void *context, const uint8_t *bytes, size_t size);
	void *context;

	/* Private. */
	bool awaits_address; /* of an exception */
	bool has_cancelled;  /* ETMv3: and no instruction has run since */

	/* For a unit that speculates: what may yet be cancelled, from `oldest` on. */
	VEC(struct cs_pending) pending;
	size_t oldest;
	uint64_t depth;	 /* the elements among those that commits and cancels count */
	uint64_t unseen; /* such elements from before the first sync */
	bool has_begun;
	struct cs_splicer splicer;
};

void cs_screen_fini(struct cs_screen *screen);

/* False if the packet cannot be what the unit wrote. Reset the screen then. */
bool cs_screen_feed(struct cs_screen *screen, const struct cs_packet *packet);

/* The next packet is a sync that continues nothing. */
void cs_screen_reset(struct cs_screen *screen);

#endif
