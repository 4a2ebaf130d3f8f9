/*
 * A profile is the result of reading one or more recordings: their waits added up in groups, with
 * the locks, threads and named stacks that the groups refer to. It needs neither the capture nor
 * its symbols, so a saved summary also loads into a profile.
 *
 * Its tables refer to each other by index. Every string is interned in `strings`, so equal strings
 * are equal pointers. A zeroed profile is empty.
 */
#ifndef ANALYZER_MODEL_PROFILE_H
#define ANALYZER_MODEL_PROFILE_H

#include "analyzer/model/blind_spot.h"
#include "analyzer/model/frame.h"
#include "analyzer/model/futex_role.h"
#include "analyzer/model/lock_name.h"
#include "analyzer/model/owner_counts.h"
#include "analyzer/model/stats.h"
#include "analyzer/model/threads.h"

/* Which of the waits for a spinlock reach the tracepoint. */
enum spinlock_tracing {
	SPINLOCKS_UNKNOWN,
	SPINLOCKS_ALL,
	SPINLOCKS_QUEUED, /* all but the first waiter's */
	SPINLOCKS_NONE,
};

struct recording {
	const char *name;				 /* of its file */
	const char *host, *kernel, *arch, *command_line; /* each NULL if unknown */
	const char *events;				 /* their names, sorted, between spaces */
	const char *workload; /* the end of the command line, which perf ran; or NULL */
	uint32_t cpus;	      /* online; 0 if unknown */
	uint64_t first_ns, last_ns;
	uint64_t first_id;    /* of its events: the same in all files of one run; 0 if unknown */
	uint64_t cpu_ns;      /* of the recorded CPUs, or what the recorded tasks used of it; 0 if
				 unknown */
	uint64_t selected_ns; /* of its duration, by --time; 0 in a summary, which is whole */
	uint64_t samples, lost;
	bool damaged, has_kernel_symbols;
	bool is_system_wide, is_per_task; /* neither if that is unknown */
	struct wait_counts waits;
	struct blind_totals blind_spots;
	enum spinlock_tracing spinlocks; /* set by profile_judge_spinlocks */
};

/* The time for which it was recording. */
static inline uint64_t recording_duration_ns(const struct recording *recording)
{
	return elapsed(recording->blind_spots.hidden_ns[BLIND_PAUSED],
		       elapsed(recording->first_ns, recording->last_ns));
}

/* Whether --strict refuses it. */
static inline bool recording_is_flawed(const struct recording *recording)
{
	return recording->damaged || recording->lost || blind_totals_any(&recording->blind_spots);
}

struct stack {
	uint32_t first, depth; /* in profile.stack_frames, innermost first */

	/* Set by naming: the function that asked for the lock, without suffixes, and its depth. */
	const char *caller; /* NULL if unknown */
	uint32_t caller_depth;
};

struct lock {
	uint64_t address;
	uint32_t recording;
	uint32_t process; /* whose address it is, for a user-space lock; NO_ID in the kernel */
	enum lock_type
		type; /* of most of its wait time; a sleeping type goes before its wait_lock */
	struct lock_facts facts;
	struct lock_name name;
};

/* The waits that are alike in all that a row or a filter can ask about. */
struct wait_group {
	struct group_key {
		_Alignas(uint64_t) uint32_t lock; /* which has the key hashed in long words */
		uint32_t outer_lock, stack, thread, cgroup;
		int32_t cpu;		   /* CPU_UNKNOWN unless the query splits CPUs */
		uint8_t type, mode, state; /* enum lock_type, lock_mode and wait_state */
		uint8_t passed; /* the filters on time, CPU and length, which act in the pass */
		uint32_t flags;
		uint32_t partly_seen; /* 1 if some other CPU had a blind spot meanwhile */
		uint32_t slept;	      /* 1 unless they only spun; a summary does not keep this */
	} key;
	struct wait_stats stats;
	uint64_t first_ns, last_ns; /* the first begin and the last end */
	int32_t only_cpu;	    /* where all its waits began; CPU_UNKNOWN if they differ */
	uint32_t first_hold;	    /* or NO_ID */

	/* Unless the query tells threads apart, key.thread is the first of several with one name.
	 */
	bool has_many_processes;

	/* Groups that nothing asks to tell apart by holder share their holds; the first has them.
	 */
	bool shares_holds;
	uint32_t hold_group; /* that first group, if it shares them */

	bool selected;	/* by every filter. Naming uses all groups; rows only these. */
	bool set_aside; /* it passes the filters, but is idle, and so is not selected */
};

/* Only these make a row's figures. */
static inline bool group_counts(const struct wait_group *group)
{
	return group->selected && group->key.state == WAIT_COMPLETED;
}

