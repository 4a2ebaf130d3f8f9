#include "analyzer/naming/kinds.h"

/* Of all the kinds that something was seen with. Zeroed, it was seen with none. */
struct only_kind {
	uint32_t known_lock; /* NO_ID if there were several */
	bool is_set;
};

/* A kernel stack, without offsets, at which a general lock or a kind of it was waited for. */
struct paths {
	struct interner ids;
	VEC(uintptr_t) key;
	VEC(struct only_kind) kinds;
};

static void note_kind(struct only_kind *only, uint32_t known_lock)
{
	only->known_lock = !only->is_set || only->known_lock == known_lock ? known_lock : NO_ID;
	only->is_set = true;
}

static struct only_kind *kind_at(struct paths *paths, const struct profile *profile,
				 const struct wait_group *group, uint32_t general)
{
	const struct stack *stack = &profile->stacks.items[group->key.stack];

	paths->key.count = 0;
	vec_push(&paths->key, general);
	for (size_t depth = 0; depth < stack->depth; depth++)
		if (!stack_frame(profile, stack, depth)->user)
			vec_push(&paths->key,
				 (uintptr_t)stack_frame(profile, stack, depth)->function);

	uint32_t id =
		intern_bytes(&paths->ids, paths->key.items, paths->key.count * sizeof(uintptr_t));

	return vec_get(&paths->kinds, id);
}

/* The known lock that a group's lock is named after by its stacks alone, or NO_ID. */
static uint32_t known_lock_of(const struct profile *profile, const struct verdict *verdicts,
			      const struct wait_group *group)
{
	return group->key.stack != EMPTY_STACK &&
			       profile->locks.items[group->key.lock].name.evidence == NAME_STACK
		       ? verdicts[group->key.lock].lock
		       : NO_ID;
}

void classify_by_kind(struct profile *profile, const struct rules *rules,
		      const struct verdict *verdicts)
{
	struct only_kind *of_lock = xcalloc(profile->locks.count, sizeof(*of_lock));
	bool *has_kinds = xcalloc(rules->locks.count, sizeof(bool));
	struct paths paths = { 0 };

	vec_each(group, &profile->groups) {
		uint32_t known = known_lock_of(profile, verdicts, group);
		uint32_t general = known == NO_ID ? NO_ID : rules_lock(rules, known)->parent;

		if (general == NO_ID)
			continue;
		has_kinds[general] = true;
		note_kind(kind_at(&paths, profile, group, general), known);
	}
	vec_each(group, &profile->groups) {
		uint32_t known = known_lock_of(profile, verdicts, group);

		if (known == NO_ID || !has_kinds[known])
			continue;

		struct only_kind kind = *kind_at(&paths, profile, group, known);

		if (kind.is_set)
			note_kind(&of_lock[group->key.lock], kind.known_lock);
	}
	for (size_t id = 0; id < profile->locks.count; id++)
		if (of_lock[id].is_set && of_lock[id].known_lock != NO_ID)
			profile->locks.items[id].name.class =
				intern_string(&profile->strings,
					      rules_lock(rules, of_lock[id].known_lock)->key.name);
	interner_fini(&paths.ids);
	vec_fini(&paths.key);
	vec_fini(&paths.kinds);
	free(has_kinds);
	free(of_lock);
}
