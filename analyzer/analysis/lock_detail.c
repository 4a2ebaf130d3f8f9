#include "analyzer/analysis/lock_detail.h"

#include "formats/perf/sorting/heap.h"

/* A wait that counts, for working out the depth of the queue. */
struct span {
	uint64_t begin_ns, end_ns;
	uint64_t earlier_ns; /* no wait before it in the table ends later */
};

#define RECENT_THREADS 4096

struct thread_group {
	struct thread_group_key {
		uint32_t thread, part;
	} key;
};

uint64_t length_band_start_ns(size_t band)
{
	uint64_t ns = !band ? 0 : band % 2 ? 1 : 3;

	for (; band > 2; band -= 2)
		ns *= 10;
	return ns;
}

/* Each band is more than twice as long as the one before, so a power of two meets at most two. */
struct bands_by_bits {
	uint8_t first[64];
	uint64_t second_ns[64]; /* where the next one starts */
};

static void bands_init(struct bands_by_bits *bands)
{
	for (size_t bit = 0, band = 0; bit < 64; bit++) {
		while (bit && band + 1 < LENGTH_BANDS &&
		       length_band_start_ns(band + 1) <= UINT64_C(1) << bit)
			band++;
		bands->first[bit] = band;
		bands->second_ns[bit] =
			band + 1 < LENGTH_BANDS ? length_band_start_ns(band + 1) : 0;
	}
}

static size_t band_of(const struct bands_by_bits *bands, uint64_t ns)
{
	size_t bit = 63 - __builtin_clzll(ns | 1);

	return bands->first[bit] + (bands->second_ns[bit] && ns >= bands->second_ns[bit]);
}

static size_t period_of(const struct lock_detail *detail, uint64_t time_ns)
{
	return MIN(elapsed(detail->start_ns, time_ns) / detail->period_ns, PERIODS - 1);
}

static void add_to_tally(struct tally *tally, const struct wait *wait)
{
	tally->count++;
	tally->total_ns = add_saturating(tally->total_ns, wait_length_ns(wait));
}

static void cover_waits(struct lock_detail *detail, const struct profile *profile)
{
	uint64_t first_ns = UINT64_MAX, last_ns = 0;

	vec_each(group, &profile->groups) {
		if (group_counts(group)) {
			first_ns = MIN(first_ns, group->first_ns);
			last_ns = MAX(last_ns, group->last_ns);
		}
	}
	detail->start_ns = MIN(first_ns, last_ns);
	detail->period_ns = elapsed(first_ns, last_ns) / PERIODS + 1;
}

static uint64_t period_start_ns(const struct lock_detail *detail, size_t period)
{
	return add_saturating(detail->start_ns, period * detail->period_ns);
}

