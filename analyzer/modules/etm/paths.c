#include "analyzer/modules/etm/paths.h"

/* The stretch that one CPU is in. A long one is kept in parts, which have one timestamp. */
struct open_stretch {
	struct etm_stretch stretch;
	VEC(struct etm_visit) visits;
};

void etm_paths_fini(struct etm_paths *paths)
{
	vec_each(stretch, &paths->stretches)
		spill_drop(paths->spill, stretch->visits);
	vec_fini(&paths->stretches);
}

static void keep_stretch(struct etm_paths *paths, struct open_stretch *open)
{
	if (!open->visits.count)
		return;
	open->stretch.number = paths->stretches.count;
	open->stretch.visits = spill_put(paths->spill, open->visits.items,
					 open->visits.count * sizeof(*open->visits.items));
	vec_push(&paths->stretches, open->stretch);
	open->visits.count = 0;
}

static bool continues(const struct etm_visit *visit, const struct etm_step *step)
{
	return visit->name == step->name && visit->is_in_time == step->is_in_time &&
	       (visit->ending == CS_GOES_ON || visit->ending == CS_JUMPS ||
		(visit->ending == CS_ENDS_UNKNOWN && !step->instructions));
}

static void on_step(void *state, const struct etm_track *track, const struct etm_step *step)
{
	struct etm_paths *paths = state;
	struct open_stretch *open = vec_get(&paths->open, track->source->index);
	struct etm_visit *visit;

	if (step->join != ETM_JOIN_DIRECT) {
		keep_stretch(paths, open);
		open->stretch =
			(struct etm_stretch){ step->thread, track->source->cpu, track->slice.number,
					      .timestamp = step->timestamp };
	}
	visit = open->visits.count ? &open->visits.items[open->visits.count - 1] : NULL;
	if (!visit || !continues(visit, step)) {
		if (open->visits.count == ETM_STRETCH_MAX)
			keep_stretch(paths, open);
		visit = vec_add(&open->visits);
		*visit = (struct etm_visit){ .start = step->start,
					     .time_ns = step->time_ns,
					     .earliest_ns = step->earliest_ns,
					     .latest_ns = step->latest_ns,
					     .name = step->name,
					     .join = step->join,
					     .is_entry = step->is_entry,
					     .follows_loss = step->follows_loss,
					     .is_in_time = step->is_in_time };
	}
	visit->end = step->end;
	visit->end_ns = step->time_ns;
	visit->instructions += step->instructions;
	visit->ending = step->ending;
}

static int compare_as_written(const void *left, const void *right)
{
	const struct etm_stretch *a = left, *b = right;

	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	return a->slice != b->slice ? COMPARE(a->slice, b->slice) : COMPARE(a->number, b->number);
}

static int compare_in_time(const void *left, const void *right)
{
	const struct etm_stretch *a = left, *b = right;

	if (a->thread == b->thread && a->timestamp != b->timestamp)
		return COMPARE(a->timestamp, b->timestamp);
	return compare_as_written(a, b);
}

/* A stretch with no timestamp stays behind the one that was written before it. */
static void sort_stretches(struct etm_paths *paths)
{
	vec_sort(&paths->stretches, compare_as_written);
	vec_each(stretch, &paths->stretches)
		if (!stretch->timestamp && stretch > paths->stretches.items &&
		    stretch[-1].thread == stretch->thread)
			stretch->timestamp = stretch[-1].timestamp;
	vec_sort(&paths->stretches, compare_in_time);
}

/* CPUs that share a sink share its slices, and only timestamps order their trace. */
static bool order_is_guessed(const struct etm_paths *paths)
{
	vec_each(stretch, &paths->stretches)
		if (stretch > paths->stretches.items && !stretch->timestamp &&
		    stretch[-1].thread == stretch->thread && stretch[-1].slice == stretch->slice &&
		    stretch[-1].cpu != stretch->cpu)
			return true;
	return false;
}

int etm_paths_gather(struct etm_paths *paths, struct etm_follower *follower, struct error *err)
{
	struct pass *pass = follower->sideband->pass;
	int result;

	paths->spill = &pass->spill;
	follower->step = on_step;
	follower->context = paths;
	result = etm_follow(follower, err);
	vec_each(open, &paths->open) {
		keep_stretch(paths, open);
		vec_fini(&open->visits);
	}
	vec_fini(&paths->open);
	sort_stretches(paths);
	if (order_is_guessed(paths))
		notes_add(&pass->warnings,
			  "%s: a thread moved between CPUs and the trace has no timestamps, so its "
			  "stretches may be out of order; record with -e cs_etm/timestamp/",
			  pass->meta->name);
	return result;
}

size_t etm_paths_read(const struct etm_paths *paths, const struct etm_stretch *stretch,
		      struct etm_visit visits[ETM_STRETCH_MAX])
{
	spill_get(paths->spill, stretch->visits, visits);
	return stretch->visits.size / sizeof(*visits);
}
