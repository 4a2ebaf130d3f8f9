/* Shorthand for stories about holders. Each task is a process of its own, on a CPU of its own. */
#ifndef TESTS_SCENARIO_BLAME_STORY_H
#define TESTS_SCENARIO_BLAME_STORY_H

#include "tests/support/scenario.h"
#include "tests/support/test.h"

enum {
	ANN = 101,
	BOB,
	CAT,
	DAN,
	EVE
};

static inline struct scenario *as(struct scenario *s, int32_t tid)
{
	as_task(s, tid, tid);
	on_cpu(s, (uint32_t)tid % 100 % 8);
	return s;
}

static inline void asks(struct scenario *s, int32_t tid, uint64_t time, uint64_t lock,
			unsigned flags)
{
	in_stack(s, flags & F_MUTEX  ? "__mutex_lock ask"
		    : flags & F_SPIN ? "queued_spin_lock_slowpath ask"
				     : "rwsem_down_write_slowpath ask");
	emit_begin(as(s, tid), time, lock, flags);
}

static inline void takes(struct scenario *s, int32_t tid, uint64_t time, uint64_t lock)
{
	emit_end(as(s, tid), time, lock);
}

static inline void releases(struct scenario *s, int32_t tid, uint64_t time, uint64_t lock,
			    const char *stack)
{
	in_stack(s, stack);
	emit_release(as(s, tid), time, lock);
}

static inline void switches(struct scenario *s, int32_t tid, uint64_t time, enum switch_kind kind)
{
	emit_switch(as(s, tid), time, kind);
}

static inline void wakes(struct scenario *s, int32_t waker, uint64_t time, int32_t tid,
			 const char *stack)
{
	in_stack(s, stack);
	emit_sched_waking(as(s, waker), time, tid, "waiter");
}

#define WAKE "try_to_wake_up wake_up_q rwsem_wake up_write work"

#define UNLOCK "__mutex_unlock_slowpath work"

#endif
