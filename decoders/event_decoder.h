/*
 * Turns records into events (see event.h), on the reader's threads. The caller says which kinds of
 * event to decode, and which records to pass on whole. All other records are dropped.
 */
#ifndef DECODERS_EVENT_DECODER_H
#define DECODERS_EVENT_DECODER_H

#include "decoders/event.h"
#include "decoders/tracepoint.h"
#include "formats/base/shared_interner.h"
#include "formats/perf/reader.h"

/* The tracepoint that gives each kind; NULL for the other kinds. */
const char *event_tracepoint(enum event_kind kind);

#define EVENT_FIELDS_MAX 6

/* Record types from here up are of other recorders, and are kept or dropped together. */
#define KEPT_TYPES 128

/* What to do with the samples of one of the capture's events. */
struct sample_plan {
	uint8_t kind;	 /* EVENT_RECORD if they are not decoded */
	bool kept_whole; /* as well */
	uint64_t sample_type;

	/* Private. */
	bool has_origin;    /* for the scheduler's tracepoints */
	uint8_t usual_fate; /* an enum record_fate: what the inner loop does with them */
	struct event_format {
		uint32_t payload_size;
		struct trace_field fields[EVENT_FIELDS_MAX];
	} format;
};

struct event_decoder {
	/* Set these before reading starts. */
	bool user_frames, waking_origins, switch_origins;
	uint64_t descriptor_bit;   /* see first_argument_bit; 0 if descriptors are not wanted */
	struct sample_plan *plans; /* by event */
	bool kept_types[KEPT_TYPES + 1];

	struct shared_interner origins, names;

	/* Private. */
	const struct perf_meta *meta;
	bool switch_records, may_have_replays;
	struct record_translator *translator;
	struct decoding *own; /* for event_decode_whole */
};

/* Borrows `meta`. The decoder must stay where it is. */
void event_decoder_init(struct event_decoder *decoder, const struct perf_meta *meta);
void event_decoder_fini(struct event_decoder *decoder);

/* Asks for a kind. Fails if the capture has its tracepoint, in a format that cannot be used. */
int event_decoder_want(struct event_decoder *decoder, enum event_kind kind, struct error *err);

/* Has a reader's next reading go through the decoder. */
void event_decoder_attach(struct event_decoder *decoder, struct perf_reader *reader);

/*
 * Gives the event of a record that was handed on whole, or false if it is of no kind that was asked
 * for. The event has no origin, since that can be read from the record.
 */
bool event_decode_whole(struct event_decoder *decoder, const struct perf_record *record,
			struct event *event, uint32_t *lock_flags);

#endif
