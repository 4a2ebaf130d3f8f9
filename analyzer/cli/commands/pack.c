/* plockan pack: one compressed file with a capture and the symbols that it needs. */
#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "analyzer/analysis/analysis.h"
#include "analyzer/cli/commands/common.h"
#include "decoders/tracepoint.h"
#include "formats/base/input.h"
#include "formats/perf/container/copy.h"
#include "formats/perf/container/source.h"

#define COMPRESSION_LEVEL 6
#define BUFFER_BYTES 65536

struct pack_settings {
	struct query query;
	const char *output;
};

/* Collects what any command might look up, beyond what the analysis of locks does. */
struct gatherer {
	struct pass *pass;
	TABLE(struct pointer) pointers; /* from the lock events' fields */
	bool has_trace, finished;
};

struct pointer {
	uint64_t key;
};

static void *create(struct pass *pass, UNUSED const void *config, UNUSED struct error *err)
{
	struct gatherer *gatherer = xcalloc(1, sizeof(*gatherer));

	gatherer->pass = pass;
	return gatherer;
}

static void destroy(void *state)
{
	struct gatherer *gatherer = state;

	table_fini(&gatherer->pointers);
	free(gatherer);
}

static void gather_pointers(struct gatherer *gatherer, const struct perf_record *record)
{
	const struct perf_meta *meta = gatherer->pass->meta;
	const struct trace_format *format = meta->events.items[record->event]->format;

	if (!format || strcmp(format->system, "lock") != 0)
		return;
	vec_each(field, &format->fields) {
		if (!field->is_pointer || (uint64_t)field->offset + field->size > record->raw_size)
			continue;

		uint64_t value = tracepoint_uint(record, field, meta->swap);

		(void)table_get(&gatherer->pointers, &value);
	}
}

static void feed(void *state, const struct perf_record *record)
{
	struct gatherer *gatherer = state;
	struct pass *pass = gatherer->pass;

	if (record->type == PERF_RECORD_AUXTRACE) {
		gatherer->has_trace = true;
	} else if (record->event != PERF_NO_EVENT) {
		site_of_sample(pass, record);
		gather_pointers(gatherer, record);
	}
}

static int finish(void *state, UNUSED struct error *err)
{
	((struct gatherer *)state)->finished = true;
	return 0;
}

static const struct module gathering = {
	.name = "pack",
	.record_types = (const uint32_t[]){ PERF_RECORD_SAMPLE, PERF_RECORD_AUXTRACE, 0 },
	.create = create,
	.feed_record = feed,
	.finish = finish,
	.destroy = destroy,
};

static void ask_about_stack(struct symbolizer *symbolizer, const struct raw_stack *stack)
{
	struct frame frames[FRAMES_AT_MAX];

	for (uint32_t i = 0; i < stack->depth; i++) {
		struct place place = stack_place(stack, i);

		place.is_return = false;
		if (i == 0 || i == stack->kernel_depth)
			symbolize_code(symbolizer, &place, frames);
		place.is_return = true;
		symbolize_code(symbolizer, &place, frames);
		symbolizer_lock_argument(symbolizer, &place);
	}
}

/* The symbolizer keeps its answers, and they are what is packed. */
static int ask_everything(struct analysis *analysis, struct gatherer *gatherer, struct error *err)
{
	struct symbolizer *symbolizer = analysis->pass->symbolizer;
	struct data_symbol object;

	/* A capture without lock events is refused only after it was read, and can be packed. */
	if ((analysis_run(analysis, err) && !gatherer->finished) ||
	    symbolizer_load_kernel(symbolizer, err))
		return -1;
	vec_each(stack, &analysis->pass->stacks.all)
		ask_about_stack(symbolizer, stack);
	vec_each(pointer, &gatherer->pointers)
		symbolize_data(symbolizer, &(struct place){ .address = pointer->key }, &object);
	return 0;
}

struct compressor {
	ZSTD_CCtx *zstd;
	struct out *out;
};

static int compress(struct compressor *compressor, ZSTD_inBuffer input, ZSTD_EndDirective mode,
		    struct error *err)
{
	char buffer[BUFFER_BYTES];
	size_t pending;

	do {
		ZSTD_outBuffer output = { buffer, sizeof(buffer), 0 };

		pending = ZSTD_compressStream2(compressor->zstd, &output, &input, mode);
		if (ZSTD_isError(pending))
			return error_set(err, "zstd: %s", ZSTD_getErrorName(pending));
		out_write(compressor->out, buffer, output.pos);
	} while (mode == ZSTD_e_end ? pending : input.pos < input.size);
	return 0;
}

static int put(void *context, const void *bytes, size_t size, struct error *err)
{
	struct compressor *compressor = context;

	if (out_stopped(compressor->out))
		return 0;
	return compress(compressor, (ZSTD_inBuffer){ bytes, size, 0 }, ZSTD_e_continue, err);
}

