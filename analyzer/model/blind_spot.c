#include "analyzer/model/blind_spot.h"

#include <inttypes.h>

#include "formats/output/units.h"

static const struct {
	const char *name, *remedy;
} causes[BLIND_CAUSES] = {
	[BLIND_LOST] = { "lost", "record with a larger -m" },
	[BLIND_OVERWRITTEN] = { "overwritten", "record with a larger -m, or without --overwrite" },
	[BLIND_CUT] = { "cut", "let perf finish, and copy all of its output" },
	[BLIND_PAUSED] = { "paused", "record without -D ranges and --control" },
	[BLIND_CPUS] = { "cpus", "record without -C" },
	[BLIND_SAMPLED] = { "sampled", "record without -F and --no-period" },
	[BLIND_EXCLUDED] = { "excluded", "record without --all-user and :u" },
	[BLIND_TASKS] = { "tasks", "record without --per-thread, --no-inherit and -t" },
};

const char *blind_cause_name(enum blind_cause cause)
{
	return causes[cause].name;
}

const char *blind_cause_remedy(enum blind_cause cause)
{
	return causes[cause].remedy;
}

uint64_t blind_spots_cover_ns(const struct blind_spot_list *spots, enum blind_cause cause,
			      uint64_t start_ns, uint64_t end_ns)
{
	uint64_t total_ns = 0;

	vec_each(spot, spots) {
		if (cause != BLIND_CAUSES && spot->cause != cause)
			continue;
		total_ns += elapsed(MAX(start_ns, spot->start_ns), MIN(end_ns, spot->end_ns));
		start_ns = MAX(start_ns, spot->end_ns);
	}
	return total_ns;
}

bool blind_totals_any(const struct blind_totals *totals)
{
	for (enum blind_cause cause = 0; cause < BLIND_CAUSES; cause++)
		if (totals->count[cause])
			return true;
	return false;
}

char *blind_cause_label(const struct blind_totals *totals, enum blind_cause cause)
{
	uint64_t ns = cause < BLIND_TIMED_CAUSES ? totals->hidden_ns[cause] : 0;
	struct figure hidden = as_duration(ns);

	switch (cause) {
	case BLIND_LOST:
		return ns ? xasprintf("full ring buffers hide parts of %s", hidden.text)
			  : xstrdup("ring buffers were full");
	case BLIND_OVERWRITTEN:
		return xasprintf("ring buffers wrapped, and some CPUs lack the first %s",
				 hidden.text);
	case BLIND_CUT:
		return xasprintf("the capture is cut or damaged, and some CPUs lack up to %s",
				 hidden.text);
	case BLIND_PAUSED:
		return ns ? xasprintf("the recording was paused for about %s", hidden.text)
			  : xstrdup("the recording may have been paused whenever no event came");
	case BLIND_CPUS:
		return xasprintf(
			"only %" PRIu32 " of the CPUs %s recorded, %s", totals->recorded_cpus,
			totals->recorded_cpus == 1 ? "was" : "were",
			totals->tasks_roam
				? "and waiters ran on others too, so sleeping waits are suspect"
				: "but no waiter was seen to leave");
	case BLIND_SAMPLED:
		return xstrdup(
			"only a sample of the lock events was recorded, so no wait has a length");
	case BLIND_EXCLUDED:
		return xstrdup("the lock events were limited to user space, where they never fire");
	default:
		return xstrdup("threads and processes that started during the recording were not "
			       "followed");
	}
}
