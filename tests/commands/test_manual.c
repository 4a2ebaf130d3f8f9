/* Holds the man pages and --help to the option tables, and runs the examples of the documents. */
#include <glob.h>
#include <unistd.h>

#include "analyzer/cli/command.h"
#include "analyzer/cli/registry.h"
#include "config.h"
#include "formats/base/lines.h"
#include "tests/support/test.h"

/* The flags that head the items of a page's option lists, each between spaces: " -v --stacks ". */
static const char *flags_of_page(const char *page)
{
	struct bytes file = read_file(source_path(textf("man/%s.1", page))), flags = { 0 };
	struct lines lines;

	lines_init(&lines, (char *)file.items, file.count);
	for (char *line; (line = lines_next(&lines, NULL));) {
		const char *before = "";

		if (strncmp(line, ".It Fl ", strlen(".It Fl ")) != 0)
			continue;
		for (const char *word; (word = strsep(&line, " ")); before = word)
			if (!strcmp(before, "Fl"))
				bytes_printf(&flags, " -%s ", word + (*word == '\\'));
	}
	bytes_u8(&flags, 0);

	const char *kept = textf("%s", flags.items);

	bytes_fini(&file);
	bytes_fini(&flags);
	return kept;
}

static const char *flags_of_command(const struct command *command)
{
	const char *flags = "";

	for (const struct option_group *group = command->groups; group->options; group++) {
		for (const struct cli_option *option = group->options; option->name; option++) {
			const char *name = textf(" --%s ", option->name);
			const char *letter = option->letter ? textf(" -%c ", option->letter) : "";

			if (strstr(flags, name) || (*letter && strstr(flags, letter)))
				fail_with("%s has%s%stwice", command->name, letter, name);
			flags = textf("%s%s%s", flags, letter, name);
		}
	}
	return flags;
}

static void assert_all_within(const char *flags, const char *others, const char *complaint)
{
	for (size_t length; *(flags += strspn(flags, " ")); flags += length) {
		length = strcspn(flags, " ");
		if (!strstr(others, textf(" %.*s ", (int)length, flags)))
			fail_with("%s %.*s", complaint, (int)length, flags);
	}
}

static void pages_and_tables_have_the_same_options(UNUSED void **state)
{
	const char *shared = flags_of_page("plockan"), *of_any_command = "";

	for (size_t i = 0; i < command_count; i++) {
		const char *name = commands[i]->name, *table = flags_of_command(commands[i]);
		const char *page = flags_of_page(textf("plockan-%s", name));

		assert_all_within(table, textf("%s%s", page, shared),
				  textf("the manual of %s lacks", name));
		assert_all_within(page, table, textf("the manual of %s makes up", name));
		of_any_command = textf("%s%s", of_any_command, table);
	}
	assert_all_within(shared, of_any_command, "plockan(1) makes up");
}

/* An example is parsed, but not run: its files are the user's. */
static void help_has_examples_that_parse(UNUSED void **state)
{
	for (size_t i = 0; i < command_count; i++) {
		const struct command *command = commands[i];
		const char *help = plockan_text("%s --help", command->name);

		assert_contains(plockan_text("--help"), textf("\n  %s ", command->name));
		assert_non_null(command->examples->arguments);
		for (const struct example *e = command->examples; e->arguments; e++) {
			const char *end = strstr(e->arguments, " -- ");
			size_t length =
				end ? (size_t)(end - e->arguments) : strcspn(e->arguments, "|<>");

			assert_contains(help, e->arguments);
			assert_contains(plockan_text("%.*s --help", (int)length, e->arguments),
					"usage: ");
		}
	}
}

static bool needs_missing_library(const char *command)
{
	return (!HAVE_SQLITE && strstr(command, ".db ")) ||
	       (!HAVE_ZLIB && strstr(command, "--compress"));
}

/* Those that name testdata/. Status 1 is a regression, which an example may be there to show. */
static size_t run_examples(const char *path, size_t *left_out)
{
	struct bytes file = read_file(path);
	struct lines lines;
	size_t count = 0;

	lines_init(&lines, (char *)file.items, file.count);
	for (const char *line; (line = lines_next(&lines, NULL));) {
		line += strncmp(line, ".Dl ", 4) ? 0 : 4;
		line += strspn(line, "$ ./");
		if (strncmp(line, "plockan ", strlen("plockan ")) != 0)
			continue;

		const char *command = line;

		for (size_t length;
		     (length = strlen(command)) > 2 && !strcmp(command + length - 2, "\\e");)
			command =
				textf("%.*s%s", (int)length - 2, command, lines_next(&lines, NULL));
		if (!strstr(command, "testdata/"))
			continue;
		if (needs_missing_library(command)) {
			++*left_out;
			continue;
		}

		const struct run *run =
			run_shell("plockan() { \"$PLOCKAN\" \"$@\"; }; %s", command);

		if (run->status > (strstr(command, "--check") ? 1 : 0))
			fail_with("%s: `%s` gives %d: %s", path, command, run->status, run->err);
		count++;
	}
	bytes_fini(&file);
	return count;
}

static void examples_in_the_documents_run(UNUSED void **state)
{
	glob_t pages;
	size_t count = 0, left_out = 0;

	assert_int_equal(symlink(source_path("testdata"), "testdata"), 0);
	assert_int_equal(glob(source_path("man/*.[157]"), 0, NULL, &pages), 0);
	for (size_t i = 0; i < pages.gl_pathc; i++)
		count += run_examples(pages.gl_pathv[i], &left_out);
	globfree(&pages);
	assert_true(count >= 20);
	assert_true(run_examples(source_path("README.md"), &left_out) >= 3);
	if (left_out)
		skip_because("the examples that need SQLite or zlib were not run");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pages_and_tables_have_the_same_options),
		cmocka_unit_test(help_has_examples_that_parse),
		cmocka_unit_test(examples_in_the_documents_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
