/* Groupings, filters and figures, on one story whose waits can be told apart by their lengths. */
#include "tests/support/scenario.h"
#include "tests/support/test.h"

static const char *tell_story(struct scenario *s)
{
	uint64_t global = kernel_object(s, "demo_mutex", 32);

	emit_cgroup(s, 0, 5, "/web");
	emit_cgroup(s, 0, 6, "/web/api");
	emit_cgroup(s, 0, 7, "/webs");
	emit_comm(s, 0, "alpha");
	in_cgroup(s, 5);
	in_stack(s, "__mutex_lock mutex_lock demo_write.isra.0 demo_outer");
	emit_wait(s, 1000, 1001, global, F_MUTEX);
	on_cpu(s, 1);
	emit_wait(s, 2000, 2002, global, F_MUTEX);
	as_task(s, 100, 101);
	emit_comm(s, 0, "worker");
	in_cgroup(s, 6);
	in_stack(s, "rwsem_down_read_slowpath down_read demo_read demo_outer");
	emit_wait(s, 3000, 3004, LOCK_A, F_READ);
	as_task(s, 200, 200);
	emit_comm(s, 0, "beta");
	in_cgroup(s, 7);
	on_cpu(s, 2);
	in_stack(s, "rwsem_down_write_slowpath down_write demo_write demo_other");
	emit_wait(s, 4000, 4008, LOCK_A, F_WRITE);
	in_stack(s, "native_queued_spin_lock_slowpath _raw_spin_lock demo_tick");
	emit_wait(s, 10984, 11000, LOCK_B, F_SPIN);
	return scenario_save(s);
}

static void each_filter_selects_its_waits_under_any_grouping(void **state)
{
	static const struct {
		const char *options;
		int total_ns;
	} cases[] = {
		{ "", 31 },
		{ "-Y mutex", 3 },
		{ "-Y rwlock-rt,mutex:spin", 0 },
		{ "-Y rwsem:W,spinlock", 24 },
		{ "-Y rwsem:read -Y mutex", 7 },
		{ "-L demo_mutex", 3 },
		{ "-L 0xffff8880c1001000", 12 },
		{ "-L FFFF8880C2002000,demo_mutex", 19 },
		{ "-S demo_outer", 7 },
		{ "-S demo_wr,tick", 27 },
		{ "--pid 100", 7 },
		{ "--tid 101,200", 28 },
		{ "--comm alpha,beta", 27 },
		{ "-C 0", 1 },
		{ "-C 1-2", 30 },
		{ "--min-wait 4ns", 28 },
		{ "-G web", 7 },
		{ "-G /web/api/", 4 },
		{ "--time 0.000002001,0.000003", 6 },
		{ "--time ,0.0000015", 1 },
		{ "--time 0.000004008,", 24 },
		{ "--time '0.000001,0.0000011 0.00001,'", 17 },
		{ "--time 0%-15%", 3 },
		{ "--time 25%/2,25%/4", 24 },
		{ "--pid 100 -Y rwsem -C 1", 4 },
		{ "--pid 200 -Y mutex", 0 },
	};
	const char *path = tell_story(*state);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *json = plockan_json("report %s %s --by %s", path, cases[i].options,
					    i % 2 ? "lock" : "cpu,caller,thread");

		if (sum_of(json, "rows", "wait_total_ns") != cases[i].total_ns)
			fail_with("%s gives %" PRId64 " ns", cases[i].options,
				  sum_of(json, "rows", "wait_total_ns"));
		assert_int_equal(int_at(json, "waits.completed"), 5);
	}
}

