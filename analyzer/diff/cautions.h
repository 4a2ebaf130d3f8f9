/*
 * Warns of differences that make the two sides of a comparison hard to compare, such as in their
 * events, CPU counts or durations.
 */
#ifndef ANALYZER_DIFF_CAUTIONS_H
#define ANALYZER_DIFF_CAUTIONS_H

#include "analyzer/diff/comparison.h"

/* Adds to the warnings of a comparison that is otherwise complete. */
void comparison_add_cautions(struct comparison *comparison);

#endif
