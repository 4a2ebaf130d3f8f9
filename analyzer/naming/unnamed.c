#include "analyzer/naming/unnamed.h"

/*
 * A class goes by the first in the alphabet of its common callers: those with a quarter of the
 * waits of the commonest. The commonest alone would change from run to run where two callers, such
 * as a reader and a writer, are about equal, and a diff would see one class go and another come.
 */
#define COMMON_ONE_IN 4

/* The locks of one class form a tree, whose root has these. */
struct family {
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
	const struct matches *matches;
	struct family *families;
};

static uint32_t root_of(struct family *families, uint32_t lock)
{
	while (families[lock].parent != lock)
		lock = families[lock].parent = families[families[lock].parent].parent;
	return lock;
}

static bool needs_class(const struct lock *lock)
{
	return !lock->name.class && lock->name.part_of == NO_ID;
}

/*
 * The depth of the function that describes a group, or NO_ID. It is one that was not inlined, so
 * that the class is the same with debug information and without. In user space it is the caller
 * itself, since a program's functions are often inlined into a library's, such as a thread's start.
 */
static uint32_t describing_depth(const struct grouping *grouping, const struct wait_group *group)
{
	const struct profile *profile = grouping->profile;
	const struct stack *stack = &profile->stacks.items[group->key.stack];
	const struct lock *lock = &profile->locks.items[group->key.lock];

	if (!needs_class(lock) || group->key.type != lock->type || !stack->caller)
		return NO_ID;
	for (uint32_t depth = stack->caller_depth; depth < stack->depth; depth++)
		if (!stack_frame(profile, stack, depth)->inlined || lock->type == LOCK_FUTEX)
			return stack_frame(profile, stack, depth)->function ? depth : NO_ID;
	return NO_ID;
}

static enum lock_type type_of_group(const struct grouping *grouping, size_t group)
{
	return grouping->matches->all.items[grouping->matches->of_group[group]].type;
}

static void join_by_call_site(struct grouping *grouping)
{
	const struct profile *profile = grouping->profile;
	TABLE(struct site_entry) sites = { 0 };

	for (size_t i = 0; i < profile->groups.count; i++) {
		const struct wait_group *group = &profile->groups.items[i];
		uint32_t depth = describing_depth(grouping, group), lock = group->key.lock;

		if (depth == NO_ID)
			continue;

		const struct frame *frame =
			stack_frame(profile, &profile->stacks.items[group->key.stack], depth);
		struct site_key key = { { frame->function, frame->offset },
					profile->locks.items[lock].facts.role,
					type_of_group(grouping, i) };
		size_t known = sites.count;
		struct site_entry *entry = table_get(&sites, &key);

		if (sites.count > known)
			entry->lock = lock;
		else
			grouping->families[root_of(grouping->families, lock)].parent =
				root_of(grouping->families, entry->lock);
	}
	table_fini(&sites);
}

static bool goes_first(const struct caller_key *key, const struct family *family)
{
	int order = family->caller ? strcmp(key->caller, family->caller) : -1;

	return order ? order < 0 : key->type < family->type;
}

static void choose_callers(struct grouping *grouping)
{
	const struct profile *profile = grouping->profile;
	TABLE(struct caller_entry) callers = { 0 };

	for (size_t i = 0; i < profile->groups.count; i++) {
		const struct wait_group *group = &profile->groups.items[i];
		const struct stack *stack = &profile->stacks.items[group->key.stack];
		uint32_t depth = describing_depth(grouping, group);

		if (depth == NO_ID)
			continue;

		struct caller_key key = { function_at(grouping->functions, stack, depth)->stable,
					  root_of(grouping->families, group->key.lock),
					  type_of_group(grouping, i) };
		struct caller_entry *entry = table_get(&callers, &key);
		struct family *family = &grouping->families[key.root];

		entry->waits = add_saturating(entry->waits, group->stats.count);
		family->most_waits = MAX(family->most_waits, entry->waits);
	}
	vec_each(entry, &callers) {
		struct family *family = &grouping->families[entry->key.root];

		if (entry->waits >= family->most_waits / COMMON_ONE_IN &&
		    goes_first(&entry->key, family)) {
			family->caller = entry->key.caller;
			family->type = entry->key.type;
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
			    const struct lock *lock, const struct family *family)
{
	const char *type = lock_type_name(family->caller ? family->type : lock->type);
	const char *kind = lock->facts.role ? lock->facts.role : type ? type : "lock";
	struct description_key key = { kind, family->caller };
	struct description *description = table_get(descriptions, &key);

	if (!description->text && family->caller)
		description->text =
			intern_format(&profile->strings, "%s in %s", kind, family->caller);
	else if (!description->text)
		description->text = intern_format(&profile->strings, "unnamed %s", kind);
	return description->text;
}

void classify_unnamed(struct profile *profile, const struct functions *functions,
		      const struct matches *matches)
{
	struct family *families = xcalloc(profile->locks.count, sizeof(*families));
	struct grouping grouping = { profile, functions, matches, families };
	description_table descriptions = { 0 };

	for (uint32_t id = 0; id < profile->locks.count; id++)
		families[id].parent = id;
	join_by_call_site(&grouping);
	choose_callers(&grouping);
	for (uint32_t id = 0; id < profile->locks.count; id++) {
		struct lock *lock = &profile->locks.items[id];

		if (needs_class(lock))
			lock->name.class = describe(profile, &descriptions, lock,
						    &families[root_of(families, id)]);
	}
	table_fini(&descriptions);
	free(families);
}