static void each_grouping_has_its_rows_and_keys(void **state)
{
	static const struct {
		const char *by, *key, *value;
		int rows, total_ns;
	} cases[] = {
		{ "lock", "name", "demo_mutex", 3, 3 },
		{ "class", "class", "demo_mutex", 3, 3 },
		{ "caller", "caller", "demo_write", 3, 11 },
		{ "stack", "caller", "demo_read", 4, 4 },
		{ "type", "mode", "write", 4, 8 },
		{ "thread", "tid", "101", 3, 4 },
		{ "process", "comm", "alpha", 2, 7 },
		{ "comm", "comm", "beta", 3, 24 },
		{ "cpu", "cpu", "1", 3, 6 },
		{ "cgroup", "cgroup", "/web", 3, 3 },
		{ "lock,type,process,thread", "mode", "read", 4, 4 },
	};
	const char *path = tell_story(*state);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *json = plockan_json("report %s --by %s", path, cases[i].by);
		json_t *row = row_where(json, "rows", cases[i].key, "%s", cases[i].value);

		assert_int_equal(count_at(json, "rows"), cases[i].rows);
		assert_int_equal(int_at(row, "wait_total_ns"), cases[i].total_ns);
	}
}

static void sort_fields_and_limit_apply_to_every_format(void **state)
{
	const char *path = tell_story(*state);
	json_t *json = plockan_json("report %s -k contended,wait_min -F wait_max,share -E 2", path);

	assert_int_equal(count_at(json, "rows"), 2);
	assert_int_equal(int_at(json, "rows[0].wait_max_ns"), 8);
	assert_int_equal(int_at(json, "rows[1].wait_max_ns"), 2);
	assert_null(value_at(json, "rows[0].contended"));
	assert_int_equal(int_at(json, "total.wait_total_ns"), 31);
	assert_string_equal(
		plockan_text("report %s --by caller -F count,total -E 2 --format csv", path),
		"caller,contended,wait_total_ns\ndemo_tick,1,16\ndemo_write,3,11\n");
	assert_contains(plockan_text("report %s --by caller -k count -F count,avg_wait -E 1", path),
			"\ncount  mean  caller\n    3  3 ns  demo_write\nand 2 more rows\n");
}

static void stacks_come_with_their_share(void **state)
{
	const char *path = tell_story(*state);
	json_t *json = plockan_json("report %s -L 0xffff8880c1001000 -v", path);

	assert_int_equal(int_at(json, "rows[0].stacks[1].wait_total_ns"), 4);
	assert_string_equal(text_at(json, "rows[0].stacks[1].frames[2].function"), "demo_read");
	assert_contains(plockan_text("report %s --stacks", path), "demo_write.isra.0+0x10\n");
}

static void deferred_user_frames_join_their_samples(void **state)
{
	struct scenario *s = *state;

	in_stack(s, "__mutex_lock mutex_lock demo_write");
	defer_user_stack(s, 77);
	emit_wait(s, 100, 110, LOCK_A, F_MUTEX);
	emit_wait(s, 120, 140, LOCK_A, F_MUTEX);
	emit_deferred(s, 150, 77, "0x401234 0x405678");
	defer_user_stack(s, 78);
	emit_wait(s, 200, 205, LOCK_A, F_MUTEX);
	json_t *json = plockan_json("report %s --by stack", scenario_save(s));

	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 30);
	assert_int_equal(count_at(json, "rows[0].frames"), 5);
	assert_string_equal(text_at(json, "rows[0].frames[3].address"), "0x401234");
	assert_int_equal(count_at(json, "rows[1].frames"), 3);
}

static void percentiles_are_within_two_percent(void **state)
{
	struct scenario *s = *state;

	for (uint64_t i = 1; i <= 1000; i++) {
		as_task(s, 100, 100 + i % 7);
		emit_wait(s, i * 2000000, i * 2000000 + i * i, LOCK_A, F_SPIN);
	}
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_in_range(int_at(json, "rows[0].wait_p50_ns"), 500 * 500 * 98 / 100,
			500 * 500 * 102 / 100);
	assert_in_range(int_at(json, "rows[0].wait_p99_ns"), 990 * 990 * 98 / 100,
			990 * 990 * 102 / 100);
	assert_int_equal(int_at(json, "rows[0].wait_max_ns"), 1000 * 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(each_filter_selects_its_waits_under_any_grouping),
		scenario_test(each_grouping_has_its_rows_and_keys),
		scenario_test(sort_fields_and_limit_apply_to_every_format),
		scenario_test(stacks_come_with_their_share),
		scenario_test(deferred_user_frames_join_their_samples),
		scenario_test(percentiles_are_within_two_percent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
