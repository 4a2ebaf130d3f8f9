/* Who is charged for a wait, and by what evidence. */
#include "tests/scenario/blame_story.h"
#include "tests/support/random.h"

static json_t *by_holder(struct scenario *s)
{
	json_t *report = plockan_json("report -o %s", scenario_save(s));

	assert_int_equal(sum_of(report, "rows", "wait_total_ns"),
			 int_at(report, "total.wait_total_ns"));
	return report;
}

static json_t *row_of(json_t *report, int32_t tid)
{
	return row_where(report, "rows", "holder_tid", "%d", tid);
}

/* With tid 0, the time that has no holder, whatever its cause. */
static int64_t charged(json_t *report, int32_t tid)
{
	json_t *row = find_row(report, "rows", "holder_tid", "%d", tid);
	int64_t ns = row && tid ? int_at(row, "wait_total_ns") : 0;

	for (size_t i = 0; !tid && i < count_at(report, "rows"); i++)
		if (null_at(report, "rows[%zu].holder_tid", i))
			ns += int_at(report, "rows[%zu].wait_total_ns", i);
	return ns;
}

static void release_is_charged_since_the_last_one_or_the_begin(void **state)
{
	struct scenario *s = *state;

	releases(s, EVE, 50, LOCK_A, UNLOCK);
	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	asks(s, BOB, 130, LOCK_A, F_MUTEX);
	releases(s, CAT, 150, LOCK_A, UNLOCK);
	takes(s, ANN, 160, LOCK_A);
	releases(s, ANN, 180, LOCK_A, UNLOCK);
	takes(s, BOB, 187, LOCK_A);

	json_t *report = by_holder(s);

	assert_int_equal(count_at(report, "rows"), 3);
	assert_int_equal(charged(report, CAT), 50 + 20);
	assert_int_equal(charged(report, ANN), 20);
	assert_int_equal(int_at(row_where(report, "rows", "cause", "handover"), "wait_total_ns"),
			 2 * 10 + 7);
	assert_int_equal(int_at(row_of(report, CAT), "contended"), 2);
	assert_int_equal(int_at(row_of(report, CAT), "wait_max_ns"), 50);
	assert_string_equal(text_at(row_of(report, CAT), "holder_caller"), "work");
	assert_string_equal(text_at(row_of(report, CAT), "holder_evidence"), "release");

	report = plockan_json("report -o --tid %d %s", BOB, scenario_save(s));
	assert_int_equal(charged(report, CAT), 20);
}

static void wait_counts_once_for_a_caller_with_two_stacks(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_WRITE);
	releases(s, BOB, 110, LOCK_A, "up_write work+0x20 one");
	releases(s, BOB, 150, LOCK_A, "up_write work+0x40 other");
	takes(s, ANN, 150, LOCK_A);

	json_t *report = by_holder(s);

	assert_int_equal(count_at(report, "rows"), 1);
	assert_int_equal(int_at(report, "rows[0].contended"), 1);
	assert_int_equal(int_at(report, "rows[0].wait_max_ns"), 50);
}

static void readers_are_kept_apart(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_WRITE);
	releases(s, BOB, 110, LOCK_A, "downgrade_write cgroup_read_mostly");
	releases(s, CAT, 150, LOCK_A, "up_read look");
	takes(s, ANN, 160, LOCK_A);

	json_t *report = by_holder(s);

	assert_false(bool_at(row_of(report, BOB), "holder_shared"));
	assert_true(bool_at(row_of(report, CAT), "holder_shared"));
	assert_int_equal(int_at(plockan_json("report %s", scenario_save(s)), "blame.shared_ns"),
			 40);
}

static void row_is_a_readers_by_its_own_time(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_WRITE);
	asks(s, CAT, 180, LOCK_B, F_WRITE);
	releases(s, BOB, 190, LOCK_A, "up_read look");
	releases(s, BOB, 190, LOCK_B, "up_write look");
	in_stack(s, "rwsem_down_write_slowpath ask");
	takes(s, ANN, 190, LOCK_A);
	takes(s, CAT, 190, LOCK_B);

	json_t *report = plockan_json("report --by lock,holder %s", scenario_save(s));

	assert_true(bool_at(report, "rows[0].holder_shared"));
	assert_false(bool_at(report, "rows[1].holder_shared"));
	report = by_holder(s);
	assert_int_equal(count_at(report, "rows"), 1);
	assert_true(bool_at(report, "rows[0].holder_shared"));
}

