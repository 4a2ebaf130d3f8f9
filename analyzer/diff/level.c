#include "analyzer/diff/level.h"

#include "analyzer/diff/verdict.h"
#include "analyzer/model/frame_roles.h"
#include "formats/output/units.h"

enum evidence {
	EVIDENCE_NO_WAITS, /* and so nothing to name */
	EVIDENCE_ADDRESSES,
	EVIDENCE_LOCK_NAMES, /* lockdep's, without callers */
	EVIDENCE_SYMBOLS,
	EVIDENCE_DEBUG_INFO,
};

/* A wait in user space is named by its user frames, and any other by the kernel's. */
static enum evidence evidence_of_group(const struct profile *profile,
				       const struct wait_group *group)
{
	const struct stack *stack = &profile->stacks.items[group->key.stack];
	const struct lock *lock = &profile->locks.items[group->key.lock];
	bool is_lockdeps =
		lock->facts.traced_name &&
		strstr(profile->recordings.items[lock->recording].events, "lock:lock_contended");
	enum evidence evidence = is_lockdeps ? EVIDENCE_LOCK_NAMES : EVIDENCE_ADDRESSES;

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		if (frame->function && frame->user == (group->key.type == LOCK_FUTEX))
			evidence =
				MAX(evidence, frame->file ? EVIDENCE_DEBUG_INFO : EVIDENCE_SYMBOLS);
	}
	return evidence;
}

static void forget_debug_info(struct profile *profile)
{
	uint32_t *frames = profile->stack_frames.items;

	vec_each(stack, &profile->stacks) {
		uint32_t kept = 0;

		for (size_t depth = 0; depth < stack->depth; depth++)
			if (!stack_frame(profile, stack, depth)->inlined)
				frames[stack->first + kept++] = frames[stack->first + depth];
		stack->depth = kept;
	}
	vec_each(lock, &profile->locks)
		lock->facts.call_member = NULL;
}

/* What the events themselves say stays. */
static void forget_names(struct profile *profile, bool keep_traced_names)
{
	vec_each(stack, &profile->stacks)
		stack->depth = 0;
	vec_each(lock, &profile->locks)
		lock->facts = (struct lock_facts){
			.role = lock->facts.role,
			.traced_name = keep_traced_names ? lock->facts.traced_name : NULL,
		};
}

/* Some rules need the kernel's version, which a capture that was cut short does not give. */
static void level_kernels(struct profile *profile)
{
	vec_each(recording, &profile->recordings)
		profile->ignores_kernel_versions |= !recording->kernel;
}

static bool has_same_events(const struct profile *profile)
{
	vec_each(recording, &profile->recordings)
		if (recording->events != profile->recordings.items[0].events)
			return false;
	return true;
}

struct prescan {
	enum evidence most[SIDES];
	const struct recording *nameless[SIDES]; /* the first with no callers */
};

static struct prescan prescan_evidence(const struct profile *profile, size_t before)
{
	enum evidence *of_recording = xcalloc(profile->recordings.count, sizeof(*of_recording));
	struct prescan prescan = { 0 };

	vec_each(group, &profile->groups) {
		enum evidence *most = &of_recording[recording_of_group(profile, group)];
		enum evidence evidence = evidence_of_group(profile, group);

		*most = MAX(*most, evidence);
	}
	for (size_t i = 0; i < profile->recordings.count; i++) {
		enum side side = i < before ? BEFORE : AFTER;

		prescan.most[side] = MAX(prescan.most[side], of_recording[i]);
		if (of_recording[i] != EVIDENCE_NO_WAITS && of_recording[i] < EVIDENCE_SYMBOLS &&
		    !prescan.nameless[side])
			prescan.nameless[side] = &profile->recordings.items[i];
	}
	free(of_recording);
	return prescan;
}

const struct recording *level_evidence(struct profile *profile, size_t before,
				       struct notes *warnings)
{
	struct prescan prescan = prescan_evidence(profile, before);
	enum side poorer = prescan.most[AFTER] < prescan.most[BEFORE] ? AFTER : BEFORE;
	enum evidence least = prescan.most[poorer], most = prescan.most[!poorer];

	level_kernels(profile);
	if (least == EVIDENCE_ADDRESSES && most > least) {
		forget_names(profile, has_same_events(profile));
		notes_add(warnings,
			  "%s: has no call stacks or no symbols, so the locks of both sides are "
			  "matched by type alone",
			  prescan.nameless[poorer]->name);
		return prescan.nameless[poorer];
	}
	if (least == EVIDENCE_LOCK_NAMES && most > least)
		return prescan.nameless[poorer];
	if (least == EVIDENCE_SYMBOLS && most > least) {
		forget_debug_info(profile);
		notes_add(warnings, "only one side has debug information, so neither uses it");
	}
	for (enum side side = BEFORE; side < SIDES; side++)
		if (prescan.nameless[side] && most >= EVIDENCE_SYMBOLS)
			notes_add(
				warnings,
				"%s: has no call stacks or no symbols, so its waits are not on the "
				"rows of the others",
				prescan.nameless[side]->name);
	return NULL;
}

