/*
 * Turns a capture into a named, filtered profile. It reads the capture once, with every module that
 * applies to it.
 *
 * analysis_open opens the capture and adds those modules. A command may then add its own.
 * analysis_run reads the capture, builds the profile and lets the modules add to it. It then names
 * the locks and applies the filters.
 */
#ifndef ANALYZER_ANALYSIS_ANALYSIS_H
#define ANALYZER_ANALYSIS_ANALYSIS_H

#include "analyzer/engine/query.h"
#include "analyzer/engine/wait_table.h"
#include "analyzer/naming/naming.h"
#include "analyzer/query/selection.h"
#include "formats/output/json.h"

struct analysis {
	struct query query;
	struct pass *pass;
	struct waits *waits;
	struct rules *rules;
	struct profile profile;
};

/* Copies the query, and borrows its strings and lists. */
struct analysis *analysis_open(const struct query *query, struct error *err);

/* The same over a pass that has not run, which the analysis takes over even if it fails. */
struct analysis *analysis_over(struct pass *pass, const struct query *query, struct error *err);
void analysis_free(struct analysis *analysis);

/* Fails, with the `perf record` line that would work, if no module found anything to read. */
int analysis_run(struct analysis *analysis, struct error *err);

/* The same without names and filters, as a summary keeps it. */
int analysis_read(struct analysis *analysis, struct error *err);

/* Starts a scan of the single waits, after a run with query.keeps_waits. */
struct wait_scan analysis_scan(const struct analysis *analysis);

/* Before the run, and after it: keeps a struct slice_row for each slice, and starts a scan of them.
 */
int analysis_keep_slices(struct analysis *analysis, struct error *err);
struct row_scan analysis_scan_slices(const struct analysis *analysis);

/* A module's state, or NULL if it was not wanted. */
void *analysis_state(const struct analysis *analysis, const struct module *module);

/* What to tell a user whose capture has no lock events. */
#define HOW_TO_RECORD_LOCKS                                                                        \
	"record with `plockan record`, or `perf record -a -g -e "                                  \
	"lock:contention_begin,lock:contention_end`"

/* Whether the capture has events from which waits come. */
bool analysis_has_waits(const struct analysis *analysis);

#endif
