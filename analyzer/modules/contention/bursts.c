#include "analyzer/modules/contention/bursts.h"

#include "analyzer/engine/waits.h"

/*
 * One row of bins for the whole capture, whose width doubles whenever a wait does not fit.
 */
#define BINS 4096

/* A burst has this many times the capture's mean number of waiters, ... */
#define DENSITY 3
/* ... this share of its wait time, and this many waits. */
#define SHARE_MIN 0.1
#define WAITS_MIN 5

/* A wait counts as a begin that lasts for ever, less an end that does. So it touches two bins. */
struct bin {
	uint64_t begins, ends;
	int64_t offsets_ns; /* from the bin's start: those of the ends, less those of the begins */
	uint64_t longest_ns;
	uint32_t longest_group;
};

struct bursts {
	const uint64_t *origin_ns;
	unsigned shift;
	struct bin bins[BINS];
};

static int64_t wrapping_sum(int64_t a, uint64_t b)
{
	return (int64_t)((uint64_t)a + b);
}

static NOINLINE void widen(struct bursts *bursts)
{
	for (size_t i = 0; i < BINS / 2; i++) {
		struct bin early = bursts->bins[2 * i], late = bursts->bins[2 * i + 1];
		struct bin *both = &bursts->bins[i];

		*both = early.longest_ns >= late.longest_ns ? early : late;
		both->begins = early.begins + late.begins;
		both->ends = early.ends + late.ends;
		both->offsets_ns = wrapping_sum(
			early.offsets_ns,
			(uint64_t)late.offsets_ns + ((late.ends - late.begins) << bursts->shift));
	}
	memset(&bursts->bins[BINS / 2], 0, sizeof(bursts->bins) / 2);
	bursts->shift++;
}

/* The times are counted from the origin. */
static ALWAYS_INLINE void add_wait(struct bursts *bursts, uint64_t begin, uint64_t end,
				   uint32_t group)
{
	while (unlikely(end >> bursts->shift >= BINS))
		widen(bursts);

	uint64_t mask = (UINT64_C(1) << bursts->shift) - 1;
	struct bin *first = &bursts->bins[begin >> bursts->shift];
	struct bin *last = &bursts->bins[end >> bursts->shift];

	first->begins++;
	first->offsets_ns = wrapping_sum(first->offsets_ns, -(begin & mask));
	last->ends++;
	last->offsets_ns = wrapping_sum(last->offsets_ns, end & mask);
	if (end - begin > last->longest_ns) {
		last->longest_ns = end - begin;
		last->longest_group = group;
	}
}

static void on_counted(void *context, const struct wait_batch *batch)
{
	struct bursts *bursts = context;
	uint64_t origin_ns = *bursts->origin_ns;

	for (const struct wait *wait = batch->waits, *end = wait + batch->count; wait < end; wait++)
		if (wait->state == WAIT_COMPLETED)
			add_wait(bursts, elapsed(origin_ns, wait->begin_ns),
				 elapsed(origin_ns, wait->end_ns), wait->group);
}

static void *bursts_create(struct pass *pass, const void *config, struct error *err)
{
	struct waits *waits = pass_add(pass, &waits_module, config, err);
	struct bursts *bursts = waits ? xcalloc(1, sizeof(*bursts)) : NULL;

	if (bursts) {
		bursts->origin_ns = waits_first_ns(waits);
		waits_listen(waits,
			     (struct wait_listener){ .counted = on_counted, .context = bursts });
	}
	return bursts;
}

/* The wait time in each bin, and which are in a burst already. */
struct load {
	uint64_t ns[BINS], total_ns;
	bool taken[BINS];
};

struct span {
	size_t first, last;
	double excess_ns;
};

static void measure(const struct bursts *bursts, struct load *load)
{
	uint64_t open = 0;

	for (size_t i = 0; i < BINS; i++) {
		open += bursts->bins[i].begins - bursts->bins[i].ends;
		load->ns[i] = (open << bursts->shift) + (uint64_t)bursts->bins[i].offsets_ns;
		load->total_ns = add_saturating(load->total_ns, load->ns[i]);
	}
}

