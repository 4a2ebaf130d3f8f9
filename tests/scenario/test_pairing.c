/* The rules of plockan-waits(7), each under every sample layout and byte order. */
#include "tests/support/scenario.h"
#include "tests/support/test.h"

static json_t *report(struct scenario *s)
{
	return plockan_json("report %s --by lock", scenario_save(s));
}

static void assert_kinds(json_t *json, int completed, int open, int suspect, int begins, int ends)
{
	assert_int_equal(int_at(json, "waits.completed"), completed);
	assert_int_equal(int_at(json, "waits.open"), open);
	assert_int_equal(int_at(json, "waits.suspect"), suspect);
	assert_int_equal(int_at(json, "waits.unmatched_begin"), begins);
	assert_int_equal(int_at(json, "waits.unmatched_end"), ends);
}

static json_t *lock_row(struct scenario *s, json_t *json, uint64_t lock)
{
	return row_where(json, "rows", "address", "%s", address_text(s, lock));
}

static int64_t total_ns(struct scenario *s, json_t *json, uint64_t lock)
{
	return int_at(lock_row(s, json, lock), "wait_total_ns");
}

static void sleeping_wait_may_end_on_another_cpu(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_WRITE);
	on_cpu(s, 2);
	emit_end(s, 350, LOCK_A);
	json_t *json = report(s);

	assert_kinds(json, 1, 0, 0, 0, 0);
	assert_int_equal(total_ns(s, json, LOCK_A), 250);
	assert_string_equal(text_at(json, "rows[0].type"), "rwsem");
}

static void spinning_wait_belongs_to_its_cpu(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_SPIN);
	on_cpu(s, 2);
	emit_end(s, 350, LOCK_A);
	assert_kinds(report(s), 0, 1, 0, 0, 1);
}

static void idle_tasks_wait_apart(void **state)
{
	struct scenario *s = *state;

	as_task(s, 0, 0);
	for (unsigned cpu = 0; cpu < 3; cpu++) {
		on_cpu(s, cpu);
		emit_begin(s, 100 + cpu, LOCK_A, F_SPIN);
		emit_begin(s, 110 + cpu, LOCK_B, F_RT);
	}
	for (unsigned cpu = 0; cpu < 3; cpu++) {
		on_cpu(s, cpu);
		emit_end(s, 200 + 11 * cpu, LOCK_B);
		emit_end(s, 300 + 11 * cpu, LOCK_A);
	}
	json_t *json = report(s);

	assert_kinds(json, 6, 0, 0, 0, 0);
	assert_int_equal(total_ns(s, json, LOCK_A), 200 + 210 + 220);
	assert_int_equal(total_ns(s, json, LOCK_B), 90 + 100 + 110);
}

static void mutex_that_spins_and_sleeps_is_one_wait(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_MUTEX | F_SPIN);
	emit_begin(s, 130, LOCK_A, F_MUTEX);
	emit_begin(s, 900, LOCK_A, F_MUTEX | F_SPIN);
	emit_end(s, 905, LOCK_A);
	json_t *json = report(s);

	assert_kinds(json, 1, 0, 0, 0, 0);
	assert_int_equal(total_ns(s, json, LOCK_A), 805);
	assert_int_equal(int_at(json, "rows[0].spin_ns"), 35);
}

static void repeated_begin_replaces_the_first(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_MUTEX | F_SPIN);
	emit_wait(s, 5000, 5040, LOCK_A, F_MUTEX | F_SPIN);
	emit_begin(s, 6000, LOCK_B, F_SPIN);
	emit_wait(s, 9000, 9007, LOCK_B, F_SPIN);
	json_t *json = report(s);

	assert_kinds(json, 2, 0, 0, 2, 0);
	assert_int_equal(total_ns(s, json, LOCK_A), 40);
	assert_int_equal(total_ns(s, json, LOCK_B), 7);
}

