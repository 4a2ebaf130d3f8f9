#include "analyzer/query/figures.h"

const char *const figure_names[] = {
	"count", "total",  "share",  "mean", "p50",    "p99",	  "max",
	"min",	 "failed", "nested", "spin", "on_cpu", "off_cpu", NULL,
};

static const char *const figure_keys[FIGURE_KINDS] = {
	"contended",   "wait_total_ns", "share",       "wait_mean_ns", "wait_p50_ns",
	"wait_p99_ns", "wait_max_ns",	"wait_min_ns", "failed",       "nested_ns",
	"spin_ns",     "on_cpu_ns",	"off_cpu_ns",
};

void figure_list_add(struct figure_list *list, enum row_figure figure)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == figure)
			return;
	list->items[list->count++] = figure;
}

struct figure_list figures_by_default(bool for_people)
{
	struct figure_list list = { .count = for_people ? FIGURE_MAX + 1 : FIGURE_KINDS };

	for (size_t i = 0; i < list.count; i++)
		list.items[i] = i;
	return list;
}

struct column figure_column(enum row_figure figure)
{
	return (struct column){ figure_keys[figure], figure_names[figure] };
}

static uint64_t figure_number(enum row_figure figure, const struct row *row)
{
	const struct wait_stats *stats = &row->stats;

	switch (figure) {
	case FIGURE_COUNT:
		return stats->count;
	case FIGURE_MEAN:
		return stats_mean_ns(stats);
	case FIGURE_P50:
		return stats_percentile_ns(stats, 50);
	case FIGURE_P99:
		return stats_percentile_ns(stats, 99);
	case FIGURE_MAX:
		return stats->max_ns;
	case FIGURE_MIN:
		return stats->min_ns;
	case FIGURE_FAILED:
		return stats->failed;
	case FIGURE_NESTED:
		return row->nested_ns;
	case FIGURE_SPIN:
		return stats->spin_ns;
	case FIGURE_ON_CPU:
		return stats->on_cpu_ns;
	case FIGURE_OFF_CPU:
		return stats->off_cpu_ns;
	default:
		return stats->total_ns;
	}
}

static bool is_known(enum row_figure figure, const struct rows *rows, const struct row *row)
{
	bool of_whole_waits = !grouping_has(&rows->grouping, BY_HOLDER);

	if (figure == FIGURE_ON_CPU || figure == FIGURE_OFF_CPU)
		return of_whole_waits && (row->stats.on_cpu_ns || row->stats.off_cpu_ns);
	return of_whole_waits || (figure != FIGURE_SPIN && figure != FIGURE_FAILED);
}

bool figure_is_known_anywhere(enum row_figure figure, const struct rows *rows)
{
	vec_each(row, &rows->all)
		if (is_known(figure, rows, row))
			return true;
	return false;
}

struct value figure_value(enum row_figure figure, const struct rows *rows, const struct row *row)
{
	uint64_t number = figure_number(figure, row);

	if (!is_known(figure, rows, row))
		return value_null();
	if (figure == FIGURE_SHARE)
		return value_share(share_of(number, rows->total_ns));
	if (figure == FIGURE_COUNT || figure == FIGURE_FAILED)
		return value_count(number);
	return value_duration(number);
}

struct ranked_row {
	uint64_t number;
	size_t rank;
	struct row row;
};

static int greatest_first(const void *a, const void *b)
{
	const struct ranked_row *x = a, *y = b;

	return x->number != y->number ? COMPARE(y->number, x->number) : COMPARE(x->rank, y->rank);
}

/* A stable sort by each key, from the last to the first. */
void rows_sort(struct rows *rows, const struct figure_list *keys)
{
	VEC(struct ranked_row) ranked = { 0 };

	for (size_t key = keys->count; key--; ranked.count = 0) {
		vec_each(row, &rows->all)
			vec_push(&ranked, (struct ranked_row){ figure_number(keys->items[key], row),
							       row - rows->all.items, *row });
		vec_sort(&ranked, greatest_first);
		for (size_t i = 0; i < ranked.count; i++)
			rows->all.items[i] = ranked.items[i].row;
	}
	vec_fini(&ranked);
}