static void inner_spinlock_at_the_same_address_is_another_lock(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_RT);
	asks(s, BOB, 110, LOCK_A, F_SPIN);
	releases(s, ANN, 115, LOCK_A, "");
	releases(s, DAN, 118, LOCK_A, "queued_spin_unlock _raw_spin_unlock work");
	takes(s, BOB, 118, LOCK_A);
	releases(s, CAT, 200, LOCK_A, "rt_mutex_slowunlock work");
	takes(s, ANN, 200, LOCK_A);

	json_t *report = by_holder(s);

	assert_int_equal(charged(report, CAT), 100);
	assert_int_equal(charged(report, ANN), 5);
	assert_int_equal(charged(report, DAN), 3);
}

static void loss_on_another_cpu_may_hide_a_release(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_SPIN);
	emit_lost(as(s, BOB), 120, 1);
	releases(s, CAT, 150, LOCK_A, "_raw_spin_unlock work");
	takes(s, ANN, 160, LOCK_A);
	assert_int_equal(charged(by_holder(s), 0), 60);
}

static void unusable_release_format_is_only_a_warning(void **state)
{
	struct scenario *s = *state;

	declare_tracepoint(s, "lock:contended_release", "int other", NULL);
	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	emit_sample(as(s, BOB), 150, "lock:contended_release");
	takes(s, ANN, 160, LOCK_A);

	json_t *report = by_holder(s);

	assert_int_equal(charged(report, 0), 60);
	assert_contains(text_at(report, "warnings[0]"), "lock_addr");
}

static void waker_is_charged_since_the_last_wakeup_or_taker(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_WRITE);
	asks(s, BOB, 100, LOCK_A, F_WRITE);
	wakes(s, CAT, 150, ANN, WAKE);
	takes(s, ANN, 160, LOCK_A);
	wakes(s, ANN, 180, BOB, WAKE);
	takes(s, BOB, 187, LOCK_A);

	json_t *report = by_holder(s);

	assert_int_equal(charged(report, CAT), 2 * 50);
	assert_int_equal(charged(report, ANN), 20);
	assert_string_equal(text_at(row_of(report, CAT), "holder_evidence"), "wakeup");
	assert_string_equal(text_at(row_of(report, CAT), "holder_caller"), "work");
}

static void other_wakeups_name_nobody(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_WRITE);
	asks(s, BOB, 100, LOCK_A, F_WRITE);
	wakes(s, CAT, 120, ANN, "try_to_wake_up complete_signal kill_pid_info");

	wakes(s, EVE, 150, ANN, "");
	emit_end_ret(as(s, ANN), 160, LOCK_A, -4);
	takes(s, BOB, 200, LOCK_A);
	assert_int_equal(charged(by_holder(s), 0), 60 + 100);
}

static void tell_convoy(struct scenario *s, uint64_t lock, unsigned flags, uint64_t start)
{
	for (int32_t tid = ANN; tid <= DAN; tid++)
		asks(s, tid, start, lock, flags);
	takes(s, ANN, start + 100, lock);
	asks(s, ANN, start + 130, lock, flags);
	takes(s, BOB, start + 200, lock);
	takes(s, CAT, start + 250, lock);
	takes(s, DAN, start + 260, lock);
	takes(s, ANN, start + 300, lock);
}

static void handoff_is_believed_in_a_convoy_on_an_rwsem(void **state)
{
	struct scenario *s = *state;

	tell_convoy(s, LOCK_A, F_WRITE, 1000);

	json_t *report = by_holder(s);

	assert_int_equal(charged(report, ANN), 3 * 30); /* until it asks again */
	assert_int_equal(charged(report, BOB), 3 * 50);
	assert_int_equal(charged(report, CAT), 2 * 10);
	assert_int_equal(charged(report, DAN), 0); /* it left only one behind */
	assert_string_equal(text_at(row_of(report, BOB), "holder_evidence"), "handoff");
	assert_contains(plockan_text("report %s", scenario_save(s)), "inferred from hand-offs");
}

static void handoff_is_not_believed_elsewhere(void **state)
{
	struct scenario *s = *state;

	tell_convoy(s, LOCK_A, F_SPIN, 1000);
	tell_convoy(s, LOCK_B, F_MUTEX, 2000);
	tell_convoy(s, LOCK_C, F_WRITE | F_RT, 3000);
	for (int32_t tid = ANN; tid <= DAN; tid++)
		asks(s, tid, 4000, LOCK_A + 64, F_READ);
	for (int32_t tid = ANN; tid <= DAN; tid++)
		takes(s, tid, 4000 + tid, LOCK_A + 64);

	json_t *report = by_holder(s);

	assert_int_equal(count_at(report, "rows"), 1);
	assert_true(null_at(report, "rows[0].holder_tid"));
	assert_contains(plockan_text("report %s", scenario_save(s)), "100.0% is unexplained");
}