/* Gives each period its part of a wait that begins in `period`. */
static void spread_wait(struct lock_detail *detail, size_t period, const struct wait *wait)
{
	for (uint64_t from_ns = wait->begin_ns; from_ns < wait->end_ns; period++) {
		uint64_t until_ns = period + 1 < PERIODS
					    ? MIN(wait->end_ns, period_start_ns(detail, period + 1))
					    : wait->end_ns;

		detail->periods[period].wait_ns += until_ns - from_ns;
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
static NOINLINE void measure_depth(struct sweep *sweep, struct lock_detail *detail, uint64_t now_ns)
{
	uint64_t *peak = &detail->periods[sweep->period].peak;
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
static void sweep_back_to(struct sweep *sweep, struct lock_detail *detail, uint64_t time_ns)
{
	while (sweep->period && time_ns <= period_start_ns(detail, sweep->period)) {
		uint64_t boundary_ns = period_start_ns(detail, sweep->period);

		sweep->period--;
		measure_depth(sweep, detail, boundary_ns);
	}
}

static void pass_end(struct sweep *sweep, struct lock_detail *detail, uint64_t begin_ns,
		     uint64_t end_ns)
{
	sweep_back_to(sweep, detail, end_ns);
	sweep->unsorted_ns[sweep->unsorted++] = begin_ns;
	if (sweep->unsorted == UNSORTED_BEGINS ||
	    sweep->begins.count + sweep->unsorted > detail->periods[sweep->period].peak)
		measure_depth(sweep, detail, end_ns);
}

/* `late` has the waits that came out of order, by their ends, with their begins as `sequence`. */
static void pass_late_ends(struct sweep *sweep, struct lock_detail *detail, struct time_heap *late,
			   uint64_t time_ns)
{
	while (late->count && ~heap_first_ns(late) >= time_ns) {
		struct heap_item wait = heap_pop(late);

		pass_end(sweep, detail, wait.sequence, ~wait.time_ns);
	}
}

/* Waits come as they end. So going backwards, only those that are open have to be remembered. */
static void measure_depths(struct lock_detail *detail, const struct row_table *spans)
{
	struct row_scan scan = { .table = spans };
	struct sweep sweep = { .period = PERIODS - 1 };
	struct time_heap late = { 0 };

	for (const struct span *span; (span = row_scan_previous(&scan, sizeof(*span)));) {
		pass_late_ends(&sweep, detail, &late, MAX(span->end_ns, span->earlier_ns));
		if (likely(span->end_ns >= span->earlier_ns))
			pass_end(&sweep, detail, span->begin_ns, span->end_ns);
		else
			heap_push(&late, (struct heap_item){ ~span->end_ns, span->begin_ns, NULL });
	}
	pass_late_ends(&sweep, detail, &late, 0);
	sweep_back_to(&sweep, detail, 0);
	vec_fini(&sweep.begins);
	vec_fini(&late);
	row_scan_fini(&scan);
}

static void add_to_thread(struct profile *by_thread, uint32_t id, const struct wait_group *group,
			  const struct wait *wait)
{
	if (id == by_thread->groups.count) {
		vec_push(&by_thread->groups, (struct wait_group){ .key = group->key,
								  .first_hold = NO_ID,
								  .selected = true });
		by_thread->groups.items[id].key.thread = wait->thread;
	}
	stats_add_wait(&by_thread->groups.items[id].stats, wait);
}

static bool has_whole_waits(const struct rows *all)
{
	vec_each(group, &all->profile->groups)
		if (group_counts(group) && !rows_take_as_step(all, group))
			return true;
	return false;
}

void lock_detail_build(struct lock_detail *detail, const struct analysis *analysis,
		       const struct rows *all, bool with_stacks)
{
	bool skips_steps = has_whole_waits(all);
	struct wait_scan scan = analysis_scan(analysis);
	struct row_table spans = { .spill = &analysis->pass->spill };
	TABLE(struct thread_group) threads = { 0 };
	uint32_t recent_threads[RECENT_THREADS] = { 0 };
	struct bands_by_bits bands;
	uint64_t latest_ns = 0;
	struct wait wait;

	bands_init(&bands);
	detail->by_thread = analysis->profile;
	detail->by_thread.waiters.count = 0;
	memset(&detail->by_thread.groups, 0, sizeof(detail->by_thread.groups));
	cover_waits(detail, &analysis->profile);
	for (const struct wait_group *group; (group = wait_scan_next(&scan, &wait));) {
		if (!group_counts(group))
			continue;

		struct thread_group_key key = { wait.thread, with_stacks
								     ? wait.group
								     : wait.outer_lock != NO_ID };

		add_to_thread(&detail->by_thread,
			      table_id_of_recent(&threads, &key, recent_threads), group, &wait);

		struct tally *band = &detail->bands[band_of(&bands, wait_length_ns(&wait))];
		size_t period = period_of(detail, wait.begin_ns);
		bool is_counted = !(skips_steps && rows_take_as_step(all, group));

		add_to_tally(band, &wait);
		band->count -= !is_counted;
		if (wait.ret)
			add_to_tally(&table_get(&detail->failures, &wait.ret)->tally, &wait);
		detail->periods[period].begins += is_counted;
		spread_wait(detail, period, &wait);
		*(struct span *)row_table_add(&spans, sizeof(struct span)) =
			(struct span){ wait.begin_ns, wait.end_ns, latest_ns };
		latest_ns = MAX(latest_ns, wait.end_ns);
	}
	measure_depths(detail, &spans);
	worst_waits_settle(&detail->worst, &analysis->profile);
	table_fini(&threads);
	row_table_fini(&spans);
	row_scan_fini(&scan.rows);
}

void lock_detail_fini(struct lock_detail *detail)
{
	vec_each(group, &detail->by_thread.groups)
		stats_fini(&group->stats);
	vec_fini(&detail->by_thread.groups);
	table_fini(&detail->failures);
	worst_waits_fini(&detail->worst);
}
