/* Finds the frame of each stack that asked for the lock, or let go of it. */
#include "analyzer/model/functions.h"
#include "analyzer/model/user_frames.h"

enum stack_use {
	USE_KERNEL_LOCK,
	USE_WAKEUP, /* it was recorded where an unlock wakes the next task */
	USE_FUTEX,
};

/*
 * A frame with no name may well be the caller, so it ends the search. So does an entry stub: what
 * lies beyond an interrupt's is code that happened to be running. With nothing better, the
 * outermost piece of the machinery says most.
 */
static uint32_t kernel_caller(const struct functions *functions, const struct stack *stack,
			      uint32_t from)
{
	uint32_t end = stack_kernel_depth(functions->profile, stack), found = NO_ID;

	for (uint32_t depth = from; depth < end; depth++) {
		enum frame_role role = role_at(functions, stack, depth);

		if (role != FRAME_TRACING)
			found = depth;
		if (role == FRAME_ORDINARY || role == FRAME_ENTRY)
			break;
	}
	return found;
}

/* The scheduler's frames come first here, then those of the unlock, and then its caller. */
static uint32_t wakeup_caller(const struct functions *functions, const struct stack *stack)
{
	uint32_t end = stack_kernel_depth(functions->profile, stack);

	for (uint32_t depth = 0; depth < end; depth++) {
		const struct function *function = function_at(functions, stack, depth);

		if (function->implements != LOCK_UNKNOWN)
			return kernel_caller(functions, stack, depth);
		if (function->role == FRAME_ENTRY)
			break;
	}
	return kernel_caller(functions, stack, 0);
}

static uint8_t *find_uses(const struct profile *profile)
{
	uint8_t *uses = xcalloc(profile->stacks.count, sizeof(*uses));

	vec_each(group, &profile->groups) {
		bool is_futex = group->key.type == LOCK_FUTEX;

		if (is_futex)
			uses[group->key.stack] = USE_FUTEX;
		for (uint32_t id = group->first_hold; id != NO_ID;) {
			const struct hold *hold = &profile->holds.items[id];

			if (is_futex)
				uses[hold->stack] = USE_FUTEX;
			else if (hold->evidence == HOLDER_WAKEUP)
				uses[hold->stack] = USE_WAKEUP;
			id = hold->next;
		}
	}
	return uses;
}

void profile_find_callers(struct profile *profile)
{
	uint8_t *uses = find_uses(profile);
	struct functions functions;

	functions_init(&functions, profile);
	for (size_t id = 0; id < profile->stacks.count; id++) {
		struct stack *stack = &profile->stacks.items[id];
		uint32_t depth = uses[id] == USE_FUTEX ? user_site_of(profile, stack).caller_depth
				 : uses[id] == USE_WAKEUP ? wakeup_caller(&functions, stack)
							  : kernel_caller(&functions, stack, 0);

		stack->caller = depth == NO_ID ? NULL : function_at(&functions, stack, depth)->base;
		stack->caller_depth = depth == NO_ID ? 0 : depth;
	}
	functions_fini(&functions);
	free(uses);
}
