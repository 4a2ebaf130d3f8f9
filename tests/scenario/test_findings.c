/* What a report concludes: where wait time went, whether it mattered, and why. */
#include <linux/perf_event.h>

#include "tests/scenario/blame_story.h"

#define MS NS_PER_MS
#define US NS_PER_US
#define SPIN_UNLOCK "queued_spin_release_traced work"

/* The capture lasts from 1 ms to 1,001 ms, on 8 CPUs. */
static json_t *report_of(struct scenario *s)
{
	s->cpus = 8;
	emit_comm(as(s, EVE), MS, "eve");
	emit_comm(s, 1001 * MS, "eve");
	return plockan_json("report -q %s", scenario_save(s));
}

static void assert_finding(json_t *report, const char *pattern, const char *words)
{
	assert_string_equal(text_at(report, "findings[0].pattern"), pattern);
	assert_contains(text_at(report, "findings[0].text"), words);
}

static void one_long_holder_is_named_with_its_system_call(void **state)
{
	struct scenario *s = *state;

	emit_comm(as(s, CAT), 2 * MS, "janitor");
	asks(s, ANN, 100 * MS, LOCK_A, F_WRITE);
	asks(s, BOB, 200 * MS, LOCK_A, F_WRITE);
	releases(s, CAT, 300 * MS, LOCK_A,
		 "up_write do_mprotect_pkey __x64_sys_mprotect do_syscall_64");
	takes(s, ANN, 300 * MS, LOCK_A);
	takes(s, BOB, 300 * MS, LOCK_A);

	json_t *report = report_of(s);

	assert_finding(report, "long-holder",
		       "blocked 2 threads for 300 ms, 15% of their time. 100% of that was behind "
		       "janitor/103, in mprotect()");
	assert_int_equal((int)(real_at(report, "impact.blocked_share") * 1000 + 0.5), 150);
	assert_status(run_shell("\"$PLOCKAN\" %s",
				text_at(report, "findings[0].command") + strlen("plockan")),
		      0);
	assert_contains(run_shell("\"$PLOCKAN\" report %s | head -n 1", scenario_save(s))->out,
			"Finding ");
}

static void a_rare_long_hold_is_named_beside_many_short_ones(void **state)
{
	struct scenario *s = *state;

	emit_comm(as(s, CAT), 2 * MS, "janitor");
	for (uint64_t at = 10 * MS; at < 500 * MS; at += 10 * MS) {
		asks(s, ANN, at, LOCK_A, F_WRITE);
		releases(s, BOB, at + 5 * MS, LOCK_A, "up_write serve");
		takes(s, ANN, at + 5 * MS, LOCK_A);
	}
	asks(s, ANN, 600 * MS, LOCK_A, F_WRITE);
	releases(s, CAT, 640 * MS, LOCK_A, "up_write sweep");
	takes(s, ANN, 640 * MS, LOCK_A);
	assert_contains(text_at(report_of(s), "findings[0].text"),
			"kept a waiter was 40.0 ms, by janitor/103, in sweep.");
}

/* BOB holds briefly and often, and is once held up for longer than CAT ever holds. */
static void a_slow_holder_is_told_from_a_busy_one_that_was_held_up(void **state)
{
	struct scenario *s = *state;
	uint64_t at = 10 * MS;

	emit_comm(as(s, CAT), 2 * MS, "janitor");
	for (int i = 0; i < 103; i++, at += 9 * MS) {
		uint64_t end_ns = at + (i < 100 ? MS / 5 : i == 100 ? 8 * MS : 7 * MS);

		asks(s, ANN, at, LOCK_A, F_WRITE);
		releases(s, i <= 100 ? BOB : CAT, end_ns, LOCK_A,
			 i <= 100 ? "up_write serve" : "up_write sweep");
		takes(s, ANN, end_ns, LOCK_A);
	}
	assert_contains(text_at(report_of(s), "findings[0].text"),
			"Waits took 7.00 ms on average behind janitor/103, in sweep.");
}

