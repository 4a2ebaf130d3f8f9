#include "analyzer/modules/holders/last_owner.h"

bool takers_take_briefs(const void *context)
{
	const struct blame *blame = context;

	return !(blame->followed_types & (TYPE_BIT(LOCK_SPINLOCK) | TYPE_BIT(LOCK_RWLOCK))) &&
	       !blame->listeners.count;
}

void takers_add_briefs(void *context, const struct brief_wait *briefs, size_t count)
{
	for (const struct brief_wait *brief = briefs; brief < briefs + count; brief++) {
		const struct brief_kind *kind = brief->kind;
		struct lock_state *lock = blame_lock(context, kind->lock);

		if (!lock->sleeps && brief->end_ns >= lock->taken_ns)
			taker_set(lock, (struct taker){ brief->end_ns, brief->thread, kind->stack,
							kind->mode == MODE_READ, true });
	}
}

struct taker blame_last_taker(const struct blame *blame, uint32_t lock_id, bool spinning)
{
	const struct lock_state *lock =
		lock_id < blame->locks.count ? &blame->locks.items[lock_id] : NULL;

	if (!lock || !lock->taken_ns || (spinning && lock->sleeps))
		return (struct taker){ 0 };

	uint32_t life = blame_life(blame, lock->taker);

	/* A task still takes locks after its EXIT record, but holds none from before. */
	if (life < blame->exit_ns.count && blame->exit_ns.items[life] > lock->taken_ns)
		return (struct taker){ 0 };
	return (struct taker){ lock->taken_ns, lock->taker, lock->taker_stack, lock->taken_shared,
			       lock->taken_spinning };
}