static void task_sleeps_on_one_lock_at_a_time(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_READ);
	emit_wait(s, 200, 230, LOCK_B, F_MUTEX);
	emit_end(s, 9000, LOCK_A);
	json_t *json = report(s);

	assert_kinds(json, 1, 0, 0, 1, 1);
	assert_int_equal(count_at(json, "rows"), 1);
}

static void rt_waits_nest_and_share_an_address(void **state)
{
	struct scenario *s = *state;

	in_stack(s, "__rwbase_read_lock down_read do_exit");
	emit_begin(s, 100, LOCK_A, F_READ | F_RT);
	emit_begin(s, 200, LOCK_A + 8, F_RT);
	emit_wait(s, 210, 215, LOCK_A + 8, F_SPIN);
	emit_end(s, 300, LOCK_A + 8);
	emit_end(s, 400, LOCK_A);
	json_t *json = report(s);

	assert_kinds(json, 3, 0, 0, 0, 0);
	assert_int_equal(total_ns(s, json, LOCK_A), 300);
	assert_int_equal(total_ns(s, json, LOCK_A + 8), 105);
	assert_string_equal(text_at(lock_row(s, json, LOCK_A), "type"), "rwsem");
	assert_string_equal(text_at(lock_row(s, json, LOCK_A + 8), "type"), "rt-mutex");
	assert_int_equal(int_at(json, "total.nested_ns"), 105);
	json = plockan_json("report %s -Y rwlock-rt:R", scenario_save(s));
	assert_int_equal(int_at(json, "total.wait_total_ns"), 300);
}

static void spin_that_lost_its_end_does_not_hide_the_outer_wait(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_MUTEX);
	emit_begin(s, 110, LOCK_B, F_SPIN);
	on_cpu(s, 1);
	emit_wait(s, 200, 207, LOCK_C, F_SPIN);
	emit_end(s, 300, LOCK_A);
	assert_int_equal(int_at(report(s), "total.nested_ns"), 7);
}

static void spin_is_not_resumed_by_coming_back_to_its_cpu(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_SPIN);
	on_cpu(s, 1);
	emit_begin(s, 110, LOCK_B, F_SPIN);
	on_cpu(s, 0);
	emit_wait(s, 200, 207, LOCK_C, F_SPIN);
	assert_int_equal(int_at(report(s), "total.nested_ns"), 0);
}

static void tasks_of_another_namespace_wait_apart(void **state)
{
	struct scenario *s = *state;

	as_hidden_task(s, 7001);
	emit_begin(s, 100, LOCK_A, F_MUTEX);
	as_hidden_task(s, 7002);
	emit_wait(s, 150, 170, LOCK_A, F_MUTEX);
	as_hidden_task(s, 7001);
	on_cpu(s, 1);
	emit_end(s, 400, LOCK_A);
	json_t *json = report(s);

	assert_kinds(json, 2, 0, 0, 0, 0);
	assert_int_equal(total_ns(s, json, LOCK_A), 320);
}

static void rt_rwlock_is_told_from_rwsem_by_its_stack(void **state)
{
	struct scenario *s = *state;

	in_stack(s, "rwbase_write_lock rt_write_lock do_exit");
	emit_wait(s, 100, 400, LOCK_A, F_WRITE | F_RT);
	in_stack(s, "");
	emit_wait(s, 500, 600, LOCK_B, F_WRITE | F_RT);
	json_t *json = report(s);

	assert_string_equal(text_at(lock_row(s, json, LOCK_A), "type"), "rwlock");
	assert_true(null_at(lock_row(s, json, LOCK_B), "type"));
}

static void reaped_task_ends_its_spinning_wait(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_SPIN);
	as_task(s, 7, 7);
	emit_end(s, 120, LOCK_A);
	as_task(s, -1, -1);
	emit_end(s, 160, LOCK_A);
	json_t *json = report(s);

	assert_kinds(json, 1, 0, 0, 0, 1);
	assert_int_equal(total_ns(s, json, LOCK_A), 60);
}

