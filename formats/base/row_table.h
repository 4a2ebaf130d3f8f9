/*
 * An append-only table that can be larger than memory (see spill.h). Rows are added once, and can
 * then be scanned in order any number of times. Rows may differ in size, as long as the reader
 * knows the size of the next one.
 */
#ifndef FORMATS_BASE_ROW_TABLE_H
#define FORMATS_BASE_ROW_TABLE_H

#include "formats/base/spill.h"

#define ROW_PAGE_SIZE (256 * KIB)

/* Start one as { .spill = spill }. */
struct row_table {
	struct spill *spill;
	VEC(struct spilled) pages;
	uint8_t *last_page;
	size_t room; /* in the last page */
};

void row_table_fini(struct row_table *table);

/* Private. */
void row_table_turn_page(struct row_table *table);

/* Room for a row, whose size is a multiple of 8. */
static inline void *row_table_add(struct row_table *table, size_t size)
{
	if (unlikely(table->room < size))
		row_table_turn_page(table);
	table->room -= size;
	return table->last_page + (ROW_PAGE_SIZE - table->room - size);
}

/* Start one as { .table = table }. */
struct row_scan {
	const struct row_table *table;
	size_t pages_read;
	uint8_t *buffer;
	const uint8_t *at, *end;
};

void row_scan_fini(struct row_scan *scan);

/* Private. */
bool row_scan_turn_page(struct row_scan *scan, bool backwards);

/* The next row, which is valid until the next call; NULL at the end. */
static inline const void *row_scan_next(struct row_scan *scan, size_t size)
{
	if (unlikely(scan->at == scan->end) && !row_scan_turn_page(scan, false))
		return NULL;
	scan->at += size;
	return scan->at - size;
}

/* The same for a scan that goes from the last row to the first. */
static inline const void *row_scan_previous(struct row_scan *scan, size_t size)
{
	if (unlikely(scan->at == scan->end) && !row_scan_turn_page(scan, true))
		return NULL;
	scan->end -= size;
	return scan->end;
}

#endif
