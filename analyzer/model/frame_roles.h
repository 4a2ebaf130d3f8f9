/*
 * Classifies a kernel function by its name alone: as tracing code, a locking primitive, an entry
 * stub or ordinary code. That is how the function that asked for a lock is found in a stack.
 */
#ifndef ANALYZER_MODEL_FRAME_ROLES_H
#define ANALYZER_MODEL_FRAME_ROLES_H

#include "analyzer/model/wait.h"

enum frame_role {
	FRAME_ORDINARY,
	FRAME_TRACING, /* the tracepoint and perf's handler */
	FRAME_LOCKING, /* a locking primitive, its slow path or a thin wrapper of one */
	FRAME_ENTRY,   /* a system call, exception or interrupt entry stub */
};

/* Takes a kernel function's name, with or without compiler suffixes. NULL is ordinary. */
enum frame_role frame_role_of(const char *function);

/* The type of lock that a kernel primitive implements; LOCK_UNKNOWN for a wrapper or the rest. */
enum lock_type frame_lock_type(const char *function);

/* The length of a function's name without suffixes such as .isra.0, .cold or .llvm.123. */
size_t function_base_length(const char *function);

/* The same in user space, where a dot can be part of the name. */
size_t user_function_base_length(const char *function);

/*
 * The part of a kernel function's name that is the same in every build: no compiler suffix, no
 * _noprof, and sys_NAME for each architecture's spelling of a system call. It points into
 * `function`, and is `*length` bytes long.
 */
const char *function_stable_name(const char *function, size_t *length);

#endif
