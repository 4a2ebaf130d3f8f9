/* What the page knows of one row of locks. */
#ifndef ANALYZER_HTML_ROW_DATA_H
#define ANALYZER_HTML_ROW_DATA_H

#include "analyzer/html/page.h"
#include "analyzer/views/rows.h"

/* Writes members of an open object: the row's figures, histogram, callers, waiters and holders. */
void row_waits_to_page(const struct rows *rows, const struct row *row, struct html_page *page);

/* The same for a row by class or by lock, with its name and its heaviest stack. */
void row_to_page(const struct rows *rows, const struct row *row, struct html_page *page);

#endif
