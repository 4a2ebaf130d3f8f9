/* `plockan report` as a user meets it: real captures, the first screen, and what it refuses. */
#include <unistd.h>

#include "formats/base/lines.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

static void check_kinds(const struct capture *capture, json_t *report, const char *heading)
{
	static const char *const kinds[] = { "completed", "open", "suspect", "unmatched_begin",
					     "unmatched_end" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *key = textf(" %s=", kinds[i]), *at = strstr(heading, key);
		int64_t expected = at ? strtoll(at + strlen(key), NULL, 10) : 0;

		if (int_at(report, "waits.%s", kinds[i]) != expected)
			fail_with("%s: %s is not %" PRId64, capture->name, kinds[i], expected);
	}
}

/* These expected files know only the instant of a LOST record, so their figures are upper bounds.
 */
static void check_bounds(json_t *report, const char *heading, struct lines *lines)
{
	int64_t completed =
		strtoll(strstr(heading, " completed=") + strlen(" completed="), NULL, 10);
	size_t rows = 0;

	assert_in_range(int_at(report, "waits.completed"), completed * 9 / 10, completed);
	lines_next(lines, NULL);
	for (char *line; (line = lines_next(lines, NULL));) {
		json_t *row = find_row(report, "rows", "address", "%s", strsep(&line, "\t"));

		if (!row)
			continue;
		assert_in_range(int_at(row, "contended"), 1, strtoll(line, &line, 10));
		assert_in_range(int_at(row, "wait_total_ns"), 0, strtoll(line, &line, 10));
		assert_in_range(int_at(row, "wait_max_ns"), 0, strtoll(line, &line, 10));
		rows++;
	}
	assert_int_equal(count_at(report, "rows"), rows);
}

static void check_expected_waits(const struct capture *capture)
{
	json_t *report = plockan_json("report %s --by lock", capture->path);
	struct bytes file = read_file(capture->waits);
	struct lines lines;
	size_t rows = 0;

	lines_init(&lines, (char *)file.items, file.count);
	if (strstr("x86-7.3-c/lost x86-7.3-b/overwrite x86-7.3-b/killed", capture->name)) {
		check_bounds(report, lines_next(&lines, NULL), &lines);
		bytes_fini(&file);
		return;
	}
	check_kinds(capture, report, lines_next(&lines, NULL));
	assert_contains(lines_next(&lines, NULL), "address\tcontended\twait_total_ns\twait_max_ns");
	for (char *line; (line = lines_next(&lines, NULL)); rows++) {
		json_t *row = row_where(report, "rows", "address", "%s", strsep(&line, "\t"));

		assert_string_equal(
			line, textf("%" PRId64 "\t%" PRId64 "\t%" PRId64, int_at(row, "contended"),
				    int_at(row, "wait_total_ns"), int_at(row, "wait_max_ns")));
	}
	assert_int_equal(count_at(report, "rows"), rows);
	bytes_fini(&file);
}

static void check_screen(const struct capture *capture)
{
	const char *text = plockan_text("report %s", capture->path);

	assert_lacks(text, "\033");
	for (; *text; text += strcspn(text, "\n") + 1)
		if (strcspn(text, "\n") > 100)
			fail_with("%s: too wide: %.*s", capture->name, (int)strcspn(text, "\n"),
				  text);
}

static void check_captures(const struct capture *capture)
{
	size_t checked = 0;

	for (; capture->path; capture++) {
		check_screen(capture);
		if (capture->waits) {
			check_expected_waits(capture);
			checked++;
		}
	}
	assert_true(checked >= 10);
}

static void own_captures_give_their_expected_waits(UNUSED void **state)
{
	check_captures(testdata_captures());
}

static void shared_captures_give_their_expected_waits(UNUSED void **state)
{
	check_captures(shared_captures());
}

static void first_screen_says_what_where_and_whether_to_trust_it(UNUSED void **state)
{
	const char *text = plockan_text("report -i %s", testdata("x86-6.1/mmap.data"));

	assert_contains(text, "Linux 6.1.0-50-cloud-amd64, x86_64, 4 CPUs");
	assert_contains(text, "2,127 on 12 locks, 10.4 s in all");
	assert_contains(text, "nothing lost");
	assert_contains(text, "1  mmap_lock (2 locks)");
	assert_contains(text, "0xffff88fd3f52a470 of mm-alpha/216 49%");
	assert_contains(text, "waiters  mm-beta 50%, mm-alpha 50%");
	text = plockan_text("report %s", testdata("x86-7.3-c/lost.data"));
	assert_contains(plockan_text("report %s -E 1 -F count", testdata("x86-7.3-rt/mmap.data")),
			"mmap_lock (2 locks)  rwsem");
	assert_lacks(plockan_text("report %s -v", testdata("symbols/version-1.pack")),
		     "trace_contention_begin");
	assert_contains(plockan_text("report %s", testdata("x86-7.3-c/futex.data")),
			"823 ms in 2 waits set aside");
	assert_contains(text, "1,922 records lost; 148 suspect waits");
}

