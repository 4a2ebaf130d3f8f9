/*
 * The interface of a view, which is one form of `report`'s output, such as the table or the list of
 * worst waits. `report` chooses one view from its options. report.c lists them all.
 */
#ifndef ANALYZER_RENDER_REPORT_VIEW_H
#define ANALYZER_RENDER_REPORT_VIEW_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/render/budgets.h"
#include "analyzer/render/page.h"
#include "analyzer/render/row_table.h"

struct report_settings {
	struct query query;
	struct output_options output;
	struct table_options table; /* -o has added BY_HOLDER to its grouping */
	bool by_holder, list, check, inside;
	struct budgets budgets;
	uint64_t worst;	  /* --worst */
	const char *at;	  /* --at, as typed */
	const char *save; /* --save */
};

struct report {
	const struct report_settings *settings;
	const struct profile *profile;
	struct analysis *analysis; /* NULL unless the input is one capture */
	struct notes *warnings;	   /* printed after the view is written */
	struct budget_results budgets;
	void *state; /* the view's own */
};

/* The table options that a view applies. `report` refuses the others. */
enum {
	VIEW_TAKES_GROUPING = 1 << 0,
	VIEW_TAKES_SORT = 1 << 1,
	VIEW_TAKES_FIGURES = 1 << 2,
	VIEW_TAKES_LIMIT = 1 << 3,
	VIEW_TAKES_STACKS = 1 << 4,
};

struct report_view {
	const char *option; /* that chooses it, for messages */
	unsigned takes;
	bool needs_capture; /* exactly one, and no summary */

	/* Before anything is read: refuses what it cannot do, and adds its needs to the query. */
	int (*plan)(struct report_settings *settings, struct error *err);

	/* Before the pass over a single capture: adds modules and listeners. May be NULL. */
	int (*attach)(struct report *report, struct error *err);

	/* The profile is named and filtered by now. */
	int (*write)(struct report *report, struct out *out, struct error *err);

	/* Gets report->state if that is not NULL. May be NULL. */
	void (*destroy)(void *state);
};

/* Text, JSON and CSV. */
extern const struct report_view view_table;

/* For a form with no heading: warns of what the figures leave out, and of there being none. */
void report_warn_of_doubts(const struct report *report, bool is_empty);

/* A sentence for a report that has no rows. */
const char *report_why_empty(const struct report *report);

/* The sections that follow the table of locks. */
void report_sections_to_text(const struct report *report, struct out *out);

/* The members "budgets" and "warnings", which a JSON view writes last. */
void report_warnings_to_json(const struct report *report, struct jw *json);

#endif
