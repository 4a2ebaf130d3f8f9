/* The internal state of the blame module, shared by its files. Other code uses blame.h. */
#ifndef ANALYZER_MODULES_HOLDERS_STATE_H
#define ANALYZER_MODULES_HOLDERS_STATE_H

#include "analyzer/engine/waits.h"
#include "analyzer/modules/holders/blame.h"
#include "analyzer/modules/holders/charges.h"
#include "analyzer/modules/holders/history.h"
#include "analyzer/modules/holders/queues.h"
#include "analyzer/modules/holders/unlocks.h"
#include "analyzer/modules/scheduler/context.h"
#include "decoders/lock_events.h"

/* An rt_mutex or a semaphore has its inner spinlock at its own address. */
enum side {
	SIDE_SLEEPING,
	SIDE_SPINNING,
	SIDE_COUNT
};

struct lock_state {
	uint64_t taken_ns;
	uint32_t owner, owner_stack;
	uint32_t queues[SIDE_COUNT]; /* plus one */
	bool taken_shared, taken_spinning, sleeps, is_futex;
};

/* How many of the locks that a task has waited for and taken are remembered. */
#define HELD_LOCKS 4

struct task_sample {
	uint64_t time_ns;
	uint32_t stack;
	uint32_t ns; /* that a CPU sample stands for; 0 for the stack at which it left its CPU */
};

struct task_state {
	struct history history;
	VEC(struct task_sample) samples; /* the latest */
	uint32_t sleeping[2]; /* the slots of its last sleeping waits, plus one; on RT they nest */
	struct held_lock {
		uint64_t since_ns; /* 0 if unused */
		uint32_t lock;
		bool shared;
	} held_locks[HELD_LOCKS];
};

struct slot_state {
	uint64_t runnable_ns; /* its thread's clock while it is open, and then the difference */
	uint64_t checked_ns;  /* the end of its last sleep that handover.c has looked at */
	uint64_t woken_ns;    /* by the last wake-up that was taken for a release */
};

struct known_holder {
	struct holder_identity {
		uint64_t caller; /* a pointer */
		uint32_t instance, evidence;
	} key;
};

#define RECENT_HOLDERS 4096

#define TYPE_BIT(type) (1u << (type))

struct blame {
	struct pass *pass;
	struct waits *waits;
	struct context *context;      /* NULL without switches */
	struct thread_states *states; /* the context's */
	struct blame_facts facts;
	uint32_t followed_types; /* a bit for each type whose waits join queues */
	bool keeps_tasks;	 /* for anything but hand-offs */
	uint64_t open;

	bool reads_releases, saw_spinlock_release;
	bool misses_tasks; /* only some tasks, or some CPUs, were recorded */

	VEC(struct lock_state) locks;
	VEC(struct slot_state) slots;
	VEC(uint32_t) task_ids; /* by instance, plus one */
	VEC(struct task_state) tasks;
	VEC(uint64_t) exit_ns; /* by instance */
	VEC(uint32_t) exited;  /* the instances among those that may still have a history */
	size_t exited_kept;    /* how many were left when old ones were last freed */
	TABLE(struct known_holder) holder_keys;
	VEC(struct hold_sample) samples;
	struct unlocks unlocks;
	struct queues queues;
	struct charges *charges;
	uint32_t recent_holders[RECENT_HOLDERS];
};

static inline struct lock_state *blame_lock(struct blame *blame, uint32_t lock)
{
	return vec_get(&blame->locks, lock);
}

/* These two give NULL if nobody waits. */
static inline struct queue *lock_queue(const struct blame *blame, const struct lock_state *lock,
				       enum side side)
{
	return lock->queues[side] ? &blame->queues.all.items[lock->queues[side] - 1] : NULL;
}

static inline struct queue *blame_queue(const struct blame *blame, uint32_t lock, enum side side)
{
	return lock < blame->locks.count ? lock_queue(blame, &blame->locks.items[lock], side)
					 : NULL;
}

static inline uint32_t blame_instance(const struct blame *blame, uint32_t thread)
{
	return threads_get(&blame->pass->threads, thread)->instance;
}

/* In blame.c. Before the pass: has a struct task_state kept for each task. */
void blame_keep_tasks(struct blame *blame);

/* In tasks.c. */

void blame_free_tasks(struct blame *blame);

/* Private. */
void blame_add_task(struct blame *blame, uint32_t instance);

/* Valid until the next call. */
static ALWAYS_INLINE struct task_state *blame_task(struct blame *blame, uint32_t instance)
{
	if (unlikely(instance >= blame->task_ids.count || !blame->task_ids.items[instance]))
		blame_add_task(blame, instance);
	return &blame->tasks.items[blame->task_ids.items[instance] - 1];
}

/* The same, with its history up to date. The thread is running. */
struct task_state *blame_task_now(struct blame *blame, uint32_t instance, uint64_t now_ns);

void blame_note_exit(struct blame *blame, uint32_t thread, uint64_t time_ns);

/* In evidence.c. */

void evidence_choose(struct blame *blame);

/* Notes the time until `until_ns` as `activity`, or divides it by a history if there is one. */
void evidence_note(struct blame *blame, struct queue *queue, const struct holder *holder,
		   uint64_t until_ns, enum activity activity, const struct history *history);

/* Charges the lock's latest owner, if that is pending, with the time until now. */
void evidence_charge_owner(struct blame *blame, struct queue *queue, uint64_t now_ns);

/* Takes back a wake-up that turned out not to be a release. */
void evidence_withdraw(struct queue *queue, uint64_t woken_ns);

/* In handover.c. */

/* For a sleeping wait whose task has run again: looks for a release that was not recorded. */
void handover_check_sleep(struct blame *blame, const struct wait *wait, uint64_t now_ns);

/* For a wait that has just got its lock, and is still in its queue. */
void handover_end(struct blame *blame, struct queue *queue, const struct wait *wait);

/* In samples.c. */

void samples_listen(struct blame *blame);

/* Keeps what a thread was sampled doing since a time, from which it held a lock until now. */
void samples_join(struct blame *blame, uint32_t lock, uint32_t thread, uint64_t since_ns,
		  uint64_t now_ns);

#endif
