/*
 * lengthen CAPTURE OUTPUT SIZE [FORM]
 *
 * Repeats a real capture's records, each copy later than the one before, until they take SIZE
 * bytes (with k, M or G, in powers of 1000) before compression. perf reads the result too. FORM is
 * file, pipe, directory, compressed, no-rounds, overwrite, or stream: the zstd stream of
 * `compressed` alone.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zstd.h>

#include "formats/base/cursor.h"
#include "formats/perf/records/abi.h"
#include "tests/bench/original.h"

/* perf record's defaults: what one drain of a ring can hold, and the level of -z. */
#define RING_SIZE (512 << 10)
#define ZSTD_LEVEL 1

#define AT_ATTR_FLAGS 40
#define AT_TASK_TIME 24 /* in FORK and EXIT */

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
};

enum form {
	FORM_FILE,
	FORM_PIPE,
	FORM_DIRECTORY,
	FORM_COMPRESSED,
	FORM_NO_ROUNDS,
	FORM_OVERWRITE,
	FORM_STREAM,
};

static const char *const form_names[] = { "file",      "pipe",	    "directory", "compressed",
					  "no-rounds", "overwrite", "stream" };

struct copy {
	struct original original;
	enum form form;
	uint64_t repeats, period_ns;
	FILE *out;
	VEC(FILE *) rings;    /* a directory's, by CPU */
	struct bytes pending; /* to be compressed */
	ZSTD_CCtx *zstd;
};

static FILE *create(const char *path)
{
	FILE *file = fopen(path, "wb");

	if (!file)
		give_up("%s: %s", path, strerror(errno));
	return file;
}

static void put(FILE *file, const void *bytes, size_t size)
{
	if (size && fwrite(bytes, size, 1, file) != 1)
		give_up("cannot write: %s", strerror(errno));
}

static void put_word(FILE *file, uint64_t word)
{
	put(file, &word, sizeof(word));
}

static void put_header(FILE *file, uint32_t type, size_t body_size)
{
	put(file, &type, sizeof(type));
	put(file, (uint16_t[]){ 0, 8 + body_size }, 4);
}

static void finish(FILE *file)
{
	if (fclose(file))
		give_up("cannot write: %s", strerror(errno));
}

static void compress_pending(struct copy *copy, ZSTD_EndDirective how)
{
	ZSTD_inBuffer input = { copy->pending.items, copy->pending.count, 0 };
	uint8_t packed[UINT16_MAX - 16];
	size_t left;

	do {
		ZSTD_outBuffer output = { packed, sizeof(packed), 0 };

		left = ZSTD_compressStream2(copy->zstd, &output, &input, how);
		if (ZSTD_isError(left))
			give_up("zstd: %s", ZSTD_getErrorName(left));
		if (output.pos && copy->form != FORM_STREAM)
			put_header(copy->out, PERF_RECORD_COMPRESSED, output.pos);
		put(copy->out, packed, output.pos);
	} while (left);
	copy->pending.count = 0;
}

static void put_untimed(struct copy *copy, const struct original_record *record)
{
	bool has_rounds = copy->form != FORM_DIRECTORY && copy->form != FORM_NO_ROUNDS;

	if (copy->pending.count)
		compress_pending(copy, ZSTD_e_flush);
	if (copy->form != FORM_STREAM && (has_rounds || record->type != PERF_RECORD_FINISHED_ROUND))
		put(copy->out, record->span.bytes, record->span.size);
}

static void shift_time(uint8_t *at, uint64_t shift_ns)
{
	uint64_t time_ns = load_u64(at, false) + shift_ns;

	memcpy(at, &time_ns, sizeof(time_ns));
}

static void put_timed(struct copy *copy, const struct original_record *record, uint64_t shift_ns)
{
	size_t size = record->span.size;
	uint8_t bytes[UINT16_MAX];

	memcpy(bytes, record->span.bytes, size);
	shift_time(bytes + record->time_at, shift_ns);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		shift_time(bytes + AT_TASK_TIME, shift_ns);
	if (!copy->zstd) {
		put(copy->rings.count ? copy->rings.items[record->cpu] : copy->out, bytes, size);
		return;
	}
	if (copy->pending.count + size > RING_SIZE)
		compress_pending(copy, ZSTD_e_flush);
	bytes_add(&copy->pending, bytes, size);
}

