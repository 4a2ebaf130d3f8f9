/*
 * Polls /proc while perf runs, to learn which file each descriptor of the recorded processes refers
 * to. Descriptors are reused, so each path is kept with the first and last times it was seen.
 */
#ifndef ANALYZER_CLI_RECORD_DESCRIPTOR_WATCH_H
#define ANALYZER_CLI_RECORD_DESCRIPTOR_WATCH_H

#include "formats/base/interner.h"
#include "formats/base/load.h"
#include "formats/base/table.h"
#include <sys/types.h>

/* Start one with its first two members. */
struct descriptor_watch {
	const char *pids; /* as for --pid, or NULL */
	bool whole_machine;

	/* Private. */
	TABLE(struct watched_descriptor) latest;
	VEC(struct watched_descriptor) earlier;
	struct interner paths;
	uint64_t round;
};

/* Looks once. `perf` is the recorder, whose descendants are recorded. Returns the time to pause. */
uint64_t descriptor_watch_look(void *state, pid_t perf);

/* Ends the watch, and gives the text that formats/symbols/descriptor_list.h reads. */
struct loaded_file descriptor_watch_end(struct descriptor_watch *watch);

#endif
