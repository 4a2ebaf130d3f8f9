/* Wraps a story's records as a file, a pipe or a directory. */
#include "tests/support/writer/story.h"

#include <errno.h>
#include <sys/stat.h>

#define MAGIC UINT64_C(0x32454c4946524550) /* PERFILE2 from a little-endian writer */
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define SECTION_SIZE 16
#define FEATURE_LIST_END 32

/* Places in a file's header. */
enum {
	AT_ATTRS = 24,
	AT_DATA = 40,
	AT_BITMAP = 72,
};

/* Fills in the offset and size at `at`, for what was added since `start`. */
static void locate_section(struct bytes *out, size_t at, size_t start)
{
	bytes_patch(out, at, 8, start);
	bytes_patch(out, at + 8, 8, out->count - start);
}

static void encode_attr_table(const struct scenario *s, struct bytes *out)
{
	size_t ids = out->count, ids_size = s->cpus * sizeof(uint64_t), start;

	for (size_t i = 0; i < event_count(s); i++)
		encode_ids(s, i, out);
	start = out->count;
	for (size_t i = 0; i < event_count(s); i++) {
		encode_attr(s, i, out);
		bytes_u64(out, ids + i * ids_size);
		bytes_u64(out, ids_size);
	}
	locate_section(out, AT_ATTRS, start);
}

/* The bitmap is an array of the writer's longs. */
static void set_feature_bit(const struct scenario *s, unsigned bit, struct bytes *out)
{
	unsigned word = s->layout.narrow ? 4 : 8, byte = bit / 8;

	out->items[AT_BITMAP + (out->big_endian ? byte ^ (word - 1) : byte)] |= 1 << bit % 8;
}

static void encode_feature_sections(const struct scenario *s, struct bytes *out)
{
	size_t slot = out->count, present = 0;

	for (unsigned bit = 0; bit < FEATURE_BITS; bit++)
		present += encode_feature(s, bit, out);
	out->count = slot;
	bytes_zeros(out, present * SECTION_SIZE);
	for (unsigned bit = 0; bit < FEATURE_BITS; bit++) {
		size_t start = out->count;

		if (!encode_feature(s, bit, out))
			continue;
		set_feature_bit(s, bit, out);
		locate_section(out, slot, start);
		slot += SECTION_SIZE;
	}
}

static void encode_file(struct scenario *s, struct bytes *out, struct bytes *rings)
{
	size_t data, data_end;

	bytes_u64(out, MAGIC);
	bytes_u64(out, FILE_HEADER_SIZE);
	bytes_u64(out, attr_size(s) + SECTION_SIZE);
	bytes_zeros(out, FILE_HEADER_SIZE - out->count);
	encode_attr_table(s, out);
	data = out->count;
	encode_data(s, out, rings);
	data_end = out->count;
	locate_section(out, AT_DATA, data);
	encode_feature_sections(s, out);
	if (s->layout.killed) {
		out->count = data_end;
		bytes_patch(out, AT_DATA + 8, 8, 0);
	}
}

/* `always` gives the empty record that ends the list. */
static void encode_feature_record(const struct scenario *s, unsigned bit, bool always,
				  struct bytes *out)
{
	size_t start = open_record(out, RECORD_HEADER_FEATURE, 0);

	bytes_u64(out, bit);
	if (always || encode_feature(s, bit, out))
		close_record(out, start);
	else
		out->count = start;
}

static void encode_tracing_record(const struct scenario *s, struct bytes *out)
{
	size_t start = open_record(out, RECORD_HEADER_TRACING_DATA, 0), blob;

	bytes_u64(out, 0);
	close_record(out, start);
	blob = out->count;
	if (!encode_feature(s, FEATURE_TRACING_DATA, out)) {
		out->count = start;
		return;
	}
	bytes_pad(out, blob, 8);
	bytes_patch(out, start + 8, 4, out->count - blob);
}

static void encode_pipe(struct scenario *s, struct bytes *out)
{
	bytes_u64(out, MAGIC);
	bytes_u64(out, PIPE_HEADER_SIZE);
	for (size_t i = 0; i < event_count(s); i++) {
		size_t start = open_record(out, RECORD_HEADER_ATTR, 0);

		encode_attr(s, i, out);
		encode_ids(s, i, out);
		close_record(out, start);
	}
	for (unsigned bit = FEATURE_TRACING_DATA + 1; bit < FEATURE_BITS; bit++)
		encode_feature_record(s, bit, false, out);
	encode_feature_record(s, FEATURE_LIST_END, true, out);
	encode_tracing_record(s, out);
	encode_data(s, out, NULL);
}

struct bytes scenario_encode(struct scenario *s)
{
	struct bytes out = { .big_endian = s->layout.big_endian };

	if (s->layout.container == CONTAINER_DIRECTORY)
		give_up("scenario: a directory can only be saved");
	if (s->layout.container == CONTAINER_PIPE)
		encode_pipe(s, &out);
	else
		encode_file(s, &out, NULL);
	return out;
}

/* Releases the bytes. */
static void save(struct scenario *s, const char *directory, const char *name, struct bytes bytes)
{
	write_file(intern_format(&s->story->strings, "%s/%s", directory, name), bytes.items,
		   bytes.count);
	bytes_fini(&bytes);
}

static void save_directory(struct scenario *s, const char *path)
{
	struct bytes head = { .big_endian = s->layout.big_endian };
	struct bytes *rings = xcalloc(s->cpus, sizeof(*rings));

	if (mkdir(path, 0777))
		give_up("%s: %s", path, strerror(errno));
	for (unsigned i = 0; i < s->cpus; i++)
		rings[i].big_endian = head.big_endian;
	encode_file(s, &head, rings);
	save(s, path, "data", head);
	for (unsigned i = 0; i < s->cpus; i++)
		save(s, path, intern_format(&s->story->strings, "data.%u", i), rings[i]);
	free(rings);
}

void scenario_save_as(struct scenario *s, const char *directory, const char *name)
{
	if (s->layout.container == CONTAINER_DIRECTORY)
		save_directory(s, intern_format(&s->story->strings, "%s/%s", directory, name));
	else
		save(s, directory, name, scenario_encode(s));
	if (!s->no_kallsyms)
		save(s, directory, "kallsyms", scenario_kallsyms(s));
}

const char *scenario_save(struct scenario *s)
{
	char directory[] = "scenario-XXXXXX";

	if (!mkdtemp(directory))
		give_up("%s: %s", directory, strerror(errno));
	vec_push(&s->story->saved, intern_string(&s->story->strings, directory));
	scenario_save_as(s, directory, "perf.data");
	return intern_format(&s->story->strings, "%s/perf.data", directory);
}
