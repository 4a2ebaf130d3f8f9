/*
 * Keeps the waits that have begun and not yet ended, so that contention.c can pair each end with
 * its begin. A wait is looked up by its owner and the lock's address. The owner of a spinning wait
 * is its CPU. The owner of any other wait is its task.
 */
#ifndef ANALYZER_MODULES_CONTENTION_PAIRINGS_H
#define ANALYZER_MODULES_CONTENTION_PAIRINGS_H

#include "analyzer/model/wait.h"
#include "formats/base/table.h"
#include "formats/perf/records/record.h"

/* What tells a task from the others. */
struct owner {
	int32_t id;
	enum {
		OWNER_TASK,
		OWNER_IDLE_TASK,
		OWNER_HIDDEN_TASK
	} kind;
};

/*
 * An owner nearly always has one open wait at most, and that takes no table. Slots are stored plus
 * one here, so that zero means none.
 */
struct open_set {
	uint32_t latest;
	uint32_t parked; /* how many earlier ones are in the table */
};

struct waiter {
	struct owner key;
	uint32_t index;	  /* in the table */
	uint64_t last_ns; /* of its latest event */
	struct open_set sleeping;
	struct open_set spinning; /* only where samples do not give the CPU */
	uint32_t plain;		  /* its one sleeping wait without the RT flag */
	uint32_t innermost;	  /* the last in its list of open waits */
};

struct parked_wait {
	struct parked_key {
		uint64_t address, set;
	} key;
	uint32_t slot;
};

/* What pairing keeps beside each slot. */
struct pairing {
	uint64_t address;
	uint64_t phase_ns; /* when its flags last changed */
	uint32_t flags;
	uint32_t task;	       /* index */
	uint32_t outer, inner; /* neighbours in its task's list, plus one */
	bool open;
};

#define RECENT_TASKS 1024

/* Zeroed, it is empty. */
struct pairings {
	TABLE(struct waiter) tasks;
	VEC(struct open_set) cpus;
	TABLE(struct parked_wait) parked;
	VEC(struct pairing) by_slot;
	uint32_t recent_tasks[RECENT_TASKS]; /* guesses, by the low bits of an id */
};

/* The open waits of one owner and kind. */
struct place_in_set {
	struct open_set *set;
	uint64_t number; /* of the set, for the table */
};

void pairings_fini(struct pairings *open);

/* For the inline functions below. */
struct parked_wait *pairings_find_parked(struct pairings *open, struct place_in_set place,
					 uint64_t address);
void pairings_park_latest(struct pairings *open, struct place_in_set place);
void pairings_unpark(struct pairings *open, struct place_in_set place, uint64_t address);

/* Valid until the next call. */
static ALWAYS_INLINE struct waiter *pairings_task(struct pairings *open, struct owner owner)
{
	uint32_t index = table_id_by_guess(&open->tasks, &owner,
					   &open->recent_tasks[(uint32_t)owner.id % RECENT_TASKS]);
	struct waiter *task = &open->tasks.items[index];

	task->index = index;
	return task;
}

static ALWAYS_INLINE struct place_in_set pairings_place(struct pairings *open, struct waiter *task,
							bool spinning, int32_t cpu)
{
	if (!spinning || unlikely(cpu == CPU_UNKNOWN))
		return (struct place_in_set){ spinning ? &task->spinning : &task->sleeping,
					      PERF_MAX_CPUS + 2 * (uint64_t)task->index +
						      spinning };
	return (struct place_in_set){ vec_get(&open->cpus, cpu), cpu };
}

/* The slot of the open wait for an address, or NO_ID. */
static ALWAYS_INLINE uint32_t pairings_find(struct pairings *open, struct place_in_set place,
					    uint64_t address)
{
	uint32_t latest = place.set->latest;

	if (latest && open->by_slot.items[latest - 1].address == address)
		return latest - 1;

	const struct parked_wait *parked =
		unlikely(place.set->parked) ? pairings_find_parked(open, place, address) : NULL;

	return parked ? parked->slot : NO_ID;
}

static ALWAYS_INLINE void pairings_add(struct pairings *open, struct place_in_set place,
				       struct waiter *task, const struct wait *wait)
{
	*vec_get(&open->by_slot, wait->slot) = (struct pairing){ .address = wait->address,
								 .phase_ns = wait->begin_ns,
								 .flags = wait->flags,
								 .task = task->index,
								 .outer = task->innermost,
								 .open = true };
	if (task->innermost)
		open->by_slot.items[task->innermost - 1].inner = wait->slot + 1;
	task->innermost = wait->slot + 1;
	if (unlikely(place.set->latest))
		pairings_park_latest(open, place);
	place.set->latest = wait->slot + 1;
}

/* Takes a wait out of its set and its task's list, before it is closed. */
static ALWAYS_INLINE void pairings_forget(struct pairings *open, struct place_in_set place,
					  uint32_t slot)
{
	struct pairing *pairing = &open->by_slot.items[slot];
	struct waiter *task = &open->tasks.items[pairing->task];

	if (likely(place.set->latest == slot + 1))
		place.set->latest = 0;
	else
		pairings_unpark(open, place, pairing->address);
	if (task->plain == slot + 1)
		task->plain = 0;
	if (pairing->outer)
		open->by_slot.items[pairing->outer - 1].inner = pairing->inner;
	if (pairing->inner)
		open->by_slot.items[pairing->inner - 1].outer = pairing->outer;
	else
		task->innermost = pairing->outer;
	pairing->open = false;
}

#endif
