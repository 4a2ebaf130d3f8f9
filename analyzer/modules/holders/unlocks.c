#include "analyzer/modules/holders/unlocks.h"

#include "analyzer/model/frame_roles.h"
#include "analyzer/model/user_frames.h"

/* The kernel frames that are looked at. Even a wake-up's caller is well within these. */
#define TIP_DEPTH 16

void unlocks_fini(struct unlocks *unlocks)
{
	symbolizer_free(unlocks->symbolizer);
	profile_fini(&unlocks->scratch);
	vec_fini(&unlocks->by_stack);
	vec_fini(&unlocks->by_tip);
	interner_fini(&unlocks->tips);
}

/*
 * The pass chooses its kernel symbols at its end, when it has seen every module and can best judge
 * a file. Asking it sooner would settle that choice, so this has a symbolizer of its own. Whatever
 * is wrong with the symbols, the pass will say.
 */
static struct symbolizer *symbolizer_of(struct unlocks *unlocks, bool for_kernel)
{
	struct pass *pass = unlocks->pass;
	struct error unused;

	if (!for_kernel)
		return pass->symbolizer;
	if (!unlocks->symbolizer) {
		unlocks->symbolizer = symbolizer_new(pass->meta, pass->maps, &pass->symbol_options,
						     pass->input.path);
		(void)symbolizer_load_kernel(unlocks->symbolizer, &unused);
	}
	return unlocks->symbolizer;
}

void unlocks_finish(struct unlocks *unlocks)
{
	symbolizer_bequeath(unlocks->symbolizer, unlocks->pass->symbolizer);
	unlocks->symbolizer = NULL;
}

static void add_frames(struct unlocks *unlocks, const struct raw_stack *raw, uint32_t depth)
{
	struct profile *scratch = &unlocks->scratch;
	struct place place = stack_place(raw, depth);
	struct frame frames[FRAMES_AT_MAX];
	size_t count = symbolize_code(symbolizer_of(unlocks, !place.user), &place, frames);

	for (size_t i = 0; i < count; i++) {
		frames[i].function = intern_string(&scratch->strings, frames[i].function);
		vec_push(&scratch->stack_frames, (uint32_t)scratch->frames.count);
		vec_push(&scratch->frames, frames[i]);
	}
}

static enum unlock_kind kind_of_function(const char *function)
{
	static const struct {
		const char *part;
		enum unlock_kind kind;
	} parts[] = {
		{ "queued_spin_unlock", UNLOCK_SPIN }, { "queued_spin_release", UNLOCK_SPIN },
		{ "_raw_spin_unlock", UNLOCK_SPIN },   { "up_read", UNLOCK_READ },
		{ "read_unlock", UNLOCK_READ },	       { "up_write", UNLOCK_OTHER },
		{ "downgrade_write", UNLOCK_OTHER },   { "unlock", UNLOCK_OTHER },
		{ "rwsem_wake", UNLOCK_OTHER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(function, parts[i].part))
			return parts[i].kind;
	return UNLOCK_NONE;
}

/* By the frames inside the caller. rwsem_wake and its like serve readers and writers alike. */
static enum unlock_kind kind_of_stack(const struct profile *scratch, const struct stack *stack)
{
	enum unlock_kind found = UNLOCK_NONE;

	if (!stack->caller)
		return UNLOCK_UNKNOWN;
	for (size_t depth = 0; depth <= stack->caller_depth; depth++) {
		const char *function = stack_frame(scratch, stack, depth)->function;
		bool is_inside = function && (depth < stack->caller_depth ||
					      frame_role_of(function) == FRAME_LOCKING);
		enum unlock_kind kind = is_inside ? kind_of_function(function) : UNLOCK_NONE;

		if (kind == UNLOCK_READ || (kind == UNLOCK_SPIN && found == UNLOCK_NONE))
			return kind;
		found = kind == UNLOCK_NONE ? found : UNLOCK_OTHER;
	}
	return found;
}

/* Has naming find the caller in a profile of one hold, so that the rows will agree with it. */
static struct unlock read_frames(struct unlocks *unlocks, const struct raw_stack *raw,
				 enum holder_evidence evidence, bool is_futex)
{
	struct profile *scratch = &unlocks->scratch;
	uint32_t end = is_futex ? raw->depth : MIN(raw->kernel_depth, TIP_DEPTH);

	scratch->frames.count = scratch->stack_frames.count = scratch->stacks.count = 0;
	scratch->groups.count = scratch->holds.count = 0;
	for (uint32_t depth = is_futex ? raw->kernel_depth : 0; depth < end; depth++)
		add_frames(unlocks, raw, depth);
	vec_push(&scratch->stacks, (struct stack){ .depth = scratch->frames.count });
	vec_push(&scratch->groups,
		 (struct wait_group){ .key.type = is_futex ? LOCK_FUTEX : LOCK_UNKNOWN,
				      .first_hold = NO_ID });
	profile_add_hold(scratch, 0, (struct hold){ .evidence = evidence });
	if (is_futex)
		user_frames_mark(scratch, unlocks->pass->user_patterns);
	profile_find_callers(scratch);

	const struct stack *stack = &scratch->stacks.items[0];

	return (struct unlock){ stack->caller,
				is_futex ? UNLOCK_UNKNOWN : kind_of_stack(scratch, stack) };
}

/* Stacks are many, and most differ only far from the lock. */
static struct unlock read_tip(struct unlocks *unlocks, const struct raw_stack *raw,
			      enum holder_evidence evidence)
{
	uint32_t tip = intern_bytes(&unlocks->tips, raw->addresses,
				    MIN(raw->kernel_depth, TIP_DEPTH) * sizeof(*raw->addresses));

	if (tip == unlocks->by_tip.count) {
		struct unlock unlock = read_frames(unlocks, raw, evidence, false);

		vec_push(&unlocks->by_tip, unlock);
	}
	return unlocks->by_tip.items[tip];
}

struct unlock unlocks_read(struct unlocks *unlocks, uint32_t stack, enum holder_evidence evidence,
			   bool is_futex)
{
	struct unlock *unlock = vec_get(&unlocks->by_stack, stack);
	const struct raw_stack *raw = &unlocks->pass->stacks.all.items[stack];

	if (unlikely(unlock->kind == UNLOCK_UNREAD))
		*unlock = is_futex ? read_frames(unlocks, raw, evidence, true)
				   : read_tip(unlocks, raw, evidence);
	return *unlock;
}
