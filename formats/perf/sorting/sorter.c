#include "formats/perf/sorting/sorter.h"

#include "formats/perf/records/bounds.h"
#include "formats/perf/sorting/merge.h"
#include "formats/perf/sorting/spill.h"

/* A parcel keeps its chunks from being used again, so it is closed when it has this many. */
#define MOST_SPENT 4

/*
 * A record can be written well after it was stamped, and a compressed one can follow the end of
 * its own round. So a time counts as settled only once this much more has been read.
 */
#define SLACK (2 * MIB)

/* Shelving again gains nothing unless it joins several pieces, even of the largest records. */
#define LEAST_RELOADED (256 * KIB)

/* A record's sequence number is that of its file, and then its own in that file. */
#define SEQUENCE_PART_SHIFT 48

struct order {
	const struct capture *capture;
	struct feed *feed;
	struct chunk_pool *pool;

	struct time_heap parts; /* still being read, each by the time that it has settled */
	struct time_heap marks; /* times that all parts have settled, each with read_bytes then */
	uint64_t read_bytes;
	uint64_t limit_ns; /* older records may be handed out */

	struct merge merge;
	struct shelf shelf;
	size_t memory, fresh_bytes, reloaded_bytes; /* each of the two may reach the first */

	uint64_t newest_out_ns, late_records;
};

static size_t clamp(size_t value, size_t least, size_t most)
{
	return MAX(MIN(value, most), least);
}

/* Each file of a directory has about two chunks being merged, and two read ahead. */
size_t order_chunk_size(const struct capture *capture, size_t memory)
{
	return clamp(memory / 6 / capture->parts.count, 4 * KIB, 128 * KIB);
}

/* Each ring has about two pieces being merged: its own, and one that it shares with the next. */
static size_t piece_size(const struct capture *capture, size_t memory)
{
	enum {
		USUAL_MOST_CPUS = 256
	};
	size_t cpus = capture->meta.cpus_online ? capture->meta.cpus_online : USUAL_MOST_CPUS;

	return clamp(memory / 4 / MAX(cpus, capture->parts.count), 4 * KIB, 64 * KIB);
}

struct order *order_new(const struct capture *capture, struct feed *feed, struct chunk_pool *pool,
			size_t memory)
{
	struct order *order = xmalloc(sizeof(*order));

	/* Records without a time need not wait for anything. */
	*order = (struct order){
		.capture = capture, .feed = feed, .pool = pool, .memory = memory, .limit_ns = 1
	};
	shelf_init(&order->shelf, capture, piece_size(capture, memory));
	for (uint64_t i = 0; i < capture->parts.count; i++)
		heap_push(&order->parts,
			  (struct heap_item){ .sequence = i << SEQUENCE_PART_SHIFT });
	return order;
}

/* Returns how many chunks the merge was done with. */
static size_t collect_spent(struct order *order, struct parcel *parcel)
{
	size_t count = 0;

	for (struct chunk *chunk; (chunk = order->merge.spent); count++) {
		order->merge.spent = chunk->next;
		*(chunk->reloaded ? &order->reloaded_bytes : &order->fresh_bytes) -=
			chunk_footprint(chunk);
		chunk->next = parcel->spent;
		parcel->spent = chunk;
	}
	return count;
}

void order_release(struct order *order, struct parcel *parcel)
{
	for (struct chunk *chunk; (chunk = parcel->spent);) {
		parcel->spent = chunk->next;
		chunk->next = NULL;
		chunk_put(chunk->reloaded ? &order->shelf.pool : order->pool, chunk);
	}
	parcel->records.count = 0;
}

void order_free(struct order *order)
{
	if (!order)
		return;
	merge_fini(&order->merge);
	order_release(order, &(struct parcel){ .spent = order->merge.spent });
	shelf_fini(&order->shelf);
	vec_fini(&order->parts);
	vec_fini(&order->marks);
	free(order);
}

uint64_t order_late_records(const struct order *order)
{
	return order->late_records;
}

static void count_late(struct order *order, const struct chunk *chunk)
{
	if (chunk->first_ns >= order->newest_out_ns)
		return;
	vec_each(record, &chunk->records) {
		if (record->type != PERF_RECORD_PAIRS)
			order->late_records +=
				record->time_ns && record->time_ns < order->newest_out_ns;
	}
	vec_each(pair, &chunk->pairs)
		order->late_records += (pair->begin_ns < order->newest_out_ns) +
				       (pair->end_ns < order->newest_out_ns);
}

static int shelve(struct order *order, const struct chunk *chunk, size_t part, struct error *err)
{
	struct source *file = order->capture->parts.items[part].source;
	uint64_t sequence = chunk->first_sequence;

	if (chunk->inflated || !source_can_seek(file))
		file = NULL;
	vec_each(record, &chunk->records) {
		if (record->time_ns && shelf_put(&order->shelf, record, sequence, file, err))
			return -1;
		sequence += records_in_file(record);
	}
	return shelf_close(&order->shelf, err);
}

