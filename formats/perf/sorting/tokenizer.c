#include "formats/perf/sorting/tokenizer.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "formats/perf/container/window.h"

/* All the compressed records of a file are one zstd frame, whose records straddle them. */
struct inflater {
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer input; /* in the window */
	uint64_t input_offset;
	bool has_more;
	VEC(uint8_t) partial; /* the start of a record */
};

struct tokenizer {
	const struct capture *capture;
	size_t segment_size;
	size_t early_samples; /* still to come */
	struct window window;
	uint64_t offset; /* of the file's next record */
	bool ended;
	struct inflater inflater;
	struct record_counts counts;
};

struct tokenizer *tokenizer_new(const struct capture *capture, size_t part, size_t segment_size)
{
	const struct capture_part *file = &capture->parts.items[part];
	struct tokenizer *tokenizer = xmalloc(sizeof(*tokenizer));

	*tokenizer =
		(struct tokenizer){ .capture = capture,
				    .segment_size = segment_size,
				    .early_samples = PERF_EARLY_SAMPLES / capture->parts.count + 1,
				    .offset = file->start };
	window_init(&tokenizer->window, file->source, file->end, capture->meta.swap);
	return tokenizer;
}

static void release_buffers(struct tokenizer *tokenizer)
{
	ZSTD_freeDCtx(tokenizer->inflater.zstd);
	tokenizer->inflater.zstd = NULL;
	vec_fini(&tokenizer->inflater.partial);
	window_fini(&tokenizer->window);
}

void tokenizer_free(struct tokenizer *tokenizer)
{
	if (!tokenizer)
		return;
	release_buffers(tokenizer);
	record_counts_fini(&tokenizer->counts);
	free(tokenizer);
}

const struct record_counts *tokenizer_counts(const struct tokenizer *tokenizer)
{
	return &tokenizer->counts;
}

static bool is_compressed(uint32_t type)
{
	return type == PERF_RECORD_COMPRESSED || type == PERF_RECORD_COMPRESSED2;
}

static void stop_at_cut(struct tokenizer *tokenizer, uint64_t offset, const char *what)
{
	notes_add(&tokenizer->counts.damage, "offset 0x%" PRIx64 ": %s is not whole%s", offset,
		  what, tokenizer->capture->unfinished ? "" : " (was the capture cut short?)");
	tokenizer->ended = true;
}

static void stop(struct tokenizer *tokenizer, uint64_t offset, const char *cause)
{
	uint64_t end = MIN(tokenizer->window.end, tokenizer->window.source->size);

	if (end == SIZE_UNKNOWN)
		notes_add(&tokenizer->counts.damage,
			  "offset 0x%" PRIx64 ": %s; the rest is left unread", offset, cause);
	else
		notes_add(&tokenizer->counts.damage,
			  "offset 0x%" PRIx64 ": %s; the last %" PRIu64 " bytes are left unread",
			  offset, cause, elapsed(offset, end));
	tokenizer->ended = true;
}

/* The records end here, with `rest` where the next should be. Says why, unless it is the end. */
static void finish(struct tokenizer *tokenizer, struct cursor rest)
{
	const struct source *source = tokenizer->window.source;
	bool whole_header = rest.left >= PERF_RECORD_HEADER_SIZE;
	bool known_end = tokenizer->window.end != SIZE_UNKNOWN;

	tokenizer->ended = true;
	if (whole_header && !record_header_is_plausible(record_header_at(rest.at, rest.swap)))
		stop(tokenizer, tokenizer->offset, "what stands here is not a record");
	else if (rest.left || (known_end && tokenizer->offset != tokenizer->window.end))
		stop_at_cut(tokenizer, tokenizer->offset, "the last record");
	else if (tokenizer->inflater.partial.count)
		stop_at_cut(tokenizer, tokenizer->inflater.input_offset,
			    "the last of the compressed records");
	if (source->stream_damage)
		notes_add(&tokenizer->counts.damage, "%s", source->stream_damage);
}

static void start_inflating(struct tokenizer *tokenizer, struct record_header header,
			    struct cursor record)
{
	struct inflater *inflater = &tokenizer->inflater;
	struct perf_record counted;
	struct error ignored;
	uint64_t size = record.left - PERF_RECORD_HEADER_SIZE;

