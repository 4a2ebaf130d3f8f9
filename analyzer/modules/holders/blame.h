/*
 * The blame module divides each wait among the tasks that held the lock meanwhile, by the rules in
 * plockan-holders(7). It runs if query.holders is set. Once the analysis is open, pass_state(pass,
 * &blame_module) returns it.
 */
#ifndef ANALYZER_MODULES_HOLDERS_BLAME_H
#define ANALYZER_MODULES_HOLDERS_BLAME_H

#include "analyzer/engine/query.h"
#include "analyzer/modules/holders/hold_totals.h"

/* Its config is the const struct query, and its state a struct blame. */
extern const struct module blame_module;
struct blame;

/*
 * Called for every wait once it is counted, whatever its state. A holder has several intervals in a
 * row if its activity changed. They can be read for the length of the call. It runs on any thread
 * while the pass goes on, as `counted` in engine/waits.h does.
 */
struct blame_listener {
	void (*blamed)(void *context, const struct wait *wait, const struct wait_holds *holds);
	void *context;
};

void blame_listen(struct blame *blame, struct blame_listener listener);

/* For other sources of waits. */

/*
 * Says, before the pass, that blame_release will be told of the releases of futexes, or of the
 * kernel's locks. Nothing is then inferred about the latter.
 */
void blame_expect_futex_releases(struct blame *blame);
void blame_expect_kernel_releases(struct blame *blame);

/* Whether anyone waits for a lock now. If not, a release needs no stack. */
bool blame_has_waiters(const struct blame *blame, uint32_t lock);

/* The holder lets go of a lock, as of the present record. Its `holder` is filled in here. */
void blame_release(struct blame *blame, uint32_t lock, struct holder holder, uint64_t time_ns);

/* A thread takes a lock without a wait. A source that sees this improves chains and deadlocks. */
void blame_acquire(struct blame *blame, uint32_t lock, uint32_t thread, uint32_t stack, bool shared,
		   uint64_t time_ns);

/* Results. */

/* The last task that was seen to take a lock. It may have let go unseen. */
struct last_owner {
	uint64_t time_ns; /* 0 if there is none, or a release or its exit was seen since */
	uint32_t thread, stack;
	bool shared, spun;
};

struct last_owner blame_last_owner(const struct blame *blame, uint32_t lock_id, bool spinning);

/* What a thread was doing when the capture stopped, as far as switches say. */
enum activity blame_last_activity(const struct blame *blame, uint32_t thread);

struct blame_facts {
	enum holder_evidence kernel_evidence; /* the best that the capture has */
	bool has_switches, has_wakeups;
};

const struct blame_facts *blame_facts(const struct blame *blame);
const struct hold_totals *blame_totals(const struct blame *blame);

#endif
