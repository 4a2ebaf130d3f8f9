/*
 * Feeds a capture's samples, waits and other details to the plug-ins given with --reducer. This
 * happens after the pass, when they have been named and filtered.
 */
#ifndef ANALYZER_ANALYSIS_REPLAY_H
#define ANALYZER_ANALYSIS_REPLAY_H

#include "analyzer/analysis/details.h"

/* Before analysis_open. Without reducers, none of these does anything. */
void query_for_replay(struct query *query);

/* The kinds of detail that the loaded reducers take, for details_keep. */
unsigned replay_details(const struct analysis *analysis);

/* After analysis_run. Each reducer then has its rows. */
int replay_to_plugins(const struct details *details, struct error *err);

#endif
