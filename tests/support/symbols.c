#include "tests/support/symbols.h"

#define PAGE_BYTES UINT64_C(4096)

static struct pass *pass;

int forget_symbols(UNUSED void **state)
{
	pass_free(pass);
	pass = NULL;
	return 0;
}

const char *read_symbols(const char *capture, struct symbol_options options)
{
	struct error err;

	forget_symbols(NULL);
	pass = pass_open(&(struct input_options){ .path = capture, .quiet = true }, &options, &err);
	if (!pass || pass_run(pass, &err) || symbolizer_load_kernel(pass->symbolizer, &err))
		return textf("%s", err.message);
	return "";
}

struct symbolizer *symbols(void)
{
	if (!pass)
		fail_with("no capture is open");
	return pass->symbolizer;
}

const struct perf_meta *symbols_meta(void)
{
	symbols();
	return pass->meta;
}

struct place kernel_place(uint64_t address)
{
	return (struct place){ .address = address, .last_ns = UINT64_MAX };
}

struct place user_place(int32_t pid, uint64_t address, uint64_t time_ns)
{
	return (struct place){ .address = address,
			       .user = true,
			       .pid = pid,
			       .first_ns = time_ns,
			       .last_ns = time_ns };
}

const char *code_at(struct place place)
{
	struct frame frames[FRAMES_AT_MAX];
	size_t count = symbolize_code(symbols(), &place, frames);
	const char *text = "";

	for (const struct frame *frame = frames; frame < frames + count; frame++) {
		text = textf("%s%s", text, frame->function ? frame->function : "?");
		if (frame->function && !frame->inlined)
			text = textf("%s+0x%" PRIx64, text, frame->offset);
		if (frame->module && !frame->inlined)
			text = textf("%s[%s]", text, frame->module);
		if (frame->file)
			text = textf("%s@%s:%" PRIu32, text, frame->file, frame->line);
		if (frame->inlined)
			text = textf("%s < ", text);
	}
	return text;
}

const char *data_at(struct place place)
{
	struct data_symbol object;

	if (!symbolize_data(symbols(), &place, &object))
		return "?";
	return textf("%s+0x%" PRIx64 "%s%s", object.name, object.offset, object.member ? ":" : "",
		     object.member ? object.member : "");
}

const char *sources_tried(void)
{
	const struct symbol_source *sources;
	size_t count = symbolizer_sources(symbols(), &sources);
	const char *text = "";

	for (size_t i = 0; i < count; i++)
		text = textf("%s%s %s %s: %s\n", text, sources[i].taken ? "taken" : "rejected",
			     sources[i].kind, sources[i].path, sources[i].reason);
	vec_each(warning, &symbolizer_warnings(symbols())->lines)
		text = textf("%swarning: %s\n", text, *warning);
	return text;
}

const char *output_of(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *command = xvasprintf(format, args);
	va_end(args);

	const struct run *run = run_shell("%s", command);

	free(command);
	assert_status(run, 0);
	return textf("%.*s", run->out_size ? (int)run->out_size - 1 : 0, run->out);
}

uint64_t address_in(const char *elf, const char *symbol)
{
	const char *hex =
		output_of("readelf -sW %s | awk '$8 == \"%s\" { print $2; exit }'", elf, symbol);

	if (!hex[0])
		fail_with("%s has no %s", elf, symbol);
	return strtoull(hex, NULL, 16);
}

const char *build_id_in(const char *elf)
{
	return output_of("readelf -n %s | sed -n 's/.*Build ID: //p'", elf);
}

void emit_code_of(struct scenario *s, uint64_t time, const char *elf, const char *path,
		  uint64_t bias, bool with_build_id)
{
	char *rest;
	uint64_t offset = strtoull(
		output_of("readelf -lW %s | awk '/LOAD.* R E / { print $2, $3, $5 }'", elf), &rest,
		16);
	uint64_t address = strtoull(rest, &rest, 16), size = strtoull(rest, NULL, 16);
	uint64_t lead = offset % PAGE_BYTES;

	emit_mmap(s, time,
		  (struct scenario_map){ .start = bias + address - lead,
					 .length = (lead + size + PAGE_BYTES - 1) & -PAGE_BYTES,
					 .page_offset = offset - lead,
					 .path = path,
					 .build_id = with_build_id ? build_id_in(elf) : NULL });
}
