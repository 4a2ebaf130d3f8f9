#include "formats/perf/order.h"

#include "formats/perf/bounds.h"
#include "formats/perf/merge.h"
#include "formats/perf/shelf.h"

#define BATCH_RECORDS 128

/*
 * A record can be written well after it was stamped, and a compressed one can follow the end of
 * its own round. So a time counts as settled only once this much more has been read.
 */
#define SLACK (2 * MIB)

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
	struct perf_record batch[BATCH_RECORDS];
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

static void release_spent(struct order *order)
{
	while (order->merge.spent) {
		struct chunk *chunk = order->merge.spent;

		order->merge.spent = chunk->next;
		chunk->next = NULL;
		*(chunk->reloaded ? &order->reloaded_bytes : &order->fresh_bytes) -=
			chunk_footprint(chunk);
		chunk_put(chunk->reloaded ? &order->shelf.pool : order->pool, chunk);
	}
}

void order_free(struct order *order)
{
	if (!order)
		return;
	merge_fini(&order->merge);
	release_spent(order);
	shelf_fini(&order->shelf);
	vec_fini(&order->parts);
	vec_fini(&order->marks);
	free(order);
}

uint64_t order_late_records(const struct order *order)
{
	return order->late_records;
}

uint64_t order_shelved_bytes(const struct order *order)
{
	return order->shelf.bytes;
}

static void count_late(struct order *order, const struct chunk *chunk)
{
	if (chunk->first_ns >= order->newest_out_ns)
		return;
	vec_each(record, &chunk->records)
		order->late_records += record->time_ns && record->time_ns < order->newest_out_ns;
}

static int shelve(struct order *order, const struct chunk *chunk, size_t part, uint64_t sequence,
		  struct error *err)
{
	struct source *file = order->capture->parts.items[part].source;

	if (chunk->inflated || !source_can_seek(file))
		file = NULL;
	vec_each(record, &chunk->records) {
		if (record->time_ns && shelf_put(&order->shelf, record, sequence, file, err))
			return -1;
		sequence++;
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
		order->read_bytes += chunk->size;
		order->fresh_bytes += chunk_footprint(chunk);
		count_late(order, chunk);

		bool too_much = order->fresh_bytes > order->memory;

		merge_add(&order->merge, chunk, file.sequence, too_much);
		status = too_much ? shelve(order, chunk, part, file.sequence, err) : 0;
		file.time_ns = MAX(file.time_ns, settled_by(order, part, chunk));
		file.sequence += chunk->records.count;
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
	uint64_t sequence;

	if (order->reloaded_bytes > order->memory && reshelve(order, err))
		return -1;
	release_spent(order);
	if (shelf_take(&order->shelf, &chunk, &sequence, err))
		return -1;
	order->reloaded_bytes += chunk_footprint(chunk);
	merge_add(&order->merge, chunk, sequence, false);
	return 0;
}

/* What is in memory and older than this comes before all that is shelved. */
static uint64_t shelf_limit(const struct order *order, const struct heap_item *next)
{
	const struct time_heap *pieces = &order->shelf.pieces;

	return heap_first_ns(pieces) + (pieces->count && next->time_ns == heap_first_ns(pieces) &&
					heap_item_before(next, pieces->items));
}

int order_next(struct order *order, struct perf_batch *batch, struct error *err)
{
	*batch = (struct perf_batch){ order->batch, 0 };
	for (int status = 0; !status;) {
		struct heap_item next = merge_peek(&order->merge);
		uint64_t shelved_ns = heap_first_ns(&order->shelf.pieces);

		release_spent(order);

		/* At the very time of a shelved piece, each record has to be compared with it. */
		batch->count =
			merge_take(&order->merge, MIN(order->limit_ns, shelf_limit(order, &next)),
				   order->batch, next.time_ns == shelved_ns ? 1 : BATCH_RECORDS);
		if (batch->count) {
			order->newest_out_ns =
				MAX(order->newest_out_ns, order->batch[batch->count - 1].time_ns);
			return 1;
		}
		if (shelved_ns < order->limit_ns)
			status = reload_more(order, err);
		else if (order->parts.count)
			status = read_more(order, err);
		else
			return 0;
	}
	return -1;
}
