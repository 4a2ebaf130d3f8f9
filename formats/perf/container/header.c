#include "formats/perf/container/header.h"

#include "formats/perf/container/feature.h"
#include "formats/perf/container/foreign.h"
#include "formats/perf/records/bounds.h"

enum {
	PIPE_HEADER_SIZE = 16,
	FIRST_FILE_HEADER_SIZE = 72,
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	FEATURE_BITS = 256,
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t size, attr_stride;
	struct section attrs, data;
	bool features[FEATURE_BITS];
	size_t feature_count;
};

static struct source *source_of(const struct capture *capture)
{
	return capture->parts.items[0].source;
}

static struct section section_at(const uint8_t *bytes, bool swap)
{
	return (struct section){ load_u64(bytes, swap), load_u64(bytes + 8, swap) };
}

static bool is_inside(const struct capture *capture, struct section section)
{
	uint64_t size = source_of(capture)->size;

	return !section.size || (section.offset <= size && section.size <= size - section.offset);
}

/* The caller frees `*bytes`, on failure too. */
static int load_section(struct capture *capture, struct section section, const char *what,
			uint8_t **bytes, struct cursor *c, struct error *err)
{
	size_t got;

	*bytes = NULL;
	*c = cursor_over(NULL, 0, section.offset, capture->meta.swap);
	if (!is_inside(capture, section))
		return cursor_fail(c, err,
				   "the file ends before the end of %s (was the copy cut short?)",
				   what);
	if (section.size > LIMIT_FEATURE_SIZE)
		return cursor_fail(c, err, "%" PRIu64 " bytes of %s are above the limit of %zu MiB",
				   section.size, what, LIMIT_FEATURE_SIZE / MIB);
	c->at = *bytes = xmalloc(section.size);
	if (source_read(source_of(capture), section.offset, *bytes, section.size, &got, err))
		return -1;
	c->left = got;
	return 0;
}

static int read_ids(struct capture *capture, struct section section, struct error *err)
{
	uint8_t *bytes;
	struct cursor ids;
	int status = load_section(capture, section, "an event's ids", &bytes, &ids, err) ||
		     event_set_add_ids(&capture->events, ids, capture->meta.events.count - 1, err);

	free(bytes);
	return -status;
}

/* An entry ends with the place of its ids, whatever size the attr gives for itself. */
static int read_attr_entries(struct capture *capture, struct cursor *c, uint64_t stride,
			     struct error *err)
{
	struct cursor attr, place;
	uint64_t id_bytes = 0;

	while (cursor_left(c) >= stride) {
		if (cursor_slice(c, stride - SECTION_SIZE, &attr, err) ||
		    cursor_slice(c, SECTION_SIZE, &place, err) ||
		    event_add(&capture->meta, &capture->pool, attr, err))
			return -1;

		struct section ids = section_at(place.at, c->swap);

		id_bytes = add_saturating(id_bytes, ids.size);
		if (id_bytes / sizeof(uint64_t) > LIMIT_EVENT_IDS)
			return cursor_fail(&place, err, "more than the limit of %d event ids",
					   LIMIT_EVENT_IDS);
		if (read_ids(capture, ids, err))
			return -1;
	}
	return 0;
}

static int read_attrs(struct capture *capture, const struct file_header *header, struct error *err)
{
	uint64_t stride = header->attr_stride;
	uint8_t *bytes;
	struct cursor c;

	if (stride < ATTR_SIZE_FIRST + SECTION_SIZE || stride > LIMIT_ATTR_SIZE + SECTION_SIZE)
		return error_set(err,
				 "offset 0x10: an attr entry of %" PRIu64 " bytes, where an attr "
				 "has from %d to the limit of %d (is the header damaged?)",
				 stride, ATTR_SIZE_FIRST, LIMIT_ATTR_SIZE);

	int status = load_section(capture, header->attrs, "the event attrs", &bytes, &c, err) ||
		     read_attr_entries(capture, &c, stride, err);

	free(bytes);
	return -status;
}

static void warn_of_cut_sections(struct capture *capture)
{
	capture_warn(capture,
		     "offset 0x%" PRIx64
		     ": the file ends inside its closing sections (was the copy cut short?)",
		     source_of(capture)->size);
}

/* A feature that cannot be read costs only what it holds. */
static int read_feature(struct capture *capture, unsigned feature, struct section section,
			struct error *err)
{
	uint8_t *bytes;
	struct cursor c;

	if (!feature_is_wanted(capture, feature)) {
		if (!is_inside(capture, section))
			warn_of_cut_sections(capture);
		return 0;
	}

	int status = load_section(capture, section, feature_name(feature), &bytes, &c, err);

	if (!status) {
		feature_parse(capture, feature, c);
	} else if (!err->errnum && !is_inside(capture, section)) {
		warn_of_cut_sections(capture);
		status = 0;
	}
	free(bytes);
	return status;
}

static struct section feature_table(const struct file_header *header)
{
	return (struct section){ add_saturating(header->data.offset, header->data.size),
				 header->feature_count * SECTION_SIZE };
}

static int read_features(struct capture *capture, const struct file_header *header,
			 struct error *err)
{
	uint8_t table[FEATURE_BITS * SECTION_SIZE];
	struct section place = feature_table(header);
	size_t got, at = 0;

	if (source_read(source_of(capture), place.offset, table, place.size, &got, err))
		return -1;
	if (got < place.size) {
		capture_warn(capture,
			     "offset 0x%" PRIx64 ": the file ends after its records (was the copy "
			     "cut short?); the machine's description, event names and tracepoint "
			     "formats are missing",
			     place.offset);
		return 0;
	}
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		if (!header->features[feature])
			continue;
		if (read_feature(capture, feature, section_at(table + at, capture->meta.swap), err))
			return -1;
		at += SECTION_SIZE;
	}
	return 0;
}

