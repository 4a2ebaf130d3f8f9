#include "formats/output/grid.h"

#include "formats/base/vec.h"
#include "formats/output/escape.h"

#define LINES_MEASURED 2000
#define GAP 2
#define NARROWEST_CUT 12
#define ELLIPSIS ".."

struct grid_column {
	size_t source; /* index of its value */
	size_t width;
	bool is_text; /* goes to the left, and may be cut */
};

struct grid_cell {
	char *text;
	enum style style;
};

struct grid_line {
	struct grid_cell *cells; /* NULL for a detail */
	struct grid_cell detail;
	size_t hanging_indent;
};

struct grid {
	struct out *out;
	VEC(struct grid_column) columns;
	VEC(struct grid_line) lines;
	size_t indent;
	bool fit;
};

struct grid *grid_new(struct out *out, const struct column *columns, size_t count)
{
	struct grid *grid = xcalloc(1, sizeof(*grid));
	struct grid_cell *titles = xcalloc(count, sizeof(*titles));

	grid->out = out;
	for (size_t i = 0; i < count; i++) {
		if (!columns[i].title)
			continue;

		char *title = escape_text(columns[i].title);

		titles[grid->columns.count] = (struct grid_cell){ title, STYLE_DIM };
		vec_push(&grid->columns, (struct grid_column){ i, text_width(title), false });
	}
	vec_push(&grid->lines, (struct grid_line){ .cells = titles });
	return grid;
}

void grid_fit(struct grid *grid, size_t indent)
{
	grid->fit = true;
	grid->indent = indent;
}

/* Takes a column from the widest text, for as long as the line is too long. */
static void narrow_to_page(struct grid *grid)
{
	size_t total = grid->indent;

	vec_each(column, &grid->columns) {
		column->width = MIN(column->width, PAGE_WIDTH);
		total += column->width + GAP;
	}
	for (; total > PAGE_WIDTH + GAP; total--) {
		struct grid_column *widest = NULL;

		vec_each(column, &grid->columns)
			if (column->is_text && (!widest || column->width > widest->width))
				widest = column;
		if (!widest || widest->width <= NARROWEST_CUT)
			return;
		widest->width--;
	}
}

/* A qualified name keeps its first word and its end, which say most. For free(). */
static char *shortened(const char *text, size_t width)
{
	size_t room = width - strlen(ELLIPSIS), head = strcspn(text, " ") + 1;

	if (!strstr(text, "::"))
		return xasprintf("%.*s" ELLIPSIS, (int)text_prefix(text, room), text);
	if (head > room / 3)
		head = 0;

	const char *tail = text + text_prefix(text, text_width(text) - (room - head));

	if (text_width(tail) > room - head)
		tail += text_prefix(tail, 2); /* a wide character */
	return xasprintf("%.*s" ELLIPSIS "%s", (int)head, text, tail);
}

struct cut {
	struct grid_cell *cell;
	char *text;
	bool is_ambiguous;
};

/* Texts that would come out alike are left whole, and push the rest of their lines aside. */
static void cut_column(struct grid *grid, size_t column)
{
	size_t width = grid->columns.items[column].width;
	VEC(struct cut) cuts = { 0 };

	vec_each(line, &grid->lines) {
		if (!line->cells || text_width(line->cells[column].text) <= width)
			continue;

		struct cut cut = { &line->cells[column], shortened(line->cells[column].text, width),
				   false };

		vec_each(other, &cuts)
			if (!strcmp(cut.text, other->text) &&
			    strcmp(cut.cell->text, other->cell->text) != 0)
				cut.is_ambiguous = other->is_ambiguous = true;
		vec_push(&cuts, cut);
	}
	vec_each(cut, &cuts) {
		free(cut->is_ambiguous ? cut->text : cut->cell->text);
		if (!cut->is_ambiguous)
			cut->cell->text = cut->text;
	}
	vec_fini(&cuts);
}

/* Spaces are owed until text follows them, so that no line ends in any. */
static void write_cell(struct grid *grid, const struct grid_column *column,
		       const struct grid_cell *cell, size_t *owed)
{
	size_t width = text_width(cell->text), length = strlen(cell->text);
	size_t padding = elapsed(width, column->width);

	*owed += column->is_text ? 0 : padding;
	if (length) {
		out_spaces(grid->out, *owed);
		*owed = 0;
		if (cell->style)
			out_style(grid->out, cell->style);
		out_write(grid->out, cell->text, length);
		if (cell->style)
			out_style(grid->out, STYLE_PLAIN);
	}
	*owed += GAP + (column->is_text ? padding : 0);
}

static void write_line(struct grid *grid, struct grid_line *line)
{
	size_t owed = grid->indent;

	if (!line->cells) {
		if (*line->detail.text)
			out_paragraph(grid->out, line->detail.style, line->hanging_indent, "%s",
				      line->detail.text);
		else
			out_char(grid->out, '\n');
		free(line->detail.text);
		return;
	}
	for (size_t i = 0; i < grid->columns.count; i++) {
		write_cell(grid, &grid->columns.items[i], &line->cells[i], &owed);
		free(line->cells[i].text);
	}
	out_char(grid->out, '\n');
	free(line->cells);
}

static void write_lines(struct grid *grid)
{
	if (grid->fit)
		narrow_to_page(grid);
	for (size_t i = 0; grid->fit && i < grid->columns.count; i++)
		if (grid->columns.items[i].is_text)
			cut_column(grid, i);
	vec_each(line, &grid->lines)
		write_line(grid, line);
	grid->lines.count = 0;
}

static void add_line(struct grid *grid, struct grid_line line)
{
	vec_push(&grid->lines, line);
	if (grid->lines.count >= LINES_MEASURED)
		write_lines(grid);
}

void grid_row(struct grid *grid, const struct value *values)
{
	struct grid_cell *cells = xcalloc(grid->columns.count, sizeof(*cells));

	for (size_t i = 0; i < grid->columns.count; i++) {
		struct grid_column *column = &grid->columns.items[i];
		const struct value *value = &values[column->source];

		cells[i] = (struct grid_cell){ value_for_people(value), value->style };

		size_t width = text_width(cells[i].text);

		column->width = MAX(column->width, width);
		column->is_text |= value->kind == VALUE_TEXT;
	}
	add_line(grid, (struct grid_line){ .cells = cells });
}

void grid_detail(struct grid *grid, enum style style, size_t hanging_indent, char *text)
{
	add_line(grid, (struct grid_line){ NULL, { text, style }, hanging_indent });
}

void grid_end(struct grid *grid)
{
	write_lines(grid);
	vec_fini(&grid->lines);
	vec_fini(&grid->columns);
	free(grid);
}
