/* Open waits, cycles, bursts, single waits, instants and the page of one lock. */
#include "analyzer/model/wall_clock.h"
#include "tests/scenario/blame_story.h"
#include "tests/support/random.h"

static void wins(struct scenario *s, int32_t tid, uint64_t time, uint64_t lock, unsigned flags)
{
	asks(s, tid, time - 5, lock, flags);
	takes(s, tid, time, lock);
}

/* Ann takes A and Bob takes B, and then each asks for the other's. */
static void tell_deadlock(struct scenario *s, unsigned flags_of_a)
{
	wins(s, ANN, 100, LOCK_A, flags_of_a);
	wins(s, BOB, 110, LOCK_B, F_MUTEX);
	asks(s, ANN, 200, LOCK_B, F_MUTEX);
	asks(s, BOB, 300, LOCK_A, flags_of_a);
	asks(s, CAT, 400, LOCK_B, F_MUTEX);
	wins(s, DAN, 5000, LOCK_C, F_SPIN);
}

static void two_locks_deadlock(void **state)
{
	struct scenario *s = *state;

	tell_deadlock(s, F_MUTEX);

	json_t *report = plockan_json("report %s", scenario_save(s));

	assert_int_equal(count_at(report, "open_waits"), 3);
	assert_int_equal(int_at(report, "open_waits[0].tid"), ANN);
	assert_int_equal(int_at(report, "open_waits[0].wait_ns"), 4800);
	assert_true(null_at(report, "open_waits[0].end_ns"));
	assert_int_equal(int_at(report, "open_waits[2].last_taker.tid"), BOB);
	assert_int_equal(count_at(report, "cycles"), 1);
	assert_int_equal(int_at(report, "cycles[0].lasted_ns"), 4700);
	assert_int_equal(count_at(report, "cycles[0].waits"), 2);
	assert_int_equal(int_at(report, "cycles[0].waits[1].last_taker.tid"), ANN);
	assert_contains(plockan_text("report %s", scenario_save(s)), "possible deadlock: 2 tasks");
	assert_lacks(plockan_text("report --tid %d %s", CAT, scenario_save(s)), "deadlock");
}

static void cycle_younger_than_waits_that_ended_is_doubted(void **state)
{
	struct scenario *s = *state;

	asks(s, EVE, 10, LOCK_B, F_MUTEX);
	takes(s, EVE, 90, LOCK_B);
	wins(s, ANN, 100, LOCK_A, F_MUTEX);
	wins(s, BOB, 110, LOCK_B, F_MUTEX);
	asks(s, ANN, 200, LOCK_B, F_MUTEX);
	asks(s, BOB, 300, LOCK_A, F_MUTEX);
	wins(s, DAN, 380, LOCK_C, F_SPIN);
	assert_true(json_is_true(
		value_at(plockan_json("report %s", scenario_save(s)), "cycles[0].young")));
	assert_contains(plockan_text("report %s", scenario_save(s)), "too young to tell");
	wins(s, DAN, 390, LOCK_C, F_SPIN);
	assert_true(json_is_false(
		value_at(plockan_json("report %s", scenario_save(s)), "cycles[0].young")));
	assert_contains(plockan_text("report %s", scenario_save(s)), "possible deadlock: 2 tasks");
}

/* An rt_mutex has its wait_lock at its own address. */
static void spinner_on_the_wait_lock_is_not_the_last_taker(void **state)
{
	struct scenario *s = *state;

	wins(s, ANN, 100, LOCK_A, F_SPIN);
	asks(s, BOB, 200, LOCK_A, F_RT);
	wins(s, DAN, 5000, LOCK_C, F_SPIN);

	json_t *report = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(report, "open_waits[0].tid"), BOB);
	assert_true(null_at(report, "open_waits[0].last_taker"));
}

/* Bob has the rt_mutex and waits for the readers. Ann, who was one, queues at the rt_mutex. */
static void rt_rwsem_is_not_deadlocked_with_its_own_rt_mutex(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 80, LOCK_A, F_READ | F_RT);
	wins(s, ANN, 90, LOCK_A + 8, F_RT);
	takes(s, ANN, 100, LOCK_A);
	wins(s, BOB, 110, LOCK_A + 8, F_RT);
	asks(s, ANN, 200, LOCK_A + 8, F_RT);
	asks(s, BOB, 300, LOCK_A, F_WRITE | F_RT);
	wins(s, DAN, 5000, LOCK_C, F_SPIN);

	json_t *report = plockan_json("report %s", scenario_save(s));

	assert_int_equal(count_at(report, "open_waits"), 2);
	assert_int_equal(count_at(report, "cycles"), 0);
}