static void put_forwards(struct copy *copy)
{
	for (uint64_t i = 0; i < copy->repeats; i++)
		vec_each(record, &copy->original.records)
			if (record->time_at)
				put_timed(copy, record, i * copy->period_ns);
			else if (!i || record->type == PERF_RECORD_FINISHED_ROUND)
				put_untimed(copy, record);
	if (copy->zstd)
		compress_pending(copy, copy->form == FORM_STREAM ? ZSTD_e_end : ZSTD_e_flush);
}

/* As if each CPU had one huge ring: newest first, and then the state that perf makes up. */
static void put_backwards(struct copy *copy)
{
	const struct original *original = &copy->original;

	for (uint32_t cpu = 0; cpu < original->cpus; cpu++)
		for (uint64_t i = copy->repeats; i--;)
			for (size_t at = original->records.count; at--;) {
				const struct original_record *record = &original->records.items[at];

				if (record->time_at && record->cpu == cpu)
					put_timed(copy, record, i * copy->period_ns);
			}
	vec_each(record, &original->records)
		if (!record->time_at)
			put_untimed(copy, record);
}

static void mark_attrs_backward(struct original *original)
{
	uint8_t *attrs = original->file.items + (original->attrs.bytes - original->file.items);
	const unsigned flag = __builtin_ctzll(PERF_ATTR_WRITE_BACKWARD);

	for (size_t at = 0; at < original->attrs.size; at += original->attr_stride)
		attrs[at + AT_ATTR_FLAGS + flag / 8] |=
			HOST_IS_BIG_ENDIAN ? 0x80 >> flag % 8 : 1 << flag % 8;
}

static void count_repeats(struct copy *copy, uint64_t size)
{
	uint64_t timed_size = 0;

	vec_each(record, &copy->original.records)
		timed_size += record->time_at ? record->span.size : 0;
	copy->repeats = (size - 1) / MAX(timed_size, 1) + 1;
	copy->period_ns = copy->original.last_ns - copy->original.first_ns + NS_PER_MS;
}

static void put_pipe_head(struct copy *copy)
{
	const struct original *original = &copy->original;
	struct span formats = original->features[FEATURE_TRACING_DATA];
	size_t attr_size = original->attr_stride - 16, padding = -formats.size % 8;

	put(copy->out, original->head.bytes, 8);
	put_word(copy->out, 16);
	for (size_t at = 0; at < original->attrs.size; at += original->attr_stride) {
		struct span ids =
			original_section(original, original->attrs.bytes + at + attr_size);

		put_header(copy->out, PERF_RECORD_HEADER_ATTR, attr_size + ids.size);
		put(copy->out, original->attrs.bytes + at, attr_size);
		put(copy->out, ids.bytes, ids.size);
	}
	for (unsigned bit = FEATURE_BUILD_ID + 1; bit < FEATURE_SAMPLE_TIME; bit++) {
		struct span feature = original->features[bit];

		if (!feature.size || feature.size > UINT16_MAX - 24)
			continue;
		put_header(copy->out, PERF_RECORD_HEADER_FEATURE, 8 + (feature.size + 7) / 8 * 8);
		put_word(copy->out, bit);
		put(copy->out, feature.bytes, feature.size);
		put(copy->out, (uint8_t[8]){ 0 }, -feature.size % 8);
	}
	put_header(copy->out, PERF_RECORD_HEADER_TRACING_DATA, 8);
	put(copy->out, (uint32_t[]){ formats.size + padding, 0 }, 8);
	put(copy->out, formats.bytes, formats.size);
	put(copy->out, (uint8_t[8]){ 0 }, padding);
}

