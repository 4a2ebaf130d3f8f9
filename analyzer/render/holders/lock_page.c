#include "analyzer/render/holders/lock_page.h"

#include "analyzer/model/wall_clock.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/holders/wait_list.h"
#include "analyzer/render/sections.h"

#define ROWS_SHOWN 5
#define BAR_WIDTH 40
#define PERIODS_PER_LINE 4

const struct lock_table lock_tables[LOCK_TABLES] = {
	{ "Locks", "locks", BY_LOCK },	     { "Modes", "types", BY_TYPE },
	{ "Callers", "callers", BY_CALLER }, { "Waiters", "waiters", BY_THREAD },
	{ "Holders", "holders", BY_HOLDER },
};

struct tally lock_page_tally(const struct lock_page *page, enum wait_state state)
{
	struct tally tally = { 0 };

	vec_each(group, &page->analysis->profile.groups) {
		if (group->selected && group->key.state == state) {
			tally.count += group->stats.count;
			tally.total_ns = add_saturating(tally.total_ns, group->stats.total_ns);
		}
	}
	return tally;
}

void lock_page_rows(const struct lock_page *page, enum dimension dimension, struct rows *rows)
{
	rows_build(rows,
		   dimension == BY_THREAD ? &page->detail.by_thread : &page->analysis->profile,
		   GROUP_BY(dimension));
}

static void write_title(const char *title, struct out *out)
{
	out_char(out, '\n');
	out_paragraph(out, STYLE_BOLD, 0, "%s", title);
}

static void write_identity(const struct lock_page *page, struct out *out)
{
	const struct lock *lock = page->lock;
	const char *type = lock_type_name(lock->type);
	struct out *line = out_open_memory();
	char *text = lock_label(&page->analysis->profile, lock);
	bool fills_row =
		page->all.all.count && page->all.all.items[0].stats.total_ns == page->rank_ns;

	if (page->locks > 1)
		out_printf(line, "%s, %s locks", page->name ? page->name : lock->name.class,
			   as_count(page->locks).text);
	else if (lock->name.name)
		out_printf(line, "%s at %s", text, as_address(lock->address).text);
	else
		out_text(line, text);
	if (type)
		out_printf(line, ", %s", type);
	if (lock->name.name && page->locks <= 1)
		out_printf(line, ", named by %s", name_evidence_name(lock->name.evidence));
	if (page->rank)
		out_printf(line, "; %s %zu of %zu in the report", fills_row ? "row" : "in row",
			   page->rank, page->ranks);
	free(text);
	text = out_take(line, NULL);
	heading_line(out, "Lock", STYLE_BOLD, "%s", text);
	free(text);
}

/* The events of the other types do not say when their waiters spin. */
static bool tells_spinning(enum lock_type type)
{
	return type == LOCK_MUTEX || type == LOCK_SPINLOCK || type == LOCK_RWLOCK;
}

static void write_spending(const struct wait_stats *stats, enum lock_type type, struct out *out)
{
	struct out *line = out_open_memory();

	if (stats->spin_ns && tells_spinning(type))
		out_printf(line, "; spinning %s, sleeping %s",
			   as_percent(share_of(stats->spin_ns, stats->total_ns)).text,
			   as_percent(1 - share_of(stats->spin_ns, stats->total_ns)).text);
	if (stats->on_cpu_ns || stats->off_cpu_ns)
		out_printf(line, "; on a CPU %s, off it %s",
			   as_percent(share_of(stats->on_cpu_ns, stats->total_ns)).text,
			   as_percent(share_of(stats->off_cpu_ns, stats->total_ns)).text);

	char *text = out_take(line, NULL);

	heading_line(out, "Spent", STYLE_PLAIN, "%s",
		     *text ? text + strlen("; ")
			   : "on a CPU or off it: not known without --switch-events");
	free(text);
}

static void write_figures(const struct lock_page *page, struct out *out)
{
	const struct wait_stats *stats = &page->all.all.items[0].stats;

	heading_line(out, "Waits", STYLE_PLAIN, "%s, %s in all, %s of the report's",
		     as_count(stats->count).text, as_duration(stats->total_ns).text,
		     as_percent(share_of(stats->total_ns, page->report_ns)).text);
	heading_line(
		out, "", STYLE_PLAIN, "min %s, p50 %s, mean %s, p99 %s, max %s",
		as_duration(stats->min_ns).text, as_duration(stats_percentile_ns(stats, 50)).text,
		as_duration(stats_mean_ns(stats)).text,
		as_duration(stats_percentile_ns(stats, 99)).text, as_duration(stats->max_ns).text);
	write_spending(stats, page->lock->type, out);
	if (!stats->failed)
		heading_line(out, "Failed", STYLE_PLAIN, "none");
	for (size_t i = 0; i < MIN(page->detail.failures.count, ROWS_SHOWN); i++) {
		const struct failure *failure = &page->detail.failures.items[i];

		heading_line(out, i ? "" : "Failed", STYLE_WARNING,
			     "%s with %" PRId32 ", after %s in all",
			     as_count(failure->tally.count).text, failure->key,
			     as_duration(failure->tally.total_ns).text);
	}
}

static struct value bar(uint64_t part, uint64_t most)
{
	static const char full[BAR_WIDTH + 1] = "########################################";
	size_t width = (size_t)(share_of(part, most) * BAR_WIDTH + 0.5);

	return value_text(!part ? "" : width ? full + BAR_WIDTH - width : ".");
}