static void assert_no_deadlock(struct scenario *s)
{
	assert_int_equal(count_at(plockan_json("report %s", scenario_save(s)), "open_waits"), 3);
	assert_lacks(plockan_text("report %s", scenario_save(s)), "deadlock");
}

static void loss_is_never_called_a_deadlock(void **state)
{
	tell_deadlock(*state, F_MUTEX);
	emit_lost(*state, 6000, 1);
	assert_no_deadlock(*state);
}

static void release_breaks_the_cycle(void **state)
{
	tell_deadlock(*state, F_MUTEX);
	releases(*state, EVE, 6000, LOCK_A, UNLOCK);
	assert_no_deadlock(*state);
}

static void sleeper_holds_no_spinlock(void **state)
{
	tell_deadlock(*state, F_SPIN);
	assert_no_deadlock(*state);
}

static void semaphore_has_no_owner(void **state)
{
	tell_deadlock(*state, 0);
	assert_no_deadlock(*state);
}

static void open_chain_leads_to_its_root(void **state)
{
	struct scenario *s = *state;

	wins(s, BOB, 100, LOCK_A, F_MUTEX);
	wins(s, CAT, 110, LOCK_B, F_MUTEX);
	wins(s, DAN, 120, LOCK_C, F_MUTEX);
	asks(s, BOB, 200, LOCK_B, F_MUTEX);
	asks(s, CAT, 210, LOCK_C, F_MUTEX);
	asks(s, ANN, 220, LOCK_A, F_MUTEX);

	json_t *report = plockan_json("report %s", scenario_save(s));

	for (int i = 0; i < 3; i++)
		assert_int_equal(int_at(report, "open_waits[%d].root_taker.tid", i), DAN);
	assert_no_deadlock(s);
}

static void last_taker_is_shown_as_it_ended_unless_it_exited(void **state)
{
	struct scenario *s = *state;

	emit_switch(as(s, BOB), 50, SWITCH_IN);
	wins(s, BOB, 100, LOCK_A, F_MUTEX);
	emit_switch(s, 150, SWITCH_PREEMPTED);
	asks(s, ANN, 200, LOCK_A, F_MUTEX);
	assert_contains(plockan_text("report %s", scenario_save(s)),
			"by task 102 in ask, now preempted");
	emit_exit(as(s, BOB), 300);
	assert_true(
		null_at(plockan_json("report %s", scenario_save(s)), "open_waits[0].last_taker"));
}

static void midrun_lists_its_open_waits(UNUSED void **state)
{
	const char *path = testdata("x86-7.3-e/midrun.data");
	json_t *report = plockan_json("report %s", path);
	const char *text = plockan_text("report %s", path);

	assert_int_equal(count_at(report, "open_waits"), 5);
	assert_int_equal(sum_of(report, "open_waits", "wait_ns"), int_at(report, "waits.open_ns"));
	assert_int_equal(count_at(report, "cycles"), 0);
	for (int i = 0; i < 5; i++)
		assert_contains(text,
				as_timestamp(int_at(report, "open_waits[%d].begin_ns", i)).text);
}

static void burst_has_the_window_that_selects_it(void **state)
{
	struct scenario *s = *state;

	for (uint64_t time = 1000; time < 1000000; time += 1000) {
		wins(s, ANN, time, LOCK_A, F_SPIN);
		if (time == 300000)
			assert_int_equal(
				count_at(plockan_json("report %s", scenario_save(s)), "bursts"), 0);
		if (time >= 600000 && time < 620000) {
			asks(s, BOB, time + 10, LOCK_B, F_MUTEX);
			takes(s, BOB, time + 910, LOCK_B);
		}
	}

	json_t *report = plockan_json("report %s", scenario_save(s));
	const char *window = text_at(report, "bursts[0].time");
	json_t *selected = plockan_json("report --time %s %s", window, scenario_save(s));

	assert_int_equal(count_at(report, "bursts"), 1);
	assert_in_range(int_at(report, "bursts[0].start_ns"), 599000, 600010);
	assert_in_range(int_at(report, "bursts[0].stop_ns"), 619910, 621000);
	assert_in_range(int_at(report, "bursts[0].wait_inside_ns"), 20 * 900 + 19 * 5,
			20 * 900 + 21 * 5);
	assert_int_equal(int_at(report, "bursts[0].contended"),
			 int_at(selected, "total.contended"));
	assert_string_equal(text_at(report, "bursts[0].longest_lock.address"),
			    address_text(s, LOCK_B));
	assert_contains(plockan_text("report %s", scenario_save(s)), textf("--time %s", window));
}

