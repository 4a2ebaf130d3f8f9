/*
 * Tells a program's own frames from those of its locking library, such as pthread_mutex_lock. It
 * goes by patterns from the naming rules. From the marked frames it reads what kind of lock a stack
 * waited for, and which of the program's functions asked for it.
 */
#ifndef ANALYZER_MODEL_USER_FRAMES_H
#define ANALYZER_MODEL_USER_FRAMES_H

#include "analyzer/model/profile.h"

/* Zeroed is empty. */
struct user_patterns {
	VEC(struct user_pattern {
		const char *glob;
		struct frame_use use;
	}) all; /* of those that fit a function, the last counts */
};

/* Sets the use of every user frame. Names that a summary kept mangled are demangled first. */
void user_frames_mark(struct profile *profile, const struct user_patterns *patterns);

/* What the marked frames of a stack say. */
struct user_site {
	enum futex_role role;
	bool parks;	       /* the futex is the waiting thread's, and not the lock's */
	uint32_t caller_depth; /* NO_ID if the stack does not reach one */
};

struct user_site user_site_of(const struct profile *profile, const struct stack *stack);

bool frame_is_in_glibc(const struct frame *frame);

/* glibc, musl, a C++ standard library, or Abseil. */
bool frame_is_in_system_library(const struct frame *frame);

#endif
