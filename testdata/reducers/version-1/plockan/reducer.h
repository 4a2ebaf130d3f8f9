/*
 * The interface for reducers that are built outside plockan and run by `plockan report --reducer
 * FILE.so`. See plockan-reducers(7).
 *
 * A reducer defines one object, plockan_reducer. Within one PLOCKAN_REDUCER_VERSION, the structs
 * that plockan fills in only grow at their ends. Every call comes from one thread, in time order.
 * What a call is given is valid until it returns, except for thread names, which last until
 * `destroy`.
 */
#ifndef PLOCKAN_REDUCER_H
#define PLOCKAN_REDUCER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PLOCKAN_REDUCER_VERSION 1

/* What is not known is -1 or NULL. */
struct plockan_task {
	int32_t pid, tid, cpu;
	const char *comm; /* any bytes */
};

struct plockan_sample {
	uint64_t time_ns;
	struct plockan_task task;
	unsigned event; /* the index in plockan_reducer.events */

	/* A tracepoint's field by name; false if there is none. Text is not NUL-ended. */
	bool (*number)(const struct plockan_sample *sample, const char *field, int64_t *value);
	bool (*text)(const struct plockan_sample *sample, const char *field, const char **text,
		     size_t *length);
};

/* A completed wait for a lock. */
struct plockan_wait {
	uint64_t begin_ns, end_ns;
	struct plockan_task task;
	uint64_t address;
	const char *type; /* "spinlock", "rwsem" and so on, or NULL */
	const char *mode; /* "read", "write" or NULL */
	int32_t ret;	  /* not 0 if it failed */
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

	/* Either may be NULL. */
	void (*sample)(void *state, const struct plockan_sample *sample);
	void (*wait)(void *state, const struct plockan_wait *wait);

	/* Adds its rows, and returns NULL, or a message if it failed. */
	const char *(*finish)(void *state, struct plockan_table *table);
	void (*destroy)(void *state);
};

extern __attribute__((visibility("default"))) const struct plockan_reducer plockan_reducer;

#ifdef __cplusplus
}
#endif

#endif