static void loss_anywhere_makes_a_sleeping_wait_suspect(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_WRITE);
	emit_begin(s, 110, LOCK_B, F_SPIN);
	on_cpu(s, 1);
	emit_begin(s, 120, LOCK_C, F_SPIN);
	emit_lost(s, 150, 3);
	emit_end(s, 160, LOCK_C);
	on_cpu(s, 0);
	emit_end(s, 170, LOCK_B);
	emit_end(s, 9100, LOCK_A);
	json_t *json = report(s);

	assert_kinds(json, 1, 0, 2, 0, 0);
	assert_int_equal(count_at(json, "rows"), 1);
	assert_int_equal(total_ns(s, json, LOCK_B), 60);
	assert_int_equal(int_at(json, "waits.suspect_ns"), 9000 + 40);
}

static void open_wait_lasts_to_the_end_and_makes_no_row(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_MUTEX);
	as_task(s, 7, 7);
	emit_wait(s, 500, 800, LOCK_B, F_MUTEX);
	json_t *json = report(s);

	assert_kinds(json, 1, 1, 0, 0, 0);
	assert_int_equal(int_at(json, "waits.open_ns"), 700);
	assert_int_equal(count_at(json, "rows"), 1);
	assert_lacks(plockan_text("report %s", scenario_save(s)), "may have lost");
	emit_lost(s, 900, 1);
	assert_contains(plockan_text("report %s", scenario_save(s)), "may have lost");
}

static void failed_wait_is_completed_too(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 100, LOCK_A, F_WRITE);
	emit_end_ret(s, 150, LOCK_A, -4);
	emit_wait(s, 200, 210, LOCK_A, F_READ);
	json_t *json = report(s);

	assert_int_equal(int_at(json, "rows[0].contended"), 2);
	assert_int_equal(int_at(json, "rows[0].failed"), 1);
}

static void equal_times_keep_their_order(void **state)
{
	struct scenario *s = *state;

	emit_wait(s, 100, 100, LOCK_A, F_SPIN);
	emit_wait(s, 100, 130, LOCK_A, F_SPIN);
	json_t *json = report(s);

	assert_kinds(json, 2, 0, 0, 0, 0);
	assert_int_equal(int_at(json, "rows[0].wait_min_ns"), 0);
}

static void many_open_waits_of_one_owner_all_pair(void **state)
{
	struct scenario *s = *state;

	for (uint64_t i = 0; i < 300; i++)
		emit_begin(s, 1000 + i, LOCK_A + 64 * i, i % 2 ? F_SPIN : F_RT);
	for (uint64_t i = 0; i < 300; i++)
		emit_end(s, 2000 + i, LOCK_A + 64 * (i * 7 % 300));
	json_t *json = report(s);

	assert_kinds(json, 300, 0, 0, 0, 0);
	assert_int_equal(sum_of(json, "rows", "wait_total_ns"), 300 * 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(sleeping_wait_may_end_on_another_cpu),
		layout_tests(spinning_wait_belongs_to_its_cpu),
		layout_tests(idle_tasks_wait_apart),
		layout_tests(mutex_that_spins_and_sleeps_is_one_wait),
		layout_tests(repeated_begin_replaces_the_first),
		layout_tests(task_sleeps_on_one_lock_at_a_time),
		layout_tests(rt_waits_nest_and_share_an_address),
		layout_tests(spin_that_lost_its_end_does_not_hide_the_outer_wait),
		scenario_test(spin_is_not_resumed_by_coming_back_to_its_cpu),
		layout_tests(tasks_of_another_namespace_wait_apart),
		layout_tests(rt_rwlock_is_told_from_rwsem_by_its_stack),
		layout_tests(reaped_task_ends_its_spinning_wait),
		layout_tests(loss_anywhere_makes_a_sleeping_wait_suspect),
		layout_tests(open_wait_lasts_to_the_end_and_makes_no_row),
		layout_tests(failed_wait_is_completed_too),
		layout_tests(equal_times_keep_their_order),
		scenario_test(many_open_waits_of_one_owner_all_pair),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
