/*
 * `report --format trace`: a timeline for Perfetto. The first pass finds the names, and a second
 * writes each wait and slice as it goes by.
 */
#include "analyzer/engine/waits.h"
#include "analyzer/modules/etm/summary.h"
#include "analyzer/modules/holders/blame.h"
#include "analyzer/modules/scheduler/context.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/report_view.h"
#include "formats/output/trace_events.h"

/* Made-up ids, above the 2^22 that Linux allows. Each track set has room for every CPU. */
enum track_set {
	TRACK_SET_CPUS,
	TRACK_SET_CORESIGHT,
	TRACK_SET_IDLE,
	TRACK_SET_UNKNOWN
};
#define TRACK_SET_PID(set) ((INT64_C(100) + (set)) * 100000)

struct named_track {
	struct track key;
	const char *name; /* the last one written, in the pass's strings */
	bool named;
};

struct tracer {
	const struct profile *profile;
	const struct task_filter *filter;
	struct pass *pass;
	struct jw json;
	TABLE(struct named_track) tracks;
	uint64_t arrows;
	bool with_stacks;
};

static int plan(struct report_settings *settings, UNUSED struct error *err)
{
	settings->query.input.rewindable = true;
	settings->query.holders = settings->query.sections = true;
	settings->query.user_frames |= settings->table.stacks;
	return 0;
}

static int attach(struct report *report, UNUSED struct error *err)
{
	struct etm_summary *etm = analysis_state(report->analysis, &etm_module);

	if (etm)
		etm->keeps_changes = true;
	return 0;
}

/* True if the track is new, or its name has changed. A process is the track with tid -1. */
static bool needs_name(struct tracer *tracer, struct track track, const char *name)
{
	struct named_track *known = table_get(&tracer->tracks, &track);
	bool needed = !known->named || known->name != name;

	*known = (struct named_track){ track, name, true };
	return needed;
}

static struct track cpu_track(struct tracer *tracer, enum track_set set, int32_t cpu)
{
	static const char *const titles[] = { "CPUs", "CoreSight", "idle tasks", "unknown tasks" };
	struct track track = { TRACK_SET_PID(set), TRACK_SET_PID(set) + 2 + cpu };

	if (needs_name(tracer, (struct track){ track.pid, -1 }, titles[set]))
		trace_name_process(&tracer->json, track.pid, titles[set]);
	if (needs_name(tracer, track, NULL)) {
		char *name = cpu < 0 ? xstrdup("unknown CPU") : xasprintf("CPU %d", cpu);

		trace_name_track(&tracer->json, track, name);
		free(name);
	}
	return track;
}

static struct track thread_track(struct tracer *tracer, uint32_t id, int32_t cpu)
{
	const struct threads *threads = &tracer->pass->threads;
	const struct thread *thread = threads_get(threads, id);
	struct track track = { thread->pid > 0 ? thread->pid : thread->tid, thread->tid };

	if (thread->tid <= 0)
		return cpu_track(tracer, thread->tid ? TRACK_SET_UNKNOWN : TRACK_SET_IDLE, cpu);

	const char *process =
		thread->process == NO_ID ? NULL : threads->processes.items[thread->process].comm;

	if (process && needs_name(tracer, (struct track){ track.pid, -1 }, process))
		trace_name_process(&tracer->json, track.pid, process);
	if (thread->comm && needs_name(tracer, track, thread->comm))
		trace_name_track(&tracer->json, track, thread->comm);
	return track;
}

static void write_stack(struct tracer *tracer, uint32_t id)
{
	const struct profile *profile = tracer->profile;
	const struct stack *stack =
		&profile->stacks.items[id < profile->stacks.count ? id : EMPTY_STACK];

	jw_string(&tracer->json, "caller", stack->caller);
	if (tracer->with_stacks) {
		char *label = stack_label(tracer->profile, stack);

		jw_string(&tracer->json, "stack", label);
		free(label);
	}
}

/* An arrow needs a slice at each end, so the holder gets one of no length, just inside the wait. */
static void write_arrow(struct tracer *tracer, const struct hold_interval *interval,
			struct track waiter, const char *lock)
{
	struct track holder = thread_track(tracer, interval->holder.thread, CPU_UNKNOWN);
	uint64_t time_ns = interval->end_ns - (interval->end_ns > interval->begin_ns);
	char *name = xasprintf("held %s", lock);

	trace_slice(&tracer->json, holder, "holder", name, time_ns, time_ns);
	jw_string(&tracer->json, "evidence", holder_evidence_name(interval->holder.evidence));
	write_stack(tracer, interval->holder.stack);
	trace_slice_end(&tracer->json);
	trace_arrow(&tracer->json, ++tracer->arrows, "holder", holder, waiter, time_ns);
	free(name);
}

