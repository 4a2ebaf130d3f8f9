#include "analyzer/query/selection.h"

#include <inttypes.h>

#include "analyzer/naming/parts.h"
#include "decoders/lock_events.h"
#include "formats/base/numbers.h"
#include "formats/symbols/demangle.h"

static bool is(const char *name, const char *word)
{
	return name && !strcmp(name, word);
}

/* A name as frames and locks have it, from a mangled one or one with arguments. */
static const char *plain_name(struct interner *strings, const char *word)
{
	return symbol_is_mangled(word) ? demangle(strings, word)
				       : name_without_arguments(strings, word);
}

static bool answers_to(const struct lock *lock, const char *word)
{
	uint64_t address;

	return is(lock->name.name, word) || is(lock->name.class, word) ||
	       is(lock->facts.symbol, word) || is(lock->facts.traced_name, word) ||
	       (parse_unsigned(word, 16, &address) && address == lock->address);
}

bool lock_answers_to(const struct lock *lock, const char *word)
{
	struct interner strings = { 0 };
	bool answers = answers_to(lock, word) || (lock->type == LOCK_FUTEX && lock->facts.symbol &&
						  answers_to(lock, plain_name(&strings, word)));

	interner_fini(&strings);
	return answers;
}

/* On PREEMPT_RT an rwsem's writers mostly wait at its second address. */
static void warn_of_halves(const bool *matches, const struct profile *profile,
			   struct notes *warnings)
{
	for (size_t id = 0; matches && id < profile->locks.count; id++) {
		const struct lock *lock = &profile->locks.items[id];

		if (!matches[id] && is_second_address(lock) && matches[lock->name.part_of])
			notes_add(warnings,
				  "the lock at 0x%" PRIx64 " is also waited for at 0x%" PRIx64
				  "; give -L both for all its waits",
				  profile->locks.items[lock->name.part_of].address, lock->address);
	}
}

/* Each of these returns a flag for every item of its kind, for free(), or NULL to select all. */

static bool *match_locks(const struct string_list *words, const struct profile *profile,
			 struct notes *warnings)
{
	bool *matches = words->count ? xcalloc(profile->locks.count, sizeof(bool)) : NULL;

	for (size_t i = 0; i < words->count; i++) {
		bool found = false;

		for (size_t lock = 0; lock < profile->locks.count; lock++)
			if (lock_answers_to(&profile->locks.items[lock], words->items[i]))
				matches[lock] = found = true;
		if (!found)
			notes_add(warnings, "no contended lock is '%s'; `--by lock` lists them",
				  words->items[i]);
	}
	return matches;
}

static bool frame_is_like(const struct frame *frame, const char *word, const char *plain)
{
	if (!frame->function)
		return frame_has_file_offset(frame) && is(frame_place(frame).text, word);
	return strstr(frame->function, word) ||
	       (frame->symbol && (strstr(frame->symbol, word) || is(frame->function, plain)));
}

static bool *match_stacks(const struct string_list *words, const struct profile *profile,
			  struct notes *warnings)
{
	if (!words->count)
		return NULL;

	bool *frames = xcalloc(profile->frames.count, sizeof(bool));
	bool *matches = xcalloc(profile->stacks.count, sizeof(bool));
	struct interner strings = { 0 };

	for (size_t i = 0; i < words->count; i++) {
		const char *plain = plain_name(&strings, words->items[i]);
		bool found = false;

		vec_each(frame, &profile->frames)
			if (frame_is_like(frame, words->items[i], plain))
				frames[frame - profile->frames.items] = found = true;
		if (!found)
			notes_add(warnings, "no stack has a function named like '%s'",
				  words->items[i]);
	}
	vec_each(stack, &profile->stacks)
		for (size_t i = 0; i < stack->depth; i++)
			matches[stack - profile->stacks.items] |=
				frames[profile->stack_frames.items[stack->first + i]];
	interner_fini(&strings);
	free(frames);
	return matches;
}

