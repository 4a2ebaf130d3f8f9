/*
 * Follows each task's locks through lockdep's events, and measures acquisitions, wait time and hold
 * time. If the capture has no lock:contention_begin and _end events, this module also publishes the
 * waits. If it has them, the module only adds lockdep's lock names to their waits, so that nothing
 * counts twice.
 */
#ifndef ANALYZER_MODULES_LOCKDEP_LOCKDEP_H
#define ANALYZER_MODULES_LOCKDEP_LOCKDEP_H

#include "analyzer/engine/query.h"

struct acquisitions {
	uint64_t count;
	uint64_t trylocks, readers, recursive; /* among them */
	struct wait_stats held;		       /* of those that are not recursive */
};

/* What happened to one lock, or to all of one name. */
struct lockdep_usage {
	const char *name;
	uint64_t address;
	uint64_t locks;

	/*
	 * An acquire is proved by lock_acquired, or by being a trylock. The others are all there is
	 * of maps that are no lock, such as rcu_read_lock, and for a real lock are might_lock
	 * checks.
	 */
	struct acquisitions proved, unproved;
	bool is_real; /* lock_acquired was seen for this name */
	struct wait_stats waited;
};

void lockdep_usage_fini(struct lockdep_usage *usage);
void acquisitions_merge(struct acquisitions *into, const struct acquisitions *from);

struct lockdep_result {
	VEC(struct lockdep_usage) locks;
	bool has_waits; /* lock_contended and lock_acquired were recorded */
	uint64_t unmatched_releases;
};

/* Its config is the const struct query. */
extern const struct module lockdep_module;

/* After the pass. */
const struct lockdep_result *lockdep_result(const void *state);

#endif
