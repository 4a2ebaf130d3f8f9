#include "decoders/coresight/slices.h"

#include "decoders/coresight/frames.h"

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
	struct cs_slices *slices;
	int32_t buffer;
	uint64_t at;
	size_t chunk;
};

void cs_slices_fini(struct cs_slices *slices)
{
	vec_fini(&slices->slices);
	vec_fini(&slices->chunks);
	vec_fini(&slices->runs);
}

void cs_slices_add_run(struct cs_slices *slices, const struct perf_record *record,
		       const struct perf_aux *aux)
{
	struct cs_sink_run run = {
		.slice = { .range = { .start = aux->offset,
				      .end = add_saturating(aux->offset, aux->size) },
			   .number = slices->runs.count,
			   .cpu = record->cpu,
			   .time_ns = record->time_ns,
			   .format = cs_bits(aux->flags, 15, 8) },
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
	vec_push(&slices->runs, run);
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
	const struct cs_sink_run *a = left, *b = right;
	int order = compare_ranges(&a->slice.range, &b->slice.range);

	return order ? order : COMPARE(a->slice.number, b->slice.number);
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

		if (range->buffer > sweep->buffer)
			break;
		if (range->buffer == sweep->buffer && range->end > sweep->at)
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
	slice->range = (struct cs_range){ .buffer = sweep->buffer, .start = sweep->at };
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
		.cpu = slices->per_thread ? CPU_UNKNOWN : sweep->buffer,
		.format = format,
	};

	while (next_saved(sweep, end, &slice)) {
		uint64_t size = slice.range.end - slice.range.start;

		if (size < CHUNK_ALIGNMENT || (slices->snapshot && slices->runs.count))
			continue;
		slices->tally.orphan_bytes = add_saturating(slices->tally.orphan_bytes, size);
		vec_push(&slices->slices, slice);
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
		vec_push(&sweep->slices->slices, slice);
	}
	tally->missing_bytes = add_saturating(tally->missing_bytes, missing);
}

/* Takes the runs of the lowest buffer that is left, and returns the first run of the next. */
static size_t sweep_buffer(struct sweep *sweep, size_t run, uint8_t format)
{
	const struct cs_slices *slices = sweep->slices;

	sweep->at = 0;
	sweep->buffer = INT32_MAX;
	if (run < slices->runs.count)
		sweep->buffer = slices->runs.items[run].slice.range.buffer;
	if (sweep->chunk < slices->chunks.count)
		sweep->buffer = MIN(sweep->buffer, slices->chunks.items[sweep->chunk].range.buffer);
	for (; run < slices->runs.count; run++) {
		const struct cs_slice *slice = &slices->runs.items[run].slice;

		if (slice->range.buffer != sweep->buffer)
			break;
		if (slice->range.start == slice->range.end)
			continue;
		format = slice->format;
		take_orphans(sweep, slice->range.start, slice->number, format);
		take_run(sweep, slice);
	}
	take_orphans(sweep, UINT64_MAX, NO_ID, format);
	current_chunk(sweep);
	return run;
}

void cs_slices_finish(struct cs_slices *slices)
{
	struct sweep sweep = { .slices = slices };
	uint8_t usual_format = CS_FORMAT_FRAMES;

	vec_each(run, &slices->runs) {
		run->slice.range.buffer = slices->per_thread ? run->tid : run->slice.cpu;
		if (run->slice.range.start < run->slice.range.end)
			usual_format = run->slice.format;
	}
	vec_sort(&slices->runs, compare_runs);
	trim_chunks(slices);
	for (size_t run = 0; run < slices->runs.count || sweep.chunk < slices->chunks.count;)
		run = sweep_buffer(&sweep, run, usual_format);
	vec_sort(&slices->slices, compare_slices);
	vec_fini(&slices->runs);
}
