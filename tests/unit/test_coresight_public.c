/*
 * Real traces against OpenCSD's packet lister. Each .expected file gives the registers, and for
 * each trace ID the packets by kind, the timestamps and the contexts in order.
 */
#include <glob.h>

#include "decoders/coresight/decoder.h"
#include "formats/base/affix.h"
#include "formats/base/lines.h"
#include "formats/base/load.h"
#include "tests/support/test.h"

#define FILE_MAX (16 << 20)

static const char *const etm4_names[CS_KIND_COUNT] = {
	[CS_ASYNC] = "I_ASYNC",
	[CS_TIMESTAMP] = "I_TIMESTAMP",
	[CS_IGNORE] = "I_IGNORE",
	[CS_EXCEPTION] = "I_EXCEPT",
	[CS_EXCEPTION_RETURN] = "I_EXCEPT_RTN",
	[CS_CONTEXT] = "I_CTXT",
	[CS_TRACE_INFO] = "I_TRACE_INFO",
	[CS_TRACE_ON] = "I_TRACE_ON",
	[CS_DISCARD] = "I_DISCARD",
	[CS_OVERFLOW] = "I_OVERFLOW",
	[CS_INSTRUMENTATION] = "I_ITE",
	[CS_TRANSACTION_START] = "I_TRANS_ST",
	[CS_TRANSACTION_COMMIT] = "I_TRANS_COMMIT",
	[CS_TRANSACTION_FAIL] = "I_TRANS_FAIL",
	[CS_CYCLES_1] = "I_CCNT_F1",
	[CS_CYCLES_2] = "I_CCNT_F2",
	[CS_CYCLES_3] = "I_CCNT_F3",
	[CS_COMMIT] = "I_COMMIT",
	[CS_CANCEL_1] = "I_CANCEL_F1",
	[CS_CANCEL_2] = "I_CANCEL_F2",
	[CS_MISPREDICT] = "I_MISPREDICT",
	[CS_EVENT] = "I_EVENT",
	[CS_TIMESTAMP_MARKER] = "I_TS_MARKER",
	[CS_ADDRESS_CONTEXT_32] = "I_ADDR_CTXT_L_32IS0",
	[CS_ADDRESS_CONTEXT_64] = "I_ADDR_CTXT_L_64IS0",
	[CS_ADDRESS_MATCH] = "I_ADDR_MATCH",
	[CS_ADDRESS_SHORT] = "I_ADDR_S_IS0",
	[CS_ADDRESS_32] = "I_ADDR_L_32IS0",
	[CS_ADDRESS_64] = "I_ADDR_L_64IS0",
	[CS_Q] = "I_Q",
	[CS_SOURCE_SHORT] = "I_SRC_ADDR_S_IS0",
	[CS_SOURCE_32] = "I_SCR_ADDR_L_32IS0",
	[CS_ATOM_1] = "I_ATOM_F1",
	[CS_ATOM_2] = "I_ATOM_F2",
	[CS_ATOM_3] = "I_ATOM_F3",
	[CS_ATOM_4] = "I_ATOM_F4",
	[CS_ATOM_5] = "I_ATOM_F5",
	[CS_ATOM_6] = "I_ATOM_F6",
};

static const char *const etm3_names[CS_KIND_COUNT] = {
	[CS_ASYNC] = "A_SYNC",
	[CS_BRANCH] = "BRANCH_ADDRESS",
	[CS_EXCEPTION_RETURN] = "EXCEPTION_EXIT",
	[CS_ISYNC] = "I_SYNC",
	[CS_ISYNC_CYCLES] = "I_SYNC_CYCLE",
	[CS_ATOM] = "P_HDR",
	[CS_TIMESTAMP] = "TIMESTAMP",
};

static const char *const ptm_names[CS_KIND_COUNT] = {
	[CS_ASYNC] = "ASYNC",		[CS_ATOM] = "ATOM",   [CS_BRANCH] = "BRANCH_ADDRESS",
	[CS_EXCEPTION_RETURN] = "ERET", [CS_ISYNC] = "ISYNC", [CS_TIMESTAMP] = "TIMESTAMP",
	[CS_WAYPOINT] = "WP_UPDATE",
};

