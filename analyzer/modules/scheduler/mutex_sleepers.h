/*
 * Follows which tasks are asleep on a mutex, where switch records cannot tell. Under proxy
 * execution such a task stays on its runqueue, and so its switch record says that it was preempted.
 * But the mutex's sleeping phase cannot be preempted.
 */
#ifndef ANALYZER_MODULES_SCHEDULER_MUTEX_SLEEPERS_H
#define ANALYZER_MODULES_SCHEDULER_MUTEX_SLEEPERS_H

#include "analyzer/engine/pass.h"

struct mutex_sleeper {
	int32_t key; /* tid */
	uint64_t mutex;
};

/* Zeroed, it has none. */
struct mutex_sleepers {
	struct pass *pass;
	TABLE(struct mutex_sleeper) all;
};

/* Before the pass. It does nothing for a kernel that is too old for proxy execution. */
void mutex_sleepers_listen(struct mutex_sleepers *sleepers, struct pass *pass);
void mutex_sleepers_fini(struct mutex_sleepers *sleepers);

static ALWAYS_INLINE bool sleeps_on_mutex(const struct mutex_sleepers *sleepers, int32_t tid)
{
	return sleepers->all.count && table_find(&sleepers->all, &tid);
}

#endif
