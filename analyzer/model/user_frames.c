#include "analyzer/model/user_frames.h"

#include <fnmatch.h>

#include "analyzer/model/frame_roles.h"
#include "formats/base/affix.h"

static bool is_in(const struct frame *frame, const char *const *prefixes)
{
	const char *slash = frame->module ? strrchr(frame->module, '/') : NULL;

	for (; frame->module && *prefixes; prefixes++)
		if (starts_with(slash ? slash + 1 : frame->module, *prefixes))
			return true;
	return false;
}

bool frame_is_in_glibc(const struct frame *frame)
{
	return is_in(frame, (const char *const[]){ "libc.so.6", "libc-2.", "libpthread", NULL });
}

bool frame_is_in_system_library(const struct frame *frame)
{
	return is_in(frame, (const char *const[]){ "libc.", "libc-", "libpthread", "ld-musl-",
						   "libstdc++.", "libc++.", "libabsl_", NULL });
}

static bool fits(const char *glob, const char *name)
{
	return (*glob == '*' || *glob == *name) && !fnmatch(glob, name, 0);
}

/* glibc has several names for a function, such as ___pthread_once and __GI___pthread_once. */
static struct frame_use use_of(const struct user_patterns *patterns, const char *function)
{
	char *name = xstrndup(function, user_function_base_length(function));
	const char *bare = name + strspn(name, "_");
	size_t i = patterns->all.count;

	if (starts_with(bare, "GI_"))
		bare += strlen("GI") + strspn(bare + strlen("GI"), "_");
	for (; i; i--) {
		const char *glob = patterns->all.items[i - 1].glob;

		if (fits(glob, *glob == '_' ? name : bare))
			break;
	}
	free(name);
	return i ? patterns->all.items[i - 1].use : (struct frame_use){ 0 };
}

/* With line tables alone, an inlined std::mutex::lock is just "lock", and only its file tells. */
static bool is_inlined_library_code(const struct frame *frame)
{
	return frame->inlined && frame->file &&
	       (strstr(frame->file, "/include/c++/") || strstr(frame->file, "/library/std/src/") ||
		strstr(frame->file, "/library/core/src/"));
}

struct known_use {
	const char *key;
	struct frame_use use;
};

void user_frames_mark(struct profile *profile, const struct user_patterns *patterns)
{
	TABLE(struct known_use) known = { 0 };

	vec_each(frame, &profile->frames) {
		if (!frame->user)
			continue;
		if (!frame->function) {
			/* A stripped library does not name the functions in which locks wait. */
			frame->use.kind = frame_is_in_system_library(frame) ? USE_WRAPPER : USE_OWN;
			continue;
		}
		frame_demangle(frame, &profile->strings);

		size_t before = known.count;
		struct known_use *function = table_get(&known, &frame->function);

		if (known.count > before)
			function->use = use_of(patterns, frame->function);
		frame->use = function->use;
		if (frame->use.kind == USE_OWN && is_inlined_library_code(frame))
			frame->use.kind = USE_WRAPPER;
	}
	table_fini(&known);
}

/* What is inlined into a lock's code is part of it. A mere wrapper may hold the program's own. */
static bool is_locking(const struct profile *profile, const struct stack *stack, uint32_t depth)
{
	const struct frame *frame = stack_frame(profile, stack, depth);
	uint32_t end = MIN(stack->depth, depth + FRAMES_AT_MAX);

	if (frame->use.kind != USE_OWN)
		return frame->use.kind != USE_INTERPRETER;
	while (frame->inlined && ++depth < end) {
		frame = stack_frame(profile, stack, depth);
		if (frame->use.kind == USE_ROLE || frame->use.kind == USE_PARKING ||
		    (frame->use.kind == USE_WRAPPER && !frame->inlined))
			return true;
	}
	return false;
}

/*
 * Locks are built on each other: a JVM's monitor sleeps in a condition wait. So the outermost role
 * counts, unless the futex is itself a lock, such as the mutex that a condition wait takes back.
 */
struct user_site user_site_of(const struct profile *profile, const struct stack *stack)
{
	struct user_site site = { .caller_depth = NO_ID };
	uint32_t role_depth = NO_ID;
	bool settled = false;

	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		if (!frame->user)
			continue;
		if (!is_locking(profile, stack, depth)) {
			/* For generated code with no name, the lock's function is all there is. */
			bool is_nameless = frame->use.kind == USE_INTERPRETER ||
					   (!frame->function && !frame->module);

			if (!is_nameless || !frame->function)
				site.caller_depth = depth;
			if (is_nameless && role_depth != NO_ID)
				site.caller_depth = role_depth;
			return site;
		}
		if (frame->use.kind == USE_PARKING && !settled) {
			site.role = ROLE_UNKNOWN;
			site.parks = true;
		} else if (frame->use.kind == USE_ROLE && (!settled || frame->use.by_user)) {
			settled |=
				!site.parks && site.role == ROLE_UNKNOWN &&
				(!role_is_idle(frame->use.role) || frame->use.role == ROLE_BARRIER);
			site.role = frame->use.role;
			role_depth = frame_is_in_system_library(frame) ? NO_ID : depth;
		}
	}
	site.caller_depth = role_depth;
	return site;
}
