/* The inputs that fuzzing starts from: the story in many layouts, and pieces of real captures. */
#include <glob.h>
#include <sys/stat.h>
#include <zstd.h>

#include "formats/base/cursor.h"
#include "formats/base/load.h"
#include "formats/perf/records/abi.h"
#include "tests/fuzz/targets.h"

/* Places in a capture's header. The captures in testdata/ are little-endian. */
#define AT_DATA 40
#define AT_BITMAP 72
#define FILE_HEADER_SIZE 104

#define RECORDS_OF_A_TYPE 6
#define SAMPLES_KEPT 40
#define TRACE_KEPT 1024
#define STREAM_KEPT 40000
#define FEATURE_KEPT 8000

struct seeds {
	const char *directory;
	unsigned count;
};

static void add_seed(struct seeds *seeds, const char *target, const void *bytes, size_t size)
{
	char *path = xasprintf("%s/%s/seed-%u", seeds->directory, target, seeds->count++);

	write_file(path, bytes, size);
	free(path);
}

/* Gives the records target `lines` seeds, each for the next command line. Releases the bytes. */
static void add_capture(struct seeds *seeds, struct bytes capture, size_t lines)
{
	add_seed(seeds, "container", capture.items, capture.count);
	bytes_u8(&capture, 0);
	for (size_t i = 0; i < lines; i++) {
		capture.items[capture.count - 1] = seeds->count % fuzz_line_count;
		add_seed(seeds, "records", capture.items, capture.count);
	}
	bytes_fini(&capture);
}

static uint64_t u64_at(const uint8_t *at)
{
	return load_u64(at, HOST_IS_BIG_ENDIAN);
}

/* With the registers of a usual ETMv4 unit, and of a PTM, raw and in frames. */
static void add_trace(struct seeds *seeds, const uint8_t *trace, size_t size)
{
	for (uint32_t mode = 0; mode < 4; mode++) {
		const uint32_t words[FUZZ_CS_WORDS] = {
			[FUZZ_CS_MODE] = 0x4000 | mode,
			[FUZZ_CS_CONFIG] = mode & 1 ? 0x1000c000 : 0x88c1,
			[FUZZ_CS_ID0] = 0x28000ea1,
			[FUZZ_CS_ID1] = mode & 1 ? 0x4100f312 : 0x4100f424,
			[FUZZ_CS_ID2] = 0x20001088,
		};
		struct bytes seed = { 0 };

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			bytes_u32(&seed, words[i]);
		/* An A-sync, since the piece may lack one. */
		bytes_zeros(&seed, mode & 2 ? 0 : 11);
		bytes_add(&seed, "\x80", mode & 2 ? 0 : 1);
		bytes_add(&seed, trace, size);
		add_seed(seeds, "coresight", seed.items, seed.count);
		bytes_fini(&seed);
	}
}

/* The first few records of each type. Compressed ones are long, so one must do. */
static void keep_first_records(struct seeds *seeds, const uint8_t *at, const uint8_t *end,
			       struct bytes *out)
{
	unsigned kept[UINT8_MAX + 1] = { 0 };

	while (at < end) {
		uint8_t type = at[0];
		size_t size = load_u16(at + 6, HOST_IS_BIG_ENDIAN), start = out->count;
		size_t trace = type == PERF_RECORD_AUXTRACE ? u64_at(at + 8) : 0;
		unsigned most = type == PERF_RECORD_SAMPLE ? SAMPLES_KEPT : RECORDS_OF_A_TYPE;

		if (kept[type]++ < (size > TRACE_KEPT ? 1 : most)) {
			bytes_add(out, at, size + MIN(trace, TRACE_KEPT));
			if (trace) {
				bytes_patch(out, start + 8, 8, MIN(trace, TRACE_KEPT));
				add_trace(seeds, at + size, MIN(trace, TRACE_KEPT));
			}
		}
		at += size + trace;
	}
}

