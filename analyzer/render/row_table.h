/* Writes rows as a table, in text, CSV or JSON. */
#ifndef ANALYZER_RENDER_ROW_TABLE_H
#define ANALYZER_RENDER_ROW_TABLE_H

#include "analyzer/query/figures.h"

/* What the user asked of a table. Zeroed, it is the usual figures of all rows, by total. */
struct table_options {
	struct grouping grouping;
	struct figure_list sort, figures;
	uint64_t limit; /* 0 for all */
	bool stacks;	/* each row's call stacks too */
};

/* How many of the rows to show. */
size_t table_row_count(const struct table_options *options, const struct rows *rows);

void rows_to_text(const struct rows *rows, const struct table_options *options, struct out *out);
void rows_to_csv(const struct rows *rows, const struct table_options *options, struct out *out);
void rows_to_json(const struct rows *rows, const struct table_options *options, struct jw *json,
		  const char *key);

/* A row's heaviest stacks, under it in a text sheet. With holders, the holder's stacks. */
void row_stacks_to_sheet(const struct rows *rows, const struct row *row, struct sheet *sheet);

#endif