static void colour_is_only_for_terminals_that_want_it(UNUSED void **state)
{
	const char *line = textf("script -qec \"$PLOCKAN report %s\" /dev/null",
				 testdata("x86-6.1/mmap.data"));

	needs_program("script");
	assert_contains(run_shell("TERM=xterm NO_COLOR= %s", line)->out, "\033[");
	assert_contains(run_shell("TERM=xterm NO_COLOR=1 %s", line)->out, "mmap_lock");
	assert_lacks(run_shell("TERM=xterm NO_COLOR=1 %s", line)->out, "\033[");
}

static void without_symbols_it_reports_by_lock_and_says_how_to_get_them(void **state)
{
	struct scenario *s = *state;

	s->no_kallsyms = true;
	in_stack(s, "__mutex_lock pipe_write");
	emit_wait(s, 100, 200, LOCK_A, F_MUTEX);
	emit_wait(s, 300, 320, LOCK_B, F_MUTEX);

	const struct run *run = run_plockan("report %s", scenario_save(s));

	assert_status(run, 0);
	assert_contains(run->out, "1  0xffff8880c1001000  mutex");
	assert_contains(run->out, "2  0xffff8880c2002000  mutex");
	assert_contains(run->err, "--kallsyms");
	assert_refused(run_plockan("report -S pipe_write %s", scenario_save(s)),
		       "-S needs symbols");
}

static void events_that_never_fired_are_a_result(void **state)
{
	struct scenario *s = *state;

	declare_lock_events(s);
	emit_comm(s, 100, "idle");
	assert_contains(plockan_text("report %s", scenario_save(s)), "No contention");
	assert_int_equal(count_at(plockan_json("report %s", scenario_save(s)), "rows"), 0);
}

static void capture_of_other_events_gets_the_line_that_would_work(void **state)
{
	struct scenario *s = *state;

	declare_event(s, "cycles", 0, 0);
	emit_sample(s, 100, "cycles");
	assert_refused(run_plockan("report %s", scenario_save(s)),
		       "-e lock:contention_begin,lock:contention_end");
}

static void unusable_files_are_named(UNUSED void **state)
{
	write_text("empty.data", "");
	write_text("notes.txt",
		   "These are notes, long enough to be taken for the header of a capture.\n");
	assert_refused(run_plockan("report"), "perf.data");
	assert_refused(run_plockan("report empty.data"), "empty.data");
	assert_refused(run_plockan("report notes.txt"), "notes.txt");
}

static void an_option_with_nothing_to_act_on_says_why(void **state)
{
	const char *path = testdata("x86-6.1/mmap.data");

	assert_contains(run_plockan("report -k on_cpu %s", path)->err, "--switch-events");
	assert_contains(run_plockan("report -F spin --by holder %s", path)->err, "no row has spin");
	assert_string_equal(run_plockan("report -F spin -k failed %s", path)->err, "");
	assert_contains(plockan_text("report --time 1,2 %s", path), "outside the capture");
	assert_lacks(plockan_text("report --time 15,16 -C 9 %s", path), "outside the capture");
	switch_to(*state, 100, 200, 200);
	switch_to(*state, 200, 100, 100);
	path = scenario_save(*state);
	assert_contains(run_plockan("report -Y mutex %s", path)->err, "nothing to act on");
	assert_lacks(run_plockan("report --pid 200 %s", path)->err, "nothing to act on");
}

static void half_of_an_rt_lock_is_not_taken_for_the_whole(void **state)
{
	struct scenario *s = *state;

	in_stack(s, "__rwbase_read_lock lock_mm_and_find_vma");
	emit_wait(s, 100, 200, LOCK_A, F_RT | F_READ);
	in_stack(s, "__rt_mutex_slowlock_locked rwbase_write_lock vm_mmap_pgoff");
	emit_wait(s, 300, 400, LOCK_A + 8, F_RT);
	assert_contains(run_plockan("report -L %" PRIx64 " %s", LOCK_A, scenario_save(s))->err,
			textf("also waited for at %s", address_text(s, LOCK_A + 8)));
	assert_lacks(run_plockan("report -L mmap_lock %s", scenario_save(s))->err, "also waited");
}

