/* The internal state of the lockdep module, shared by its files. Other code uses lockdep.h. */
#ifndef ANALYZER_MODULES_LOCKDEP_STATE_H
#define ANALYZER_MODULES_LOCKDEP_STATE_H

#include "analyzer/engine/waits.h"
#include "analyzer/modules/holders/blame.h"
#include "analyzer/modules/lockdep/lockdep.h"
#include "decoders/lockdep_events.h"

struct acquisition {
	uint64_t address;
	uint64_t since_ns; /* of its latest step */
	uint32_t usage, slot;
	enum {
		HELD_ASKED,
		HELD_WAITING,
		HELD_TAKEN
	} step;
	bool trylock, reader, recursive, selected, is_runqueue;
	bool timed; /* its release will be seen */
};

struct ended_hold {
	uint32_t usage;
	bool proved;
	uint64_t ns;
};

struct task_locks {
	struct task_key {
		int32_t tid, idle_cpu;
	} key;
	uint32_t waiter; /* its thread, as of its latest wait */
	VEC(struct acquisition) held;
	VEC(struct ended_hold) in_doubt; /* ended under a runqueue lock that is still held */
};

struct usage_id {
	struct usage_key {
		uint64_t address, name;
	} key;
};

struct traced_name {
	const char *name;
	bool conflicting;
};

struct lockdep {
	struct pass *pass;
	const struct query *query;
	struct waits *waits;
	bool publishes;
	struct blame *blame; /* NULL unless it publishes and holders are wanted */
	struct lockdep_layout layouts[LOCKDEP_KINDS];
	TABLE(struct task_locks) tasks;
	TABLE(struct usage_id) ids;    /* numbered like result.locks */
	VEC(struct traced_name) names; /* by the id of a lock that was waited for */
	VEC(bool) cpu_has_released;    /* by CPU plus one */
	struct lockdep_result result;
};

/* One event, and the task that it is of. */
struct step {
	const struct perf_record *record;
	struct lockdep_event event;
	struct task_locks *task;
};

void lockdep_take_step(struct lockdep *lockdep, const struct step *step, enum lockdep_kind kind);

/* The module's `finish`, for what tasks still hold or wait for. */
int lockdep_finish(void *state, struct error *err);

/* Gives lockdep's name for `held` to a lock that was waited for. */
void lockdep_name_lock(struct lockdep *lockdep, uint32_t lock, const struct acquisition *held);

/* Whether the capture has seen everything since an acquisition's latest step. */
static inline bool lockdep_is_sure(const struct lockdep *lockdep, const struct acquisition *held)
{
	return !blind_spots_hide(&lockdep->pass->blind, CPU_UNKNOWN, held->since_ns);
}

#endif
