#include "analyzer/modules/etm/runs.h"

/* The trace between two timestamps. Either is 0 if it is missing. */
struct interval {
	uint64_t start, end;
	uint64_t start_branches, end_branches;
	size_t first_gap,
		last_gap; /* among the undated cuts; if there is none, the first is later */
};

void etm_runs_fini(struct etm_runs *runs)
{
	vec_fini(&runs->undated);
}

static uint64_t interpolate(const struct interval *span, uint64_t branches)
{
	uint64_t length = span->end - span->start;
	double share = (double)(branches - span->start_branches) /
		       (double)(span->end_branches - span->start_branches);
	double part = share * (double)length;

	return part < (double)length ? span->start + (uint64_t)part : span->end;
}

/* `near_start` and `near_end` say that no gap lies between the moment and that timestamp. */
static ALWAYS_INLINE struct etm_moment date(const struct interval *span, uint64_t branches,
					    bool near_start, bool near_end)
{
	bool from_start = near_start && span->start, from_end = near_end && span->end;
	bool at_start = from_start && branches == span->start_branches;
	bool at_end = from_end && branches == span->end_branches;
	struct etm_moment moment = { .earliest = span->start, .latest = span->end };

	if (at_start != at_end) {
		moment.best = moment.earliest = moment.latest = at_start ? span->start : span->end;
	} else if (from_start) {
		moment.best = from_end && !at_start ? interpolate(span, branches) : span->start;
	} else {
		moment.best = span->end ? span->end : span->start;
	}
	return moment;
}

static ALWAYS_INLINE void close_run(struct etm_runs *runs, const struct cs_tally *at, uint64_t end)
{
	struct etm_run *run = &runs->open;

	run->end = run->start.best ? MAX(end, run->start.best) : 0;
	run->bytes = at->bytes - runs->opened_at.bytes;
	run->packets = at->packets - runs->opened_at.packets;
	run->branches = at->branches - runs->opened_at.branches;
	if (run->packets)
		runs->emit(runs->context, run);
}

static ALWAYS_INLINE void open_run(struct etm_runs *runs, const struct etm_cut *cut,
				   struct etm_moment start)
{
	struct etm_run *run = &runs->open;

	/* A run with no packets is not emitted, so the next inherits its join. */
	run->join = run->packets ? cut->join : MAX(cut->join, run->join);
	run->owner = cut->owner;
	run->level = cut->level;
	run->start = start;
	runs->opened_at = cut->at;
}

void etm_runs_date_cuts(struct etm_runs *runs, uint64_t timestamp, uint64_t branches)
{
	struct interval span = { runs->timestamp, timestamp, runs->stamped_branches,
				 branches,	  SIZE_MAX,  0 };

	if (span.end < span.start)
		span.end = 0;
	/* Usually one cut lies between two timestamps, and is the end and the start alike. */
	if (runs->undated.count == 1 && runs->undated.items->join == ETM_JOIN_DIRECT) {
		struct etm_moment moment =
			date(&span, runs->undated.items->at.branches, true, true);

		close_run(runs, &runs->undated.items->at, moment.best);
		open_run(runs, runs->undated.items, moment);
		runs->undated.count = 0;
	}
	for (size_t i = 0; i < runs->undated.count; i++) {
		if (runs->undated.items[i].join != ETM_JOIN_DIRECT) {
			span.first_gap = MIN(span.first_gap, i);
			span.last_gap = i;
		}
	}
	for (size_t i = 0; i < runs->undated.count; i++) {
		struct etm_cut *cut = &runs->undated.items[i];
		bool no_gap_after = span.first_gap == SIZE_MAX || i > span.last_gap;

		close_run(runs, &cut->at,
			  date(&span, cut->at.branches, i <= span.first_gap, no_gap_after).best);
		open_run(runs, cut,
			 date(&span, cut->at.branches, i < span.first_gap, i >= span.last_gap));
	}
	runs->undated.count = 0;
}

void etm_runs_break(struct etm_runs *runs, const struct cs_tally *at)
{
	etm_runs_cut(runs, at, (struct etm_owner){ ETM_DOUBT_BEFORE_ID, 0 }, CS_LEVEL_UNKNOWN,
		     ETM_JOIN_LOSS);
	etm_runs_date_cuts(runs, 0, 0);
	runs->timestamp = 0;
}
