/* Settles each lock's name and class from its facts and the verdict of its stacks. */
#include <inttypes.h>

#include "analyzer/naming/futexes.h"
#include "analyzer/naming/kinds.h"
#include "analyzer/naming/naming.h"
#include "analyzer/naming/parts.h"
#include "analyzer/naming/unnamed.h"
#include "analyzer/naming/verdicts.h"

struct namer {
	struct profile *profile;
	const struct rules *rules;
};

/* NULL for NO_ID. */
static const char *name_of_known(const struct namer *namer, uint32_t id)
{
	return id == NO_ID ? NULL
			   : intern_string(&namer->profile->strings,
					   rules_lock(namer->rules, id)->key.name);
}

static void set_name(struct lock *lock, const char *name, const char *class,
		     enum name_evidence evidence)
{
	lock->name.name = name;
	lock->name.class = class;
	lock->name.evidence = evidence;
}

static bool sounds_like_a_lock(const char *symbol)
{
	return strstr(symbol, "lock") || strstr(symbol, "mutex") || strstr(symbol, "sem");
}

/*
 * A lock in a larger object, such as rcu_state or init_task, is of the class that its stacks show.
 * The member stays out of the class, which must not depend on whether BTF was at hand.
 */
static void name_by_symbol(const struct namer *namer, struct lock *lock,
			   const struct verdict *verdict)
{
	struct interner *strings = &namer->profile->strings;
	const struct lock_facts *facts = &lock->facts;
	const char *member = facts->symbol_member, *name, *class;
	size_t length = lock->process == NO_ID ? function_base_length(facts->symbol)
					       : user_function_base_length(facts->symbol);

	name = class = intern_text(strings, facts->symbol, length);
	if (member && *member)
		name = intern_format(strings, "%s%s%s", name, *member == '[' ? "" : ".", member);
	else if (facts->symbol_offset)
		name = intern_format(strings, "%s+0x%" PRIx64, name, facts->symbol_offset);
	if (verdict->lock != NO_ID && !sounds_like_a_lock(class))
		class = name_of_known(namer, verdict->lock);
	set_name(lock, name, class, NAME_SYMBOL);
}

/*
 * Lockdep calls a lock by the expression that initialised it, such as &mm->mmap_lock, and may add
 * #2 or /1 to tell apart classes of one name. Where the member is a known lock's name, that is
 * used, so that a lockdep kernel can be compared with another. Rules can list other expressions.
 */
static void name_by_tracepoint(const struct namer *namer, struct lock *lock,
			       const struct verdict *verdict)
{
	struct interner *strings = &namer->profile->strings;
	const char *traced = lock->facts.traced_name;
	const char *plain = intern_text(strings, traced, strcspn(traced, "#/"));
	const char *arrow = strrchr(plain, '>');
	const struct indexed_name *known;

	if (name_index_find(&namer->rules->members, arrow ? arrow + 1 : plain, &known))
		traced = plain = name_of_known(namer, known->id);
	else if (name_index_find(&namer->rules->members, plain, &known))
		plain = name_of_known(namer, known->id);
	else if (verdict->lock != NO_ID)
		plain = name_of_known(namer, verdict->lock);
	set_name(lock, traced, plain, NAME_TRACEPOINT);
}

enum agreement {
	DISAGREES,
	ALLOWS, /* the member is that of a more general lock */
	CONFIRMS,
};

/* Also finds the most general known lock that the member stands for, or NO_ID. */
static enum agreement check_member(const struct rules *rules, const char *member, uint32_t verdict,
				   uint32_t *general)
{
	const struct indexed_name *entries;
	size_t count = name_index_find(&rules->members, member, &entries);
	enum agreement agreement = DISAGREES;

	*general = NO_ID;
	for (size_t i = 0; i < count; i++) {
		uint32_t id = entries[i].id;

		if (*general == NO_ID || rules_lock(rules, *general)->parent == id)
			*general = id;
		if (id == verdict)
			agreement = CONFIRMS;
		else if (verdict != NO_ID && rules_lock(rules, verdict)->parent == id)
			agreement = MAX(agreement, ALLOWS);
	}
	return agreement;
}

