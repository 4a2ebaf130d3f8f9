#include "analyzer/summary/summary.h"

_Static_assert(SLICES <= 32, "cell_slices.occupied has a bit for each");

void summary_fini(struct summary *summary)
{
	profile_fini(&summary->profile);
	vec_fini(&summary->totals);
	vec_fini(&summary->slices);
	vec_fini(&summary->slice_ns);
	vec_fini(&summary->warnings);
}

void summary_push_slices(struct summary *summary, const uint64_t ns[SLICES])
{
	struct group_slices slices = { .first = summary->slice_ns.count };

	for (unsigned i = 0; i < SLICES; i++) {
		if (!ns[i])
			continue;
		slices.occupied |= UINT32_C(1) << i;
		vec_push(&summary->slice_ns, ns[i]);
	}
	vec_push(&summary->slices, slices);
}

void summary_add_slices(const struct summary *summary, uint32_t group, double ns[SLICES])
{
	struct group_slices slices = summary->slices.items[group];

	for (; slices.occupied; slices.occupied &= slices.occupied - 1)
		ns[__builtin_ctz(slices.occupied)] +=
			(double)summary->slice_ns.items[slices.first++];
}

bool recording_has_activity(const struct recording_totals *totals, enum recording_activity activity)
{
	return activity < ACTIVITY_TRACE_PACKETS ? totals->has_context : totals->has_trace;
}
