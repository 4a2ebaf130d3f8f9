/*
 * Describes the tables that a summary stores for one recording. Each table is written a column at a
 * time. The encoder and the decoder both follow this description, and plockan-summary(5) gives the
 * byte format.
 */
#ifndef ANALYZER_SUMMARY_COLUMNS_H
#define ANALYZER_SUMMARY_COLUMNS_H

#include "analyzer/summary/summary.h"

/* In the order of the file. A table refers only to itself and to those before it. */
enum table_id {
	TABLE_RECORDINGS,
	TABLE_TOTALS,
	TABLE_WARNINGS,
	TABLE_FRAMES,
	TABLE_STACKS,
	TABLE_PROCESSES,
	TABLE_THREADS,
	TABLE_CGROUPS,
	TABLE_LOCKS,
	TABLE_HOLDS,
	TABLE_GROUPS,
	TABLE_SLICES,
	TABLE_OPEN_WAITS,
	TABLE_COUNT,
};

enum column_kind {
	COLUMN_NUMBER,	  /* unsigned, and at most `limit` if that is not 0 */
	COLUMN_SIGNED,	  /* int32_t; with a limit, from -1 to that */
	COLUMN_STEPS,	  /* uint64_t, as the difference from the one before */
	COLUMN_STRING,	  /* const char * */
	COLUMN_REFERENCE, /* uint32_t, an index in the table `limit` */
	COLUMN_STATS,	  /* struct wait_stats: count, total, extremes and histogram */
	COLUMN_FRAMES,	  /* struct stack: its frames */
	COLUMN_HOLDS,	  /* group.first_hold: how many of the next holds are its */
	COLUMN_SLICES,	  /* struct group_slices */
};

#define COLUMN_TAG_MAX 63
#define STORED_DEPTH_MAX 4096

struct stored_column {
	unsigned tag; /* from 1, unique in its table, and never used again for something else */
	enum column_kind kind;
	size_t offset, size; /* of the member */
	uint32_t limit;
	bool nullable; /* NULL or NO_ID is allowed */

	/* A file may lack it, which leaves zeros. A column that is added later must be so. */
	bool optional;
};

struct stored_table {
	const char *name;
	size_t offset; /* of its VEC in struct summary */
	size_t item_size;
	const struct stored_column *columns; /* ended by tag 0 */
};

extern const struct stored_table stored_tables[TABLE_COUNT];

size_t stored_count(const struct summary *summary, enum table_id table);
void *stored_item(const struct summary *summary, enum table_id table, size_t index);

/* Appends so many zeroed items. */
void stored_extend(struct summary *summary, enum table_id table, size_t more);

/* An unsigned member of any width. */
uint64_t member_load(const void *item, const struct stored_column *column);
void member_store(void *item, const struct stored_column *column, uint64_t value);

#endif