/* Three waits for A, of which one fails and two are behind Dan, and one for B. */
static const char *tell_incident(struct scenario *s)
{
	set_wall_clock(s, 1709251199 * NS_PER_S, 0);
	emit_switch(as(s, DAN), 500, SWITCH_IN);
	asks(s, ANN, 1000, LOCK_A, F_MUTEX | F_SPIN);
	asks(s, ANN, 1100, LOCK_A, F_MUTEX);
	asks(s, BOB, 1200, LOCK_A, F_MUTEX);
	wins(s, EVE, 1300, LOCK_B, F_SPIN);
	emit_end_ret(as(s, BOB), 1400, LOCK_A, -4);
	releases(s, DAN, 5000, LOCK_A, UNLOCK);
	takes(s, ANN, 6000, LOCK_A);
	asks(s, CAT, 7000, LOCK_A, F_MUTEX);
	releases(s, ANN, 7300, LOCK_A, UNLOCK);
	takes(s, CAT, 7399, LOCK_A);
	return scenario_save(s);
}

static void worst_waits_come_with_their_holders(void **state)
{
	const char *path = tell_incident(*state);
	json_t *report = plockan_json("report --worst 2 %s", path);

	assert_int_equal(count_at(report, "worst"), 2);
	assert_int_equal(int_at(report, "worst[0].wait_ns"), 5000);
	assert_int_equal(int_at(report, "worst[0].holder_tid"), DAN);
	assert_int_equal(int_at(report, "worst[0].holder_ns"), 4000);
	assert_string_equal(text_at(report, "worst[0].begin_wall_time"),
			    "2024-02-29T23:59:59.000001000Z");
	assert_string_equal(text_at(report, "worst[0].holder_frames[1].function"), "work");
	assert_int_equal(int_at(report, "worst[1].tid"), CAT);

	report = plockan_json("report --worst 9 --tid %d,%d %s", BOB, EVE, path);
	assert_int_equal(count_at(report, "worst"), 2);
	assert_int_equal(int_at(report, "worst[0].ret"), -4);
	assert_contains(plockan_text("report --worst 1 %s", path),
			"task 104 in work for 4.00 us: running 100%");
}

static void instant_shows_who_waited_and_who_ran(void **state)
{
	const char *path = tell_incident(*state);
	json_t *report = plockan_json("report --at 0.000001250 %s", path);

	assert_int_equal(count_at(report, "waiting"), 2);
	assert_int_equal(int_at(report, "waiting[0].holder_tid"), DAN);
	assert_int_equal(int_at(report, "waiting[1].tid"), BOB);
	assert_int_equal(count_at(report, "running"), 1);
	assert_int_equal(int_at(report, "running[0].tid"), DAN);
	assert_int_equal(int_at(report, "running[0].cpu"), 4);

	report = plockan_json("report --at 2024-02-29T23:59:59.0000055Z %s", path);
	assert_int_equal(int_at(report, "time_ns"), 5500);
	assert_int_equal(count_at(report, "waiting"), 1);
	assert_true(null_at(report, "waiting[0].holder_tid"));
	assert_int_equal(count_at(plockan_json("report --at 0.000006 %s", path), "waiting"), 0);
}

static void instant_needs_no_lock_events(UNUSED void **state)
{
	const char *path = testdata("x86-7.3-c/switch.data");
	json_t *slice = value_at(plockan_json("context --list %s", path), "slices[900]");
	json_t *report = plockan_json("report --at %s %s",
				      as_timestamp(int_at(slice, "start_ns")).text, path);

	assert_int_equal(
		int_at(row_where(report, "running", "cpu", "%" PRId64, int_at(slice, "cpu")),
		       "tid"),
		int_at(slice, "tid"));
	assert_int_equal(count_at(report, "waiting"), 0);
}