static void write_lengths(const struct lock_page *page, struct out *out)
{
	static const struct column columns[] = { { NULL, "from" },  { NULL, "below" },
						 { NULL, "count" }, { NULL, "total" },
						 { NULL, "share" }, { NULL, "by count" } };
	const struct tally *bands = page->detail.bands;
	size_t first = LENGTH_BANDS, last = 0;
	uint64_t most = 0;

	for (size_t i = 0; i < LENGTH_BANDS; i++) {
		first = bands[i].count ? MIN(first, i) : first;
		last = bands[i].count ? i : last;
		most = MAX(most, bands[i].count);
	}
	write_title("Lengths", out);

	struct sheet *sheet = sheet_text(out, columns, ARRAY_SIZE(columns));

	for (size_t i = first; i <= last; i++)
		sheet_row(sheet,
			  (struct value[]){
				  value_duration(length_band_start_ns(i)),
				  i + 1 < LENGTH_BANDS ? value_duration(length_band_start_ns(i + 1))
						       : value_null(),
				  value_count(bands[i].count), value_duration(bands[i].total_ns),
				  value_share(share_of(bands[i].total_ns, page->all.total_ns)),
				  bar(bands[i].count, most) });
	sheet_end(sheet);
}

static void write_period(const struct period *period, uint64_t start_ns, uint64_t length_ns,
			 uint64_t most_ns, struct sheet *sheet)
{
	char *mean = xasprintf("%10.2f", share_of(period->wait_ns, length_ns));

	sheet_row(sheet,
		  (struct value[]){ value_timestamp(start_ns), value_count(period->begins),
				    value_duration(period->wait_ns), value_text(mean),
				    value_count(period->peak), bar(period->wait_ns, most_ns) });
	free(mean);
}

static void write_timeline(const struct lock_page *page, struct out *out)
{
	static const struct column columns[] = {
		{ NULL, "from" },	{ NULL, "began" },     { NULL, "waited" },
		{ NULL, "mean queue" }, { NULL, "max queue" }, { NULL, "by time waited" }
	};
	const struct lock_detail *detail = &page->detail;
	struct period lines[PERIODS / PERIODS_PER_LINE] = { 0 };
	uint64_t line_ns = detail->timeline.period_ns * PERIODS_PER_LINE, most_ns = 0;
	struct figure wall = as_wall_time(page->analysis->pass->meta, detail->timeline.start_ns);

	for (size_t i = 0; i < PERIODS; i++) {
		struct period *line = &lines[i / PERIODS_PER_LINE];

		line->begins += detail->timeline.all[i].begins;
		line->wait_ns = add_saturating(line->wait_ns, detail->timeline.all[i].wait_ns);
		line->peak = MAX(line->peak, detail->timeline.all[i].peak);
		most_ns = MAX(most_ns, line->wait_ns);
	}
	out_char(out, '\n');
	out_paragraph(out, STYLE_BOLD, 0, "Over time, %s a line%s%s", as_duration(line_ns).text,
		      *wall.text ? ", from " : "", wall.text);

	struct sheet *sheet = sheet_text(out, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		write_period(&lines[i], detail->timeline.start_ns + i * line_ns, line_ns, most_ns,
			     sheet);
	sheet_end(sheet);
}

/* Whether a table would add nothing to the figures at the top. */
static bool is_trivial(const struct rows *rows, enum dimension dimension)
{
	const struct row *row = rows->all.items;

	if (rows->all.count > 1)
		return false;
	if (dimension == BY_CALLER)
		return !row_stack(rows, row)->caller;
	if (dimension == BY_HOLDER)
		return row_hold(rows, row)->evidence == HOLDER_UNKNOWN;
	return dimension != BY_THREAD;
}

static void write_table(const struct lock_page *page, const struct lock_table *table,
			struct out *out)
{
	struct table_options options = {
		.figures = { { FIGURE_COUNT, FIGURE_TOTAL, FIGURE_SHARE, FIGURE_MAX }, 4 },
		.limit = page->limit ? page->limit : ROWS_SHOWN,
		.stacks = page->stacks &&
			  (table->dimension == BY_CALLER || table->dimension == BY_HOLDER),
	};
	struct rows rows;

	lock_page_rows(page, table->dimension, &rows);
	if (!is_trivial(&rows, table->dimension)) {
		write_title(table->title, out);
		rows_to_text(&rows, &options, out);
	} else if (table->dimension == BY_HOLDER) {
		out_char(out, '\n');
		heading_line(out, table->title, STYLE_DIM,
			     "not known; plockan-holders(7) says what it takes");
	}
	rows_fini(&rows);
}

void lock_page_to_text(const struct lock_page *page, struct out *out)
{
	const struct analysis *analysis = page->analysis;
	struct tally suspect = lock_page_tally(page, WAIT_SUSPECT);

	recordings_to_text(&analysis->profile, out);
	trust_to_text(&analysis->profile, out);
	out_char(out, '\n');
	write_identity(page, out);
	if (page->all.all.count)
		write_figures(page, out);
	else
		heading_line(out, "Waits", STYLE_PLAIN,
			     "none that is selected has a begin and an end");
	if (suspect.count)
		heading_line(out, "Suspect", STYLE_WARNING,
			     "%s more across a blind spot, %s in all", as_count(suspect.count).text,
			     as_duration(suspect.total_ns).text);
	if (page->all.all.count) {
		holders_section.write_text(analysis_state(analysis, &blame_module), analysis, out);
		write_lengths(page, out);
		write_timeline(page, out);
		for (size_t i = 0; i < LOCK_TABLES; i++)
			write_table(page, &lock_tables[i], out);
		write_title("Worst waits", out);
		wait_list_to_text(analysis, &page->detail.worst.kept,
				  page->stacks ? STACKS_FULL : STACKS_BRIEF, false, out);
	}
	open_waits_to_text(analysis, page->limit ? page->limit : ROWS_SHOWN, out);
}
