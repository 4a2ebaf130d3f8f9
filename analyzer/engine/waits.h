/*
 * Connects the modules that find waits with those that use them. A source, such as the module that
 * pairs lock events, opens and closes each wait here. This module then marks the wait suspect if
 * its end may lie in a blind spot. It also adds any user frames that came in a later record. The
 * wait is then settled, and goes in a batch to be counted: added to its group (see wait_counter.h).
 */
#ifndef ANALYZER_ENGINE_WAITS_H
#define ANALYZER_ENGINE_WAITS_H

#include "analyzer/engine/query.h"
#include "analyzer/engine/wait_counter.h"

/* Its config is the const struct query, and its state a struct waits. */
extern const struct module waits_module;
struct waits;

/* Each function may be NULL. A wait is valid for the length of the call. */
struct wait_listener {
	void (*opened)(void *context, const struct wait *wait);

	/*
	 * In time order, for every wait that was opened, whatever its state. A listener may fill in
	 * on_cpu_ns and off_cpu_ns.
	 */
	void (*closed)(void *context, struct wait *wait);

	/*
	 * For a wait that is_watched: its state and its stack are final, and it is the last one in
	 * `batch`. This mostly follows `closed` at once. It comes much later for a wait whose user
	 * frames were deferred, or that was in doubt. After it, the slot is used again.
	 */
	void (*settled)(void *context, const struct wait *wait, const struct wait_batch *batch);

	/*
	 * For all waits, in the order in which they were settled. They now have their groups. This
	 * runs on any thread while the pass goes on, so it must not touch what the pass or the
	 * other functions here do, except for the pass's spill.
	 */
	void (*counted)(void *context, const struct wait_batch *batch);

	/* An end with no begin: `thread` has the lock now, unless `ret` says that it failed. */
	void (*unmatched_end)(void *context, uint64_t address, uint32_t thread, int32_t ret,
			      uint64_t time_ns);
	void *context;
};

/* Listeners are called in the order in which they were added. */
void waits_listen(struct waits *waits, struct wait_listener listener);

/* For `settled`: closes the batch, and if `and_wait` is set, returns only once it is counted. */
void waits_submit(struct waits *waits, bool and_wait);

/* The id of a lock. `process` is NO_ID for the kernel's. It is NO_ID if none has waited. */
uint32_t waits_find_lock(const struct waits *waits, uint64_t address, uint32_t process);

/* Where the time of the first begin is kept, once there has been one. */
const uint64_t *waits_first_ns(const struct waits *waits);

/* Lets a module that follows switches vouch that a task has not left its CPU since its begin. */
typedef bool stay_check(void *context, const struct wait *wait, uint64_t now_ns);
void waits_set_stay_check(struct waits *waits, stay_check *stayed_on_cpu, void *context);

/* For sources. */

/* Says that the capture has events from which waits come. */
void waits_expect(struct waits *waits);
bool waits_expected(const struct waits *waits);

/* What a source knows of a wait when it begins; see struct wait. */
struct wait_start {
	uint64_t time_ns, address;
	struct site site;
	uint32_t process; /* whose address it is; NO_ID for the kernel's */
	uint32_t thread, outer_lock;
	int32_t cpu;
	uint32_t flags;
	uint8_t type, mode;
	bool holds_cpu;
};

/* Opens a wait. It stays at its slot until it is closed. */
const struct wait *waits_open(struct waits *waits, const struct wait_start *start);

/* An open wait. The pointer is valid until the next waits_open. */
struct wait *waits_get(struct waits *waits, uint32_t slot);

/* Whether its end may lie in a blind spot that is known by now. */
bool waits_saw_loss(const struct waits *waits, uint32_t index);

/* These three close a wait: at its end; when its end is missing; and in the source's `finish`. */
void waits_end(struct waits *waits, uint32_t index, uint64_t time_ns, int32_t ret);
void waits_drop(struct waits *waits, uint32_t slot);
void waits_leave_open(struct waits *waits, uint32_t index);

void waits_unmatched_end(struct waits *waits, uint64_t address, uint32_t thread, int32_t ret,
			 uint64_t time_ns);

/* After the pass: moves the locks, groups and open waits into a profile that has one recording. */
void waits_export(struct waits *waits, struct profile *profile);

/* After the pass, if the query keeps waits; see wait_table.h. */
const struct row_table *waits_table(const struct waits *waits);

#endif