/* Writes the features after the data, and corrects the header. */
static void put_features(struct copy *copy, const struct span features[FEATURE_BITS])
{
	uint64_t data_end = ftello(copy->out), at = data_end, bitmap[FEATURE_BITS / 64] = { 0 };

	for (unsigned bit = 0; bit < FEATURE_BITS; bit++)
		at += features[bit].bytes ? 16 : 0;
	for (unsigned bit = 0; bit < FEATURE_BITS; bit++) {
		if (!features[bit].bytes)
			continue;
		bitmap[bit / 64] |= UINT64_C(1) << bit % 64;
		put_word(copy->out, at);
		put_word(copy->out, features[bit].size);
		at += features[bit].size;
	}
	for (unsigned bit = 0; bit < FEATURE_BITS; bit++)
		put(copy->out, features[bit].bytes, features[bit].size);
	fseeko(copy->out, AT_DATA + 8, SEEK_SET);
	put_word(copy->out, data_end - copy->original.head.size);
	fseeko(copy->out, AT_BITMAP, SEEK_SET);
	put(copy->out, bitmap, sizeof(bitmap));
}

static void put_file(struct copy *copy)
{
	static const uint32_t compression[] = { 1, 1, ZSTD_LEVEL, 10, RING_SIZE };
	static const uint64_t directory_version = 1;
	uint64_t times[2] = { copy->original.first_ns,
			      copy->original.last_ns + (copy->repeats - 1) * copy->period_ns };
	struct span features[FEATURE_BITS];

	put(copy->out, copy->original.head.bytes, copy->original.head.size);
	if (copy->form == FORM_OVERWRITE)
		put_backwards(copy);
	else
		put_forwards(copy);
	memcpy(features, copy->original.features, sizeof(features));
	features[FEATURE_SAMPLE_TIME] = (struct span){ (const void *)times, sizeof(times) };
	if (copy->form == FORM_DIRECTORY)
		features[FEATURE_DIR_FORMAT] = (struct span){ (const void *)&directory_version, 8 };
	if (copy->form == FORM_COMPRESSED)
		features[FEATURE_COMPRESSED] =
			(struct span){ (const void *)compression, sizeof(compression) };
	put_features(copy, features);
}

static void create_outputs(struct copy *copy, const char *path)
{
	char name[4096];

	if (copy->form != FORM_DIRECTORY) {
		copy->out = create(path);
		return;
	}
	if (mkdir(path, 0777))
		give_up("%s: %s", path, strerror(errno));
	snprintf(name, sizeof(name), "%s/data", path);
	copy->out = create(name);
	for (uint32_t cpu = 0; cpu < copy->original.cpus; cpu++) {
		snprintf(name, sizeof(name), "%s/data.%" PRIu32, path, cpu);
		vec_push(&copy->rings, create(name));
	}
}

static void lengthen(struct copy *copy, const char *path, uint64_t size)
{
	count_repeats(copy, size);
	create_outputs(copy, path);
	if (copy->form == FORM_OVERWRITE)
		mark_attrs_backward(&copy->original);
	if (copy->form == FORM_COMPRESSED || copy->form == FORM_STREAM) {
		copy->zstd = ZSTD_createCCtx();
		ZSTD_CCtx_setParameter(copy->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	}
	if (copy->form == FORM_PIPE)
		put_pipe_head(copy);
	if (copy->form == FORM_PIPE || copy->form == FORM_STREAM)
		put_forwards(copy);
	else
		put_file(copy);
	finish(copy->out);
	vec_each(ring, &copy->rings)
		finish(*ring);
	vec_fini(&copy->rings);
	bytes_fini(&copy->pending);
	ZSTD_freeCCtx(copy->zstd);
}

/* 0 unless it is a size. */
static uint64_t parse_size(const char *text)
{
	static const char *const units[] = { "", "k", "M", "G" };
	char *unit;
	uint64_t size = strtoull(text, &unit, 10);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, size *= 1000)
		if (!strcmp(unit, units[i]))
			return size;
	return 0;
}

int main(int argc, char **argv)
{
	struct copy copy = { 0 };
	size_t form = 0;

	while (argc == 5 && form < ARRAY_SIZE(form_names) && strcmp(argv[4], form_names[form]) != 0)
		form++;
	if (argc < 4 || argc > 5 || form == ARRAY_SIZE(form_names) || !parse_size(argv[3])) {
		fputs("usage: lengthen CAPTURE OUTPUT SIZE "
		      "[file|pipe|directory|compressed|no-rounds|overwrite|stream]\n",
		      stderr);
		return 2;
	}
	copy.form = form;
	original_load(&copy.original, argv[1]);
	lengthen(&copy, argv[2], parse_size(argv[3]));
	original_fini(&copy.original);
	return 0;
}
