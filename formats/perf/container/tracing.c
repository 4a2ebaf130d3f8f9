#include "formats/perf/container/tracing.h"

#include <event-parse.h>
#include <pthread.h>

#include "formats/perf/container/format_text.h"
#include "formats/perf/records/bounds.h"

static const char print_label[] = "\nprint fmt: ";

/* libtraceevent keeps its parser's state in globals. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

struct wanted_format {
	uint64_t key; /* attr.config */
	const struct trace_format *format;
};

struct tracing_parser {
	struct capture *capture;
	TABLE(struct wanted_format) wanted;
	uint8_t long_size;
};

static const char *keep(struct capture *capture, const char *text)
{
	return pool_copy(&capture->pool, text, strlen(text));
}

struct trace_format *tracing_new_format(struct capture *capture, const char *system,
					const char *name, uint64_t id)
{
	struct trace_format *format = pool_alloc(&capture->pool, sizeof(*format));

	format->system = keep(capture, system);
	format->name = keep(capture, name);
	format->id = id;
	vec_push(&capture->formats, format);
	return format;
}

void tracing_add_field(struct capture *capture, struct trace_format *format,
		       struct trace_field field)
{
	field.name = keep(capture, field.name);
	vec_push(&format->fields, field);
}

/* libtraceevent takes any array of bytes for a string, a MAC address too. */
static bool is_text(const struct tep_format_field *field)
{
	return (field->flags & (TEP_FIELD_IS_STRING | TEP_FIELD_IS_POINTER)) ==
		       TEP_FIELD_IS_STRING &&
	       strstr(field->type, "char") && !strstr(field->type, "unsigned char");
}

static void add_fields(struct capture *capture, struct trace_format *format,
		       const struct tep_format_field *from)
{
	for (; from; from = from->next) {
		struct trace_field field = {
			.name = from->name,
			.offset = from->offset,
			.size = from->size,
			.is_signed = from->flags & TEP_FIELD_IS_SIGNED,
			.is_text = is_text(from),
			.is_pointer = from->flags & TEP_FIELD_IS_POINTER,
		};

		if (!strncmp(from->type, "__rel_loc", strlen("__rel_loc")))
			field.kind = TRACE_FIELD_REL_LOC;
		else if (from->flags & TEP_FIELD_IS_DYNAMIC)
			field.kind = TRACE_FIELD_DATA_LOC;
		else if (from->flags & TEP_FIELD_IS_ARRAY)
			field.kind = TRACE_FIELD_ARRAY;
		tracing_add_field(capture, format, field);
	}
}

static bool parse_fields(struct tracing_parser *parser, const char *text,
			 struct trace_format *format)
{
	char *plain = format_text_plain(text);
	struct tep_event *event = NULL;

	if (!plain)
		return false;
	pthread_mutex_lock(&parser_lock);
	struct tep_handle *tep = tep_alloc();

	if (!tep)
		out_of_memory();
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(tep, parser->long_size);

	bool parsed = !tep_parse_format(tep, &event, plain, strlen(plain), "plockan") && event;

	if (parsed)
		add_fields(parser->capture, format, event->format.common_fields);
	tep_free(tep);
	pthread_mutex_unlock(&parser_lock);
	free(plain);
	return parsed;
}

/* Writes into the text, in which a line with the id follows that with the name. */
static const struct trace_format *parse_text(struct tracing_parser *parser, const char *system,
					     char *text, uint64_t id)
{
	static const char name_label[] = "name: ";
	char *print = strstr(text, print_label);

	if (strncmp(text, name_label, strlen(name_label)) != 0)
		return NULL;
	text += strlen(name_label);

	char *name = xstrndup(text, strcspn(text, "\n"));
	struct trace_format *format = tracing_new_format(parser->capture, system, name, id);

	free(name);
	if (print) {
		*print = 0;
		print += strlen(print_label);

		size_t length = strlen(print);

		length -= length && print[length - 1] == '\n';
		format->print_format = pool_copy(&parser->capture->pool, print, length);
	}
	return parse_fields(parser, text, format) ? format : NULL;
}

static void take_format(struct tracing_parser *parser, const char *system, struct cursor bytes)
{
	static const char id_label[] = "\nID: ";
	char *text = xstrndup((const char *)bytes.at, MIN(bytes.left, LIMIT_FORMAT_SIZE));
	const char *label = strstr(text, id_label);
	uint64_t id = label ? strtoull(label + strlen(id_label), NULL, 10) : 0;
	struct wanted_format *wanted = label ? table_find(&parser->wanted, &id) : NULL;

	if (wanted && !wanted->format) {
		if (bytes.left <= LIMIT_FORMAT_SIZE)
			wanted->format = parse_text(parser, system, text, id);
		if (!wanted->format)
			capture_warn(parser->capture,
				     "offset 0x%" PRIx64 ": the format of tracepoint %" PRIu64
				     " is unreadable",
				     bytes.file_offset, id);
	}
	free(text);
}

static int read_sized(struct cursor *c, struct cursor *bytes, struct error *err)
{
	uint64_t size;

	return cursor_u64(c, &size, err) ? -1 : cursor_slice(c, size, bytes, err);
}

static int read_system(struct tracing_parser *parser, struct cursor *c, const char *system,
		       struct error *err)
{
	uint32_t count;
	struct cursor text;

	if (cursor_u32(c, &count, err))
		return -1;
	while (count--) {
		if (read_sized(c, &text, err))
			return -1;
		take_format(parser, system, text);
	}
	return 0;
}

/* The blob states its own byte order. Its first two texts describe ftrace's ring. */
static int read_preamble(struct tracing_parser *parser, struct cursor *c, struct error *err)
{
	static const char magic[] = "\x17\x08\x44tracing";
	const char *text;
	struct cursor unused;
	uint8_t big_endian;

	if (cursor_string(c, &text, err))
		return -1;
	if (strncmp(text, magic, strlen(magic)) != 0)
		return cursor_fail(c, err, "tracing data lacks its magic");
	if (cursor_u8(c, &big_endian, err) || cursor_u8(c, &parser->long_size, err) ||
	    cursor_skip(c, sizeof(uint32_t), err))
		return -1;
	c->swap = !!big_endian != HOST_IS_BIG_ENDIAN;
	for (int i = 0; i < 2; i++)
		if (cursor_string(c, &text, err) || read_sized(c, &unused, err))
			return -1;
	return 0;
}

static int read_blob(struct tracing_parser *parser, struct cursor *c, struct error *err)
{
	uint32_t systems;
	const char *system;

	if (read_preamble(parser, c, err) || read_system(parser, c, "ftrace", err) ||
	    cursor_u32(c, &systems, err))
		return -1;
	while (systems--)
		if (cursor_string(c, &system, err) || read_system(parser, c, system, err))
			return -1;
	return 0;
}

int tracing_parse(struct capture *capture, struct cursor *blob, struct error *err)
{
	struct tracing_parser parser = { .capture = capture };

	vec_each(event, &capture->meta.events)
		if (perf_event_lacks_format(*event))
			(void)table_get(&parser.wanted, &(*event)->attr.config);

	int status = read_blob(&parser, blob, err);

	vec_each(event, &capture->meta.events)
		if (perf_event_lacks_format(*event))
			(*event)->format =
				table_get(&parser.wanted, &(*event)->attr.config)->format;
	table_fini(&parser.wanted);
	return status;
}
