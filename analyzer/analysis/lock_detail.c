#include "analyzer/analysis/lock_detail.h"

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

static void add_to_tally(struct tally *tally, const struct wait *wait)
{
	tally->count++;
	tally->total_ns = add_saturating(tally->total_ns, wait_length_ns(wait));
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
	struct period_meter meter;
	TABLE(struct thread_group) threads = { 0 };
	uint32_t recent_threads[RECENT_THREADS] = { 0 };
	struct bands_by_bits bands;
	struct wait wait;

	bands_init(&bands);
	detail->by_thread = analysis->profile;
	detail->by_thread.waiters.count = 0;
	memset(&detail->by_thread.groups, 0, sizeof(detail->by_thread.groups));
	period_meter_init(&meter, &detail->timeline, &analysis->profile, &analysis->pass->spill);
	for (const struct wait_group *group; (group = wait_scan_next(&scan, &wait));) {
		if (!group_counts(group))
			continue;

		struct thread_group_key key = { wait.thread, with_stacks
								     ? wait.group
								     : wait.outer_lock != NO_ID };

		add_to_thread(&detail->by_thread,
			      table_id_of_recent(&threads, &key, recent_threads), group, &wait);

		struct tally *band = &detail->bands[band_of(&bands, wait_length_ns(&wait))];
		bool is_counted = !(skips_steps && rows_take_as_step(all, group));

		add_to_tally(band, &wait);
		band->count -= !is_counted;
		if (wait.ret)
			add_to_tally(&table_get(&detail->failures, &wait.ret)->tally, &wait);
		period_meter_add(&meter, &wait, is_counted);
	}
	period_meter_finish(&meter);
	worst_waits_settle(&detail->worst, &analysis->profile);
	table_fini(&threads);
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
