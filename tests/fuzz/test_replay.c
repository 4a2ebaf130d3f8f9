/* Runs each fuzz target over its seeds, and over the inputs with which it once found a fault. */
#include <glob.h>

#include "tests/fuzz/targets.h"
#include "tests/support/test.h"

/* Returns how many there were. */
static size_t replay(const struct fuzz_target *target, const char *directory)
{
	glob_t found = { 0 };
	size_t count;

	glob(textf("%s/%s/*", directory, target->name), 0, NULL, &found);
	for (count = 0; count < found.gl_pathc; count++) {
		struct bytes file = read_file(found.gl_pathv[count]);
		/* Of the exact size, so that a sanitizer sees a read past the end. */
		uint8_t *bytes = xmemdup(file.items, file.count);

		target->run(bytes, file.count);
		free(bytes);
		bytes_fini(&file);
	}
	globfree(&found);
	return count;
}

static void each_target_survives_its_seeds(UNUSED void **state)
{
	fuzz_write_seeds(testdata("."), "seeds");
	for (const struct fuzz_target *target = fuzz_targets; target->name; target++)
		if (!replay(target, "seeds"))
			fail_with("%s has no seeds", target->name);
}

static void past_findings_stay_fixed(UNUSED void **state)
{
	const char *findings = testdata("../tests/fuzz/findings");
	size_t count = 0;

	for (const struct fuzz_target *target = fuzz_targets; target->name; target++)
		count += replay(target, findings);
	assert_int_equal(count,
			 strtoul(run_shell("find '%s' -mindepth 2 -type f | wc -l", findings)->out,
				 NULL, 10));
}

/* A line with a mistake in it would be refused before it read anything. */
static void each_command_line_reads_the_story(UNUSED void **state)
{
	struct scenario *s = fuzz_story(NULL);
	struct bytes capture = scenario_encode(s);

	for (size_t i = 0; i < fuzz_line_count; i++)
		if (fuzz_command(fuzz_lines[i], capture.items, capture.count) &&
		    strncmp(fuzz_lines[i], "etm", 3) != 0)
			fail_with("`%s` fails", fuzz_lines[i]);
	bytes_fini(&capture);
	scenario_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_target_survives_its_seeds),
		cmocka_unit_test(past_findings_stay_fixed),
		cmocka_unit_test(each_command_line_reads_the_story),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
