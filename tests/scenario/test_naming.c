/* Names, classes, owners and parts, from stories. */
#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define SPINNING "queued_spin_lock_slowpath "
#define MAPPING "rwsem_down_write_slowpath down_write_killable vm_mmap_pgoff"

static uint64_t now = 1000;

static void waits(struct scenario *s, int count, uint64_t lock, unsigned flags, const char *stack)
{
	in_stack(s, stack);
	for (; count; count--, now += 100)
		emit_wait(s, now, now + 50, lock, flags);
}

static json_t *row_of(struct scenario *s, uint64_t lock)
{
	json_t *report = plockan_json("report %s", scenario_save(s));

	return row_where(report, "rows", "address", "%s", address_text(s, lock));
}

static json_t *expect_name(struct scenario *s, uint64_t lock, const char *name, const char *class)
{
	json_t *row = row_of(s, lock);

	if (name)
		assert_string_equal(text_at(row, "name"), name);
	else
		assert_true(null_at(row, "name") && null_at(row, "name_evidence"));
	assert_string_equal(text_at(row, "class"), class);
	return row;
}

static const char *only_caller(struct scenario *s)
{
	json_t *report = plockan_json("report --by caller %s", scenario_save(s));

	return null_at(report, "rows[0].caller") ? "(null)" : text_at(report, "rows[0].caller");
}

static void the_caller_is_past_the_primitives(void **state)
{
	waits(*state, 1, LOCK_A, F_SPIN,
	      "__traceiter_contention_begin " SPINNING "_raw_spin_lock foo.isra.0 do_syscall_64");
	assert_string_equal(only_caller(*state), "foo");
}

static void interrupted_code_is_not_the_caller(void **state)
{
	waits(*state, 1, LOCK_A, F_SPIN, SPINNING "sysvec_foo asm_sysvec_foo get_signal");
	assert_string_equal(only_caller(*state), "sysvec_foo");
	expect_name(*state, LOCK_A, NULL, "spinlock in sysvec_foo");
}

static void a_frame_without_a_symbol_is_not_passed_over(void **state)
{
	waits(*state, 1, LOCK_A, F_WRITE, "down_write 0xffffffffc0001234 vm_mmap_pgoff");
	assert_string_equal(only_caller(*state), "(null)");
	expect_name(*state, LOCK_A, NULL, "unnamed rwsem");
}

static void mmap_lock_belongs_to_the_process_that_maps(void **state)
{
	struct scenario *s = *state;

	waits(s, 1, LOCK_A, F_WRITE, MAPPING);
	as_task(s, 200, 200);
	waits(s, 5, LOCK_A, F_READ, "down_read_killable __access_remote_vm");
	waits(s, 5, LOCK_B, F_READ, "down_read_killable __access_remote_vm");

	json_t *row = expect_name(s, LOCK_A, "mmap_lock", "mmap_lock");

	assert_int_equal(int_at(row, "owner_pid"), 100);
	assert_string_equal(text_at(row, "name_evidence"), "stack");
	assert_true(null_at(expect_name(s, LOCK_B, "mmap_lock", "mmap_lock"), "owner_pid"));
}

static void an_address_space_that_changes_hands_has_no_owner(void **state)
{
	waits(*state, 9, LOCK_A, F_WRITE, MAPPING);
	as_task(*state, 200, 200);
	waits(*state, 1, LOCK_A, F_WRITE, MAPPING);
	assert_true(null_at(expect_name(*state, LOCK_A, "mmap_lock", "mmap_lock"), "owner_pid"));
}

/* A child of vfork has its parent's name and address space. */
static void a_stray_namesake_does_not_undo_an_owner(void **state)
{
	struct scenario *s = *state;

	emit_comm(s, now, "server");
	waits(s, 200, LOCK_A, F_WRITE, MAPPING);
	emit_fork(s, now, 200, 200);
	as_task(s, 200, 200);
	waits(s, 1, LOCK_A, F_WRITE, MAPPING);
	assert_int_equal(int_at(plockan_json("report --by lock,thread %s", scenario_save(s)),
				"rows[0].owner_pid"),
			 100);
	assert_int_equal(int_at(row_of(s, LOCK_A), "owner_pid"), 100);
}