/* The leading slash is optional, as in perf. */
static bool cgroup_is_within(const char *path, const char *ancestor)
{
	ancestor += strspn(ancestor, "/");
	path += strspn(path, "/");

	size_t length = strlen(ancestor);

	while (length && ancestor[length - 1] == '/')
		length--;
	return !length ||
	       (!strncmp(path, ancestor, length) && (!path[length] || path[length] == '/'));
}

static bool allows_cgroup(const struct string_list *words, const struct profile *profile,
			  uint32_t cgroup)
{
	for (size_t i = 0; cgroup != NO_ID && i < words->count; i++)
		if (cgroup_is_within(profile->cgroups.items[cgroup], words->items[i]))
			return true;
	return !words->count;
}

bool filter_allows_site(const struct filter *filter, const struct profile *profile, uint32_t stack,
			uint32_t cgroup)
{
	const struct stack *frames = &profile->stacks.items[stack];
	bool found = !filter->functions.count;

	for (size_t depth = 0; !found && depth < frames->depth; depth++) {
		const char *function = stack_frame(profile, frames, depth)->function;

		for (size_t i = 0; function && i < filter->functions.count; i++)
			found |= strstr(function, filter->functions.items[i]) != NULL;
	}
	return found && allows_cgroup(&filter->cgroups, profile, cgroup);
}

static bool allows_type(uint64_t types, const struct group_key *key)
{
	uint64_t bit = UINT64_C(1) << (key->type * MODE_COUNT + key->mode);
	bool flagged = key->flags & (key->type == LOCK_MUTEX ? CONTENTION_SPIN : CONTENTION_RT);

	return !types || types & bit || (flagged && types >> FLAGGED_TYPES_SHIFT & bit);
}

static bool allows_role(uint32_t roles, const struct lock *lock)
{
	return !roles || lock->type != LOCK_FUTEX || roles & (ANY_ROLE | 1U << lock_role(lock));
}

/* An idle lock stays if a filter asks for it, by its role or by its name. */
static void set_idle_aside(const struct filter *filter, struct profile *profile)
{
	profile->ranks_contention = true;
	vec_each(group, &profile->groups) {
		const struct lock *lock = &profile->locks.items[group->key.lock];

		group->set_aside = group->selected && lock_is_idle(lock) && !filter->locks.count &&
				   !(filter->roles & 1U << lock_role(lock));
		group->selected &= !group->set_aside;
	}
}

static bool has_function_names(const struct profile *profile)
{
	vec_each(frame, &profile->frames)
		if (frame->function)
			return true;
	return false;
}

static int check_applicable(const struct filter *filter, const struct profile *profile,
			    struct error *err)
{
	if (!profile->groups.count)
		return 0;

	const char *name = profile->recordings.items[0].name;

	if (filter->functions.count && !profile->frames.count)
		return error_set(err, "%s: -S needs call stacks; record with -g", name);
	if (filter->functions.count && !has_function_names(profile))
		return error_set(err, "%s: -S needs symbols; give --kallsyms or --vmlinux", name);
	if (filter->cgroups.count && !profile->cgroups.count)
		return error_set(err, "%s: -G needs cgroups; record with --all-cgroups", name);
	return 0;
}

int filter_select_groups(const struct filter *filter, struct profile *profile,
			 struct notes *warnings, struct error *err)
{
	if (check_applicable(filter, profile, err))
		return -1;

	bool *locks = match_locks(&filter->locks, profile, warnings);
	bool *stacks = match_stacks(&filter->functions, profile, warnings);

	warn_of_halves(locks, profile, warnings);
	profile->filters = filter->task.as_typed;
	vec_each(group, &profile->groups) {
		const struct group_key *key = &group->key;

		group->selected = key->passed && (!locks || locks[key->lock]) &&
				  (!stacks || stacks[key->stack]) &&
				  allows_type(filter->types, key) &&
				  allows_role(filter->roles, &profile->locks.items[key->lock]) &&
				  task_filter_allows_thread(&filter->task,
							    &profile->threads.items[key->thread]) &&
				  allows_cgroup(&filter->cgroups, profile, key->cgroup);
	}
	if (filter->ranks_contention)
		set_idle_aside(filter, profile);
	free(stacks);
	free(locks);
	return 0;
}
