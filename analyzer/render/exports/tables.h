/* The tables of `plockan export`, whose columns plockan-export(1) describes. */
#ifndef ANALYZER_RENDER_EXPORTS_TABLES_H
#define ANALYZER_RENDER_EXPORTS_TABLES_H

#include "analyzer/analysis/details.h"
#include "formats/output/table_set.h"

enum export_table {
	EXPORT_WAITS,
	EXPORT_HOLDS,
	EXPORT_SLICES,
	EXPORT_CONTEXTS,
	EXPORT_STACKS,
	EXPORT_RECORDINGS,
	EXPORT_TABLE_COUNT,
};

/* In that order, and NULL-ended. */
extern const char *const export_table_names[];

/* Below, `tables` has a bit for each. */
#define EXPORT_ALL_TABLES ((1U << EXPORT_TABLE_COUNT) - 1)

/* The kinds of detail that they are made of. */
unsigned export_details(unsigned tables);

/* Adds them to the set, with no rows. */
int export_begin(struct table_set *set, unsigned tables, struct error *err);

/* Adds the rows of a capture whose analysis has run, and the tables of its reducers. */
int export_capture(struct table_set *set, unsigned tables, const struct details *details,
		   struct error *err);

#endif
