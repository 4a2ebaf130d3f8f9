#include "analyzer/cli/record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/alloc.h"

static bool is_program(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK);
}

bool program_exists(const char *name)
{
	const char *path = getenv("PATH");
	bool found = false;

	if (strchr(name, '/'))
		return is_program(name);
	for (path = path ? path : "/bin:/usr/bin"; !found; path++) {
		int length = (int)strcspn(path, ":");
		char *candidate = xasprintf("%.*s%s%s", length, path, length ? "/" : "", name);

		found = is_program(candidate);
		free(candidate);
		path += length;
		if (!*path)
			break;
	}
	return found;
}

/* Returns 0 or an errno. The child gets `mask`, and none of plockan's own way with SIGPIPE. */
static int spawn(char *const *argv, bool silent, const sigset_t *mask, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t defaults;
	int failure;

	sigemptyset(&defaults);
	sigaddset(&defaults, SIGPIPE);
	sigaddset(&defaults, SIGXFSZ);
	if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&actions))
		out_of_memory();
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	if (silent) {
		posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
		posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	}
	failure = posix_spawnp(child, argv[0], &actions, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return failure;
}

/*
 * Returns 0 or an errno. A signal from the terminal has reached the child already. perf finishes
 * its file on SIGINT and SIGTERM only, so a hang-up is passed on as the second.
 */
static int wait_passing_signals(pid_t child, const sigset_t *signals, const struct chore *chore,
				int *status)
{
	for (;;) {
		pid_t ended = waitpid(child, status, WNOHANG);
		siginfo_t info;

		if (ended)
			return ended < 0 ? errno : 0;

		uint64_t ns = chore ? chore->look(chore->context, child) : 0;
		struct timespec pause = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };

		if (sigtimedwait(signals, &info, chore ? &pause : NULL) < 0 ||
		    info.si_signo == SIGCHLD)
			continue;
		if (info.si_code != SI_KERNEL)
			kill(child, info.si_signo == SIGINT ? SIGINT : SIGTERM);
	}
}

/* A signal that is ignored, as under nohup, stays so. */
static void add_unless_ignored(sigset_t *signals, int number)
{
	struct sigaction action;

	if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_IGN)
		sigaddset(signals, number);
}

int child_run(char *const *argv, bool silent, const struct chore *chore, int *status,
	      struct error *err)
{
	const struct timespec at_once = { 0 };
	sigset_t signals, before;
	pid_t child;
	int failure;

	signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT); /* a shell's background job ignores it, but perf does not */
	sigaddset(&signals, SIGTERM);
	add_unless_ignored(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, &before);
	failure = spawn(argv, silent, &before, &child);
	if (!failure)
		failure = wait_passing_signals(child, &signals, chore, status);
	while (sigtimedwait(&signals, NULL, &at_once) > 0)
		; /* those that ended the child have done their work */
	sigprocmask(SIG_SETMASK, &before, NULL);
	return failure ? error_system(err, failure, "cannot run %s", argv[0]) : 0;
}
