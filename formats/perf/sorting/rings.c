#include "formats/perf/sorting/rings.h"

/* A ring's size is a power of two, the same for every CPU, and at least this. */
#define RING_SIZE_LEAST (4 * KIB)
#define LOST_RECORD_SIZE_MAX 72

struct ring {
	int64_t key;
	uint64_t last_ns; /* of its newest record */

	/* Its drain in the present round, and what came before. */
	uint64_t bytes, first_ns;
	uint64_t earlier_bytes, earlier_last_ns;

	bool may_be_full; /* and so it may have lost records, of which it has yet to tell */
	bool is_broken;	  /* records are missing before its next one */
	enum perf_gap_cause cause;
	uint64_t lost_ns; /* of a backward ring's LOST record, until the older record after it */
};

void rings_fini(struct rings *rings)
{
	table_fini(&rings->all);
	vec_fini(&rings->drained);
}

static bool is_backward(const struct ring *ring)
{
	return ring->key & 1;
}

/* Where records do not give their CPU, all rings pass for one. */
static bool is_many_rings(const struct ring *ring)
{
	return ring->key < 0;
}

static void add_gap(struct rings *rings, enum perf_gap_cause cause, int32_t cpu, uint64_t start_ns,
		    uint64_t end_ns)
{
	/* A damaged stamp can put the start after the end. */
	start_ns = MIN(start_ns, end_ns);
	vec_push(rings->gaps, (struct perf_gap){ start_ns, PERF_ITEM_GAP, cause, cpu,
						 MAX(end_ns, add_saturating(start_ns, 1)) });
}

static int32_t cpu_of(const struct rings *rings, const struct ring *ring)
{
	return is_many_rings(ring) || rings->capture->meta.target.has_thread_rings
		       ? CPU_UNKNOWN
		       : (int32_t)(ring->key / 2);
}

/* The time up to which a ring is known to be whole. */
static uint64_t whole_until(const struct rings *rings, const struct ring *ring)
{
	return is_many_rings(ring) ? rings->settled_before_ns : ring->last_ns;
}

/* Whether a ring that held so much had no room for another record. */
static bool fills_ring(const struct rings *rings, const struct ring *ring, uint64_t bytes)
{
	uint64_t size = RING_SIZE_LEAST;

	while (size < MAX(bytes, rings->most_bytes[is_backward(ring)]))
		size *= 2;
	return size - bytes < MIN(2 * rings->largest_record + LOST_RECORD_SIZE_MAX, size / 2);
}

/*
 * The kernel counts a drain as part of the ring until perf has written it out, so two drains can
 * fill it together. A backward ring that is full has wrapped, and lost its oldest records.
 */
static void end_drain(struct rings *rings, struct ring *ring)
{
	bool is_full = fills_ring(rings, ring, ring->bytes);

	if (ring->lost_ns)
		add_gap(rings, GAP_LOST, cpu_of(rings, ring), ring->earlier_last_ns, ring->lost_ns);
	if (!is_backward(ring)) {
		ring->may_be_full =
			is_full || fills_ring(rings, ring, ring->bytes + ring->earlier_bytes);
	} else if (is_full || ring->is_broken || is_many_rings(ring)) {
		add_gap(rings, ring->is_broken ? ring->cause : GAP_OVERWRITTEN, cpu_of(rings, ring),
			ring->earlier_last_ns, ring->first_ns);
		ring->is_broken = false;
	}
	ring->earlier_bytes = ring->bytes;
	ring->earlier_last_ns = ring->last_ns;
	ring->bytes = ring->first_ns = ring->lost_ns = 0;
}

static void end_drains(struct rings *rings)
{
	vec_each(id, &rings->drained) {
		const struct ring *ring = &rings->all.items[*id];
		uint64_t *most = &rings->most_bytes[is_backward(ring)];

		*most = MAX(*most, is_many_rings(ring) ? 0 : ring->bytes);
	}
	vec_each(id, &rings->drained)
		end_drain(rings, &rings->all.items[*id]);
	rings->drained.count = 0;
}

/*
 * A round only says that every ring was visited. So what comes after it is no older than the
 * newest record of the round before. This round must reach that time too, or one damaged stamp far
 * in the future would settle all the rest of the capture.
 */
static void end_round(struct rings *rings)
{
	end_drains(rings);
	rings->has_rounds = true;
	if (!rings->newest_ns)
		return;
	rings->settled_before_ns = rings->settled_ns;
	rings->settled_ns = MIN(rings->last_round_newest_ns, rings->newest_ns);
	rings->last_round_newest_ns = rings->newest_ns;
	rings->newest_ns = 0;
}

