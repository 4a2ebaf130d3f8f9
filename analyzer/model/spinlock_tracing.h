/*
 * Tells from a recording's waits whether its kernel traces all, some or none of the waits for
 * spinlocks. The tracepoints are in the queued slow path of the lock. A native kernel lets the
 * first waiter spin before it reaches them. An x86 guest without paravirtual spinlocks never
 * reaches them, because virt_spin_lock takes the lock instead.
 */
#ifndef ANALYZER_MODEL_SPINLOCK_TRACING_H
#define ANALYZER_MODEL_SPINLOCK_TRACING_H

#include "analyzer/model/profile.h"

/* Sets `spinlocks` in each recording. */
void profile_judge_spinlocks(struct profile *profile);

/* "all", "queued", "none", or NULL. */
const char *spinlock_tracing_name(enum spinlock_tracing tracing);

/* The same as a clause: "spinlocks are not traced". */
const char *spinlock_tracing_label(enum spinlock_tracing tracing);

#endif
