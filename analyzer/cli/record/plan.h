/* Chooses the `perf record` command line for the user's request and the running kernel. */
#ifndef ANALYZER_CLI_RECORD_PLAN_H
#define ANALYZER_CLI_RECORD_PLAN_H

#include "analyzer/cli/options.h"
#include "analyzer/cli/record/system.h"
#include "formats/base/notes.h"

enum unwinder {
	UNWIND_TO_SUIT = -1, /* DWARF for futex calls, and frame pointers for the rest */
	UNWIND_FRAME_POINTERS,
	UNWIND_DWARF
};

/* What the user asked for. Strings are NULL, and numbers 0, where nothing was said. */
struct record_request {
	const char *perf, *output;
	bool all_cpus;
	const char *cpus, *pids;
	bool futex, etm, deep;
	const char *sink;
	enum unwinder unwinder;
	uint64_t max_stack;
	const char *mmap_pages;
	struct string_list perf_options;
	struct string_list command;
};

/* Pins a command to CPUs. */
#define PINNING_PROGRAM "taskset"

struct record_plan {
	VEC(char *) argv;     /* ended by NULL */
	bool has_descriptors; /* the samples have the first argument of a system call */
	struct notes warnings;
};

/*
 * Fails if the system lacks something that was asked for. If tracefs could not be read, the plan
 * assumes the tracepoints that every kernel since 5.19 has. `plan` needs record_plan_fini even
 * then.
 */
int record_plan_make(struct record_plan *plan, const struct record_request *request,
		     const struct system *system, struct error *err);
void record_plan_fini(struct record_plan *plan);

#endif
