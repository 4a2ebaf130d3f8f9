/* Whatever a capture calls things, and wherever the output goes, the output does no harm. */
#include <unistd.h>

#include "tests/support/scenario.h"
#include "tests/support/test.h"

/* A formula, a cursor movement, quotes, a new line, CSI as UTF-8, a right-to-left mark, junk. */
#define HOSTILE                                                                                    \
	"=1\033[2J\",\n\xc2\x9b\xe2\x80\xae\xff" /* NOLINT(misc-misleading-bidirectional)          \
						  */

/* A name in kallsyms, or a word of a command line, cannot hold white space. */
#define HOSTILE_WORD "@f\033[2J\",\xc2\x9b\xff"

static const char *const text_commands[] = {
	"report",
	"report --by lock,caller,thread,process,cgroup",
	"report --by class,stack -v",
	"info -v",
	"context",
	"dump -v",
	"show 1",
	"report --worst 3",
	"report --at 0.000000150",
};

/* These have no JSON form. */
static const char *const other_commands[] = {
	"report --format folded",
	"contention -v -i",
	"contention -t -i",
	"contention -l -x , -i",
};

static const char *save_hostile_story(struct scenario *s)
{
	s->hostname = s->os_release = s->arch = HOSTILE;
	s->command_line = "perf " HOSTILE_WORD;
	declare_pmu(s, 9, HOSTILE);
	declare_event(s, HOSTILE, 9, 0);
	emit_comm(s, 0, HOSTILE);
	emit_cgroup(s, 0, 7, HOSTILE);
	emit_mmap(s, 0, (struct scenario_map){ 0x1000, 0x1000, .path = HOSTILE, .build_id = "ab" });
	in_cgroup(s, 7);
	in_stack(s, "__mutex_lock " HOSTILE_WORD " | 0x1010");
	switch_to(s, 50, 100, 100);
	emit_wait(s, 100, 200, kernel_object(s, "+" HOSTILE_WORD, 32), F_MUTEX);
	emit_sched_waking(s, 300, 101, HOSTILE);
	emit_sample(s, 400, HOSTILE);
	switch_to(s, 500, 0, 0);
	return scenario_save(s);
}

/* Every byte of those names that is not plain ASCII is one that must be escaped. */
static void assert_harmless(const struct run *run)
{
	const char *streams[] = { run->out, run->err };

	assert_int_equal(strlen(run->out), run->out_size);
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
		for (const char *at = streams[i]; *at; at++)
			if (*at != '\n' && *at != '\t' && (*at < ' ' || *at > '~'))
				fail_with("%s: byte 0x%02x is in the output", run->command,
					  (unsigned char)*at);
}

static void assert_shown_escaped(const struct run *run)
{
	assert_status(run, 0);
	assert_harmless(run);
	assert_contains(run->out, "\\x1b[2J");
}

static void names_cannot_move_the_cursor(void **state)
{
	const char *path = save_hostile_story(*state);

	for (size_t i = 0; i < ARRAY_SIZE(text_commands); i++)
		assert_shown_escaped(run_plockan("%s %s", text_commands[i], path));
	for (size_t i = 0; i < ARRAY_SIZE(other_commands); i++)
		assert_shown_escaped(run_plockan("%s %s", other_commands[i], path));
	assert_shown_escaped(run_plockan("diff --by caller %s %s", path, scenario_save(*state)));
}

static void names_cannot_break_json(void **state)
{
	const char *path = save_hostile_story(*state);
	json_t *report = plockan_json("report --by thread %s", path);

	for (size_t i = 0; i < ARRAY_SIZE(text_commands); i++) {
		const struct run *run = run_plockan("%s --format json %s", text_commands[i], path);

		assert_status(run, 0);
		assert_harmless(run);
		assert_int_equal(int_at(json_of(run), "schema"), 1);
	}
	assert_int_equal(strncmp(text_at(report, "rows[0].comm"), HOSTILE, strlen(HOSTILE) - 1), 0);
}

/* Returns the number of cells on a line, and steps over it. */
static size_t check_csv_line(const char **text)
{
	const char *at = *text;
	size_t cells = 0;

	do {
		bool quoted = *at == '"';

		if (at[quoted] && strchr("=+-@", at[quoted]))
			fail_with("a cell starts a formula: %.40s", at);
		for (quoted = false; *at && (quoted || !strchr(",\n", *at)); at++)
			quoted ^= *at == '"';
		cells++;
	} while (*at && *at++ == ',');
	*text = at;
	return cells;
}

