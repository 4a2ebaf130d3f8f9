/* `report --format trace`: a timeline for Perfetto, of every wait, holder and slice. */
#include "analyzer/modules/etm/summary.h"
#include "analyzer/modules/holders/blame.h"
#include "analyzer/modules/scheduler/context.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/etm_timeline.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/report_view.h"
#include "formats/output/trace_events.h"

/* Made-up ids, above the 2^22 that Linux allows. Each track set has room for every CPU. */
enum track_set {
	TRACK_SET_CPUS,
	TRACK_SET_CORESIGHT,
	TRACK_SET_IDLE,
	TRACK_SET_UNKNOWN,
	TRACK_SET_BLIND,
	TRACK_SET_FUNCTIONS /* last, as it has a track for each thread */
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

/* For each wait, the end of each holder's part of it, and then a row whose thread is NO_ID. */
struct release_row {
	uint64_t time_ns;
	struct holder holder;
};

static int plan(struct report_settings *settings, UNUSED struct error *err)
{
	settings->query.keeps_waits = true;
	settings->query.holders = settings->query.sections = true;
	settings->query.user_frames |= settings->table.stacks;
	return 0;
}

static void keep_release(struct row_table *releases, struct release_row row)
{
	*(struct release_row *)row_table_add(releases, sizeof(row)) = row;
}

static void on_blamed(void *releases, UNUSED const struct wait *wait,
		      const struct wait_holds *holds)
{
	struct release_row last = { .holder.thread = NO_ID };
	struct wait_holds rest = *holds;

	for (const struct hold_interval *interval; (interval = wait_holds_next(&rest));) {
		if (last.holder.thread != NO_ID && last.holder.id != interval->holder.id)
			keep_release(releases, last);
		last = (struct release_row){ interval->end_ns, interval->holder };
	}
	if (last.holder.thread != NO_ID)
		keep_release(releases, last);
	keep_release(releases, (struct release_row){ .holder.thread = NO_ID });
}

static int attach(struct report *report, struct error *err)
{
	struct analysis *analysis = report->analysis;
	struct etm_summary *etm = analysis_state(analysis, &etm_module);
	struct row_table releases = { .spill = &analysis->pass->spill };

	if (etm)
		etm->keeps_changes = analysis->pass->follows_code = true;
	report->state = xmemdup(&releases, sizeof(releases));
	blame_listen(analysis_state(analysis, &blame_module),
		     (struct blame_listener){ on_blamed, report->state });
	return analysis_keep_slices(analysis, err);
}

static void destroy(void *releases)
{
	row_table_fini(releases);
	free(releases);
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
	static const char *const titles[] = { "CPUs", "CoreSight", "idle tasks", "unknown tasks",
					      "blind spots" };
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
	const struct stack *stack = &profile->stacks.items[id];

	jw_string(&tracer->json, "caller", stack->caller);
	if (tracer->with_stacks) {
		char *label = stack_label(tracer->profile, stack);

		jw_string(&tracer->json, "stack", label);
		free(label);
	}
}

/* An arrow needs a slice at each end, so the holder gets one of no length, just inside the wait. */
static void write_arrow(struct tracer *tracer, const struct release_row *release,
			struct track waiter, const char *lock)
{
	struct track holder = thread_track(tracer, release->holder.thread, CPU_UNKNOWN);
	uint64_t time_ns = release->time_ns - 1;
	char *name = xasprintf("held %s", lock);

	trace_slice(&tracer->json, holder, "holder", name, time_ns, time_ns);
	jw_string(&tracer->json, "evidence", holder_evidence_name(release->holder.evidence));
	write_stack(tracer, release->holder.stack);
	trace_slice_end(&tracer->json);
	trace_arrow(&tracer->json, ++tracer->arrows, "holder", holder, waiter, time_ns);
	free(name);
}

/* NULL after the last of a wait. */
static const struct release_row *next_release(struct row_scan *releases)
{
	const struct release_row *release = row_scan_next(releases, sizeof(*release));

	return release->holder.thread == NO_ID ? NULL : release;
}

static void write_wait(struct tracer *tracer, const struct wait_group *group,
		       const struct wait *wait, struct row_scan *releases)
{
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
	for (const struct release_row *release; (release = next_release(releases));)
		write_arrow(tracer, release, track, name);
}

static void write_run(struct tracer *tracer, enum track_set set, int32_t cpu,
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

static void write_slice(struct tracer *tracer, const struct slice_row *slice)
{
	const struct thread *thread = threads_get(&tracer->pass->threads, slice->thread);

	if (slice->cpu != CPU_UNKNOWN && task_filter_allows_thread(tracer->filter, thread) &&
	    id_ranges_allow(&tracer->filter->cpus, slice->cpu) &&
	    time_windows_overlap(&tracer->filter->time, slice->start_ns, slice->end_ns))
		write_run(tracer, TRACK_SET_CPUS, slice->cpu, thread, slice->start_ns,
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
				write_run(tracer, TRACK_SET_CORESIGHT, cpu->cpu, &thread,
					  change->time_ns, next_ns);
		}
	}
	if (timeless)
		notes_add(warnings,
			  "%s CoreSight context%s left out for want of a time; `plockan etm "
			  "--list` has all",
			  as_count(timeless).text, timeless == 1 ? " is" : "s are");
}

static void write_blind_spots(struct tracer *tracer)
{
	vec_each(spot, &tracer->profile->blind_spots) {
		if (!time_windows_overlap(&tracer->filter->time, spot->start_ns, spot->end_ns))
			continue;
		trace_slice(&tracer->json,
			    cpu_track(tracer, TRACK_SET_BLIND, MAX(spot->cpu, CPU_UNKNOWN)),
			    "blind", blind_cause_name(spot->cause), spot->start_ns, spot->end_ns);
		trace_slice_end(&tracer->json);
	}
}

static void write_rows(struct tracer *tracer, const struct report *report)
{
	struct wait_scan waits = analysis_scan(report->analysis);
	struct row_scan releases = { .table = report->state };
	struct row_scan slices = analysis_scan_slices(report->analysis);
	const struct slice_row *slice;
	const struct wait_group *group;
	struct wait wait;

	while (!out_stopped(tracer->json.out) && (group = wait_scan_next(&waits, &wait))) {
		if (group->selected && wait.state != WAIT_UNMATCHED)
			write_wait(tracer, group, &wait, &releases);
		else
			while (next_release(&releases))
				continue;
	}
	while (!out_stopped(tracer->json.out) && (slice = row_scan_next(&slices, sizeof(*slice))))
		write_slice(tracer, slice);
	row_scan_fini(&waits.rows);
	row_scan_fini(&releases);
	row_scan_fini(&slices);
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
	write_blind_spots(&tracer);
	if (etm && etm_write_timeline(&tracer.json, TRACK_SET_PID(TRACK_SET_FUNCTIONS), etm, err)) {
		table_fini(&tracer.tracks);
		return -1;
	}
	write_rows(&tracer, report);
	jw_end(&tracer.json);
	filters_to_json(report->profile->filters, &tracer.json);
	jw_end(&tracer.json);
	table_fini(&tracer.tracks);
	return 0;
}

const struct report_view view_trace = {
	.option = "--format trace",
	.takes = VIEW_TAKES_STACKS,
	.needs_capture = true,
	.plan = plan,
	.attach = attach,
	.write = write_trace,
	.destroy = destroy,
};