static const char *const *const opencsd_names[] = {
	[CS_ETM3] = etm3_names, [CS_PTM] = ptm_names, [CS_ETM4] = etm4_names, [CS_ETE] = etm4_names
};

struct context_run {
	char text[80];
	uint64_t count;
};

/* What was seen of one trace ID. */
struct seen {
	struct cs_unit unit;
	struct cs_stream stream; /* of a bare buffer */
	bool has_unit;
	struct cs_tally tally;
	uint64_t kinds[CS_KIND_COUNT], first_timestamp, last_timestamp;
	uint64_t time_at_contexts; /* a checksum */
	VEC(struct context_run) contexts;
};

struct listing {
	struct seen by_id[128];
	const struct cs_decoder *decoder; /* of a capture */
};

static const char *id_text(bool present, uint32_t id, char text[16])
{
	snprintf(text, 16, "%" PRIu32, id);
	return present ? text : "-";
}

static void add_context(struct seen *seen, uint32_t slice, const struct cs_context *context)
{
	struct context_run run = { .count = 1 };
	char vmid[16], id[16];

	snprintf(run.text, sizeof(run.text), "slice %" PRIu32 " el %d vmid %s cid %s", slice,
		 context->level, id_text(context->has_vmid, context->vmid, vmid),
		 id_text(context->has_context_id, context->context_id, id));
	if (seen->contexts.count &&
	    !strcmp(seen->contexts.items[seen->contexts.count - 1].text, run.text))
		seen->contexts.items[seen->contexts.count - 1].count++;
	else
		vec_push(&seen->contexts, run);
}

static void on_packet(void *context, struct cs_stream *stream, const struct cs_packet *packet)
{
	struct listing *listing = context;
	struct seen *seen = &listing->by_id[stream->unit->trace_id];

	seen->unit = *stream->unit;
	if (packet->kind == CS_TIMESTAMP) {
		if (!seen->kinds[CS_TIMESTAMP])
			seen->first_timestamp = packet->number;
		seen->last_timestamp = packet->number;
	}
	seen->kinds[packet->kind]++;
	if (packet->has_context && cs_unit_is_etm4(stream->unit)) {
		add_context(seen, listing->decoder ? listing->decoder->slice->number : 0,
			    &packet->context);
		seen->time_at_contexts =
			hash_mix(seen->time_at_contexts, stream->history.timestamp);
	}
}

static void listing_free(struct listing *listing)
{
	for (size_t id = 0; id < ARRAY_SIZE(listing->by_id); id++)
		vec_fini(&listing->by_id[id].contexts);
	free(listing);
}

static uint32_t register_in(const char *line, const char *name)
{
	const char *at = strstr(line, textf(" %s=", name));

	return at ? strtoul(strchr(at, '=') + 1, NULL, 16) : 0;
}

static struct cs_unit unit_in(const char *line)
{
	if (strstr(line, "ETMCR="))
		return cs_unit_of_etm3(&(struct cs_etm3_registers){
			register_in(line, "ETMCR"), register_in(line, "ETMTRACEIDR"),
			register_in(line, "ETMCCER"), register_in(line, "ETMIDR") });
	return cs_unit_of_etm4(&(struct cs_etm4_registers){
		register_in(line, "TRCCONFIGR"), register_in(line, "TRCTRACEIDR"),
		register_in(line, "TRCIDR0"), register_in(line, "TRCIDR1"),
		register_in(line, "TRCIDR2"), register_in(line, "TRCIDR8"),
		register_in(line, "TRCDEVARCH") });
}

struct expected {
	struct loaded_file file;
	VEC(struct cs_unit) units;
	VEC(const char *) lines; /* that a listing must reproduce */
	bool is_framed;
};

