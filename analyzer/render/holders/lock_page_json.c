#include "analyzer/render/heading.h"
#include "analyzer/render/holders/lock_page.h"
#include "analyzer/render/holders/wait_list.h"
#include "analyzer/render/holders/words.h"
#include "analyzer/render/sections.h"

static void write_tally(const struct tally *tally, struct jw *json)
{
	jw_uint(json, "contended", tally->count);
	jw_uint(json, "wait_total_ns", tally->total_ns);
}

static void write_summary(const struct lock_page *page, struct jw *json)
{
	struct figure_list figures = figures_by_default(false);
	struct tally suspect = lock_page_tally(page, WAIT_SUSPECT);
	static const struct row no_waits;
	const struct row *row = page->all.all.count ? page->all.all.items : &no_waits;

	jw_string(json, "class", page->lock->name.class);
	jw_id(json, "rank", page->rank ? (int64_t)page->rank : -1);
	jw_object(json, "total");
	for (size_t i = 0; i < figures.count; i++) {
		struct value value =
			figures.items[i] == FIGURE_SHARE
				? value_share(share_of(row->stats.total_ns, page->report_ns))
				: figure_value(figures.items[i], &page->all, row);

		value_to_json(json, figure_column(figures.items[i]).key, &value);
	}
	jw_end(json);
	jw_object(json, "suspect");
	write_tally(&suspect, json);
	jw_end(json);
	jw_array(json, "failures");
	vec_each(failure, &page->detail.failures) {
		jw_object(json, NULL);
		jw_int(json, "ret", failure->key);
		write_tally(&failure->tally, json);
		jw_end(json);
	}
	jw_end(json);
}

static void write_histogram(const struct lock_detail *detail, struct jw *json)
{
	jw_array(json, "histogram");
	for (size_t i = 0; i < LENGTH_BANDS; i++) {
		if (!detail->bands[i].count)
			continue;
		jw_object(json, NULL);
		jw_uint(json, "from_ns", length_band_start_ns(i));
		if (i + 1 < LENGTH_BANDS)
			jw_uint(json, "below_ns", length_band_start_ns(i + 1));
		else
			jw_null(json, "below_ns");
		write_tally(&detail->bands[i], json);
		jw_end(json);
	}
	jw_end(json);
}

static void write_timeline(const struct lock_page *page, struct jw *json)
{
	const struct lock_detail *detail = &page->detail;

	jw_array(json, "timeline");
	for (size_t i = 0; i < PERIODS && page->all.all.count; i++) {
		const struct period *period = &detail->timeline.all[i];
		uint64_t start_ns = detail->timeline.start_ns + i * detail->timeline.period_ns;

		jw_object(json, NULL);
		jw_uint(json, "start_ns", start_ns);
		wall_time_to_json(page->analysis->pass->meta, start_ns, json, "start_wall_time");
		jw_uint(json, "length_ns", detail->timeline.period_ns);
		jw_uint(json, "began", period->begins);
		jw_uint(json, "wait_inside_ns", period->wait_ns);
		jw_real(json, "queue_mean", share_of(period->wait_ns, detail->timeline.period_ns));
		jw_uint(json, "queue_max", period->peak);
		jw_end(json);
	}
	jw_end(json);
}

void lock_page_to_json(const struct lock_page *page, struct out *out)
{
	const struct analysis *analysis = page->analysis;
	const void *blame = analysis_state(analysis, &blame_module);
	struct table_options options = { .limit = page->limit, .stacks = page->stacks };
	struct jw json;

	jw_document(&json, out, "show");
	recordings_to_json(&analysis->profile, &json);
	write_summary(page, &json);
	write_histogram(&page->detail, &json);
	write_timeline(page, &json);
	for (size_t i = 0; i < LOCK_TABLES; i++) {
		struct rows rows;

		lock_page_rows(page, lock_tables[i].dimension, &rows);
		rows_to_json(&rows, &options, &json, lock_tables[i].key);
		rows_fini(&rows);
	}
	holders_section.write_json(blame, analysis, &json);
	wait_list_to_json(analysis, &page->detail.worst.kept, &json, "worst");
	open_waits_section.write_json(blame, analysis, &json);
	jw_array(&json, "warnings");
	vec_each(line, &analysis->pass->warnings.lines)
		jw_string(&json, NULL, *line);
	jw_end(&json);
	jw_end(&json);
}
