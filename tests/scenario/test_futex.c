/* User-space locks, from the futex system call. */
#include "tests/support/scenario.h"
#include "tests/support/test.h"

enum {
	WAIT = 0x80,
	WAKE = 0x81,
	SHARED_WAIT_BITSET = 0x109
};

#define WORD 0x601000

static void enter(struct scenario *s, uint64_t time, uint64_t address, unsigned op, unsigned value)
{
	declare_tracepoint(s, "syscalls:sys_enter_futex",
			   "int __syscall_nr; u32 * uaddr; long op; unsigned long val", NULL);
	declare_tracepoint(s, "syscalls:sys_exit_futex", "int __syscall_nr; long ret", NULL);
	emit_sample(s, time, "syscalls:sys_enter_futex");
	set_field(s, "uaddr", address);
	set_field(s, "op", op);
	set_field(s, "val", value);
}

static void leave(struct scenario *s, uint64_t time, int64_t ret)
{
	emit_sample(s, time, "syscalls:sys_exit_futex");
	set_field(s, "ret", ret);
}

static void wait_runs_to_the_return_and_is_blamed_on_the_waker(void **state)
{
	struct scenario *s = *state;

	enter(s, 100, WORD, WAIT, 2);
	as_task(s, 100, 101);
	enter(s, 400, WORD, WAKE, 1);
	leave(s, 410, 1);
	as_task(s, 100, 100);
	leave(s, 450, 0);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "waits.completed"), 1);
	assert_string_equal(text_at(json, "rows[0].type"), "futex");
	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 350);
	json = plockan_json("report %s --by holder", scenario_save(s));
	assert_int_equal(int_at(json, "rows[0].holder_tid"), 101);
	assert_string_equal(text_at(json, "rows[0].holder_evidence"), "wakeup");
	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 300);
}

static void one_address_in_two_processes_is_two_locks(void **state)
{
	struct scenario *s = *state;

	enter(s, 100, WORD, WAIT, 2);
	leave(s, 150, -110);
	as_task(s, 200, 200);
	enter(s, 200, WORD, WAIT, 2);
	leave(s, 205, -11);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "rows[0].owner_pid"), 100);
	assert_int_equal(int_at(json, "rows[0].failed"), 1);
	assert_int_equal(int_at(json, "rows[1].owner_pid"), 200);
	assert_int_equal(int_at(json, "rows[1].failed"), 0);
}

static void shared_wait_on_a_siblings_tid_is_a_join(void **state)
{
	struct scenario *s = *state;

	emit_fork(s, 50, 100, 101);
	enter(s, 100, WORD, SHARED_WAIT_BITSET, 101);
	leave(s, 900, 0);
	enter(s, 1000, WORD + 64, SHARED_WAIT_BITSET, 555);
	leave(s, 1100, 0);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_string_equal(text_at(json, "rows[0].role"), "thread join");
	assert_true(null_at(json, "rows[1].role"));
}

static void call_with_no_return_is_unpaired_or_open(void **state)
{
	struct scenario *s = *state;

	enter(s, 100, WORD, WAIT, 2);
	enter(s, 900, WORD, WAIT, 2);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "waits.unmatched_begin"), 1);
	assert_int_equal(int_at(json, "waits.open"), 1);
}

/* The addresses are those that the workload printed. */
static void real_captures_name_the_global_mutex_only(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{ "futex", "0x4bf400", "0x39476710" },
		{ "futex-pie", "0x5564d639f1c0", "0x55650cc1f2a0" },
		{ "futex-dwarf", "0x55b8843de1c0", "0x55b8baf552a0" },
	};
	const char *boot = shared_path("captures/x86-7.3-c");
	json_t *json;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json = plockan_json("report %s/%s.data --symfs %s/symfs", boot, cases[i][0], boot);
		assert_string_equal(
			text_at(row_where(json, "rows", "address", "%s", cases[i][1]), "name"),
			"global_mutex");
		assert_true(null_at(row_where(json, "rows", "address", "%s", cases[i][2]), "name"));
	}
	json = plockan_json("report %s/futex-dwarf.data -L global_mutex --by caller,holder", boot);
	assert_string_equal(text_at(json, "rows[0].caller"), "take_global_mutex");
	assert_string_equal(text_at(row_where(json, "rows", "holder_tid", "186"), "holder_caller"),
			    "take_global_mutex");
	json = plockan_json("report %s/futex.data", boot);
	assert_int_equal(int_at(row_where(json, "futex_roles", "role", "mutex"), "contended"),
			 722 + 212);
	assert_int_equal(int_at(row_where(json, "futex_roles", "role", "barrier"), "contended"), 5);
}

static void diff_compares_only_what_both_sides_recorded(void **state)
{
	struct scenario *s = *state, *kernel = scenario_new(NULL);

	emit_wait(kernel, 10, 20, LOCK_A, F_MUTEX);
	scenario_save_as(kernel, ".", "kernel.data");
	scenario_free(kernel);
	enter(s, 100, WORD, WAIT, 2);
	leave(s, 900, 0);
	assert_refused(run_plockan("diff --check kernel.data %s", scenario_save(s)),
		       "nothing to compare");
	emit_wait(s, 1000, 1010, LOCK_A, F_MUTEX);
	assert_int_equal(count_at(plockan_json("diff kernel.data %s", scenario_save(s)), "rows"),
			 1);
	assert_contains(run_plockan("diff kernel.data %s", scenario_save(s))->err,
			"kernel.data: has no events for futexes");
	assert_refused(run_plockan("diff -Y futex kernel.data %s", scenario_save(s)),
		       "nothing to compare");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(wait_runs_to_the_return_and_is_blamed_on_the_waker),
		layout_tests(one_address_in_two_processes_is_two_locks),
		scenario_test(shared_wait_on_a_siblings_tid_is_a_join),
		scenario_test(call_with_no_return_is_unpaired_or_open),
		scenario_test(diff_compares_only_what_both_sides_recorded),
		cmocka_unit_test(real_captures_name_the_global_mutex_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
