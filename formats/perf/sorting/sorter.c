#include "formats/perf/sorting/sorter.h"

#include "formats/base/spill.h"
#include "formats/perf/sorting/heap.h"
#include "formats/perf/sorting/rings.h"
#include "formats/perf/sorting/tournament.h"

#define BATCH_ITEMS 4096

/* A batch keeps its spent segments from being used again, so it is closed at this many. */
#define MOST_SPENT 4

/*
 * A record can be written well after it was stamped, and a compressed one can follow the end of
 * its own round. So a time counts as settled only once this much more has been read.
 */
#define SLACK (2 * MIB)

/* Runs are spilled in pieces of about this size, and each CPU has one in memory at a time. */
#define PIECE_SIZE (32 * KIB)

/* An item's sequence number is that of its file, and then its own in that file. */
#define SEQUENCE_PART_SHIFT 48
#define GAP_SEQUENCE (UINT64_C(1) << 63)

/* Part of a run, in the spill. Its run has no segment. */
struct piece {
	struct run run;
	struct spilled items, records;
};

struct part {
	struct record_counts counts;
	struct rings rings;
	uint64_t end_offset;
};

struct sorter {
	const struct capture *capture;
	bool file_order;
	struct part *parts;
	struct time_heap
		reading;	/* the parts that have more, each by the time that it has settled */
	struct time_heap marks; /* times that all parts have settled, each with read_bytes then */
	uint64_t read_bytes, file_bytes;
	uint64_t limit_ns; /* older items may be handed out */
	uint64_t late_records, late_gaps;
	bool gives_gaps;
	struct gap_list gaps; /* found, and not yet among the runs */

	/* A run waits until its time comes, so that only those which overlap are compared. */
	struct time_heap waiting;
	struct tournament active;
	size_t memory, held_bytes;
	struct spill spill;
};

struct sorter *sorter_new(const struct capture *capture, size_t memory, bool file_order,
			  bool gives_gaps)
{
	struct sorter *sorter = xmalloc(sizeof(*sorter));

	/* Records without a time need not wait for anything. */
	*sorter = (struct sorter){ .capture = capture,
				   .file_order = file_order,
				   .gives_gaps = gives_gaps,
				   .parts = xcalloc(capture->parts.count, sizeof(struct part)),
				   .limit_ns = file_order ? TIME_NEVER : 1,
				   .memory = file_order ? SIZE_MAX : memory };
	for (uint64_t i = 0; i < capture->parts.count; i++) {
		sorter->parts[i].rings =
			(struct rings){ .capture = capture, .gaps = &sorter->gaps };
		heap_push(&sorter->reading,
			  (struct heap_item){ .sequence = i << SEQUENCE_PART_SHIFT });
	}
	return sorter;
}

static void spend(struct sorter *sorter, struct segment *segment, struct sorted_batch *batch)
{
	sorter->held_bytes -= segment_footprint(segment);
	segment->next = batch->spent;
	batch->spent = segment;
	batch->spent_count++;
}

static void end_run(struct sorter *sorter, struct segment *segment, struct sorted_batch *batch)
{
	if (!--segment->runs_left)
		spend(sorter, segment, batch);
}

static void piece_free(struct sorter *sorter, struct piece *piece)
{
	spill_drop(&sorter->spill, piece->items);
	if (piece->records.size)
		spill_drop(&sorter->spill, piece->records);
	free(piece);
}

void sorter_free(struct sorter *sorter)
{
	struct sorted_batch rest = { 0 };

	if (!sorter)
		return;
	vec_each(waiting, &sorter->waiting) {
		const struct run *run = waiting->value;

		if (run->segment)
			end_run(sorter, run->segment, &rest);
		else
			piece_free(sorter, waiting->value);
	}
	vec_each(run, &sorter->active.runs)
		if (run->at < run->end)
			end_run(sorter, run->segment, &rest);
	segment_free(rest.spent);
	for (size_t i = 0; i < sorter->capture->parts.count; i++) {
		record_counts_fini(&sorter->parts[i].counts);
		rings_fini(&sorter->parts[i].rings);
	}
	vec_fini(&sorter->gaps);
	free(sorter->parts);
	tournament_fini(&sorter->active);
	vec_fini(&sorter->waiting);
	vec_fini(&sorter->reading);
	vec_fini(&sorter->marks);
	spill_fini(&sorter->spill);
	free(sorter);
}

struct record_counts *sorter_counts(struct sorter *sorter, size_t part)
{
	return &sorter->parts[part].counts;
}

void sorter_report(const struct sorter *sorter, struct reader_stats *stats)
{
	stats->out_of_order = sorter->late_records;
	if (sorter->late_gaps)
		notes_add(&stats->warnings,
			  "%s: a loss came to light long after it began, so waits that ended "
			  "meanwhile may be false",
			  sorter->capture->meta.name);
	if (sorter->spill.problem)
		notes_add(&stats->warnings, "%s: %s", sorter->capture->meta.name,
			  sorter->spill.problem);
}

