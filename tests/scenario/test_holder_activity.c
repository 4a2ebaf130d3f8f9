/* What a holder was doing while others waited: running, preempted, asleep, or waiting in turn. */
#include "tests/scenario/blame_story.h"

/* A task can let go of a lock on its way onto a CPU, before the record of its switch. */
static void release_before_a_switch_in_leaves_the_waits_times_alone(void **state)
{
	struct scenario *s = *state;

	switches(s, ANN, 10, SWITCH_IN);
	emit_wait(as(s, BOB), 20, 30, LOCK_B, F_SPIN);
	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	switches(s, ANN, 110, SWITCH_OUT);
	releases(s, ANN, 898, LOCK_B, "queued_spin_unlock finish");
	switches(s, ANN, 900, SWITCH_IN);
	takes(s, ANN, 905, LOCK_A);
	for (int i = 0; i < 2; i++) {
		json_t *report =
			plockan_json("report %s %s", i ? "--by lock" : "", scenario_save(s));

		assert_int_equal(int_at(report, "rows[0].on_cpu_ns"), 10 + 5);
		assert_int_equal(int_at(report, "rows[0].off_cpu_ns"), 790);
	}
}

static void holder_whose_switch_in_is_missing_is_not_called_preempted(void **state)
{
	struct scenario *s = *state;

	switches(s, BOB, 10, SWITCH_IN);
	switches(s, BOB, 90, SWITCH_PREEMPTED);
	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	releases(s, BOB, 900, LOCK_A, UNLOCK);
	takes(s, ANN, 900, LOCK_A);

	json_t *report = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(report, "blame.holders[0].tid"), BOB);
	assert_int_equal(int_at(report, "blame.holders[0].activity.unknown_ns"), 800);
}

static void convoy_behind_a_preempted_holder(void **state)
{
	struct scenario *s = *state;

	for (int32_t tid = ANN; tid <= DAN; tid++)
		switches(s, tid, 10, SWITCH_IN);
	switches(s, DAN, 90, SWITCH_PREEMPTED);
	for (int32_t tid = ANN; tid <= CAT; tid++) {
		asks(s, tid, 100 + (tid - ANN) * 100, LOCK_A, F_MUTEX);
		switches(s, tid, 101 + (tid - ANN) * 100, SWITCH_OUT);
	}
	switches(s, DAN, 1000, SWITCH_IN);
	switches(s, DAN, 1010, SWITCH_OUT);
	switches(s, DAN, 1040, SWITCH_IN);
	for (int32_t tid = ANN; tid <= CAT; tid++) {
		uint64_t time = 1050 + (tid - ANN) * 100;

		releases(s, tid == ANN ? DAN : tid - 1, time, LOCK_A, UNLOCK);
		switches(s, tid, time + 20, SWITCH_IN);
		takes(s, tid, time + 25, LOCK_A);
	}

	json_t *report = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(report, "blame.holders[0].tid"), DAN);
	assert_int_equal(int_at(report, "blame.holders[0].activity.preempted_ns"), 900 + 800 + 700);
	assert_int_equal(int_at(report, "blame.holders[0].activity.asleep_ns"), 3 * 30);
	assert_int_equal(int_at(report, "blame.holders[0].activity.running_ns"), 3 * 20);
	assert_int_equal(int_at(report, "blame.handover_ns"), (3 + 2 + 1) * 25);
	assert_int_equal(int_at(report, "blame.activity.unknown_ns"), 0);
	assert_int_equal(int_at(report, "blame.waiter_runnable_ns"), 3 * 20);
	assert_contains(plockan_text("report %s", scenario_save(s)),
			"2.40 us of waiting was behind task 104 in work while it was preempted");
}

/* Other tasks exit meanwhile, which is when old histories are freed. */
static json_t *report_with_exited_holder(uint64_t release_ns)
{
	struct scenario *s = scenario_new(NULL);

	emit_exit(as(s, BOB), 10);
	switches(s, BOB, 20, SWITCH_IN);
	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	switches(s, BOB, 200, SWITCH_PREEMPTED);
	for (int32_t tid = CAT; tid <= EVE; tid++)
		emit_exit(as(s, tid), release_ns - 60);
	switches(s, BOB, release_ns - 50, SWITCH_IN);
	releases(s, BOB, release_ns, LOCK_A, UNLOCK);
	takes(s, ANN, release_ns, LOCK_A);

	json_t *report = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(report, "blame.activity.preempted_ns"), release_ns - 250);
	scenario_free(s);
	return report;
}

