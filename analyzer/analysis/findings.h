/*
 * Chooses the findings that open a report: the costliest contention in a profile, each with the
 * pattern that explains it, such as a long hold or a preempted holder. A pattern needs evidence for
 * at least half of a lock's wait time. With less, the finding says that the cause is unknown.
 */
#ifndef ANALYZER_ANALYSIS_FINDINGS_H
#define ANALYZER_ANALYSIS_FINDINGS_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/query/impact.h"

#define LONG_HOLD_NS NS_PER_MS
#define FINDINGS_MAX 3

enum pattern {
	PATTERN_UNEXPLAINED,
	PATTERN_NEGLIGIBLE, /* all the contention together; the row is the largest */
	PATTERN_HANG,
	PATTERN_DEADLOCK,
	PATTERN_LONG_HOLDER,
	PATTERN_PREEMPTED_HOLDER,
	PATTERN_SHORT_HOLDS,
	PATTERN_SLOW_SCHEDULER, /* these three are slow hand-overs */
	PATTERN_SLOW_HYPERVISOR,
	PATTERN_SLOW_HANDOVER,
	PATTERN_UNRECORDED,
	PATTERN_TRACER, /* the spins were over before their events were written */
	PATTERN_RECORDER_LOCK,
};

/* The holders of one name, in one function. */
struct named_holder {
	const struct hold *hold; /* with their most costly stack; NULL if there is none to name */
	double share;		 /* of the row's time */
	uint64_t longest_ns, mean_ns; /* that one wait spent behind one of them */
	bool is_many;		      /* threads */
};

struct finding {
	enum pattern pattern;
	bool is_one_lock; /* `lock` has nearly all of the time */
	uint64_t cost_ns;
	const struct row *row;	 /* by class; NULL for a hang */
	const struct wait *wait; /* for a hang */
	const struct lock *lock; /* that has most of the time */
	struct impact impact;

	double share;		     /* of the row's time that the pattern explains */
	struct named_holder largest; /* has the most time, if that is a twentieth or more */
	struct named_holder
		longest; /* another, if it kept one waiter much longer than the rest did */
	struct named_holder
		slow; /* another, whose holds are long as a rule where largest's are not */
	const struct etm_span *ran; /* by `largest` in its longest wait; NULL if not traced */
};

struct findings {
	const struct profile *profile;
	struct impact impact;		    /* of all */
	uint64_t longest_ns;		    /* of any contended wait */
	uint64_t untraced_ns;		    /* asleep for locks that have no tracepoint */
	struct finding items[FINDINGS_MAX]; /* most costly first */
	size_t count;
	struct rows rows;
};

/* `analysis` is NULL for a summary. Both are borrowed. */
void findings_make(struct findings *findings, const struct profile *profile,
		   const struct analysis *analysis);
void findings_fini(struct findings *findings);

#endif
