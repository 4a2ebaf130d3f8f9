/*
 * Streams a table as aligned text, CSV, Markdown, JSON Lines or a JSON array of objects, so that
 * its caller describes the rows once for all formats. Text takes its column widths from the first
 * rows, so any number of rows needs little memory.
 */
#ifndef FORMATS_OUTPUT_SHEET_H
#define FORMATS_OUTPUT_SHEET_H

#include "formats/output/value.h"

struct column {
	const char *key;   /* in JSON and CSV; NULL leaves it out of those */
	const char *title; /* in text and Markdown; NULL leaves it out of those */
};

struct sheet;

/* Each borrows `columns`. The headings are written even if no row follows. */
struct sheet *sheet_text(struct out *out, const struct column *columns, size_t count);
struct sheet *sheet_csv(struct out *out, const struct column *columns, size_t count);
struct sheet *sheet_markdown(struct out *out, const struct column *columns, size_t count);
struct sheet *sheet_json_lines(struct out *out, const struct column *columns, size_t count);
struct sheet *sheet_json(struct jw *json, const char *key, const struct column *columns,
			 size_t count);

/* Text only, before the first row: indents it, and shortens names to keep it within the page. */
void sheet_fit(struct sheet *sheet, size_t indent);

/* Takes a value for every column. In JSON the row's object stays open for further members. */
void sheet_row(struct sheet *sheet, const struct value *values);

/* Text only: an escaped line under the last row, folded to the page. Other formats drop it. */
void sheet_detail(struct sheet *sheet, enum style style, size_t hanging_indent, const char *format,
		  ...) PRINTF_LIKE(4);

/* Writes what is left, and frees the sheet. */
void sheet_end(struct sheet *sheet);

#endif
