#include "formats/perf/sorting/segment.h"

#include "formats/perf/records/sideband.h"

/* More runs than this cost the sorter, which is serial, more than sorting them here does. */
#define RUNS_MAX 32

void segment_free(struct segment *list)
{
	for (struct segment *next; list; list = next) {
		next = list->next;
		vec_fini(&list->items);
		vec_fini(&list->records);
		vec_fini(&list->kept);
		vec_fini(&list->runs);
		vec_fini(&list->dropped_ns);
		vec_fini(&list->drains);
		record_counts_fini(&list->counts);
		free(list);
	}
}

size_t segment_footprint(const struct segment *segment)
{
	return sizeof(*segment) + segment->items.capacity * sizeof(struct perf_item) +
	       segment->records.capacity;
}

uint64_t segment_keep_record(struct segment *segment, const struct perf_record *record)
{
	size_t offset = segment->records.count, size = sizeof(*record) + record->size;

	segment->records.count += (size + 7) / 8 * 8;
	vec_reserve(&segment->records, segment->records.count);

	uint8_t *at = segment->records.items + offset;

	memset(at + segment->records.count - offset - 8, 0, 8);
	memcpy(mempcpy(at, record, sizeof(*record)), record->bytes, record->size);
	return offset;
}

void segment_link_records(struct segment *segment)
{
	vec_each_const(index, &segment->kept) {
		struct perf_item *item = &segment->items.items[*index];
		struct perf_record *record = (void *)(segment->records.items + item->offset);

		record->bytes = (const uint8_t *)(record + 1);
		item->record = record;
	}
}

static bool read_fixed_record(const struct segment_walk *walk, struct perf_record *record)
{
	const struct capture *capture = walk->decoder->capture;
	bool is_read =
		!capture->meta.swap && (record->type == PERF_RECORD_SAMPLE
						? read_fixed_sample(&capture->events, record)
						: read_switch_of_form(&walk->switch_form, record));

	return is_read && record->time_ns && record->time_ns != TIME_NEVER &&
	       (uint32_t)record->cpu < PERF_MAX_CPUS;
}

static void count_record(struct segment_decoder *decoder, struct segment *segment,
			 const struct perf_record *record, bool sound)
{
	if (sound && record->type == PERF_RECORD_SAMPLE)
		decoder->samples[record->event]++;
	else if (sound && perf_is_switch(record))
		decoder->switches[record->type - PERF_RECORD_SWITCH]++;
	else
		record_counts_note(&segment->counts, decoder->capture, record, sound);
}

static int64_t ring_of(const struct capture *capture, const struct perf_record *record)
{
	const struct perf_meta *meta = &capture->meta;
	bool backward = record->event != PERF_NO_EVENT &&
			meta->events.items[record->event]->attr.flags & PERF_ATTR_WRITE_BACKWARD;

	return 2 * (int64_t)(meta->target.has_thread_rings ? record->tid : record->cpu) + backward;
}

static struct drain next_drain(struct segment *segment, struct drain drain, int64_t ring)
{
	if (drain.bytes) {
		vec_push(&segment->drains, drain);
		segment->counts.first_ns =
			earliest_time(segment->counts.first_ns, drain.before_first_ns + 1);
		segment->counts.last_ns = MAX(segment->counts.last_ns, drain.last_ns);
	}
	return (struct drain){ .ring = ring, .before_first_ns = TIME_NEVER };
}

static struct drain segment_follow_record(const struct capture *capture, struct segment *segment,
					  struct drain drain, const struct perf_record *record,
					  bool sound)
{
	uint32_t type = record->type;
	struct drain mark = { .kind = !sound && type < PERF_RECORD_USER_FIRST ? DRAIN_DAMAGE
				      : !sound				      ? DRAIN_RECORDS
				      : type == PERF_RECORD_LOST	      ? DRAIN_LOSS
				      : type == PERF_RECORD_FINISHED_INIT     ? DRAIN_INIT
				      : type == PERF_RECORD_FINISHED_ROUND    ? DRAIN_ROUND
									      : DRAIN_RECORDS,
			      .ring = sound ? ring_of(capture, record) : 0 };

	if (mark.kind != DRAIN_RECORDS) {
		drain = next_drain(segment, drain, drain.ring);
		vec_push(&segment->drains, mark);
	}
	if (!sound || !record->time_ns || record->time_ns >= TIME_MADE_UP)
		return drain;
	if (mark.ring != drain.ring)
		drain = next_drain(segment, drain, mark.ring);

	/* Some recorders give a mapping the time at which it was made, perhaps days before. */
	bool is_mapping = type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;

	drain.bytes += record->size;
	drain.largest_record = MAX(drain.largest_record, record->size);
	if (!is_mapping) {
		drain.before_first_ns = MIN(drain.before_first_ns, record->time_ns - 1);
		drain.last_ns = MAX(drain.last_ns, record->time_ns);
	}
	return mark.kind == DRAIN_LOSS && mark.ring & 1 ? next_drain(segment, drain, drain.ring)
							: drain;
}

static void segment_end_drains(struct segment *segment, struct drain drain, bool is_cut)
{
	next_drain(segment, drain, 0);
	if (is_cut)
		vec_push(&segment->drains, (struct drain){ .kind = DRAIN_CUT });
}

