#include "analyzer/analysis/summarize.h"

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

/* The slices of time that a group's waits touch, and where their times are kept. */
struct slice_range {
	size_t start;
	uint8_t first, count;
};

/* The last slice also takes whatever lies beyond it, and the first what lies before. */
static size_t slice_of(struct time_window extent, uint64_t width_ns, uint64_t time_ns)
{
	return MIN(elapsed(extent.start_ns, time_ns) / width_ns, SLICES - 1);
}

static void spread(struct time_window extent, uint64_t width_ns, const struct wait *wait,
		   const struct slice_range *range, uint64_t *slice_ns)
{
	uint64_t at_ns = wait->begin_ns;

	for (size_t slice = slice_of(extent, width_ns, at_ns); at_ns < wait->end_ns; slice++) {
		uint64_t edge_ns = add_saturating(extent.start_ns, (slice + 1) * width_ns);
		uint64_t until_ns = slice == SLICES - 1 ? wait->end_ns : MIN(wait->end_ns, edge_ns);
		uint64_t *ns = &slice_ns[range->start + slice - range->first];

		*ns = add_saturating(*ns, until_ns - at_ns);
		at_ns = until_ns;
	}
}

static void add_slices(struct summary *summary, const struct analysis *analysis,
		       struct time_window extent)
{
	const struct profile *profile = &analysis->profile;
	uint64_t width_ns = MAX(elapsed(extent.start_ns, extent.stop_ns) / SLICES, 1);
	struct slice_range *ranges = xcalloc(profile->groups.count, sizeof(*ranges));
	struct wait_scan scan = analysis_scan(analysis);
	struct wait wait;
	size_t count = 0;

	for (size_t id = 0; id < profile->groups.count; id++) {
		size_t first = slice_of(extent, width_ns, profile->groups.items[id].first_ns);
		size_t last = slice_of(extent, width_ns, profile->groups.items[id].last_ns);

		ranges[id] = (struct slice_range){ count, first, last - first + 1 };
		count += ranges[id].count;
	}

	uint64_t *slice_ns = xcalloc(count, sizeof(*slice_ns));

	while (wait_scan_next(&scan, &wait))
		spread(extent, width_ns, &wait, &ranges[wait.group], slice_ns);
	for (size_t id = 0; id < profile->groups.count; id++) {
		uint64_t ns[SLICES] = { 0 };

		memcpy(ns + ranges[id].first, slice_ns + ranges[id].start,
		       ranges[id].count * sizeof(*ns));
		summary_push_slices(summary, ns);
	}
	row_scan_fini(&scan.rows);
	free(slice_ns);
	free(ranges);
}

static void encode_analysis(const struct analysis *analysis, struct out *out)
{
	struct time_window extent =
		extent_of(analysis->profile.recordings.items, &analysis->query.filter.task.time);
	struct summary summary = { .profile = analysis->profile }; /* borrowed */
	struct recording_totals *totals = vec_add(&summary.totals);

	totals->span_ns = elapsed(extent.start_ns, extent.stop_ns);
	totals->blind_ns = blind_spots_cover_ns(&analysis->profile.blind_spots, BLIND_CAUSES,
						extent.start_ns, extent.stop_ns);
	totals->has_waits = analysis_has_waits(analysis);
	add_activity(analysis, totals);
	add_slices(&summary, analysis, extent);
	vec_each(line, &pass_warnings(analysis->pass)->lines)
		vec_push(&summary.warnings, *line);
	summary_encode(&summary, out);
	summary.profile = (struct profile){ 0 };
	summary_fini(&summary);
}

struct analysis *summarize_capture(const char *path, const struct query *query, struct out *out,
				   struct error *err)
{
	const struct filter *filter = &query->filter;
	struct query unfiltered = *query;

	/* Other filters act on the summary, which has holds for each group on its own. */
	query_for_filter(&unfiltered);
	unfiltered.filter =
		(struct filter){ .task = { .cpus = filter->task.cpus, .time = filter->task.time },
				 .min_wait_ns = filter->min_wait_ns };
	unfiltered.holds_by_waiter = unfiltered.holds_by_stack = true;
	unfiltered.brief_holds = false;
	unfiltered.sections = unfiltered.keeps_waits = true;
	unfiltered.rules.count = 0;
	unfiltered.input.path = path;

	struct analysis *analysis = analysis_open(&unfiltered, err);

	if (!analysis || analysis_read(analysis, err)) {
		analysis_free(analysis);
		return NULL;
	}
	/* A summary can count a lock's waiters only if its groups tell them apart. */
	if (analysis->profile.waiters.count)
		vec_each(thread, &analysis->profile.threads)
			thread->life_ns = 0;
	encode_analysis(analysis, out);
	return analysis;
}
