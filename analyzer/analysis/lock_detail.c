#include "analyzer/analysis/lock_detail.h"

#include "formats/perf/sorting/heap.h"

/* A wait that counts, for working out the depth of the queue. */
struct span {
	uint64_t begin_ns, end_ns;
	uint64_t earlier_ns; /* no wait before it in the table ends later */
};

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

/* Goes back through time, which is kept upside down so that a heap gives the latest first. */
struct sweep {
	struct time_heap edges; /* `sequence` is 1 at a wait's end, and -1 at its begin */
	uint64_t now_ns, depth;
	size_t period; /* no earlier than the one just before `now_ns` */
};

/* Gives the time since an edge to the periods, at the present depth, and then passes the edge. */
static ALWAYS_INLINE void pass_edge(struct sweep *sweep, struct lock_detail *detail,
				    uint64_t time_ns, uint64_t step)
{
	while (sweep->depth && time_ns < sweep->now_ns) {
		struct period *period = &detail->periods[sweep->period];
		uint64_t start_ns =
			add_saturating(detail->start_ns, sweep->period * detail->period_ns);
		uint64_t from_ns = sweep->period ? MAX(time_ns, start_ns) : time_ns;

		if (from_ns >= sweep->now_ns) {
			sweep->period--;
			continue;
		}
		period->wait_ns += (sweep->now_ns - from_ns) * sweep->depth;
		period->peak = MAX(period->peak, sweep->depth);
		sweep->now_ns = from_ns;
	}
	sweep->now_ns = time_ns;
	sweep->depth += step;
}

static ALWAYS_INLINE void sweep_back_to(struct sweep *sweep, struct lock_detail *detail,
					uint64_t time_ns)
{
	while (sweep->edges.count && ~sweep->edges.items[0].time_ns >= time_ns) {
		struct heap_item edge = heap_pop(&sweep->edges);

		pass_edge(sweep, detail, ~edge.time_ns, edge.sequence);
	}
}

/* Waits come as they end. So going backwards, only those that are open have to be remembered. */
static void measure_depths(struct lock_detail *detail, const struct row_table *spans)
{
	struct row_scan scan = { .table = spans };
	struct sweep sweep = { .period = PERIODS - 1 };

	for (const struct span *span; (span = row_scan_previous(&scan, sizeof(*span)));) {
		sweep_back_to(&sweep, detail, MAX(span->end_ns, span->earlier_ns));
		if (likely(span->end_ns >= span->earlier_ns))
			pass_edge(&sweep, detail, span->end_ns, 1);
		else
			heap_push(&sweep.edges, (struct heap_item){ ~span->end_ns, 1, NULL });
		heap_push(&sweep.edges, (struct heap_item){ ~span->begin_ns, UINT64_MAX, NULL });
	}
	sweep_back_to(&sweep, detail, 0);
	vec_fini(&sweep.edges);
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

		add_to_thread(&detail->by_thread, table_id(&threads, &key), group, &wait);

		struct tally *band = &detail->bands[band_of(&bands, wait_length_ns(&wait))];
		bool is_counted = !(skips_steps && rows_take_as_step(all, group));

		add_to_tally(band, &wait);
		band->count -= !is_counted;
		if (wait.ret)
			add_to_tally(&table_get(&detail->failures, &wait.ret)->tally, &wait);
		detail->periods[period_of(detail, wait.begin_ns)].begins += is_counted;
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