/* What the compiler recorded beats a built-in rule. Returns whether the verdict still stands. */
static bool name_by_callers(const struct namer *namer, struct lock *lock,
			    const struct verdict *verdict)
{
	const char *name = name_of_known(namer, verdict->lock), *member = lock->facts.call_member;
	enum agreement agreement = ALLOWS;
	uint32_t general = NO_ID;

	if (member && !(name && verdict->by_user))
		agreement = check_member(namer->rules, member, verdict->lock, &general);
	if (agreement == DISAGREES)
		name = general != NO_ID ? name_of_known(namer, general) : member;
	if (name)
		set_name(lock, name, name, agreement == ALLOWS ? NAME_STACK : NAME_DEBUGINFO);
	return agreement != DISAGREES;
}

static void name_lock(const struct namer *namer, struct lock *lock, const struct verdict *verdict)
{
	bool verdict_stands = !verdict->is_mixed;

	set_name(lock, NULL, NULL, NAME_UNKNOWN);
	if (lock->facts.symbol)
		name_by_symbol(namer, lock, verdict);
	else if (lock->facts.traced_name && !verdict->is_mixed)
		name_by_tracepoint(namer, lock, verdict);
	else if (!verdict->is_mixed)
		verdict_stands = name_by_callers(namer, lock, verdict);
	lock->name.owner = verdict_stands ? verdict->owner : NO_ID;
	lock->name.cpu = verdict_stands ? verdict->cpu : CPU_UNKNOWN;
	if (lock->process != NO_ID)
		lock->name.owner = lock->process;
}

struct adoption {
	struct profile *profile;
	const struct verdict *verdicts;
};

/* Where no stack says whose a lock is, the tracepoints may. */
static void adopt_if_traced(void *context, const struct owner_count *count)
{
	const struct adoption *adoption = context;
	struct profile *profile = adoption->profile;
	uint32_t id = profile->groups.items[count->group].key.lock;
	struct lock *lock = &profile->locks.items[id];

	if (lock->facts.owner_pid && lock->name.name && !adoption->verdicts[id].has_many_owners &&
	    profile->processes.items[count->process].pid == lock->facts.owner_pid &&
	    lock->name.owner == NO_ID)
		lock->name.owner = count->process;
}

static void name_after_whole(struct profile *profile, struct lock *part)
{
	const struct lock_name *whole = &profile->locks.items[part->name.part_of].name;

	part->name.class = whole->class;
	part->name.owner = whole->owner;
	part->name.cpu = whole->cpu;
	if (is_second_address(part))
		set_name(part, whole->name, whole->class, whole->evidence);
	else if (whole->name)
		set_name(part, intern_format(&profile->strings, "%s.wait_lock", whole->name),
			 whole->class, whole->evidence);
}

void naming_classify(struct profile *profile, const struct rules *rules)
{
	struct namer namer = { profile, rules };
	struct functions functions;
	struct verdict *verdicts;
	struct matches matches;

	classify_futexes(profile, rules);
	functions_init(&functions, profile);
	matches_init(&matches, &functions, rules);
	find_parts(profile, &matches);
	verdicts = reach_verdicts(profile, rules, &matches);
	for (size_t id = 0; id < profile->locks.count; id++)
		name_lock(&namer, &profile->locks.items[id], &verdicts[id]);
	profile_visit_owners(profile, adopt_if_traced, &(struct adoption){ profile, verdicts });
	classify_by_kind(profile, rules, verdicts);
	classify_unnamed(profile, &functions, &matches);
	vec_each(lock, &profile->locks)
		if (lock->name.part_of != NO_ID)
			name_after_whole(profile, lock);
	free(verdicts);
	matches_fini(&matches);
	functions_fini(&functions);
}
