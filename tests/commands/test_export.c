/* `plockan export`, `report --list` and `report --by time`, on stories. */
#include <unistd.h>

#include "config.h"
#include "tests/scenario/blame_story.h"

/* Bob waits 400 ns behind Ann, Cat's end is missing, and Dan is still waiting. */
static const char *three_waits(struct scenario *s, const char *ann, const char *bob)
{
	emit_comm(as(s, ANN), 0, ann);
	emit_comm(as(s, BOB), 0, bob);
	switch_to(as(s, ANN), 500, ANN, ANN);
	asks(s, BOB, 1000, LOCK_A, F_MUTEX);
	releases(s, ANN, 1400, LOCK_A, UNLOCK);
	takes(s, BOB, 1400, LOCK_A);
	asks(s, CAT, 2000, LOCK_B, F_WRITE);
	asks(s, CAT, 2100, LOCK_B, F_WRITE);
	takes(s, CAT, 2130, LOCK_B);
	asks(s, DAN, 3000, LOCK_C, F_MUTEX);
	switch_to(as(s, ANN), 5000, BOB, BOB);
	return scenario_save(s);
}

/* A JSON Lines file as an array. */
static json_t *table(const char *path)
{
	return json_of(run_shell("printf '{\"rows\":['; paste -s -d , %s; echo ']}'", path));
}

static void every_wait_is_a_row_with_its_holds_and_stack(void **state)
{
	const char *path = three_waits(*state, "ann", "bob");

	plockan_text("export --format jsonl --output out %s", path);

	json_t *waits = table("out/waits.jsonl"), *holds = table("out/holds.jsonl");
	json_t *bob = row_where(waits, "rows", "comm", "bob");

	assert_int_equal(count_at(waits, "rows"), 4);
	assert_string_equal(text_at(bob, "recording"), path);
	assert_int_equal(int_at(bob, "begin_ns"), 1000);
	assert_int_equal(int_at(bob, "wait_ns"), 400);
	assert_string_equal(text_at(bob, "address"), address_text(*state, LOCK_A));
	assert_string_equal(text_at(bob, "caller"), "ask");
	assert_true(null_at(row_where(waits, "rows", "state", "unmatched_begin"), "wait_ns"));
	assert_int_equal(int_at(row_where(waits, "rows", "state", "open"), "wait_ns"), 2000);

	json_t *hold = row_where(holds, "rows", "holder_comm", "ann");
	json_t *frame = row_where(table("out/stacks.jsonl"), "rows", "function", "work");

	assert_int_equal(int_at(hold, "wait_id"), int_at(bob, "wait_id"));
	assert_int_equal(sum_of(holds, "rows", "wait_ns"), 400);
	assert_int_equal(int_at(frame, "stack_id"), int_at(hold, "holder_stack_id"));
	assert_int_equal(int_at(frame, "depth"), 1);
}

static void names_stay_text_in_files(void **state)
{
	const char *path = three_waits(*state, "=cmd()", "'; drop table");

	plockan_text("export --format jsonl --output names %s", path);
	plockan_text("export --format csv --output names %s", path);
	row_where(table("names/waits.jsonl"), "rows", "comm", "'; drop table");
	row_where(table("names/holds.jsonl"), "rows", "holder_comm", "=cmd()");
	row_where(table("names/slices.jsonl"), "rows", "comm", "=cmd()");
	assert_contains(run_shell("cat names/waits.csv")->out, ",\"'; drop table\",");
	assert_contains(run_shell("cat names/holds.csv")->out, ",'=cmd(),");
	assert_contains(run_shell("cat names/slices.csv")->out, ",'=cmd()\n");
}

static void needs_sqlite(void)
{
	if (!HAVE_SQLITE)
		skip_because("plockan was configured without libsqlite3");
}

static void names_stay_text_in_a_database(void **state)
{
	struct scenario *s = *state;

	needs_sqlite();
	needs_program("sqlite3");
	s->hostname = "12\xff\033";
	plockan_text("export --output names.db %s", three_waits(s, "=cmd()", "'; drop table"));
	assert_string_equal(run_shell("sqlite3 names.db 'SELECT DISTINCT waits.host, waits.comm, "
				      "holder_comm, slices.comm FROM waits JOIN holds USING "
				      "(wait_id) JOIN slices ON slices.tid = holder_tid'")
				    ->out,
			    "12\\xff\\x1b|'; drop table|=cmd()|=cmd()\n");
}

static void failure_leaves_a_folder_as_it_was(void **state)
{
	const char *path = three_waits(*state, "ann", "bob");

	assert_refused(run_plockan("export --format csv --output new %s absent", path), "absent");
	assert_int_not_equal(access("new", F_OK), 0);
	run_shell("mkdir old; echo mine >old/notes; echo earlier >old/waits.csv");
	run_shell("ln -s /dev/full old/recordings.csv");
	assert_refused(run_plockan("export -q --format csv --output old %s", path),
		       "No space left");
	assert_string_equal(run_shell("cat old/waits.csv; ls -A old")->out,
			    "earlier\nnotes\nrecordings.csv\nwaits.csv\n");
	plockan_text("export --format csv --tables waits --output old %s", path);
	assert_string_equal(run_shell("cat old/notes; wc -l <old/waits.csv; ls -A old")->out,
			    "mine\n5\nnotes\nrecordings.csv\nwaits.csv\n");
}

