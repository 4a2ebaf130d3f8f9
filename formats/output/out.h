/*
 * A buffered output: standard output, or a file that is replaced whole or not at all. Writes do not
 * fail one by one; the first failure is kept, later writes are dropped, and out_close reports it.
 */
#ifndef FORMATS_OUTPUT_OUT_H
#define FORMATS_OUTPUT_OUT_H

#include "formats/base/error.h"

struct out;

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_NAME,
};

/* NULL or "-" is standard output. A file that plockan has read is refused. */
struct out *out_open(const char *path, struct error *err);

/* The same, but only its owner can read a new file: for what gives kernel addresses away. */
struct out *out_open_private(const char *path, struct error *err);

/* Collects what is written, for out_take. */
struct out *out_open_memory(void);

/* Before anything is written to a file: has it compressed with gzip, for speed rather than size. */
int out_compress(struct out *out, struct error *err);

/* Ends the writing, and tells whether it all went well, but puts nothing in place yet. */
int out_complete(struct out *out, struct error *err);

/* Puts the file in place, and frees `out`. A pipe that its reader has closed is not a failure. */
int out_close(struct out *out, struct error *err);

/* Frees `out`, and leaves any earlier file as it was. Accepts NULL. */
void out_abandon(struct out *out);

/* Closes `out` if `result` is not negative, and else abandons it. Returns `result`, or -1. */
int out_finish(struct out *out, int result, struct error *err);

/* Frees a memory output and returns its bytes and a NUL, for free(). `size` may be NULL. */
char *out_take(struct out *out, size_t *size);

/* True once writing is pointless. A long listing should stop then. */
bool out_stopped(const struct out *out);
bool out_is_terminal(const struct out *out);

void out_write(struct out *out, const void *bytes, size_t size);
void out_char(struct out *out, char c);
void out_text(struct out *out, const char *text);
void out_spaces(struct out *out, size_t count);
void out_uint(struct out *out, uint64_t value);
void out_printf(struct out *out, const char *format, ...) PRINTF_LIKE(2);

/* For text that came from an input: see escape.h. */
void out_escaped(struct out *out, const char *text);

/* Colour is used only on a terminal, and not with NO_COLOR or TERM=dumb. */
void out_style(struct out *out, enum style style);

/* An escaped line in a style, folded at spaces to fit the page, with a hanging indent. */
#define PAGE_WIDTH 100
void out_paragraph(struct out *out, enum style style, size_t indent, const char *format, ...)
	PRINTF_LIKE(4);

#endif
