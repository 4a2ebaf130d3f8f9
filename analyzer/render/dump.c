#include "analyzer/render/dump.h"

#include "analyzer/render/heading.h"
#include "analyzer/render/record_fields.h"
#include "formats/output/escape.h"

#define COMM_WIDTH 16
#define INDENT "    "
#define HEX_DIGITS_PER_LINE 64

struct dump {
	struct pass *pass;
	struct dump_options options;
	struct out *out;
	struct jw json;
	struct record_fields fields;
	VEC(struct frame) frames;
	uint64_t cookie; /* stands for the user frames, if they were deferred */
};

struct dump *dump_new(struct pass *pass, struct dump_options options, const char *filters,
		      struct out *out)
{
	struct dump *dump = xcalloc(1, sizeof(*dump));

	*dump = (struct dump){ .pass = pass, .options = options, .out = out };
	if (options.json) {
		jw_document(&dump->json, out, "dump");
		filters_to_json(filters, &dump->json);
		jw_array(&dump->json, "records");
	}
	return dump;
}

void dump_end(struct dump *dump)
{
	if (dump->options.json) {
		jw_end(&dump->json);
		jw_end(&dump->json);
	}
	record_fields_fini(&dump->fields);
	vec_fini(&dump->frames);
	free(dump);
}

static void add_frames(struct dump *dump, const struct place *place, bool nameable)
{
	struct frame frames[FRAMES_AT_MAX];
	size_t count = 1;

	frames[0] = (struct frame){ .address = place->address, .user = place->user };
	if (dump->options.names && nameable)
		count = symbolize_code(dump->pass->symbolizer, place, frames);
	for (size_t i = 0; i < count; i++)
		vec_push(&dump->frames, frames[i]);
}

static void find_frames(struct dump *dump, const struct perf_record *record)
{
	struct cursor chain = record_chain(dump->pass->meta, record);
	struct place place = { .pid = record->pid,
			       .first_ns = record->time_ns,
			       .last_ns = record->time_ns };
	uint64_t word, context = PERF_CONTEXT_KERNEL;
	struct error unused;

	if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED ||
	    (record->misc & PERF_CPUMODE_MASK) == PERF_CPUMODE_USER)
		context = PERF_CONTEXT_USER;
	dump->frames.count = 0;
	dump->cookie = 0;
	while (cursor_left(&chain) && !cursor_u64(&chain, &word, &unused)) {
		if (context == PERF_CONTEXT_USER_DEFERRED) {
			dump->cookie = word;
		} else if (word >= PERF_CONTEXT_FIRST) {
			context = word;
			place.is_return = false;
		} else {
			place.address = word;
			place.user = context == PERF_CONTEXT_USER;
			/* A guest's or a hypervisor's address is not this kernel's. */
			add_frames(dump, &place, place.user || context == PERF_CONTEXT_KERNEL);
			place.is_return = true;
		}
	}
}

static const char *event_name(const struct dump *dump, const struct perf_record *record)
{
	if (record->type != PERF_RECORD_SAMPLE || record->event == PERF_NO_EVENT)
		return NULL;
	return dump->pass->meta->events.items[record->event]->name;
}

/*
 * Text
 */

static void write_id(struct out *out, int width, int32_t id)
{
	if (id < 0)
		out_printf(out, "%*s", width, "-");
	else
		out_printf(out, "%*" PRId32, width, id);
}

static void write_head(struct dump *dump, const struct perf_record *record, const char *comm)
{
	char *name = escape_text(comm ? comm : "-");
	const char *event = event_name(dump, record);
	struct out *out = dump->out;

	out_printf(out, "0x%08" PRIx64 " %16s ", record->file_offset,
		   record->time_ns ? as_timestamp(record->time_ns).text : "-");
	write_id(out, 3, record->cpu);
	out_char(out, ' ');
	write_id(out, 7, record->pid);
	out_char(out, '/');
	write_id(out, -7, record->tid);
	out_printf(out, " %s", name);
	out_spaces(out, 1 + elapsed(text_width(name), COMM_WIDTH));
	out_style(out, STYLE_NAME);
	out_escaped(out, event ? event : record_type_label(record->type).text);
	out_style(out, STYLE_PLAIN);
	free(name);
}

