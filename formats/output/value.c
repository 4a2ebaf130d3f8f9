#include "formats/output/value.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/base/alloc.h"
#include "formats/output/escape.h"

static bool is_unknown(const struct value *value)
{
	if (value->kind == VALUE_REAL || value->kind == VALUE_SHARE)
		return !isfinite(value->real);
	return value->kind == VALUE_NULL;
}

char *value_for_people(const struct value *value)
{
	switch (is_unknown(value) ? VALUE_NULL : value->kind) {
	case VALUE_NULL:
		break;
	case VALUE_TEXT:
		return escape_text(value->text);
	case VALUE_BOOL:
		return xstrdup(value->number ? "yes" : "no");
	case VALUE_INT:
		return xasprintf("%" PRId64, value->integer);
	case VALUE_REAL:
		return xasprintf(fabs(value->real) < 100 ? "%.3g" : "%.0f", value->real);
	case VALUE_SHARE:
		return xstrdup(as_percent(value->real).text);
	case VALUE_COUNT:
		return xstrdup(as_count(value->number).text);
	case VALUE_BYTES:
		return xstrdup(as_bytes(value->number).text);
	case VALUE_DURATION:
		return xstrdup(as_duration(value->number).text);
	case VALUE_TIMESTAMP:
		return xstrdup(as_timestamp(value->number).text);
	case VALUE_ADDRESS:
		return xstrdup(as_address(value->number).text);
	}
	return xstrdup("-");
}

void value_to_json(struct jw *json, const char *key, const struct value *value)
{
	switch (value->kind) {
	case VALUE_NULL:
		jw_null(json, key);
		break;
	case VALUE_TEXT:
		jw_string(json, key, value->text);
		break;
	case VALUE_BOOL:
		jw_bool(json, key, value->number);
		break;
	case VALUE_INT:
		jw_int(json, key, value->integer);
		break;
	case VALUE_REAL:
	case VALUE_SHARE:
		jw_real(json, key, value->real);
		break;
	case VALUE_ADDRESS:
		jw_address(json, key, value->number);
		break;
	default:
		jw_uint(json, key, value->number);
	}
}

static void escaped_to_csv(struct out *out, const char *safe)
{
	char first = safe[strspn(safe, " ")];
	bool quoted = strpbrk(safe, ",\";");

	if (quoted)
		out_char(out, '"');
	if (first && strchr("=+-@", first))
		out_char(out, '\'');
	for (const char *quote; quoted && (quote = strchr(safe, '"')); safe = quote + 1) {
		out_write(out, safe, quote + 1 - safe);
		out_char(out, '"');
	}
	out_text(out, safe);
	if (quoted)
		out_char(out, '"');
}

static void text_to_csv(struct out *out, const char *text)
{
	char *escaped = text_is_printable_ascii(text) ? NULL : escape_text(text);

	escaped_to_csv(out, escaped ? escaped : text);
	free(escaped);
}

void value_to_csv(struct out *out, const struct value *value)
{
	if (value->kind == VALUE_TEXT)
		text_to_csv(out, value->text);
	else if (value->kind == VALUE_ADDRESS)
		out_text(out, as_address(value->number).text);
	else if (!is_unknown(value))
		value_to_json(&(struct jw){ .out = out }, NULL, value);
}
