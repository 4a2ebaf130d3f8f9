/* Tells the code that asked for a lock from the machinery around it, by function name alone. */
#ifndef ANALYZER_NAMING_FRAMES_H
#define ANALYZER_NAMING_FRAMES_H

#include "formats/base/util.h"

enum frame_role {
	FRAME_ORDINARY,
	FRAME_TRACING, /* the tracepoint and perf's handler */
	FRAME_LOCKING, /* a locking primitive, its slow path or a thin wrapper of one */
	FRAME_ENTRY,   /* a system call, exception or interrupt entry stub */
};

/* Takes a kernel function's name, with or without compiler suffixes. NULL is ordinary. */
enum frame_role frame_role_of(const char *function);

/* The same for user space: the locks of glibc, musl and the C++ and Rust standard libraries. */
enum frame_role user_frame_role_of(const char *function);

/* The length of a function's name without suffixes such as .isra.0, .cold or .llvm.123. */
size_t function_base_length(const char *function);

/*
 * The part of a kernel function's name that is the same in every build: no compiler suffix, no
 * _noprof, and sys_NAME for each architecture's spelling of a system call. It points into
 * `function`, and is `*length` bytes long.
 */
const char *function_stable_name(const char *function, size_t *length);

#endif
