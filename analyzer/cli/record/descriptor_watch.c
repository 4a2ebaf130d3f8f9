#include "analyzer/cli/record/descriptor_watch.h"

#include <dirent.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "formats/output/out.h"

/* It looks this often, unless that would take more than one part in REST_RATIO of a CPU. */
#define PAUSE_NS (200 * NS_PER_MS)
#define REST_RATIO 100

/* Bounds the memory. What is opened after this many has no path. */
#define SPANS_MAX 1000000

struct watched_descriptor {
	struct watched_key {
		int32_t pid, descriptor;
	} key;
	const char *path;
	uint64_t first_ns, last_ns, round;
};

struct pids {
	TABLE(struct listed_pid { int32_t key; }) all;
};

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void note(struct descriptor_watch *watch, struct watched_key key, const char *target,
		 size_t length)
{
	if (watch->latest.count + watch->earlier.count >= SPANS_MAX || memchr(target, '\n', length))
		return;

	const char *path = intern_text(&watch->paths, target, length);
	struct watched_descriptor *span = table_get(&watch->latest, &key);

	if (span->path != path || span->round + 1 != watch->round) {
		if (span->path)
			vec_push(&watch->earlier, *span);
		*span = (struct watched_descriptor){ .key = key,
						     .path = path,
						     .first_ns = read_clock(CLOCK_MONOTONIC) };
	}
	span->last_ns = span->round ? read_clock(CLOCK_MONOTONIC) : span->first_ns;
	span->round = watch->round;
}

static void look_at_process(struct descriptor_watch *watch, int32_t pid)
{
	char *name = xasprintf("/proc/%d/fd", pid), target[PATH_MAX];
	DIR *directory = opendir(name);

	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		ssize_t length =
			readlinkat(dirfd(directory), entry->d_name, target, sizeof(target));

		if (length > 0)
			note(watch,
			     (struct watched_key){ pid, (int32_t)strtol(entry->d_name, NULL, 10) },
			     target, length);
	}
	if (directory)
		closedir(directory);
	free(name);
}

/* Takes numbers between single characters of any other kind. */
static void add_pids(struct pids *pids, const char *text)
{
	for (char *end; text && *text; text = end + (*end != 0)) {
		int32_t pid = (int32_t)strtol(text, &end, 10);

		if (pid > 0)
			(void)table_get(&pids->all, &pid);
	}
}

/* A process's parent is the second field after its name, which ends at the last parenthesis. */
static int32_t parent_of(const char *stat_path)
{
	FILE *file = fopen(stat_path, "re");
	char line[512];
	const char *end = file && fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL;

	if (file)
		fclose(file);
	return end && strlen(end) > strlen(") S ") ? (int32_t)strtol(end + strlen(") S "), NULL, 10)
						   : 0;
}

/* One that was watched stays so, since a server may leave its parent. */
static void add_descendants(const struct descriptor_watch *watch, struct pids *pids)
{
	glob_t found;

	vec_each(span, &watch->latest)
		if (span->round + 1 == watch->round)
			(void)table_get(&pids->all, &span->key.pid);
	if (glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int32_t pid = (int32_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);

		if (watch->whole_machine || table_find(&pids->all, &pid) ||
		    table_find(&pids->all, &(int32_t){ parent_of(found.gl_pathv[i]) }))
			(void)table_get(&pids->all, &pid);
	}
	globfree(&found);
}

uint64_t descriptor_watch_look(void *state, pid_t perf)
{
	struct descriptor_watch *watch = state;
	uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
	struct pids pids = { 0 };

	watch->round++;
	(void)table_get(&pids.all, &perf);
	add_pids(&pids, watch->pids);
	add_descendants(watch, &pids);
	vec_each(pid, &pids.all)
		if (pid->key != perf)
			look_at_process(watch, pid->key);
	table_fini(&pids.all);
	return MAX(PAUSE_NS, (read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns) * REST_RATIO);
}

struct loaded_file descriptor_watch_end(struct descriptor_watch *watch)
{
	struct out *out = out_open_memory();
	struct loaded_file file;

	vec_each(span, &watch->latest)
		vec_push(&watch->earlier, *span);
	vec_each(span, &watch->earlier)
		out_printf(out, "%d %d %" PRIu64 " %" PRIu64 " %s\n", span->key.pid,
			   span->key.descriptor, span->first_ns, span->last_ns, span->path);
	file.bytes = out_take(out, &file.size);
	table_fini(&watch->latest);
	vec_fini(&watch->earlier);
	interner_fini(&watch->paths);
	return file;
}
