/* The data in the HTML report. How the page shows it is tested in tests/browser. */
#include <string.h>

#include "formats/output/units.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define PAGE_BYTES_MAX 5000000
#define FAR_APART 0x1000

struct amount {
	int64_t count, ns;
};

/* The data of the page that these arguments give. */
static json_t *page_data(const char *arguments)
{
	assert_status(run_plockan("%s --format html --output page.html", arguments), 0);
	assert_status(run_shell("test $(wc -c <page.html) -lt %d", PAGE_BYTES_MAX), 0);
	return json_of(run_shell("echo '{'; sed '1,/<script id=\"data\"/d; /^}$/q' page.html"));
}

static const char *omissions_of(json_t *page)
{
	const char *all = "";

	for (size_t i = 0; i < count_at(page, "omissions"); i++)
		all = textf("%s %s", all, text_at(page, "omissions[%zu]", i));
	return all;
}

/* Of one member of each array in an array, or with `member` negative of the array's own. */
static int64_t sum_at(json_t *root, const char *path, int member)
{
	int64_t sum = 0;

	for (size_t i = 0; i < count_at(root, "%s", path); i++)
		sum += member < 0 ? int_at(root, "%s[%zu]", path, i)
				  : int_at(root, "%s[%zu][%d]", path, i, member);
	return sum;
}

static void add_steps(struct amount *sum, json_t *triples, int64_t first, int64_t last)
{
	for (size_t i = 0; i < count_at(triples, "."); i += 3) {
		int64_t step = int_at(triples, "[%zu]", i);

		if (step >= first && step <= last) {
			sum->count += int_at(triples, "[%zu]", i + 1);
			sum->ns += int_at(triples, "[%zu]", i + 2);
		}
	}
}

static void assert_window_is_exact(const char *path, json_t *timeline, int64_t first, int64_t last)
{
	uint64_t origin = strtoull(text_at(timeline, "first"), NULL, 10);
	uint64_t step = int_at(timeline, "step");
	json_t *report = plockan_json("report %s --time %s,%s", path,
				      as_timestamp(origin + first * step).text,
				      as_timestamp(origin + (last + 1) * step - 1).text);
	struct amount sum = { 0 };

	add_steps(&sum, value_at(timeline, "all.carried"), first, first);
	add_steps(&sum, value_at(timeline, "all.begun"), first, last);
	assert_int_equal(sum.count, int_at(report, "total.contended"));
	assert_int_equal(sum.ns, int_at(report, "total.wait_total_ns"));
}

/* The page leaves out idle waits, and JSON keeps them. */
static void check_against_report(const char *capture)
{
	const char *path =
		textf("%s%s", strstr(capture, "futex") ? "-Y futex:unknown " : "", capture);
	json_t *report = plockan_json("report %s", path);
	json_t *page = page_data(textf("report %s", path));
	int64_t total = int_at(report, "total.wait_total_ns");
	int64_t steps = int_at(page, "timeline.steps");

	assert_int_equal(sum_of(page, "classes.rows", "total"), total);
	assert_int_equal(sum_of(page, "locks.rows", "count"), int_at(report, "total.contended"));
	assert_int_equal(sum_at(page, "waiters", 2), total);
	assert_int_equal(sum_at(page, "timeline.all.load", -1), total);
	for (size_t i = 0; i < count_at(page, "timeline.locks"); i++) {
		struct amount sum = { 0 };

		add_steps(&sum, value_at(page, "timeline.locks[%zu].begun", i), 0, steps);
		assert_int_equal(sum.ns, int_at(report, "rows[%zu].wait_total_ns", i));
	}
	assert_window_is_exact(path, value_at(page, "timeline"), steps / 2, 3 * steps / 4);
}

static void every_part_adds_up_to_the_report(UNUSED void **state)
{
	for (const struct capture *capture = testdata_captures(); capture->path; capture++)
		check_against_report(capture->path);
}