	record_start(&counted, record.at, header, record.file_offset);
	record_counts_note(&tokenizer->counts, tokenizer->capture, &counted, true);
	tokenizer->counts.compressed = true;
	if (cursor_skip(&record, PERF_RECORD_HEADER_SIZE, &ignored) ||
	    (header.type == PERF_RECORD_COMPRESSED2 && cursor_u64(&record, &size, &ignored)) ||
	    size > record.left) {
		stop(tokenizer, tokenizer->offset, "the compressed data overruns its record");
		return;
	}
	if (!inflater->zstd) {
		inflater->zstd = ZSTD_createDCtx();
		if (!inflater->zstd)
			out_of_memory();
		ZSTD_DCtx_setParameter(inflater->zstd, ZSTD_d_windowLogMax, UNPACK_WINDOW_LOG);
	}
	inflater->input = (ZSTD_inBuffer){ record.at, size, 0 };
	inflater->input_offset = tokenizer->offset;
	inflater->has_more = true;
	tokenizer->offset += header.size;
}

/* A segment grows only for a first record that is larger than it. Returns its free bytes, or 0. */
static size_t room_for(const struct tokenizer *tokenizer, struct raw_segment *raw, size_t size)
{
	size_t most = raw->records ? tokenizer->segment_size : MAX(tokenizer->segment_size, size);
	size_t room = elapsed(raw->bytes.count, most);

	vec_reserve(&raw->bytes, most);
	return room < size ? 0 : room;
}

static void add_span(struct raw_segment *raw, size_t size, uint64_t file_offset, bool inflated)
{
	size_t start = raw->bytes.count;

	raw->bytes.count += size;
	if (size)
		vec_push(&raw->spans,
			 (struct record_span){ start, start + size, file_offset, inflated });
}

/*
 * Takes the records among `size` bytes that were put at the segment's end, up to one that is not
 * whole or that needs more than decoding. Returns how many bytes that is.
 */
static ALWAYS_INLINE size_t frame_in_order(struct raw_segment *raw, size_t size, bool swap)
{
	const uint8_t *start = raw->bytes.items + raw->bytes.count, *at = start;
	size_t records = 0;

	for (size_t left = size; left >= PERF_RECORD_HEADER_SIZE; records++) {
		uint32_t type = load_u32(at, swap);
		size_t length = load_u16(at + 6, swap);

		prefetch_ahead(at);
		if (unlikely(type - 1 >= PERF_RECORD_USER_FIRST - 1)) {
			struct record_header header = record_header_at(at, swap);

			length = header.size;
			if (!record_header_is_plausible(header) || length > left ||
			    is_compressed(type) || record_payload_size(at, header, swap))
				break;
		}
		if (unlikely(length < PERF_RECORD_HEADER_SIZE || length > left))
			break;
		at += length;
		left -= length;
	}
	raw->records += records;
	return at - start;
}

static size_t frame(const struct tokenizer *tokenizer, struct raw_segment *raw, size_t size)
{
	return tokenizer->window.swap ? frame_in_order(raw, size, true)
				      : frame_in_order(raw, size, false);
}

/* Keeps what follows the last whole record, since a record from outside may come in between. */
static void keep_partial(struct tokenizer *tokenizer, const uint8_t *bytes, size_t left)
{
	struct inflater *inflater = &tokenizer->inflater;

	vec_reserve(&inflater->partial, left);
	memcpy(inflater->partial.items, bytes, left);
	inflater->partial.count = left;
	if (left < PERF_RECORD_HEADER_SIZE)
		return;

	struct record_header header =
		record_header_at(inflater->partial.items, tokenizer->window.swap);

	if (!record_header_is_plausible(header) || header.size <= left || header.size > UINT16_MAX)
		stop(tokenizer, inflater->input_offset,
		     "the compressed data holds something that is not a record");
}

/* This and take_one_record return 1 if the segment has room for more, 0 if it has not, or -1. */
static int inflate_some(struct tokenizer *tokenizer, struct raw_segment *raw, struct error *err)
{
	struct inflater *inflater = &tokenizer->inflater;
	size_t partial = inflater->partial.count;
	size_t room = room_for(tokenizer, raw, 2 * partial + 1);
	uint8_t *bytes = raw->bytes.items + raw->bytes.count;
	ZSTD_outBuffer output = { bytes, room, partial };

	if (!room)
		return 0;
	if (partial)
		memcpy(output.dst, inflater->partial.items, partial);

	size_t result = ZSTD_decompressStream(inflater->zstd, &output, &inflater->input);

	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return error_set(
			err, "offset 0x%" PRIx64 ": the zstd window is above the limit of %d MiB",
			inflater->input_offset, 1 << (UNPACK_WINDOW_LOG - 20));
	if (ZSTD_isError(result)) {
		stop(tokenizer, inflater->input_offset, "the compressed data is damaged");
		return 0;
	}
	inflater->has_more =
		inflater->input.pos < inflater->input.size || output.pos == output.size;

	size_t taken = frame(tokenizer, raw, output.pos);

	add_span(raw, taken, inflater->input_offset, true);
	keep_partial(tokenizer, bytes + taken, output.pos - taken);
	return output.pos < output.size;
}

