#include "analyzer/modules/holders/stuck.h"

/* For each instance, its innermost open wait plus one; for free(). */
static uint32_t *waits_by_instance(const struct profile *profile)
{
	uint32_t *waits = xcalloc(profile->threads.count, sizeof(*waits));

	for (size_t i = 0; i < profile->open_waits.count; i++) {
		const struct wait *wait = &profile->open_waits.items[i];

		if (!wait->end_maybe_lost)
			waits[profile->threads.items[wait->thread].instance] = i + 1;
	}
	return waits;
}

/* Anyone may signal a semaphore or a condition, and a futex of unknown use may be either. */
static bool has_owner(const struct lock *lock)
{
	if (lock->type == LOCK_FUTEX)
		return lock->facts.role &&
		       (!strcmp(lock->facts.role, "mutex") || !strcmp(lock->facts.role, "rwlock"));
	return lock->type != LOCK_SEMAPHORE;
}

/* On RT, a wait for an rwsem may start at the rt_mutex inside it. */
static bool is_for_lock(const struct profile *profile, const struct wait *wait, uint32_t lock)
{
	return wait->lock == lock || wait->outer_lock == lock ||
	       profile->locks.items[wait->lock].name.part_of == lock;
}

/* A task has let go of a lock that it waits for again, and of a spinlock before it sleeps. */
static struct stuck_wait link_wait(const struct wait *wait, const struct blame *blame,
				   const struct profile *profile, const uint32_t *by_instance)
{
	const struct stuck_wait unlinked = { .next = NO_ID, .last = NO_ID, .cycle = NO_ID };
	struct stuck_wait linked = unlinked;

	linked.owner = blame_last_owner(blame, wait->lock, wait->holds_cpu);
	if (wait->end_maybe_lost || !linked.owner.time_ns ||
	    !has_owner(&profile->locks.items[wait->lock]))
		return unlinked;

	const struct thread *owner = &profile->threads.items[linked.owner.thread];
	uint32_t next = by_instance[owner->instance];
	const struct wait *other = next ? &profile->open_waits.items[next - 1] : NULL;

	if (owner->tid == TID_UNKNOWN ||
	    owner->instance == profile->threads.items[wait->thread].instance)
		return unlinked;
	if (other &&
	    (is_for_lock(profile, other, wait->lock) || (wait->holds_cpu && !other->holds_cpu)))
		return unlinked;
	linked.activity =
		other ? ACTIVITY_WAITING : blame_last_activity(blame, linked.owner.thread);
	if (other && other->begin_ns >= linked.owner.time_ns)
		linked.next = next - 1;
	return linked;
}

/* Each wait is walked over twice: to find where its links lead, and to note that. */
static void follow_links(struct stuck *stuck, uint32_t start, uint32_t *walk_of)
{
	struct stuck_wait *waits = stuck->waits.items;
	uint32_t at = start, last = NO_ID;

	for (; at != NO_ID && !walk_of[at]; at = waits[at].next) {
		walk_of[at] = start + 1;
		last = at;
	}
	if (at != NO_ID && walk_of[at] == start + 1) {
		vec_push(&stuck->cycles, at);
		for (; waits[at].cycle == NO_ID; at = waits[at].next)
			waits[at].cycle = stuck->cycles.count - 1;
		return;
	}
	if (at != NO_ID)
		last = waits[at].last;
	for (uint32_t i = start; i != at; i = waits[i].next)
		waits[i].last = last;
}

static void find_longest_ended(struct stuck *stuck, const struct profile *profile)
{
	uint64_t *by_lock = xcalloc(profile->locks.count, sizeof(*by_lock));

	vec_each(group, &profile->groups)
		if (group->key.state == WAIT_COMPLETED)
			by_lock[group->key.lock] =
				MAX(by_lock[group->key.lock], group->stats.max_ns);
	for (size_t i = 0; i < stuck->waits.count; i++)
		stuck->waits.items[i].longest_ended_ns = by_lock[profile->open_waits.items[i].lock];
	free(by_lock);
}

void stuck_find(struct stuck *stuck, const struct blame *blame, const struct profile *profile)
{
	uint32_t *by_instance = waits_by_instance(profile);
	uint32_t *walk_of = xcalloc(profile->open_waits.count, sizeof(*walk_of));

	*stuck = (struct stuck){ 0 };
	vec_each(wait, &profile->open_waits)
		vec_push(&stuck->waits, link_wait(wait, blame, profile, by_instance));
	for (uint32_t i = 0; i < stuck->waits.count; i++)
		follow_links(stuck, i, walk_of);
	if (stuck->cycles.count)
		find_longest_ended(stuck, profile);
	free(walk_of);
	free(by_instance);
}

void stuck_fini(struct stuck *stuck)
{
	vec_fini(&stuck->waits);
	vec_fini(&stuck->cycles);
}
