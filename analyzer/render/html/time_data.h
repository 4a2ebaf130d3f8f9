/*
 * All that the page shows against time. It comes from the tables of waits and slices, when the
 * heaviest rows and stacks are known, so its size does not depend on the capture's.
 */
#ifndef ANALYZER_RENDER_HTML_TIME_DATA_H
#define ANALYZER_RENDER_HTML_TIME_DATA_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/query/rows.h"
#include "analyzer/render/html/flame.h"
#include "analyzer/render/html/long_waits.h"

/* The most rows that the page has of classes, and of locks. */
#define PAGE_ROWS_MAX 500

struct time_data;

/*
 * `classes` and `locks` are the rows of the analysis, and `flame` is of its waiters, with a
 * stack for each group that counts, in their order. It borrows `holders`.
 */
struct time_data *time_data_read(struct analysis *analysis, const struct rows *classes,
				 const struct rows *locks, const struct flame *flame,
				 const struct wait_holders *holders);
void time_data_free(struct time_data *data);

void time_data_to_page(const struct time_data *data, struct html_page *page, const char *key);

#endif