/* Reading a payload's last byte shows that all of it is there. */
static int skip_payload(struct tokenizer *tokenizer, uint64_t record_offset, uint64_t size,
			struct error *err)
{
	struct cursor last;

	tokenizer->offset = add_saturating(tokenizer->offset, size);
	if (window_view(&tokenizer->window, tokenizer->offset - 1, 1, &last, err))
		return -1;
	if (!last.left)
		stop_at_cut(tokenizer, record_offset, "the data that follows this record");
	return 0;
}

/* The slow way, through the window, which copes with every kind of record and with the end. */
static int take_one_record(struct tokenizer *tokenizer, struct raw_segment *raw, struct error *err)
{
	struct record_header header;
	struct cursor record;
	int found = window_record(&tokenizer->window, tokenizer->offset, &header, &record, err);

	if (found <= 0) {
		if (!found)
			finish(tokenizer, record);
		return found;
	}
	if (is_compressed(header.type)) {
		start_inflating(tokenizer, header, record);
		return 1;
	}
	if (!room_for(tokenizer, raw, header.size))
		return 0;

	uint64_t payload = record_payload_size(record.at, header, record.swap);

	memcpy(raw->bytes.items + raw->bytes.count, record.at, header.size);
	add_span(raw, header.size, tokenizer->offset, false);
	raw->records++;
	tokenizer->offset += header.size;
	return payload && skip_payload(tokenizer, record.file_offset, payload, err) ? -1 : 1;
}

/* The fast way: the file is read straight into an empty segment. */
static int take_many_records(struct tokenizer *tokenizer, struct raw_segment *raw,
			     struct error *err)
{
	size_t room = room_for(tokenizer, raw, 1), got;

	if (window_read(&tokenizer->window, tokenizer->offset, raw->bytes.items, room, &got, err))
		return -1;

	size_t taken = frame(tokenizer, raw, got);

	add_span(raw, taken, tokenizer->offset, false);
	tokenizer->offset += taken;
	window_put_back(&tokenizer->window, tokenizer->offset, raw->bytes.items + taken,
			got - taken);
	return 0;
}

static int fill(struct tokenizer *tokenizer, struct raw_segment *raw, struct error *err)
{
	int more = 1;

	if (!tokenizer->inflater.zstd) {
		if (take_many_records(tokenizer, raw, err))
			return -1;
		if (raw->bytes.count > tokenizer->segment_size / 2)
			return 0;
	}
	while (more > 0 && !tokenizer->ended)
		more = tokenizer->inflater.has_more ? inflate_some(tokenizer, raw, err)
						    : take_one_record(tokenizer, raw, err);
	return MIN(more, 0);
}

static size_t count_samples(const struct raw_segment *raw, size_t most, bool swap)
{
	size_t count = 0;

	for (size_t at = 0; at < raw->bytes.count && count < most;) {
		struct record_header header = record_header_at(raw->bytes.items + at, swap);

		count += header.type == PERF_RECORD_SAMPLE;
		at += header.size;
	}
	return count;
}

int tokenizer_next(struct tokenizer *tokenizer, struct raw_segment *raw, struct error *err)
{
	raw->bytes.count = raw->spans.count = raw->records = 0;
	if (tokenizer->ended)
		return 0;
	if (fill(tokenizer, raw, err))
		return error_context(err, "%s", tokenizer->window.source->name);
	if (tokenizer->ended)
		release_buffers(tokenizer);
	raw->early_samples = count_samples(raw, tokenizer->early_samples, tokenizer->window.swap);
	tokenizer->early_samples -= raw->early_samples;
	raw->end_offset = tokenizer->offset;
	raw->is_cut = tokenizer->counts.damage.lines.count;
	return 1;
}
