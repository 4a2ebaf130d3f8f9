/*
 * Repeats the scan that `plockan record` makes of sysfs, tracefs and procfs, on one thread a CPU.
 *
 *	scan descriptor|absolute COUNT
 */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "analyzer/cli/record/system.h"
#include "formats/base/numbers.h"

struct job {
	directory_opener *open_in;
	uint64_t count;
};

static int open_by_absolute_path(const struct directory *directory, const char *name, int flags)
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s/%s", directory->path, name);

	return length < PATH_MAX ? open(path, flags) : -1;
}

static void *scan_repeatedly(void *argument)
{
	const struct job *job = argument;
	struct mounts mounts = mounts_from_environment();
	struct system system;

	for (uint64_t i = 0; i < job->count; i++) {
		system_scan(&system, &mounts, job->open_in);
		system_fini(&system);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	VEC(pthread_t) threads = { 0 };
	struct job job = { 0 };

	if (argc == 3 && !strcmp(argv[1], "descriptor"))
		job.open_in = open_from_descriptor;
	if (argc == 3 && !strcmp(argv[1], "absolute"))
		job.open_in = open_by_absolute_path;
	if (!job.open_in || !parse_unsigned(argv[2], 10, &job.count)) {
		fputs("usage: scan descriptor|absolute COUNT\n", stderr);
		return 2;
	}
	for (long i = 0; i < MAX(cpus, 1); i++)
		if (pthread_create(vec_add(&threads), NULL, scan_repeatedly, &job))
			out_of_memory();
	vec_each(thread, &threads)
		pthread_join(*thread, NULL);
	vec_fini(&threads);
	return 0;
}
