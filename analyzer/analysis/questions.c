#include "analyzer/analysis/questions.h"

#include "analyzer/modules/scheduler/context.h"
#include "analyzer/modules/scheduler/switch_stacks.h"
#include "decoders/aux_target.h"
#include "decoders/futex_events.h"
#include "decoders/lock_events.h"

#define LOCK_EVENTS "-e " EVENT_CONTENTION_BEGIN "," EVENT_CONTENTION_END

/* An event is of no use without its format, which a killed recorder leaves out. */
static const struct perf_event *tracepoint(const struct inventory *inventory, const char *name)
{
	const struct perf_event *event = perf_meta_event(inventory->pass->meta, name);

	return event && event->format ? event : NULL;
}

static bool has_pair(const struct inventory *inventory, const char *first, const char *second)
{
	return tracepoint(inventory, first) && tracepoint(inventory, second);
}

/* The event with which a kernel lock's waits begin, or NULL if the capture has no waits. */
static const struct perf_event *wait_event(const struct inventory *inventory)
{
	if (has_pair(inventory, EVENT_CONTENTION_BEGIN, EVENT_CONTENTION_END))
		return tracepoint(inventory, EVENT_CONTENTION_BEGIN);
	if (has_pair(inventory, "lock:lock_contended", "lock:lock_acquired"))
		return tracepoint(inventory, "lock:lock_contended");
	return NULL;
}

static const char *contention_needs(const struct inventory *inventory)
{
	return wait_event(inventory) ? NULL : "-a " LOCK_EVENTS;
}

static const char *callers_need(const struct inventory *inventory)
{
	const struct perf_event *event = wait_event(inventory);

	if (!event)
		return "-g " LOCK_EVENTS;
	if (!(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		return "-g";
	if (!symbolizer_has_kernel(inventory->pass->symbolizer))
		return "nothing more, but give plockan that boot's /proc/kallsyms with --kallsyms";
	return NULL;
}

static const char *holders_need(const struct inventory *inventory)
{
	if (!has_pair(inventory, EVENT_CONTENTION_BEGIN, EVENT_CONTENTION_END))
		return LOCK_EVENTS ",sched:sched_waking";
	if (tracepoint(inventory, EVENT_CONTENDED_RELEASE) ||
	    tracepoint(inventory, "sched:sched_waking"))
		return NULL;
	return "-e " EVENT_CONTENDED_RELEASE " if the kernel has it, or -e sched:sched_waking; "
	       "without them, holders are only inferred from hand-offs";
}

static const char *untraced_needs(const struct inventory *inventory)
{
	return switch_stacks_are_recorded(inventory->pass)
		       ? NULL
		       : "-g -e sched:sched_switch,sched:sched_waking, as `plockan record --deep` "
			 "does; without them, sleeps on socket, folio and per-VMA locks and of "
			 "percpu-rwsem writers are unseen";
}

static const char *cgroups_need(const struct inventory *inventory)
{
	const struct perf_event *event = wait_event(inventory);

	if (!event)
		return "--all-cgroups " LOCK_EVENTS;
	return event->attr.sample_type & PERF_SAMPLE_CGROUP ? NULL : "--all-cgroups";
}

static const char *mmap_lock_needs(const struct inventory *inventory)
{
	return tracepoint(inventory, event_tracepoint(EVENT_MM_LOCKING)) ? NULL
									 : "-e 'mmap_lock:*'";
}

static const char *hold_times_need(const struct inventory *inventory)
{
	if (has_pair(inventory, "lock:lock_acquire", "lock:lock_release"))
		return NULL;
	return "-e 'lock:*' on a kernel with CONFIG_LOCK_STAT";
}

static const char *futexes_need(const struct inventory *inventory)
{
	if (futex_events_recorded(inventory->pass->meta))
		return NULL;
	return "-e syscalls:sys_enter_futex,syscalls:sys_exit_futex";
}

/* The events can promise switches that are not there, as after `perf inject --strip`. */
static const char *context_needs(const struct inventory *inventory)
{
	const struct context *context = pass_state(inventory->pass, &context_module);
	const struct context_facts *facts = context ? context_facts(context) : NULL;

	if (facts && facts->switches > facts->unplaced)
		return NULL;
	return facts && facts->unplaced ? "-T --sample-cpu" : "-a --switch-events";
}

static const char *wall_clock_needs(const struct inventory *inventory)
{
	return inventory->pass->meta->clock.known ? NULL : "-k CLOCK_MONOTONIC";
}

static const char *trace_needs(const struct inventory *inventory)
{
	if (inventory->trace.is_readable && inventory->trace.saved_bytes)
		return NULL;
	if (!inventory->trace.kind && aux_asked_for_coresight(inventory->pass->meta))
		return "nothing more, but read the capture from before `perf inject --itrace`, "
		       "which removes the trace";
	return "-e cs_etm// on an Arm machine with CoreSight";
}

static const struct {
	const char *key, *question, *command;
	const char *(*needs)(const struct inventory *inventory);
} questions[QUESTION_COUNT] = {
	{ "contention", "Which kernel locks were contended, and who waited?", "report",
	  contention_needs },
	{ "callers", "Which code waited?", "report --by caller", callers_need },
	{ "holders", "Who held the locks?", "report --by holder", holders_need },
	{ "cgroups", "Which cgroups waited?", "report --by cgroup", cgroups_need },
	{ "mmap_lock", "Whose is each mmap_lock, by its own tracepoints?", "report",
	  mmap_lock_needs },
	{ "hold_times", "How long was each kernel lock held?", "report", hold_times_need },
	{ "futex", "Which user-space locks were contended?", "report", futexes_need },
	{ "context", "Which thread ran on which CPU, when?", "context", context_needs },
	{ "untraced", "Who slept on locks that have no tracepoint?", "report", untraced_needs },
	{ "wall_clock", "What time of day was it?", "info", wall_clock_needs },
	{ "etm", "Whose is each stretch of CoreSight trace?", "etm", trace_needs },
};

void answer_questions(const struct inventory *inventory, struct prospect answers[QUESTION_COUNT])
{
	for (size_t i = 0; i < QUESTION_COUNT; i++)
		answers[i] =
			(struct prospect){ questions[i].key, questions[i].question,
					   questions[i].command, questions[i].needs(inventory) };
}