static void show_has_everything_about_a_lock(void **state)
{
	struct scenario *s = *state;
	const char *path = tell_incident(s);
	json_t *page = plockan_json("show %s %s", address_text(s, LOCK_A), path);

	assert_int_equal(int_at(page, "rank"), 1);
	assert_int_equal(int_at(page, "total.contended"), 3);
	assert_int_equal(int_at(page, "total.spin_ns"), 100);
	assert_int_equal(int_at(page, "failures[0].ret"), -4);
	assert_int_equal(int_at(page, "failures[0].wait_total_ns"), 200);
	assert_int_equal(count_at(page, "histogram"), 3);
	assert_int_equal(int_at(page, "histogram[1].from_ns"), 300);
	assert_int_equal(int_at(page, "histogram[1].below_ns"), 1000);
	assert_int_equal(int_at(page, "histogram[1].wait_total_ns"), 399);
	assert_int_equal(int_at(page, "timeline[0].length_ns"), 100);
	for (int i = 0; i < 64; i++)
		assert_int_equal(int_at(page, "timeline[%d].queue_max", i),
				 (i < 50) + (i == 2 || i == 3) + (i >= 60));
	assert_int_equal(sum_of(page, "timeline", "wait_inside_ns"), 5599);
	assert_int_equal(count_at(page, "waiters"), 3);
	assert_int_equal(int_at(page, "holders[0].holder_tid"), DAN);
	assert_int_equal(int_at(page, "worst[0].tid"), ANN);
	assert_contains(plockan_text("show 1 %s", path), "spinning 1.8%, sleeping 98.2%");
	assert_int_equal(int_at(plockan_json("show 2 - < %s", path), "total.wait_total_ns"), 5);
}

#define RANDOM_WAITS 3000

struct stretch {
	uint64_t begin_ns, end_ns;
};

static int64_t waits_open_at(const struct stretch *waits, uint64_t time_ns)
{
	int64_t open = 0;

	for (size_t i = 0; i < RANDOM_WAITS; i++)
		open += waits[i].begin_ns <= time_ns && time_ns < waits[i].end_ns;
	return open;
}

/* The queue swells to about 200 and drains again, and many waits begin or end together. */
static void show_finds_the_peak_of_each_period(void **state)
{
	struct scenario *s = *state;
	struct stretch waits[RANDOM_WAITS];
	uint64_t seed = 3;

	s->layout.order = ORDER_NO_ROUNDS;
	for (int32_t i = 0; i < RANDOM_WAITS; i++) {
		uint64_t begin_ns = 1000 + random_below(&seed, 6000);
		uint64_t most_ns = begin_ns > 3000 && begin_ns < 4000 ? 800 : 20;

		waits[i] = (struct stretch){ begin_ns, begin_ns + random_below(&seed, most_ns) };
		as_task(s, 1000, 1000 + i);
		emit_wait(s, begin_ns, waits[i].end_ns, LOCK_A, F_WRITE);
	}

	json_t *page = plockan_json("show 1 %s", scenario_save(s));

	for (int i = 0; i < 64; i++) {
		uint64_t start_ns = int_at(page, "timeline[%d].start_ns", i);
		int64_t peak = 0, inside_ns = 0;

		for (int64_t ns = 0; ns < int_at(page, "timeline[0].length_ns"); ns++) {
			int64_t open = waits_open_at(waits, start_ns + ns);

			peak = MAX(peak, open);
			inside_ns += open;
		}
		assert_int_equal(int_at(page, "timeline[%d].queue_max", i), peak);
		assert_int_equal(int_at(page, "timeline[%d].wait_inside_ns", i), inside_ns);
	}
}

static void waits_that_never_ended_are_listed_oldest_first(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	asks(s, BOB, 200, LOCK_B, F_MUTEX);
	takes(s, ANN, 300, LOCK_A);
	asks(s, CAT, 400, LOCK_B, F_MUTEX);
	wins(s, ANN, 900, LOCK_C, F_SPIN);

	json_t *list = plockan_json("report --list %s", scenario_save(s));

	assert_int_equal(int_at(list, "list[2].tid"), BOB);
	assert_int_equal(int_at(list, "list[3].tid"), CAT);
}

static void show_takes_a_lock_whose_waits_never_ended(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100, LOCK_A, F_MUTEX);
	wins(s, BOB, 900, LOCK_B, F_SPIN);

	json_t *page = plockan_json("show %s %s", address_text(s, LOCK_A), scenario_save(s));

	assert_int_equal(int_at(page, "total.contended"), 0);
	assert_int_equal(int_at(page, "open_waits[0].wait_ns"), 800);
	assert_contains(plockan_text("show %s %s", address_text(s, LOCK_A), scenario_save(s)),
			"1 wait had not ended");
}

static void show_agrees_with_the_report(UNUSED void **state)
{
	const char *path = testdata("x86-7.3-full/full.data");
	json_t *classes = plockan_json("report --by class %s", path);

	for (int i = 0; i < 4; i++) {
		json_t *page = plockan_json("show %d %s", i + 1, path);
		int64_t total_ns = int_at(classes, "rows[%d].wait_total_ns", i);

		assert_int_equal(sum_of(page, "histogram", "wait_total_ns"), total_ns);
		assert_int_equal(sum_of(page, "timeline", "wait_inside_ns"), total_ns);
		assert_int_equal(sum_of(page, "holders", "wait_total_ns"), total_ns);
		assert_int_equal(int_at(page, "worst[0].wait_ns"),
				 int_at(classes, "rows[%d].wait_max_ns", i));
	}
	assert_int_equal(int_at(plockan_json("show i_rwsem %s", path), "rank"), 2);
}

