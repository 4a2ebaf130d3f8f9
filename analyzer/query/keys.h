/*
 * The key columns of a row, which say what the row stands for. For example, rows by thread have the
 * keys pid, tid and comm.
 */
#ifndef ANALYZER_QUERY_KEYS_H
#define ANALYZER_QUERY_KEYS_H

#include "analyzer/query/rows.h"
#include "formats/output/sheet.h"

struct row_key {
	enum dimension dimension;
	struct column column;

	/* Text that it has to make up goes in `*owned`, for free(). */
	struct value (*value)(const struct rows *rows, const struct row *row, char **owned);
};

#define ROW_KEYS_MAX 48

/* Writes the keys of a grouping, in its order and each column once, and returns their number. */
size_t row_keys_of(const struct grouping *grouping, const struct row_key *keys[ROW_KEYS_MAX]);

/* Orders two rows by one key: -1, 0 or 1. */
int row_key_compare(const struct row_key *key, const struct rows *rows, const struct row *a,
		    const struct row *b);

/*
 * For sorting many rows: a key's value, to be read once. These compare as the rows do, but two that
 * are null need row_key_compare. Free `*owned` afterwards.
 */
struct value row_key_sort_value(const struct row_key *key, const struct rows *rows,
				const struct row *row, char **owned);
int key_values_compare(const struct value *x, const struct value *y);

#endif
