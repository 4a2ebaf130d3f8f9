/* Puts a story's records in the order in which perf would have drained them from its rings. */
#include "tests/support/writer/story.h"

#include <zstd.h>

/* One file's records. Those from the kernel wait in `pending` if they are to be compressed. */
struct stream {
	const struct scenario *scenario;
	struct bytes *out, pending;
	ZSTD_CCtx *zstd;
};

/* A record on its way through a ring. */
struct queued {
	const struct entry *entry;
	size_t position; /* in time order */
	unsigned ring;
};

static struct stream stream_over(const struct scenario *s, struct bytes *out)
{
	return (struct stream){ .scenario = s, .out = out, .pending.big_endian = out->big_endian };
}

static void compress_chunk(struct stream *stream, const uint8_t *bytes, size_t size)
{
	bool is_new = stream->scenario->layout.compression == COMPRESSION_NEW;
	size_t start = open_record(stream->out, is_new ? RECORD_COMPRESSED2 : RECORD_COMPRESSED, 0);
	uint8_t packed[UINT16_MAX];
	ZSTD_outBuffer output = { packed, sizeof(packed), 0 };
	ZSTD_inBuffer input = { bytes, size, 0 };

	if (!stream->zstd)
		stream->zstd = ZSTD_createCCtx();
	if (!stream->zstd || ZSTD_compressStream2(stream->zstd, &output, &input, ZSTD_e_flush))
		give_up("scenario: %zu bytes do not compress into one record", size);
	if (is_new)
		bytes_u64(stream->out, output.pos);
	bytes_add(stream->out, packed, output.pos);
	if (is_new)
		bytes_pad(stream->out, start, 8);
	close_record(stream->out, start);
}

static void stream_flush(struct stream *stream)
{
	size_t chunk = stream->scenario->layout.chunk_bytes;

	if (!chunk)
		chunk = 300;
	for (size_t at = 0; at < stream->pending.count; at += chunk)
		compress_chunk(stream, stream->pending.items + at,
			       MIN(chunk, stream->pending.count - at));
	stream->pending.count = 0;
}

static void stream_close(struct stream *stream)
{
	stream_flush(stream);
	bytes_fini(&stream->pending);
	ZSTD_freeCCtx(stream->zstd);
}

static void stream_add(struct stream *stream, const struct entry *entry)
{
	if (stream->scenario->layout.compression && entry->time &&
	    entry->type < RECORD_FIRST_OF_PERF) {
		encode_entry(stream->scenario, entry, &stream->pending);
		return;
	}
	stream_flush(stream);
	encode_entry(stream->scenario, entry, stream->out);
}

static void stream_mark(struct stream *stream, uint32_t type)
{
	stream_add(stream, &(struct entry){ .type = type });
}

static bool is_made_up(const struct entry *entry)
{
	return !entry->time && !entry->is_feature && entry->type != RECORD_FINISHED_ROUND;
}

static void add_made_up_state(struct scenario *s, struct stream *stream)
{
	struct story *story = s->story;

	stream_flush(stream);
	encode_id_index(s, stream->out);
	if (!s->no_kernel_map) {
		size_t values = story->values.count;

		/* Its extent is known only now, and the story may go on, so it is taken back. */
		emit_kernel_map(s);
		stream_add(stream, last_entry(s));
		story->entries.count--;
		story->values.count = values;
	}
	vec_each(entry, &story->entries)
		if (is_made_up(entry))
			stream_add(stream, entry);
}

static int by_time(const void *left, const void *right)
{
	const struct entry *a = ((const struct queued *)left)->entry;
	const struct entry *b = ((const struct queued *)right)->entry;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a, b);
}

static int by_ring(const void *left, const void *right)
{
	const struct queued *a = left, *b = right;

	return a->ring != b->ring ? COMPARE(a->ring, b->ring) : COMPARE(a->position, b->position);
}

/*
 * The timed records, in time order. One with the time of the one before goes through that one's
 * ring, so that the story's order of the two survives.
 */
static struct queued *queue_records(const struct scenario *s, size_t *count)
{
	struct queued *queue = xcalloc(s->story->entries.count + 1, sizeof(*queue));

	*count = 0;
	vec_each(entry, &s->story->entries)
		if (entry->time)
			queue[(*count)++].entry = entry;
	qsort(queue, *count, sizeof(*queue), by_time);
	for (size_t i = 0; i < *count; i++) {
		bool tied = i && queue[i].entry->time == queue[i - 1].entry->time;

		queue[i].position = i;
		queue[i].ring = tied ? queue[i - 1].ring : queue[i].entry->actor.cpu;
	}
	return queue;
}

static void drain_in_rounds(struct stream *stream, struct queued *queue, size_t count)
{
	const struct layout *layout = &stream->scenario->layout;
	size_t step = layout->round_records ? layout->round_records : 5;

	for (size_t first = 0; first < count; first += step) {
		size_t length = MIN(step, count - first);

		qsort(queue + first, length, sizeof(*queue), by_ring);
		for (size_t i = first; i < first + length; i++)
			stream_add(stream, queue[i].entry);
		if (layout->order == ORDER_ROUNDS)
			stream_mark(stream, RECORD_FINISHED_ROUND);
	}
}

static void drain_backwards(struct stream *stream, struct queued *queue, size_t count)
{
	qsort(queue, count, sizeof(*queue), by_ring);
	/* Readers keep equal times in file order, so those are not turned round. */
	for (size_t end = count, start = count; end; end = start) {
		while (start && queue[start - 1].entry->time == queue[end - 1].entry->time)
			start--;
		for (size_t i = start; i < end; i++)
			stream_add(stream, queue[i].entry);
	}
	stream_mark(stream, RECORD_FINISHED_ROUND);
}

static void drain_apart(const struct scenario *s, struct queued *queue, size_t count,
			struct bytes *rings)
{
	qsort(queue, count, sizeof(*queue), by_ring);
	for (size_t i = 0; i < count;) {
		unsigned ring = queue[i].ring;
		struct stream stream = stream_over(s, &rings[ring]);

		for (; i < count && queue[i].ring == ring; i++)
			stream_add(&stream, queue[i].entry);
		stream_close(&stream);
	}
}

static void add_timed_records(const struct scenario *s, struct stream *stream, struct bytes *rings)
{
	struct queued *queue;
	size_t count;

	if (!rings && s->layout.order == ORDER_AS_TOLD) {
		vec_each(entry, &s->story->entries)
			if (!entry->is_feature && !is_made_up(entry))
				stream_add(stream, entry);
		return;
	}
	queue = queue_records(s, &count);
	if (rings)
		drain_apart(s, queue, count, rings);
	else if (s->layout.order == ORDER_OVERWRITE)
		drain_backwards(stream, queue, count);
	else
		drain_in_rounds(stream, queue, count);
	free(queue);
}

void encode_data(struct scenario *s, struct bytes *out, struct bytes *rings)
{
	bool state_comes_last = s->layout.order == ORDER_OVERWRITE;
	struct stream stream = stream_over(s, out);

	if (state_comes_last && rings)
		give_up("scenario: perf does not write overwrite rings to a directory");
	if (!state_comes_last)
		add_made_up_state(s, &stream);
	stream_mark(&stream, RECORD_FINISHED_INIT);
	add_timed_records(s, &stream, rings);
	if (state_comes_last)
		add_made_up_state(s, &stream);
	stream_close(&stream);
}
