/*
 * measure COMMAND...
 *
 * Runs a command several times, and prints the seconds of its quickest run, that run's CPU
 * seconds, and the greatest peak resident memory of any, in kB. The command's output is dropped,
 * and its errors are ours. Exits with 1 if it fails.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "formats/base/util.h"

/* A quick command is run more often, since it is the more easily disturbed. */
#define RUNS_LEAST 3
#define RUNS_MOST 20
#define ENOUGH_SECONDS 2

struct cost {
	double seconds, cpu_seconds;
	long peak_kb;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static double seconds_of(struct timeval time)
{
	return time.tv_sec + time.tv_usec / 1e6;
}

static bool run(char **command, struct cost *cost)
{
	double start = now();
	pid_t child = fork();
	struct rusage usage;
	int status;

	if (!child) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execvp(command[0], command);
		perror(command[0]);
		_exit(127);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		return false;
	cost->seconds = now() - start;
	cost->cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
	cost->peak_kb = usage.ru_maxrss;
	return !status;
}

int main(int argc, char **argv)
{
	struct cost best = { 0 }, cost;
	double spent = 0;
	long peak_kb = 0;

	if (argc < 2) {
		fputs("usage: measure COMMAND...\n", stderr);
		return 2;
	}
	for (int i = 0; i < RUNS_LEAST || (i < RUNS_MOST && spent < ENOUGH_SECONDS); i++) {
		if (!run(argv + 1, &cost))
			return 1;
		if (!i || cost.seconds < best.seconds)
			best = cost;
		peak_kb = MAX(peak_kb, cost.peak_kb);
		spent += cost.seconds;
	}
	printf("%f %f %ld\n", best.seconds, best.cpu_seconds, peak_kb);
	return 0;
}