static void a_wait_is_spread_over_the_steps_that_it_covers(void **state)
{
	struct scenario *s = *state;

	emit_wait(s, 1000, 1000, LOCK_A, F_MUTEX);
	emit_wait(s, 1005, 1032, LOCK_A, F_MUTEX);
	emit_wait(s, 1040, 1050, LOCK_B, F_MUTEX);

	const char *path = scenario_save(s);
	json_t *timeline = value_at(page_data(textf("report %s", path)), "timeline");
	const int64_t load[] = { 5, 10, 10, 2, 10, 0 };

	assert_int_equal(count_at(timeline, "all.load"), ARRAY_SIZE(load));
	for (size_t step = 0; step < ARRAY_SIZE(load); step++) {
		assert_int_equal(int_at(timeline, "all.load[%zu]", step), load[step]);
		assert_window_is_exact(path, timeline, step, step);
	}
}

static void filters_narrow_the_charts(void **state)
{
	struct scenario *s = *state;

	emit_wait(s, 1000, 2100, LOCK_A, F_MUTEX);
	emit_wait(s, 2200, 2300, LOCK_B, F_SPIN);
	emit_wait(s, 8000, 9000, LOCK_A, F_MUTEX);

	json_t *page = page_data(
		textf("report - -Y mutex --time 0.000002,0.000003 <%s", scenario_save(s)));

	assert_string_equal(text_at(page, "timeline.first"), "2000");
	assert_string_equal(text_at(page, "timeline.last"), "3000");
	assert_int_equal(int_at(page, "total.wait_total_ns"), 1100);
	assert_int_equal(sum_at(page, "timeline.all.load", -1), 100);
	assert_contains(text_at(page, "filters"), "mutex");
}

static void a_column_names_the_thread_that_ran_longest(void **state)
{
	struct scenario *s = *state;

	emit_comm(s, 1000, "often");
	switch_to(s, 1100, 200, 200);
	emit_comm(s, 1100, "once");
	switch_to(s, 1130, 100, 100);
	switch_to(s, 1150, 0, 0);
	switch_to(s, 1180, 100, 100);
	switch_to(s, 1200, 0, 0);
	switch_to(s, 200000, 100, 100);

	json_t *cpus = value_at(page_data(textf("report %s", scenario_save(s))), "timeline.cpus");

	/* Columns are 100 ns, with three numbers each. */
	assert_int_equal(int_at(cpus, "lanes[0].runs[0]"), 0);
	assert_int_equal(int_at(cpus, "lanes[0].runs[3]"), 100);
	assert_int_equal(int_at(cpus, "lanes[0].runs[4]"), 70);
	assert_string_equal(
		text_at(cpus, "threads[%d].label", (int)int_at(cpus, "lanes[0].runs[5]")),
		"often/100");
	assert_int_equal(int_at(cpus, "lanes[0].runs[7]"), 0);
}

static void what_is_left_out_is_said_and_still_counted(void **state)
{
	struct scenario *s = *state;
	const unsigned locks = 8000;
	uint64_t time = 1000;

	for (unsigned i = 0; i < locks; i++) {
		on_cpu(s, i % 300);
		in_stack(s, textf("__mutex_lock caller outer_%u root_%u", i % 100, i / 100));
		emit_wait(s, time, time + 1 + i, LOCK_A + i * FAR_APART, F_MUTEX);
		time += 2 + i;
	}

	json_t *page = page_data(textf("report %s", scenario_save(s)));

	assert_int_equal(sum_at(page, "waiters", 2), locks * (locks + 1) / 2);
	assert_in_range(count_at(page, "waiters"), 4000, 5200);
	assert_int_equal(int_at(page, "locks.rows[0].total"), locks);
	assert_contains(omissions_of(page), "500 heaviest of 8,000 locks");
	assert_contains(omissions_of(page), "[smaller stacks]");
	assert_contains(omissions_of(page), "only 256 of the CPUs");
}

/* In JSON each of these characters takes six bytes. */
static void long_names_halve_the_limits(void **state)
{
	struct scenario *s = *state;
	char filler[201] = { 0 };

	memset(filler, '<', sizeof(filler) - 1);
	for (unsigned i = 0; i < 1500; i++) {
		in_stack(s, textf("__mutex_lock f%u%s", i, filler));
		emit_wait(s, 1000 + 10 * i, 1005 + 10 * i, LOCK_A + i * FAR_APART, F_MUTEX);
	}

	json_t *page = page_data(textf("report %s", scenario_save(s)));

	assert_in_range(count_at(page, "locks.rows"), 1, 250);
	assert_contains(omissions_of(page), "is cut");
	assert_int_equal(sum_at(page, "waiters", 2), 1500 * 5);
}