static void spill_run(struct sorter *sorter, struct run run)
{
	struct segment *copy = xcalloc(1, sizeof(*copy));

	for (; run.at < run.end; run.sequence += copy->items.count) {
		struct piece *piece = xcalloc(1, sizeof(*piece));
		size_t size = 0;

		heap_push(&sorter->waiting,
			  (struct heap_item){ run.at->time_ns, run.sequence, piece });
		copy->items.count = copy->records.count = 0;
		for (; run.at < run.end && size + copy->records.count < PIECE_SIZE;
		     size += sizeof(*run.at)) {
			struct perf_item item = *run.at++;

			if (item.kind == PERF_ITEM_RECORD)
				item.offset = segment_keep_record(copy, item.record);
			vec_push(&copy->items, item);
		}
		piece->run.sequence = run.sequence;
		piece->items = spill_put(&sorter->spill, copy->items.items, size);
		if (copy->records.count)
			piece->records =
				spill_put(&sorter->spill, copy->records.items, copy->records.count);
	}
	segment_free(copy);
}

static struct run reload(struct sorter *sorter, struct piece *piece)
{
	struct segment *segment = xcalloc(1, sizeof(*segment));
	struct run run = { .segment = segment, .sequence = piece->run.sequence };

	segment->items.count = piece->items.size / sizeof(struct perf_item);
	vec_reserve(&segment->items, segment->items.count);
	spill_get(&sorter->spill, piece->items, segment->items.items);
	if (piece->records.size) {
		segment->records.count = piece->records.size;
		vec_reserve(&segment->records, segment->records.count);
		spill_get(&sorter->spill, piece->records, segment->records.items);
		for (uint32_t i = 0; i < segment->items.count; i++)
			if (segment->items.items[i].kind == PERF_ITEM_RECORD)
				vec_push(&segment->kept, i);
		segment_link_records(segment);
	}
	piece_free(sorter, piece);
	segment->runs_left = 1;
	sorter->held_bytes += segment_footprint(segment);
	run.at = segment->items.items;
	run.end = run.at + segment->items.count;
	return run;
}

static void add_runs(struct sorter *sorter, struct segment *segment, uint64_t sequence,
		     struct sorted_batch *batch)
{
	sorter->held_bytes += segment_footprint(segment);
	vec_each(run, &segment->runs) {
		run->segment = segment;
		run->sequence = sequence + (run->at - segment->items.items);
		if (sorter->held_bytes > sorter->memory) {
			spill_run(sorter, *run);
			continue;
		}
		heap_push(&sorter->waiting,
			  (struct heap_item){ run->at->time_ns, run->sequence, run });
		segment->runs_left++;
	}
	if (!segment->runs_left)
		spend(sorter, segment, batch);
}

static void count_late(struct sorter *sorter, const struct segment *segment)
{
	if (sorter->file_order || segment->counts.first_ns >= sorter->limit_ns)
		return;
	vec_each(item, &segment->items)
		sorter->late_records += item->time_ns && item->time_ns < sorter->limit_ns;
	vec_each(time_ns, &segment->dropped_ns)
		sorter->late_records += *time_ns && *time_ns < sorter->limit_ns;
}

/*
 * The first file has rounds, or else settles nothing before its end. Each other one is a single
 * ring, which is in order but for what interrupts wrote. Overwrite rings promise nothing.
 */
static uint64_t settled_by(struct sorter *sorter, size_t part, const struct segment *segment)
{
	uint64_t by_rounds_ns = rings_follow(&sorter->parts[part].rings, segment);

	if (sorter->file_order || sorter->capture->events.backward)
		return 0;
	return part ? segment->counts.first_ns : by_rounds_ns;
}

static void raise_limit(struct sorter *sorter)
{
	struct time_heap *marks = &sorter->marks;
	uint64_t settled_ns = heap_first_ns(&sorter->reading);

	if (settled_ns > sorter->limit_ns)
		heap_push(marks, (struct heap_item){ settled_ns, sorter->read_bytes, NULL });
	while (marks->count &&
	       (!sorter->reading.count || sorter->read_bytes - marks->items[0].sequence >= SLACK))
		sorter->limit_ns = heap_pop(marks).time_ns;
}

