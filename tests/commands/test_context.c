/* plockan context, and the time that waits spend on and off a CPU. */
#include "formats/perf/records/abi.h"
#include "tests/support/etm.h"
#include "tests/support/test.h"

#define RUNNABLE 0
#define SLEEPING 1

/* Each slice as "cpu:tid start-end", in the order of the list. */
static const char *slices_of(json_t *list)
{
	const char *text = "";

	for (size_t i = 0; i < count_at(list, "slices"); i++) {
		json_t *slice = value_at(list, "slices[%zu]", i);

		text = textf("%s%s%d:%d %" PRId64 "-%" PRId64, text, i ? ", " : "",
			     null_at(slice, "cpu") ? -1 : (int)int_at(slice, "cpu"),
			     null_at(slice, "tid") ? -1 : (int)int_at(slice, "tid"),
			     int_at(slice, "start_ns"), int_at(slice, "end_ns"));
	}
	return text;
}

static const char *list(struct scenario *s, const char *options)
{
	return slices_of(plockan_json("context --list %s %s", options, scenario_save(s)));
}

static void preempt_for(struct scenario *s, uint64_t time, int32_t pid, int32_t tid)
{
	emit_cpu_switch(s, time, SWITCH_PREEMPTED, pid, tid);
	as_task(s, pid, tid);
}

/* Only the report reads the lock events, and so meets 102 first. */
static void threads_that_ran_equally_have_one_order_in_every_command(void **state)
{
	struct scenario *s = *state;

	as_task(s, 100, 102);
	emit_wait(s, 10, 20, LOCK_A, F_SPIN);
	for (int32_t tid = 101; tid <= 102; tid++) {
		as_task(s, 100, tid);
		emit_switch(s, UINT64_C(1000) * tid, SWITCH_IN);
		emit_switch(s, UINT64_C(1000) * tid + 50, SWITCH_OUT);
	}
	assert_int_equal(int_at(plockan_json("context %s", scenario_save(s)), "threads[0].tid"),
			 101);
	assert_int_equal(
		int_at(plockan_json("report %s", scenario_save(s)), "context.threads[0].tid"), 101);
}

/* 101 runs on CPU 0, is preempted by 200, and goes on on CPU 1. */
static void tell_a_migration(struct scenario *s)
{
	as_task(s, 100, 101);
	emit_comm(s, 0, "worker");
	as_task(s, 0, 0);
	switch_to(s, 1000, 100, 101);
	preempt_for(s, 1300, 200, 200);
	switch_to(s, 1500, 0, 0);
	on_cpu(s, 1);
	switch_to(s, 1600, 100, 101);
	switch_to(s, 2000, 0, 0);
}

static void totals_by_cpu_and_thread(void **state)
{
	struct scenario *s = *state;

	tell_a_migration(s);

	json_t *totals = plockan_json("context %s", scenario_save(s));
	json_t *worker = row_where(totals, "threads", "tid", "101");

	assert_string_equal(text_at(worker, "comm"), "worker");
	assert_int_equal(int_at(worker, "run_ns"), 700);
	assert_int_equal(int_at(worker, "switches"), 2);
	assert_int_equal(int_at(worker, "preemptions"), 1);
	assert_int_equal(int_at(worker, "migrations"), 1);
	assert_int_equal(int_at(worker, "cpus[1].run_ns"), 400);
	assert_int_equal(int_at(row_where(totals, "threads", "tid", "200"), "pid"), 200);
	assert_int_equal(int_at(totals, "cpus[0].run_ns"), 500);
	assert_int_equal(int_at(totals, "cpus[0].idle_ns"), 500);
	assert_int_equal(int_at(totals, "cpus[1].unknown_ns"), 600);
	assert_int_equal(int_at(totals, "switches"), 5);
}

static void filters_select_slices_and_clip_totals(void **state)
{
	struct scenario *s = *state;

	tell_a_migration(s);
	assert_string_equal(list(s, "--comm worker"), "0:101 1000-1300, 1:101 1600-2000");
	assert_string_equal(list(s, "-C 0 -p 200"), "0:200 1300-1500");
	assert_string_equal(list(s, "--time 0%-10%"), "0:101 1000-1300");
	assert_int_equal(int_at(plockan_json("context --tid 101 --time '0.0000012,0.0000017 "
					     "0.00000125,0.00000165' %s",
					     scenario_save(s)),
				"run_ns"),
			 200);
	assert_contains(plockan_text("context --format csv %s", scenario_save(s)),
			"\n1,100,101,worker,400,1,0,1\n");
}

