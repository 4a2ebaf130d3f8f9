/*
 * Gives the origins of samples (see event.h) their ids, on one of the reader's threads. The threads
 * share the ids, which therefore depend on their timing.
 */
#ifndef DECODERS_ORIGIN_IDS_H
#define DECODERS_ORIGIN_IDS_H

#include "decoders/event_decoder.h"
#include "formats/perf/records/events.h"

struct origin_ids;

/* Borrows the decoder. */
struct origin_ids *origin_ids_new(struct event_decoder *decoder);
void origin_ids_free(struct origin_ids *ids);

/* What an origin has from the sample's payload. */
struct origin_payload {
	uint32_t name, lock_flags;
};

/* NO_ID if the user frames have to be unwound, or come later. That takes the whole record. */
uint32_t origin_id_of(struct origin_ids *ids, const struct perf_record *record,
		      struct origin_payload payload);

/* The same for the inner loop, which has read the sample by this id, and has not kept a record. */
uint32_t origin_id_at(struct origin_ids *ids, const uint8_t *bytes, const struct near_id *id,
		      struct origin_payload payload);

#endif