/* Takes one record of any form. `*early` counts down the samples that are kept in any case. */
static void decode_one(struct segment_walk *walk, struct segment *segment,
		       const struct item_decoders *items, uint64_t file_offset, size_t *early)
{
	const struct capture *capture = walk->decoder->capture;
	bool swap = capture->meta.swap, sound = true;
	struct record_header header = record_header_at(walk->at, swap);
	struct perf_record record;

	record_start(&record, walk->at, header, file_offset);
	if (!read_fixed_record(walk, &record)) {
		record_start(&record, walk->at, header, file_offset);
		sound = decode_record(&capture->meta, &capture->events, &record);
		if (sound && !swap && perf_is_switch(&record))
			walk->switch_form = switch_form_of(&capture->events, &record);
	}
	count_record(walk->decoder, segment, &record, sound);
	walk->at += header.size;
	walk->drain = segment_follow_record(capture, segment, walk->drain, &record, sound);
	if (!sound)
		return;

	bool is_early = *early && header.type == PERF_RECORD_SAMPLE;

	item_start(walk->item, &record);

	enum record_fate fate =
		is_early ? RECORD_KEPT : items->one(items->context, &record, walk->item);

	*early -= is_early;
	if (fate == RECORD_KEPT)
		vec_push(&segment->kept, (uint32_t)(walk->item - segment->items.items));
	if (fate == RECORD_DECODED)
		walk->item++;
	else if (fate == RECORD_DROPPED)
		*walk->dropped++ = record.time_ns;
	else
		*walk->item++ =
			(struct perf_item){ .time_ns = record.time_ns,
					    .is_early = is_early,
					    .offset = segment_keep_record(segment, &record) };
}

void segment_decode(struct segment_decoder *decoder, const struct raw_segment *raw,
		    struct segment *segment, const struct item_decoders *items)
{
	const struct capture *capture = decoder->capture;
	bool has_usual = items->usual && !capture->meta.swap && !capture->events.backward &&
			 !capture->meta.target.has_thread_rings;
	struct segment_walk walk = { .decoder = decoder,
				     .item = segment->items.items,
				     .dropped = segment->dropped_ns.items,
				     .drain.ring = INT64_MIN };
	size_t early = raw->early_samples;

	vec_each(span, &raw->spans) {
		const uint8_t *start = raw->bytes.items + span->start;

		walk.end = raw->bytes.items + span->end;
		for (walk.at = start; walk.at < walk.end;) {
			decode_one(&walk, segment, items, span_offset(span, walk.at - start),
				   &early);
			if (has_usual && !early && walk.drain.ring >= 0 &&
			    (int64_t)walk.drain.last_ns > 0)
				items->usual(items->context, &walk);
		}
	}
	segment->items.count = walk.item - segment->items.items;
	segment->dropped_ns.count = walk.dropped - segment->dropped_ns.items;
	segment_end_drains(segment, walk.drain, raw->is_cut);
}

static struct perf_item *rising_end(struct perf_item *at, const struct perf_item *end)
{
	uint64_t last_ns = at->time_ns;

#pragma GCC unroll 8
	for (at++; at < end; at++) {
		if (unlikely(at->time_ns < last_ns))
			break;
		last_ns = at->time_ns;
	}
	return at;
}

/* An overwrite ring has its records newest first. */
static void reverse_if_falling(struct perf_item *first, const struct perf_item *end)
{
	struct perf_item *last = first;

	while (last + 1 < end && last[1].time_ns < last->time_ns)
		last++;
	for (; first < last; first++, last--) {
		struct perf_item swapped = *first;

		*first = *last;
		*last = swapped;
	}
}

static struct perf_item *merge_two(struct run a, struct run b, struct perf_item *to)
{
	while (a.at < a.end && b.at < b.end) {
		bool from_b = b.at->time_ns < a.at->time_ns;

		*to++ = *(from_b ? b.at : a.at);
		a.at += !from_b;
		b.at += from_b;
	}
	to = mempcpy(to, a.at, (a.end - a.at) * sizeof(*to));
	return mempcpy(to, b.at, (b.end - b.at) * sizeof(*to));
}

static void merge_runs(struct segment *segment)
{
	struct perf_item *spare = xreallocarray(NULL, segment->items.capacity, sizeof(*spare));
	struct run *runs = segment->runs.items;

	for (size_t count = segment->runs.count; count > 1; count = (count + 1) / 2) {
		struct perf_item *to = spare;

		for (size_t i = 0; i < count; i += 2) {
			struct run none = { .at = to, .end = to }, merged = none;

			merged.end = to =
				merge_two(runs[i], i + 1 < count ? runs[i + 1] : none, to);
			runs[i / 2] = merged;
		}
		to = segment->items.items;
		segment->items.items = spare;
		spare = to;
	}
	segment->runs.count = 1;
	free(spare);
}

void segment_find_runs(struct segment *segment, bool file_order)
{
	struct perf_item *end = segment->items.items + segment->items.count;

	for (struct perf_item *at = segment->items.items, *next; at < end; at = next) {
		if (!file_order)
			reverse_if_falling(at, end);
		next = file_order ? end : rising_end(at, end);
		vec_push(&segment->runs, (struct run){ .at = at, .end = next });
	}
	if (segment->runs.count > RUNS_MAX)
		merge_runs(segment);
}

static enum record_fate keep(UNUSED void *context, UNUSED const struct perf_record *record,
			     UNUSED struct perf_item *item)
{
	return RECORD_KEPT;
}

void segment_decode_whole(struct segment_decoder *decoder, const struct raw_segment *raw,
			  struct segment *segment)
{
	segment_decode(decoder, raw, segment, &(struct item_decoders){ .one = keep });
}
