/*
 * Finds what the running kernel can record. Each tree, such as tracefs, is opened once, and its
 * files are opened relative to that descriptor. Absolute paths would walk the same few dentries
 * each time, and so contend for the locks that the recording is about to measure.
 */
#ifndef ANALYZER_CLI_RECORD_SYSTEM_H
#define ANALYZER_CLI_RECORD_SYSTEM_H

#include "formats/base/vec.h"

enum tracepoint {
	TRACEPOINT_CONTENTION_BEGIN,
	TRACEPOINT_CONTENTION_END,
	TRACEPOINT_CONTENDED_RELEASE,
	TRACEPOINT_LOCK_ACQUIRE,
	TRACEPOINT_LOCK_CONTENDED,
	TRACEPOINT_LOCK_ACQUIRED,
	TRACEPOINT_LOCK_RELEASE,
	TRACEPOINT_SCHED_WAKING,
	TRACEPOINT_ENTER_FUTEX,
	TRACEPOINT_EXIT_FUTEX,
	TRACEPOINT_ENTER_FUTEX_WAIT,
	TRACEPOINT_EXIT_FUTEX_WAIT,
	TRACEPOINT_ENTER_FUTEX_WAITV,
	TRACEPOINT_EXIT_FUTEX_WAITV,
	TRACEPOINT_ENTER_FUTEX_WAKE,
	TRACEPOINT_ENTER_RESTART,
	TRACEPOINT_EXIT_RESTART,
	TRACEPOINT_COUNT
};

/* As perf spells it. */
const char *tracepoint_name(enum tracepoint tracepoint);

struct directory {
	int fd; /* or -1 */
	char *path;
};

/* Opens `name` in a directory. This is a parameter so that the benchmark can try another way. */
typedef int directory_opener(const struct directory *directory, const char *name, int flags);
directory_opener open_from_descriptor;

/* Where the trees are mounted. */
struct mounts {
	const char *sysfs, *procfs;
	const char *tracefs; /* NULL for its usual places in sysfs */
};

/* The usual places, or those that SYSFS_PATH, PROC_PATH and TRACEFS_PATH name, as for perf. */
struct mounts mounts_from_environment(void);

struct system {
	char *tracefs;
	int tracefs_errno; /* why its events could not be read, or 0 */
	bool has[TRACEPOINT_COUNT];

	bool has_etm, has_etm3;
	unsigned etm_cpus;
	VEC(char *) sinks; /* sorted */

	bool has_cgroup_events;
	bool has_mapped_build_ids; /* MMAP2 records can carry them, as since Linux 5.12 */
	bool is_privileged;	   /* this process has CAP_PERFMON or CAP_SYS_ADMIN */
	long paranoid;		   /* kernel.perf_event_paranoid; 2 if unknown */
	long max_stack;		   /* kernel.perf_event_max_stack; 127 if unknown */
};

/* What cannot be read counts as absent. */
void system_scan(struct system *system, const struct mounts *mounts, directory_opener *open_in);
void system_fini(struct system *system);

#endif
