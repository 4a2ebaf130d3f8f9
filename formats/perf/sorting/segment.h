/*
 * A segment is a few hundred KiB of one file's records, decoded into items. Segments are decoded
 * independently, so any thread can take any of them.
 */
#ifndef FORMATS_PERF_SORTING_SEGMENT_H
#define FORMATS_PERF_SORTING_SEGMENT_H

#include "formats/perf/records/fixed_sample.h"
#include "formats/perf/sorting/record_counts.h"

/* Records that follow one another in a file, or that came out of one compressed record. */
struct record_span {
	size_t start, end; /* in the bytes */
	uint64_t file_offset;
	bool inflated;
};

static inline uint64_t span_offset(const struct record_span *span, size_t into)
{
	return span->file_offset + (span->inflated ? 0 : into);
}

/* Whole records as the tokenizer found them. A thread fills the same one again and again. */
struct raw_segment {
	VEC(uint8_t) bytes;
	VEC(struct record_span) spans;
	size_t records;
	size_t early_samples; /* how many of its first samples are early */
	uint64_t end_offset;  /* how far the file has been read */
	bool is_cut;	      /* damage ends the file here */
};

/* Items in time order. At equal times, the run with the lower sequence number goes first. */
struct run {
	const struct perf_item *at, *end;
	struct segment *segment;
	uint64_t sequence;
};

/* Timed records of one ring that follow each other in the file, or a mark between such. */
struct drain {
	enum {
		DRAIN_RECORDS,
		DRAIN_LOSS,   /* the ring's next record is a LOST record */
		DRAIN_DAMAGE, /* a record was stepped over */
		DRAIN_INIT,   /* FINISHED_INIT */
		DRAIN_ROUND,
		DRAIN_CUT,
	} kind;
	uint32_t bytes, largest_record;
	int64_t ring; /* twice its CPU or tid, plus one if it is written backward */
	uint64_t before_first_ns, last_ns; /* TIME_NEVER and 0 if they have no useful time */
};

struct segment {
	VEC(struct perf_item) items;
	VEC(uint8_t) records; /* that its items point at, each followed by its bytes */
	VEC(uint32_t) kept;   /* the indexes of those items */
	VEC(struct run) runs;
	VEC(uint64_t) dropped_ns; /* the times of the records that gave no item */

	VEC(struct drain) drains;
	struct record_counts counts; /* but for what struct segment_decoder counts */
	size_t raw_size;
	uint64_t end_offset;
	bool is_inflated;

	bool decoded;
	size_t runs_left;     /* to be merged */
	struct segment *next; /* in whatever list holds it */
};

/* Frees a list, which may be empty. */
void segment_free(struct segment *list);

/* The memory that it holds. */
size_t segment_footprint(const struct segment *segment);

/* Appends a copy of a record to `records`, and returns its offset there. */
uint64_t segment_keep_record(struct segment *segment, const struct perf_record *record);

/* Turns the offsets in the `kept` items into pointers, once `records` is complete. */
void segment_link_records(struct segment *segment);

/* Divides the items into runs. Where those would be many, it sorts the items into one. */
void segment_find_runs(struct segment *segment, bool file_order);

/* What one thread needs to decode segments. It counts the most frequent records itself. */
struct segment_decoder {
	const struct capture *capture;
	uint64_t *samples;    /* by event */
	uint64_t switches[2]; /* SWITCH and SWITCH_CPU_WIDE */
};

enum record_fate {
	RECORD_DROPPED,
	RECORD_KEPT,	/* whole */
	RECORD_DECODED, /* the item is filled in */
};

/* The item has been through item_start. */
typedef enum record_fate item_decoder(void *context, const struct perf_record *record,
				      struct perf_item *item);

/* The same for a sample of the inner loop. */
typedef enum record_fate sample_decoder(void *context, const struct perf_record *record,
					const struct near_id *id, struct perf_item *item);

/* How far the decoding of a segment has come. */
struct segment_walk {
	struct segment_decoder *decoder;
	const uint8_t *at, *end;
	struct perf_item *item;
	uint64_t *dropped;
	struct drain drain;
	struct switch_form switch_form; /* of the last switch record; zeroed before one */
};

/* perf stamps the samples that it makes up for --off-cpu from here on. */
#define TIME_MADE_UP UINT64_C(0xffffffff00000000)

/* What the inner loop reads for each record. It is a local copy, which no item can overlap. */
struct usual_walk {
	struct event_set events;
	struct switch_form switch_form;
	uint64_t *samples, switches;
	int32_t cpu;
	uint32_t largest_record;
	int64_t last_ns;
};

