/* What the page knows of one row of locks. */
#ifndef ANALYZER_RENDER_HTML_ROW_DATA_H
#define ANALYZER_RENDER_HTML_ROW_DATA_H

#include "analyzer/query/rows.h"
#include "analyzer/render/html/page.h"

/* Writes members of an open object: the row's figures, histogram, callers, waiters and holders. */
void row_waits_to_page(const struct rows *rows, const struct row *row, struct html_page *page);

/* The same for a row by class or by lock, with its name and its heaviest stack. */
void row_to_page(const struct rows *rows, const struct row *row, struct html_page *page);

#endif
