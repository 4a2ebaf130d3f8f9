/* Thread names and lives, as the rows of a report show them. */
#include "tests/support/scenario.h"
#include "tests/support/test.h"

static json_t *by(struct scenario *s, const char *options)
{
	return plockan_json("report %s --by %s", scenario_save(s), options);
}

static void child_starts_with_its_parents_name(void **state)
{
	struct scenario *s = *state;

	emit_comm(s, 0, "parent");
	emit_fork(s, 50, 100, 101);
	emit_comm(s, 60, "renamed");
	as_task(s, 100, 101);
	emit_wait(s, 100, 200, LOCK_A, F_MUTEX);
	assert_string_equal(text_at(by(s, "thread"), "rows[0].comm"), "parent");
	assert_string_equal(text_at(by(s, "process"), "rows[0].comm"), "renamed");
}

static void rename_keeps_one_row_and_comm_goes_by_the_moment(void **state)
{
	struct scenario *s = *state;

	emit_comm(s, 0, "early");
	emit_wait(s, 100, 110, LOCK_A, F_MUTEX);
	emit_exec(s, 150, "late");
	emit_wait(s, 200, 205, LOCK_A, F_MUTEX);
	json_t *json = by(s, "thread");

	assert_int_equal(count_at(json, "rows"), 1);
	assert_string_equal(text_at(json, "rows[0].comm"), "late");
	json = by(s, "thread --comm early");
	assert_string_equal(text_at(json, "rows[0].comm"), "early");
	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 10);
}

static void thread_keeps_its_name_after_exit_until_the_tid_is_reused(void **state)
{
	struct scenario *s = *state;

	emit_comm(s, 0, "first");
	emit_exit(s, 50);
	emit_wait(s, 100, 190, LOCK_A, F_SPIN);
	as_task(s, 7, 7);
	emit_comm(s, 195, "second");
	emit_fork(s, 200, 100, 100);
	as_task(s, 100, 100);
	emit_wait(s, 300, 310, LOCK_A, F_SPIN);
	for (int i = 0; i < 2; i++) {
		json_t *json = by(s, i ? "thread" : "process");

		assert_int_equal(count_at(json, "rows"), 2);
		assert_string_equal(text_at(json, "rows[0].comm"), "first");
		assert_string_equal(text_at(json, "rows[1].comm"), "second");
		assert_int_equal(int_at(json, "rows[1].pid"), 100);
	}
}

static void tid_in_another_process_does_not_keep_the_old_name(void **state)
{
	struct scenario *s = *state;

	as_task(s, 100, 101);
	emit_comm(s, 0, "old");
	as_task(s, 200, 101);
	emit_wait(s, 100, 190, LOCK_A, F_SPIN);
	json_t *json = by(s, "thread");

	assert_int_equal(int_at(json, "rows[0].pid"), 200);
	assert_true(null_at(json, "rows[0].comm"));
}

/* Only the commands that name holders read a release. */
static void one_damaged_pid_does_not_split_a_thread(void **state)
{
	struct scenario *s = *state;

	as_task(s, 100, 101);
	emit_comm(s, 0, "worker");
	emit_wait(s, 100, 190, LOCK_A, F_SPIN);
	as_task(s, 0x4064, 101);
	emit_release(s, 200, LOCK_A);
	as_task(s, 100, 101);
	emit_wait(s, 300, 310, LOCK_A, F_SPIN);
	for (int i = 0; i < 2; i++) {
		json_t *json = by(s, i ? "thread,holder" : "thread");

		assert_int_equal(count_at(json, "rows"), 1);
		assert_string_equal(text_at(json, "rows[0].comm"), "worker");
		assert_int_equal(int_at(json, "rows[0].contended"), 2);
	}
}

static void displaced_thread_does_not_come_back_after_a_fork(void **state)
{
	struct scenario *s = *state;

	as_task(s, 100, 101);
	emit_comm(s, 0, "old");
	as_task(s, 200, 101);
	emit_wait(s, 100, 110, LOCK_A, F_SPIN);
	as_task(s, 300, 300);
	emit_fork(s, 200, 300, 101);
	as_task(s, 100, 101);
	emit_wait(s, 300, 390, LOCK_A, F_SPIN);

	json_t *json = by(s, "thread");

	assert_int_equal(int_at(json, "rows[0].pid"), 100);
	assert_true(null_at(json, "rows[0].comm"));
}

static void idle_and_reaped_tasks_are_named_as_such(void **state)
{
	struct scenario *s = *state;

	as_task(s, 0, 0);
	on_cpu(s, 3);
	emit_wait(s, 100, 190, LOCK_A, F_SPIN);
	as_task(s, -1, -1);
	emit_wait(s, 200, 210, LOCK_A, F_SPIN);
	json_t *json = by(s, "thread");

	assert_string_equal(text_at(json, "rows[0].comm"), "swapper/3");
	assert_true(null_at(json, "rows[1].tid"));
	assert_true(null_at(json, "rows[1].comm"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(child_starts_with_its_parents_name),
		layout_tests(rename_keeps_one_row_and_comm_goes_by_the_moment),
		layout_tests(thread_keeps_its_name_after_exit_until_the_tid_is_reused),
		scenario_test(tid_in_another_process_does_not_keep_the_old_name),
		scenario_test(one_damaged_pid_does_not_split_a_thread),
		scenario_test(displaced_thread_does_not_come_back_after_a_fork),
		scenario_test(idle_and_reaped_tasks_are_named_as_such),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