/* The run of bins that most exceeds a level, which finds short and long bursts alike. */
static struct span densest_span(const struct load *load, double level_ns)
{
	struct span best = { 0 }, run = { 0 };

	for (size_t i = 0; i < BINS; i++) {
		if (run.excess_ns <= 0)
			run = (struct span){ .first = i };
		run.last = i;
		run.excess_ns = load->taken[i] ? 0 : run.excess_ns + (double)load->ns[i] - level_ns;
		if (run.excess_ns > best.excess_ns)
			best = run;
	}
	return best;
}

static struct burst take_span(const struct bursts *bursts, struct load *load, struct span span,
			      uint64_t last_ns)
{
	uint64_t stop = ((uint64_t)(span.last + 1) << bursts->shift) - 1;
	struct burst burst = {
		.start_ns = *bursts->origin_ns + ((uint64_t)span.first << bursts->shift),
		.stop_ns = MIN(add_saturating(*bursts->origin_ns, stop), last_ns),
		.longest_group = NO_ID,
	};

	for (size_t i = 0; i < span.first; i++)
		burst.waits += bursts->bins[i].begins - bursts->bins[i].ends;
	for (size_t i = span.first; i <= span.last; i++) {
		const struct bin *bin = &bursts->bins[i];

		load->taken[i] = true;
		burst.waits += bin->begins;
		burst.wait_ns = add_saturating(burst.wait_ns, load->ns[i]);
		if (bin->longest_ns > burst.longest_ns) {
			burst.longest_ns = bin->longest_ns;
			burst.longest_group = bin->longest_group;
		}
	}
	burst.share = (double)burst.wait_ns / (double)load->total_ns;
	burst.waiters =
		(double)burst.wait_ns / ((double)elapsed(burst.start_ns, burst.stop_ns) + 1);
	return burst;
}

static int earliest_first(const void *a, const void *b)
{
	const struct burst *x = a, *y = b;

	return COMPARE(x->start_ns, y->start_ns);
}

size_t bursts_find(const struct bursts *bursts, uint64_t first_ns, uint64_t last_ns,
		   struct burst found[BURSTS_MAX])
{
	struct load *load = xcalloc(1, sizeof(*load));
	double rest_ns = (double)elapsed(first_ns, last_ns) + 1;
	size_t count = 0;

	measure(bursts, load);

	double rest_wait_ns = (double)load->total_ns;
	double level_ns = DENSITY * rest_wait_ns / rest_ns * (double)(UINT64_C(1) << bursts->shift);

	/* No more spans than this can have the share. */
	for (unsigned tries = 0; tries * SHARE_MIN < 1 && count < BURSTS_MAX; tries++) {
		struct span span = densest_span(load, level_ns);

		if (span.excess_ns <= 0)
			break;

		struct burst burst = take_span(bursts, load, span, last_ns);

		if (burst.share < SHARE_MIN || burst.waits < WAITS_MIN)
			continue;
		found[count++] = burst;
		rest_wait_ns -= (double)burst.wait_ns;
		rest_ns -= (double)elapsed(burst.start_ns, burst.stop_ns);
	}
	for (size_t i = 0; i < count; i++)
		found[i].waiters_elsewhere = MAX(rest_wait_ns, 0) / MAX(rest_ns, 1);
	qsort(found, count, sizeof(*found), earliest_first);
	free(load);
	return count;
}

/* Most filters act after the pass, when the waits have been added up. */
static bool wanted(UNUSED const struct pass *pass, const struct query *query)
{
	return query->sections && filter_is_empty(&query->filter);
}

const struct module bursts_module = {
	.name = "bursts",
	.create = bursts_create,
	.destroy = free,
	.wanted = wanted,
};
