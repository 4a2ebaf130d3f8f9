/*
 * Adds up a profile's selected, completed waits into the rows of a table, by keys such as those of
 * --by.
 */
#ifndef ANALYZER_QUERY_ROWS_H
#define ANALYZER_QUERY_ROWS_H

#include "analyzer/model/profile.h"

enum dimension {
	BY_LOCK,
	BY_CLASS,
	BY_CALLER,
	BY_STACK,
	BY_TYPE,
	BY_THREAD,
	BY_PROCESS,
	BY_COMM,
	BY_CPU,
	BY_CGROUP,
	BY_HOLDER,
	BY_HOST,
	BY_ROLE,
	BY_TIME, /* needs query.bucket_ns; as the first key, it puts the rows in time order */

	/* For views; --by does not offer these. */
	BY_HOLDER_STACK,
	BY_CALL_SITE, /* the caller, and the place in it */
	BY_TID,	      /* the number alone, as perf goes by it */
	BY_HOLDER_TID,
	BY_HOLDER_COMM, /* as BY_HOLDER, with the threads of one name together */
	DIMENSION_COUNT,
};

/* In the order of enum dimension, and NULL-ended. */
extern const char *const dimension_names[];

struct grouping {
	enum dimension order[DIMENSION_COUNT];
	size_t count;
};

#define GROUP_BY(dimension) (&(const struct grouping){ { dimension }, 1 })

bool grouping_has(const struct grouping *grouping, enum dimension dimension);
bool grouping_has_holders(const struct grouping *grouping);
void grouping_add(struct grouping *grouping, enum dimension dimension);

struct query;

/* Asks the query for what rows of this grouping need. */
void query_for_grouping(struct query *query, const struct grouping *grouping);

/* A group, or with holders in the grouping, one hold of it. */
struct member {
	uint32_t group;
	uint32_t hold; /* or NO_ID */
	uint32_t next; /* of the same row, or NO_ID */
};

struct row {
	struct wait_stats stats;
	uint64_t nested_ns; /* of the total, inside another wait of the same task */
	uint64_t shared_ns; /* of the total, behind readers; only for rows by holder */

	/* A member from which the row's keys can be read: that of the latest thread name. */
	struct member example;
	uint32_t first_member;
	uint32_t locks; /* how many, each with its parts; set only by rows_build with BY_CLASS */
};

struct rows {
	const struct profile *profile;
	struct grouping grouping;
	VEC(struct row) all; /* most wait first */
	VEC(struct member) members;
	uint64_t total_ns, nested_ns; /* of all the rows */
};

/* Borrows the profile. An empty grouping gives one row of everything, if there is anything. */
void rows_build(struct rows *rows, const struct profile *profile, const struct grouping *grouping);

/* Divides one row further. It takes time for that row's members only. */
void rows_divide(struct rows *parts, const struct rows *rows, const struct row *row,
		 const struct grouping *grouping);
void rows_fini(struct rows *rows);

/*
 * In rows by class, a wait for the spinlock inside a lock is a step of a wait for that lock. It
 * adds its time to the row, but not to the count or the percentiles, unless the row has no other
 * waits.
 */
bool rows_take_as_step(const struct rows *rows, const struct wait_group *group);

static inline const struct wait_group *row_group(const struct rows *rows, const struct row *row)
{
	return &rows->profile->groups.items[row->example.group];
}

static inline const struct lock *row_lock(const struct rows *rows, const struct row *row)
{
	return &rows->profile->locks.items[row_group(rows, row)->key.lock];
}

static inline const struct stack *row_stack(const struct rows *rows, const struct row *row)
{
	return &rows->profile->stacks.items[row_group(rows, row)->key.stack];
}

static inline const struct thread *row_thread(const struct rows *rows, const struct row *row)
{
	return &rows->profile->threads.items[row_group(rows, row)->key.thread];
}

/* The holder's stack if the rows are by holder, and else the waiter's. */
const struct stack *row_subject_stack(const struct rows *rows, const struct row *row);

/* The frame of a stack's caller, or NULL. */
const struct frame *stack_call_site(const struct profile *profile, const struct stack *stack);

/* Never NULL: time with no known holder has a hold with no thread. */
const struct hold *row_hold(const struct rows *rows, const struct row *row);

/* Whether it is ranked after the others, since its waiters may be idle. */
bool row_is_kept_apart(const struct rows *rows, const struct row *row);

static inline bool row_is_behind_readers(const struct row *row)
{
	return row->shared_ns > row->stats.total_ns / 2;
}

#endif