static void names_cannot_start_a_formula(void **state)
{
	const struct run *run =
		run_plockan("report --by lock,caller,thread,process,cgroup --format csv %s",
			    save_hostile_story(*state));
	const char *text = run->out;
	size_t columns = check_csv_line(&text);

	assert_status(run, 0);
	assert_harmless(run);
	assert_contains(text, "'=1");
	assert_int_equal(check_csv_line(&text), columns);
	assert_string_equal(text, "");
}

static void a_file_name_in_an_error_is_escaped(UNUSED void **state)
{
	const struct run *run = run_plockan("report '%s'", HOSTILE);

	assert_refused(run, "=1\\x1b[2J");
	assert_harmless(run);
}

static void kallsyms_is_read_alike_however_it_was_saved(void **state)
{
	struct scenario *s = *state;
	const char *path, *expected;

	in_stack(s, "__mutex_lock pipe_write");
	emit_wait(s, 100, 200, kernel_object(s, "big_lock", 32), F_MUTEX);
	path = scenario_save(s);
	expected = plockan_text("report --by lock,caller --format csv %s", path);
	assert_contains(expected, "big_lock");
	assert_status(run_shell("awk 'BEGIN { printf \"\\357\\273\\277\" } "
				"{ $1 = toupper($1); printf \"%%s\\r\\n\\r\\n\", $0 }' "
				"\"$(dirname %s)/kallsyms\" >saved",
				path),
		      0);
	assert_string_equal(
		plockan_text("report --by lock,caller --format csv --kallsyms saved %s", path),
		expected);
}

/* With SIGPIPE as a shell leaves it, and ignored as some parents leave it. */
static void a_closed_pipe_ends_output_quietly(UNUSED void **state)
{
	static const char *const parents[] = { ":", "trap '' PIPE" };

	for (size_t i = 0; i < ARRAY_SIZE(parents); i++) {
		const struct run *run =
			run_shell("%s; { \"$PLOCKAN\" dump %s; echo $? >status; } | head -n 1; "
				  "exit \"$(cat status)\"",
				  parents[i], testdata("x86-6.1/mmap.data"));

		assert_status(run, 0);
		assert_string_equal(run->err, "");
		assert_contains(run->out, "TIME_CONV");
	}
}

static void a_full_disk_is_an_error(void **state)
{
	const char *path = save_hostile_story(*state);

	if (access("/dev/full", W_OK))
		skip_because("there is no /dev/full");
	for (size_t i = 0; i < ARRAY_SIZE(text_commands); i++)
		assert_refused(run_plockan("%s -q %s >/dev/full", text_commands[i], path),
			       "No space left on device");
}

/* A limit on the size of files stands in for a disk that fills half way. */
static void a_failed_write_leaves_the_old_file(void **state)
{
	const char *path = save_hostile_story(*state);

	assert_status(run_shell("mkdir results && echo old >results/out"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(text_commands); i++) {
		assert_refused(run_shell("ulimit -f 1; \"$PLOCKAN\" %s -q --format json "
					 "--output results/out %s",
					 text_commands[i], path),
			       "results/out");
		assert_string_equal(run_shell("ls -A results; cat results/out")->out, "out\nold\n");
	}
}

static void an_input_is_never_replaced(void **state)
{
	const char *path = save_hostile_story(*state);

	for (size_t i = 0; i < ARRAY_SIZE(text_commands); i++)
		assert_refused(run_plockan("%s -q %s --output %s", text_commands[i], path, path),
			       "is an input");
	assert_refused(run_plockan("info -q %s --output \"$(dirname %s)/kallsyms\"", path, path),
		       "is an input");
	assert_int_equal(int_at(plockan_json("report %s", path), "waits.completed"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(names_cannot_move_the_cursor),
		scenario_test(names_cannot_break_json),
		scenario_test(names_cannot_start_a_formula),
		cmocka_unit_test(a_file_name_in_an_error_is_escaped),
		scenario_test(kallsyms_is_read_alike_however_it_was_saved),
		cmocka_unit_test(a_closed_pipe_ends_output_quietly),
		scenario_test(a_full_disk_is_an_error),
		scenario_test(a_failed_write_leaves_the_old_file),
		scenario_test(an_input_is_never_replaced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