static void failure_leaves_a_database_as_it_was(void **state)
{
	const char *path = three_waits(*state, "ann", "bob");

	needs_sqlite();
	run_shell("mkdir db; echo earlier >db/a.db; cp %s db/input.db", path);
	assert_refused(run_plockan("export --output db/a.db %s absent", path), "absent");
	assert_refused(
		run_shell("trap '' XFSZ; ulimit -f 8; \"$PLOCKAN\" export --output db/a.db %s",
			  path),
		"cannot write db/a.db");
	assert_refused(run_plockan("export -q --output db/input.db db/input.db"), "is an input");
	run_shell("echo pages >db/a.db-wal");
	assert_refused(run_plockan("export --output db/a.db %s", path), "is in use");
	assert_string_equal(run_shell("cat db/a.db; ls -A db")->out,
			    "earlier\na.db\na.db-wal\ninput.db\n");
}

static void bad_requests_are_refused(void **state)
{
	const char *path = three_waits(*state, "ann", "bob");

	assert_refused(run_plockan("export %s", path), "give --output");
	assert_refused(run_plockan("export --output tables %s", path), "give --format");
	assert_refused(run_plockan("export --output a.db --compress %s", path), "--compress");
	assert_refused(run_plockan("export --output a.db --tables locks %s", path), "locks");
	assert_refused(run_plockan("export --output a.db %s %s", path, path), "given twice");
	assert_refused(
		run_plockan("export --output a.db %s", testdata("summaries/version-1.summary")),
		"a summary has no single waits");
	assert_refused(run_plockan("report --list --worst 1 %s", path), "--list does not go");
	assert_refused(run_plockan("report --list --by cpu %s", path), "--by does not go");
	assert_refused(run_plockan("report --bucket 1s %s", path), "only with --by time");
	assert_refused(run_plockan("report --by time --bucket 0 %s", path), "no length");
	assert_refused(run_plockan("report --by time %s %s", path, path), "needs one capture");
}

static void list_has_each_wait_with_its_holder(void **state)
{
	const char *path = three_waits(*state, "ann", "bob");
	json_t *all = plockan_json("report --list %s", path);

	assert_int_equal(count_at(all, "list"), 3);
	assert_string_equal(text_at(all, "list[0].holder_comm"), "ann");
	assert_int_equal(int_at(all, "list[0].holder_ns"), 400);
	assert_int_equal(int_at(all, "list[1].wait_ns"), 30);
	assert_true(null_at(all, "list[1].holder_tid"));
	assert_string_equal(text_at(all, "list[2].state"), "open");
	assert_int_equal(count_at(plockan_json("report --list -E 2 %s", path), "list"), 2);

	json_t *cat = plockan_json("report --list -v --tid %d %s", CAT, path);

	assert_int_equal(count_at(cat, "list"), 1);
	assert_true(null_at(cat, "list[0].holder_tid"));
	assert_string_equal(text_at(cat, "list[0].frames[1].function"), "ask");
	assert_contains(plockan_text("report --list %s", path), "open: it had not ended");
	assert_contains(plockan_text("report --list --format csv %s", path), "\n400,1000,1400,");
}

static void wait_counts_in_the_bucket_in_which_it_began(void **state)
{
	struct scenario *s = *state;
	const uint64_t waits[][2] = { { 1100, 1200 }, { 1999, 2500 }, { 4000, 4900 } };

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		asks(s, BOB, waits[i][0], LOCK_A, F_MUTEX);
		releases(s, ANN, waits[i][1], LOCK_A, UNLOCK);
		takes(s, BOB, waits[i][1], LOCK_A);
	}

	const char *path = scenario_save(s), *const keys[] = { "time", "time,holder",
							       "time,thread" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_t *report = plockan_json("report --by %s --bucket 1us %s", keys[i], path);

		assert_int_equal(count_at(report, "rows"), 2);
		assert_int_equal(int_at(report, "rows[0].time_ns"), 1000);
		assert_int_equal(int_at(report, "rows[0].wait_total_ns"), 601);
		assert_int_equal(int_at(report, "rows[1].time_ns"), 4000);
		assert_int_equal(int_at(report, "rows[1].wait_total_ns"), 900);
	}
	assert_int_equal(int_at(plockan_json("report --by time --bucket 1us -k total %s", path),
				"rows[0].time_ns"),
			 4000);
	assert_contains(plockan_text("report --by time --bucket 1us --format folded %s", path),
			"0.000004000;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(every_wait_is_a_row_with_its_holds_and_stack),
		scenario_test(names_stay_text_in_files),
		scenario_test(names_stay_text_in_a_database),
		scenario_test(failure_leaves_a_folder_as_it_was),
		scenario_test(failure_leaves_a_database_as_it_was),
		scenario_test(bad_requests_are_refused),
		scenario_test(list_has_each_wait_with_its_holder),
		scenario_test(wait_counts_in_the_bucket_in_which_it_began),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
