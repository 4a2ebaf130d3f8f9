/*
 * Makes text safe to show on a terminal, and measures its width there. Names from a capture need
 * this, because they can hold any bytes.
 */
#ifndef FORMATS_OUTPUT_ESCAPE_H
#define FORMATS_OUTPUT_ESCAPE_H

#include "formats/base/util.h"

/* Decodes one character of NUL-ended UTF-8. Returns its length, or 0 if it is not well formed. */
size_t utf8_decode(const char *text, uint32_t *code);

/* Controls, and the characters that break lines or reorder text. */
bool code_is_unsafe(uint32_t code);

/* Such text is its own escaped form. */
static inline bool text_is_printable_ascii(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

/* A copy, for free(), with each unsafe or ill-formed byte written as \xNN. */
char *escape_text(const char *text);

/* The terminal columns that escaped text takes. */
size_t text_width(const char *text);

/* How many of its bytes fit in so many columns. */
size_t text_prefix(const char *text, size_t columns);

#endif
