/* The tracepoints and side records that most stories need. */
#include "tests/support/writer/story.h"

#include <sys/mman.h>
#include <time.h>

#define FEATURE_CLOCK_DATA 29
#define DEFAULT_PRIORITY 120

void declare_lock_events(struct scenario *s)
{
	declare_tracepoint(s, "lock:contention_begin", "void * lock_addr; unsigned int flags",
			   "\"%p (flags=%s)\", REC->lock_addr, __print_flags(REC->flags, \"|\", "
			   "{ (1U << 0), \"SPIN\" }, { (1U << 1), \"READ\" }, "
			   "{ (1U << 2), \"WRITE\" }, { (1U << 3), \"RT\" }, "
			   "{ (1U << 4), \"PERCPU\" }, { (1U << 5), \"MUTEX\" })");
	declare_tracepoint(s, "lock:contention_end", "void * lock_addr; int ret",
			   "\"%p (ret=%d)\", REC->lock_addr, REC->ret");
}

void emit_begin(struct scenario *s, uint64_t time, uint64_t lock, unsigned flags)
{
	declare_lock_events(s);
	emit_sample(s, time, "lock:contention_begin");
	set_field(s, "lock_addr", lock);
	set_field(s, "flags", flags);
}

void emit_end_ret(struct scenario *s, uint64_t time, uint64_t lock, int ret)
{
	declare_lock_events(s);
	emit_sample(s, time, "lock:contention_end");
	set_field(s, "lock_addr", lock);
	set_field(s, "ret", ret);
}

void emit_end(struct scenario *s, uint64_t time, uint64_t lock)
{
	emit_end_ret(s, time, lock, 0);
}

void emit_wait(struct scenario *s, uint64_t begin, uint64_t end, uint64_t lock, unsigned flags)
{
	emit_begin(s, begin, lock, flags);
	emit_end(s, end, lock);
}

void emit_release(struct scenario *s, uint64_t time, uint64_t lock)
{
	declare_tracepoint(s, "lock:contended_release", "void * lock_addr",
			   "\"%p\", REC->lock_addr");
	emit_sample(s, time, "lock:contended_release");
	set_field(s, "lock_addr", lock);
}

void emit_sched_switch(struct scenario *s, uint64_t time, const char *comm, long state,
		       int32_t next_tid, const char *next_comm)
{
	declare_tracepoint(s, "sched:sched_switch",
			   "char prev_comm[16]; pid_t prev_pid; int prev_prio; long prev_state; "
			   "char next_comm[16]; pid_t next_pid; int next_prio",
			   NULL);
	emit_sample(s, time, "sched:sched_switch");
	set_text(s, "prev_comm", comm);
	set_field(s, "prev_pid", s->story->now.tid);
	set_field(s, "prev_prio", DEFAULT_PRIORITY);
	set_field(s, "prev_state", state);
	set_text(s, "next_comm", next_comm);
	set_field(s, "next_pid", next_tid);
	set_field(s, "next_prio", DEFAULT_PRIORITY);
}

void emit_sched_waking(struct scenario *s, uint64_t time, int32_t tid, const char *comm)
{
	declare_tracepoint(s, "sched:sched_waking",
			   "char comm[16]; pid_t pid; int prio; int target_cpu", NULL);
	emit_sample(s, time, "sched:sched_waking");
	set_text(s, "comm", comm);
	set_field(s, "pid", tid);
	set_field(s, "prio", DEFAULT_PRIORITY);
}

static void emit_name(struct scenario *s, uint64_t time, uint16_t misc, const char *comm)
{
	emit_record(s, time, PERF_RECORD_COMM, misc);
	put_u32(s, s->story->now.pid);
	put_u32(s, s->story->now.tid);
	put_text(s, comm);
}

void emit_comm(struct scenario *s, uint64_t time, const char *comm)
{
	emit_name(s, time, 0, comm);
}

void emit_exec(struct scenario *s, uint64_t time, const char *comm)
{
	emit_name(s, time, PERF_RECORD_MISC_COMM_EXEC, comm);
}

