#include "analyzer/analysis/details.h"

#include "analyzer/modules/holders/blame.h"
#include "decoders/aux_target.h"

void query_for_details(struct query *query, unsigned kinds)
{
	query->keeps_waits = true;
	query->holders |= (kinds & DETAIL_HOLDS) != 0;
}

/* Blame is told of waits in the order of their table, so counting them gives their ids. */
static void keep_holds(void *context, const struct wait *wait, const struct wait_holds *holds)
{
	struct details *details = context;
	struct wait_holds rest = *holds;

	details->waits_blamed++;
	if (wait->state == WAIT_UNMATCHED ||
	    !filter_passes_wait(&details->analysis->query.filter, wait))
		return;
	for (const struct hold_interval *interval; (interval = wait_holds_next(&rest));) {
		if (interval->holder.thread == NO_ID)
			continue;

		struct hold_row *row = row_table_add(&details->holds, sizeof(*row));

		*row = (struct hold_row){ .wait_id = details->waits_blamed,
					  .begin_ns = interval->begin_ns,
					  .end_ns = interval->end_ns,
					  .thread = interval->holder.thread,
					  .stack = interval->holder.stack,
					  .evidence = interval->holder.evidence,
					  .activity = interval->activity,
					  .shared = interval->holder.shared };
	}
}

static int keep_contexts(struct analysis *analysis, struct error *err)
{
	if (!aux_event(analysis->pass->meta))
		return 0;

	struct etm_summary *etm = pass_add(analysis->pass, &etm_module, &analysis->query, err);

	if (etm)
		etm->keeps_changes = true;
	return etm ? 0 : -1;
}

int details_keep(struct details *details, struct analysis *analysis, unsigned kinds,
		 struct error *err)
{
	*details = (struct details){ analysis, .holds.spill = &analysis->pass->spill };
	if (kinds & DETAIL_HOLDS)
		blame_listen(analysis_state(analysis, &blame_module),
			     (struct blame_listener){ keep_holds, details });
	if (kinds & DETAIL_SLICES && analysis_keep_slices(analysis, err))
		return -1;
	return kinds & DETAIL_CONTEXTS ? keep_contexts(analysis, err) : 0;
}

void details_fini(struct details *details)
{
	row_table_fini(&details->holds);
}

static void read_hold(struct detail_scan *scan)
{
	const struct hold_row *row = row_scan_next(&scan->holds, sizeof(*row));

	scan->hold = row ? *row : (struct hold_row){ .wait_id = UINT64_MAX };
}

struct detail_scan details_scan(const struct details *details)
{
	struct detail_scan scan = { .analysis = details->analysis,
				    .waits = analysis_scan(details->analysis),
				    .holds.table = &details->holds,
				    .slices = analysis_scan_slices(details->analysis) };

	read_hold(&scan);
	return scan;
}

void detail_scan_fini(struct detail_scan *scan)
{
	row_scan_fini(&scan->waits.rows);
	row_scan_fini(&scan->holds);
	row_scan_fini(&scan->slices);
}

bool detail_next_wait(struct detail_scan *scan, struct wait *wait)
{
	for (const struct wait_group *group; (group = wait_scan_next(&scan->waits, wait));) {
		scan->wait_id++;
		if (group->selected)
			return true;
	}
	return false;
}

bool detail_next_hold(struct detail_scan *scan, struct hold_row *hold)
{
	while (scan->hold.wait_id < scan->wait_id)
		read_hold(scan);
	if (scan->hold.wait_id != scan->wait_id)
		return false;
	*hold = scan->hold;
	read_hold(scan);
	return true;
}

const struct slice_row *detail_next_slice(struct detail_scan *scan)
{
	const struct task_filter *filter = &scan->analysis->query.filter.task;
	const struct thread *threads = scan->analysis->profile.threads.items;
	const struct slice_row *slice;

	while ((slice = row_scan_next(&scan->slices, sizeof(*slice))))
		if (task_filter_allows_thread(filter, &threads[slice->thread]) &&
		    id_ranges_allow(&filter->cpus, slice->cpu) &&
		    time_windows_overlap(&filter->time, slice->start_ns, slice->end_ns))
			break;
	return slice;
}

void details_visit_contexts(const struct details *details,
			    void (*visit)(void *context, int32_t cpu,
					  const struct etm_change *change),
			    void *context)
{
	const struct etm_summary *etm = analysis_state(details->analysis, &etm_module);

	if (!etm || !etm->keeps_changes)
		return;
	vec_each(cpu, &etm->cpus)
		vec_each(change, &cpu->changes)
			if (change->is_selected)
				visit(context, cpu->cpu, change);
}