static void emit_blamed_wait(struct scenario *s, uint64_t time, uint64_t ns, uint64_t lock)
{
	as_task(s, 100, 100);
	in_stack(s, "__mutex_lock waiter");
	emit_begin(s, time, lock, F_MUTEX);
	as_task(s, 200, 200);
	in_stack(s, "__mutex_unlock_slowpath holder");
	emit_release(s, time + ns, lock);
	as_task(s, 100, 100);
	emit_end(s, time + ns, lock);
}

/* The holders of 10,000 waits are kept, so the filter picks one that was dropped. */
static void the_longest_waits_are_exact_even_where_holders_are_dropped(void **state)
{
	struct scenario *s = *state;
	const unsigned locks = 25000;

	for (unsigned i = 0; i < locks; i++)
		emit_blamed_wait(s, 1000 + UINT64_C(30000) * i, 1 + i * 7919 % locks,
				 LOCK_A + (uint64_t)i * FAR_APART);

	const char *path = scenario_save(s);
	json_t *page = page_data(textf("report %s", path));

	assert_int_equal(count_at(page, "timeline.longest"), 20);
	for (int i = 0; i < 20; i++) {
		assert_int_equal(int_at(page, "timeline.longest[%d].ns", i), locks - i);
		assert_contains(text_at(page, "timeline.longest[%d].holder.name", i), "in holder");
	}
	page = page_data(textf("report %s -L %s", path, address_text(s, LOCK_A)));
	assert_int_equal(int_at(page, "timeline.longest[0].ns"), 1);
	assert_true(null_at(page, "timeline.longest[0].holder"));
	assert_contains(omissions_of(page), "were not kept");
}

static void a_summary_gives_the_same_rows(UNUSED void **state)
{
	const char *path = testdata("x86-7.3-full/full.data");
	json_t *of_capture = page_data(textf("report %s", path));

	plockan_text("report %s --save full.summary", path);

	json_t *of_summary = page_data("report full.summary");

	assert_true(null_at(of_summary, "timeline"));
	assert_true(json_equal(value_at(of_summary, "total"), value_at(of_capture, "total")));
	assert_true(json_equal(value_at(of_summary, "classes.rows[0].callers"),
			       value_at(of_capture, "classes.rows[0].callers")));
}

static void each_side_of_a_diff_keeps_its_own_figures(UNUSED void **state)
{
	const char *paths[] = { testdata("x86-7.3-c/lost.data"),
				testdata("x86-7.3-e/midrun.data") };
	json_t *page = page_data(textf("diff %s %s --totals", paths[0], paths[1]));

	for (int side = 0; side < 2; side++) {
		json_t *alone = page_data(textf("report %s", paths[side]));

		assert_true(json_equal(value_at(page, "sides[%d].source", side),
				       value_at(alone, "source")));
		assert_int_equal(sum_at(page, "stacks", 2 + side),
				 int_at(alone, "total.wait_total_ns"));
		assert_true(
			json_equal(value_at(row_where(page, "rows", "title", "mmap_lock"),
					    "sides[%d].all.histogram", side),
				   value_at(row_where(alone, "classes.rows", "class", "mmap_lock"),
					    "histogram")));
	}
	assert_int_equal(count_at(page_data(textf("diff %s %s -E 2", paths[0], paths[1])), "rows"),
			 2);
}

static void options_of_the_text_table_are_refused(UNUSED void **state)
{
	assert_refused(
		run_plockan("report --format html --by thread %s", testdata("x86-6.1/mmap.data")),
		"--by does not go with --format html");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_part_adds_up_to_the_report),
		scenario_test(a_wait_is_spread_over_the_steps_that_it_covers),
		scenario_test(filters_narrow_the_charts),
		scenario_test(a_column_names_the_thread_that_ran_longest),
		scenario_test(what_is_left_out_is_said_and_still_counted),
		scenario_test(long_names_halve_the_limits),
		scenario_test(the_longest_waits_are_exact_even_where_holders_are_dropped),
		cmocka_unit_test(a_summary_gives_the_same_rows),
		cmocka_unit_test(each_side_of_a_diff_keeps_its_own_figures),
		cmocka_unit_test(options_of_the_text_table_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
