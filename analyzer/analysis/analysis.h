/*
 * Takes a capture to a named, filtered profile in one pass, with every topic that applies to it.
 *
 *	analysis_open     opens the capture and adds the topics' reducers
 *	                  (a command may add reducers of its own to analysis->pass here)
 *	analysis_run      reads it, builds the profile, lets topics add to it, names and filters it
 *	analysis_replay   prepares another pass, for what needs the names to be known first
 */
#ifndef ANALYZER_ANALYSIS_ANALYSIS_H
#define ANALYZER_ANALYSIS_ANALYSIS_H

#include "analyzer/engine/filter.h"
#include "analyzer/engine/pass.h"
#include "formats/output/json.h"

/* What a command wants to know. */
struct query {
	struct input_options input;
	struct symbol_options symbols;
	struct filter filter;
	struct string_list rules;   /* users' files of naming rules */
	struct string_list plugins; /* --reducer */

	/* Each of these costs time or memory, so a command asks for what it will show. */
	bool split_cpus;  /* cells by CPU */
	bool user_frames; /* in stacks; user-space locks always have them */
	bool holders;	  /* holds */
	bool sections;	  /* the topics that only write a section of `report` */

	/*
	 * One cell for all the threads of a name, where nothing will ask for a pid or a tid.
	 * Threads that come and go then add no cells.
	 */
	bool merge_namesakes;
	bool merge_holders; /* the same for holds, unless switches tell what each holder did */
};

/* --rules, for a struct query. */
extern const struct cli_option query_option_table[];

/* The groups of all the options above, for settings with a struct query at offset `at`. */
#define QUERY_OPTION_GROUPS(at)                                                                    \
	{ "Filters", lock_filter_option_table, (at) + offsetof(struct query, filter) },            \
		{ "Filters", task_filter_option_table,                                             \
		  (at) + offsetof(struct query, filter.task) },                                    \
		{ "Names", symbol_option_table, (at) + offsetof(struct query, symbols) },          \
		{ "Names", query_option_table, (at) },                                             \
	{                                                                                          \
		"Input", input_option_table, (at) + offsetof(struct query, input)                  \
	}

struct analysis;

/* One thing that a capture can tell: a reducer, its share of the profile, and its section. */
struct topic {
	const struct reducer *reducer; /* its config is the const struct query */

	/* Before the pass: whether the capture may have it, and the query wants it. */
	bool (*wanted)(const struct pass *pass, const struct query *query);

	/* The rest may be NULL. Here the profile has its stacks and facts, but no names yet. */
	int (*annotate)(void *state, struct analysis *analysis, struct error *err);

	/* Whether the capture had what it reads, even if the result is that nothing happened. */
	bool (*found)(const void *state);

	/* Its section of `report`: text that starts with an empty line, and members of the object.
	 */
	void (*write_text)(const void *state, const struct analysis *analysis, struct out *out);
	void (*write_json)(const void *state, const struct analysis *analysis, struct jw *json);
};

struct active_topic {
	const struct topic *topic;
	void *state;
};

struct analysis {
	struct query query;
	struct pass *pass;
	struct waits *waits; /* of the present pass */
	struct rules *rules;
	VEC(struct active_topic) topics;
	struct profile profile;
};

/* Copies the query, and borrows its strings and lists. */
struct analysis *analysis_open(const struct query *query, struct error *err);

/* The same over a pass that has not run, which the analysis takes over even if it fails. */
struct analysis *analysis_over(struct pass *pass, const struct query *query, struct error *err);
void analysis_free(struct analysis *analysis);

/* Fails, with the `perf record` line that would work, if no topic found anything to read. */
int analysis_run(struct analysis *analysis, struct error *err);

/*
 * Rewinds, and adds the topics' reducers afresh; needs query.input.rewindable. Add listeners and
 * call pass_run. Each wait then comes again with the ids that it has in the profile, so its cell
 * says whether it is selected. `topics` keeps the states of the first pass.
 */
int analysis_replay(struct analysis *analysis, struct error *err);

/* The state of a topic's reducer in the first pass, or NULL if it was not wanted. */
void *analysis_state(const struct analysis *analysis, const struct topic *topic);

/* What to tell a user whose capture has no lock events. */
#define HOW_TO_RECORD_LOCKS                                                                        \
	"record with `plockan record`, or `perf record -a -g -e "                                  \
	"lock:contention_begin,lock:contention_end`"

/* Whether the capture has events from which waits come. */
bool analysis_has_waits(const struct analysis *analysis);

#endif
