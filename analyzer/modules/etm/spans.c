#include "analyzer/modules/etm/spans.h"

#include "analyzer/modules/etm/follow.h"

/* The spans that a step can be in. They are looked for again only at a new thread or timestamp. */
struct lane {
	uint32_t thread;
	uint64_t earliest_ns, latest_ns;
	VEC(struct etm_span *) spans;
	struct etm_step last;
};

struct counting {
	struct etm_follower follower;
	struct etm_span *spans;
	size_t count;
	VEC(struct lane) lanes; /* by the index of the source */
};

void etm_span_fini(struct etm_span *span)
{
	vec_fini(&span->functions);
}

static void find_spans(const struct counting *job, struct lane *lane, const struct etm_step *step)
{
	int64_t tid = job->follower.threads.items[step->thread].who.tid;

	lane->thread = step->thread;
	lane->earliest_ns = step->earliest_ns;
	lane->latest_ns = step->latest_ns;
	lane->spans.count = 0;
	for (struct etm_span *span = job->spans; span < job->spans + job->count; span++)
		if (span->tid == tid && step->latest_ns > span->begin_ns &&
		    step->earliest_ns < span->end_ns)
			vec_push(&lane->spans, span);
}

static void count(struct etm_span *span, const struct etm_name_key *name,
		  const struct etm_step *step)
{
	struct etm_span_function *row;

	if (name->is_missing)
		span->missing = name->module;
	if (!step->instructions)
		return;
	row = table_get(&span->counts, &step->name);
	row->function = name->function;
	row->module = name->module;
	if (step->earliest_ns >= span->begin_ns && step->latest_ns <= span->end_ns) {
		row->instructions += step->instructions;
		span->instructions += step->instructions;
		return;
	}
	row->edge_instructions += step->instructions;
	span->edge_instructions += step->instructions;
	span->edge_ns = MAX(span->edge_ns, step->latest_ns == UINT64_MAX
						   ? UINT64_MAX
						   : elapsed(step->earliest_ns, step->latest_ns));
}

/* The trace breaks just after the lane's last step, or else just before it. */
static void note_loss(struct lane *lane, bool is_after)
{
	const struct etm_step *step = &lane->last;

	vec_each(span, &lane->spans)
		(*span)->has_loss |= is_after ? step->time_ns < (*span)->end_ns
					      : !step->time_ns || step->time_ns > (*span)->begin_ns;
}

static void on_step(void *state, const struct etm_track *track, const struct etm_step *step)
{
	struct counting *job = state;
	struct lane *lane = vec_get(&job->lanes, track->source->index);

	/* A thread that goes on where it stopped has lost nothing at the end of a slice. */
	bool breaks = step->follows_loss ||
		      (step->join == ETM_JOIN_LOSS &&
		       (lane->last.thread != step->thread || lane->last.end != step->start));

	if (breaks)
		note_loss(lane, true);
	if (step->thread != lane->thread || step->earliest_ns != lane->earliest_ns ||
	    step->latest_ns != lane->latest_ns)
		find_spans(job, lane, step);
	vec_each(span, &lane->spans)
		count(*span, &job->follower.names.items[step->name].key, step);
	lane->last = *step;
	if (breaks)
		note_loss(lane, false);
}

static int compare_functions(const void *left, const void *right)
{
	const struct etm_span_function *a = left, *b = right;

	if (a->instructions != b->instructions)
		return COMPARE(b->instructions, a->instructions);
	if (a->edge_instructions != b->edge_instructions)
		return COMPARE(b->edge_instructions, a->edge_instructions);
	return COMPARE(a->key, b->key);
}

static int follow_spans(struct counting *job, struct error *err)
{
	struct task_filter filter = { .tids = { xcalloc(job->count, sizeof(struct id_range)),
						job->count } };
	int result;

	for (size_t i = 0; i < job->count; i++)
		filter.tids.items[i] = (struct id_range){ job->spans[i].tid, job->spans[i].tid };
	job->follower.filter = &filter;
	result = etm_follow(&job->follower, err);
	job->follower.filter = NULL;
	free(filter.tids.items);
	return result;
}

int etm_functions_between(const struct etm_sideband *sideband, struct etm_span *spans, size_t count,
			  struct error *err)
{
	struct counting job = { { sideband, .step = on_step, .context = &job },
				spans,
				.count = count };
	struct cs_flow_library *library;
	int result;

	if (!etm_has_time(sideband))
		return error_set(err, "%s",
				 sideband->trace.clock == CS_CLOCK_NONE
					 ? "the trace has no timestamps"
					 : sideband->trace.why_unrelated);
	job.follower.library = library = cs_flow_library_open(err);
	if (!library)
		return -1;
	result = count ? follow_spans(&job, err) : 0;
	for (struct etm_span *span = spans; span < spans + count; span++) {
		vec_each(row, &span->counts)
			vec_push(&span->functions, *row);
		vec_sort(&span->functions, compare_functions);
		table_fini(&span->counts);
	}
	vec_each(lane, &job.lanes) {
		note_loss(lane, true);
		vec_fini(&lane->spans);
	}
	vec_fini(&job.lanes);
	etm_follower_fini(&job.follower);
	cs_flow_library_free(library);
	return result;
}
