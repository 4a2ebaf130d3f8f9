/* The table of the default report: the top locks, each with its main callers, waiters and holders.
 */
#ifndef ANALYZER_RENDER_OVERVIEW_H
#define ANALYZER_RENDER_OVERVIEW_H

#include "analyzer/render/row_table.h"

/*
 * The rows whose ranks the report shows: by class, or by lock where there is nothing to tell
 * classes by.
 */
const struct grouping *overview_grouping(const struct profile *profile);

void overview_to_text(const struct rows *rows, const struct table_options *options,
		      struct out *out);

/*
 * What the lines under a row call one of its parts, for free(); NULL if nothing is known of it.
 * The parts must be BY_LOCK, BY_CALLER, BY_COMM or BY_HOLDER_COMM.
 */
char *overview_part_label(const struct rows *parts, const struct row *part);

#endif
