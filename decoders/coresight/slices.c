#include "decoders/coresight/slices.h"

#include "decoders/coresight/frames.h"
#include "formats/base/table.h"

enum {
	AUX_TRUNCATED = 1 << 0,
	AUX_OVERWRITE = 1 << 1,
	AUX_PARTIAL = 1 << 2,
	AUX_COLLISION = 1 << 3,
};

/* A chunk is padded to a multiple of this, and its size includes the padding. */
#define CHUNK_ALIGNMENT 8

struct cs_sink_run {
	struct cs_slice slice;
	int32_t tid;
};

/* How far the runs of one buffer have got through its chunks. */
struct sweep {
	int32_t key; /* the buffer */
	struct cs_slices *slices;
	struct cs_range last_run;
	uint8_t format; /* of that run */
	uint64_t at;
	size_t chunk;
};

struct sweeps {
	TABLE(struct sweep) by_buffer;
	uint8_t usual_format;
};

static void empty_table(struct row_table *table)
{
	row_table_fini(table);
	*table = (struct row_table){ .spill = table->spill };
}

void cs_slices_fini(struct cs_slices *slices)
{
	row_table_fini(&slices->slices);
	row_table_fini(&slices->runs);
	vec_fini(&slices->chunks);
	spill_fini(&slices->spill);
}

static void add_slice(struct cs_slices *slices, const struct cs_slice *slice)
{
	slices->slices.spill = &slices->spill;
	memcpy(row_table_add(&slices->slices, sizeof(*slice)), slice, sizeof(*slice));
}

void cs_slices_add_run(struct cs_slices *slices, const struct perf_record *record,
		       const struct perf_aux *aux)
{
	struct cs_sink_run run = {
		.slice = { .range = { .start = aux->offset,
				      .end = add_saturating(aux->offset, aux->size) },
			   .number = slices->run_count++,
			   .cpu = record->cpu,
			   .time_ns = record->time_ns,
			   .format = cs_bits(aux->flags, 15, 8),
			   .is_lossy = aux->flags & (AUX_TRUNCATED | AUX_PARTIAL | AUX_COLLISION) },
		.tid = record->tid,
	};

	/* In snapshot mode the kernel gives the offset of the run's end. */
	if (aux->flags & AUX_OVERWRITE) {
		run.slice.range.start = elapsed(aux->size, aux->offset);
		run.slice.range.end = aux->offset;
		slices->snapshot = true;
	}
	slices->tally.truncated += !!(aux->flags & (AUX_TRUNCATED | AUX_PARTIAL));
	slices->tally.collided += (aux->flags & (AUX_COLLISION | AUX_TRUNCATED)) == AUX_COLLISION;
	slices->runs.spill = &slices->spill;
	memcpy(row_table_add(&slices->runs, sizeof(run)), &run, sizeof(run));
}

void cs_slices_add_chunk(struct cs_slices *slices, const struct perf_auxtrace *auxtrace)
{
	bool per_thread = auxtrace->cpu == CPU_UNKNOWN;

	if (!slices->chunks.count)
		slices->per_thread = per_thread;
	*vec_add(&slices->chunks) = (struct cs_chunk){
		.range = { .buffer = per_thread ? auxtrace->tid : auxtrace->cpu,
			   .start = auxtrace->offset,
			   .end = add_saturating(auxtrace->offset, auxtrace->size) },
		.payload = auxtrace->payload,
	};
}

static int compare_ranges(const struct cs_range *a, const struct cs_range *b)
{
	if (a->buffer != b->buffer)
		return COMPARE(a->buffer, b->buffer);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct cs_chunk *a = left, *b = right;
	int order = compare_ranges(&a->range, &b->range);

	return order ? order : COMPARE(a->payload, b->payload);
}

static int compare_runs(const void *left, const void *right)
{
	const struct cs_slice *a = left, *b = right;
	int order = compare_ranges(&a->range, &b->range);

	return order ? order : COMPARE(a->number, b->number);
}

static int compare_slices(const void *left, const void *right)
{
	const struct cs_slice *a = left, *b = right;

	if (a->number != b->number)
		return COMPARE(a->number, b->number);
	return compare_ranges(&a->range, &b->range);
}

/* A chunk's padding overlaps the next chunk, and so may most of a snapshot. The later one wins. */
static void trim_chunks(struct cs_slices *slices)
{
	size_t kept = 0;

	vec_sort(&slices->chunks, compare_chunks);
	vec_each(chunk, &slices->chunks) {
		struct cs_range *last = kept ? &slices->chunks.items[kept - 1].range : NULL;

		if (last && last->buffer == chunk->range.buffer) {
			if (elapsed(chunk->range.end, last->end) >= CHUNK_ALIGNMENT)
				continue;
			last->end = MIN(last->end, chunk->range.start);
			kept -= last->start == last->end;
		}
		if (chunk->range.start < chunk->range.end)
			slices->chunks.items[kept++] = *chunk;
	}
	slices->chunks.count = kept;
}

/* The first chunk of the buffer with bytes still to come, or NULL. */
static const struct cs_range *current_chunk(struct sweep *sweep)
{
	for (; sweep->chunk < sweep->slices->chunks.count; sweep->chunk++) {
		const struct cs_range *range = &sweep->slices->chunks.items[sweep->chunk].range;

		if (range->buffer > sweep->key)
			break;
		if (range->buffer == sweep->key && range->end > sweep->at)
			return range;
	}
	return NULL;
}