static void show_names_what_was_asked_for(UNUSED void **state)
{
	const char *path = testdata("x86-6.1/mmap.data");

	assert_contains(plockan_text("show 1 %s", path), "mmap_lock, 2 locks, rwsem; row 1 of");
	assert_contains(plockan_text("show mmap_lock.wait_lock %s", path),
			"mmap_lock.wait_lock, 2 locks, spinlock; in row 1 of");
	/* Here the rt_mutex inside has most of the time. */
	assert_contains(plockan_text("show mmap_lock %s", testdata("x86-7.3-rt/mmap.data")),
			"mmap_lock, 2 locks, rwsem; row 1 of");
}

static void bad_requests_are_refused(UNUSED void **state)
{
	const char *path = testdata("x86-6.1/mmap.data");

	assert_refused(run_plockan("show"), "which lock?");
	assert_refused(run_plockan("show no_such_lock %s", path), "1 mmap_lock");
	assert_refused(run_plockan("show 0 %s", path), "rank '0'");
	assert_refused(run_plockan("show 99 %s", path), "rank '99'");
	assert_refused(run_plockan("show 1 %s", testdata("x86-7.3-c/switch.data")),
		       "no lock events");
	assert_refused(run_plockan("report --at noon %s", path), "is not a time");
	assert_refused(run_plockan("report --at 1 %s", path), "outside the capture");
	assert_refused(run_plockan("report --at 2026-01-01T00:00:00Z %s", path), "no wall clock");
	assert_refused(run_plockan("report --at 1 --format csv %s", path), "two tables");
	assert_refused(run_plockan("report --worst 1 -v --format csv %s", path), "-v");
}

static void wall_times_go_there_and_back(UNUSED void **state)
{
	static const char *const bad[] = { "",
					   "Z",
					   "2023-02-29T00:00:00Z",
					   "2024-13-01T00:00:00Z",
					   "2024-01-01T24:00:00Z",
					   "2024-01-01T00:00:60Z",
					   "2024-01-01T00:00:00",
					   "1969-12-31T23:59:59Z",
					   "2024-01-01Z" };
	struct perf_meta meta = { .clock = { .known = true, .capture_ns = 5 } };
	uint64_t ns;

	assert_string_equal(as_wall_time(&meta, 4).text, "");
	assert_string_equal(as_wall_time(&meta, 5).text, "1970-01-01T00:00:00.000000000Z");
	assert_string_equal(as_wall_time(&meta, 4107542400 * NS_PER_S + 5).text,
			    "2100-03-01T00:00:00.000000000Z");
	for (uint64_t time = 5; time < UINT64_MAX / 3; time = time * 3 + 1) {
		assert_true(parse_wall_time(as_wall_time(&meta, time).text, &ns));
		assert_int_equal(ns, time - 5);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_wall_time(bad[i], &ns));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(two_locks_deadlock),
		layout_tests(cycle_younger_than_waits_that_ended_is_doubted),
		scenario_test(spinner_on_the_wait_lock_is_not_the_last_taker),
		layout_tests(rt_rwsem_is_not_deadlocked_with_its_own_rt_mutex),
		scenario_test(loss_is_never_called_a_deadlock),
		scenario_test(release_breaks_the_cycle),
		scenario_test(sleeper_holds_no_spinlock),
		scenario_test(semaphore_has_no_owner),
		scenario_test(open_chain_leads_to_its_root),
		scenario_test(last_taker_is_shown_as_it_ended_unless_it_exited),
		cmocka_unit_test(midrun_lists_its_open_waits),
		scenario_test(burst_has_the_window_that_selects_it),
		layout_tests(worst_waits_come_with_their_holders),
		scenario_test(instant_shows_who_waited_and_who_ran),
		cmocka_unit_test(instant_needs_no_lock_events),
		scenario_test(show_has_everything_about_a_lock),
		scenario_test(show_takes_a_lock_whose_waits_never_ended),
		scenario_test(show_finds_the_peak_of_each_period),
		scenario_test(waits_that_never_ended_are_listed_oldest_first),
		cmocka_unit_test(show_agrees_with_the_report),
		cmocka_unit_test(show_names_what_was_asked_for),
		cmocka_unit_test(bad_requests_are_refused),
		cmocka_unit_test(wall_times_go_there_and_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