/* They have one group, which keeps each one's share. */
static void namesakes_are_weighed_one_by_one(void **state)
{
	struct scenario *s = *state;

	emit_comm(s, now, "server");
	emit_fork(s, now, 200, 200);
	waits(s, 1, LOCK_A, F_WRITE, MAPPING);
	waits(s, 3, LOCK_B, F_WRITE, MAPPING);
	as_task(s, 200, 200);
	waits(s, 200, LOCK_A, F_WRITE, MAPPING);
	waits(s, 200, LOCK_B, F_WRITE, MAPPING);
	assert_int_equal(int_at(row_of(s, LOCK_A), "owner_pid"), 200);
	assert_true(null_at(row_of(s, LOCK_B), "owner_pid"));
}

static void an_owner_stands_out_among_many_namesakes(void **state)
{
	struct scenario *s = *state;

	emit_comm(s, now, "server");
	for (int32_t pid = 200; pid < 230; pid++) {
		as_task(s, 100, 100);
		emit_fork(s, now, pid, pid);
		as_task(s, pid, pid);
		waits(s, pid == 215 ? 3000 : 1, LOCK_A, F_WRITE, MAPPING);
		waits(s, pid == 215 ? 2000 : 1, LOCK_B, F_WRITE, MAPPING);
	}
	assert_int_equal(int_at(row_of(s, LOCK_A), "owner_pid"), 215);
	assert_true(null_at(row_of(s, LOCK_B), "owner_pid"));
}

static void an_address_with_two_objects_has_no_name(void **state)
{
	waits(*state, 9, LOCK_A, F_WRITE, MAPPING);
	waits(*state, 1, LOCK_A, F_WRITE, "down_write do_unlinkat");
	waits(*state, 3, LOCK_B, F_WRITE, MAPPING);
	waits(*state, 1, LOCK_B, F_MUTEX, "__mutex_lock foo");
	expect_name(*state, LOCK_A, NULL, "rwsem in vm_mmap_pgoff");
	assert_true(
		null_at(expect_name(*state, LOCK_B, NULL, "rwsem in vm_mmap_pgoff"), "owner_pid"));
}

static void one_stray_wait_in_hundreds_does_not_undo_a_name(void **state)
{
	waits(*state, 200, LOCK_A, F_WRITE, MAPPING);
	waits(*state, 1, LOCK_A, F_WRITE, "down_write do_unlinkat");
	expect_name(*state, LOCK_A, "mmap_lock", "mmap_lock");

	emit_wait(*state, now, now + 5000, LOCK_A, F_WRITE); /* unless it is a long one */
	now += 6000;
	assert_true(null_at(row_of(*state, LOCK_A), "name"));
}

static void a_rule_holds_only_for_its_type(void **state)
{
	waits(*state, 1, LOCK_A, F_MUTEX, "__mutex_lock vm_mmap_pgoff");
	expect_name(*state, LOCK_A, NULL, "mutex in vm_mmap_pgoff");
}

static void other_stacks_settle_a_function_with_two_locks(void **state)
{
	waits(*state, 50, LOCK_A, F_SPIN, SPINNING "try_to_wake_up+0x20");
	assert_true(null_at(row_of(*state, LOCK_A), "name"));
	waits(*state, 1, LOCK_A, F_SPIN, SPINNING "sched_tick");
	expect_name(*state, LOCK_A, "rq_lock", "rq_lock");

	waits(*state, 1, LOCK_B, F_SPIN, SPINNING "try_to_wake_up+0x20");
	waits(*state, 1, LOCK_C, F_SPIN, SPINNING "try_to_wake_up+0x40");
	expect_name(*state, LOCK_B, "rq_lock", "rq_lock");
	expect_name(*state, LOCK_C, NULL, "spinlock in try_to_wake_up");
}