static void assert_overview_has(struct scenario *s, const char *text)
{
	const char *capture = scenario_save(s);

	assert_contains(plockan_text("report %s", capture), text);
	plockan_text("report --save saved %s", capture);
	assert_contains(plockan_text("report saved"), text);
}

static void overview_gives_a_tid_only_for_a_single_handoff_holder(void **state)
{
	struct scenario *s = *state;

	for (int32_t tid = ANN; tid <= DAN; tid++)
		emit_comm(as(s, tid), 10, tid == ANN ? "boss" : "worker");
	tell_convoy(s, LOCK_A, F_WRITE, 1000);
	assert_overview_has(
		s, "holders  worker in ask (inferred) 17%, boss/101 in ask (inferred) 9%\n");
}

static void overview_gives_a_tid_only_for_a_single_releaser(void **state)
{
	struct scenario *s = *state;

	for (int32_t tid = BOB; tid <= DAN; tid++)
		emit_comm(as(s, tid), 10, tid == BOB ? "boss" : "worker");
	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	releases(s, BOB, 110, LOCK_A, UNLOCK);
	releases(s, CAT, 150, LOCK_A, UNLOCK);
	releases(s, DAN, 200, LOCK_A, UNLOCK);
	takes(s, ANN, 200, LOCK_A);
	assert_overview_has(s, "holders  worker in work 90%, boss/102 in work 10%\n");
}

/* Ann waits through all of it, so the log is emptied and her stretches are condensed. */
static void many_releases_agree_with_plain_counting(void **state)
{
	struct scenario *s = *state;
	uint64_t seed = 1, now = 100, since[EVE + 1] = { [ANN] = now };
	int64_t expected[EVE + 3] = { 0 };
	bool is_free = false;

	asks(s, ANN, now, LOCK_A, F_MUTEX);
	for (unsigned step = 0; step < 12000; step++) {
		int32_t tid = BOB + (int32_t)random_below(&seed, EVE + 3 - BOB);

		now += random_below(&seed, 50);
		if (tid > EVE) {
			releases(s, tid, now, LOCK_A, UNLOCK);
			is_free = true;
			for (int32_t waiter = ANN; waiter <= EVE; waiter++) {
				expected[tid] += since[waiter] ? (int64_t)(now - since[waiter]) : 0;
				since[waiter] = since[waiter] ? now : 0;
			}
		} else if (since[tid]) {
			takes(s, tid, now, LOCK_A);
			since[tid] = 0;
			for (int32_t waiter = ANN; waiter <= EVE && is_free; waiter++)
				since[waiter] = since[waiter] ? now : 0;
			is_free = false;
		} else {
			asks(s, tid, since[tid] = now, LOCK_A, F_MUTEX);
		}
	}
	for (int32_t tid = ANN; tid <= EVE; tid++)
		if (since[tid])
			takes(s, tid, now, LOCK_A);

	json_t *report = by_holder(s);

	assert_int_equal(charged(report, EVE + 1), expected[EVE + 1]);
	assert_int_equal(charged(report, EVE + 2), expected[EVE + 2]);
}

static void deep_queue_is_blamed_exactly(void **state)
{
	const int32_t first = 1000, count = 3000, slow = first + 1;
	const uint64_t long_ns = 1000000;
	struct scenario *s = *state;
	uint64_t now = 100;

	for (int32_t tid = first + 1; tid <= first + count; tid++)
		asks(s, tid, now, LOCK_A, F_MUTEX);
	for (int32_t tid = first; tid < first + count; tid++) {
		releases(s, tid, now += tid == slow ? long_ns : 10, LOCK_A, UNLOCK);
		takes(s, tid + 1, now, LOCK_A);
	}

	json_t *report = by_holder(s);

	assert_int_equal(charged(report, slow), (count - 1) * long_ns);
	for (int32_t tid = slow + 1; tid < first + count; tid += 499)
		assert_int_equal(charged(report, tid), (first + count - tid) * 10);
}

