/* `diff` as a gate: rare stalls, undecided rises, culprits and budgets, on generated recordings. */
#include <sys/stat.h>

#include "tests/scenario/blame_story.h"

#define STEP_NS (10 * NS_PER_MS)

struct load {
	unsigned usual_us; /* that Bob waits behind Ann, in each step of a second */
	unsigned stall_ms; /* that Cat then waits behind the janitor, once */
	bool loses;	   /* records are lost during that wait */
};

static void wait_behind(struct scenario *s, int32_t waiter, int32_t holder, uint64_t begin_ns,
			uint64_t end_ns, const char *stack)
{
	asks(s, waiter, begin_ns, LOCK_A, F_MUTEX);
	releases(s, holder, end_ns, LOCK_A, stack);
	takes(s, waiter, end_ns, LOCK_A);
}

/* Each lasts two seconds, and its janitor has a tid of its own. */
static const char *record(struct load load)
{
	static int32_t made;
	struct scenario *s = scenario_new(NULL);
	const char *directory = textf("run%d", ++made);
	uint64_t start = (uint64_t)made * 10 * NS_PER_S, middle = start + NS_PER_S;
	int32_t janitor = 100 * made + 204;

	declare_lock_events(s);
	emit_comm(as(s, ANN), start, "ann");
	emit_comm(as(s, janitor), start, "janitor");
	for (uint64_t at = start; load.usual_us && at < middle; at += STEP_NS)
		wait_behind(s, BOB, ANN, at, at + load.usual_us * NS_PER_US, UNLOCK);
	if (load.stall_ms)
		wait_behind(s, CAT, janitor, middle, middle + load.stall_ms * NS_PER_MS,
			    "__mutex_unlock_slowpath sweep");
	if (load.loses)
		emit_lost(as(s, CAT), middle + load.stall_ms * NS_PER_MS - 1, 5);
	emit_comm(as(s, ANN), middle + NS_PER_S, "ann");
	assert_int_equal(mkdir(directory, 0777), 0);
	scenario_save_as(s, directory, "perf.data");
	scenario_free(s);
	return textf("%s/perf.data", directory);
}

static const char *run_with(unsigned usual_us, unsigned stall_ms)
{
	return record((struct load){ .usual_us = usual_us, .stall_ms = stall_ms });
}

static void assert_gate(const char *options, const char *sides, int status)
{
	assert_status(run_plockan("diff --check --fail-undecided %s %s", options, sides), status);
}

static void one_stall_in_one_run_is_undecided(UNUSED void **state)
{
	const char *calm = run_with(2000, 0), *stalled = run_with(2000, 40);
	const char *sides = textf("%s %s", calm, stalled);
	json_t *diff = plockan_json("diff --check %s", sides), *row = value_at(diff, "rows[0]");

	assert_string_equal(text_at(row, "verdict"), "no-evidence");
	assert_string_equal(text_at(row, "reason"), "undecided");
	assert_string_equal(text_at(row, "judged_by"), "tail");
	assert_in_range(int_at(row, "runs_needed"), 3, 4);
	assert_string_equal(text_at(row, "culprit_comm"), "janitor");
	assert_string_equal(text_at(row, "culprit_caller"), "sweep");
	assert_int_equal(int_at(diff, "undecided"), 1);
	assert_contains(plockan_text("diff %s", sides), "culprit  janitor in sweep");
	assert_gate("", sides, 4);
	assert_gate("--min-stall 39ms", sides, 0);
	assert_gate("--min-change 2000", sides, 0);
	assert_gate("", textf("%s %s", stalled, calm), 0);
}

static void stall_in_every_run_is_worse_though_the_total_is_not(UNUSED void **state)
{
	const char *before =
		textf("%s %s %s", run_with(2000, 0), run_with(2600, 0), run_with(2300, 0));
	const char *after =
		textf("%s %s %s", run_with(2000, 30), run_with(2100, 40), run_with(1900, 35));
	json_t *row = value_at(plockan_json("diff %s --vs %s", before, after), "rows[0]");

	assert_string_equal(text_at(row, "verdict"), "worse");
	assert_string_equal(text_at(row, "judged_by"), "tail");
	assert_true(real_at(row, "p_value") > 0.5);
	assert_true(real_at(row, "tail_p_value") < 0.001);
	assert_string_equal(text_at(row, "culprit_comm"), "janitor");
	assert_gate("", textf("%s --vs %s", before, after), 1);
}