static void a_runqueue_lock_is_of_the_cpu_that_schedules(void **state)
{
	on_cpu(*state, 2);
	waits(*state, 1, LOCK_A, F_SPIN, SPINNING "raw_spin_rq_lock_nested __schedule schedule");
	on_cpu(*state, 1);
	waits(*state, 9, LOCK_A, F_SPIN, SPINNING "raw_spin_rq_lock_nested load_balance");
	waits(*state, 9, LOCK_B, F_SPIN, SPINNING "raw_spin_rq_lock_nested load_balance");
	assert_int_equal(int_at(row_of(*state, LOCK_A), "owner_cpu"), 2);
	assert_true(null_at(expect_name(*state, LOCK_B, "rq_lock", "rq_lock"), "owner_cpu"));
}

static void a_wait_queue_is_named_as_narrowly_as_its_stacks_agree(void **state)
{
	waits(*state, 9, LOCK_A, F_SPIN, SPINNING "remove_wait_queue poll_freewait");
	expect_name(*state, LOCK_A, "wait_queue_head.lock", "wait_queue_head.lock");
	waits(*state, 1, LOCK_A, F_SPIN,
	      SPINNING "__wake_up_common_lock __wake_up sock_def_readable");
	expect_name(*state, LOCK_A, "socket_wait_queue", "socket_wait_queue");
	waits(*state, 1, LOCK_A, F_SPIN, SPINNING "__wake_up pipe_release");
	expect_name(*state, LOCK_A, "wait_queue_head.lock", "wait_queue_head.lock");
}

static void rules_follow_the_kernel_version(void **state)
{
	struct scenario *s = *state;

	waits(s, 1, LOCK_A, F_READ, "down_read kernfs_iop_permission");
	s->os_release = "6.3.9";
	expect_name(s, LOCK_A, "kernfs_rwsem", "kernfs_rwsem");
	s->os_release = "6.12.0-rc1";
	expect_name(s, LOCK_A, "kernfs_iattr_rwsem", "kernfs_iattr_rwsem");
	s->os_release = "5.14.0-427.el9";
	assert_true(null_at(row_of(s, LOCK_A), "name"));
}

static void a_wait_lock_is_part_of_its_lock(void **state)
{
	struct scenario *s = *state;

	waits(s, 1, LOCK_A, F_WRITE, MAPPING);
	waits(s, 1, LOCK_A + 20, F_SPIN, SPINNING "rwsem_wake up_write get_signal");

	json_t *row = expect_name(s, LOCK_A + 20, "mmap_lock.wait_lock", "mmap_lock");

	assert_string_equal(text_at(row, "part_of"), address_text(s, LOCK_A));
	assert_int_equal(int_at(row, "owner_pid"), 100);
}

static void a_wait_lock_never_takes_the_name_that_its_caller_suggests(void **state)
{
	waits(*state, 1, LOCK_A, F_SPIN, SPINNING "rwsem_wake up_write get_signal");
	waits(*state, 1, LOCK_B, F_SPIN, SPINNING "percpu_rwsem_wait exit_signals");
	expect_name(*state, LOCK_A, "rw_semaphore.wait_lock", "rw_semaphore.wait_lock");
	assert_true(null_at(row_of(*state, LOCK_B), "name"));
}

static void a_neighbour_with_callers_of_its_own_is_no_part(void **state)
{
	waits(*state, 1, LOCK_A, F_WRITE, MAPPING);
	waits(*state, 1, LOCK_A + 20, F_SPIN, SPINNING "get_signal");
	assert_true(null_at(expect_name(*state, LOCK_A + 20, "siglock", "siglock"), "part_of"));
}

