/*
 * Tracks which thread runs on each CPU and what each thread is doing, up to the record that the
 * pass has reached. Before a CPU's first record, and where records are missing, the answers are
 * unknown and never guessed.
 *
 * To use it, add it in your module's `create` with a NULL config. It then sees each record before
 * your module does. Threads are given as ids in pass->threads. A renamed thread has several ids,
 * and all of them give the same answers.
 */
#ifndef ANALYZER_MODULES_SCHEDULER_CONTEXT_H
#define ANALYZER_MODULES_SCHEDULER_CONTEXT_H

#include "analyzer/engine/pass.h"
#include "analyzer/modules/scheduler/timeline.h"
#include "formats/base/row_table.h"

/* Where the switches come from. Left to itself, the module takes the first that the capture has.
 */
enum context_source {
	CONTEXT_ANY, /* as an answer: none */
	CONTEXT_SWITCH_RECORDS,
	CONTEXT_SCHED_SWITCH,
	CONTEXT_TRACE_STARTS, /* ITRACE_START and AUX, where hardware trace follows tasks */
};

/* Its config is a const enum context_source or NULL, and its state a struct context. */
extern const struct module context_module;
struct context;

/* Before the pass: whether the capture was set up to record switches. */
bool context_is_recorded(const struct pass *pass);

/* For slices and departures; see timeline.h. */
void context_listen(struct context *context, struct context_listener listener);

struct slice_row {
	uint64_t start_ns, end_ns;
	int32_t cpu;
	uint32_t thread;
};

/* Before the pass: has a struct slice_row kept for each slice, in the table that the other gives.
 */
void context_keep_slices(struct context *context);
const struct row_table *context_slices(const struct context *context);

/* The thread on a CPU now, or NO_ID. */
uint32_t context_running(const struct context *context, int32_t cpu);

/* Whether every CPU now runs a task that is recorded. */
bool context_sees_every_cpu(const struct context *context);

/*
 * A thread's state at `now_ns`, the time of the present record, and its time in each state until
 * then. The times never fall, so the difference of two readings divides the time between them.
 * The clock is valid until the next call.
 */
const struct thread_clock *context_thread_clock(struct context *context, uint32_t thread,
						uint64_t now_ns);

/* For reading clocks inline, by instance, with thread_states_read. */
struct thread_states *context_states(struct context *context);

/*
 * Says that a thread is running because it wrote the present record, on `cpu`. This settles the
 * state of one that has not been switched since the capture began, or since a loss. It has no
 * effect on the slices, nor without a source that would show the thread leave. Returns the
 * thread's clock, as context_thread_clock does.
 */
const struct thread_clock *context_saw_running(struct context *context, uint32_t thread,
					       int32_t cpu, uint64_t now_ns);

/*
 * The same for a record that only some commands read. It settles a state that is unknown, but
 * overrules none, so that all commands find the same. Returns false if the state contradicts it.
 */
bool context_check_running(struct context *context, uint32_t thread, int32_t cpu, uint64_t now_ns);

struct context_facts {
	enum context_source source;
	bool per_task; /* only the recorded tasks are seen, and the CPUs' other time is unknown */
	bool has_cpus; /* else the slices' CPU is unknown */
	bool has_wakeups;  /* without them, THREAD_ASLEEP lasts until the thread runs */
	uint64_t switches; /* records from the source */
	uint64_t gaps;	   /* switches out of a thread that was not the one switched in */
	uint64_t unplaced; /* records that lack the time or the CPU that a slice needs */
};

/* Complete after the pass. */
const struct context_facts *context_facts(const struct context *context);

/* The time of all the slices that have ended. */
uint64_t context_run_ns(const struct context *context);

#endif
