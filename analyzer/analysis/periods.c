#include "analyzer/analysis/periods.h"

#include "formats/perf/sorting/heap.h"

/* A wait, for working out the depth of the queue. */
struct span {
	uint64_t begin_ns, end_ns;
	uint64_t earlier_ns; /* no wait before it in the table ends later */
};

static size_t period_of(const struct periods *periods, uint64_t time_ns)
{
	return MIN(elapsed(periods->start_ns, time_ns) / periods->period_ns, PERIODS - 1);
}

static void cover_waits(struct periods *periods, const struct profile *profile)
{
	uint64_t first_ns = UINT64_MAX, last_ns = 0;

	vec_each(group, &profile->groups) {
		if (group_counts(group)) {
			first_ns = MIN(first_ns, group->first_ns);
			last_ns = MAX(last_ns, group->last_ns);
		}
	}
	periods->start_ns = MIN(first_ns, last_ns);
	periods->period_ns = elapsed(first_ns, last_ns) / PERIODS + 1;
}

static uint64_t period_start_ns(const struct periods *periods, size_t period)
{
	return add_saturating(periods->start_ns, period * periods->period_ns);
}

/* Gives each period its part of a wait that begins in `period`. */
static void spread_wait(struct periods *periods, size_t period, const struct wait *wait)
{
	for (uint64_t from_ns = wait->begin_ns; from_ns < wait->end_ns; period++) {
		uint64_t until_ns = period + 1 < PERIODS ? MIN(wait->end_ns,
							       period_start_ns(periods, period + 1))
							 : wait->end_ns;

		periods->all[period].wait_ns += until_ns - from_ns;
		from_ns = until_ns;
	}
}

#define UNSORTED_BEGINS 64

/*
 * Goes back through time, which is kept upside down so that a heap gives the latest first. It holds
 * the begins of the waits whose ends it has passed. The depth is far below its peak most of the
 * time, so they are sorted only when there are enough of them to raise that.
 */
struct sweep {
	struct time_heap begins;
	uint64_t unsorted_ns[UNSORTED_BEGINS];
	size_t unsorted;
	size_t period;
};

/* Raises the present period's peak to the depth just before a time. */
static NOINLINE void measure_depth(struct sweep *sweep, struct periods *periods, uint64_t now_ns)
{
	uint64_t *peak = &periods->all[sweep->period].peak;
	size_t open = 0;

	while (sweep->begins.count && ~heap_first_ns(&sweep->begins) >= now_ns)
		heap_pop(&sweep->begins);
	for (size_t i = 0; i < sweep->unsorted; i++) {
		sweep->unsorted_ns[open] = sweep->unsorted_ns[i];
		open += sweep->unsorted_ns[i] < now_ns;
	}
	*peak = MAX(*peak, sweep->begins.count + open);
	sweep->unsorted = open;
	while (sweep->unsorted > UNSORTED_BEGINS / 2)
		heap_push(&sweep->begins,
			  (struct heap_item){ .time_ns = ~sweep->unsorted_ns[--sweep->unsorted] });
}

/* A period that it enters from its end starts with the waits that are open there. */
static void sweep_back_to(struct sweep *sweep, struct periods *periods, uint64_t time_ns)
{
	while (sweep->period && time_ns <= period_start_ns(periods, sweep->period)) {
		uint64_t boundary_ns = period_start_ns(periods, sweep->period);

		sweep->period--;
		measure_depth(sweep, periods, boundary_ns);
	}
}

static void pass_end(struct sweep *sweep, struct periods *periods, uint64_t begin_ns,
		     uint64_t end_ns)
{
	sweep_back_to(sweep, periods, end_ns);
	sweep->unsorted_ns[sweep->unsorted++] = begin_ns;
	if (sweep->unsorted == UNSORTED_BEGINS ||
	    sweep->begins.count + sweep->unsorted > periods->all[sweep->period].peak)
		measure_depth(sweep, periods, end_ns);
}

/* `late` has the waits that came out of order, by their ends, with their begins as `sequence`. */
static void pass_late_ends(struct sweep *sweep, struct periods *periods, struct time_heap *late,
			   uint64_t time_ns)
{
	while (late->count && ~heap_first_ns(late) >= time_ns) {
		struct heap_item wait = heap_pop(late);

		pass_end(sweep, periods, wait.sequence, ~wait.time_ns);
	}
}

/* Waits come as they end. So going backwards, only those that are open have to be remembered. */
static void measure_depths(struct periods *periods, const struct row_table *spans)
{
	struct row_scan scan = { .table = spans };
	struct sweep sweep = { .period = PERIODS - 1 };
	struct time_heap late = { 0 };

	for (const struct span *span; (span = row_scan_previous(&scan, sizeof(*span)));) {
		pass_late_ends(&sweep, periods, &late, MAX(span->end_ns, span->earlier_ns));
		if (likely(span->end_ns >= span->earlier_ns))
			pass_end(&sweep, periods, span->begin_ns, span->end_ns);
		else
			heap_push(&late, (struct heap_item){ ~span->end_ns, span->begin_ns, NULL });
	}
	pass_late_ends(&sweep, periods, &late, 0);
	sweep_back_to(&sweep, periods, 0);
	vec_fini(&sweep.begins);
	vec_fini(&late);
	row_scan_fini(&scan);
}

void period_meter_init(struct period_meter *meter, struct periods *periods,
		       const struct profile *profile, struct spill *spill)
{
	*meter = (struct period_meter){ .periods = periods, .spans.spill = spill };
	cover_waits(periods, profile);
}

void period_meter_add(struct period_meter *meter, const struct wait *wait, bool is_counted)
{
	size_t period = period_of(meter->periods, wait->begin_ns);

	meter->periods->all[period].begins += is_counted;
	spread_wait(meter->periods, period, wait);
	*(struct span *)row_table_add(&meter->spans, sizeof(struct span)) =
		(struct span){ wait->begin_ns, wait->end_ns, meter->latest_ns };
	meter->latest_ns = MAX(meter->latest_ns, wait->end_ns);
}

void period_meter_finish(struct period_meter *meter)
{
	measure_depths(meter->periods, &meter->spans);
	row_table_fini(&meter->spans);
}