static void read_expected(const char *path, struct expected *expected)
{
	struct lines lines;
	struct error err;

	if (load_text(path, FILE_MAX, &expected->file, &err))
		fail_with("%s", err.message);
	lines_init(&lines, expected->file.bytes, expected->file.size);
	for (const char *line; (line = lines_next(&lines, NULL));) {
		expected->is_framed |= !strcmp(line, "format frames");
		if (starts_with(line, "unit "))
			vec_push(&expected->units, unit_in(line));
		if (starts_with(line, "packets ") || starts_with(line, "kind ") ||
		    starts_with(line, "timestamps ") || starts_with(line, "context "))
			vec_push(&expected->lines, line);
	}
}

static struct cs_stream *route(void *context, uint8_t id)
{
	struct seen *seen = &((struct listing *)context)->by_id[id];

	return seen->has_unit ? &seen->stream : NULL;
}

static void feed_buffer(struct listing *listing, const struct expected *expected,
			const struct loaded_file *file, size_t piece)
{
	struct cs_stream *raw = route(listing, expected->units.items[0].trace_id);
	struct cs_frame_tally tally = { 0 };
	struct cs_frames *frames = cs_frames_new(route, listing, &tally);

	for (size_t at = 0; at < file->size; at += piece) {
		const uint8_t *bytes = (const uint8_t *)file->bytes + at;

		if (expected->is_framed)
			cs_frames_feed(frames, bytes, MIN(piece, file->size - at));
		else
			cs_stream_feed(raw, bytes, MIN(piece, file->size - at));
	}
	cs_frames_break(frames);
	cs_frames_free(frames);
}

static struct listing *list_buffer(const char *path, const struct expected *expected, bool skim)
{
	struct listing *listing = xcalloc(1, sizeof(*listing));
	struct cs_listener listener = { .packet = on_packet, .context = listing, .skim = skim };
	struct loaded_file file;
	struct error err;

	if (load_file(path, FILE_MAX, &file, &err) || !expected->units.count)
		fail_with("%s cannot be read, or has no units", path);
	vec_each(unit, &expected->units) {
		listing->by_id[unit->trace_id].has_unit = true;
		cs_stream_init(&listing->by_id[unit->trace_id].stream, unit, &listener);
	}
	/* Odd sizes, so that frames and packets are split everywhere. */
	feed_buffer(listing, expected, &file, skim ? 4099 : 7);
	vec_each(unit, &expected->units) {
		struct seen *seen = &listing->by_id[unit->trace_id];

		seen->tally = seen->stream.tally;
		cs_stream_fini(&seen->stream);
	}
	free(file.bytes);
	return listing;
}

static struct listing *list_capture(const char *path, bool skim)
{
	struct perf_reader_options options = { .file_order = true, .rewindable = true };
	struct listing *listing = xcalloc(1, sizeof(*listing));
	struct cs_listener listener = { .packet = on_packet, .context = listing, .skim = skim };
	struct cs_trace trace = { 0 };
	struct cs_decoder *decoder;
	struct perf_batch batch;
	struct error err;
	struct perf_reader *reader = perf_reader_open(path, &options, &err);

	if (!reader)
		fail_with("%s", err.message);
	while (perf_reader_next(reader, &batch, &err) > 0)
		for (size_t i = 0; i < batch.count; i++)
			cs_trace_feed(&trace, perf_reader_meta(reader), batch.items[i].record);
	cs_trace_finish(&trace, perf_reader_meta(reader));
	assert_true(trace.is_readable);
	listing->decoder = decoder = cs_decoder_new(&trace, reader, &listener);
	while (cs_decoder_step(decoder, &err) > 0)
		continue;
	vec_each(source, &decoder->sources)
		listing->by_id[(*source)->stream.unit->trace_id].tally = (*source)->stream.tally;
	cs_decoder_free(decoder);
	cs_trace_fini(&trace);
	perf_reader_free(reader);
	return listing;
}

struct comparison {
	const char *path;
	const struct expected *expected;
	size_t next;
};

static PRINTF_LIKE(2) void expect_line(struct comparison *comparison, const char *format, ...)
{
	const char *wanted = comparison->next < comparison->expected->lines.count
				     ? comparison->expected->lines.items[comparison->next++]
				     : "nothing";
	va_list args;
	char *line;

	va_start(args, format);
	line = xvasprintf(format, args);
	va_end(args);
	if (strcmp(line, wanted) != 0)
		fail_with("%s: '%s' where OpenCSD has '%s'", comparison->path, line, wanted);
	free(line);
}

