#include "analyzer/analysis/lock_detail.h"

#include "analyzer/engine/waits.h"

struct detail_builder {
	struct lock_detail *detail;
	const struct profile *profile;
	bool *locks;	    /* those with a wait that counts */
	uint64_t uncounted; /* waits for them that have begun, and may yet turn out to count */

	/* Waits come as they end, so depths are worked out whenever none is outstanding. */
	VEC(uint64_t) begins, ends;
};

uint64_t length_band_start_ns(size_t band)
{
	uint64_t ns = !band ? 0 : band % 2 ? 1 : 3;

	for (; band > 2; band -= 2)
		ns *= 10;
	return ns;
}

static size_t band_of(uint64_t ns)
{
	size_t band = 0;

	for (; ns >= 10; ns /= 10)
		band += 2;
	return MIN(band + (ns >= 1) + (ns >= 3), LENGTH_BANDS - 1);
}

static size_t period_of(const struct lock_detail *detail, uint64_t time_ns)
{
	return MIN(elapsed(detail->start_ns, time_ns) / detail->period_ns, PERIODS - 1);
}

/* Notes that so many waits were open from one time until another. */
static void add_level(struct lock_detail *detail, uint64_t from_ns, uint64_t to_ns, uint64_t depth)
{
	for (size_t i = period_of(detail, from_ns); from_ns < to_ns; i++) {
		struct period *period = &detail->periods[i];
		uint64_t next_ns = add_saturating(detail->start_ns, (i + 1) * detail->period_ns);
		uint64_t until_ns = i == PERIODS - 1 ? to_ns : MIN(to_ns, next_ns);

		period->wait_ns += (until_ns - from_ns) * depth;
		period->peak = MAX(period->peak, depth);
		from_ns = until_ns;
	}
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sweep(struct detail_builder *builder)
{
	const uint64_t *begins = builder->begins.items, *ends = builder->ends.items;
	size_t count = builder->begins.count, begun = 0, ended = 0;
	uint64_t now_ns = 0;

	vec_sort(&builder->begins, compare_times);
	vec_sort(&builder->ends, compare_times);
	while (ended < count) {
		bool is_begin = begun < count && begins[begun] <= ends[ended];
		uint64_t next_ns = is_begin ? begins[begun] : ends[ended];

		if (begun > ended)
			add_level(builder->detail, now_ns, next_ns, begun - ended);
		now_ns = next_ns;
		begun += is_begin;
		ended += !is_begin;
	}
	builder->begins.count = builder->ends.count = 0;
}

static bool is_watched(const struct detail_builder *builder, const struct wait *wait)
{
	return wait->lock < builder->profile->locks.count && builder->locks[wait->lock];
}

static void on_opened(void *context, const struct wait *wait)
{
	struct detail_builder *builder = context;

	builder->uncounted += is_watched(builder, wait);
}

static void add_to_tally(struct tally *tally, const struct wait *wait)
{
	tally->count++;
	tally->total_ns = add_saturating(tally->total_ns, wait_length_ns(wait));
}

static void on_blamed(void *context, const struct wait *wait, const struct hold_interval *intervals,
		      size_t count)
{
	struct detail_builder *builder = context;
	struct lock_detail *detail = builder->detail;
	const struct profile *profile = builder->profile;

	if (!is_watched(builder, wait))
		return;
	if (wait->group < profile->groups.count &&
	    group_counts(&profile->groups.items[wait->group])) {
		add_to_tally(&detail->bands[band_of(wait_length_ns(wait))], wait);
		if (wait->ret)
			add_to_tally(&table_get(&detail->failures, &wait->ret)->tally, wait);
		detail->periods[period_of(detail, wait->begin_ns)].begins++;
		worst_waits_offer(&detail->worst, wait, intervals, count);
		vec_push(&builder->begins, wait->begin_ns);
		vec_push(&builder->ends, wait->end_ns);
	}
	if (!--builder->uncounted)
		sweep(builder);
}

static void frame_subject(struct detail_builder *builder)
{
	struct lock_detail *detail = builder->detail;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;

	vec_each(group, &builder->profile->groups) {
		if (!group_counts(group))
			continue;
		builder->locks[group->key.lock] = true;
		first_ns = MIN(first_ns, group->first_ns);
		last_ns = MAX(last_ns, group->last_ns);
	}
	detail->start_ns = MIN(first_ns, last_ns);
	detail->period_ns = elapsed(first_ns, last_ns) / PERIODS + 1;
}

int lock_detail_build(struct lock_detail *detail, struct analysis *analysis, uint64_t worst,
		      struct error *err)
{
	*detail = (struct lock_detail){ .worst.most = worst };
	if (analysis_replay(analysis, err))
		return -1;

	struct detail_builder builder = { detail, &analysis->profile,
					  .locks = xcalloc(analysis->profile.locks.count,
							   sizeof(bool)) };

	frame_subject(&builder);
	waits_listen(analysis->waits,
		     (struct wait_listener){ .opened = on_opened, .context = &builder });
	blame_listen(pass_state(analysis->pass, &blame_module),
		     (struct blame_listener){ on_blamed, &builder });

	int result = pass_run(analysis->pass, err);

	worst_waits_settle(&detail->worst);
	vec_fini(&builder.begins);
	vec_fini(&builder.ends);
	free(builder.locks);
	return result;
}

void lock_detail_fini(struct lock_detail *detail)
{
	table_fini(&detail->failures);
	vec_fini(&detail->worst.kept);
}
