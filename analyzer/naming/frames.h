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

/* Takes a kernel function's name, with or without compiler suffixes. */
enum frame_role frame_role_of(const char *function);

/* The length of a function's name without suffixes such as .isra.0, .cold or .llvm.123. */
size_t function_base_length(const char *function);

#endif
