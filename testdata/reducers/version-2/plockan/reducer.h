/*
 * The interface for reducers that are built outside plockan and run by `plockan report --reducer
 * FILE.so`. See plockan-reducers(7).
 *
 * A reducer defines one object, plockan_reducer. Structs only grow at their ends, so a reducer
 * built for an earlier version keeps working. Every call comes from one thread. What a call is
 * given is valid until it returns, except for NUL-ended strings and stacks, which last until
 * `destroy`. A string from a capture may hold any bytes.
 */
#ifndef PLOCKAN_REDUCER_H
#define PLOCKAN_REDUCER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PLOCKAN_REDUCER_VERSION 2

/* Here and below, what is not known is -1 or NULL. */
struct plockan_task {
	int32_t pid, tid, cpu;
	const char *comm;
};

struct plockan_frame {
	uint64_t address;
	const char *function;
	const char *module; /* a kernel module or a user file */
	const char *file;
	uint32_t line; /* 0 if unknown */
	bool user, inlined;
};

/* Lists are of pointers, so that their items can grow. */
struct plockan_stack {
	uint32_t id;				   /* small, and one for each stack */
	size_t depth;				   /* 0 if none was recorded */
	const struct plockan_frame *const *frames; /* innermost first */
	const char *caller; /* the innermost function that is not tracing or locking code */
};

struct plockan_sample {
	uint64_t time_ns;
	struct plockan_task task;
	unsigned event; /* the index in plockan_reducer.events */

	/* A tracepoint's field by name; false if there is none. Text is not NUL-ended. */
	bool (*number)(const struct plockan_sample *sample, const char *field, int64_t *value);
	bool (*text)(const struct plockan_sample *sample, const char *field, const char **text,
		     size_t *length);

	/* Since version 2. */
	const struct plockan_stack *stack; /* never NULL */
	const char *cgroup;
};

/* The part of a wait that was spent behind one holder. */
struct plockan_hold {
	uint64_t begin_ns, end_ns;
	struct plockan_task holder;	   /* its CPU is unknown */
	const struct plockan_stack *stack; /* the holder's; never NULL */
	const char *evidence;		   /* "release", "wakeup" or "handoff" */
	const char *activity;		   /* the holder's: "running", "preempted" and so on */
	bool shared;			   /* it was one of perhaps several readers */
};

/* One task's wait for a lock. */
struct plockan_wait {
	uint64_t begin_ns, end_ns;
	struct plockan_task task;
	uint64_t address;
	const char *type; /* "spinlock", "rwsem" and so on, or NULL */
	const char *mode; /* "read", "write" or NULL */
	int32_t ret;	  /* not 0 if it failed */

	/* Since version 2. */
	const char *state;		   /* "completed", "suspect" or "open" */
	const char *lock_name;		   /* such as "mmap_lock" */
	const char *lock_class;		   /* never NULL */
	const struct plockan_stack *stack; /* never NULL */
	const char *cgroup;
	uint64_t spin_ns;    /* the part that the lock's events call spinning */
	bool end_maybe_lost; /* it is open, but its end may be in a blind spot */

	/* Gives its holds in time order, and then NULL. Each is valid until the next call. */
	const struct plockan_hold *(*next_hold)(const struct plockan_wait *wait);
};

/* A stretch of time for which one task had a CPU. */
struct plockan_slice {
	uint64_t start_ns, end_ns;
	struct plockan_task task;
};

/* A CPU's first thread in the CoreSight trace, or a change of it. */
struct plockan_context {
	uint64_t time_ns; /* 0 if unknown */
	struct plockan_task task;
	const char *check; /* against the switch records: "agrees", "conflicts" or "unchecked" */
};

/* A CPU and a stretch of time for which events may be missing. */
struct plockan_blind_spot {
	const char *cause; /* "lost", "cut" and so on */
	int32_t cpu;	   /* -1 for any */
	uint64_t begin_ns, end_ns;
};

struct plockan_recording {
	const char *path, *host, *kernel;
	uint64_t first_ns, last_ns;
};

enum plockan_unit {
	PLOCKAN_TEXT,
	PLOCKAN_ID,
	PLOCKAN_COUNT,
	PLOCKAN_NS,
	PLOCKAN_ADDRESS
};

struct plockan_column {
	const char *name; /* NULL ends the list */
	enum plockan_unit unit;
};

/* `text` for PLOCKAN_TEXT, and else `number`. NULL, or a negative PLOCKAN_ID, is unknown. */
struct plockan_value {
	const char *text;
	int64_t number;
};

struct plockan_table {
	/* Copies a value for each column. */
	void (*add_row)(struct plockan_table *table, const struct plockan_value *values);
};

struct plockan_reducer {
	uint32_t version; /* PLOCKAN_REDUCER_VERSION; it stays first in every version */
	const char *name;
	const char *const *events; /* such as "sched:sched_waking"; NULL-ended, or NULL */
	const struct plockan_column *columns;

	/* Returns its state; NULL is a failure. */
	void *(*create)(void);

	/* Either may be NULL. `wait` gets the completed waits. */
	void (*sample)(void *state, const struct plockan_sample *sample);
	void (*wait)(void *state, const struct plockan_wait *wait);

	/* Adds its rows, and returns NULL, or a message if it failed. */
	const char *(*finish)(void *state, struct plockan_table *table);
	void (*destroy)(void *state);

	/* Since version 2. Each may be NULL. */

	/* Takes one --reducer-arg, and returns NULL, or a message to refuse it. */
	const char *(*argument)(void *state, const char *text);

	void (*recording)(void *state, const struct plockan_recording *recording);
	void (*blind_spot)(void *state, const struct plockan_blind_spot *spot);
	void (*incomplete_wait)(void *state, const struct plockan_wait *wait); /* suspect or open */
	void (*slice)(void *state, const struct plockan_slice *slice);
	void (*context)(void *state, const struct plockan_context *context);
};

extern __attribute__((visibility("default"))) const struct plockan_reducer plockan_reducer;

#ifdef __cplusplus
}
#endif

#endif
