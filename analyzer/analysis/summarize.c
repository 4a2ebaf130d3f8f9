#include "analyzer/analysis/summarize.h"

#include "analyzer/engine/wait_series.h"
#include "analyzer/modules/etm/summary.h"
#include "analyzer/modules/scheduler/cpu_usage.h"
#include "analyzer/summary/codec.h"

static void add_activity(const struct analysis *analysis, struct recording_totals *totals)
{
	const struct cpu_usage *usage = analysis_state(analysis, &cpu_usage_module);
	const struct etm_summary *trace = analysis_state(analysis, &etm_module);

	if (usage && cpu_usage_module.found(usage)) {
		totals->has_context = true;
		totals->activity[ACTIVITY_SWITCHES] = usage->total.switches;
		totals->activity[ACTIVITY_PREEMPTIONS] = usage->total.preemptions;
		totals->activity[ACTIVITY_MIGRATIONS] = usage->total.migrations;
	}
	if (trace && etm_module.found(trace)) {
		totals->has_trace = true;
		totals->activity[ACTIVITY_TRACE_PACKETS] = trace->packets;
		totals->activity[ACTIVITY_UNMATCHED_PACKETS] = etm_unattributed(trace).packets;
		totals->activity[ACTIVITY_CONFLICTS] = trace->verdicts[ETM_CONFLICTS];
	}
}

/* From the first moment that the windows take of a recording to the last. */
static struct time_window extent_of(const struct recording *recording,
				    const struct time_windows *windows)
{
	uint64_t start_ns = windows->count ? UINT64_MAX : 0, stop_ns = ~start_ns;

	for (size_t i = 0; i < windows->count; i++) {
		start_ns = MIN(start_ns, windows->items[i].start_ns);
		stop_ns = MAX(stop_ns, windows->items[i].stop_ns);
	}
	return (struct time_window){ .start_ns = MAX(start_ns, recording->first_ns),
				     .stop_ns = MIN(stop_ns, recording->last_ns) };
}

static void encode_analysis(const struct analysis *analysis, const struct wait_series *series,
			    struct out *out)
{
	struct time_window extent =
		extent_of(analysis->profile.recordings.items, &analysis->query.filter.task.time);
	struct time_grid grid = time_grid_even(extent.start_ns, extent.stop_ns, SLICES);
	struct summary summary = { .profile = analysis->profile }; /* borrowed */
	struct recording_totals *totals = vec_add(&summary.totals);

	totals->span_ns = elapsed(extent.start_ns, extent.stop_ns);
	totals->has_waits = analysis_has_waits(analysis);
	add_activity(analysis, totals);
	for (uint32_t group = 0; group < summary.profile.groups.count; group++) {
		uint64_t ns[SLICES] = { 0 };

		wait_series_add(series, group, &grid, ns);
		summary_push_slices(&summary, ns);
	}
	vec_each(line, &pass_warnings(analysis->pass)->lines)
		vec_push(&summary.warnings, *line);
	summary_encode(&summary, out);
	summary.profile = (struct profile){ 0 };
	summary_fini(&summary);
}

int summarize_capture(const char *path, const struct query *query, struct out *out,
		      struct error *err)
{
	const struct filter *filter = &query->filter;
	struct query everything = {
		.input = query->input,
		.symbols = query->symbols,
		.filter = { .task = { .cpus = filter->task.cpus, .time = filter->task.time },
			    .min_wait_ns = filter->min_wait_ns },
		.split_cpus = query->split_cpus,
		.user_frames = true,
		.holders = true,
		.sections = true,
	};

	everything.input.path = path;

	struct analysis *analysis = analysis_open(&everything, err);

	if (!analysis)
		return -1;

	const struct wait_series *series = pass_add(analysis->pass, &wait_series_module, NULL, err);
	int status = analysis_run(analysis, err);

	if (!status)
		encode_analysis(analysis, series, out);
	analysis_free(analysis);
	return status;
}
