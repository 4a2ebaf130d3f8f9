#include "tests/fuzz/targets.h"

#include <zstd.h>

#include "analyzer/render/record_fields.h"
#include "analyzer/summary/file.h"
#include "analyzer/symbols/pack.h"
#include "decoders/lock_formats.h"
#include "formats/perf/reader.h"
#include "formats/symbols/btf.h"
#include "formats/symbols/kallsyms.h"

/* So that a path in a capture leads to no file of this machine. */
#define NO_FILES " --symfs empty --buildid-dir empty"

static void check_record(const struct perf_meta *meta, const struct perf_record *record,
			 struct record_fields *fields)
{
	REQUIRE(record->size >= 8);
	REQUIRE(record->cpu >= CPU_UNKNOWN && record->cpu < PERF_MAX_CPUS);
	REQUIRE(record->event == PERF_NO_EVENT || record->event < meta->events.count);
	if (record->type == PERF_RECORD_SAMPLE) {
		REQUIRE(record->raw_offset + (uint32_t)record->raw_size <= record->size);
		REQUIRE(record->chain_offset + 8U * record->chain_depth <= record->size);
	}
	record_fields_of(fields, meta, record);
	record_fields_hex(fields, record->bytes + record->size - 1, 1);
}

static uint64_t read_through(struct perf_reader *reader)
{
	struct record_fields fields = { 0 };
	struct perf_batch batch;
	struct error err;
	uint64_t count = 0;

	while (perf_reader_next(reader, &batch, &err) > 0) {
		count += batch.count;
		for (size_t i = 0; i < batch.count; i++)
			check_record(perf_reader_meta(reader), batch.items[i].record, &fields);
	}
	record_fields_fini(&fields);
	return count;
}

/* The reader alone, in both orders. A second reading finds what the first did.
 */
static void fuzz_container(const uint8_t *bytes, size_t size)
{
	for (int file_order = 0; file_order < 2; file_order++) {
		struct perf_reader_options options = { .file_order = file_order,
						       .guess_formats = infer_lock_formats,
						       .rewindable = true };
		struct perf_reader *reader;
		struct error err = { 0 };
		uint64_t count;

		/* Some inputs are sorted as if they were too large for memory. */
		options.memory = size % 8 == 7;
		reader = perf_reader_open_memory("input", bytes, size, &options, &err);
		if (!reader) {
			REQUIRE(!strncmp(err.message, "input", strlen("input")));
			return;
		}
		count = read_through(reader);
		if (!file_order && !perf_reader_rewind(reader, &err))
			REQUIRE(read_through(reader) == count);
		perf_reader_free(reader);
	}
}

const char *const fuzz_lines[] = {
	"report input" NO_FILES,
	"report input --format json" NO_FILES,
	"report input --by lock,stack,thread,cpu -v" NO_FILES,
	"report input --by class,process,type --format csv --time 0%-90%" NO_FILES,
	"info input -v" NO_FILES,
	"info input --format json" NO_FILES,
	"dump input" NO_FILES,
	"dump input --order file --hex --format json",
	"report input --format folded" NO_FILES,
	"report input --format pprof" NO_FILES,
	"report input --format html" NO_FILES,
	"report input --format trace" NO_FILES,
	"report input --by lock,holder -v" NO_FILES,
	"report input --worst 5" NO_FILES,
	"report input --at 1.000001105" NO_FILES,
	"show 1 input" NO_FILES,
	"contention -i input -v" NO_FILES,
	"context input",
	"context input --list --format json",
	"diff story input" NO_FILES,
	"pack input -o -" NO_FILES,
	"etm input --list",
	"etm input --packets",
};

const size_t fuzz_line_count = ARRAY_SIZE(fuzz_lines);

/* Whole commands: the pass, every reducer, naming and the views. */
static void fuzz_records(const uint8_t *bytes, size_t size)
{
	if (size)
		fuzz_command(fuzz_lines[bytes[size - 1] % fuzz_line_count], bytes, size - 1);
}

