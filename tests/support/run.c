/* Runs commands and keeps what they wrote. */
#include "tests/support/test.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CPU_SECONDS 60

struct kept_run {
	struct run run; /* first, so that one leads to the other */
	char *command, *out, *err;
	json_t *json;
};

/* The place of the oldest run, emptied. */
static struct kept_run *next_run(void)
{
	static struct kept_run runs[RUNS_KEPT + 1];
	static size_t count;
	struct kept_run *kept = &runs[count++ % ARRAY_SIZE(runs)];

	free(kept->command);
	free(kept->out);
	free(kept->err);
	json_decref(kept->json);
	return memset(kept, 0, sizeof(*kept));
}

/* Closes the file. */
static char *contents_of(FILE *file, size_t *size)
{
	char *text;

	fseek(file, 0, SEEK_END);
	*size = ftell(file);
	rewind(file);
	text = xcalloc(*size + 1, 1);
	if (fread(text, 1, *size, file) != *size)
		give_up("cannot read a command's output back");
	fclose(file);
	return text;
}

static _Noreturn void become(const char *command, FILE *out, FILE *err)
{
	setrlimit(RLIMIT_CPU, &(struct rlimit){ CPU_SECONDS, CPU_SECONDS });
	signal(SIGPIPE, SIG_DFL);
	dup2(fileno(out), STDOUT_FILENO);
	dup2(fileno(err), STDERR_FILENO);
	execl("/bin/sh", "sh", "-c", command, (char *)NULL);
	_exit(127);
}

__attribute__((format(printf, 2, 0))) static const struct run *
run_between(const char *before, const char *format, va_list args, const char *after)
{
	struct kept_run *kept = next_run();
	char *middle = xvasprintf(format, args);
	FILE *out = tmpfile(), *err = tmpfile();
	size_t err_size;
	pid_t child;
	int status;

	kept->run.command = kept->command = xasprintf("%s%s%s", before, middle, after);
	free(middle);
	child = out && err ? fork() : -1;
	if (!child)
		become(kept->command, out, err);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		give_up("%s: %s", kept->command, strerror(errno));
	kept->run.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	kept->run.out = kept->out = contents_of(out, &kept->run.out_size);
	kept->run.err = kept->err = contents_of(err, &err_size);
	return &kept->run;
}

#define PROGRAM "\"$PLOCKAN\" "

/* Sets `run` from the calling function's own format and arguments. */
#define RUN_FORMAT(run, before, after)                                                             \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		(run) = run_between(before, format, args, after);                                  \
		va_end(args);                                                                      \
	} while (0)

const struct run *run_shell(const char *format, ...)
{
	const struct run *run;

	RUN_FORMAT(run, "", "");
	return run;
}

const struct run *run_plockan(const char *format, ...)
{
	const struct run *run;

	RUN_FORMAT(run, PROGRAM, "");
	return run;
}

const char *plockan_text(const char *format, ...)
{
	const struct run *run;

	RUN_FORMAT(run, PROGRAM, "");
	assert_status(run, 0);
	return run->out;
}

json_t *plockan_json(const char *format, ...)
{
	const struct run *run;

	RUN_FORMAT(run, PROGRAM, " --format json");
	assert_status(run, 0);
	return json_of(run);
}

json_t *json_of(const struct run *run)
{
	struct kept_run *kept = (struct kept_run *)run;
	json_error_t error = { 0 };

	if (!kept->json)
		kept->json = json_loadb(run->out, run->out_size,
					JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
	if (!kept->json)
		fail_with("%s: line %d is not JSON: %s\n%.2000s", run->command, error.line,
			  error.text, run->out);
	return kept->json;
}

void assert_status(const struct run *run, int status)
{
	if (run->status != status)
		fail_with("%s: status %d, not %d\n%.4000s", run->command, run->status, status,
			  run->err);
}

void assert_refused(const struct run *run, const char *part)
{
	const char *newline = strchr(run->err, '\n');

	assert_status(run, 2);
	assert_contains(run->err, part);
	if (run->out_size || !newline || newline[1])
		fail_with("%s: expected one line of error and no output\n%.2000s%.2000s",
			  run->command, run->err, run->out);
}
