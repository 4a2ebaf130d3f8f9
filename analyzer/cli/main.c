#include <signal.h>

#include "analyzer/cli/command.h"
#include "config.h"

static void do_nothing(UNUSED int signal_number)
{
}

/*
 * A closed pipe or a file size limit then shows as a failed write. A handler, unlike SIG_IGN, is
 * not passed on to the programs that `record` starts.
 */
static void survive_failed_writes(void)
{
	struct sigaction action = { .sa_handler = do_nothing, .sa_flags = SA_RESTART };

	sigaction(SIGPIPE, &action, NULL);
	sigaction(SIGXFSZ, &action, NULL);
}

static bool is_one_of(const char *word, const char *a, const char *b, const char *c)
{
	return !strcmp(word, a) || !strcmp(word, b) || !strcmp(word, c);
}

static int refuse_command(const char *name, struct error *err)
{
	return error_set(err, "'%s' is not a command; see plockan --help", name);
}

static int describe_program(bool version, const char *topic, struct error *err)
{
	const struct command *command = topic ? command_find(topic) : NULL;

	if (topic && !command)
		return refuse_command(topic, err);

	struct out *out = out_open(NULL, err);

	if (version)
		out_text(out, "plockan " PLOCKAN_VERSION "\n");
	else if (command)
		command_help(command, out);
	else
		command_overview(out);
	return out_close(out, err);
}

static int dispatch(char **argv, struct error *err)
{
	if (!argv[0])
		return error_set(err,
				 "no command; try `plockan report perf.data`, or plockan --help");
	if (is_one_of(argv[0], "--help", "-h", "help"))
		return describe_program(false, argv[1], err);
	if (is_one_of(argv[0], "--version", "-V", "version"))
		return describe_program(true, NULL, err);

	const struct command *command = command_find(argv[0]);

	return command ? command_run(command, argv + 1, err) : refuse_command(argv[0], err);
}

int main(int argc, char **argv)
{
	struct error err = { 0 };

	alloc_init();
	survive_failed_writes();

	int status = dispatch(argc ? argv + 1 : argv, &err);

	if (status >= 0)
		return status;
	print_failure(&err);
	return EXIT_UNUSABLE;
}