static void rt_locks_are_named_as_the_source_has_them(void **state)
{
	struct scenario *s = *state;

	waits(s, 1, LOCK_A, F_RT | F_READ, "__rwbase_read_lock foo");
	waits(s, 1, LOCK_A + 8, F_RT, "__rt_mutex_slowlock_locked rwbase_write_lock vm_mmap_pgoff");
	waits(s, 1, LOCK_B, F_RT, "rtlock_slowlock_locked rt_spin_lock get_signal");
	waits(s, 9, LOCK_B, F_SPIN, SPINNING "rt_spin_lock get_signal");
	waits(s, 1, LOCK_C, F_RT, "__rt_mutex_slowlock_locked rt_mutex_slowlock pipe_read");
	assert_int_equal(int_at(expect_name(s, LOCK_A, "mmap_lock", "mmap_lock"), "owner_pid"),
			 100);
	assert_string_equal(
		text_at(expect_name(s, LOCK_A + 8, "mmap_lock", "mmap_lock"), "part_of"),
		address_text(s, LOCK_A));
	expect_name(s, LOCK_B, "siglock", "siglock");
	expect_name(s, LOCK_C, "pipe_inode_info.mutex", "pipe_inode_info.mutex");
}

static void a_global_goes_by_its_symbol(void **state)
{
	struct scenario *s = *state;
	uint64_t plain = kernel_object(s, "foo_lock.3", 64),
		 big = kernel_object(s, "rcu_state", 4096);

	waits(s, 1, plain, F_SPIN, SPINNING "get_signal");
	waits(s, 1, big + 0x200, F_SPIN, SPINNING "force_qs_rnp");
	waits(s, 1, big + 0x800, F_MUTEX, "__mutex_lock rcu_barrier");
	assert_string_equal(text_at(expect_name(s, plain, "foo_lock", "foo_lock"), "name_evidence"),
			    "symbol");
	expect_name(s, big + 0x200, "rcu_state+0x200", "rcu_node.lock");
	expect_name(s, big + 0x800, "rcu_state+0x800", "rcu_state");
}

static void an_allocated_lock_is_no_global(void **state)
{
	waits(*state, 1, LOCK_A, F_MUTEX, "__mutex_lock do_epoll_ctl");
	waits(*state, 1, LOCK_B, F_SPIN | F_WRITE, "queued_write_lock_slowpath copy_process");
	expect_name(*state, LOCK_A, "eventpoll.mtx", "eventpoll.mtx");
	expect_name(*state, LOCK_B, NULL, "rwlock in copy_process");
}

static void queues_of_one_stack_share_a_class_unless_known_to_differ(void **state)
{
	waits(*state, 1, LOCK_A, F_SPIN, SPINNING "remove_wait_queue poll_freewait");
	waits(*state, 1, LOCK_B, F_SPIN, SPINNING "remove_wait_queue poll_freewait");
	waits(*state, 1, LOCK_B, F_SPIN, SPINNING "__wake_up_sync_key sock_def_readable");
	expect_name(*state, LOCK_A, "wait_queue_head.lock", "socket_wait_queue");
	waits(*state, 1, LOCK_C, F_SPIN, SPINNING "remove_wait_queue poll_freewait");
	waits(*state, 1, LOCK_C, F_SPIN, SPINNING "__wake_up_sync_key anon_pipe_write");
	expect_name(*state, LOCK_A, "wait_queue_head.lock", "wait_queue_head.lock");
}

static void locks_at_different_page_offsets_are_no_percpu_variable(void **state)
{
	waits(*state, 1, LOCK_A, F_SPIN, "_raw_spin_lock flock_lock_inode");
	waits(*state, 1, LOCK_B + 0x78, F_SPIN, "_raw_spin_lock flock_lock_inode");
	waits(*state, 1, LOCK_C, F_SPIN, "_raw_spin_lock posix_lock_inode");
	waits(*state, 1, LOCK_C + 0x100000, F_SPIN, "_raw_spin_lock posix_lock_inode");
	expect_name(*state, LOCK_A, "flc_lock", "flc_lock");
	expect_name(*state, LOCK_C, NULL, "spinlock in posix_lock_inode");
}

