/*
 * Tells from a recording's waits how much of the spinning its kernel traces. The tracepoints are in
 * the queued slow path. A native kernel lets the first waiter spin before it gets there, and an x86
 * guest without paravirtual spinlocks never gets there, as virt_spin_lock takes the lock instead.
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
