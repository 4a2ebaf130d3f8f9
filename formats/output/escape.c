#include "formats/output/escape.h"

#include <stdio.h>
#include <string.h>

#include "formats/base/alloc.h"

struct code_range {
	uint32_t first, last;
};

static bool in_ranges(uint32_t code, const struct code_range *ranges, size_t count)
{
	for (size_t i = 0; i < count && code >= ranges[i].first; i++)
		if (code <= ranges[i].last)
			return true;
	return false;
}

size_t utf8_decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;

	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;

	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

bool code_is_unsafe(uint32_t code)
{
	static const struct code_range unsafe[] = {
		{ 0, 0x1f },	    { 0x7f, 0x9f },	{ 0x61c, 0x61c },   { 0x200b, 0x200f },
		{ 0x2028, 0x202e }, { 0x2066, 0x2069 }, { 0xfeff, 0xfeff },
	};

	return in_ranges(code, unsafe, ARRAY_SIZE(unsafe));
}

char *escape_text(const char *text)
{
	char *safe = xreallocarray(NULL, strlen(text) + 1, strlen("\\xNN")), *at = safe;

	while (*text) {
		uint32_t code;
		size_t length = utf8_decode(text, &code);

		if (length && !code_is_unsafe(code)) {
			at = mempcpy(at, text, length);
			text += length;
		} else {
			at += sprintf(at, "\\x%02x", (unsigned char)*text++);
		}
	}
	*at = '\0';
	return safe;
}

/* The East Asian and emoji blocks are enough to keep columns straight, in any locale. */
static size_t code_width(uint32_t code)
{
	static const struct code_range wide[] = {
		{ 0x1100, 0x115f }, { 0x2e80, 0xa4cf },	  { 0xac00, 0xd7a3 },	{ 0xf900, 0xfaff },
		{ 0xff00, 0xff60 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3fffd },
	};

	if (code >= 0x300 && code <= 0x36f)
		return 0;
	return in_ranges(code, wide, ARRAY_SIZE(wide)) ? 2 : 1;
}

static size_t measure(const char *text, size_t most_columns, size_t *columns)
{
	size_t bytes = 0;

	for (*columns = 0; text[bytes];) {
		uint32_t code;
		size_t length = utf8_decode(text + bytes, &code);

		if (*columns + code_width(code) > most_columns)
			break;
		*columns += code_width(code);
		bytes += MAX(length, 1);
	}
	return bytes;
}

size_t text_width(const char *text)
{
	size_t columns;

	measure(text, SIZE_MAX, &columns);
	return columns;
}

size_t text_prefix(const char *text, size_t columns)
{
	size_t used;

	return measure(text, columns, &used);
}
