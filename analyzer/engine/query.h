/*
 * A query says what a command wants from a capture: the input, the filters, and how much detail to
 * keep. Modules receive it as their config.
 */
#ifndef ANALYZER_ENGINE_QUERY_H
#define ANALYZER_ENGINE_QUERY_H

#include "analyzer/engine/filter.h"
#include "analyzer/engine/pass.h"

/* Each --reducer, with its --reducer-arg. */
struct reducer_uses {
	struct reducer_use {
		const char *path;
		struct string_list arguments;
	} * items;
	size_t count;
};

struct query {
	struct input_options input;
	struct symbol_options symbols;
	struct filter filter;
	struct string_list rules; /* users' files of naming rules */
	struct reducer_uses plugins;

	/* Each of these costs time or memory, so a command asks for what it will show. */
	bool split_cpus;    /* groups by CPU */
	bool split_threads; /* groups by thread, and not only by thread name */
	uint64_t bucket_ns; /* groups by the stretch of this length in which a wait began; or 0 */
	bool user_frames;   /* in stacks; user-space locks always have them */
	bool sections;	    /* the modules that only write a section of `report` */
	bool keeps_waits;   /* the table of single waits */

	bool holders; /* holds */
	bool holds_by_waiter,
		holds_by_stack; /* holds for each waiter, and for each waiter's stack */
	bool holders_by_name;	/* the threads of one name share their holds */
	bool brief_holds;	/* their stats have only a count, a total and extremes */
};

/* Adds what the filter needs of groups and holds. */
static inline void query_for_filter(struct query *query)
{
	const struct task_filter *task = &query->filter.task;

	query->split_threads |= task->pids.count || task->tids.count;
	query->holds_by_waiter |= task->pids.count || task->tids.count || task->comms.count;
	query->holds_by_stack |= query->filter.functions.count;
	query->user_frames |= query->filter.functions.count;
}

#endif
