#include "analyzer/cli/record/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define CAP_SYS_ADMIN_BIT (UINT64_C(1) << 21)
#define CAP_PERFMON_BIT (UINT64_C(1) << 38)

/* Enough for the part that matters of each file read here. */
#define TEXT_MAX 8192

const char *tracepoint_name(enum tracepoint tracepoint)
{
	static const char *const names[TRACEPOINT_COUNT] = {
		"lock:contention_begin",
		"lock:contention_end",
		"lock:contended_release",
		"lock:lock_acquire",
		"lock:lock_contended",
		"lock:lock_acquired",
		"lock:lock_release",
		"sched:sched_waking",
		"syscalls:sys_enter_futex",
		"syscalls:sys_exit_futex",
		"syscalls:sys_enter_futex_wait",
		"syscalls:sys_exit_futex_wait",
		"syscalls:sys_enter_futex_waitv",
		"syscalls:sys_exit_futex_waitv",
		"syscalls:sys_enter_futex_wake",
		"syscalls:sys_enter_restart_syscall",
		"syscalls:sys_exit_restart_syscall",
	};

	return names[tracepoint];
}

static const char *variable_or(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

struct mounts mounts_from_environment(void)
{
	return (struct mounts){ .sysfs = variable_or("SYSFS_PATH", "/sys"),
				.procfs = variable_or("PROC_PATH", "/proc"),
				.tracefs = variable_or("TRACEFS_PATH", NULL) };
}

int open_from_descriptor(const struct directory *directory, const char *name, int flags)
{
	return openat(directory->fd, name, flags);
}

/* Sets errno if it fails. */
static struct directory open_root(const char *path)
{
	char *copy = xstrdup(path);

	return (struct directory){ open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), copy };
}

static struct directory open_below(directory_opener *open_in, const struct directory *parent,
				   const char *name)
{
	char *path = xasprintf("%s/%s", parent->path, name);

	errno = ENOENT;
	return (struct directory){
		parent->fd < 0 ? -1 : open_in(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC), path
	};
}

static void close_directory(struct directory *directory)
{
	if (directory->fd >= 0)
		close(directory->fd);
	free(directory->path);
}

