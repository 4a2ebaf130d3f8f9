/*
 * Joins the recordings that are parts of one run. `perf record --switch-output` writes a run as
 * several files, and the same locks and tasks appear in all of them.
 */
#ifndef ANALYZER_MODEL_RUNS_H
#define ANALYZER_MODEL_RUNS_H

#include "analyzer/model/profile.h"

/*
 * Before locks are named: makes the groups of such recordings refer to one lock for each address,
 * and to one process and thread for each pid and tid.
 */
void profile_join_runs(struct profile *profile);

#endif
