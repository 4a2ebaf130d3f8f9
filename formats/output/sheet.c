#include "formats/output/sheet.h"

#include <string.h>

#include "formats/base/alloc.h"
#include "formats/output/grid.h"

struct sheet {
	const struct sheet_form *form;
	const struct column *columns;
	size_t count, rows;
	struct out *out;
	struct jw *json;
	struct grid *grid;
};

struct sheet_form {
	void (*row)(struct sheet *sheet, const struct value *values);
	void (*end)(struct sheet *sheet);
};

static struct sheet *sheet_new(const struct sheet_form *form, struct out *out,
			       const struct column *columns, size_t count)
{
	struct sheet sheet = { .form = form, .columns = columns, .count = count, .out = out };

	return xmemdup(&sheet, sizeof(sheet));
}

void sheet_row(struct sheet *sheet, const struct value *values)
{
	if (!out_stopped(sheet->out))
		sheet->form->row(sheet, values);
}

void sheet_end(struct sheet *sheet)
{
	if (sheet->form->end)
		sheet->form->end(sheet);
	free(sheet);
}

static void text_row(struct sheet *sheet, const struct value *values)
{
	grid_row(sheet->grid, values);
}

static void text_end(struct sheet *sheet)
{
	grid_end(sheet->grid);
}

struct sheet *sheet_text(struct out *out, const struct column *columns, size_t count)
{
	static const struct sheet_form form = { text_row, text_end };
	struct sheet *sheet = sheet_new(&form, out, columns, count);

	sheet->grid = grid_new(out, columns, count);
	return sheet;
}

void sheet_fit(struct sheet *sheet, size_t indent)
{
	if (sheet->grid)
		grid_fit(sheet->grid, indent);
}

void sheet_detail(struct sheet *sheet, enum style style, size_t hanging_indent, const char *format,
		  ...)
{
	va_list args;

	if (!sheet->grid)
		return;
	va_start(args, format);
	grid_detail(sheet->grid, style, hanging_indent, xvasprintf(format, args));
	va_end(args);
}

/* Without values, the headings. */
static void csv_row(struct sheet *sheet, const struct value *values)
{
	const char *separator = "";

	for (size_t i = 0; i < sheet->count; i++) {
		struct value heading = value_text(sheet->columns[i].key);

		if (!sheet->columns[i].key)
			continue;
		out_text(sheet->out, separator);
		value_to_csv(sheet->out, values ? &values[i] : &heading);
		separator = ",";
	}
	out_char(sheet->out, '\n');
}

struct sheet *sheet_csv(struct out *out, const struct column *columns, size_t count)
{
	static const struct sheet_form form = { csv_row, NULL };
	struct sheet *sheet = sheet_new(&form, out, columns, count);

	csv_row(sheet, NULL);
	return sheet;
}

static void markdown_cell(struct out *out, const struct value *value)
{
	char *text = value_for_people(value);

	out_text(out, "| ");
	for (const char *at = text; *at; at++) {
		if (strchr("\\`*_[]<>|&~#@$!", *at))
			out_char(out, '\\');
		out_char(out, *at);
	}
	out_char(out, ' ');
	free(text);
}

/* The first row, if there is one, tells which columns are figures and go to the right. */
static void markdown_headings(struct sheet *sheet, const struct value *first)
{
	for (size_t i = 0; i < sheet->count; i++) {
		struct value title = value_text(sheet->columns[i].title);

		if (sheet->columns[i].title)
			markdown_cell(sheet->out, &title);
	}
	out_text(sheet->out, "|\n");
	for (size_t i = 0; i < sheet->count; i++)
		if (sheet->columns[i].title)
			out_text(sheet->out, first && first[i].kind > VALUE_BOOL ? "|--:" : "|---");
	out_text(sheet->out, "|\n");
}

static void markdown_row(struct sheet *sheet, const struct value *values)
{
	if (!sheet->rows++)
		markdown_headings(sheet, values);
	for (size_t i = 0; i < sheet->count; i++)
		if (sheet->columns[i].title)
			markdown_cell(sheet->out, &values[i]);
	out_text(sheet->out, "|\n");
}

static void markdown_end(struct sheet *sheet)
{
	if (!sheet->rows)
		markdown_headings(sheet, NULL);
}

struct sheet *sheet_markdown(struct out *out, const struct column *columns, size_t count)
{
	static const struct sheet_form form = { markdown_row, markdown_end };

	return sheet_new(&form, out, columns, count);
}

/* Only for keys that need no escaping. */
static void json_line(struct sheet *sheet, const struct value *values)
{
	const char *before = "{\"";

	for (size_t i = 0; i < sheet->count; i++) {
		if (!sheet->columns[i].key)
			continue;
		out_write(sheet->out, before, 2);
		out_text(sheet->out, sheet->columns[i].key);
		out_write(sheet->out, "\":", 2);
		value_to_json(&(struct jw){ .out = sheet->out }, NULL, &values[i]);
		before = ",\"";
	}
	out_text(sheet->out, "}\n");
}

struct sheet *sheet_json_lines(struct out *out, const struct column *columns, size_t count)
{
	static const struct sheet_form form = { json_line, NULL };

	return sheet_new(&form, out, columns, count);
}

static void json_row(struct sheet *sheet, const struct value *values)
{
	if (sheet->rows++)
		jw_end(sheet->json);
	jw_object(sheet->json, NULL);
	for (size_t i = 0; i < sheet->count; i++)
		if (sheet->columns[i].key)
			value_to_json(sheet->json, sheet->columns[i].key, &values[i]);
}

static void json_end(struct sheet *sheet)
{
	if (sheet->rows)
		jw_end(sheet->json);
	jw_end(sheet->json);
}

struct sheet *sheet_json(struct jw *json, const char *key, const struct column *columns,
			 size_t count)
{
	static const struct sheet_form form = { json_row, json_end };
	struct sheet *sheet = sheet_new(&form, json->out, columns, count);

	sheet->json = json;
	jw_array(json, key);
	return sheet;
}