/* Reads the start of a file as a string. Returns 0, or an errno with the string empty. */
static int read_text(directory_opener *open_in, const struct directory *directory, const char *name,
		     char text[TEXT_MAX])
{
	int fd, failure;
	ssize_t size;

	*text = '\0';
	if (directory->fd < 0)
		return ENOENT;
	fd = open_in(directory, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return errno;
	size = read(fd, text, TEXT_MAX - 1);
	failure = size < 0 ? errno : 0;
	text[MAX(size, 0)] = '\0';
	close(fd);
	return failure;
}

/* Before Linux 4.1 tracefs was part of debugfs, where it can still appear. */
static struct directory open_events(struct system *system, directory_opener *open_in,
				    const struct directory *sysfs, const char *tracefs)
{
	static const char *const places[] = { "kernel/tracing", "kernel/debug/tracing" };

	for (size_t i = 0; i < (tracefs ? 1 : ARRAY_SIZE(places)); i++) {
		struct directory root =
			tracefs ? open_root(tracefs) : open_below(open_in, sysfs, places[i]);
		int failure = root.fd < 0 ? errno : 0;
		struct directory events = open_below(open_in, &root, "events");

		if (events.fd < 0 && !failure)
			failure = errno;
		if (!i || !failure) {
			free(system->tracefs);
			system->tracefs = xstrdup(root.path);
			system->tracefs_errno = failure;
		}
		close_directory(&root);
		if (!failure)
			return events;
		close_directory(&events);
	}
	return (struct directory){ .fd = -1 };
}

static void scan_tracepoints(struct system *system, directory_opener *open_in,
			     const struct directory *events)
{
	for (enum tracepoint each = 0; each < TRACEPOINT_COUNT; each++) {
		const char *name = tracepoint_name(each);
		int group_length = (int)strcspn(name, ":"), failure;
		char path[128], text[TEXT_MAX];

		snprintf(path, sizeof(path), "%.*s/%s/id", group_length, name,
			 name + group_length + 1);
		failure = read_text(open_in, events, path, text);
		system->has[each] = !failure;
		if (failure == EACCES || failure == EPERM)
			system->tracefs_errno = failure;
	}
}

static DIR *open_listing(directory_opener *open_in, const struct directory *parent,
			 const char *name)
{
	int fd = open_in(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (fd >= 0 && !listing)
		close(fd);
	return listing;
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* Only ETMv3 and PTM have the register ETMCCER. */
static void scan_trace_unit(struct system *system, directory_opener *open_in,
			    const struct directory *pmu, const char *cpu)
{
	char *path = xasprintf("%s/mgmt/etmccer", cpu), text[TEXT_MAX];

	system->etm_cpus++;
	system->has_etm3 |= !read_text(open_in, pmu, path, text);
	free(path);
}

/* The PMU has a link cpuN for each CPU with a trace unit, and a file for each sink. */
static void scan_coresight(struct system *system, directory_opener *open_in,
			   const struct directory *pmu)
{
	const struct dirent *entry;
	char text[TEXT_MAX];
	DIR *listing;

	system->has_etm = !read_text(open_in, pmu, "type", text);
	if (!system->has_etm)
		return;
	if ((listing = open_listing(open_in, pmu, "."))) {
		while ((entry = readdir(listing)))
			if (!strncmp(entry->d_name, "cpu", 3) &&
			    strspn(entry->d_name + 3, "0123456789"))
				scan_trace_unit(system, open_in, pmu, entry->d_name);
		closedir(listing);
	}
	if ((listing = open_listing(open_in, pmu, "sinks"))) {
		while ((entry = readdir(listing)))
			if (entry->d_name[0] != '.')
				vec_push(&system->sinks, xstrdup(entry->d_name));
		closedir(listing);
	}
	vec_sort(&system->sinks, compare_names);
}

static long read_number(directory_opener *open_in, const struct directory *directory,
			const char *name, long otherwise)
{
	char text[TEXT_MAX], *end;
	long number;

	read_text(open_in, directory, name, text);
	number = strtol(text, &end, 10);
	return end > text ? number : otherwise;
}

static void scan_limits(struct system *system, directory_opener *open_in,
			const struct directory *procfs)
{
	static const char capabilities[] = "\nCapEff:";
	char text[TEXT_MAX];
	const char *line;

	system->paranoid = read_number(open_in, procfs, "sys/kernel/perf_event_paranoid", 2);
	system->max_stack = read_number(open_in, procfs, "sys/kernel/perf_event_max_stack", 127);

	read_text(open_in, procfs, "self/status", text);
	if ((line = strstr(text, capabilities)))
		system->is_privileged = strtoull(line + strlen(capabilities), NULL, 16) &
					(CAP_SYS_ADMIN_BIT | CAP_PERFMON_BIT);

	system->has_mapped_build_ids = read_text(open_in, procfs, "sys/kernel/osrelease", text) ||
				       strverscmp(text, "5.12") >= 0;

	/* Samples can carry a cgroup only if this controller is built in. */
	read_text(open_in, procfs, "cgroups", text);
	system->has_cgroup_events = strstr(text, "\nperf_event\t") != NULL;
}

void system_scan(struct system *system, const struct mounts *mounts, directory_opener *open_in)
{
	struct directory sysfs = open_root(mounts->sysfs), procfs = open_root(mounts->procfs);
	struct directory pmu = open_below(open_in, &sysfs, "bus/event_source/devices/cs_etm");
	struct directory events;

	*system = (struct system){ 0 };
	events = open_events(system, open_in, &sysfs, mounts->tracefs);
	scan_tracepoints(system, open_in, &events);
	scan_coresight(system, open_in, &pmu);
	scan_limits(system, open_in, &procfs);
	close_directory(&events);
	close_directory(&pmu);
	close_directory(&procfs);
	close_directory(&sysfs);
}

void system_fini(struct system *system)
{
	vec_each(sink, &system->sinks)
		free(*sink);
	vec_fini(&system->sinks);
	free(system->tracefs);
}