/* Finds the next saved bytes before `end`, as far as a hole. */
static bool next_saved(struct sweep *sweep, uint64_t end, struct cs_slice *slice)
{
	const struct cs_range *chunk = current_chunk(sweep);

	if (!chunk || MAX(sweep->at, chunk->start) >= end) {
		sweep->at = MAX(sweep->at, end);
		return false;
	}
	sweep->at = MAX(sweep->at, chunk->start);
	slice->range = (struct cs_range){ .buffer = sweep->key, .start = sweep->at };
	slice->chunk = sweep->chunk;
	do
		sweep->at = MIN(chunk->end, end);
	while (sweep->at < end && (chunk = current_chunk(sweep)) && chunk->start == sweep->at);
	slice->range.end = sweep->at;
	return true;
}

/* Trace whose AUX record was lost. In a snapshot such bytes are stale, or were never written. */
static void take_orphans(struct sweep *sweep, uint64_t end, uint32_t number, uint8_t format)
{
	struct cs_slices *slices = sweep->slices;
	struct cs_slice slice = {
		.number = number,
		.cpu = slices->per_thread ? CPU_UNKNOWN : sweep->key,
		.format = format,
	};

	while (next_saved(sweep, end, &slice)) {
		uint64_t size = slice.range.end - slice.range.start;

		if (size < CHUNK_ALIGNMENT || (slices->snapshot && slices->run_count))
			continue;
		slices->tally.orphan_bytes = add_saturating(slices->tally.orphan_bytes, size);
		add_slice(slices, &slice);
	}
}

static void take_run(struct sweep *sweep, const struct cs_slice *run)
{
	struct cs_slice_tally *tally = &sweep->slices->tally;
	uint64_t end = run->range.end, missing = elapsed(sweep->at, end);
	struct cs_slice slice = *run;

	tally->repeated_bytes =
		add_saturating(tally->repeated_bytes, end - run->range.start - missing);
	while (next_saved(sweep, end, &slice)) {
		/* Where the start is gone, the frames can still be counted from the end. */
		if (slice.format == CS_FORMAT_FRAMES && slice.range.start != run->range.start)
			slice.range.start += (end - slice.range.start) % CS_FRAME_SIZE;
		if (slice.range.start >= slice.range.end)
			continue;
		missing -= slice.range.end - slice.range.start;
		add_slice(sweep->slices, &slice);
	}
	tally->missing_bytes = add_saturating(tally->missing_bytes, missing);
}

static struct sweep *sweep_of(struct sweeps *sweeps, struct cs_slices *slices, int32_t buffer)
{
	struct sweep *sweep = table_get(&sweeps->by_buffer, &buffer);

	if (!sweep->slices) {
		sweep->slices = slices;
		sweep->format = sweeps->usual_format;
		sweep->chunk =
			vec_count_while(chunk, &slices->chunks, chunk->range.buffer < buffer);
	}
	return sweep;
}

static void sweep_run(struct sweeps *sweeps, struct cs_slices *slices, const struct cs_slice *run)
{
	struct sweep *sweep = sweep_of(sweeps, slices, run->range.buffer);

	sweep->format = run->format;
	take_orphans(sweep, run->range.start, run->number, run->format);
	take_run(sweep, run);
}

/* Passes over the empty ones. */
static bool next_run(const struct cs_slices *slices, struct row_scan *scan, struct cs_slice *slice)
{
	for (const struct cs_sink_run *run; (run = row_scan_next(scan, sizeof(*run)));) {
		*slice = run->slice;
		slice->range.buffer = slices->per_thread ? run->tid : slice->cpu;
		if (slice->range.start < slice->range.end)
			return true;
	}
	return false;
}

/* Whether each buffer's runs come in the order of their bytes, as the kernel writes them. */
static bool survey_runs(struct sweeps *sweeps, struct cs_slices *slices)
{
	struct row_scan scan = { .table = &slices->runs };
	bool are_in_order = true;

	for (struct cs_slice run; next_run(slices, &scan, &run);) {
		struct sweep *sweep = sweep_of(sweeps, slices, run.range.buffer);

		are_in_order &=
			!sweep->last_run.end || compare_ranges(&sweep->last_run, &run.range) <= 0;
		sweep->last_run = run.range;
		sweeps->usual_format = run.format;
	}
	row_scan_fini(&scan);
	return are_in_order;
}

static void sweep_in_order(struct sweeps *sweeps, struct cs_slices *slices)
{
	struct row_scan scan = { .table = &slices->runs };

	for (struct cs_slice run; next_run(slices, &scan, &run);)
		sweep_run(sweeps, slices, &run);
	row_scan_fini(&scan);
}

static void sweep_out_of_order(struct sweeps *sweeps, struct cs_slices *slices)
{
	struct row_scan runs = { .table = &slices->runs }, found = { .table = &slices->slices };
	VEC(struct cs_slice) all = { 0 };

	for (struct cs_slice run; next_run(slices, &runs, &run);)
		vec_push(&all, run);
	vec_sort(&all, compare_runs);
	vec_each(run, &all)
		sweep_run(sweeps, slices, run);
	all.count = 0;
	for (const struct cs_slice *slice; (slice = cs_slices_next(&found));)
		vec_push(&all, *slice);
	vec_sort(&all, compare_slices);
	empty_table(&slices->slices);
	vec_each(slice, &all)
		add_slice(slices, slice);
	vec_fini(&all);
	row_scan_fini(&runs);
	row_scan_fini(&found);
}

void cs_slices_finish(struct cs_slices *slices)
{
	struct sweeps sweeps = { .usual_format = CS_FORMAT_FRAMES };

	trim_chunks(slices);
	(survey_runs(&sweeps, slices) ? sweep_in_order : sweep_out_of_order)(&sweeps, slices);
	vec_each(chunk, &slices->chunks) {
		struct sweep *sweep = sweep_of(&sweeps, slices, chunk->range.buffer);

		take_orphans(sweep, UINT64_MAX, NO_ID, sweep->format);
	}
	table_fini(&sweeps.by_buffer);
	empty_table(&slices->runs);
}