void emit_fork(struct scenario *s, uint64_t time, int32_t child_pid, int32_t child_tid)
{
	emit_record(s, time, PERF_RECORD_FORK, 0);
	put_u32(s, child_pid);
	put_u32(s, s->story->now.pid);
	put_u32(s, child_tid);
	put_u32(s, s->story->now.tid);
	put_u64(s, time);
}

void emit_exit(struct scenario *s, uint64_t time)
{
	const int32_t parent = 1;

	emit_record(s, time, PERF_RECORD_EXIT, 0);
	put_u32(s, s->story->now.pid);
	put_u32(s, parent);
	put_u32(s, s->story->now.tid);
	put_u32(s, parent);
	put_u64(s, time);
}

void emit_lost(struct scenario *s, uint64_t time, uint64_t count)
{
	emit_record(s, time, PERF_RECORD_LOST, 0);
	put_u64(s, 0); /* an event's id, which only says who wrote next */
	put_u64(s, count);
}

void emit_cgroup(struct scenario *s, uint64_t time, uint64_t id, const char *path)
{
	emit_record(s, time, PERF_RECORD_CGROUP, 0);
	put_u64(s, id);
	put_text(s, path);
}

void emit_deferred(struct scenario *s, uint64_t time, uint64_t cookie, const char *frames)
{
	struct stack stack = parse_stack(s, frames);
	uint32_t depth = stack.kernel_depth + stack.user_depth;

	emit_record(s, time, RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER);
	put_u64(s, cookie);
	put_u64(s, depth);
	for (uint32_t i = 0; i < depth; i++)
		put_address(s, stack.frames[i]);
}

/* These 24 bytes hold a device and an inode when there is no build id. */
static void put_build_id(struct scenario *s, const char *hex)
{
	uint8_t field[24] = { 0 };

	for (; hex && hex[0] && hex[1] && field[0] < 20; hex += 2)
		field[4 + field[0]++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	put_bytes(s, field, sizeof(field));
}

void emit_mmap(struct scenario *s, uint64_t time, struct scenario_map map)
{
	emit_record(s, time, PERF_RECORD_MMAP2,
		    (map.kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			    (map.data ? PERF_RECORD_MISC_MMAP_DATA : 0) |
			    (map.build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
	put_u32(s, map.kernel ? -1 : s->story->now.pid);
	put_u32(s, map.kernel ? 0 : s->story->now.tid);
	put_address(s, map.start);
	put_u64(s, map.length);
	put_address(s, map.page_offset);
	put_build_id(s, map.build_id);
	put_u32(s, PROT_READ | (map.data ? PROT_WRITE : PROT_EXEC));
	put_u32(s, MAP_PRIVATE);
	put_text(s, map.path);
}

static void emit_any_switch(struct scenario *s, uint64_t time, uint32_t type, enum switch_kind kind)
{
	emit_record(s, time, type,
		    (kind != SWITCH_IN ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
			    (kind == SWITCH_PREEMPTED ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0));
	s->story->has_switches = true;
}

void emit_switch(struct scenario *s, uint64_t time, enum switch_kind kind)
{
	emit_any_switch(s, time, PERF_RECORD_SWITCH, kind);
}

void emit_cpu_switch(struct scenario *s, uint64_t time, enum switch_kind kind, int32_t other_pid,
		     int32_t other_tid)
{
	emit_any_switch(s, time, PERF_RECORD_SWITCH_CPU_WIDE, kind);
	put_u32(s, other_pid);
	put_u32(s, other_tid);
}

void switch_to(struct scenario *s, uint64_t time, int32_t pid, int32_t tid)
{
	struct actor previous = s->story->now;

	emit_cpu_switch(s, time, SWITCH_OUT, pid, tid);
	as_task(s, pid, tid);
	emit_cpu_switch(s, time, SWITCH_IN, previous.pid, previous.tid);
}

void emit_round(struct scenario *s)
{
	emit_record(s, 0, RECORD_FINISHED_ROUND, 0);
}

void set_wall_clock(struct scenario *s, uint64_t wall_ns, uint64_t capture_ns)
{
	emit_feature(s, FEATURE_CLOCK_DATA);
	put_u32(s, 1);
	put_u32(s, CLOCK_MONOTONIC);
	put_u64(s, wall_ns);
	put_u64(s, capture_ns);
	s->story->has_clock = true;
}
