/*
 * Turns context switches into slices of CPU time and into thread states. A slice is published only
 * as far as the switches at both its ends confirm it. If they disagree about which thread ran,
 * records are missing, and the slice is cut short.
 */
#ifndef ANALYZER_MODULES_SCHEDULER_TIMELINE_H
#define ANALYZER_MODULES_SCHEDULER_TIMELINE_H

#include "analyzer/model/threads.h"
#include "analyzer/modules/scheduler/thread_states.h"

/* One thread's slice on one CPU. The idle task has slices too. */
struct cpu_slice {
	uint64_t start_ns, end_ns;
	int32_t cpu;	 /* CPU_UNKNOWN where a per-task recording has no CPU numbers */
	uint32_t thread; /* that was switched in, under the name that it had at the end */
	bool migrated;	 /* its last slice was on another CPU */
	enum slice_end {
		SLICE_SLEPT, /* or exited */
		SLICE_PREEMPTED,
		SLICE_LEFT, /* the idle task, or the records do not say why */
		SLICE_OPEN, /* it was running when the capture stopped */
		SLICE_CUT,  /* its end is missing; end_ns is the last sign of it, often start_ns */
	} end;

	/* A secondary thread that calls exec goes on under its leader's tid. NO_ID otherwise. */
	uint32_t became;
	uint64_t became_ns;
};

/* A thread leaves a CPU. */
struct departure {
	uint64_t time_ns;
	int32_t cpu;
	uint32_t thread, instance;
	bool preempted;
	const struct cpu_slice *slice;	  /* that ends here; NULL if its start is unknown */
	const struct thread_clock *clock; /* as of now; valid until the next one is read */
};

/* Each function may be NULL. */
struct context_listener {
	/*
	 * When a slice has ended, and so in time order for each CPU. A listener that has both
	 * functions is not told here of the slices that come with a departure.
	 */
	void (*slice)(void *context, const struct cpu_slice *slice);

	/* At every switch out. */
	void (*departure)(void *context, const struct departure *departure);
	void *context;
};

/* A slice that has not ended. */
struct open_slice {
	int32_t key;		/* in by_tid, the tid */
	struct cpu_slice slice; /* end_ns is the last sign of it */
	uint32_t holder;	/* slice.thread, or what that became */
	bool is_open;
};

/* Start one as { .threads = threads }. */
struct timeline {
	const struct threads *threads;
	struct thread_states states;
	VEC(struct context_listener) on_slice, on_other_slice, on_departure;
	uint32_t running; /* open slices */
	uint64_t run_ns;  /* of the slices that have ended */
	uint64_t gaps;	  /* where the thread that left was not the one that had arrived */
	VEC(struct open_slice) by_cpu;
	TABLE(struct open_slice) by_tid; /* where records have no CPU */
	TABLE(struct exited_leader) exited_leaders;
};

void timeline_fini(struct timeline *timeline);
void timeline_listen(struct timeline *timeline, struct context_listener listener);

/* A thread at a moment. Without a CPU, its slices are followed by its tid. */
struct sighting {
	uint32_t thread;
	int32_t cpu;
	uint64_t time_ns;
};

/* The thread on a CPU, or NO_ID. */
static inline uint32_t timeline_holder(const struct timeline *timeline, int32_t cpu)
{
	return (uint32_t)cpu < timeline->by_cpu.count && timeline->by_cpu.items[cpu].is_open
		       ? timeline->by_cpu.items[cpu].holder
		       : NO_ID;
}

/* The thread whose slice the sighting would belong to, which may have had another tid; or NO_ID. */
uint32_t timeline_continues(const struct timeline *timeline, struct sighting seen);

/* The thread is still running, perhaps under a new name. False unless it has the open slice. */
bool timeline_confirm(struct timeline *timeline, struct sighting seen);

/* Starts a slice, and cuts short the one that it displaces. */
void timeline_arrive(struct timeline *timeline, struct sighting seen);

/* `end` is SLICE_SLEPT, SLICE_PREEMPTED or SLICE_LEFT. Only a switch is told to `departure`. */
void timeline_depart(struct timeline *timeline, struct sighting seen, enum slice_end end,
		     bool is_switch);

/* For records with no CPU: a leader that is seen again after this is another thread. */
void timeline_exit(struct timeline *timeline, uint32_t id);