static void little_contention_is_called_negligible(void **state)
{
	asks(*state, ANN, 100 * MS, LOCK_A, F_SPIN);
	takes(*state, ANN, 108 * MS, LOCK_A);

	json_t *report = report_of(*state);

	assert_finding(report, "negligible", "spinning took 0.1% of the CPU time");
	assert_finding(report, "negligible", "The longest wait took 8.00 ms.");
	assert_int_equal(count_at(report, "findings"), 1);
}

/* Each blocks one thread for 2% of its time. */
static void a_small_share_matters_only_with_a_stall(void **state)
{
	struct scenario *s = *state;

	for (uint64_t at = 10 * MS; at <= 200 * MS; at += 10 * MS) {
		asks(s, ANN, at, LOCK_A, F_WRITE);
		releases(s, BOB, at + MS, LOCK_A, "up_write serve");
		takes(s, ANN, at + MS, LOCK_A);
	}
	asks(s, CAT, 600 * MS, LOCK_B, F_MUTEX);
	releases(s, BOB, 620 * MS, LOCK_B, UNLOCK);
	takes(s, CAT, 620 * MS, LOCK_B);
	report_of(s);
	assert_finding(plockan_json("report -q -Y rwsem %s", scenario_save(s)), "negligible",
		       "2.0%");
	assert_finding(plockan_json("report -q -Y mutex %s", scenario_save(s)), "long-holder",
		       "2.0%");
}

/* ANN runs for `run_ms` from 100 ms on, and spins for 2% of that. */
static const char *mostly_asleep(struct scenario *s, uint64_t run_ms)
{
	s->command_line = "perf record -- workers";
	s->follows_one_task = true;
	switches(s, ANN, 100 * MS, SWITCH_IN);
	in_stack(s, "queued_spin_lock_slowpath _raw_spin_lock raw_spin_rq_lock_nested __schedule");
	emit_begin(s, 101 * MS, LOCK_A, F_SPIN);
	takes(s, ANN, 101 * MS + run_ms * MS / 50, LOCK_A);
	switches(s, ANN, (100 + run_ms) * MS, SWITCH_OUT);
	report_of(s);
	return scenario_save(s);
}

static void spinning_is_measured_against_the_time_that_was_selected(void **state)
{
	const char *path = mostly_asleep(*state, 100);

	assert_finding(plockan_json("report -q %s", path), "negligible", "2.0%");
	assert_finding(plockan_json("report -q --time 0.1,0.2 %s", path), "unexplained", "2.0%");
}

static void spinning_is_measured_against_every_recording(void **state)
{
	const char *path = mostly_asleep(*state, 400);

	assert_finding(plockan_json("report -q %s %s", path, path), "negligible",
		       "16.0 ms, was on rq_lock");
}

static void a_thread_counts_only_for_as_long_as_it_lives(void **state)
{
	struct scenario *s = *state;

	emit_fork(as(s, EVE), 100 * MS, ANN, ANN);
	asks(s, ANN, 110 * MS, LOCK_A, F_WRITE);
	takes(s, ANN, 170 * MS, LOCK_A);
	emit_exit(s, 200 * MS);
	assert_finding(report_of(s), "unexplained",
		       "60% of its time. For 100% of that the capture does not show");
	plockan_text("report --save saved %s", scenario_save(s));
	assert_int_equal(
		(int)(real_at(plockan_json("report saved"), "impact.blocked_share") * 100 + 0.5),
		60);
}

static void a_halted_virtual_cpu_points_to_the_hypervisor(void **state)
{
	struct scenario *s = *state;

	in_stack(s, "__pv_queued_spin_lock_slowpath ask");
	emit_begin(as(s, ANN), 100 * MS, LOCK_A, F_SPIN);
	releases(s, BOB, 110 * MS, LOCK_A, SPIN_UNLOCK);
	takes(s, ANN, 200 * MS, LOCK_A);

	json_t *report = report_of(s);

	assert_finding(report, "hypervisor", "For 90% of that the lock was free");
	assert_int_equal(int_at(report, "blame.handover_ns"), 90 * MS);
}