/* A finished capture can have no records too, but then its features start where they would. */
static int was_killed(struct capture *capture, const struct file_header *header, struct error *err)
{
	struct section table = feature_table(header);
	uint8_t first[SECTION_SIZE];
	size_t got;

	if (header->data.size)
		return 0;
	if (source_read(source_of(capture), table.offset, first, sizeof(first), &got, err))
		return -1;
	if (got < sizeof(first))
		return got || table.size;

	/* perf leaves room in the table for features that it then fails to write. */
	uint64_t offset = section_at(first, capture->meta.swap).offset;

	return offset < table.offset + table.size ||
	       offset > table.offset + FEATURE_BITS * SECTION_SIZE;
}

static int locate_records(struct capture *capture, const struct file_header *header,
			  struct error *err)
{
	static const char missing[] =
		"the machine's description, event names and tracepoint formats";
	struct capture_part *part = &capture->parts.items[0];
	int killed = was_killed(capture, header, err);

	if (killed < 0)
		return -1;
	if (header->data.offset < header->size)
		return error_set(
			err,
			"offset 0x28: the records would start inside the header (is it damaged?)");
	part->start = header->data.offset;
	part->end = SIZE_UNKNOWN;
	capture->unfinished = killed || !is_inside(capture, header->data);
	if (killed)
		capture_warn(capture,
			     "the recorder was killed or is still running; reading up to the "
			     "last whole record, without what was still in its buffers, %s",
			     missing);
	else if (capture->unfinished)
		capture_warn(capture,
			     "offset 0x%" PRIx64 ": the file ends after %" PRIu64 " of %" PRIu64
			     " bytes of records (was the copy cut short?); reading up to the "
			     "last whole record, without %s",
			     part->source->size, elapsed(part->start, part->source->size),
			     header->data.size, missing);
	else
		part->end = add_saturating(header->data.offset, header->data.size);
	return 0;
}

/* The bitmap is an array of the writer's longs, whose width matters if it is big-endian. */
static bool has_feature(const uint8_t *bitmap, unsigned feature, unsigned word_bits, bool swap)
{
	const uint8_t *word = bitmap + feature / word_bits * (word_bits / 8);

	return (word_bits == 64 ? load_u64(word, swap) : load_u32(word, swap)) >>
		       feature % word_bits &
	       1;
}

static struct file_header parse_file_header(const uint8_t *bytes, bool swap)
{
	const uint8_t *bitmap = bytes + FIRST_FILE_HEADER_SIZE;
	struct file_header header = {
		.size = load_u64(bytes + 8, swap),
		.attr_stride = load_u64(bytes + 16, swap),
		.attrs = section_at(bytes + 24, swap),
		.data = section_at(bytes + 40, swap),
	};
	bool narrow = !has_feature(bitmap, FEATURE_HOSTNAME, 64, swap) &&
		      has_feature(bitmap, FEATURE_HOSTNAME, 32, swap);

	for (unsigned i = 0; header.size >= FILE_HEADER_SIZE && i < FEATURE_BITS; i++) {
		header.features[i] = has_feature(bitmap, i, narrow ? 32 : 64, swap);
		header.feature_count += header.features[i];
	}
	return header;
}

static int read_file_form(struct capture *capture, const uint8_t *start, struct error *err)
{
	struct file_header header = parse_file_header(start, capture->meta.swap);

	capture->has_directory_feature = header.features[FEATURE_DIR_FORMAT];
	if (read_attrs(capture, &header, err) || locate_records(capture, &header, err))
		return -1;
	return capture->unfinished ? 0 : read_features(capture, &header, err);
}

/* The first magic reads the same in both byte orders, but the header's size is small. */
static bool find_byte_order(const uint8_t *start, bool *swap)
{
	if (!memcmp(start, "PERFILE2", 8))
		*swap = HOST_IS_BIG_ENDIAN;
	else if (!memcmp(start, "2ELIFREP", 8))
		*swap = !HOST_IS_BIG_ENDIAN;
	else if (!memcmp(start, "PERFFILE", 8))
		*swap = load_u64(start + 8, false) > UINT32_MAX;
	else
		return false;
	return true;
}

int header_read(struct capture *capture, bool must_seek, struct error *err)
{
	struct source *source = source_of(capture);
	uint8_t start[FOREIGN_SNIFF_SIZE] = { 0 };
	size_t got;

	if (source_read(source, 0, start, sizeof(start), &got, err))
		return -1;
	if (got < PIPE_HEADER_SIZE && source->stream_damage)
		return error_set(err, "%s", source->stream_damage);
	if (!find_byte_order(start, &capture->meta.swap))
		return foreign_explain(source->name, start, got, err);

	uint64_t size = load_u64(start + 8, capture->meta.swap);

	if (got < PIPE_HEADER_SIZE || got < MIN(size, FILE_HEADER_SIZE))
		return error_set(
			err,
			"offset 0x%zx: the file ends inside its header (was the copy cut short?)",
			got);
	if (size != PIPE_HEADER_SIZE && size != FIRST_FILE_HEADER_SIZE &&
	    (size < FILE_HEADER_SIZE || size > LIMIT_ATTR_SIZE))
		return error_set(err,
				 "offset 0x8: no perf writes a header of %" PRIu64
				 " bytes (is it damaged?)",
				 size);
	capture->meta.is_pipe = size == PIPE_HEADER_SIZE;
	if ((must_seek || !capture->meta.is_pipe) && source_spool(source, err))
		return -1;
	capture->parts.items[0].start = size;
	return capture->meta.is_pipe ? 0 : read_file_form(capture, start, err);
}