struct kind_count {
	const char *name;
	uint64_t count;
};

static int compare_kinds(const void *a, const void *b)
{
	return strcmp(((const struct kind_count *)a)->name, ((const struct kind_count *)b)->name);
}

static void compare_id(struct comparison *comparison, unsigned id, const struct seen *seen)
{
	VEC(struct kind_count) kinds = { 0 };

	for (enum cs_kind kind = 0; kind < CS_KIND_COUNT; kind++) {
		const char *name = opencsd_names[seen->unit.protocol][kind];

		if (seen->kinds[kind])
			vec_push(&kinds, (struct kind_count){ name ? name : cs_kind_name(kind),
							      seen->kinds[kind] });
	}
	vec_sort(&kinds, compare_kinds);
	expect_line(comparison, "packets 0x%x %" PRIu64, id, seen->tally.packets);
	vec_each(kind, &kinds)
		expect_line(comparison, "kind 0x%x %s %" PRIu64, id, kind->name, kind->count);
	vec_fini(&kinds);
	if (seen->kinds[CS_TIMESTAMP])
		expect_line(comparison,
			    "timestamps 0x%x %" PRIu64 " first 0x%" PRIx64 " last 0x%" PRIx64, id,
			    seen->kinds[CS_TIMESTAMP], seen->first_timestamp, seen->last_timestamp);
	else
		expect_line(comparison, "timestamps 0x%x 0", id);
	vec_each(run, &seen->contexts)
		expect_line(comparison, "context 0x%x %s x%" PRIu64, id, run->text, run->count);
}

static void assert_skim_agrees(const struct seen *parsed, const struct seen *skimmed)
{
	assert_int_equal(skimmed->tally.bytes, parsed->tally.bytes);
	assert_int_equal(skimmed->tally.packets, parsed->tally.packets);
	assert_int_equal(skimmed->tally.branches, parsed->tally.branches);
	assert_int_equal(skimmed->contexts.count, parsed->contexts.count);
	assert_int_equal(skimmed->time_at_contexts, parsed->time_at_contexts);
}

static void check_trace(const char *expected_path)
{
	const char *path =
		textf("%.*s", (int)(strrchr(expected_path, '.') - expected_path), expected_path);
	struct expected expected = { 0 };
	struct comparison comparison = { path, &expected, 0 };
	struct listing *listings[2];

	read_expected(expected_path, &expected);
	for (int skim = 0; skim < 2; skim++)
		listings[skim] = strstr(expected_path, ".data.expected")
					 ? list_capture(path, skim)
					 : list_buffer(path, &expected, skim);
	for (unsigned id = 0; id < ARRAY_SIZE(listings[0]->by_id); id++) {
		if (listings[0]->by_id[id].tally.packets)
			compare_id(&comparison, id, &listings[0]->by_id[id]);
		assert_skim_agrees(&listings[0]->by_id[id], &listings[1]->by_id[id]);
	}
	if (comparison.next < expected.lines.count)
		fail_with("%s: '%s' is missing", path, expected.lines.items[comparison.next]);
	listing_free(listings[0]);
	listing_free(listings[1]);
	vec_fini(&expected.units);
	vec_fini(&expected.lines);
	free(expected.file.bytes);
}

static void check_all(const char *pattern, size_t at_least)
{
	glob_t found;

	assert_int_equal(
		glob(textf("%s/%s", shared_path("public/coresight"), pattern), 0, NULL, &found), 0);
	assert_true(found.gl_pathc >= at_least);
	for (size_t i = 0; i < found.gl_pathc; i++)
		check_trace(found.gl_pathv[i]);
	globfree(&found);
}

static void bare_buffers_match_opencsd(UNUSED void **state)
{
	check_all("*/*/*.bin.expected", 30);
	check_all("*/*.bin.expected", 2);
}

static void captures_match_opencsd(UNUSED void **state)
{
	check_all("*/*.data.expected", 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bare_buffers_match_opencsd),
		cmocka_unit_test(captures_match_opencsd),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
