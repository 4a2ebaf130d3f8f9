/* Adds up how long each thread ran on each CPU, from the slices that context.h publishes. */
#ifndef ANALYZER_MODULES_SCHEDULER_CPU_USAGE_H
#define ANALYZER_MODULES_SCHEDULER_CPU_USAGE_H

#include "analyzer/engine/query.h"
#include "analyzer/modules/scheduler/context.h"

/* Its config is the const struct query, of which it uses filter.task. */
extern const struct module cpu_usage_module;

struct usage {
	uint64_t run_ns;		/* within the filter's time windows */
	uint64_t switches, preemptions; /* out of the thread; the second are among the first */
	uint64_t migrations;		/* onto the CPU */
};

struct usage_entry {
	struct usage_key {
		uint32_t instance;
		int32_t cpu;
	} key;
	uint32_t thread; /* the instance under its last name there */
	uint64_t last_ns;
	struct usage usage;
};

struct thread_usage {
	uint32_t thread; /* one instance, under its last name */
	int32_t tid;
	struct usage usage;
	size_t first_entry, entry_count;
};

struct one_cpu_usage {
	int32_t key;
	struct usage usage; /* run_ns leaves out the idle task */
	uint64_t idle_ns;
	uint64_t unknown_ns; /* in no slice, whatever the filter on threads */
	uint64_t known_ns;
};

#define RECENT_ENTRIES 8192

/* The module's state. All of it is of what the filter selects, and is ready after the pass. */
struct cpu_usage {
	struct context_facts facts;
	uint64_t span_ns;		  /* of the capture, within the time windows */
	struct usage total;		  /* run_ns leaves out the idle tasks */
	VEC(struct one_cpu_usage) cpus;	  /* by rising number */
	VEC(struct thread_usage) threads; /* by falling run time, then tid; idle tasks too */
	VEC(struct usage_entry) entries;  /* each thread's together, by rising CPU */

	/* Private. */
	struct pass *pass;
	struct context *context;
	const struct task_filter *filter;
	bool is_filtered;
	TABLE(struct usage_entry) open_entries;
	TABLE(struct one_cpu_usage) open_cpus;
	uint32_t recent_entries[RECENT_ENTRIES]; /* guesses, by thread and CPU */
};

bool task_filter_allows_slice(const struct task_filter *filter, const struct threads *threads,
			      const struct cpu_slice *slice);

#endif
