/*
 * Proves which locks are mmap_locks. A task announces the mm_struct that it is about to lock, so a
 * wait that follows, for a lock inside that struct, is for its mmap_lock. No offset has to be
 * known.
 */
#include "analyzer/engine/waits.h"

/* mmap_lock is among the first members, within this many bytes in any configuration. */
#define MMAP_LOCK_OFFSET_MAX 2048

/* A task between the two events. */
struct attempt {
	int32_t key; /* its tid */
	uint64_t mm;
};

/* An mm_struct, and the latest stretch in which a single process locked it. */
struct address_space {
	uint64_t key;
	int32_t pid, first_tid;
	uint64_t stretch;
	bool has_two_threads;
};

struct proof {
	uint64_t key; /* the lock's address */
	uint64_t stretch;
	int32_t owner_pid; /* 0 if it is in doubt */
};

struct mmap_locks {
	struct pass *pass;
	TABLE(struct attempt) attempts;
	TABLE(struct address_space) spaces;
	TABLE(struct proof) proofs;
	uint64_t stretches;
};

static void note_locker(struct mmap_locks *locks, uint64_t mm, const struct event *event)
{
	struct address_space *space = table_get(&locks->spaces, &mm);

	if (!space->stretch || space->pid != event->pid)
		*space = (struct address_space){ .key = mm,
						 .pid = event->pid,
						 .first_tid = event->tid,
						 .stretch = ++locks->stretches };
	space->has_two_threads |= event->tid != space->first_tid;
}

static void on_event(void *state, const struct event *event)
{
	struct mmap_locks *locks = state;
	uint64_t mm = event->kind == EVENT_MM_LOCKING ? event->address : 0;

	if (event->tid == TID_UNKNOWN)
		return;
	table_get(&locks->attempts, &event->tid)->mm = mm;
	if (mm)
		note_locker(locks, mm, event);
}

/*
 * The events do not say whose address space it is, and any process can lock another's. It is taken
 * to be a process's own if all the waits fall in one stretch in which only its threads locked it.
 */
static void note_proof(struct mmap_locks *locks, uint64_t address, uint64_t mm)
{
	const struct address_space *space = table_get(&locks->spaces, &mm);
	struct proof *proof = table_get(&locks->proofs, &address);

	if (!proof->stretch)
		proof->stretch = space->stretch;
	proof->owner_pid =
		proof->stretch == space->stretch && space->has_two_threads ? space->pid : 0;
}

static void wait_opened(void *context, const struct wait *wait)
{
	struct mmap_locks *locks = context;
	const struct attempt *attempt;

	/* On PREEMPT_RT the wait can be for the rwsem's rt_mutex. */
	if (wait->thread == NO_ID || wait->holds_cpu || wait->type == LOCK_FUTEX)
		return;
	attempt = table_find(&locks->attempts,
			     &threads_get(&locks->pass->threads, wait->thread)->tid);
	if (attempt && attempt->mm && wait->address - attempt->mm < MMAP_LOCK_OFFSET_MAX)
		note_proof(locks, wait->address, attempt->mm);
}

static void destroy(void *state)
{
	struct mmap_locks *locks = state;

	table_fini(&locks->attempts);
	table_fini(&locks->spaces);
	table_fini(&locks->proofs);
	free(locks);
}

static void *create(struct pass *pass, const void *config, struct error *err)
{
	struct mmap_locks *locks = xcalloc(1, sizeof(*locks));

	locks->pass = pass;
	if (pass_listen(pass, EVENT_MM_LOCKING, on_event, locks, err) ||
	    pass_listen(pass, EVENT_MM_LOCKED, on_event, locks, err)) {
		destroy(locks);
		return NULL;
	}
	waits_listen(pass_add(pass, &waits_module, config, err),
		     (struct wait_listener){ .opened = wait_opened, .context = locks });
	return locks;
}

static bool wanted(const struct pass *pass, const struct query *query UNUSED)
{
	return pass_has_kind(pass, EVENT_MM_LOCKING);
}

static int annotate(void *state, struct profile *profile, struct error *err UNUSED)
{
	struct mmap_locks *locks = state;

	vec_each(lock, &profile->locks) {
		const struct proof *proof = table_find(&locks->proofs, &lock->address);

		if (!proof || lock->process != NO_ID)
			continue;
		lock->facts.traced_name = intern_string(&profile->strings, "mmap_lock");
		lock->facts.owner_pid = MAX(proof->owner_pid, 0);
	}
	return 0;
}

const struct module mmap_lock_module = {
	.name = "mmap_lock",
	.create = create,
	.destroy = destroy,
	.wanted = wanted,
	.annotate = annotate,
};