/* Each keeps its slot. A long one is left empty. */
static void keep_short_features(struct seeds *seeds, const uint8_t *file, const uint8_t *slots,
				struct bytes *out)
{
	size_t count = __builtin_popcountll(u64_at(file + AT_BITMAP)), table = out->count;

	bytes_zeros(out, 16 * count);
	for (size_t i = 0; i < count; i++) {
		const uint8_t *section = file + u64_at(slots + 16 * i);
		size_t size = u64_at(slots + 16 * i + 8);
		bool is_tracing_data = !i && file[AT_BITMAP] & 2;

		if (is_tracing_data)
			add_seed(seeds, "tracing", section, size);
		if (size > (is_tracing_data ? STREAM_KEPT : FEATURE_KEPT))
			size = 0;
		bytes_patch(out, table + 16 * i, 8, out->count);
		bytes_patch(out, table + 16 * i + 8, 8, size);
		bytes_add(out, section, size);
	}
}

static void add_real_capture(struct seeds *seeds, const uint8_t *file, size_t size)
{
	size_t start = u64_at(file + AT_DATA), length = u64_at(file + AT_DATA + 8);
	struct bytes seed = { 0 };

	if (u64_at(file + 8) == FILE_HEADER_SIZE && length) {
		bytes_add(&seed, file, start);
		keep_first_records(seeds, file + start, file + start + length, &seed);
		bytes_patch(&seed, AT_DATA + 8, 8, seed.count - start);
		keep_short_features(seeds, file, file + start + length, &seed);
	} else {
		bytes_add(&seed, file, MIN(size, STREAM_KEPT));
	}
	add_capture(seeds, seed, memmem(file, size, "cs_etm", 6) ? fuzz_line_count : 2);
}

/* Its first lines and its last, which are the modules'. */
static void add_real_kallsyms(struct seeds *seeds, const uint8_t *file, size_t size)
{
	const size_t kept = 1500;
	const uint8_t *head_end = memchr(file + kept, '\n', kept);
	const uint8_t *tail = memchr(file + size - kept, '\n', kept);
	struct bytes seed = { 0 };

	bytes_add(&seed, file, head_end - file);
	bytes_add(&seed, tail, file + size - tail);
	add_seed(seeds, "kallsyms", seed.items, seed.count);
	bytes_fini(&seed);
}

