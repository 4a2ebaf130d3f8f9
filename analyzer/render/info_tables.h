/* The tables of `info`, described once for text and for JSON. */
#ifndef ANALYZER_RENDER_INFO_TABLES_H
#define ANALYZER_RENDER_INFO_TABLES_H

#include "analyzer/modules/inventory/inventory.h"
#include "formats/output/sheet.h"

struct info_page {
	const struct inventory *inventory;
	struct pass *pass;
	const struct perf_meta *meta;
	const struct reader_stats *stats;
	struct out *out;
	struct jw *json; /* NULL for text */
	bool verbose;
};

/* In text, each starts with an empty line and a title, and is left out when it has no rows. */
void info_write_events(const struct info_page *page);
void info_write_loss(const struct info_page *page);
void info_write_build_ids(const struct info_page *page);
void info_write_symbol_sources(const struct info_page *page);
void info_write_questions(const struct info_page *page);

void info_write_title(const struct info_page *page, const char *title);

#endif
