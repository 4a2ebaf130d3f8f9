/*
 * Compares the recordings from before a change with those from after it. struct comparison holds
 * everything that any output format of `diff` shows.
 */
#ifndef ANALYZER_DIFF_COMPARISON_H
#define ANALYZER_DIFF_COMPARISON_H

#include "analyzer/diff/verdict.h"
#include "analyzer/query/budget.h"
#include "analyzer/query/rows.h"
#include "formats/base/notes.h"

/* What each recording's times and counts are divided by. A side's figure is the mean of them. */
enum basis {
	BASIS_SECOND,
	BASIS_TOTAL,
	BASIS_WORK,
};

/* "second", "total" or "work"; and "per second of recording" and so on. */
const char *basis_name(enum basis basis);
const char *basis_phrase(enum basis basis);

struct comparison_options {
	struct grouping grouping; /* of class, caller, stack, type, comm, holder and host */
	enum basis basis;
	const double *work; /* for BASIS_WORK, of each recording */
	struct thresholds thresholds;
	struct budget_results budgets; /* of the side after, for the views; borrowed */
	bool windows_differ; /* one is cut short, and the others could not be cut to match */
	bool stacks;	     /* fill in comparison.stacks */
};

struct side_totals {
	const struct recording *recordings;
	size_t first, count; /* in profile->recordings */
	uint64_t span_ns;    /* the mean of the recordings' */
	uint64_t contended, wait_total_ns;
	double wait_ns;	      /* the sum of the rows', on the basis */
	double hidden_ns;     /* the most that blind spots may have taken from a row, likewise */
	double hidden_max_ns; /* the longest wait that they may have taken */

	/* On the basis; NAN unless every recording has it. */
	double activity[ACTIVITY_KINDS];
};

/* A row in one recording. */
struct run_figures {
	uint32_t recording;
	double wait_ns; /* on the basis */
	uint64_t wait_total_ns, max_ns;
};

/* A row on one side. All are 0 where it had no waits. */
struct side_figures {
	double wait_ns, waits;				   /* on the basis */
	uint64_t wait_total_ns, contended, p99_ns, max_ns; /* of all its recordings together */
	double slice_ns[SLICES]; /* wait_ns, divided among equal slices of the recordings */

	/* The recordings in which it waited; side_runs gives all. */
	VEC(struct run_figures) seen;
};

struct caller_change {
	const char *caller; /* NULL if unknown */
	double wait_ns[SIDES];
};

/* The threads of one name that held a row's locks in one function. */
struct holder_change {
	const struct hold *hold; /* an example; its thread is NO_ID for time with no known holder */
	double wait_ns[SIDES];
	uint64_t max_ns[SIDES];
};

enum presence {
	PRESENT_IN_BOTH,
	PRESENT_NEW,
	PRESENT_VANISHED,
};

/* NULL for PRESENT_IN_BOTH. */
const char *presence_name(enum presence presence);

struct compared_row {
	const struct row *row; /* in comparison.joined, for its keys: see views/keys.h */
	const char *title;     /* its keys as one text, such as "mmap_lock / do_mmap" */
	struct side_figures sides[SIDES];
	enum presence presence;
	struct judgement judgement;

	/* Those that moved most in the row's own direction come first. */
	VEC(struct caller_change) callers;

	/* Of a row that is worse or an undecided rise, if one holder accounts for much of that. */
	bool has_culprit;
	struct holder_change culprit;
};

struct compared_stack {
	const char *class;
	const struct stack *stack; /* from the caller outwards; every frame has a function */
	double wait_ns[SIDES];
};

struct comparison {
	const struct summary *summary;
	const struct profile *profile; /* of both sides */
	struct comparison_options options;
	struct side_totals sides[SIDES];
	bool has_waits;		      /* false if only activity can be compared */
	enum method method;	      /* with --by host, that of the least recorded host */
	struct thresholds thresholds; /* for that method */

	VEC(struct compared_row) rows;	   /* largest change first */
	size_t worse, better;		   /* how many of them */
	size_t undecided;		   /* how many have an undecided_rise */
	VEC(struct compared_stack) stacks; /* most wait first */
	struct notes warnings;		   /* of what makes the sides hard to compare */

	/* Private. */
	struct rows joined;
	struct pool pool;
};

/*
 * Compares the first `before` recordings of a classified and filtered summary with the others, and
 * borrows it. It rewrites the summary's stacks to what is the same in every build.
 */
void comparison_make(struct comparison *comparison, struct summary *summary, size_t before,
		     const struct comparison_options *options);
void comparison_fini(struct comparison *comparison);

/* The row in each recording of a side that it could have waited in, in their order; for free(). */
struct run_figures *side_runs(const struct comparison *comparison, const struct compared_row *row,
			      enum side side, size_t *count);

/* What a recording's times are divided by, to give a rate per second. */
double recording_seconds(const struct recording_totals *totals);

/* "gc in do_mmap", "gc (by handoff) in do_mmap" or "(hand-over)"; for free(). */
char *holder_title(const struct profile *profile, const struct hold *hold);

/* After less before, on the basis. */
static inline double row_change_ns(const struct compared_row *row)
{
	return row->sides[AFTER].wait_ns - row->sides[BEFORE].wait_ns;
}

#endif
