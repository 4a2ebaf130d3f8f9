/*
 * Splits a text file into lines, whatever editor saved it. It accepts LF, CRLF or CR endings, a
 * UTF-8 byte order mark, blank lines, space at either end of a line, and a missing last newline.
 */
#ifndef FORMATS_BASE_LINES_H
#define FORMATS_BASE_LINES_H

#include "formats/base/util.h"

struct lines {
	char *at, *end;
	char newline;
	size_t number; /* of the line last returned, from 1 */
};

/* Borrows `text` and writes into it, at text[size] too. */
void lines_init(struct lines *lines, char *text, size_t size);

/* The next line that is not blank, trimmed and NUL-ended, or NULL. `length` may be NULL. */
char *lines_next(struct lines *lines, size_t *length);

#endif
