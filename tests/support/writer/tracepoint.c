/* Tracepoints: their fields, their payloads, and the tracing data that describes both. */
#include "tests/support/writer/story.h"

#include <inttypes.h>

#define FIELDS_MAX 32
#define FIRST_ID 300
#define COMMON_SIZE 8

enum placement {
	IN_PLACE,
	DATA_LOC,
	REL_LOC,
};

struct field {
	const char *declaration, *name;
	unsigned width;	 /* of an element; 0 for that of a long */
	unsigned length; /* in elements */
	bool is_signed;
	enum placement placement;
};

struct tracepoint {
	struct field fields[FIELDS_MAX];
	size_t count;
	const char *print_format;
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static unsigned width_of(const char *type)
{
	static const struct {
		const char *word;
		unsigned width;
	} widths[] = {
		{ "_loc ", 4 },	 { "*", 0 },	{ "long long", 8 }, { "long", 0 },
		{ "size_t", 0 }, { "64", 8 },	{ "short", 2 },	    { "16", 2 },
		{ "char", 1 },	 { "bool", 1 }, { "8", 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		if (strstr(type, widths[i].word))
			return widths[i].width;
	return 4;
}

static bool is_signed(const char *type)
{
	static const char *const names[] = { "int", "long", "short", "pid_t",  "s8",
					     "s16", "s32",  "s64",   "ssize_t" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (starts_with(type, names[i]))
			return !strchr(type, '*');
	return false;
}

/* From "TYPE NAME" or "TYPE NAME[LENGTH]", which it cuts up. */
static struct field parse_field(struct interner *strings, char *text)
{
	struct field field = { .declaration = intern_string(strings, text), .length = 1 };
	char *name = strrchr(text, ' '), *bracket;

	if (!name)
		give_up("scenario: the field \"%s\" needs a type and a name", text);
	*name++ = '\0';
	bracket = strchr(name, '[');
	if (bracket) {
		*bracket = '\0';
		field.length = strtoul(bracket + 1, NULL, 10);
	}
	field.name = intern_string(strings, name);
	field.width = width_of(text);
	field.is_signed = is_signed(text);
	if (starts_with(text, "__data_loc"))
		field.placement = DATA_LOC;
	if (starts_with(text, "__rel_loc"))
		field.placement = REL_LOC;
	return field;
}

struct scenario_event *declare_tracepoint(struct scenario *s, const char *name, const char *fields,
					  const char *print_format)
{
	struct story *story = s->story;
	struct scenario_event *event =
		declare_event(s, name, PERF_TYPE_TRACEPOINT, FIRST_ID + story->events.count);
	struct tracepoint *tracepoint;
	char *text, *rest;

	if (event->tracepoint)
		return event;
	if (!strchr(name, ':'))
		give_up("scenario: the tracepoint %s needs a system", name);
	tracepoint = event->tracepoint = pool_alloc(&story->pool, sizeof(*tracepoint));
	tracepoint->print_format =
		intern_string(&story->strings, print_format ? print_format : "\"\"");
	text = xstrdup(fields);
	for (char *part = strtok_r(text, ";", &rest); part; part = strtok_r(NULL, ";", &rest)) {
		if (tracepoint->count == FIELDS_MAX)
			give_up("scenario: %s has too many fields", name);
		tracepoint->fields[tracepoint->count++] =
			parse_field(&story->strings, part + strspn(part, " "));
	}
	free(text);
	return event;
}

static struct value *add_field_value(struct scenario *s, const char *name)
{
	const struct tracepoint *tracepoint = event_at(s, last_entry(s)->event)->tracepoint;

	for (size_t i = 0; tracepoint && i < tracepoint->count; i++)
		if (!strcmp(tracepoint->fields[i].name, name)) {
			struct value *value = add_value(s);

			value->field = i;
			return value;
		}
	give_up("scenario: the last sample has no field %s", name);
}

void set_field(struct scenario *s, const char *field, uint64_t value)
{
	add_field_value(s, field)->number = value;
}

void set_text(struct scenario *s, const char *field, const char *text)
{
	struct value *value = add_field_value(s, field);

	value->kind = VALUE_BYTES;
	value->bytes = intern_string(&s->story->strings, text);
	value->size = strlen(text) + 1;
}

static unsigned long_size(const struct scenario *s)
{
	return s->layout.narrow ? 4 : 8;
}

static unsigned field_width(const struct scenario *s, const struct field *field)
{
	return field->width ? field->width : long_size(s);
}

/* Finds each field's offset, and returns the size of the whole. */
static size_t lay_out(const struct scenario *s, const struct tracepoint *tracepoint,
		      size_t offsets[FIELDS_MAX])
{
	size_t end = COMMON_SIZE, alignment = 4;

	for (size_t i = 0; i < tracepoint->count; i++) {
		unsigned width = field_width(s, &tracepoint->fields[i]);

		offsets[i] = (end + width - 1) / width * width;
		end = offsets[i] + width * tracepoint->fields[i].length;
		alignment = MAX(alignment, width);
	}
	return (end + alignment - 1) / alignment * alignment;
}

static void store_field(const struct scenario *s, const struct field *field,
			const struct value *value, size_t payload, size_t offset, struct bytes *out)
{
	size_t at = payload + offset, base = field->placement == REL_LOC ? at + 4 : payload;

	if (value->kind != VALUE_BYTES) {
		bytes_patch(out, at, field_width(s, field), value->number);
	} else if (field->placement == IN_PLACE) {
		memcpy(out->items + at, value->bytes, MIN(value->size, field->length));
	} else {
		bytes_patch(out, at, 4, value->size << 16 | (out->count - base));
		bytes_add(out, value->bytes, value->size);
	}
}

void encode_payload(const struct scenario *s, const struct entry *sample, struct bytes *out)
{
	const struct scenario_event *event = event_at(s, sample->event);
	size_t offsets[FIELDS_MAX] = { 0 }, payload = out->count;

	if (!event->tracepoint)
		return;
	bytes_zeros(out, lay_out(s, event->tracepoint, offsets));
	bytes_patch(out, payload, 2, event->config);
	bytes_patch(out, payload + 4, 4,
		    sample->actor.hidden_tid ? sample->actor.hidden_tid : sample->actor.tid);
	for (uint32_t i = 0; i < sample->value_count; i++) {
		const struct value *value = &s->story->values.items[sample->first_value + i];

		store_field(s, &event->tracepoint->fields[value->field], value, payload,
			    offsets[value->field], out);
	}
}

static void describe_field(const char *declaration, size_t offset, unsigned size, bool has_sign,
			   struct bytes *out)
{
	bytes_printf(out, "\tfield:%s;\toffset:%zu;\tsize:%u;\tsigned:%d;\n", declaration, offset,
		     size, has_sign);
}

/* Texts follow their length, a u64. */
static size_t open_text(struct bytes *out)
{
	bytes_u64(out, 0);
	return out->count;
}

static void close_text(struct bytes *out, size_t start)
{
	bytes_patch(out, start - 8, 8, out->count - start);
}

static void encode_format(const struct scenario *s, const struct scenario_event *event,
			  struct bytes *out)
{
	const struct tracepoint *tracepoint = event->tracepoint;
	size_t offsets[FIELDS_MAX] = { 0 }, start = open_text(out);

	bytes_printf(out, "name: %s\nID: %" PRIu64 "\nformat:\n", strchr(event->name, ':') + 1,
		     event->config);
	describe_field("unsigned short common_type", 0, 2, false, out);
	describe_field("unsigned char common_flags", 2, 1, false, out);
	describe_field("unsigned char common_preempt_count", 3, 1, false, out);
	describe_field("int common_pid", 4, 4, true, out);
	bytes_printf(out, "\n");
	lay_out(s, tracepoint, offsets);
	for (size_t i = 0; i < tracepoint->count; i++) {
		const struct field *field = &tracepoint->fields[i];

		describe_field(field->declaration, offsets[i],
			       field_width(s, field) * field->length, field->is_signed, out);
	}
	bytes_printf(out, "\nprint fmt: %s\n", tracepoint->print_format);
	close_text(out, start);
}

static void encode_ring_headers(const struct scenario *s, struct bytes *out)
{
	size_t start;

	bytes_string(out, "header_page");
	start = open_text(out);
	describe_field(" u64 timestamp", 0, 8, false, out);
	describe_field(" local_t commit", 8, long_size(s), true, out);
	describe_field(" int overwrite", 8, 1, true, out);
	describe_field(" char data", 8 + long_size(s), 4088 - long_size(s), true, out);
	close_text(out, start);
	bytes_string(out, "header_event");
	close_text(out, open_text(out));
}

/* Each tracepoint is listed as a system of its own, which the format allows. */
void encode_tracing_data(const struct scenario *s, struct bytes *out)
{
	size_t systems = 0, count_at;

	bytes_string(out, "\x17\x08\x44tracing0.6");
	bytes_u8(out, s->layout.big_endian);
	bytes_u8(out, long_size(s));
	bytes_u32(out, 4096);
	encode_ring_headers(s, out);
	bytes_u32(out, 0); /* ftrace's formats */
	count_at = out->count;
	bytes_u32(out, 0);
	vec_each(event, &s->story->events) {
		if (!(*event)->tracepoint)
			continue;
		bytes_add(out, (*event)->name, strcspn((*event)->name, ":"));
		bytes_u8(out, 0);
		bytes_u32(out, 1);
		encode_format(s, *event, out);
		systems++;
	}
	bytes_patch(out, count_at, 4, systems);
	bytes_u32(out, 0); /* kallsyms */
	bytes_u32(out, 0); /* printk formats */
	bytes_u64(out, 0); /* command names */
}