static void bad_usage_is_refused_in_a_line(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "--by colour", "not one of lock, class" },
		{ "--by lock,", "empty item" },
		{ "-k speed", "not one of" },
		{ "-E 0", "from 1 up" },
		{ "-E -1", "from 1 up" },
		{ "-E", "needs a value" },
		{ "-E 1 -E 2", "given twice" },
		{ "-Y lock", "not one of spinlock" },
		{ "-C 3-1", "range" },
		{ "--pid 99999999999", "not a number" },
		{ "--time 9,3", "the earlier first" },
		{ "--time 60%/2", "not a window" },
		{ "--min-wait 5parsecs", "not a time" },
		{ "--format xml", "not one of text" },
		{ "--stack", "did you mean --stacks" },
		{ "--strict=1", "takes no value" },
		{ "-Z", "unknown option -Z" },
		{ "-G web", "--all-cgroups" },
		{ "--kallsyms missing", "missing" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(
			run_plockan("report %s %s", testdata("x86-6.1/mmap.data"), cases[i][0]),
			cases[i][1]);
	assert_refused(run_plockan("frobnicate"), "not a command");
}

static void output_is_replaced_whole_and_is_never_an_input(void **state)
{
	struct scenario *s = *state;

	in_stack(s, "__mutex_lock pipe_write");
	emit_wait(s, 100, 200, LOCK_A, F_MUTEX);
	scenario_save_as(s, ".", "own.data");
	write_text("out.txt", "earlier");
	assert_refused(run_plockan("report missing.data --output out.txt"), "missing.data");
	assert_string_equal(run_shell("cat out.txt")->out, "earlier");
	assert_string_equal(plockan_text("report own.data --output out.txt"), "");
	assert_contains(run_shell("cat out.txt")->out, "pipe_write");
	assert_int_equal(symlink("own.data", "link"), 0);
	assert_refused(run_plockan("report own.data --output link"), "is an input");
	assert_refused(run_plockan("report own.data --output kallsyms"), "is an input");
	assert_contains(plockan_text("report own.data"), "pipe_write");
	assert_lacks(run_shell("ls -A")->out, ".plockan-");
}

static void every_output_names_its_filters(UNUSED void **state)
{
	static const char *const commands[] = {
		"report", "report --worst 1", "report --list -E 1", "show mmap_lock", "context",
	};
	const char *path = testdata("x86-7.3-full/full.data.zst");
	const char *filters = "--comm 'a b,mm-alpha' -C0-1",
		   *named = "--comm 'a b,mm-alpha' --cpu 0-1";

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		assert_contains(plockan_text("%s %s %s", commands[i], filters, path),
				textf("Filters   %s\n", named));
		assert_string_equal(
			text_at(plockan_json("%s %s %s", commands[i], filters, path), "filters"),
			named);
		assert_lacks(plockan_text("%s %s", commands[i], path), "Filters");
	}
	assert_contains(plockan_text("diff -L mmap_lock %s %s", path, path),
			"Filters   --lock-filter mmap_lock\n");
	assert_contains(plockan_text("diff --format markdown -Y mutex %s %s", path, path),
			"| Filters");
	assert_string_equal(text_at(plockan_json("diff -Y mutex %s %s", path, path), "filters"),
			    "--type-filter mutex");
	assert_contains(plockan_text("etm -C 1 %s", testdata("etm-generated/wrong-ids.data.zst")),
			"Filters   --cpu 1\n");
	assert_string_equal(text_at(plockan_json("dump -E 1 -C 1 %s", path), "filters"), "--cpu 1");
}

static void idle_waits_take_no_place_among_the_worst(UNUSED void **state)
{
	assert_contains(plockan_text("report --worst 1 %s", testdata("tutorial/bank.pack")),
			"44.1 ms");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(own_captures_give_their_expected_waits),
		cmocka_unit_test(shared_captures_give_their_expected_waits),
		cmocka_unit_test(first_screen_says_what_where_and_whether_to_trust_it),
		cmocka_unit_test(every_output_names_its_filters),
		cmocka_unit_test(idle_waits_take_no_place_among_the_worst),
		cmocka_unit_test(colour_is_only_for_terminals_that_want_it),
		scenario_test(without_symbols_it_reports_by_lock_and_says_how_to_get_them),
		scenario_test(events_that_never_fired_are_a_result),
		scenario_test(capture_of_other_events_gets_the_line_that_would_work),
		cmocka_unit_test(unusable_files_are_named),
		scenario_test(an_option_with_nothing_to_act_on_says_why),
		scenario_test(half_of_an_rt_lock_is_not_taken_for_the_whole),
		cmocka_unit_test(bad_usage_is_refused_in_a_line),
		scenario_test(output_is_replaced_whole_and_is_never_an_input),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
