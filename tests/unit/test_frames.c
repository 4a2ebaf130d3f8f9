/* Telling callers from the machinery around them, by name. */
#include <string.h>

#include "analyzer/model/frame_roles.h"
#include "tests/support/test.h"

static void expect_roles(enum frame_role (*role_of)(const char *), enum frame_role role,
			 const char *names)
{
	while (*names) {
		int length = (int)strcspn(names, " ");
		const char *name = textf("%.*s", length, names);

		if (role_of(name) != role)
			fail_with("%s has role %d, not %d", name, role_of(name), role);
		names += length + (names[length] == ' ');
	}
}

static void tracing_glue_is_known(void **state UNUSED)
{
	expect_roles(frame_role_of, FRAME_TRACING,
		     "__traceiter_contention_begin trace_contention_begin.constprop.0 lock_acquire "
		     "perf_trace_contention_begin __do_trace_contended_release");
}

static void primitives_and_their_wrappers_are_known(void **state UNUSED)
{
	expect_roles(frame_role_of, FRAME_LOCKING,
		     "native_queued_spin_lock_slowpath __pv_queued_spin_lock_slowpath spin_lock "
		     "_raw_spin_lock_irqsave __lock_text_start queued_write_lock_slowpath up_read "
		     "__mutex_lock.constprop.0 _mutex_lock_killable rwsem_down_read_slowpath down "
		     "__rwbase_read_lock rtlock_slowlock_locked __percpu_down_read mmap_read_lock "
		     "raw_spin_rq_lock_nested ___task_rq_lock lockref_get_not_dead "
		     "class_raw_spinlock_irqsave_constructor __pte_offset_map_lock");
}

static void entry_stubs_are_known(void **state UNUSED)
{
	expect_roles(frame_role_of, FRAME_ENTRY,
		     "do_syscall_64 entry_SYSCALL_64_after_hwframe asm_exc_page_fault el0t_64_sync "
		     "invoke_syscall.constprop.0 __sysvec_apic_timer_interrupt ret_from_fork_asm");
}

static void functions_that_only_sound_like_locking_are_callers(void **state UNUSED)
{
	expect_roles(frame_role_of, FRAME_ORDINARY,
		     "lock_mm_and_find_vma __schedule try_to_wake_up update_curr download_firmware "
		     "posix_lock_inode lock_sock_nested __x64_sys_rt_sigprocmask system_callback "
		     "class_create raw_sendmsg . _");
	assert_int_equal(frame_role_of(""), FRAME_ORDINARY);
	assert_int_equal(frame_role_of(NULL), FRAME_ORDINARY);
}

static void primitives_say_what_they_implement(void **state UNUSED)
{
	assert_int_equal(frame_lock_type("_raw_spin_lock"), LOCK_SPINLOCK);
	assert_int_equal(frame_lock_type("rt_read_lock"), LOCK_RWLOCK);
	assert_int_equal(frame_lock_type("rwsem_wake.isra.0"), LOCK_RWSEM);
	assert_int_equal(frame_lock_type("rt_spin_lock"), LOCK_RT_MUTEX);
	assert_int_equal(frame_lock_type("raw_spin_rq_lock_nested"), LOCK_UNKNOWN);
}

static const char *stable(const char *function)
{
	size_t length;
	const char *start = function_stable_name(function, &length);

	return textf("%.*s", (int)length, start);
}

static void stable_names_lose_what_builds_add(void **state UNUSED)
{
	assert_string_equal(stable("dput.part.0.cold"), "dput");
	assert_string_equal(stable("pcpu_alloc_noprof.llvm.123"), "pcpu_alloc");
	assert_string_equal(stable("__arm64_sys_brk"), "sys_brk");
	assert_string_equal(stable("__do_sys_brk"), "sys_brk");
	assert_string_equal(stable("__do_wait"), "__do_wait");
	assert_int_equal(user_function_base_length("main.worker"), strlen("main.worker"));
	assert_int_equal(user_function_base_length("work.part.0.cold"), strlen("work"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tracing_glue_is_known),
		cmocka_unit_test(primitives_and_their_wrappers_are_known),
		cmocka_unit_test(entry_stubs_are_known),
		cmocka_unit_test(functions_that_only_sound_like_locking_are_callers),
		cmocka_unit_test(primitives_say_what_they_implement),
		cmocka_unit_test(stable_names_lose_what_builds_add),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