/* Its part of the log is spilled, and read back when it ends. */
static void wait_behind_many_holds_is_blamed_exactly(void **state)
{
	const uint64_t holds = 50000;
	struct scenario *s = *state;
	uint64_t now = 100;

	asks(s, 103, now, LOCK_A, F_MUTEX);
	for (uint64_t i = 0; i < holds; i++) {
		releases(s, 101, now += 10, LOCK_A, UNLOCK);
		releases(s, 102, now += 30, LOCK_A, UNLOCK);
	}
	takes(s, 103, now, LOCK_A);

	json_t *report = by_holder(s);

	assert_int_equal(charged(report, 101), holds * 10);
	assert_int_equal(charged(report, 102), holds * 30);
}

static void tell_nonsense(struct scenario *s, uint64_t seed, bool has_releases, bool has_wakeups)
{
	static const unsigned flags[] = { F_SPIN,  F_MUTEX, F_MUTEX | F_SPIN, F_READ, F_WRITE,
					  F_WRITE, F_RT,    F_READ | F_RT };
	uint64_t now = 100;

	for (unsigned step = 0; step < 4000; step++, now += random_below(&seed, 4) * 10) {
		int32_t tid = 100 + (int32_t)random_below(&seed, 10);
		uint64_t lock = LOCK_A + 64 * random_below(&seed, 2),
			 dice = random_below(&seed, 1000);

		as(s, dice % 50 ? tid : (int32_t)(dice % 100 / 50) - 1);
		if (dice < 300)
			asks(s, tid, now, lock, flags[dice % ARRAY_SIZE(flags)]);
		else if (dice < 600)
			emit_end_ret(s, now, lock, dice % 8 ? 0 : -4);
		else if (dice < 700 && has_releases)
			emit_release(s, now, lock);
		else if (dice < 800 && has_wakeups)
			wakes(s, tid, now, 100 + (int32_t)(dice % 10), dice % 3 ? WAKE : "");
		else if (dice < 990)
			emit_switch(s, now, dice % 3);
		else if (dice < 999)
			emit_exit(s, now);
		else
			emit_lost(s, now, 1);
	}
}

static void blame_adds_up_whatever_the_events(UNUSED void **state)
{
	for (unsigned seed = 0; seed < 2 * LAYOUT_COUNT; seed++) {
		struct scenario *s = scenario_new(&layouts[seed / 2]);

		tell_nonsense(s, seed, seed % 3 == 0, seed % 2);

		json_t *rows = by_holder(s), *report = plockan_json("report %s", scenario_save(s));
		int64_t attributed_ns = int_at(rows, "total.wait_total_ns") - charged(rows, 0);

		assert_true(attributed_ns > 0);
		assert_int_equal(sum_of(report, "blame.holders", "direct_ns"), attributed_ns);
		assert_int_equal(sum_of(report, "blame.holders", "root_ns"), attributed_ns);
		report = plockan_json("show 1 %s", scenario_save(s));
		assert_int_equal(sum_of(report, "timeline", "wait_inside_ns"),
				 int_at(report, "total.wait_total_ns"));
		scenario_free(s);
	}
}

static void holds_add_up_in_every_capture(UNUSED void **state)
{
	for (const struct capture *capture = testdata_captures(); capture->path; capture++) {
		if (!capture->waits)
			continue;

		json_t *report = plockan_json("report -o %s", capture->path);

		assert_int_equal(sum_of(report, "rows", "wait_total_ns"),
				 int_at(report, "waits.completed_ns"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(release_is_charged_since_the_last_one_or_the_begin),
		scenario_test(wait_counts_once_for_a_caller_with_two_stacks),
		scenario_test(readers_are_kept_apart),
		scenario_test(row_is_a_readers_by_its_own_time),
		scenario_test(inner_spinlock_at_the_same_address_is_another_lock),
		scenario_test(loss_on_another_cpu_may_hide_a_release),
		scenario_test(unusable_release_format_is_only_a_warning),
		layout_tests(waker_is_charged_since_the_last_wakeup_or_taker),
		scenario_test(other_wakeups_name_nobody),
		layout_tests(handoff_is_believed_in_a_convoy_on_an_rwsem),
		scenario_test(handoff_is_not_believed_elsewhere),
		scenario_test(overview_gives_a_tid_only_for_a_single_handoff_holder),
		scenario_test(overview_gives_a_tid_only_for_a_single_releaser),
		scenario_test(many_releases_agree_with_plain_counting),
		scenario_test(deep_queue_is_blamed_exactly),
		scenario_test(wait_behind_many_holds_is_blamed_exactly),
		cmocka_unit_test(blame_adds_up_whatever_the_events),
		cmocka_unit_test(holds_add_up_in_every_capture),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
