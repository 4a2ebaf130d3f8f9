#include "analyzer/model/functions.h"

static void describe(struct function *function, struct interner *strings)
{
	const char *name = function->key.name, *stable;
	size_t length;

	if (function->key.user) {
		function->base = intern_text(strings, name, user_function_base_length(name));
		function->stable = function->base;
		return;
	}
	stable = function_stable_name(name, &length);
	function->base = intern_text(strings, name, function_base_length(name));
	function->stable = intern_text(strings, stable, length);
	function->role = frame_role_of(name);
	if (function->role == FRAME_LOCKING)
		function->implements = frame_lock_type(name);
}

void functions_init(struct functions *functions, struct profile *profile)
{
	*functions = (struct functions){ .profile = profile };
	functions->of_frame = xcalloc(profile->frames.count, sizeof(*functions->of_frame));
	for (size_t i = 0; i < profile->frames.count; i++) {
		const struct frame *frame = &profile->frames.items[i];
		struct function_key key = { frame->function, frame->user };

		functions->of_frame[i] = table_id(&functions->all, &key);
	}
	vec_each(function, &functions->all)
		if (function->key.name)
			describe(function, &profile->strings);
}

void functions_fini(struct functions *functions)
{
	table_fini(&functions->all);
	free(functions->of_frame);
}

enum frame_role role_at(const struct functions *functions, const struct stack *stack, size_t depth)
{
	enum frame_role role = function_at(functions, stack, depth)->role;
	size_t end = MIN(stack->depth, depth + FRAMES_AT_MAX);

	while (role == FRAME_ORDINARY && stack_frame(functions->profile, stack, depth)->inlined &&
	       ++depth < end) {
		enum frame_role outer = function_at(functions, stack, depth)->role;

		role = outer == FRAME_ENTRY ? FRAME_ORDINARY : outer;
	}
	return role;
}

uint32_t stack_kernel_depth(const struct profile *profile, const struct stack *stack)
{
	uint32_t depth = 0;

	while (depth < stack->depth && !stack_frame(profile, stack, depth)->user)
		depth++;
	return depth;
}