static void the_tracer_is_not_blamed_for_a_long_spin(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 10 * MS, LOCK_B, F_SPIN);
	releases(s, BOB, 10 * MS + US, LOCK_B, SPIN_UNLOCK);
	takes(s, ANN, 10 * MS + US, LOCK_B);
	in_stack(s, "__pv_queued_spin_lock_slowpath ask");
	emit_begin(as(s, ANN), 100 * MS, LOCK_A, F_SPIN);
	takes(s, ANN, 200 * MS, LOCK_A);

	json_t *report = report_of(s);

	assert_string_not_equal(text_at(report, "findings[0].pattern"), "tracer");
	assert_int_equal(int_at(report, "blame.handover_activity.unknown_ns"), 250 * US);
}

static void a_next_owner_without_a_cpu_points_to_the_scheduler(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, 100 * MS, LOCK_A, F_MUTEX);
	switches(s, ANN, 101 * MS, SWITCH_OUT);
	releases(s, BOB, 110 * MS, LOCK_A, UNLOCK);
	emit_sched_waking(s, 110 * MS + US, ANN, "ann");
	switches(s, ANN, 200 * MS, SWITCH_IN);
	takes(s, ANN, 200 * MS + US, LOCK_A);
	assert_finding(report_of(s), "scheduler", "waiting for the scheduler");
}

/* BOB spins its way past ANN as the unseen holder lets go, and is the first seen to release. */
static void a_task_that_steals_from_an_unrecorded_holder_is_not_blamed(void **state)
{
	struct scenario *s = *state;

	s->command_line = "perf record -- workers";
	s->follows_one_task = true;
	emit_sched_waking(as(s, EVE), 2 * MS, DAN, "dan");
	asks(s, ANN, 100 * MS, LOCK_A, F_WRITE);
	switches(s, ANN, 101 * MS, SWITCH_OUT);
	releases(s, BOB, 200 * MS, LOCK_A, "up_write work");
	switches(s, ANN, 200 * MS + 50 * US, SWITCH_IN);
	takes(s, ANN, 200 * MS + 60 * US, LOCK_A);

	json_t *report = report_of(s);

	assert_finding(report, "unrecorded", "record with -a");
	assert_int_equal(int_at(report, "blame.attributed_ns"), 0);
	assert_int_equal(int_at(report, "blame.unrecorded_ns"), 100 * MS + 50 * US);
}

static void a_wait_that_never_ends_is_a_hang_unless_its_end_may_be_lost(void **state)
{
	struct scenario *s = *state;

	asks(s, ANN, MS / 2, LOCK_A, F_MUTEX);
	assert_finding(report_of(s), "hang", "had waited 1.00 s");
	emit_lost(as(s, BOB), 500 * MS, 1);
	assert_int_equal(count_at(plockan_json("report -q %s", scenario_save(s)), "findings"), 0);
}

static void emit_sleep(struct scenario *s, int32_t tid, uint64_t time, const char *stack)
{
	in_stack(s, stack);
	emit_sched_switch(as(s, tid), time, "task", 2, 0, "swapper");
	switches(s, tid, time + 1, SWITCH_OUT);
}

