/*
 * A table of the distinct functions in a profile's stacks. It caches what each function's name
 * implies (see frame_roles.h), so that each name is examined only once.
 */
#ifndef ANALYZER_MODEL_FUNCTIONS_H
#define ANALYZER_MODEL_FUNCTIONS_H

#include "analyzer/model/frame_roles.h"
#include "analyzer/model/profile.h"

struct function {
	struct function_key {
		const char *name; /* NULL stands for every frame that has none */
		uintptr_t user;
	} key;
	const char *base;   /* without suffixes */
	const char *stable; /* see function_stable_name */
	enum frame_role role;
	enum lock_type implements;
};

struct functions {
	TABLE(struct function) all;
	uint32_t *of_frame;
	const struct profile *profile;
};

/* Covers the frames that the profile has now, and adds to its strings. */
void functions_init(struct functions *functions, struct profile *profile);
void functions_fini(struct functions *functions);

static inline uint32_t function_id_at(const struct functions *functions, const struct stack *stack,
				      size_t depth)
{
	return functions->of_frame[functions->profile->stack_frames.items[stack->first + depth]];
}

static inline const struct function *function_at(const struct functions *functions,
						 const struct stack *stack, size_t depth)
{
	return &functions->all.items[function_id_at(functions, stack, depth)];
}

/* The same as the function's role, except that what is inlined into locking code is part of it. */
enum frame_role role_at(const struct functions *functions, const struct stack *stack, size_t depth);

/* The number of a stack's frames that are the kernel's; they come first. */
uint32_t stack_kernel_depth(const struct profile *profile, const struct stack *stack);

#endif