static int write_capture(const char *path, struct out *out, struct error *err)
{
	struct compressor compressor = { ZSTD_createCCtx(), out };

	if (!compressor.zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(compressor.zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(compressor.zstd, ZSTD_c_checksumFlag, 1);

	bool failed = perf_capture_copy(path, put, &compressor, err) ||
		      compress(&compressor, (ZSTD_inBuffer){ "", 0, 0 }, ZSTD_e_end, err);

	ZSTD_freeCCtx(compressor.zstd);
	return failed ? -1 : 0;
}

/* The capture is read twice, so standard input is replaced by a copy in an unlinked file. */
static int spool_standard_input(struct error *err)
{
	struct source *copy = source_temporary(err);
	char buffer[BUFFER_BYTES];
	int failed = copy ? 0 : -1;
	ssize_t got = 0;

	input_adopt(STDIN_FILENO);
	for (uint64_t size = 0; !failed && (got = read(STDIN_FILENO, buffer, sizeof(buffer))) > 0;
	     size += got)
		failed = source_write(copy, size, buffer, got, err);
	if (!failed && (got < 0 || dup2(copy->fd, STDIN_FILENO) < 0))
		failed = error_system(err, errno, "standard input");
	source_free(copy);
	return failed;
}

static int rewind_if_standard_input(const char *path, struct error *err)
{
	if (!strcmp(path, "-") && !isatty(STDIN_FILENO) && lseek(STDIN_FILENO, 0, SEEK_SET) < 0)
		return error_system(err, errno, "standard input");
	return 0;
}

static int write_pack(const struct query *query, struct out *out, struct error *err)
{
	const char *path = query->input.path;
	struct analysis *analysis =
		rewind_if_standard_input(path, err) ? NULL : analysis_open(query, err);
	int status = -1;

	if (!analysis)
		return -1;

	struct gatherer *gatherer = pass_add(analysis->pass, &gathering, NULL, err);

	if (!ask_everything(analysis, gatherer, err) &&
	    !symbolizer_write_pack(analysis->pass->symbolizer, gatherer->has_trace, out, err))
		status = pass_conclude(analysis->pass);
	/* A directory's files would otherwise be open twice over. */
	analysis_free(analysis);
	if (status < 0 || rewind_if_standard_input(path, err) || write_capture(path, out, err))
		return -1;
	return status;
}

/* In the current directory: runs/perf.data.zst gives perf.data.pack. */
static char *default_output(const char *capture)
{
	size_t end = strlen(capture), start;

	while (end && capture[end - 1] == '/')
		end--;
	for (start = end; start && capture[start - 1] != '/';)
		start--;
	if (end - start > strlen(".zst") && !strncmp(capture + end - 4, ".zst", 4))
		end -= strlen(".zst");
	if (start == end || !strcmp(capture, "-") || capture[start] == '.')
		return xstrdup("perf.data.pack");
	return xasprintf("%.*s.pack", (int)(end - start), capture + start);
}

static int write_to(const char *output, const struct query *query, struct error *err)
{
	struct out *out = out_open_private(output, err);

	if (!out)
		return -1;
	if (out_is_terminal(out)) {
		out_abandon(out);
		return error_set(err, "pack: a pack is not text; redirect it, or give -o FILE");
	}
	return out_finish(out, write_pack(query, out, err), err);
}

/* The user did not choose the name, and so is told it. */
static int print_name(const char *output, int status, struct error *err)
{
	struct out *out = out_open(NULL, err);

	if (!out)
		return -1;
	out_escaped(out, output);
	out_char(out, '\n');
	return out_finish(out, status, err);
}

static int run(void *options, const struct string_list *operands, struct error *err)
{
	struct pack_settings *settings = options;
	struct query *query = &settings->query;

	if (query->input.formats_from)
		return error_set(err, "pack: a pack holds one capture, so --formats-from cannot go "
				      "into it; give that option when the pack is read");
	if (input_choose(&query->input, operands, err))
		return -1;
	if (!strcmp(query->input.path, "-") && !isatty(STDIN_FILENO) && spool_standard_input(err))
		return -1;
	query->user_frames = query->holders = true;

	char *output =
		settings->output ? xstrdup(settings->output) : default_output(query->input.path);
	int status = write_to(output, query, err);

	if (status >= 0 && !settings->output && !query->input.quiet)
		status = print_name(output, status, err);
	free(output);
	return status;
}

static const struct cli_option pack_options[] = {
	{ 'o', "output", "FILE", "the pack to write, or - (default: the capture's name and .pack)",
	  option_string, .offset = offsetof(struct pack_settings, output) },
	{ 0 },
};

const struct command command_pack = {
	.name = "pack",
	.operands = "[CAPTURE]",
	.summary = "Put a capture and its symbols in one file, to read on any machine",
	.examples =
		(const struct example[]){
			{ "pack perf.data", "write perf.data.pack, which every command opens" },
			{ "pack perf.data --vmlinux vmlinux -o slow-boot.pack",
			  "also keep inlined frames and source lines" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Output", pack_options, .offset = 0 },
			{ "Names", symbol_option_table,
			  .offset = offsetof(struct pack_settings, query.symbols) },
			{ "Input", input_option_table,
			  .offset = offsetof(struct pack_settings, query.input) },
			{ 0 },
		},
	.settings_size = sizeof(struct pack_settings),
	.run = run,
};
