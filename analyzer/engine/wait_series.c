#include "analyzer/engine/wait_series.h"

#include "analyzer/engine/waits.h"

struct span {
	uint64_t begin_ns, end_ns;
};

/* As many as take the room of the bins. */
#define SPANS_MAX (WAIT_SERIES_BINS / 2)

/* Bins start at multiples of their width, a power of two, so narrow ones nest in wide ones. */
struct bins {
	struct span extent; /* of the waits */
	struct time_grid grid;
	uint64_t ns[WAIT_SERIES_BINS];
};

struct group_series {
	union {
		struct span only;
		struct span *spans;
		struct bins *bins; /* when there were more than SPANS_MAX */
	};
	uint32_t waits; /* stops at SPANS_MAX + 1 */
};

struct wait_series {
	VEC(struct group_series) groups;
};

struct time_grid time_grid_exact(uint64_t first_ns, uint64_t last_ns)
{
	uint64_t end_ns = MAX(first_ns, last_ns);
	unsigned shift = 0;

	while ((end_ns >> shift) - (first_ns >> shift) >= WAIT_SERIES_BINS)
		shift++;
	return (struct time_grid){ .start_ns = first_ns >> shift << shift,
				   .width_ns = UINT64_C(1) << shift,
				   .count = (end_ns >> shift) - (first_ns >> shift) + 1 };
}

struct time_grid time_grid_even(uint64_t first_ns, uint64_t last_ns, size_t count)
{
	return (struct time_grid){ first_ns, MAX(elapsed(first_ns, last_ns) / count, 1), count };
}

/* Shares `ns` among the bins that a span covers, in proportion. */
static void spread(const struct time_grid *grid, uint64_t *bins_ns, struct span span, uint64_t ns)
{
	size_t bin = MIN(elapsed(grid->start_ns, span.begin_ns) / grid->width_ns, grid->count - 1);

	for (; bin < grid->count - 1; bin++) {
		uint64_t edge_ns = add_saturating(grid->start_ns, (bin + 1) * grid->width_ns);

		if (span.end_ns <= edge_ns)
			break;

		uint64_t inside = edge_ns - span.begin_ns, length = span.end_ns - span.begin_ns;
		double part = (double)ns * ((double)inside / (double)length);
		uint64_t part_ns = ns == length ? inside : part < (double)ns ? (uint64_t)part : ns;

		bins_ns[bin] = add_saturating(bins_ns[bin], part_ns);
		ns -= part_ns;
		span.begin_ns = edge_ns;
	}
	bins_ns[bin] = add_saturating(bins_ns[bin], ns);
}

static void spread_bins(const struct bins *bins, const struct time_grid *grid, uint64_t *bins_ns)
{
	for (size_t i = 0; i < WAIT_SERIES_BINS; i++) {
		if (!bins->ns[i])
			continue;

		uint64_t begin_ns = bins->grid.start_ns + i * bins->grid.width_ns;
		uint64_t end_ns = add_saturating(begin_ns, bins->grid.width_ns);
		struct span span = { MAX(begin_ns, bins->extent.begin_ns),
				     MIN(end_ns, bins->extent.end_ns) };

		spread(grid, bins_ns, span, bins->ns[i]);
	}
}

static void add_to_bins(struct bins *bins, struct span span)
{
	struct span extent = { MIN(bins->extent.begin_ns, span.begin_ns),
			       MAX(bins->extent.end_ns, span.end_ns) };

	if (unlikely(extent.begin_ns < bins->grid.start_ns ||
		     (extent.end_ns - bins->grid.start_ns) / WAIT_SERIES_BINS >=
			     bins->grid.width_ns)) {
		struct bins wider = { .grid = time_grid_exact(extent.begin_ns, extent.end_ns) };

		wider.grid.count = WAIT_SERIES_BINS;
		spread_bins(bins, &wider.grid, wider.ns);
		*bins = wider;
	}
	bins->extent = extent;
	spread(&bins->grid, bins->ns, span, span.end_ns - span.begin_ns);
}

static void change_to_bins(struct group_series *group)
{
	struct bins *bins = xcalloc(1, sizeof(*bins));

	/* A grid of no width fits nothing, so the first span makes one. */
	bins->extent = group->spans[0];
	for (size_t i = 0; i < SPANS_MAX; i++)
		add_to_bins(bins, group->spans[i]);
	free(group->spans);
	group->bins = bins;
	group->waits++;
}

/* The list's room doubles whenever its length reaches a power of two. */
static void add_to_list(struct group_series *group, struct span span)
{
	size_t known = group->waits++;

	if (!known) {
		group->only = span;
		return;
	}
	if (known == 1)
		group->spans = xmemdup(&group->only, sizeof(span));
	if (!(known & (known - 1)))
		group->spans = xreallocarray(group->spans, 2 * known, sizeof(span));
	group->spans[known] = span;
}

static void count_wait(void *state, const struct wait *wait)
{
	struct wait_series *series = state;
	struct span span = { wait->begin_ns, wait->end_ns };

	if (span.end_ns <= span.begin_ns)
		return;
	vec_extend(&series->groups, (size_t)wait->group + 1);

	struct group_series *group = &series->groups.items[wait->group];

	if (group->waits == SPANS_MAX)
		change_to_bins(group);
	if (group->waits > SPANS_MAX)
		add_to_bins(group->bins, span);
	else
		add_to_list(group, span);
}

void wait_series_add(const struct wait_series *series, uint32_t id, const struct time_grid *grid,
		     uint64_t *bins_ns)
{
	if (id >= series->groups.count)
		return;

	const struct group_series *group = &series->groups.items[id];

	if (group->waits > SPANS_MAX) {
		spread_bins(group->bins, grid, bins_ns);
		return;
	}
	for (size_t i = 0; i < group->waits; i++) {
		struct span span = group->waits == 1 ? group->only : group->spans[i];

		spread(grid, bins_ns, span, span.end_ns - span.begin_ns);
	}
}

static void *series_create(struct pass *pass, UNUSED const void *config, UNUSED struct error *err)
{
	struct wait_series *series = xcalloc(1, sizeof(*series));

	waits_listen(pass_state(pass, &waits_module),
		     (struct wait_listener){ .counted = count_wait, .context = series });
	return series;
}

static void series_destroy(void *state)
{
	struct wait_series *series = state;

	vec_each(group, &series->groups) {
		if (group->waits > SPANS_MAX)
			free(group->bins);
		else if (group->waits > 1)
			free(group->spans);
	}
	vec_fini(&series->groups);
	free(series);
}

const struct module wait_series_module = {
	.name = "wait series",
	.create = series_create,
	.destroy = series_destroy,
};