static void at_gives_the_name_of_that_moment_or_nothing(void **state)
{
	struct scenario *s = *state;

	switch_to(s, 1000, 7, 7);
	emit_comm(s, 1100, "early");
	emit_comm(s, 1200, "late");
	switch_to(s, 1300, 8, 8);
	switch_to(s, 1400, 0, 0);

	json_t *found = plockan_json("context --at 0@0.00000115 --at 0@0.0000013 --at 0@0.0000009 "
				     "--at 3@0.0000012 %s",
				     scenario_save(s));

	assert_string_equal(text_at(found, "slices[0].comm"), "early");
	assert_int_equal(int_at(found, "slices[1].tid"), 8);
	assert_true(null_at(found, "slices[2].tid") && null_at(found, "slices[3].tid"));
}

static void loss_leaves_the_thread_unknown(void **state)
{
	struct scenario *s = *state;

	switch_to(s, 1000, 7, 7);
	emit_lost(s, 5000, 3);
	switch_to(s, 6000, 8, 8);
	switch_to(s, 6500, 0, 0);
	assert_string_equal(list(s, ""), "0:7 1000-1000, 0:8 6000-6500, 0:0 6500-6500");
}

static void a_reused_tid_is_another_thread(void **state)
{
	struct scenario *s = *state;

	emit_comm(s, 0, "shell");
	switch_to(s, 1000, 7, 7);
	emit_exec(s, 1050, "first");
	emit_exit(s, 1090);
	as_task(s, -1, -1);
	switch_to(s, 1100, 100, 100);
	emit_fork(s, 1200, 7, 7);
	switch_to(s, 1300, 7, 7);
	emit_exec(s, 1400, "second");
	switch_to(s, 1700, 0, 0);

	json_t *totals = plockan_json("context %s", scenario_save(s));

	assert_int_equal(int_at(row_where(totals, "threads", "comm", "first"), "run_ns"), 100);
	assert_int_equal(int_at(row_where(totals, "threads", "comm", "first"), "switches"), 1);
	assert_int_equal(int_at(row_where(totals, "threads", "comm", "second"), "run_ns"), 400);
}

static void exec_from_a_secondary_thread_ends_its_slice_under_the_leaders_tid(void **state)
{
	struct scenario *s = *state;

	switch_to(s, 1000, 7, 7);
	emit_exit(s, 1050);
	switch_to(s, 1100, 7, 8);
	as_task(s, 7, 7);
	emit_exec(s, 1200, "new");
	switch_to(s, 1300, 0, 0);
	assert_string_equal(list(s, "-p 7"), "0:7 1000-1100, 0:8 1100-1300");

	json_t *found =
		plockan_json("context --at 0@0.00000115 --at 0@0.00000125 %s", scenario_save(s));

	assert_int_equal(int_at(found, "slices[0].tid"), 8);
	assert_string_equal(text_at(found, "slices[1].comm"), "new");
}

static void per_task_records_need_no_cpu(void **state)
{
	struct scenario *s = *state;

	s->layout.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	emit_switch(s, 1000, SWITCH_IN);
	as_task(s, 100, 101);
	emit_switch(s, 1100, SWITCH_IN);
	emit_exit(s, 1400);
	as_task(s, 100, 100);
	emit_switch(s, 1500, SWITCH_PREEMPTED);
	assert_string_equal(list(s, ""), "-1:101 1100-1400, -1:100 1000-1500");
	assert_true(null_at(plockan_json("context %s", scenario_save(s)), "migrations"));
	assert_refused(run_plockan("context -C 0 %s", scenario_save(s)), "--sample-cpu");
}

/* Recorded for one task, sched_switch shows it leave and never shows it come back. */
static void an_unconfirmed_slice_is_not_stretched(void **state)
{
	struct scenario *s = *state;

	emit_sched_switch(s, 1000, "mine", SLEEPING, 55, "other");
	emit_sched_switch(s, 9000, "mine", RUNNABLE, 56, "another");
	emit_exit(s, 9900);
	assert_string_equal(list(s, ""), "0:55 1000-1000, 0:56 9000-9000");
	assert_int_equal(int_at(plockan_json("context %s", scenario_save(s)), "preemptions"), 1);
}

static void switches_work_beside_trace_of_another_kind(void **state)
{
	struct scenario *s = *state;

	emit_auxtrace_info(s, 1);
	tell_a_migration(s);
	emit_auxtrace(s, 2000, 0, "\x02\x82\x02\x82", 4);
	assert_string_equal(list(s, "--tid 200"), "0:200 1300-1500");
	assert_refused(run_plockan("etm %s", scenario_save(s)), "Intel PT trace is skipped");

	const struct run *report = run_plockan("report %s", scenario_save(s));

	assert_contains(report->out, "Thread context");
	assert_contains(report->err, "Intel PT");
}

static void what_cannot_be_answered_is_refused(void **state)
{
	struct scenario *s = *state;

	emit_wait(s, 100, 200, LOCK_A, F_MUTEX);
	assert_refused(run_plockan("context %s", scenario_save(s)), "--switch-events");
	assert_refused(run_plockan("context --list %s", scenario_save(s)), "--switch-events");
	switch_to(s, 1000, 7, 7);
	assert_refused(run_plockan("context --source sched_switch %s", scenario_save(s)),
		       "no sched:sched_switch");
	assert_refused(run_plockan("context --at 2 %s", scenario_save(s)), "such as 2@");
	assert_refused(run_plockan("context --at 0@1 -C 1 %s", scenario_save(s)), "--at");
	assert_refused(run_plockan("context --list -E 1 %s", scenario_save(s)), "-E");
}

