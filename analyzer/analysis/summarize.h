/* Reads a capture for all that a summary keeps of it. */
#ifndef ANALYZER_ANALYSIS_SUMMARIZE_H
#define ANALYZER_ANALYSIS_SUMMARIZE_H

#include "analyzer/analysis/analysis.h"

/*
 * Writes what summary_encode does. Of the query it uses the options for input and symbols, the
 * filters that act in the pass and split_cpus, so that the rest can be chosen later.
 */
int summarize_capture(const char *path, const struct query *query, struct out *out,
		      struct error *err);

#endif