static void add_files(struct seeds *seeds, const char *testdata, const char *name,
		      void (*add)(struct seeds *seeds, const uint8_t *file, size_t size))
{
	char *pattern = xasprintf("%s/%s", testdata, name);
	glob_t found = { 0 };

	REQUIRE(!glob(pattern, GLOB_BRACE | GLOB_MARK, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		struct loaded_file file;
		struct error err;

		if (path[strlen(path) - 1] == '/')
			continue;
		if (load_file(path, SIZE_MAX / 2, &file, &err))
			give_up("%s", err.message);
		add(seeds, (const uint8_t *)file.bytes, file.size);
		free(file.bytes);
	}
	globfree(&found);
	free(pattern);
}

static void add_story(struct seeds *seeds, const struct layout *layout, size_t lines)
{
	struct scenario *s = fuzz_story(layout);

	add_capture(seeds, scenario_encode(s), lines);
	scenario_free(s);
}

/* The story's own symbols and formats, which are the ones that fit its samples. */
static void add_story_parts(struct seeds *seeds)
{
	struct scenario *s = fuzz_story(NULL);
	struct bytes kallsyms = scenario_kallsyms(s), capture = scenario_encode(s);
	const uint8_t *file = capture.items;

	add_seed(seeds, "kallsyms", kallsyms.items, kallsyms.count);
	add_real_capture(seeds, file, capture.count);
	bytes_fini(&kallsyms);
	bytes_fini(&capture);
	scenario_free(s);
}

static void add_rules(struct seeds *seeds, const uint8_t *file, size_t size)
{
	add_seed(seeds, "rules", file, size);
}

/* What is in the first zstd frame of the file that a command line writes. */
static void add_written(struct seeds *seeds, const char *target, const char *line, size_t header)
{
	uint8_t body[STREAM_KEPT];
	struct bytes file;
	size_t size;

	REQUIRE(!fuzz_command(line, "", 0));
	file = fuzz_output();
	size = ZSTD_findFrameCompressedSize(file.items + header, file.count - header);
	REQUIRE(!ZSTD_isError(size));
	size = ZSTD_decompress(body, sizeof(body), file.items + header, size);
	REQUIRE(!ZSTD_isError(size));
	add_seed(seeds, target, body, size);
	bytes_fini(&file);
}

#define BTF_KIND(kind, members) ((kind) << 24 | (members))

static void add_btf(struct seeds *seeds)
{
	static const char names[] = "\0int\0spinlock\0raw\0rq\0lock\0runqueues";
	enum {
		INT = 1,
		SPINLOCK = 5,
		RAW = 14,
		RQ = 18,
		LOCK = 21,
		RUNQUEUES = 26
	};
	/* clang-format off */
	static const uint32_t types[] = {
		INT, BTF_KIND(1, 0), 4, 32,
		SPINLOCK, BTF_KIND(4, 1), 4, RAW, 1, 0,			/* a struct */
		0, BTF_KIND(3, 0), 0, 2, 1, 2,				/* two of them */
		0, BTF_KIND(2, 0), 6,					/* a pointer */
		INT, BTF_KIND(8, 0), 2,					/* a typedef */
		RQ, BTF_KIND(4, 3), 32, LOCK, 5, 0, RAW, 3, 96, INT, 4, 64 * 3,
		RUNQUEUES, BTF_KIND(14, 0), 6, 1,			/* a variable */
	};
	/* clang-format on */

	for (int big_endian = 0; big_endian < 2; big_endian++) {
		const uint32_t header[] = { 24, 0, sizeof(types), sizeof(types), sizeof(names) };
		struct bytes seed = { .big_endian = big_endian };

		bytes_u16(&seed, 0xeb9f);
		bytes_add(&seed, "\1\0", 2); /* version and flags */
		for (size_t i = 0; i < ARRAY_SIZE(header); i++)
			bytes_u32(&seed, header[i]);
		for (size_t i = 0; i < ARRAY_SIZE(types); i++)
			bytes_u32(&seed, types[i]);
		bytes_add(&seed, names, sizeof(names));
		add_seed(seeds, "btf", seed.items, seed.count);
		bytes_fini(&seed);
	}
}

void fuzz_write_seeds(const char *testdata, const char *directory)
{
	static const struct layout rare[] = {
		{ .order = ORDER_OVERWRITE },
		{ .killed = true },
		{ .compression = COMPRESSION_OLD, .big_endian = true, .narrow = true },
		{ .container = CONTAINER_PIPE },
	};
	struct seeds seeds = { directory, 0 };

	mkdir(directory, 0777);
	for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
		char *path = xasprintf("%s/%s", directory, target->name);

		mkdir(path, 0777);
		free(path);
	}
	for (size_t i = 0; i < LAYOUT_COUNT; i++)
		add_story(&seeds, &layouts[i], i ? 1 : fuzz_line_count);
	for (size_t i = 0; i < ARRAY_SIZE(rare); i++)
		add_story(&seeds, &rare[i], 1);
	add_story_parts(&seeds);
	add_files(&seeds, testdata, "*/*.data{,.zst}", add_real_capture);
	add_files(&seeds, testdata, "*/kallsyms.zst", add_real_kallsyms);
	add_files(&seeds, testdata, "*.rules", add_rules);
	add_btf(&seeds);
	add_written(&seeds, "pack", "pack story -o output", FUZZ_PACK_HEADER);
	add_written(&seeds, "summary", "report story --save output", FUZZ_SUMMARY_HEADER);
}