/* The story's samples, read by whatever formats the bytes describe. */
static void fuzz_tracing(const uint8_t *bytes, size_t size)
{
	const unsigned tracing_data = 1;
	struct scenario *s = fuzz_story(NULL);
	struct bytes capture;

	emit_feature(s, tracing_data);
	put_bytes(s, bytes, size);
	capture = scenario_encode(s);
	fuzz_command(size % 2 ? "dump input" : "report input" NO_FILES, capture.items,
		     capture.count);
	bytes_fini(&capture);
	scenario_free(s);
}

static void fuzz_kallsyms(const uint8_t *bytes, size_t size)
{
	struct symtab table = { 0 };
	char *text = xcalloc(size + 1, 1);
	struct error err;

	if (size)
		memcpy(text, bytes, size);
	if (!kallsyms_parse(&table, text, size, &err)) {
		for (size_t i = 0; i < table.symbols.count; i += 1 + i / 8) {
			uint64_t address = table.symbols.items[i].address;
			const struct symbol *next, *below = symtab_below(&table, address, &next);

			REQUIRE(below && below->address == address);
			REQUIRE(!next || next->address > address);
		}
		fuzz_command("report story -v --kallsyms input" NO_FILES, bytes, size);
	}
	symtab_fini(&table);
}

static void explore_type(struct type type)
{
	struct type_path path;
	uint64_t offset;
	bool generic;

	type_size(type);
	type_lock_name(type);
	type_member_offset(type, "lock.raw", &offset);
	if (type_only_lock(type, "spinlock", &path))
		free(type_path_role(&path, &generic));
	for (offset = 0; offset < 32; offset += 4) {
		if (!type_find(type, offset, offset % 3, &path))
			continue;
		free(type_path_text(&path));
		free(type_path_role(&path, &generic));
	}
}

static void fuzz_btf(const uint8_t *bytes, size_t size)
{
	struct error err;
	struct btf *btf = btf_parse(bytes, size, &err);

	if (btf) {
		explore_type(btf_struct(btf, "rq"));
		explore_type(btf_variable(btf, "runqueues"));
	}
	btf_free(btf);
}

static void fuzz_rules(const uint8_t *bytes, size_t size)
{
	fuzz_command("report story --rules input" NO_FILES, bytes, size);
}

/* The bytes are one recording. A checksum guards it in the file, so that is made to fit. */
static void fuzz_summary(const uint8_t *bytes, size_t size)
{
	struct summary_file file = { 0 };
	struct out *out = out_open_memory();
	struct error err;
	char *whole;

	REQUIRE(!summary_file_add(&file, bytes, size, &err));
	summary_file_write(&file, out);
	whole = out_take(out, &size);
	fuzz_command(size % 2 ? "report input -v --by class,caller,thread" : "diff input input",
		     whole, size);
	free(whole);
	summary_file_fini(&file);
}

static void add_zstd_frame(struct bytes *out, const void *bytes, size_t size)
{
	size_t room = ZSTD_compressBound(size);

	vec_reserve(out, out->count + room);
	out->count += ZSTD_compress(out->items + out->count, room, bytes, size, 1);
}

/* The bytes are the symbols of a pack of the story, before compression. */
static void fuzz_pack(const uint8_t *bytes, size_t size)
{
	struct scenario *s = fuzz_story(NULL);
	struct bytes pack = { 0 }, capture = scenario_encode(s);

	bytes_u32(&pack, 0x184d2a5c); /* a skippable frame */
	bytes_u32(&pack, 0);
	bytes_string(&pack, "plockan");
	bytes_u32(&pack, PACK_VERSION);
	REQUIRE(pack.count == FUZZ_PACK_HEADER);
	add_zstd_frame(&pack, bytes, size);
	bytes_patch(&pack, 4, 4, pack.count - 8);
	add_zstd_frame(&pack, capture.items, capture.count);
	fuzz_command(size % 4 ? "report input -v" NO_FILES : "info input" NO_FILES, pack.items,
		     pack.count);
	bytes_fini(&pack);
	bytes_fini(&capture);
	scenario_free(s);
}

const struct fuzz_target fuzz_targets[] = {
	{ "container", fuzz_container }, { "records", fuzz_records },
	{ "tracing", fuzz_tracing },	 { "kallsyms", fuzz_kallsyms },
	{ "coresight", fuzz_coresight }, { "btf", fuzz_btf },
	{ "rules", fuzz_rules },	 { "summary", fuzz_summary },
	{ "pack", fuzz_pack },		 { 0 },
};