enum family {
	FAMILY_KERNEL,
	FAMILY_FUTEX,
	FAMILIES
};

static enum family family_of(const struct wait_group *group)
{
	return group->key.type == LOCK_FUTEX ? FAMILY_FUTEX : FAMILY_KERNEL;
}

static bool has_events_for(const struct recording *recording, enum family family)
{
	if (family == FAMILY_FUTEX)
		return strstr(recording->events, "syscalls:sys_enter_futex") ||
		       strstr(recording->events, "raw_syscalls:sys_enter");
	return strstr(recording->events, "lock:contention_begin") ||
	       strstr(recording->events, "lock:lock_contended");
}

/* The first that could not see a family, or NULL. A killed recorder leaves waits but no names. */
static const struct recording *blind_to(const struct profile *profile, enum family family)
{
	bool *has_waits = xcalloc(profile->recordings.count, sizeof(*has_waits));
	const struct recording *blind = NULL;

	vec_each(group, &profile->groups)
		has_waits[recording_of_group(profile, group)] |= family_of(group) == family;
	for (size_t i = 0; i < profile->recordings.count && !blind; i++)
		if (!has_waits[i] && !has_events_for(&profile->recordings.items[i], family))
			blind = &profile->recordings.items[i];
	free(has_waits);
	return blind;
}

static void level_spinlocks(struct profile *profile, struct notes *warnings)
{
	const struct recording *blind = NULL;

	vec_each(recording, &profile->recordings)
		if (!blind && recording->spinlocks == SPINLOCKS_NONE)
			blind = recording;
	vec_each(group, &profile->groups) {
		if (!blind || !group->selected || group->key.type != LOCK_SPINLOCK)
			continue;
		group->selected = false;
		notes_add(warnings,
			  "%s: seems not to trace spinlocks, so they are left out on both sides",
			  blind->name);
	}
}

int level_families(struct profile *profile, bool asked_for, struct notes *warnings,
		   struct error *err)
{
	static const char *const names[FAMILIES] = { "kernel locks", "futexes" };
	const struct recording *blind[FAMILIES] = { blind_to(profile, FAMILY_KERNEL),
						    blind_to(profile, FAMILY_FUTEX) };
	enum family dropped = FAMILIES;
	bool any_left = false;

	level_spinlocks(profile, warnings);
	vec_each(group, &profile->groups) {
		if (group->selected && blind[family_of(group)]) {
			dropped = family_of(group);
			group->selected = false;
		}
		any_left |= group->selected;
	}
	if (dropped == FAMILIES)
		return 0;
	if (blind[!dropped] || (asked_for && !any_left))
		return error_set(err,
				 "%s: has no events for %s, so there is nothing to compare; record "
				 "the same events on both sides",
				 blind[dropped]->name, names[dropped]);
	notes_add(warnings, "%s: has no events for %s, so they are left out on both sides",
		  blind[dropped]->name, names[dropped]);
	return 0;
}

void level_idle_waits(struct profile *profile, struct notes *warnings)
{
	uint64_t waits = 0;

	vec_each(group, &profile->groups) {
		if (!group_counts(group) || !lock_is_idle(&profile->locks.items[group->key.lock]))
			continue;
		waits = add_saturating(waits, group->stats.count);
		group->selected = false;
	}
	if (waits)
		notes_add(warnings,
			  "%s futex wait%s for conditions, joins, barriers or semaphores left out, "
			  "as "
			  "not contention; -Y futex compares them too",
			  as_count(waits).text, plural(waits));
}

static const char *stable_name(struct interner *strings, const struct frame *frame)
{
	const char *name = frame->function;
	size_t length;

	if (!name && frame->user && frame->module) {
		const char *slash = strrchr(frame->module, '/');

		return intern_format(strings, "[%s]", slash ? slash + 1 : frame->module);
	}
	if (!name)
		return intern_string(strings, "[unknown]");
	if (frame->user)
		length = user_function_base_length(name);
	else
		name = function_stable_name(name, &length);
	return intern_text(strings, name, length);
}

void level_stacks(struct profile *profile)
{
	vec_each(frame, &profile->frames)
		*frame = (struct frame){ .function = stable_name(&profile->strings, frame),
					 .user = frame->user,
					 .inlined = frame->inlined };
	vec_each(stack, &profile->stacks) {
		stack->first += stack->caller_depth;
		stack->depth -= stack->caller_depth;
		stack->caller_depth = 0;
		if (stack->caller)
			stack->caller = stack_frame(profile, stack, 0)->function;
	}
}
