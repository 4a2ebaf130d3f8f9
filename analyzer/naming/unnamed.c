#include "analyzer/naming/unnamed.h"

/*
 * A class goes by the first in the alphabet of its common callers: those with a quarter of the
 * waits of the commonest. The commonest alone would change from run to run where two callers, such
 * as a reader and a writer, are about equal, and a diff would see one class go and another come.
 */
#define COMMON_ONE_IN 4

/* The locks of one class form a tree, whose root has these. */
struct group {
	uint32_t parent;
	uint64_t most_waits;
	const char *caller;
	enum lock_type type;
};

struct site_entry {
	struct site_key {
		struct call_site site;
		const char *role;
		uintptr_t type;
	} key;
	uint32_t lock; /* any that was waited for there */
};

struct caller_entry {
	struct caller_key {
		const char *caller;
		uint32_t root, type;
	} key;
	uint64_t waits;
};

struct grouping {
	struct profile *profile;
	const struct functions *functions;
	const struct clues *clues;
	struct group *groups;
};

static uint32_t root_of(struct group *groups, uint32_t lock)
{
	while (groups[lock].parent != lock)
		lock = groups[lock].parent = groups[groups[lock].parent].parent;
	return lock;
}

static bool needs_class(const struct lock *lock)
{
	return !lock->name.class && lock->name.part_of == NO_ID;
}

/*
 * The depth of the function that describes a cell, or NO_ID. It is one that was not inlined, so
 * that the class is the same with debug information and without.
 */
static uint32_t describing_depth(const struct grouping *grouping, const struct cell *cell)
{
	const struct profile *profile = grouping->profile;
	const struct stack *stack = &profile->stacks.items[cell->key.stack];
	const struct lock *lock = &profile->locks.items[cell->key.lock];

	if (!needs_class(lock) || cell->key.type != lock->type || !stack->caller)
		return NO_ID;
	for (uint32_t depth = stack->caller_depth; depth < stack->depth; depth++)
		if (!stack_frame(profile, stack, depth)->inlined)
			return stack_frame(profile, stack, depth)->function ? depth : NO_ID;
	return NO_ID;
}

static enum lock_type type_of_cell(const struct grouping *grouping, size_t cell)
{
	return grouping->clues->all.items[grouping->clues->of_cell[cell]].type;
}

static void join_by_call_site(struct grouping *grouping)
{
	const struct profile *profile = grouping->profile;
	TABLE(struct site_entry) sites = { 0 };

	for (size_t i = 0; i < profile->cells.count; i++) {
		const struct cell *cell = &profile->cells.items[i];
		uint32_t depth = describing_depth(grouping, cell), lock = cell->key.lock;

		if (depth == NO_ID)
			continue;

		const struct frame *frame =
			stack_frame(profile, &profile->stacks.items[cell->key.stack], depth);
		struct site_key key = { { frame->function, frame->offset },
					profile->locks.items[lock].facts.role,
					type_of_cell(grouping, i) };
		size_t known = sites.count;
		struct site_entry *entry = table_get(&sites, &key);

		if (sites.count > known)
			entry->lock = lock;
		else
			grouping->groups[root_of(grouping->groups, lock)].parent =
				root_of(grouping->groups, entry->lock);
	}
	table_fini(&sites);
}

static bool goes_first(const struct caller_key *key, const struct group *group)
{
	int order = group->caller ? strcmp(key->caller, group->caller) : -1;

	return order ? order < 0 : key->type < group->type;
}

static void choose_callers(struct grouping *grouping)
{
	const struct profile *profile = grouping->profile;
	TABLE(struct caller_entry) callers = { 0 };

	for (size_t i = 0; i < profile->cells.count; i++) {
		const struct cell *cell = &profile->cells.items[i];
		const struct stack *stack = &profile->stacks.items[cell->key.stack];
		uint32_t depth = describing_depth(grouping, cell);

		if (depth == NO_ID)
			continue;

		struct caller_key key = { function_at(grouping->functions, stack, depth)->stable,
					  root_of(grouping->groups, cell->key.lock),
					  type_of_cell(grouping, i) };
		struct caller_entry *entry = table_get(&callers, &key);
		struct group *group = &grouping->groups[key.root];

		entry->waits = add_saturating(entry->waits, cell->stats.count);
		group->most_waits = MAX(group->most_waits, entry->waits);
	}
	vec_each(entry, &callers) {
		struct group *group = &grouping->groups[entry->key.root];

		if (entry->waits >= group->most_waits / COMMON_ONE_IN &&
		    goes_first(&entry->key, group)) {
			group->caller = entry->key.caller;
			group->type = entry->key.type;
		}
	}
	table_fini(&callers);
}

struct description {
	struct description_key {
		const char *kind, *caller;
	} key;
	const char *text;
};

typedef TABLE(struct description) description_table;

static const char *describe(struct profile *profile, description_table *descriptions,
			    const struct lock *lock, const struct group *group)
{
	const char *type = lock_type_name(group->caller ? group->type : lock->type);
	const char *kind = lock->facts.role ? lock->facts.role : type ? type : "lock";
	struct description_key key = { kind, group->caller };
	struct description *description = table_get(descriptions, &key);

	if (!description->text && group->caller)
		description->text =
			intern_format(&profile->strings, "%s in %s", kind, group->caller);
	else if (!description->text)
		description->text = intern_format(&profile->strings, "unnamed %s", kind);
	return description->text;
}

void classify_unnamed(struct profile *profile, const struct functions *functions,
		      const struct clues *clues)
{
	struct group *groups = xcalloc(profile->locks.count, sizeof(*groups));
	struct grouping grouping = { profile, functions, clues, groups };
	description_table descriptions = { 0 };

	for (uint32_t id = 0; id < profile->locks.count; id++)
		groups[id].parent = id;
	join_by_call_site(&grouping);
	choose_callers(&grouping);
	for (uint32_t id = 0; id < profile->locks.count; id++) {
		struct lock *lock = &profile->locks.items[id];

		if (needs_class(lock))
			lock->name.class = describe(profile, &descriptions, lock,
						    &groups[root_of(groups, id)]);
	}
	table_fini(&descriptions);
	free(groups);
}