/*
 * The first file has rounds, or else settles nothing before its end. Each other one is a single
 * ring, which is in order but for what interrupts wrote. Overwrite rings promise nothing.
 */
static uint64_t settled_by(const struct order *order, size_t part, const struct chunk *chunk)
{
	if (order->capture->events.backward)
		return 0;
	return part ? chunk->first_ns : chunk->settled_ns;
}

static void raise_limit(struct order *order)
{
	struct time_heap *marks = &order->marks;
	uint64_t settled_ns = heap_first_ns(&order->parts);

	if (settled_ns > order->limit_ns)
		heap_push(marks, (struct heap_item){ settled_ns, order->read_bytes, NULL });
	while (marks->count &&
	       (!order->parts.count || order->read_bytes - marks->items[0].sequence >= SLACK))
		order->limit_ns = heap_pop(marks).time_ns;
}

/* Reads a chunk of the file that is furthest behind. */
static int read_more(struct order *order, struct error *err)
{
	struct heap_item file = heap_pop(&order->parts);
	size_t part = file.sequence >> SEQUENCE_PART_SHIFT;
	struct chunk *chunk;
	int status = feed_next(order->feed, part, &chunk, err);

	if (status > 0) {
		order->read_bytes += chunk_read_size(chunk);
		order->fresh_bytes += chunk_footprint(chunk);
		count_late(order, chunk);

		bool too_much = order->fresh_bytes > order->memory;

		chunk->first_sequence = file.sequence;
		merge_add(&order->merge, chunk, too_much);
		status = too_much ? shelve(order, chunk, part, err) : 0;
		file.time_ns = MAX(file.time_ns, settled_by(order, part, chunk));
		file.sequence += chunk->records.count + 2 * chunk->pairs.count;
		heap_push(&order->parts, file);
	}
	raise_limit(order);
	return status;
}

/*
 * Pieces that overlap in time have to be in memory together. When too many do, which takes a file
 * in no order at all, they are merged into pieces that follow one another, and shelved again.
 */
static int reshelve(struct order *order, struct error *err)
{
	struct perf_record record;

	for (struct heap_item next; (next = merge_peek(&order->merge)).time_ns != TIME_NEVER;) {
		merge_take(&order->merge, TIME_NEVER, &record, 1);
		if (shelf_put(&order->shelf, &record, next.sequence, NULL, err))
			return -1;
	}
	return shelf_close(&order->shelf, err);
}

static int reload_more(struct order *order, struct error *err)
{
	struct chunk *chunk;

	if (order->reloaded_bytes > MAX(order->memory, LEAST_RELOADED))
		return reshelve(order, err);
	if (shelf_take(&order->shelf, &chunk, err))
		return -1;
	order->reloaded_bytes += chunk_footprint(chunk);
	merge_add(&order->merge, chunk, false);
	return 0;
}

/* Takes what is settled, and comes before all that is shelved. Returns how many that is. */
static size_t take_ready(struct order *order, struct perf_record *records, size_t most)
{
	const struct time_heap *pieces = &order->shelf.pieces;
	struct heap_item next = merge_peek(&order->merge);
	uint64_t before_ns = heap_first_ns(pieces);

	/* At the very time of a shelved piece, each record has to be compared with it. */
	if (pieces->count && next.time_ns == before_ns && heap_item_before(&next, pieces->items)) {
		before_ns++;
		most = 1;
	}

	size_t count = merge_take(&order->merge, MIN(before_ns, order->limit_ns), records, most);

	if (count)
		order->newest_out_ns = MAX(order->newest_out_ns, records[count - 1].time_ns);
	return count;
}

int order_fill(struct order *order, struct parcel *parcel, size_t most, struct error *err)
{
	size_t spent = 0;
	int status = 0;

	vec_reserve(&parcel->records, most);
	while (!status && parcel->records.count < most && spent < MOST_SPENT) {
		size_t count = take_ready(order, parcel->records.items + parcel->records.count,
					  most - parcel->records.count);

		if (count)
			parcel->records.count += count;
		else if (heap_first_ns(&order->shelf.pieces) < order->limit_ns)
			status = reload_more(order, err);
		else if (order->parts.count)
			status = read_more(order, err);
		else
			break;
		spent += collect_spent(order, parcel);
	}
	parcel->progress = feed_progress(order->feed);

	/* What is shelved has been through about half of its work. */
	parcel->progress.file_bytes -= MIN(parcel->progress.file_bytes, order->shelf.bytes) / 2;
	return status ? -1 : parcel->records.count || parcel->spent;
}
