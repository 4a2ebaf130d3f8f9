/* Reads a capture, and encodes it as one recording of a summary (see summary/summary.h). */
#ifndef ANALYZER_ANALYSIS_SUMMARIZE_H
#define ANALYZER_ANALYSIS_SUMMARIZE_H

#include "analyzer/analysis/analysis.h"

/*
 * Writes what summary_encode does, and returns the analysis for the caller to free; NULL on
 * failure. Of the filters it applies only those that act in the pass, so that the rest can be
 * chosen later.
 */
struct analysis *summarize_capture(const char *path, const struct query *query, struct out *out,
				   struct error *err);

#endif
