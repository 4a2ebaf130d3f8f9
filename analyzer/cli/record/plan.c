#include "analyzer/cli/record/plan.h"

#include <inttypes.h>

/* `perf lock record` keeps 8 frames, which often end before the system call is reached. */
#define DEFAULT_MAX_STACK 32

/* Enough of a user's stack to get out of the C library and some way into the program. */
#define USER_STACK_BYTES 4096

#if defined(__x86_64__) || defined(__aarch64__)
#define CAN_UNWIND_COPIES true
#else
#define CAN_UNWIND_COPIES false
#endif

#if defined(__x86_64__)
#define FIRST_ARGUMENT_REGISTER "di"
#elif defined(__aarch64__)
#define FIRST_ARGUMENT_REGISTER "x0"
#else
#define FIRST_ARGUMENT_REGISTER ""
#endif

/* A prime, so that it does not keep step with a timer. */
#define DEEP_SAMPLES_PER_S 997

/* For each CPU. Without privileges this is over the limit on locked memory, and perf's is used. */
#define DEFAULT_MMAP_PAGES "8M"

struct planner {
	struct record_plan *plan;
	const struct record_request *request;
	const struct system *system;
	uint64_t max_stack;
};

#define add_word(planner, ...) vec_push(&(planner)->plan->argv, xasprintf(__VA_ARGS__))

static void add_option(struct planner *planner, const char *option, const char *value)
{
	if (!value)
		return;
	add_word(planner, "%s", option);
	add_word(planner, "%s", value);
}

static bool has(const struct planner *planner, enum tracepoint tracepoint)
{
	if (planner->system->tracefs_errno)
		return tracepoint != TRACEPOINT_CONTENDED_RELEASE &&
		       tracepoint <= TRACEPOINT_EXIT_FUTEX;
	return planner->system->has[tracepoint];
}

/* A distribution's libc has no frame pointers. */
static bool copies_stack(const struct planner *planner, enum tracepoint tracepoint)
{
	bool suits = CAN_UNWIND_COPIES && tracepoint >= TRACEPOINT_ENTER_FUTEX;

	return planner->request->unwinder == UNWIND_TO_SUIT
		       ? suits
		       : planner->request->unwinder == UNWIND_DWARF;
}

/* Stacks are most of a capture's size, so only the events that need one get one. */
static void add_event(struct planner *planner, enum tracepoint tracepoint, bool with_stack)
{
	const char *name = tracepoint_name(tracepoint);

	add_word(planner, "-e");
	if (!with_stack)
		add_word(planner, "%s", name);
	else if (copies_stack(planner, tracepoint))
		add_word(planner, "%s/call-graph=dwarf,stack-size=%d,max-stack=%" PRIu64 "/", name,
			 USER_STACK_BYTES, planner->max_stack);
	else
		add_word(planner, "%s/call-graph=fp,max-stack=%" PRIu64 "/", name,
			 planner->max_stack);
}

static int add_lock_events(struct planner *planner, struct error *err)
{
	static const char missing[] =
		"this kernel has no lock tracepoints; they need Linux 5.19 or "
		"later with CONFIG_EVENT_TRACING, or CONFIG_LOCK_STAT";

	if (has(planner, TRACEPOINT_CONTENTION_BEGIN) && has(planner, TRACEPOINT_CONTENTION_END)) {
		add_event(planner, TRACEPOINT_CONTENTION_BEGIN, true);
		add_event(planner, TRACEPOINT_CONTENTION_END, false);
		if (has(planner, TRACEPOINT_CONTENDED_RELEASE))
			add_event(planner, TRACEPOINT_CONTENDED_RELEASE, true);
	} else if (has(planner, TRACEPOINT_LOCK_CONTENDED)) {
		for (enum tracepoint each = TRACEPOINT_LOCK_ACQUIRE;
		     each <= TRACEPOINT_LOCK_RELEASE; each++)
			add_event(planner, each, each == TRACEPOINT_LOCK_CONTENDED);
		notes_add(&planner->plan->warnings,
			  "this kernel has only lockdep's events, which fire for every lock taken: "
			  "keep the recording short");
	} else if (planner->request->futex || planner->request->etm) {
		notes_add(&planner->plan->warnings, "%s", missing);
	} else {
		return error_set(err, "%s. --futex records user-space locks without them", missing);
	}
	return 0;
}

