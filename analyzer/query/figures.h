/* The figures that a row can show or be sorted by: the values of -F and -k. */
#ifndef ANALYZER_QUERY_FIGURES_H
#define ANALYZER_QUERY_FIGURES_H

#include "analyzer/query/rows.h"
#include "formats/output/sheet.h"

enum row_figure {
	FIGURE_COUNT,
	FIGURE_TOTAL,
	FIGURE_SHARE,
	FIGURE_MEAN,
	FIGURE_P50,
	FIGURE_P99,
	FIGURE_MAX,
	FIGURE_MIN,
	FIGURE_FAILED,
	FIGURE_NESTED,
	FIGURE_SPIN,
	FIGURE_ON_CPU,
	FIGURE_OFF_CPU,
	FIGURE_KINDS,
};

/* In the order of enum row_figure, and NULL-ended. perf's names and the JSON keys also work. */
extern const char *const figure_names[];

struct figure_list {
	enum row_figure items[FIGURE_KINDS];
	size_t count;
};

/* Does nothing if it is there already. */
void figure_list_add(struct figure_list *list, enum row_figure figure);

/* What is shown when the user has not chosen: the first seven for people, and all for programs. */
struct figure_list figures_by_default(bool for_people);

struct column figure_column(enum row_figure figure);
struct value figure_value(enum row_figure figure, const struct rows *rows, const struct row *row);
bool figure_is_known_anywhere(enum row_figure figure, const struct rows *rows);

/* Greatest first, by each figure in turn. Rows that tie keep their order. */
void rows_sort(struct rows *rows, const struct figure_list *keys);

#endif
