/*
 * `perf record --switch-output` writes one run as several files, which share their locks and tasks.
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