static int add_futex_events(struct planner *planner, struct error *err)
{
	if (!has(planner, TRACEPOINT_ENTER_FUTEX) || !has(planner, TRACEPOINT_EXIT_FUTEX))
		return error_set(err,
				 "--futex: this kernel has no %s; it needs CONFIG_FTRACE_SYSCALLS",
				 tracepoint_name(TRACEPOINT_ENTER_FUTEX));
	for (enum tracepoint each = TRACEPOINT_ENTER_FUTEX; each <= TRACEPOINT_EXIT_RESTART; each++)
		if (has(planner, each))
			add_event(planner, each, strstr(tracepoint_name(each), "enter_futex"));
	return 0;
}

/* Wake-ups tell a runnable waiter from a sleeping one. Their stacks stand in for releases. */
static void add_wakeups(struct planner *planner)
{
	bool has_releases = has(planner, TRACEPOINT_CONTENDED_RELEASE);

	if (has(planner, TRACEPOINT_SCHED_WAKING))
		add_event(planner, TRACEPOINT_SCHED_WAKING, !has_releases);
	else if (!has_releases)
		notes_add(&planner->plan->warnings,
			  "this kernel has no %s, so few holders of locks will be known",
			  tracepoint_name(TRACEPOINT_SCHED_WAKING));
}

/* Only a task that goes to sleep needs its stack. The switch records tell of the rest. */
static void add_deep_events(struct planner *planner)
{
	add_word(planner, "-e");
	add_word(planner, "cpu-clock/freq=%d,call-graph=fp,max-stack=%" PRIu64 "/",
		 DEEP_SAMPLES_PER_S, planner->max_stack);
	if (!has(planner, TRACEPOINT_SCHED_WAKING))
		return;
	add_word(planner, "-e");
	add_word(planner, "sched:sched_switch/call-graph=fp,max-stack=%" PRIu64 "/",
		 planner->max_stack);
	add_option(planner, "--filter", "prev_state & 3");
}

/* --user-regs would take from a copied stack the registers that unwinding needs. */
static void add_descriptors(struct planner *planner)
{
	const struct record_request *request = planner->request;

	if (!*FIRST_ARGUMENT_REGISTER || request->futex || request->etm ||
	    request->unwinder == UNWIND_DWARF)
		return;
	add_word(planner, "--user-regs=%s", FIRST_ARGUMENT_REGISTER);
	planner->plan->has_descriptors = true;
}

static int check_sink(const struct system *system, const char *wanted, struct error *err)
{
	char *list;

	vec_each(sink, &system->sinks)
		if (!strcmp(*sink, wanted))
			return 0;
	list = xstrdup(system->sinks.items[0]);
	for (size_t i = 1; i < system->sinks.count; i++) {
		char *longer = xasprintf("%s, %s", list, system->sinks.items[i]);

		free(list);
		list = longer;
	}
	error_set(err, "--sink: there is no sink %s; this machine has %s", wanted, list);
	free(list);
	return -1;
}

/*
 * A TRBE serves one CPU, and each of several ETRs only some, so then the choice is left to the
 * kernel. A single ETR is named, since kernels before 5.9 make no choice.
 */
static const char *default_sink(const struct system *system)
{
	const char *etr = NULL;

	vec_each(sink, &system->sinks) {
		if (!strncmp(*sink, "trbe", 4) || (etr && strstr(*sink, "etr")))
			return NULL;
		if (strstr(*sink, "etr"))
			etr = *sink;
	}
	return etr;
}

/* perf turns on context IDs and timestamps by itself when it records each CPU. Newer ones
 * then refuse both on ETMv3 (cs_etm_validate_config), unless they are turned off by name. */
static int add_coresight(struct planner *planner, struct error *err)
{
	const struct system *system = planner->system;
	const char *sink = planner->request->sink;

	if (!system->has_etm || !system->etm_cpus)
		return error_set(err, "--etm: this machine has no CoreSight trace units; on an Arm "
				      "machine with them, try `modprobe coresight-etm4x`");
	if (!system->sinks.count)
		return error_set(err, "--etm: there is no CoreSight sink for the trace; try "
				      "`modprobe coresight-tmc` or `modprobe coresight-trbe`");
	if (sink && check_sink(system, sink, err))
		return -1;
	sink = sink ? sink : default_sink(system);
	add_word(planner, "-e");
	add_word(planner, "cs_etm/%s%s%s%s/", sink ? "@" : "", sink ? sink : "",
		 sink && system->has_etm3 ? "," : "",
		 system->has_etm3 ? "timestamp=0,contextid=0" : "");
	if (system->has_etm3)
		notes_add(&planner->plan->warnings,
			  "perf records no timestamps or context IDs on ETMv3, so only the switch "
			  "records will tell whose the trace is");
	return 0;
}

