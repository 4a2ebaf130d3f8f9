/*
 * Takes a capture to a named, filtered profile in one pass, with every module that applies to it.
 *
 *	analysis_open     opens the capture and adds the modules' modules
 *	                  (a command may add modules of its own to analysis->pass here)
 *	analysis_run      reads it, builds the profile, lets modules add to it, names and filters it
 *	analysis_replay   prepares another pass, for what needs the names to be known first
 */
#ifndef ANALYZER_ANALYSIS_ANALYSIS_H
#define ANALYZER_ANALYSIS_ANALYSIS_H

#include "analyzer/engine/query.h"
#include "analyzer/naming/naming.h"
#include "analyzer/query/selection.h"
#include "formats/output/json.h"

struct active_module {
	const struct module *module;
	void *state;
};

struct analysis {
	struct query query;
	struct pass *pass;
	struct waits *waits; /* of the present pass */
	struct rules *rules;
	VEC(struct active_module) modules;
	struct profile profile;
};

/* Copies the query, and borrows its strings and lists. */
struct analysis *analysis_open(const struct query *query, struct error *err);

/* The same over a pass that has not run, which the analysis takes over even if it fails. */
struct analysis *analysis_over(struct pass *pass, const struct query *query, struct error *err);
void analysis_free(struct analysis *analysis);

/* Fails, with the `perf record` line that would work, if no module found anything to read. */
int analysis_run(struct analysis *analysis, struct error *err);

/*
 * Rewinds, and adds the modules' modules afresh; needs query.input.rewindable. Add listeners and
 * call pass_run. Each wait then comes again with the ids that it has in the profile, so its group
 * says whether it is selected. `modules` keeps the states of the first pass.
 */
int analysis_replay(struct analysis *analysis, struct error *err);

/* The state of a module's module in the first pass, or NULL if it was not wanted. */
void *analysis_state(const struct analysis *analysis, const struct module *module);

/* What to tell a user whose capture has no lock events. */
#define HOW_TO_RECORD_LOCKS                                                                        \
	"record with `plockan record`, or `perf record -a -g -e "                                  \
	"lock:contention_begin,lock:contention_end`"

/* Whether the capture has events from which waits come. */
bool analysis_has_waits(const struct analysis *analysis);

#endif
