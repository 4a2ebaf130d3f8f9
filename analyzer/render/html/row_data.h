/* What the page knows of each row of a table of locks. */
#ifndef ANALYZER_RENDER_HTML_ROW_DATA_H
#define ANALYZER_RENDER_HTML_ROW_DATA_H

#include "analyzer/query/rows.h"
#include "analyzer/render/html/page.h"

/*
 * Writes the rows of one table. They share the room for long lists, and the rows that come first
 * get it.
 */
struct row_writer;

struct row_writer *row_writer_new(struct html_page *page, const struct profile *profile);

/*
 * Frees the writer, after writing two members of the open object: "functions", the names to which
 * its rows refer by number, and "isCut", whether any list was too long for the page.
 */
void row_writer_end(struct row_writer *writer);

/* Each of the others writes members of the open object. */

/* The row's figures, histogram, callers, waiters, holders and locks. */
void row_waits_to_page(struct row_writer *writer, const struct rows *rows, const struct row *row);

/* "functions": all that are in the stacks of its waiters and its holders, for the search. */
void row_functions_to_page(struct row_writer *writer, const struct rows *rows,
			   const struct row *row);

/*
 * Both for a row by class or by lock, with its name, its heaviest stack, and what its holders did
 * within the windows.
 */
struct time_windows;
void row_to_page(struct row_writer *writer, const struct rows *rows, const struct row *row,
		 const struct time_windows *windows);

/* A row's title in the text report, without the number of its locks; for free(). */
char *row_name(const struct rows *rows, const struct row *row);

#endif