/* The ring's next records, with these times, are on the far side of any gap that it has open. */
static void close_gap(struct rings *rings, struct ring *ring, uint64_t first_ns, uint64_t last_ns)
{
	int32_t cpu = cpu_of(rings, ring);

	if (ring->lost_ns)
		add_gap(rings, GAP_LOST, cpu, last_ns, ring->lost_ns);
	ring->lost_ns = 0;
	if (!ring->is_broken)
		return;
	if (!is_backward(ring))
		add_gap(rings, ring->cause, cpu, whole_until(rings, ring),
			is_many_rings(ring) ? MAX(first_ns, rings->newest_ns) : first_ns);
	else if (ring->cause == GAP_LOST)
		ring->lost_ns = last_ns;
	else
		add_gap(rings, ring->cause, cpu, last_ns, MAX(ring->first_ns, last_ns));
	ring->is_broken = false;
}

static void add_records(struct rings *rings, const struct drain *drain)
{
	uint32_t id = table_id(&rings->all, &drain->ring);
	struct ring *ring = &rings->all.items[id];
	uint64_t first_ns = drain->before_first_ns + 1;

	if (!ring->bytes)
		vec_push(&rings->drained, id);
	if (first_ns)
		close_gap(rings, ring, first_ns, drain->last_ns);
	ring->bytes += drain->bytes;
	ring->first_ns = is_backward(ring) && is_many_rings(ring)
				 ? MAX(ring->first_ns, first_ns)
				 : earliest_time(ring->first_ns, first_ns);
	ring->last_ns = MAX(ring->last_ns, drain->last_ns);
	rings->present = id + 1;
	rings->largest_record = MAX(rings->largest_record, drain->largest_record);
	rings->is_unsorted |= first_ns && first_ns < rings->newest_ns;
	rings->newest_ns = MAX(rings->newest_ns, drain->last_ns);
}

static void mark_broken(struct ring *ring, enum perf_gap_cause cause)
{
	ring->is_broken = true;
	ring->cause = cause;
}

uint64_t rings_follow(struct rings *rings, const struct segment *segment)
{
	rings->is_compressed |= segment->is_inflated;
	vec_each(drain, &segment->drains) {
		if (drain->kind == DRAIN_RECORDS)
			add_records(rings, drain);
		else if (drain->kind == DRAIN_ROUND)
			end_round(rings);
		else if (drain->kind == DRAIN_LOSS)
			mark_broken(table_get(&rings->all, &drain->ring), GAP_LOST);
		else if (drain->kind == DRAIN_DAMAGE && rings->present)
			mark_broken(&rings->all.items[rings->present - 1], GAP_CUT);
		rings->has_init |= drain->kind == DRAIN_INIT;
		rings->is_cut |= drain->kind == DRAIN_CUT;
	}

	/* A LOST record waits for its ring's next record, however long that takes. */
	uint64_t settled_ns = rings->settled_ns;

	vec_each(ring, &rings->all)
		if (ring->may_be_full || ring->is_broken)
			settled_ns = MIN(settled_ns, whole_until(rings, ring));
	return settled_ns;
}

static void end_ring(struct rings *rings, const struct ring *ring, enum perf_gap_cause cause)
{
	uint64_t start_ns = whole_until(rings, ring);

	if (!ring->may_be_full && !ring->is_broken)
		start_ns = MAX(start_ns, rings->settled_ns);
	add_gap(rings, cause, cpu_of(rings, ring), start_ns, TIME_NEVER);
}

static void cut(struct rings *rings, bool is_only_file)
{
	const struct perf_target *target = &rings->capture->meta.target;
	size_t cpus = 0;

	vec_each(ring, &rings->all) {
		end_ring(rings, ring, GAP_CUT);
		cpus += is_backward(ring) == rings->capture->events.backward;
	}
	if (is_only_file && (!target->cpu_count || cpus < target->cpu_count))
		add_gap(rings, GAP_CUT, CPU_UNSEEN, rings->settled_ns, TIME_NEVER);
}

bool rings_end(struct rings *rings, bool is_only_file)
{
	/*
	 * The pipe form does not state its length, but `perf record` ends every round. Only the
	 * last of a round's compressed records can come after its end.
	 */
	if (rings->is_compressed)
		rings->settled_ns = rings->settled_before_ns;

	bool ends_in_round = rings->capture->meta.is_pipe && !rings->is_compressed &&
			     rings->newest_ns && rings->has_init &&
			     (rings->has_rounds || rings->is_unsorted);
	bool is_cut = rings->is_cut || rings->capture->unfinished;

	/* The end of a backward ring's drain has its oldest records. */
	if ((is_cut || ends_in_round) && rings->present &&
	    is_backward(&rings->all.items[rings->present - 1]))
		mark_broken(&rings->all.items[rings->present - 1], GAP_CUT);
	end_drains(rings);
	vec_each(ring, &rings->all)
		if (ring->is_broken)
			end_ring(rings, ring, ring->cause);
	if (is_cut || ends_in_round)
		cut(rings, is_only_file);
	return ends_in_round && !is_cut;
}

bool rings_blame_full(struct rings *rings)
{
	size_t known = rings->gaps->count;

	vec_each(ring, &rings->all)
		if (ring->may_be_full)
			end_ring(rings, ring, GAP_LOST);
	return rings->gaps->count > known;
}

void rings_blame_all(struct rings *rings)
{
	vec_each(ring, &rings->all)
		end_ring(rings, ring, GAP_LOST);
}
