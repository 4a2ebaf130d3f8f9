#include "formats/output/json.h"

#include <assert.h>
#include <math.h>

#include "formats/output/escape.h"
#include "formats/output/units.h"

/* The top object and its members get a line for each element, so a row is one line. */
#define LEVELS_WITH_LINES 2

/* "<" is escaped so that a document can lie inside an HTML script element. */
static bool is_plain_ascii(unsigned char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<';
}

static void write_string(struct out *out, const char *text)
{
	const char *plain = text;

	out_char(out, '"');
	while (*text) {
		if (likely(is_plain_ascii(*text))) {
			text++;
			continue;
		}

		uint32_t code;
		size_t length = utf8_decode(text, &code);

		if (length > 1 && !code_is_unsafe(code)) {
			text += length;
			continue;
		}
		out_write(out, plain, text - plain);
		if (!length)
			out_printf(out, "\\\\x%02x", (unsigned char)*text);
		else if (code == '"' || code == '\\')
			out_printf(out, "\\%c", *text);
		else
			out_printf(out, "\\u%04x", (unsigned)code);
		text += MAX(length, 1);
		plain = text;
	}
	out_write(out, plain, text - plain);
	out_char(out, '"');
}

static void new_line(struct jw *json)
{
	out_char(json->out, '\n');
	out_spaces(json->out, 2 * json->depth);
}

static void begin_value(struct jw *json, const char *key)
{
	if (json->has_members)
		out_char(json->out, ',');
	if (json->depth && json->depth <= LEVELS_WITH_LINES)
		new_line(json);
	else if (json->has_members)
		out_char(json->out, ' ');
	json->has_members = true;
	if (key) {
		write_string(json->out, key);
		out_text(json->out, ": ");
	}
}

static void open_level(struct jw *json, const char *key, bool array)
{
	assert(json->depth < 64);
	begin_value(json, key);
	out_char(json->out, array ? '[' : '{');
	json->arrays = json->arrays << 1 | array;
	json->depth++;
	json->has_members = false;
}

void jw_object(struct jw *json, const char *key)
{
	open_level(json, key, false);
}

void jw_array(struct jw *json, const char *key)
{
	open_level(json, key, true);
}

void jw_end(struct jw *json)
{
	assert(json->depth);
	if (json->depth-- <= LEVELS_WITH_LINES && json->has_members)
		new_line(json);
	out_char(json->out, json->arrays & 1 ? ']' : '}');
	json->arrays >>= 1;
	json->has_members = true;
	if (!json->depth)
		out_char(json->out, '\n');
}

void jw_document(struct jw *json, struct out *out, const char *command)
{
	*json = (struct jw){ .out = out };
	jw_object(json, NULL);
	jw_uint(json, "schema", JSON_SCHEMA_VERSION);
	jw_string(json, "command", command);
}

void jw_null(struct jw *json, const char *key)
{
	begin_value(json, key);
	out_text(json->out, "null");
}

void jw_bool(struct jw *json, const char *key, bool value)
{
	begin_value(json, key);
	out_text(json->out, value ? "true" : "false");
}

void jw_uint(struct jw *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	out_uint(json->out, value);
}

void jw_int(struct jw *json, const char *key, int64_t value)
{
	begin_value(json, key);
	if (value < 0)
		out_char(json->out, '-');
	out_uint(json->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void jw_address(struct jw *json, const char *key, uint64_t value)
{
	jw_string(json, key, as_address(value).text);
}

void jw_string(struct jw *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (text)
		write_string(json->out, text);
	else
		out_text(json->out, "null");
}

void jw_real(struct jw *json, const char *key, double value)
{
	begin_value(json, key);
	if (isfinite(value))
		out_printf(json->out, "%.9g", value);
	else
		out_text(json->out, "null");
}

void jw_id(struct jw *json, const char *key, int64_t id)
{
	if (id < 0)
		jw_null(json, key);
	else
		jw_uint(json, key, id);
}