static void a_wait_is_divided_into_time_on_and_off_the_cpu(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 1000, LOCK_A, F_MUTEX);
	switch_to(s, 1100, 0, 0);
	on_cpu(s, 1);
	switch_to(s, 1800, 100, 100);
	emit_end(s, 1850, LOCK_A);

	json_t *report = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(report, "rows[0].on_cpu_ns"), 150);
	assert_int_equal(int_at(report, "rows[0].off_cpu_ns"), 700);
	assert_int_equal(int_at(report, "context.switches"), 2);
}

static void a_wait_with_an_unseen_switch_is_not_divided(void **state)
{
	struct scenario *s = *state;

	emit_begin(s, 1000, LOCK_A, F_MUTEX);
	emit_sched_switch(s, 1100, "mine", SLEEPING, 0, "swapper/0");
	emit_end(s, 1850, LOCK_A);

	json_t *report = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(report, "rows[0].wait_total_ns"), 850);
	assert_true(!value_at(report, "rows[0].off_cpu_ns") ||
		    null_at(report, "rows[0].off_cpu_ns"));
}

/* The tids switched in on a CPU from one time to another; -1 for a dead task. */
static size_t tids_between(json_t *slices, int cpu, int64_t from, int64_t until, int64_t *tids)
{
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(slices); i++) {
		json_t *slice = json_array_get(slices, i);

		if (int_at(slice, "cpu") == cpu && int_at(slice, "start_ns") >= from &&
		    int_at(slice, "start_ns") < until)
			tids[count++] = null_at(slice, "tid") ? -1 : int_at(slice, "tid");
	}
	return count;
}

static void both_sources_give_one_order_on_a_real_capture(UNUSED void **state)
{
	static const size_t switches[] = { 1031, 794, 960, 770 };
	static int64_t traced[4000], recorded[4000];
	const char *path = testdata("x86-7.3-c/switch.data");
	json_t *records =
		value_at(plockan_json("context --list --source records %s", path), "slices");
	json_t *samples =
		value_at(plockan_json("context --list --source sched_switch %s", path), "slices");

	assert_true(json_array_size(records) <= ARRAY_SIZE(recorded));
	for (int cpu = 0; cpu < 4; cpu++) {
		int64_t first_ns = int_at(row_where(samples, ".", "cpu", "%d", cpu), "start_ns");

		assert_int_equal(tids_between(samples, cpu, 0, INT64_MAX, traced), switches[cpu]);
		assert_true(tids_between(records, cpu, first_ns, INT64_MAX, recorded) >=
			    switches[cpu]);
		for (size_t i = 0; i < switches[cpu]; i++)
			if (recorded[i] != -1)
				assert_int_equal(recorded[i], traced[i]);
	}
}

static void every_wait_of_a_real_capture_is_divided(UNUSED void **state)
{
	json_t *report = plockan_json("report --by type %s", testdata("arm64-6.12/mmap.data"));
	json_t *rwsem = row_where(report, "rows", "type", "rwsem");
	json_t *spinlock = row_where(report, "rows", "type", "spinlock");

	assert_int_equal(int_at(rwsem, "on_cpu_ns") + int_at(rwsem, "off_cpu_ns"),
			 int_at(rwsem, "wait_total_ns"));
	assert_true(int_at(rwsem, "off_cpu_ns") > int_at(rwsem, "on_cpu_ns"));
	assert_int_equal(int_at(spinlock, "off_cpu_ns"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(threads_that_ran_equally_have_one_order_in_every_command),
		layout_tests(totals_by_cpu_and_thread),
		scenario_test(filters_select_slices_and_clip_totals),
		scenario_test(at_gives_the_name_of_that_moment_or_nothing),
		scenario_test(loss_leaves_the_thread_unknown),
		scenario_test(a_reused_tid_is_another_thread),
		scenario_test(exec_from_a_secondary_thread_ends_its_slice_under_the_leaders_tid),
		scenario_test(per_task_records_need_no_cpu),
		layout_tests(an_unconfirmed_slice_is_not_stretched),
		scenario_test(switches_work_beside_trace_of_another_kind),
		scenario_test(what_cannot_be_answered_is_refused),
		scenario_test(a_wait_is_divided_into_time_on_and_off_the_cpu),
		scenario_test(a_wait_with_an_unseen_switch_is_not_divided),
		cmocka_unit_test(both_sources_give_one_order_on_a_real_capture),
		cmocka_unit_test(every_wait_of_a_real_capture_is_divided),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
