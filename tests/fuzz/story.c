#include "tests/fuzz/targets.h"

#define START NS_PER_S
#define PROGRAM 0x400000
#define USER_LOCK (PROGRAM + 0x2040)

static void set_the_scene(struct scenario *s)
{
	set_wall_clock(s, 1700000000 * NS_PER_S, START);
	emit_cgroup(s, 0, 7, "/app");
	in_cgroup(s, 7);
	emit_comm(s, 0, "parent");
	emit_mmap(s, 0,
		  (struct scenario_map){ PROGRAM, 0x1000, .path = "/app", .build_id = "0123abcd" });
	name_address(s, "main", PROGRAM + 0x100);
	emit_fork(s, START, 100, 101);
	emit_fork(s, START + 10, 200, 200);
}

/* Thread 101 sleeps on a mutex that 100 holds, and spins on its wait_lock on the way. */
static void hand_over_a_mutex(struct scenario *s, uint64_t at)
{
	on_cpu(s, 1);
	as_task(s, 100, 101);
	in_stack(s, "__mutex_lock pipe_write vfs_write do_syscall_64 | main");
	emit_begin(s, at, LOCK_A, F_SPIN | F_MUTEX);
	emit_wait(s, at + 10, at + 20, LOCK_A + 8, F_SPIN);
	emit_begin(s, at + 30, LOCK_A, F_MUTEX);
	emit_sched_switch(s, at + 40, "parent", 2, 0, "swapper/1");
	switch_to(s, at + 41, 0, 0);
	on_cpu(s, 0);
	as_task(s, 100, 100);
	in_stack(s, "__mutex_unlock_slowpath pipe_read vfs_read");
	emit_release(s, at + 100, LOCK_A);
	emit_sched_waking(s, at + 110, 101, "parent");
	on_cpu(s, 1);
	as_task(s, 0, 0);
	switch_to(s, at + 150, 100, 101);
	emit_end(s, at + 200, LOCK_A);
}

static void wait_on_a_futex(struct scenario *s, uint64_t at)
{
	declare_tracepoint(s, "syscalls:sys_enter_futex",
			   "int __syscall_nr; u32 * uaddr; long op; long val; void * utime; "
			   "u32 * uaddr2; long val3",
			   NULL);
	declare_tracepoint(s, "syscalls:sys_exit_futex", "int __syscall_nr; long ret", NULL);
	in_stack(s, "| main");
	emit_sample(s, at, "syscalls:sys_enter_futex");
	set_field(s, "uaddr", USER_LOCK);
	set_field(s, "op", 128); /* FUTEX_WAIT_PRIVATE */
	set_field(s, "val", 2);
	emit_sample(s, at + 90, "syscalls:sys_exit_futex");
}

static void end_badly(struct scenario *s, uint64_t at)
{
	on_cpu(s, 2);
	as_task(s, 200, 200);
	emit_exec(s, at, "child");
	in_stack(s, "queued_write_lock_slowpath copy_process");
	emit_wait(s, at + 10, at + 50, kernel_object(s, "tasklist_lock", 8), F_SPIN | F_WRITE);
	in_stack(s, "rwsem_down_read_slowpath down_read do_user_addr_fault | main");
	defer_user_stack(s, 9);
	emit_begin(s, at + 100, LOCK_B, F_READ);
	emit_end_ret(s, at + 150, LOCK_B, -4);
	emit_deferred(s, at + 160, 9, "main");
	defer_user_stack(s, 0);
	emit_begin(s, at + 200, LOCK_B, F_WRITE);
	emit_lost(s, at + 210, 3);
	emit_end(s, at + 220, LOCK_B);
	emit_begin(s, at + 300, LOCK_C, F_RT);
	emit_exit(s, at + 400);
}

struct scenario *fuzz_story(const struct layout *layout)
{
	struct scenario *s = scenario_new(layout);

	set_the_scene(s);
	hand_over_a_mutex(s, START + 1000);
	emit_round(s);
	wait_on_a_futex(s, START + 2000);
	end_badly(s, START + 3000);
	return s;
}
