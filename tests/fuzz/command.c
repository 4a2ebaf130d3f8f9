/* Runs commands in this process, in a scratch directory. */
#include "analyzer/cli/command.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/targets.h"

#define WORDS_MAX 32

static char *scratch;

static void remove_scratch(void)
{
	remove_tree(scratch);
	free(scratch);
}

/* Leaves us in it. */
static void make_scratch(void)
{
	struct scenario *s = fuzz_story(NULL);
	char name[] = "fuzz-XXXXXX";

	REQUIRE(mkdtemp(name) && !chdir(name) && !mkdir("empty", 0777));
	scratch = getcwd(NULL, 0);
	atexit(remove_scratch);
	scenario_save_as(s, ".", "story");
	scenario_free(s);
}

static int run_line(const char *line)
{
	char *text = xasprintf("%s --quiet --jobs 1", line), *words[WORDS_MAX + 1] = { 0 }, *rest;
	struct error err = { 0 };
	size_t count = 0;
	int status;

	for (char *word = strtok_r(text, " ", &rest); word && count < WORDS_MAX;
	     word = strtok_r(NULL, " ", &rest))
		words[count++] = word;
	REQUIRE(words[0] && command_find(words[0]));
	status = command_run(command_find(words[0]), words + 1, &err);
	REQUIRE(status >= 0 || err.message[0]);
	free(text);
	return status;
}

int fuzz_command(const char *line, const void *bytes, size_t size)
{
	int home = open(".", O_RDONLY), output = dup(STDOUT_FILENO);
	int nowhere = open("/dev/null", O_WRONLY), status;

	REQUIRE(home >= 0 && output >= 0 && nowhere >= 0);
	if (!scratch)
		make_scratch();
	REQUIRE(!chdir(scratch));
	/* Some file systems flush a file that is truncated and written again. */
	unlink("input");
	write_file("input", bytes, size);
	fflush(stdout);
	dup2(nowhere, STDOUT_FILENO);
	status = run_line(line);
	dup2(output, STDOUT_FILENO);
	REQUIRE(!fchdir(home));
	close(nowhere);
	close(output);
	close(home);
	return status;
}

struct bytes fuzz_output(void)
{
	char *path = xasprintf("%s/output", scratch);
	struct bytes output = read_file(path);

	remove_tree(path);
	free(path);
	return output;
}
