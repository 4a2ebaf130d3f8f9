#include "analyzer/naming/futexes.h"

#include "analyzer/model/functions.h"
#include "formats/symbols/demangle.h"

struct use {
	struct use_key {
		const char *caller; /* only where a thread parks */
		uint32_t lock;
		uint16_t role, parks;
	} key;
	uint32_t lock; /* that it becomes */
};

/* What the calls themselves showed counts where the stack does not name the function that waits. */
static struct use_key use_of(const struct profile *profile, const struct wait_group *group)
{
	const struct stack *stack = &profile->stacks.items[group->key.stack];
	enum futex_role shown = lock_role(&profile->locks.items[group->key.lock]);
	struct user_site site = user_site_of(profile, stack);
	uint32_t first = stack_kernel_depth(profile, stack);

	if (shown != ROLE_UNKNOWN &&
	    (site.role == ROLE_UNKNOWN ||
	     (site.role == ROLE_CONDITION && !stack_frame(profile, stack, first)->function)))
		return (struct use_key){ NULL, group->key.lock, shown, false };
	return (struct use_key){ site.parks ? stack->caller : NULL, group->key.lock, site.role,
				 site.parks };
}

/* A stack that says nothing is taken to be like the lock's others, if those agree. */
static void fill_unknown_roles(const struct profile *profile, struct use_key *uses)
{
	uint16_t *roles = xcalloc(profile->locks.count, sizeof(*roles));

	for (const struct use_key *use = uses; use < uses + profile->groups.count; use++) {
		uint16_t *role = &roles[use->lock];

		if (use->parks || (use->role && *role && use->role != *role))
			*role = ROLE_COUNT;
		else if (use->role)
			*role = use->role;
	}
	for (struct use_key *use = uses; use < uses + profile->groups.count; use++)
		if (!use->role && roles[use->lock] != ROLE_COUNT)
			use->role = roles[use->lock];
	free(roles);
}

/* A lock's first use keeps its id. */
static uint32_t lock_for(struct profile *profile, const struct use_key *use, bool *is_taken)
{
	struct lock lock = profile->locks.items[use->lock];

	lock.facts.role = intern_string(&profile->strings, futex_role_name(use->role));
	lock.facts.symbol = use->parks ? NULL : demangle(&profile->strings, lock.facts.symbol);
	if (is_taken[use->lock]) {
		vec_push(&profile->locks, lock);
		return profile->locks.count - 1;
	}
	is_taken[use->lock] = true;
	profile->locks.items[use->lock] = lock;
	return use->lock;
}

static void divide_locks(struct profile *profile, const struct use_key *of_group)
{
	bool *is_taken = xcalloc(profile->locks.count, sizeof(*is_taken));
	TABLE(struct use) uses = { 0 };

	for (size_t i = 0; i < profile->groups.count; i++) {
		if (profile->groups.items[i].key.type != LOCK_FUTEX)
			continue;

		size_t known = uses.count;
		struct use *use = table_get(&uses, &of_group[i]);

		if (uses.count > known)
			use->lock = lock_for(profile, &use->key, is_taken);
		profile->groups.items[i].key.lock = use->lock;
	}
	vec_each(wait, &profile->open_waits)
		if (wait->type == LOCK_FUTEX)
			wait->lock = profile->groups.items[wait->group].key.lock;
	table_fini(&uses);
	free(is_taken);
}

static bool has_futexes(const struct profile *profile)
{
	vec_each(lock, &profile->locks)
		if (lock->type == LOCK_FUTEX)
			return true;
	return false;
}

void classify_futexes(struct profile *profile, const struct rules *rules)
{
	if (!has_futexes(profile))
		return;

	struct use_key *uses = xcalloc(profile->groups.count, sizeof(*uses));

	user_frames_mark(profile, &rules->user_patterns);
	profile_find_callers(profile);
	for (size_t i = 0; i < profile->groups.count; i++)
		if (profile->groups.items[i].key.type == LOCK_FUTEX)
			uses[i] = use_of(profile, &profile->groups.items[i]);
	fill_unknown_roles(profile, uses);
	divide_locks(profile, uses);
	free(uses);
}