static void on_wait(void *context, const struct wait *wait, const struct hold_interval *intervals,
		    size_t count)
{
	struct tracer *tracer = context;
	const struct wait_group *group = profile_group_of(tracer->profile, wait);

	tracer->pass->stopped = out_stopped(tracer->json.out);
	if (!group || !group->selected || wait->state == WAIT_UNMATCHED)
		return;

	const struct lock *lock = &tracer->profile->locks.items[group->key.lock];
	const char *name = lock->name.name ? lock->name.name : lock->name.class;
	struct track track = thread_track(tracer, wait->thread, wait->cpu);

	trace_slice(&tracer->json, track,
		    wait->state == WAIT_COMPLETED ? "wait" : wait_state_name(wait->state), name,
		    wait->begin_ns, wait->end_ns);
	jw_address(&tracer->json, "address", lock->address);
	jw_string(&tracer->json, "type", lock_type_name(group->key.type));
	jw_string(&tracer->json, "mode", lock_mode_name(wait->mode));
	jw_id(&tracer->json, "cpu", wait->cpu);
	jw_int(&tracer->json, "ret", wait->ret);
	write_stack(tracer, group->key.stack);
	trace_slice_end(&tracer->json);
	for (size_t i = 0; i < count; i++)
		if (i + 1 == count || intervals[i + 1].holder.id != intervals[i].holder.id)
			write_arrow(tracer, &intervals[i], track, name);
}

static void write_turn(struct tracer *tracer, enum track_set set, int32_t cpu,
		       const struct thread *thread, uint64_t start_ns, uint64_t end_ns)
{
	struct track track = cpu_track(tracer, set, cpu);
	char *label = thread_label(thread);

	trace_slice(&tracer->json, track, set == TRACK_SET_CPUS ? "cpu" : "coresight", label,
		    start_ns, end_ns);
	jw_id(&tracer->json, "pid", thread->pid);
	jw_id(&tracer->json, "tid", thread->tid);
	trace_slice_end(&tracer->json);
	free(label);
}

static void on_slice(void *context, const struct cpu_slice *slice)
{
	struct tracer *tracer = context;
	const struct thread *thread = threads_get(&tracer->pass->threads, slice->thread);

	if (slice->cpu != CPU_UNKNOWN && task_filter_allows_thread(tracer->filter, thread) &&
	    id_ranges_allow(&tracer->filter->cpus, slice->cpu) &&
	    time_windows_overlap(&tracer->filter->time, slice->start_ns, slice->end_ns))
		write_turn(tracer, TRACK_SET_CPUS, slice->cpu, thread, slice->start_ns,
			   slice->end_ns);
}

/* A context lasts until the CPU's next one. Those without a time have no place on a timeline. */
static void write_coresight(struct tracer *tracer, const struct etm_summary *etm,
			    struct notes *warnings)
{
	uint64_t timeless = 0;

	vec_each(cpu, &etm->cpus) {
		for (size_t i = 0; i < cpu->changes.count; i++) {
			const struct etm_change *change = &cpu->changes.items[i];
			struct thread thread = { .pid = change->who.pid,
						 .tid = change->who.tid,
						 .comm = change->who.comm };
			uint64_t next_ns = i + 1 < cpu->changes.count ? change[1].time_ns : 0;

			timeless += !change->time_ns;
			if (change->time_ns && change->is_selected)
				write_turn(tracer, TRACK_SET_CORESIGHT, cpu->cpu, &thread,
					   change->time_ns, next_ns);
		}
	}
	if (timeless)
		notes_add(warnings,
			  "%s CoreSight context%s left out for want of a time; `plockan etm "
			  "--list` has all",
			  as_count(timeless).text, timeless == 1 ? " is" : "s are");
}

static int replay(struct tracer *tracer, struct analysis *analysis, struct error *err)
{
	struct pass *pass = analysis->pass;

	if (analysis_replay(analysis, err))
		return -1;
	blame_listen(pass_state(pass, &blame_module), (struct blame_listener){ on_wait, tracer });
	if (context_is_recorded(pass)) {
		struct context *context = pass_add(pass, &context_module, NULL, err);

		if (!context)
			return -1;
		context_listen(context,
			       (struct context_listener){ .slice = on_slice, .context = tracer });
	}
	return pass_run(pass, err);
}

static int write_trace(struct report *report, struct out *out, struct error *err)
{
	struct analysis *analysis = report->analysis;
	const struct etm_summary *etm = analysis_state(analysis, &etm_module);
	struct tracer tracer = { .profile = report->profile,
				 .filter = &analysis->query.filter.task,
				 .pass = analysis->pass,
				 .with_stacks = report->settings->table.stacks };

	trace_begin(&tracer.json, out);
	if (etm)
		write_coresight(&tracer, etm, report->warnings);

	int result = replay(&tracer, analysis, err);

	jw_end(&tracer.json);
	jw_end(&tracer.json);
	table_fini(&tracer.tracks);
	return result;
}

const struct report_view view_trace = {
	.option = "--format trace",
	.takes = VIEW_TAKES_STACKS,
	.needs_capture = true,
	.plan = plan,
	.attach = attach,
	.write = write_trace,
};