/*
 * Whether the waits of a group are counted for each process, to tell whose lock it is. Spinlocks
 * have most of the waits and few have an owner, so for them a call site has one process or none.
 */
static inline bool counts_owners(const struct group_key *key)
{
	return key->type != LOCK_SPINLOCK && key->type != LOCK_RWLOCK;
}

enum holder_evidence {
	HOLDER_UNKNOWN,
	HOLDER_RELEASE,
	HOLDER_WAKEUP,
	HOLDER_HANDOFF,

	/* These explain time that has no holder to name. */
	HOLDER_HANDOVER,   /* the lock had been let go, and its next owner had yet to resume */
	HOLDER_UNRECORDED, /* the task that let go was not recorded */
	HOLDER_EVIDENCE_KINDS
};

/* The first is NULL unless a holder is named, and the second unless it is one of the last two. */
const char *holder_evidence_name(enum holder_evidence evidence);
const char *holder_cause_name(enum holder_evidence evidence);

/* What stands in a table in place of a holder: "(hand-over)", "(not recorded)" or "(unexplained)".
 */
const char *holder_cause_label(enum holder_evidence evidence);

/*
 * The part of a group's time that was spent behind one holder. If a group has any holds, their
 * totals add up to its own and those that share them; the rest of its time is in holds with no
 * thread.
 */
struct hold {
	uint32_t thread, stack; /* NO_ID and EMPTY_STACK when unknown */
	enum holder_evidence evidence;
	bool shared;		 /* the holder was one of perhaps several readers */
	bool has_many_instances; /* with query.holders_by_name: `thread` is only the first */
	struct wait_stats stats; /* of each touched wait's part */
	uint32_t next;		 /* of the same group, or NO_ID */
};

/* A thread that has sleeping waits in a group, besides the group's own. */
struct group_waiter {
	uint32_t group, instance;
};

/* What a holder did, by a CPU sample or the stack at which it slept, while others waited. */
struct hold_sample {
	uint64_t time_ns, ns; /* the second is how much of the hold it stands for */
	uint32_t lock, thread, stack;
	bool asleep;
};

struct profile {
	struct interner strings;
	VEC(struct recording) recordings;
	VEC(struct frame) frames;
	VEC(uint32_t) stack_frames; /* indexes in `frames` */
	VEC(struct stack) stacks;   /* EMPTY_STACK is always there */
	VEC(struct thread) threads;
	VEC(struct process) processes;
	VEC(const char *) cgroups; /* paths */
	VEC(struct lock) locks;
	VEC(struct wait_group) groups;
	uint64_t bucket_ns; /* if not 0, a group's waits all began in one stretch of this length */
	struct owner_counts *owner_counts; /* NULL if no group has many processes */
	VEC(struct hold) holds;
	VEC(struct group_waiter) waiters;
	VEC(struct hold_sample) hold_samples; /* a summary does not keep these */
	VEC(struct wait) open_waits;	      /* longest first */
	struct blind_spot_list blind_spots; /* of one capture; a summary keeps only their totals */
	const char *filters;	      /* the options that selected its groups, as typed; or NULL */
	bool ignores_kernel_versions; /* when its locks are named */
	bool ranks_contention; /* idle groups are set aside, and locks of unknown role come last */
};

void profile_fini(struct profile *profile);

/* Links a hold to its group, and takes over its histogram. */
void profile_add_hold(struct profile *profile, uint32_t group, struct hold hold);

static inline const struct frame *stack_frame(const struct profile *profile,
					      const struct stack *stack, size_t depth)
{
	return &profile->frames.items[profile->stack_frames.items[stack->first + depth]];
}

/* The start of its time bucket, in a profile that has them. */
static inline uint64_t group_bucket_ns(const struct profile *profile,
				       const struct wait_group *group)
{
	return group->first_ns - group->first_ns % profile->bucket_ns;
}

/* That of the group's first thread, or NO_ID. */
static inline uint32_t group_process(const struct profile *profile, const struct wait_group *group)
{
	return group->key.thread == NO_ID ? NO_ID
					  : profile->threads.items[group->key.thread].process;
}

/* Never NULL: for time with no known holder, a thread of which nothing is known. */
const struct thread *hold_thread(const struct profile *profile, const struct hold *hold);

/* Sets the caller of every stack. */
void profile_find_callers(struct profile *profile);

/* Shows `visit` the waits of each known process in the groups for which counts_owners holds. */
void profile_visit_owners(const struct profile *profile,
			  void (*visit)(void *context, const struct owner_count *count),
			  void *context);

/* Sets each lock's type from its groups. */
void profile_type_locks(struct profile *profile);

/* The sum of the recordings' counts. */
struct wait_counts profile_wait_counts(const struct profile *profile);

#endif
