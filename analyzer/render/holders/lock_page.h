/* The output of `show`: everything about the locks whose groups are selected. */
#ifndef ANALYZER_RENDER_HOLDERS_LOCK_PAGE_H
#define ANALYZER_RENDER_HOLDERS_LOCK_PAGE_H

#include "analyzer/analysis/lock_detail.h"
#include "analyzer/render/row_table.h"

struct lock_page {
	const struct analysis *analysis;
	const struct lock *lock; /* of those not inside others, the one with most time */
	const char *name;	 /* NULL unless they all have the same */
	size_t locks;		 /* not counting those inside others */
	size_t rank, ranks;	 /* in the default report; 0 if it has no row, or several */
	uint64_t rank_ns;	 /* in that row */
	uint64_t report_ns;	 /* the wait time of all that report's rows */
	struct rows all;	 /* one row, or none if no wait completed */
	struct lock_detail detail;
	uint64_t limit; /* of each table's rows; 0 for the usual */
	bool stacks;
};

/* A table that divides the waits one way. */
struct lock_table {
	const char *title, *key;
	enum dimension dimension;
};

#define LOCK_TABLES 5
extern const struct lock_table lock_tables[LOCK_TABLES];

void lock_page_rows(const struct lock_page *page, enum dimension dimension, struct rows *rows);

/* The selected waits in a state. */
struct tally lock_page_tally(const struct lock_page *page, enum wait_state state);

void lock_page_to_text(const struct lock_page *page, struct out *out);
void lock_page_to_json(const struct lock_page *page, struct out *out);

#endif
