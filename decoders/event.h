/*
 * Defines struct event, the 32-byte decoded form of a lock event, a context switch or a wake-up.
 * Such records make up nearly all of a capture. The reader sorts events by time, and the pass feeds
 * them to the modules. A record of any other kind is passed on whole, undecoded.
 */
#ifndef DECODERS_EVENT_H
#define DECODERS_EVENT_H

#include "formats/perf/records/record.h"

enum event_kind {
	EVENT_RECORD = PERF_ITEM_RECORD,
	EVENT_GAP = PERF_ITEM_GAP, /* a struct perf_gap */
	EVENT_UNREADABLE,	   /* a sample that is too short for its format */
	EVENT_LOCK_BEGIN,
	EVENT_LOCK_END,
	EVENT_LOCK_RELEASE,
	EVENT_SWITCH_IN, /* a switch record that the next task wrote, just after the switch */
	EVENT_SWITCH_OUT,
	EVENT_SCHED_SWITCH,
	EVENT_WAKING,
	EVENT_WAKEUP,
	EVENT_WAKEUP_NEW,
	EVENT_MM_LOCKING, /* a task is about to take an mmap_lock */
	EVENT_MM_LOCKED,
	EVENT_KINDS
};

/* The flags of an event. */
enum {
	/* Lock events: the task is outside the recorder's PID namespace, and `tid` is the kernel's.
	 */
	EVENT_HIDDEN_TASK = 1 << 0,

	/* Switches. */
	EVENT_PREEMPTED = 1 << 1, /* the task that leaves could have run on */
	EVENT_HAS_OTHER = 1 << 2, /* a per-task record knows only its own task */

	/* Scheduler tracepoints: the payload gives the writer another tid than the record does. */
	EVENT_OTHER_TID = 1 << 3,
	EVENT_OTHER_NAMESPACE = 1 << 4, /* and the record's is that of a living task */
	EVENT_IN_INTERRUPT = 1 << 5,
	EVENT_HAS_ORIGIN = 1 << 6, /* a sched_switch has that in place of `name` */
};

/* It has the layout of a struct perf_item. Names and origins are ids in struct event_decoder. */
struct __attribute__((may_alias)) event {
	uint64_t time_ns;
	uint8_t kind, flags;
	int16_t cpu;
	int32_t pid, tid; /* of the task that wrote it; in a sched_switch, of the one that leaves */
	union {
		uint32_t origin; /* a begin, a release or a waking; NO_ID if it was not asked for */
		int32_t ret;	 /* an end */
		uint32_t name;	 /* a sched_switch: of the task that leaves; NO_ID if it has none */
	};
	union {
		uint64_t address; /* of a lock or an mm_struct */

		/* The other task of a switch, or the task that is woken. */
		struct {
			int32_t other_tid;
			union {
				int32_t other_pid;   /* in a switch record */
				uint32_t other_name; /* in a tracepoint */
			};
		};
	};
};

_Static_assert(sizeof(struct event) == sizeof(struct perf_item) &&
		       offsetof(struct event, kind) == offsetof(struct perf_item, kind) &&
		       offsetof(struct event, cpu) == offsetof(struct perf_item, cpu) &&
		       offsetof(struct event, tid) == offsetof(struct perf_item, tid),
	       "an event is an item");

/* Where a sample came from: the part of it that many samples have in common. */
struct origin {
	uint64_t cgroup;     /* its id; 0 if it was not recorded */
	int32_t descriptor;  /* of a sleeping begin, if it is wanted; see first_argument.h */
	uint32_t name;	     /* of the task that leaves in a sched_switch, or NO_ID */
	uint32_t lock_flags; /* of a begin */
	uint16_t kernel_depth, depth;
	uint64_t addresses[]; /* innermost first: the kernel's, then the user's */
};

#endif