static void every_output_shows_the_runs(UNUSED void **state)
{
	const char *sides = textf("%s %s %s --vs %s %s %s", run_with(0, 0), run_with(0, 0),
				  run_with(0, 0), run_with(0, 0), run_with(0, 0), run_with(0, 900));
	json_t *row = value_at(plockan_json("diff --totals %s", sides), "rows[0]");
	const char *const formats[] = { "text", "markdown", "html" };

	assert_int_equal(real_at(row, "after_runs[1].wait"), 0);
	assert_int_equal(real_at(row, "after_runs[2].wait"), 900 * NS_PER_MS);
	assert_true(int_at(row, "runs_needed") > 10);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		assert_contains(plockan_text("diff --totals --format %s %s", formats[i], sides),
				" 0, 0, 900 ms");
	assert_contains(plockan_text("diff --totals --format csv %s", sides), ",0,0,0,900000000\n");
	assert_gate("", sides, 4);
}

static void holders_are_matched_by_name(UNUSED void **state)
{
	json_t *diff =
		plockan_json("diff --by holder --totals %s %s --vs %s %s", run_with(2000, 10),
			     run_with(2000, 11), run_with(2000, 200), run_with(2000, 210));
	json_t *janitor = row_where(diff, "rows", "holder_comm", "janitor");

	assert_int_equal(count_at(diff, "rows"), 2);
	assert_string_equal(text_at(janitor, "verdict"), "worse");
	assert_string_equal(text_at(janitor, "holder_caller"), "sweep");
	assert_int_equal(int_at(janitor, "before_wait_total_ns"), 21 * NS_PER_MS);
	assert_int_equal(int_at(janitor, "after_wait_total_ns"), 410 * NS_PER_MS);
	assert_int_equal(real_at(row_where(diff, "rows", "holder_comm", "ann"), "wait_change"), 0);
}

static void stall_that_a_blind_spot_may_have_hidden_gets_no_verdict(UNUSED void **state)
{
	const struct load lossy = { 2000, 40, .loses = true };
	const char *sides = textf("%s %s --vs %s %s", record(lossy), record(lossy),
				  run_with(2000, 40), run_with(2000, 41));
	json_t *row = value_at(plockan_json("diff --totals %s", sides), "rows[0]");

	assert_string_equal(text_at(row, "reason"), "blind-spot");
	assert_true(null_at(row, "runs_needed"));
	assert_gate("--totals", sides, 4);
}

static void change_under_5_ms_is_too_small_on_every_basis(UNUSED void **state)
{
	const char *before = textf("%s %s --vs", run_with(5, 0), run_with(5, 0));
	const char *small = textf("%s %s %s", before, run_with(40, 0), run_with(41, 0));
	const char *large = textf("%s %s %s", before, run_with(400, 0), run_with(410, 0));
	const char *const bases[] = { "", "--totals", "--work 1000,1000" };

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		assert_gate(bases[i], small, 0);
		assert_gate(textf("%s --min-time 0", bases[i]), small, 1);
		assert_gate(bases[i], large, 1);
	}
}

static void budget_is_for_the_side_after(UNUSED void **state)
{
	const char *calm = run_with(2000, 0), *stalled = run_with(2000, 40);
	const char *sides = textf("%s %s", calm, stalled);

	assert_gate("--budget max=10ms", sides, 1);
	assert_gate("--budget max=10ms", textf("%s %s", stalled, calm), 0);
	assert_contains(plockan_text("diff --budget max=10ms %s", sides),
			"max=10ms is broken: 40.0 ms");
	assert_contains(plockan_text("diff --budget max=10ms --format markdown %s", sides),
			"| max=10ms is broken: 40.0 ms |");
	assert_int_equal(
		int_at(plockan_json("diff --budget max=10ms %s", sides), "budgets[0].waits[0].tid"),
		CAT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_stall_in_one_run_is_undecided),
		cmocka_unit_test(stall_in_every_run_is_worse_though_the_total_is_not),
		cmocka_unit_test(every_output_shows_the_runs),
		cmocka_unit_test(holders_are_matched_by_name),
		cmocka_unit_test(stall_that_a_blind_spot_may_have_hidden_gets_no_verdict),
		cmocka_unit_test(change_under_5_ms_is_too_small_on_every_basis),
		cmocka_unit_test(budget_is_for_the_side_after),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
