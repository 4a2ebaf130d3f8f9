/*
 * Streams named tables with typed columns, either to one SQLite database or to a folder with a file
 * for each table. Nothing is put in place until every table has been written. Rows do not fail one
 * by one: the first failure is kept, and table_set_finish reports it.
 */
#ifndef FORMATS_OUTPUT_TABLE_SET_H
#define FORMATS_OUTPUT_TABLE_SET_H

#include "formats/base/vec.h"
#include "formats/output/value.h"

enum column_type {
	COLUMN_INTEGER, /* also a truth value */
	COLUMN_TEXT,	/* also an address */
};

struct typed_column {
	const char *name;
	enum column_type type;
};

struct table_set {
	const struct table_set_form *form;
	VEC(char *) names; /* of the tables, by number */
};

/* What each kind of set provides. */
struct table_set_form {
	int (*add_table)(struct table_set *set, const char *name,
			 const struct typed_column *columns, size_t count, struct error *err);
	bool (*add_row)(struct table_set *set, size_t table, const struct value *values);
	int (*commit)(struct table_set *set, struct error *err);
	void (*destroy)(struct table_set *set);
};

struct table_set *table_set_sqlite(const char *path, struct error *err);

enum table_syntax {
	TABLE_CSV,
	TABLE_JSON_LINES,
};

/* Makes the folder if need be, and leaves its other files alone. */
struct table_set *table_set_folder(const char *path, enum table_syntax syntax, bool compressed,
				   struct error *err);

/*
 * The number of the table with this name, which is added if it is new; or -1. Names of tables and
 * columns must be of letters, digits and underscores, and are copied.
 */
int table_set_table(struct table_set *set, const char *name, const struct typed_column *columns,
		    size_t count, struct error *err);

/* Takes a value for every column. False once writing is pointless. */
static inline bool table_set_row(struct table_set *set, size_t table, const struct value *values)
{
	return set->form->add_row(set, table, values);
}

/* Puts the tables in place if `result` is not negative, and frees the set. Returns it, or -1. */
int table_set_finish(struct table_set *set, int result, struct error *err);

#endif