static void unnamed_locks_with_a_call_site_in_common_share_a_class(void **state)
{
	waits(*state, 5, LOCK_A, F_MUTEX, "__mutex_lock foo_write.isra.0");
	waits(*state, 1, LOCK_A, F_MUTEX, "__mutex_lock foo_read");
	waits(*state, 3, LOCK_B, F_MUTEX, "__mutex_lock foo_read");
	waits(*state, 1, LOCK_C, F_MUTEX, "__mutex_lock __x64_sys_bar");
	expect_name(*state, LOCK_A, NULL, "mutex in foo_read");
	expect_name(*state, LOCK_B, NULL, "mutex in foo_read");
	expect_name(*state, LOCK_C, NULL, "mutex in sys_bar");
}

/* The task locks the address space at `mm`, and waits for `lock` meanwhile unless that is 0. */
static void locks_mm(struct scenario *s, uint64_t mm, uint64_t lock)
{
	static const char start[] = "mmap_lock:mmap_lock_start_locking";
	static const char returned[] = "mmap_lock:mmap_lock_acquire_returned";

	declare_tracepoint(s, start, "struct mm_struct * mm; bool write", NULL);
	declare_tracepoint(s, returned, "struct mm_struct * mm; bool write; bool success", NULL);
	emit_sample(s, now++, start);
	set_field(s, "mm", mm);
	waits(s, lock != 0, lock, F_WRITE, "");
	emit_sample(s, now++, returned);
	set_field(s, "mm", mm);
}

static void tracepoints_prove_an_mmap_lock_without_stacks(void **state)
{
	struct scenario *s = *state;

	locks_mm(s, LOCK_A, 0);
	as_task(s, 100, 101);
	locks_mm(s, LOCK_A, LOCK_A + 408);
	waits(s, 1, LOCK_A + 800, F_WRITE, "");
	locks_mm(s, LOCK_B, 0);
	as_task(s, 200, 200);
	locks_mm(s, LOCK_B, LOCK_B + 408);

	json_t *row = expect_name(s, LOCK_A + 408, "mmap_lock", "mmap_lock");

	assert_string_equal(text_at(row, "name_evidence"), "tracepoint");
	assert_int_equal(int_at(row, "owner_pid"), 100);
	expect_name(s, LOCK_A + 800, NULL, "unnamed rwsem");
	assert_true(null_at(expect_name(s, LOCK_B + 408, "mmap_lock", "mmap_lock"), "owner_pid"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(the_caller_is_past_the_primitives),
		scenario_test(interrupted_code_is_not_the_caller),
		scenario_test(a_frame_without_a_symbol_is_not_passed_over),
		layout_tests(mmap_lock_belongs_to_the_process_that_maps),
		scenario_test(an_address_space_that_changes_hands_has_no_owner),
		scenario_test(a_stray_namesake_does_not_undo_an_owner),
		scenario_test(namesakes_are_weighed_one_by_one),
		scenario_test(an_owner_stands_out_among_many_namesakes),
		scenario_test(an_address_with_two_objects_has_no_name),
		scenario_test(one_stray_wait_in_hundreds_does_not_undo_a_name),
		scenario_test(a_rule_holds_only_for_its_type),
		scenario_test(other_stacks_settle_a_function_with_two_locks),
		scenario_test(a_runqueue_lock_is_of_the_cpu_that_schedules),
		scenario_test(a_wait_queue_is_named_as_narrowly_as_its_stacks_agree),
		scenario_test(rules_follow_the_kernel_version),
		layout_tests(a_wait_lock_is_part_of_its_lock),
		scenario_test(a_wait_lock_never_takes_the_name_that_its_caller_suggests),
		scenario_test(a_neighbour_with_callers_of_its_own_is_no_part),
		scenario_test(rt_locks_are_named_as_the_source_has_them),
		scenario_test(a_global_goes_by_its_symbol),
		scenario_test(an_allocated_lock_is_no_global),
		scenario_test(queues_of_one_stack_share_a_class_unless_known_to_differ),
		scenario_test(locks_at_different_page_offsets_are_no_percpu_variable),
		scenario_test(unnamed_locks_with_a_call_site_in_common_share_a_class),
		layout_tests(tracepoints_prove_an_mmap_lock_without_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
