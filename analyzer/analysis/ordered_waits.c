#include "analyzer/analysis/ordered_waits.h"

struct late_wait {
	struct wait wait;
	uint64_t id;
	size_t first_hold, end_of_holds; /* in late_holds */
};

static bool next_with_length(struct detail_scan *scan, struct wait *wait)
{
	while (detail_next_wait(scan, wait))
		if (wait->state != WAIT_UNMATCHED)
			return true;
	return false;
}

static int earliest_end_first(const void *a, const void *b)
{
	const struct late_wait *x = a, *y = b;

	return x->wait.end_ns != y->wait.end_ns ? COMPARE(x->wait.end_ns, y->wait.end_ns)
						: COMPARE(x->id, y->id);
}

void ordered_waits_init(struct ordered_waits *waits, const struct details *details)
{
	struct detail_scan scan = details_scan(details);
	uint64_t latest_ns = 0;
	struct hold_row hold;
	struct wait wait;

	*waits = (struct ordered_waits){ details_scan(details), .must_advance = true };
	while (next_with_length(&scan, &wait)) {
		size_t first_hold = waits->late_holds.count;

		if (wait.end_ns >= latest_ns) {
			latest_ns = wait.end_ns;
			continue;
		}
		while (detail_next_hold(&scan, &hold))
			vec_push(&waits->late_holds, hold);
		vec_push(&waits->late, (struct late_wait){ wait, scan.wait_id, first_hold,
							   waits->late_holds.count });
	}
	vec_sort(&waits->late, earliest_end_first);
	detail_scan_fini(&scan);
}

void ordered_waits_fini(struct ordered_waits *waits)
{
	detail_scan_fini(&waits->scan);
	vec_fini(&waits->late);
	vec_fini(&waits->late_holds);
}

static void advance(struct ordered_waits *waits)
{
	uint64_t latest_ns = waits->punctual.end_ns;

	do
		waits->has_punctual = next_with_length(&waits->scan, &waits->punctual);
	while (waits->has_punctual && waits->punctual.end_ns < latest_ns);
}

/* A late wait ends before some punctual one, so none is left when those run out. */
const struct wait *ordered_next_wait(struct ordered_waits *waits)
{
	if (waits->must_advance)
		advance(waits);
	if (!waits->has_punctual)
		return NULL;
	waits->must_advance =
		waits->next_late == waits->late.count ||
		waits->late.items[waits->next_late].wait.end_ns >= waits->punctual.end_ns;
	if (waits->must_advance)
		return &waits->punctual;

	const struct late_wait *late = &waits->late.items[waits->next_late++];

	waits->next_hold = late->first_hold;
	waits->end_of_holds = late->end_of_holds;
	return &late->wait;
}

bool ordered_next_hold(struct ordered_waits *waits, struct hold_row *hold)
{
	if (waits->must_advance)
		return detail_next_hold(&waits->scan, hold);
	if (waits->next_hold == waits->end_of_holds)
		return false;
	*hold = waits->late_holds.items[waits->next_hold++];
	return true;
}