static void holders_past_outlasts_its_exit_by_a_second(UNUSED void **state)
{
	json_t *report = report_with_exited_holder(NS_PER_S);

	assert_int_equal(int_at(report, "blame.activity.running_ns"), 100 + 50);
	report = report_with_exited_holder(2 * NS_PER_S);
	assert_int_equal(int_at(report, "blame.activity.running_ns"), 50);
	assert_int_equal(int_at(report, "blame.activity.unknown_ns"), 100);
}

static void waiter_is_runnable_from_its_wakeup(void **state)
{
	struct scenario *s = *state;

	switches(s, ANN, 10, SWITCH_IN);
	asks(s, ANN, 100, LOCK_A, F_WRITE);
	switches(s, ANN, 110, SWITCH_OUT);
	wakes(s, BOB, 200, ANN, WAKE);
	switches(s, ANN, 270, SWITCH_IN);
	takes(s, ANN, 280, LOCK_A);
	assert_int_equal(
		int_at(plockan_json("report %s", scenario_save(s)), "blame.waiter_runnable_ns"),
		70);
}

/* Ann waits for Bob, who waits for Cat, who waits for Dan. */
static void chain_of_three_locks_is_charged_to_its_root(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	asks(s, BOB, 200, LOCK_B, F_MUTEX);
	asks(s, CAT, 300, LOCK_C, F_MUTEX);
	releases(s, DAN, 1300, LOCK_C, "__mutex_unlock_slowpath dawdle");
	takes(s, CAT, 1300, LOCK_C);
	releases(s, CAT, 1320, LOCK_B, UNLOCK);
	takes(s, BOB, 1320, LOCK_B);
	releases(s, BOB, 1330, LOCK_A, UNLOCK);
	takes(s, ANN, 1330, LOCK_A);

	json_t *report = plockan_json("report %s", scenario_save(s));
	json_t *longest = row_where(report, "blame.chains", "locks", "3");

	assert_int_equal(int_at(report, "blame.holders[0].tid"), DAN);
	assert_int_equal(int_at(report, "blame.holders[0].direct_ns"), 1000);
	assert_int_equal(int_at(report, "blame.holders[0].root_ns"), 3 * 1000);
	assert_int_equal(int_at(row_where(report, "blame.holders", "tid", "%d", CAT), "root_ns"),
			 2 * 120);
	assert_int_equal(int_at(row_where(report, "blame.holders", "tid", "%d", BOB), "root_ns"),
			 110);
	assert_int_equal(sum_of(report, "blame.holders", "root_ns"),
			 int_at(report, "total.wait_total_ns"));
	assert_int_equal(int_at(longest, "wait_total_ns"), 1000);
	assert_int_equal(int_at(longest, "holder.tid"), BOB);
	assert_string_equal(text_at(longest, "root.caller"), "dawdle");
	assert_string_equal(text_at(longest, "root_lock.address"), address_text(s, LOCK_C));
	assert_contains(plockan_text("report %s", scenario_save(s)), "Chains");
}

static void wait_before_taking_the_lock_is_no_chain(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	releases(s, DAN, 110, LOCK_A, UNLOCK);
	asks(s, BOB, 120, LOCK_B, F_MUTEX);
	releases(s, CAT, 200, LOCK_B, UNLOCK);
	takes(s, BOB, 200, LOCK_B);
	asks(s, BOB, 210, LOCK_A, F_MUTEX);
	takes(s, BOB, 211, LOCK_A);
	releases(s, BOB, 220, LOCK_A, UNLOCK);
	takes(s, ANN, 230, LOCK_A);
	assert_int_equal(count_at(plockan_json("report %s", scenario_save(s)), "blame.chains"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(release_before_a_switch_in_leaves_the_waits_times_alone),
		scenario_test(holder_whose_switch_in_is_missing_is_not_called_preempted),
		layout_tests(convoy_behind_a_preempted_holder),
		cmocka_unit_test(holders_past_outlasts_its_exit_by_a_second),
		scenario_test(waiter_is_runnable_from_its_wakeup),
		layout_tests(chain_of_three_locks_is_charged_to_its_root),
		scenario_test(wait_before_taking_the_lock_is_no_chain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
