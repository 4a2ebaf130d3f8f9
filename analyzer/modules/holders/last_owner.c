#include "analyzer/modules/holders/last_owner.h"

bool owners_take_briefs(const void *context)
{
	const struct blame *blame = context;

	return !(blame->followed_types & (TYPE_BIT(LOCK_SPINLOCK) | TYPE_BIT(LOCK_RWLOCK))) &&
	       !blame->listeners.count;
}

void owners_add_briefs(void *context, const struct brief_wait *briefs, size_t count)
{
	for (const struct brief_wait *brief = briefs; brief < briefs + count; brief++) {
		const struct brief_kind *kind = brief->kind;
		struct lock_state *lock = blame_lock(context, kind->lock);

		if (!lock->sleeps && brief->end_ns >= lock->taken_ns)
			owner_set(lock,
				  (struct last_owner){ brief->end_ns, brief->thread, kind->stack,
						       kind->mode == MODE_READ, true });
	}
}

struct last_owner blame_last_owner(const struct blame *blame, uint32_t lock_id, bool spinning)
{
	const struct lock_state *lock =
		lock_id < blame->locks.count ? &blame->locks.items[lock_id] : NULL;

	if (!lock || !lock->taken_ns || (spinning && lock->sleeps))
		return (struct last_owner){ 0 };

	uint32_t instance = blame_instance(blame, lock->owner);

	/* A task still takes locks after its EXIT record, but holds none from before. */
	if (instance < blame->exit_ns.count && blame->exit_ns.items[instance] > lock->taken_ns)
		return (struct last_owner){ 0 };
	return (struct last_owner){ lock->taken_ns, lock->owner, lock->owner_stack,
				    lock->taken_shared, lock->taken_spinning };
}