static void samples_and_sleeps_are_joined_to_the_hold(void **state)
{
	struct scenario *s = *state;

	declare_event(s, "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK)->flags = 1 << 10;
	switches(s, BOB, 10 * MS, SWITCH_IN);
	emit_sleep(s, BOB, 50 * MS, "__schedule io_schedule wait_for_disk work");
	asks(s, ANN, 100 * MS, LOCK_A, F_MUTEX);
	switches(s, BOB, 130 * MS, SWITCH_IN);
	in_stack(s, "copy_pages work");
	emit_sample(s, 140 * MS, "cpu-clock");
	releases(s, BOB, 150 * MS, LOCK_A, UNLOCK);
	takes(s, ANN, 150 * MS, LOCK_A);
	in_stack(s, "afterwards");
	emit_sample(as(s, BOB), 160 * MS, "cpu-clock");

	json_t *report = report_of(s);

	assert_int_equal(count_at(report, "blame.functions"), 2);
	assert_int_equal(
		int_at(row_where(report, "blame.functions", "function", "wait_for_disk"), "ns"),
		30 * MS);
	assert_string_equal(
		text_at(row_where(report, "blame.functions", "function", "copy_pages"), "state"),
		"running");
	assert_contains(plockan_text("report --worst 1 %s", scenario_save(s)),
			"asleep in wait_for_disk");

	const char *folded = plockan_text("report --format folded --inside %s", scenario_save(s));

	assert_contains(folded, ";[asleep];work;wait_for_disk;io_schedule;__schedule 30000000\n");
	assert_contains(folded, ";[running];work;copy_pages ");
	assert_null(strstr(folded, "afterwards"));
}

/* Ann sleeps for a socket lock until Bob wakes her, and later for no lock. */
static json_t *assert_socket_sleep_is_listed(struct scenario *s)
{
	emit_sleep(s, ANN, 100 * MS,
		   "__schedule schedule __lock_sock lock_sock_nested tcp_sendmsg");
	emit_sched_waking(as(s, BOB), 176 * MS + 1, ANN, "ann");
	switches(s, ANN, 180 * MS, SWITCH_IN);
	emit_sleep(s, ANN, 190 * MS, "__schedule schedule do_nanosleep");

	json_t *report = report_of(s);

	assert_int_equal(count_at(report, "untraced"), 1);
	assert_int_equal(int_at(report, "untraced[0].wait_total_ns"), 76 * MS);
	assert_string_equal(text_at(report, "untraced[0].caller"), "tcp_sendmsg");
	assert_string_equal(text_at(report, "untraced[0].waker_comm"), "bob");
	return report;
}

static void a_sleep_for_a_socket_lock_is_listed_apart(void **state)
{
	struct scenario *s = *state;

	declare_lock_events(s);
	emit_comm(as(s, BOB), 2 * MS, "bob");
	switches(s, ANN, 10 * MS, SWITCH_IN);
	assert_int_equal(int_at(assert_socket_sleep_is_listed(s), "total.wait_total_ns"), 0);
}

/* The first samples of a capture reach the modules whole, and later ones as events. */
static void sleeps_are_found_after_the_first_samples_too(void **state)
{
	struct scenario *s = *state;

	emit_comm(as(s, BOB), 2 * MS, "bob");
	switches(s, ANN, 10 * MS, SWITCH_IN);
	in_stack(s, "queued_spin_lock_slowpath elsewhere");
	for (uint64_t i = 0; i < 5000; i++)
		emit_wait(as(s, BOB), 20 * MS + 10 * i, 20 * MS + 10 * i + 5, LOCK_A, F_SPIN);
	assert_socket_sleep_is_listed(s);
}

static void a_thread_that_only_spun_is_not_among_those_that_slept(void **state)
{
	struct scenario *s = *state;

	emit_comm(as(s, ANN), 2 * MS, "worker");
	emit_comm(as(s, BOB), 2 * MS, "worker");
	emit_wait(as(s, ANN), 100 * MS, 101 * MS, LOCK_A, F_MUTEX | F_SPIN);
	emit_begin(as(s, BOB), 200 * MS, LOCK_A, F_MUTEX | F_SPIN);
	emit_wait(s, 201 * MS, 301 * MS, LOCK_A, F_MUTEX);

	json_t *by_name = report_of(s);
	json_t *by_thread = plockan_json("report -q --by thread %s", scenario_save(s));

	assert_int_equal((int)(real_at(by_name, "impact.blocked_share") * 1000 + 0.5), 100);
	assert_int_equal((int)(real_at(by_thread, "impact.blocked_share") * 1000 + 0.5), 100);
}

static void an_inner_lock_leaves_its_class_count_alone(UNUSED void **state)
{
	const char *path = testdata("x86-6.1/mmap.data");
	json_t *class =
		row_where(plockan_json("report --by class %s", path), "rows", "class", "mmap_lock");
	json_t *outer = plockan_json("report --by class -L mmap_lock -Y rwsem %s", path);

	assert_int_equal(int_at(class, "contended"), int_at(outer, "rows[0].contended"));
	assert_int_equal(int_at(class, "wait_p50_ns"), int_at(outer, "rows[0].wait_p50_ns"));
	assert_true(int_at(class, "wait_total_ns") > int_at(outer, "rows[0].wait_total_ns"));

	json_t *shown = plockan_json("show mmap_lock %s", path);
	json_t *compared =
		row_where(plockan_json("diff %s %s", path, path), "rows", "class", "mmap_lock");

	assert_int_equal(int_at(shown, "total.contended"), int_at(class, "contended"));
	assert_int_equal(int_at(shown, "total.wait_p50_ns"), int_at(class, "wait_p50_ns"));
	assert_int_equal(int_at(compared, "after_contended"), int_at(class, "contended"));
}

static json_t *object_with(const char *path, const char *descriptors)
{
	assert_status(run_shell("printf '%s' >%s.descriptors", descriptors, path), 0);
	return value_at(plockan_json("report --by lock %s", path), "rows[0].object");
}

static void a_lock_is_named_after_its_file_only_where_that_is_safe(void **state)
{
	struct scenario *s = *state;

	s->layout.sample_type = SAMPLES_WITH_EVERYTHING;
	s->first_argument = 5;
	in_stack(s, "__mutex_lock fdget_pos ksys_write do_syscall_64");
	emit_wait(s, 1000, 1100, LOCK_A, F_MUTEX);
	emit_wait(s, 5000, 5100, LOCK_A, F_MUTEX);

	const char *path = scenario_save(s);

	assert_string_equal(text_at(object_with(path, "100 5 900 6000 /log/a b\\r\\n"), "path"),
			    "/log/a b");
	assert_contains(plockan_text("report %s", path), "of /log/a b");
	plockan_text("pack -q --output packed %s", path);
	assert_contains(plockan_text("report packed"), "of /log/a b");
	assert_true(
		null_at(object_with(path, "100 5 900 2000 /a\\n100 5 3000 6000 /b\\n"), "path"));
	assert_true(null_at(object_with(path, "100 5 2000 2000 /a\\n"), "path"));
	assert_true(null_at(object_with(path, "100 5 7000 9000 /a\\n"), "path"));
	assert_int_equal(int_at(object_with(path, "101 5 900 6000 /a\\n"), "fd"), 5);
}

/* The text report adds up holds by thread name, and the other forms by thread. */
static void threads_of_one_name_are_not_one_holder(UNUSED void **state)
{
	const char *path = testdata("x86-6.1/mmap.data");

	assert_contains(text_at(plockan_json("report %s", path), "findings[0].text"),
			"kept a waiter was 25.6 ms");
	assert_contains(plockan_text("report %s", path), "kept a waiter was 25.6 ms");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(one_long_holder_is_named_with_its_system_call),
		scenario_test(a_slow_holder_is_told_from_a_busy_one_that_was_held_up),
		scenario_test(little_contention_is_called_negligible),
		scenario_test(a_small_share_matters_only_with_a_stall),
		scenario_test(a_rare_long_hold_is_named_beside_many_short_ones),
		scenario_test(the_tracer_is_not_blamed_for_a_long_spin),
		scenario_test(spinning_is_measured_against_the_time_that_was_selected),
		scenario_test(spinning_is_measured_against_every_recording),
		scenario_test(a_thread_counts_only_for_as_long_as_it_lives),
		scenario_test(a_halted_virtual_cpu_points_to_the_hypervisor),
		scenario_test(a_next_owner_without_a_cpu_points_to_the_scheduler),
		scenario_test(a_task_that_steals_from_an_unrecorded_holder_is_not_blamed),
		scenario_test(a_wait_that_never_ends_is_a_hang_unless_its_end_may_be_lost),
		scenario_test(samples_and_sleeps_are_joined_to_the_hold),
		scenario_test(a_sleep_for_a_socket_lock_is_listed_apart),
		layout_tests(sleeps_are_found_after_the_first_samples_too),
		scenario_test(a_thread_that_only_spun_is_not_among_those_that_slept),
		scenario_test(a_lock_is_named_after_its_file_only_where_that_is_safe),
		cmocka_unit_test(threads_of_one_name_are_not_one_holder),
		cmocka_unit_test(an_inner_lock_leaves_its_class_count_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