static void add_context(struct planner *planner)
{
	const struct record_request *request = planner->request;
	const char *pages = planner->system->is_privileged ? DEFAULT_MMAP_PAGES : NULL;

	add_word(planner, "--switch-events");
	add_word(planner, "--sample-cpu");
	if (planner->system->has_cgroup_events)
		add_word(planner, "--all-cgroups");

	/*
	 * Only the kernel knows which file a container mapped. With a trace, perf lists every
	 * file by itself, and copies it to its cache.
	 */
	if (!request->etm)
		add_word(planner, "--buildid-%s",
			 planner->system->has_mapped_build_ids ? "mmap" : "all");

	/* Naming a clock records the wall-clock time, but trace timestamps need perf's own clock.
	 */
	if (!request->etm)
		add_option(planner, "-k", "CLOCK_MONOTONIC");
	add_option(planner, "-m", request->mmap_pages ? request->mmap_pages : pages);
}

static void add_target(struct planner *planner)
{
	const struct record_request *request = planner->request;

	if (request->all_cpus || (!request->command.count && !request->pids && !request->cpus))
		add_word(planner, "-a");
	add_option(planner, "-C", request->cpus);
	add_option(planner, "-p", request->pids);
	for (size_t i = 0; i < request->perf_options.count; i++)
		add_word(planner, "%s", request->perf_options.items[i]);
	if (request->command.count)
		add_word(planner, "--");
	/*
	 * perf takes any SIGCHLD for the end of its command, so a stop signal would end the
	 * recording in the middle of a wait. With no time limit, timeout(1) only passes on signals
	 * and the status.
	 */
	if (request->futex && request->command.count) {
		add_word(planner, "timeout");
		add_option(planner, "--foreground", "0");
	}
	if (request->cpus && request->command.count) {
		add_word(planner, PINNING_PROGRAM);
		add_option(planner, "-c", request->cpus);
	}
	if (request->cpus && (!request->command.count || request->all_cpus))
		notes_add(&planner->plan->warnings,
			  "--cpu: a task that sleeps for a lock may wake on a CPU that is not "
			  "recorded, and its wait then has no end; pin the tasks to CPUs %s, or "
			  "record all CPUs",
			  request->cpus);
	for (size_t i = 0; i < request->command.count; i++)
		add_word(planner, "%s", request->command.items[i]);
}

static int choose_depth(struct planner *planner, struct error *err)
{
	uint64_t wanted = planner->request->max_stack;
	uint64_t limit = (uint64_t)MAX(planner->system->max_stack, 1);

	if (wanted > limit)
		return error_set(err,
				 "--max-stack: the kernel keeps at most %" PRIu64 " frames; raise "
				 "that with `sysctl kernel.perf_event_max_stack=%" PRIu64 "`",
				 limit, wanted);
	planner->max_stack = wanted ? wanted : MIN(DEFAULT_MAX_STACK, limit);
	return 0;
}

int record_plan_make(struct record_plan *plan, const struct record_request *request,
		     const struct system *system, struct error *err)
{
	struct planner planner = { .plan = plan, .request = request, .system = system };

	*plan = (struct record_plan){ 0 };
	add_word(&planner, "%s", request->perf);
	add_word(&planner, "record");
	add_option(&planner, "-o", request->output);
	if (choose_depth(&planner, err) || add_lock_events(&planner, err) ||
	    (request->futex && add_futex_events(&planner, err)))
		return -1;
	add_wakeups(&planner);
	if (request->deep)
		add_deep_events(&planner);
	if (request->etm && add_coresight(&planner, err))
		return -1;
	add_descriptors(&planner);
	add_context(&planner);
	add_target(&planner);
	vec_push(&plan->argv, NULL);
	return 0;
}

void record_plan_fini(struct record_plan *plan)
{
	vec_each(word, &plan->argv)
		free(*word);
	vec_fini(&plan->argv);
	notes_fini(&plan->warnings);
}
