#include "formats/base/lines.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void lines_init(struct lines *lines, char *text, size_t size)
{
	bool only_cr = !memchr(text, '\n', size) && memchr(text, '\r', size);
	size_t mark = strlen(BYTE_ORDER_MARK);

	*lines = (struct lines){ .at = text, .end = text + size, .newline = only_cr ? '\r' : '\n' };
	if (size >= mark && !memcmp(text, BYTE_ORDER_MARK, mark))
		lines->at += mark;
}

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

char *lines_next(struct lines *lines, size_t *length)
{
	while (lines->at < lines->end) {
		char *start = lines->at;
		char *newline = memchr(start, lines->newline, lines->end - start);
		char *end = newline ? newline : lines->end;

		lines->at = newline ? newline + 1 : lines->end;
		lines->number++;
		while (start < end && is_space(*start))
			start++;
		while (end > start && is_space(end[-1]))
			end--;
		if (start == end)
			continue;
		*end = '\0';
		if (length)
			*length = end - start;
		return start;
	}
	return NULL;
}