/*
 * Whether a record only lengthens the drain: it is of the same CPU, and in time order. A made-up
 * time is negative here.
 */
static ALWAYS_INLINE bool extends_drain(const struct usual_walk *walk,
					const struct perf_record *record)
{
	return likely(record->cpu == walk->cpu) &&
	       likely((int64_t)record->time_ns >= walk->last_ns);
}

/* These two take a record of the usual form that extends the drain. Any other is "kept". */
static ALWAYS_INLINE enum record_fate decode_usual_sample(struct usual_walk *walk,
							  const uint8_t *at, struct perf_item *item,
							  sample_decoder *decode, void *context)
{
	struct perf_record record;

	record_start(&record, at, kernel_header_at(at, false), 0);

	const struct near_id *id = read_sample_head(&walk->events, &record);

	if (unlikely(!id) || !extends_drain(walk, &record))
		return RECORD_KEPT;
	item_start(item, &record);
	if (unlikely(record.size > walk->largest_record) ||
	    unlikely(!read_sample_lists(&id->layout, &record)))
		return RECORD_KEPT;

	uint64_t *count = &walk->samples[record.event];
	enum record_fate fate = decode(context, &record, id, item);

	*count += fate != RECORD_KEPT;
	return fate;
}

static ALWAYS_INLINE enum record_fate decode_usual_switch(struct usual_walk *walk,
							  const uint8_t *at, struct perf_item *item,
							  item_decoder *decode, void *context)
{
	struct perf_record record;

	record_start(&record, at, kernel_header_at(at, false), 0);
	if (unlikely(!read_switch_of_form(&walk->switch_form, &record)) ||
	    !extends_drain(walk, &record))
		return RECORD_KEPT;
	item_start(item, &record);
	walk->switches++;
	return decode(context, &record, item);
}

/*
 * The inner loop, for a drain whose time is positive as a signed number. It stops at the first
 * record that is not usual or has to be kept, which a switch never has. It is inline so that the
 * two decoders are compiled in.
 */
static ALWAYS_INLINE void segment_decode_usual(struct segment_walk *walk, sample_decoder *of_sample,
					       item_decoder *of_switch, void *context)
{
	struct usual_walk usual = { .events = walk->decoder->capture->events,
				    .switch_form = walk->switch_form,
				    .samples = walk->decoder->samples,
				    .cpu = (int32_t)(walk->drain.ring / 2),
				    .largest_record = walk->drain.largest_record,
				    .last_ns = (int64_t)walk->drain.last_ns };
	struct perf_item *item = walk->item;
	const uint8_t *at = walk->at, *end = walk->end;

	while (at < end) {
		enum record_fate fate =
			kernel_header_at(at, false).type == PERF_RECORD_SAMPLE
				? decode_usual_sample(&usual, at, item, of_sample, context)
				: decode_usual_switch(&usual, at, item, of_switch, context);

		if (unlikely(fate == RECORD_KEPT))
			break;
		usual.last_ns = (int64_t)item->time_ns;
		at += kernel_header_at(at, false).size;
		if (likely(fate == RECORD_DECODED))
			prefetch_for_writing(item++);
		else
			*walk->dropped++ = item->time_ns;
	}
	if (usual.switches) {
		walk->decoder->switches[usual.switch_form.type - PERF_RECORD_SWITCH] +=
			usual.switches;
		walk->drain.largest_record = MAX(usual.largest_record, usual.switch_form.size);
	}
	walk->drain.bytes += at - walk->at;
	walk->drain.last_ns = usual.last_ns;
	walk->at = at;
	walk->item = item;
}

struct item_decoders {
	item_decoder *one;
	void (*usual)(void *context, struct segment_walk *walk); /* with `one`; may be NULL */
	void *context;
};

/* Fills an empty segment. */
void segment_decode(struct segment_decoder *decoder, const struct raw_segment *raw,
		    struct segment *segment, const struct item_decoders *items);

/* The same with every record kept whole. */
void segment_decode_whole(struct segment_decoder *decoder, const struct raw_segment *raw,
			  struct segment *segment);

/* Turns records into items of other kinds, on the reader's threads. */
struct record_translator {
	void *(*start)(void *context); /* returns the state of one thread */
	void (*stop)(void *state);

	/* Calls segment_decode. */
	void (*decode)(void *state, struct segment_decoder *decoder, const struct raw_segment *raw,
		       struct segment *segment);
	void *context;
};

#endif
