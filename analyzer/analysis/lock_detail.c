#include "analyzer/analysis/lock_detail.h"

#include "analyzer/engine/waits.h"

struct painter {
	struct portrait *portrait;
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

static size_t period_of(const struct portrait *portrait, uint64_t time_ns)
{
	return MIN(elapsed(portrait->start_ns, time_ns) / portrait->period_ns, PERIODS - 1);
}

/* Notes that so many waits were open from one time until another. */
static void add_level(struct portrait *portrait, uint64_t from_ns, uint64_t to_ns, uint64_t depth)
{
	for (size_t i = period_of(portrait, from_ns); from_ns < to_ns; i++) {
		struct period *period = &portrait->periods[i];
		uint64_t next_ns =
			add_saturating(portrait->start_ns, (i + 1) * portrait->period_ns);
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

static void sweep(struct painter *painter)
{
	const uint64_t *begins = painter->begins.items, *ends = painter->ends.items;
	size_t count = painter->begins.count, begun = 0, ended = 0;
	uint64_t now_ns = 0;

	vec_sort(&painter->begins, compare_times);
	vec_sort(&painter->ends, compare_times);
	while (ended < count) {
		bool is_begin = begun < count && begins[begun] <= ends[ended];
		uint64_t next_ns = is_begin ? begins[begun] : ends[ended];

		if (begun > ended)
			add_level(painter->portrait, now_ns, next_ns, begun - ended);
		now_ns = next_ns;
		begun += is_begin;
		ended += !is_begin;
	}
	painter->begins.count = painter->ends.count = 0;
}

static bool is_watched(const struct painter *painter, const struct wait *wait)
{
	return wait->lock < painter->profile->locks.count && painter->locks[wait->lock];
}

static void on_opened(void *context, const struct wait *wait)
{
	struct painter *painter = context;

	painter->uncounted += is_watched(painter, wait);
}

static void add_to_tally(struct tally *tally, const struct wait *wait)
{
	tally->count++;
	tally->total_ns = add_saturating(tally->total_ns, wait_length_ns(wait));
}

static void on_blamed(void *context, const struct wait *wait, const struct stretch *stretches,
		      size_t count)
{
	struct painter *painter = context;
	struct portrait *portrait = painter->portrait;
	const struct profile *profile = painter->profile;

	if (!is_watched(painter, wait))
		return;
	if (wait->cell < profile->cells.count && cell_counts(&profile->cells.items[wait->cell])) {
		add_to_tally(&portrait->bands[band_of(wait_length_ns(wait))], wait);
		if (wait->ret)
			add_to_tally(&table_get(&portrait->failures, &wait->ret)->tally, wait);
		portrait->periods[period_of(portrait, wait->begin_ns)].begins++;
		worst_waits_offer(&portrait->worst, wait, stretches, count);
		vec_push(&painter->begins, wait->begin_ns);
		vec_push(&painter->ends, wait->end_ns);
	}
	if (!--painter->uncounted)
		sweep(painter);
}

static void frame_subject(struct painter *painter)
{
	struct portrait *portrait = painter->portrait;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;

	vec_each(cell, &painter->profile->cells) {
		if (!cell_counts(cell))
			continue;
		painter->locks[cell->key.lock] = true;
		first_ns = MIN(first_ns, cell->first_ns);
		last_ns = MAX(last_ns, cell->last_ns);
	}
	portrait->start_ns = MIN(first_ns, last_ns);
	portrait->period_ns = elapsed(first_ns, last_ns) / PERIODS + 1;
}

int portrait_paint(struct portrait *portrait, struct analysis *analysis, uint64_t worst,
		   struct error *err)
{
	*portrait = (struct portrait){ .worst.most = worst };
	if (analysis_replay(analysis, err))
		return -1;

	struct painter painter = { portrait, &analysis->profile,
				   .locks = xcalloc(analysis->profile.locks.count, sizeof(bool)) };

	frame_subject(&painter);
	waits_listen(analysis->waits,
		     (struct wait_listener){ .opened = on_opened, .context = &painter });
	blame_listen(pass_state(analysis->pass, &blame_module),
		     (struct blame_listener){ on_blamed, &painter });

	int result = pass_run(analysis->pass, err);

	worst_waits_settle(&portrait->worst);
	vec_fini(&painter.begins);
	vec_fini(&painter.ends);
	free(painter.locks);
	return result;
}

void portrait_fini(struct portrait *portrait)
{
	table_fini(&portrait->failures);
	vec_fini(&portrait->worst.kept);
}
