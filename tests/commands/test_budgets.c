/* --budget, on `report` and `diff`. */
#include <math.h>

#include "tests/scenario/blame_story.h"

/* Bob waits 199 times for 100 ns and once for 5 us behind Ann; Cat waits 9 us for another lock. */
static const char *one_stall(struct scenario *s)
{
	uint64_t lock = kernel_object(s, "table_mutex", 32);

	emit_comm(as(s, ANN), 0, "ann");
	emit_comm(as(s, BOB), 0, "bob");
	for (uint64_t i = 1; i <= 200; i++) {
		uint64_t end = i * 10000 + (i == 50 ? 5000 : 100);

		asks(s, BOB, i * 10000, lock, F_MUTEX);
		releases(s, ANN, end, lock, UNLOCK);
		takes(s, BOB, end, lock);
	}
	asks(s, CAT, 3000000, LOCK_B, F_WRITE);
	takes(s, CAT, 3009000, LOCK_B);
	return scenario_save(s);
}

static void assert_checked(const char *budget, const char *path, int status)
{
	assert_status(run_plockan("report --check --budget '%s' %s", budget, path), status);
}

static void each_figure_is_held_to_its_limit(void **state)
{
	const char *path = one_stall(*state);

	assert_checked("table_mutex:max=5us", path, 0);
	assert_checked("table_mutex:max=4999ns", path, 1);
	assert_checked("table_mutex:p99=110ns", path, 0);
	assert_checked("table_mutex:p99=90ns", path, 1);
	assert_checked("table_mutex:total=24900ns", path, 0);
	assert_checked("table_mutex: max=1s, total=24899ns", path, 1);
	assert_checked("max=9us,total=33900ns", path, 0);
	assert_checked("max=5us", path, 1);
	assert_status(run_plockan("report --budget max=5us %s", path), 0);
	assert_status(run_plockan("report --check --budget max=5us --comm bob %s", path), 0);
}

static void broken_budget_names_its_waits_in_every_format(void **state)
{
	const char *line = textf("report --budget table_mutex:max=1us %s", one_stall(*state));
	json_t *report = plockan_json("%s", line);
	const char *text = plockan_text("%s", line);

	assert_int_equal(int_at(report, "budgets[0].value"), 5000);
	assert_true(bool_at(report, "budgets[0].broken"));
	assert_int_equal(count_at(report, "budgets[0].waits"), 1);
	assert_int_equal(int_at(report, "budgets[0].waits[0].longest_begin_ns"), 500000);
	assert_string_equal(text_at(report, "budgets[0].waits[0].holder_comm"), "ann");
	assert_contains(text, "Budget table_mutex:max=1us is broken: 5.00 us");
	assert_contains(text, "bob/102 in ask waited 5.00 us for table_mutex from 0.000500000");
	assert_contains(run_plockan("%s --format csv", line)->err, "mostly behind ann/101 in work");
}

static void hung_task_breaks_max_unless_its_end_may_be_lost(void **state)
{
	struct scenario *s = *state;

	asks(s, BOB, 1000, LOCK_A, F_MUTEX);
	asks(s, CAT, 90000, LOCK_B, F_MUTEX);
	takes(s, CAT, 90010, LOCK_B);

	const struct run *run = run_plockan("report --check --budget max=1us %s", scenario_save(s));

	assert_status(run, 1);
	assert_contains(run->out, "was still waiting after 89.0 us");
	emit_lost(as(s, BOB), 95000, 5);
	run = run_plockan("report --check --budget max=1us %s", scenario_save(s));
	assert_status(run, 0);
	assert_contains(run->err, "leaves out suspect or open waits");
}

static void each_recording_is_held_to_it_alone(void **state)
{
	const char *path = one_stall(*state), *both = textf("%s stall.summary", path);

	plockan_text("report --save stall.summary %s", path);
	assert_checked("total=33900ns", both, 0);
	assert_checked("total=33899ns", both, 1);
	assert_contains(plockan_text("report --budget max=1us %s", both), "2 of 2 recordings");
}

