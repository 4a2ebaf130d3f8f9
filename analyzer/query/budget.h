/*
 * Parses budgets, which are limits on waiting such as mmap_lock:max=10ms, and checks each recording
 * against them.
 */
#ifndef ANALYZER_QUERY_BUDGET_H
#define ANALYZER_QUERY_BUDGET_H

#include "analyzer/engine/query.h"
#include "analyzer/engine/wait_table.h"

enum budget_figure {
	BUDGET_MAX,
	BUDGET_P99,
	BUDGET_TOTAL,
	BUDGET_SPIN_SHARE,
	BUDGET_BLOCKED_SHARE,
	BUDGET_FIGURES,
};

/* Limits and values are in nanoseconds, or for these in billionths. */
static inline bool budget_is_share(enum budget_figure figure)
{
	return figure == BUDGET_SPIN_SHARE || figure == BUDGET_BLOCKED_SHARE;
}

#define WHOLE_SHARE 1e9

const char *budget_figure_name(enum budget_figure figure);

struct budget {
	const char *text; /* as it was typed, with this limit alone */
	const char *lock; /* a word as for -L; NULL for all locks together */
	enum budget_figure figure;
	uint64_t limit;
};

/* Everything in it lives in the pool that it was parsed with. Zeroed is empty. */
struct budgets {
	struct budget *items;
	size_t count;
};

/* Adds those of [LOCK:]FIGURE=LIMIT[,FIGURE=LIMIT]... */
int budgets_parse(struct budgets *budgets, const char *text, struct pool *pool, struct error *err);

/* Adds those of a file that has such a text on each line. */
int budgets_load(struct budgets *budgets, const char *path, struct pool *pool, struct error *err);

/* Asks the query for what it takes to name the waits that break them. */
void query_for_budgets(struct query *query, const struct budgets *budgets);

/* One thread's waits for one lock from one stack, which count against a broken budget. */
struct offender {
	uint32_t group;
	uint32_t hold;	   /* that has most of their time, if its holder is known; else NO_ID */
	uint64_t begin_ns; /* of the longest; 0 if unknown */
};

#define OFFENDERS_MAX 5

struct budget_result {
	const struct budget *budget;
	uint32_t recording; /* that has the greatest figure; the rest is of this one */
	uint64_t value;
	size_t broken_in; /* how many recordings */
	size_t offender_count, more_offenders;
	struct offender offenders[OFFENDERS_MAX]; /* worst first */
};

/* Zeroed is empty. */
struct budget_results {
	const struct profile *profile;
	size_t recordings; /* that were held to them */
	VEC(struct budget_result) all;
	size_t broken;
};

/*
 * Holds each recording of a filtered profile, from the one at `first` on, to each budget. Fails if
 * a lock cannot be told from the others, or a share is unknown, as it would then pass any budget.
 */
int budgets_check(struct budget_results *results, const struct budgets *budgets,
		  const struct profile *profile, size_t first, struct notes *warnings,
		  struct error *err);
void budget_results_fini(struct budget_results *results);

/* Finds when each offender's longest wait began, and ends the scan. */
void budget_results_date(struct budget_results *results, struct wait_scan scan);

#endif