static void write_field(struct out *out, const struct record_field *field)
{
	const struct value *value = &field->value;

	out_char(out, ' ');
	out_escaped(out, field->name);
	out_char(out, '=');
	if (value->kind == VALUE_COUNT) {
		out_uint(out, value->number);
	} else {
		char *text = value_for_people(value);

		out_printf(out, !*text || strchr(text, ' ') ? "\"%s\"" : "%s", text);
		free(text);
	}
}

static void write_frame(struct out *out, const struct frame *frame)
{
	out_printf(out, INDENT "%18s", as_address(frame->address).text);
	if (frame->function) {
		out_char(out, ' ');
		out_escaped(out, frame->function);
		if (frame->inlined)
			out_text(out, " (inlined)");
		else
			out_printf(out, "+0x%" PRIx64, frame->offset);
	}
	if (frame->module) {
		out_text(out, " [");
		out_escaped(out, frame->module);
		out_char(out, ']');
	}
	out_char(out, '\n');
}

static void write_as_text(struct dump *dump, const struct perf_record *record, const char *comm,
			  const char *hex)
{
	write_head(dump, record, comm);
	vec_each(field, &dump->fields.list)
		write_field(dump->out, field);
	out_char(dump->out, '\n');
	vec_each(frame, &dump->frames)
		write_frame(dump->out, frame);
	if (dump->cookie)
		out_printf(dump->out, INDENT "user frames deferred, cookie=%s\n",
			   as_address(dump->cookie).text);
	for (size_t at = 0; hex && at < 2 * (size_t)record->size; at += HEX_DIGITS_PER_LINE)
		out_printf(dump->out, INDENT "%04zx: %.*s\n", at / 2, HEX_DIGITS_PER_LINE,
			   hex + at);
}

/*
 * JSON
 */

static void write_members(struct dump *dump, const char *key, size_t first, size_t end)
{
	if (first == end)
		return;
	jw_object(&dump->json, key);
	for (size_t i = first; i < end; i++) {
		const struct record_field *field = &dump->fields.list.items[i];

		value_to_json(&dump->json, field->name, &field->value);
	}
	jw_end(&dump->json);
}

static void write_frame_object(struct dump *dump, const struct frame *frame)
{
	struct jw *json = &dump->json;

	jw_object(json, NULL);
	jw_address(json, "address", frame->address);
	jw_bool(json, "user", frame->user);
	if (dump->options.names) {
		jw_string(json, "function", frame->function);
		value_to_json(json, "offset",
			      frame->function ? &value_count(frame->offset) : &value_null());
		jw_string(json, "module", frame->module);
		jw_bool(json, "inlined", frame->inlined);
	}
	jw_end(json);
}

static void write_as_json(struct dump *dump, const struct perf_record *record, const char *comm,
			  const char *hex)
{
	struct jw *json = &dump->json;

	jw_object(json, NULL);
	jw_string(json, "type", record_type_label(record->type).text);
	jw_string(json, "event", event_name(dump, record));
	value_to_json(json, "time_ns",
		      record->time_ns ? &value_timestamp(record->time_ns) : &value_null());
	jw_id(json, "cpu", record->cpu);
	jw_id(json, "pid", record->pid);
	jw_id(json, "tid", record->tid);
	jw_string(json, "comm", comm);
	jw_uint(json, "file_offset", record->file_offset);
	jw_uint(json, "size", record->size);
	jw_uint(json, "misc", record->misc);
	write_members(dump, "fields", 0, dump->fields.first_of_payload);
	write_members(dump, "payload", dump->fields.first_of_payload, dump->fields.list.count);
	if (dump->frames.count) {
		jw_array(json, "frames");
		vec_each(frame, &dump->frames)
			write_frame_object(dump, frame);
		jw_end(json);
	}
	if (dump->cookie)
		jw_address(json, "cookie", dump->cookie);
	if (hex)
		jw_string(json, "bytes", hex);
	jw_end(json);
}

void dump_record(struct dump *dump, const struct perf_record *record, const char *comm)
{
	const char *hex = NULL;

	record_fields_of(&dump->fields, dump->pass->meta, record);
	find_frames(dump, record);
	if (dump->options.hex)
		hex = record_fields_hex(&dump->fields, record->bytes, record->size);
	if (dump->options.json)
		write_as_json(dump, record, comm, hex);
	else
		write_as_text(dump, record, comm, hex);
}