/* Cuts short the slices whose ends may lie in a gap that starts now. */
void timeline_lose(struct timeline *timeline, const struct perf_gap *gap);

/* Ends every slice: as open until `end_ns`, or as cut short if that is 0. */
void timeline_finish(struct timeline *timeline, uint64_t end_ns);

/* The rest is inline, as every switch goes through it. */

/* Private. */
static ALWAYS_INLINE void timeline_start_slice(struct timeline *timeline, struct open_slice *open,
					       struct sighting seen,
					       const struct instance_state *state)
{
	open->is_open = true;
	timeline->running++;
	open->holder = open->slice.thread = seen.thread;
	open->slice.start_ns = open->slice.end_ns = seen.time_ns;
	open->slice.cpu = seen.cpu;
	open->slice.became = NO_ID;

	/* It goes by the thread's last switch, as its samples may already be from here. */
	open->slice.migrated =
		(state->switched_cpu != seen.cpu + 1) & (state->switched_cpu > 0) & (seen.cpu >= 0);
}

/* Private. */
static ALWAYS_INLINE void timeline_end_slice(struct timeline *timeline, struct open_slice *open,
					     uint64_t end_ns, enum slice_end end)
{
	open->slice.end_ns = MAX(open->slice.end_ns, end_ns);
	open->slice.end = end;
	open->is_open = false;
	timeline->running--;
	timeline->run_ns += open->slice.end_ns - open->slice.start_ns;
	if (unlikely(timeline->on_slice.count))
		vec_each_const(listener, &timeline->on_slice)
			listener->slice(listener->context, &open->slice);
}

/* Private. */
static ALWAYS_INLINE void timeline_publish(const struct timeline *timeline,
					   const struct departure *left)
{
	vec_each_const(listener, &timeline->on_departure)
		listener->departure(listener->context, left);
}

static ALWAYS_INLINE enum thread_state state_after_slice(enum slice_end end)
{
	static const enum thread_state states[] = { [SLICE_SLEPT] = THREAD_ASLEEP,
						    [SLICE_PREEMPTED] = THREAD_PREEMPTED,
						    [SLICE_LEFT] = THREAD_UNKNOWN };

	return states[end];
}

/*
 * Nearly every switch is of a known thread, on a CPU that has had a slice, and after all gaps. For
 * those, the next two functions are a short way to timeline_arrive and timeline_depart. They take
 * the CPU's `open` slice from this one, and return false, having done nothing, in any other case.
 */
static ALWAYS_INLINE struct open_slice *timeline_usual_cpu(const struct timeline *timeline,
							   int32_t cpu, uint64_t time_ns)
{
	return likely((uint32_t)cpu < timeline->by_cpu.count) &&
			       likely(time_ns > timeline->states.any_gap_ns)
		       ? &timeline->by_cpu.items[cpu]
		       : NULL;
}

/* If the thread has the CPU already, this is only a sign of life. */
static ALWAYS_INLINE bool timeline_try_arrive(struct timeline *timeline, struct open_slice *open,
					      const struct recent_tid *who, int32_t cpu,
					      uint64_t time_ns)
{
	if (open->is_open) {
		if (unlikely(open->holder != who->id))
			return false;
		open->slice.end_ns = MAX(open->slice.end_ns, time_ns);
		return true;
	}

	struct instance_state *state = instance_state_if_sure(&timeline->states, who->instance);

	if (unlikely(!state))
		return false;
	timeline_start_slice(timeline, open, (struct sighting){ who->id, cpu, time_ns }, state);
	instance_switch(state, time_ns, false, THREAD_RUNNING, cpu);
	return true;
}

static ALWAYS_INLINE bool timeline_try_depart(struct timeline *timeline, struct open_slice *open,
					      const struct recent_tid *who, int32_t cpu,
					      uint64_t time_ns, enum slice_end end)
{
	struct instance_state *state = instance_state_if_sure(&timeline->states, who->instance);

	if (unlikely(!state) || unlikely(!open->is_open) || unlikely(open->holder != who->id))
		return false;

	struct departure left = {
		time_ns,      cpu,	    who->id, who->instance, end == SLICE_PREEMPTED,
		&open->slice, &state->clock
	};

	instance_switch(state, time_ns, true, state_after_slice(end), cpu);
	timeline_end_slice(timeline, open, time_ns, end);
	timeline_publish(timeline, &left);
	return true;
}

#endif