/* A gap goes after the items of its own time, as the last of those is not missing. */
static void add_gaps(struct sorter *sorter, struct sorted_batch *batch)
{
	if (!sorter->gives_gaps)
		sorter->gaps.count = 0;
	if (!sorter->gaps.count)
		return;

	struct segment *segment = xcalloc(1, sizeof(*segment));

	_Static_assert(sizeof(struct perf_gap) == sizeof(struct perf_item), "a gap is an item");
	vec_each(gap, &sorter->gaps) {
		sorter->late_gaps += gap->cause == GAP_LOST && gap->start_ns + 1 < sorter->limit_ns;
		memcpy(vec_add(&segment->items), gap, sizeof(*gap));
	}
	sorter->gaps.count = 0;
	segment_find_runs(segment, false);
	add_runs(sorter, segment, GAP_SEQUENCE + sorter->read_bytes, batch);
}

/* perf's closing totals count what the LOST records did, and what none was left to tell. */
static void place_last_losses(struct sorter *sorter)
{
	size_t parts = sorter->capture->parts.count;
	uint64_t told = 0, total = 0;
	bool placed = false;

	for (size_t i = 0; i < parts; i++) {
		total = add_saturating(total, sorter->parts[i].counts.lost_by_closing_totals);
		vec_each(ring, &sorter->parts[i].counts.rings)
			told = add_saturating(told, ring->loss.records);
	}
	for (size_t i = 0; i < parts && total > told; i++)
		placed |= rings_blame_full(&sorter->parts[i].rings);
	for (size_t i = 0; i < parts && total > told && !placed; i++)
		rings_blame_all(&sorter->parts[i].rings);
}

static void end_part(struct sorter *sorter, size_t index)
{
	const struct capture *capture = sorter->capture;
	struct part *part = &sorter->parts[index];

	if (capture->parts.items[index].missing)
		vec_push(&sorter->gaps,
			 (struct perf_gap){ 0, PERF_ITEM_GAP, GAP_CUT, CPU_UNSEEN, TIME_NEVER });
	if (rings_end(&part->rings, capture->parts.count == 1))
		notes_add(&part->counts.damage,
			  "offset 0x%" PRIx64
			  ": the last round of records is not whole (was the capture cut short?)",
			  part->end_offset);
	if (!sorter->reading.count)
		place_last_losses(sorter);
}

void sorter_add(struct sorter *sorter, struct segment *segment, struct sorted_batch *batch)
{
	struct heap_item file = heap_pop(&sorter->reading);
	size_t index = file.sequence >> SEQUENCE_PART_SHIFT;
	struct part *part = &sorter->parts[index];

	if (segment) {
		uint64_t settled_ns = settled_by(sorter, index, segment);

		sorter->read_bytes += segment->raw_size;
		sorter->file_bytes += segment->end_offset - part->end_offset;
		part->end_offset = segment->end_offset;
		record_counts_add(&part->counts, &segment->counts);
		count_late(sorter, segment);
		heap_push(&sorter->reading,
			  (struct heap_item){ MAX(file.time_ns, settled_ns),
					      file.sequence + segment->items.count, NULL });
		add_runs(sorter, segment, file.sequence, batch);
	} else {
		end_part(sorter, index);
	}
	add_gaps(sorter, batch);
	raise_limit(sorter);
}

/* Starting the tournament takes time for each of its runs, so many are added to a large one. */
static void activate_runs(struct sorter *sorter)
{
	for (size_t most = sorter->active.count / 8 + 1; most && sorter->waiting.count; most--) {
		struct run *waiting = heap_pop(&sorter->waiting).value;
		struct run run =
			waiting->segment ? *waiting : reload(sorter, (struct piece *)waiting);

		tournament_add(&sorter->active, &run);
	}
	tournament_start(&sorter->active);
}

static void take_active(struct sorter *sorter, uint64_t before_ns, struct sorted_batch *batch)
{
	struct perf_item *to = batch->items.items + batch->items.count;
	struct segment *ended =
		tournament_take(&sorter->active, before_ns, &to, batch->items.items + BATCH_ITEMS);

	batch->items.count = to - batch->items.items;
	if (ended)
		end_run(sorter, ended, batch);
}

int sorter_fill(struct sorter *sorter, struct sorted_batch *batch)
{
	vec_reserve(&batch->items, BATCH_ITEMS);
	batch->file_bytes = sorter->file_bytes;
	while (batch->items.count < BATCH_ITEMS && batch->spent_count < MOST_SPENT) {
		uint64_t active_ns = tournament_first_ns(&sorter->active);
		uint64_t waiting_ns = heap_first_ns(&sorter->waiting);

		if (MIN(active_ns, waiting_ns) >= sorter->limit_ns)
			return sorter->reading.count ? (int)(sorter->reading.items[0].sequence >>
							     SEQUENCE_PART_SHIFT)
						     : SORTER_ENDED;
		if (waiting_ns > active_ns)
			take_active(sorter, MIN(sorter->limit_ns, waiting_ns), batch);
		else
			activate_runs(sorter);
	}
	return SORTER_FULL;
}