static void shares_are_those_of_the_reports_impact(UNUSED void **state)
{
	const char *const names[] = { "spin_share", "blocked_share" };
	const char *path = testdata("x86-6.1/mmap.data"), *other = testdata("x86-6.1/zstd.data");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		double all = real_at(plockan_json("report %s", path), "impact.%s", names[i]);
		double one = real_at(plockan_json("report -L mmap_lock %s", path), "impact.%s",
				     names[i]);
		double most =
			fmax(all, real_at(plockan_json("report %s", other), "impact.%s", names[i]));
		const char *budgets =
			textf("--budget %s=1%% --budget mmap_lock:%s=1%%", names[i], names[i]);
		json_t *report = plockan_json("report %s %s", budgets, path);

		assert_true(fabs(real_at(report, "budgets[0].value") - all) < 1e-8);
		assert_true(fabs(real_at(report, "budgets[1].value") - one) < 1e-8);
		report = plockan_json("report %s %s %s", budgets, other, path);
		assert_true(fabs(real_at(report, "budgets[0].value") - most) < 1e-8);
		assert_checked(textf("%s=%.4f%%", names[i], 101 * all), path, 0);
		assert_checked(textf("%s=%.4f%%", names[i], 99 * all), path, 1);
	}
	assert_refused(run_plockan("report --budget spin_share=0.1 %s", path), "not a percentage");
}

static void file_has_a_budget_on_each_line(void **state)
{
	const char *path = one_stall(*state);

	run_shell("printf '# limits\\r\\n\\r\\nns::Table<a, b>:max=1s\\r\\nmax=1us' >budgets");

	json_t *report = plockan_json("report --budget-file budgets --budget total=1s %s", path);

	assert_int_equal(count_at(report, "budgets"), 3);
	assert_string_equal(text_at(report, "budgets[0].lock"), "ns::Table<a, b>");
	assert_contains(text_at(report, "warnings[0]"), "no contended lock is 'ns::Table<a, b>'");
	assert_true(bool_at(report, "budgets[1].broken"));
	run_shell("printf 'max=1s\\nmax=soon\\n' >bad; echo '# none' >empty");
	assert_refused(run_plockan("report --budget-file bad %s", path), "bad:2: 'soon'");
	assert_refused(run_plockan("report --budget-file empty %s", path), "has no budgets");
}

static void what_cannot_be_checked_does_not_pass(void **state)
{
	const char *path = one_stall(*state);

	assert_refused(run_plockan("report --check %s", path), "needs a budget");
	assert_refused(run_plockan("report --budget max=10 %s", path), "with a unit");
	assert_refused(run_plockan("report --budget mean=1s %s", path), "'mean' is not one of");
	assert_refused(run_plockan("report --budget mmap_lock %s", path), "not a limit");
	assert_refused(run_plockan("report --budget :max=1s %s", path), "no lock before");
	assert_refused(run_plockan("report --budget max=1s --save s %s", path), "--save");
	assert_refused(
		run_plockan("report --budget max=1s %s", testdata("etm-generated/wrong-ids.data")),
		"no lock events");
	assert_refused(run_plockan("report --budget mmap_lock:max=1s %s",
				   testdata("x86-7.3-b/nocallchain.data")),
		       "no call stacks or no symbols");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(each_figure_is_held_to_its_limit),
		scenario_test(broken_budget_names_its_waits_in_every_format),
		scenario_test(hung_task_breaks_max_unless_its_end_may_be_lost),
		scenario_test(each_recording_is_held_to_it_alone),
		cmocka_unit_test(shares_are_those_of_the_reports_impact),
		scenario_test(file_has_a_budget_on_each_line),
		scenario_test(what_cannot_be_checked_does_not_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
