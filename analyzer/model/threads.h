/*
 * Tracks the threads and processes of a capture, up to the record that the pass has reached. It
 * follows COMM, FORK, EXIT and exec.
 *
 * The kernel reuses tids, so each thread that has had a tid is called an instance of it. tid 0, the
 * idle task, has an instance on each CPU. A thread id here stands for one instance under one name.
 * A rename makes a new id with the same `instance`. So an id that was kept from earlier still gives
 * the name of that moment.
 */
#ifndef ANALYZER_MODEL_THREADS_H
#define ANALYZER_MODEL_THREADS_H

#include "formats/base/interner.h"
#include "formats/base/table.h"
#include "formats/perf/records/record.h"

struct thread {
	int32_t pid, tid;  /* TID_UNKNOWN if nothing says */
	const char *comm;  /* NULL if nothing says */
	uint32_t instance; /* the id under which this instance began */
	uint32_t process;  /* index in threads.processes, or NO_ID */

	/* In one capture: the same for all threads of a name. One with no name has its own id. */
	uint32_t name_key;

	/* In a profile, of an instance that slept on a lock: for how much of the recording it
	 * lived. */
	uint64_t life_ns;
};

/* One instance of a pid. */
struct process {
	int32_t pid;
	const char *comm; /* the latest name of its main thread, or NULL */
	uint64_t exec_ns; /* when it got its present address space; 0 if before the capture */
};

/* What is known of a tid now, for as long as no other takes its place among the recent ones. */
struct recent_tid {
	int32_t key, pid;
	uint32_t id, instance;
};

/* Never 0. All idle tasks have tid 0, so the CPU is what tells them apart. */
static ALWAYS_INLINE int32_t recent_tid_key(int32_t tid, int32_t cpu)
{
	int32_t if_idle = -!tid; /* a mask, as a branch could not be predicted */

	return tid | (~(cpu + 1) & if_idle);
}

#define RECENT_TIDS 1024

struct threads {
	VEC(struct thread) all; /* by id */
	VEC(struct process) processes;

	/* Private. */
	struct interner *strings;
	TABLE(struct tid_state) tids;
	TABLE(struct pid_state) pids;
	TABLE(struct known_name) renames;
	TABLE(struct displaced) displaced;
	bool keeps_history, given_away;
	struct recent_tid recent[RECENT_TIDS]; /* by the low bits of the key */
};

/* Names go into `strings`. */
void threads_init(struct threads *threads, struct interner *strings);
void threads_fini(struct threads *threads);

/*
 * After the pass, makes the arrays in `all` and `processes` the caller's to free, which saves a
 * copy. They can still be read here, but no thread can be added.
 */
void threads_give_away(struct threads *threads);

/* Takes COMM, FORK and EXIT records, and ignores others. */
void threads_feed(struct threads *threads, const struct perf_meta *meta,
		  const struct perf_record *record);

/* Private. */
uint32_t threads_look_up(struct threads *threads, int32_t pid, int32_t tid, int32_t cpu);

/* A task that has a tid and was looked up lately, or NULL. The arguments are as below. */
static ALWAYS_INLINE const struct recent_tid *threads_recent(const struct threads *threads,
							     int32_t pid, int32_t tid, int32_t cpu)
{
	int32_t key = recent_tid_key(tid, cpu);
	const struct recent_tid *recent = &threads->recent[(uint32_t)key % RECENT_TIDS];

	return likely(tid >= 0) && likely(recent->key == key) &&
			       (likely(recent->pid == pid) || pid <= 0)
		       ? recent
		       : NULL;
}

/* The id of the thread that has this tid now. `pid` may be unknown; `cpu` matters for tid 0. */
static ALWAYS_INLINE uint32_t threads_current(struct threads *threads, int32_t pid, int32_t tid,
					      int32_t cpu)
{
	const struct recent_tid *recent = threads_recent(threads, pid, tid, cpu);

	return likely(recent) ? recent->id : threads_look_up(threads, pid, tid, cpu);
}

/* The same for a tid other than 0, but NO_ID if it has not been seen. */
uint32_t threads_find(const struct threads *threads, int32_t tid);

/* Valid until the next call that can add a thread. */
static inline const struct thread *threads_get(const struct threads *threads, uint32_t id)
{
	return &threads->all.items[id];
}

/* Names a thread that has no name yet, from a tracepoint's payload. */
void threads_offer_name(struct threads *threads, uint32_t id, const char *text, size_t most);

/* Call before the pass to allow threads_at, at the cost of memory for every change of name. */
void threads_keep_history(struct threads *threads);

/* Who had a tid at a time: its first holder for any earlier time, NO_ID if it was never seen. */
uint32_t threads_at(const struct threads *threads, int32_t tid, int32_t cpu, uint64_t time_ns);

#endif
