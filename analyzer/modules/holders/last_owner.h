/* Who last took each lock. Without releases, that is all that a spinning wait shows. */
#ifndef ANALYZER_MODULES_HOLDERS_LAST_OWNER_H
#define ANALYZER_MODULES_HOLDERS_LAST_OWNER_H

#include "analyzer/modules/holders/state.h"

/* Once a lock is seen to sleep, a spinner turns out to have taken only the spinlock inside it. */
static inline void owner_note_side(struct lock_state *lock, const struct wait *wait)
{
	if (wait->holds_cpu || lock->sleeps)
		return;
	lock->sleeps = true;
	if (lock->taken_spinning)
		lock->taken_ns = 0;
}

/* A brief wait is counted before its end has come, so a later owner may be known already. */
static ALWAYS_INLINE void owner_set(struct lock_state *lock, struct last_owner owner)
{
	if (unlikely(owner.time_ns < lock->taken_ns) && lock->taken_spinning)
		return;
	lock->taken_spinning = owner.spun;
	lock->taken_ns = owner.time_ns;
	lock->owner = owner.thread;
	lock->owner_stack = owner.stack;
	lock->taken_shared = owner.shared;
}

/* For a struct wait_listener whose context is the blame. */
bool owners_take_briefs(const void *context);
void owners_add_briefs(void *context, const struct brief_wait *briefs, size_t count);

#endif
