/* `report --format html` */
#include "analyzer/render/findings.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/html/row_data.h"
#include "analyzer/render/html/time_data.h"
#include "analyzer/render/overview.h"
#include "analyzer/render/report_view.h"
#include "formats/output/escape.h"

#define SECTIONS_BYTES_MAX 65536

struct report_page {
	const struct report *report;
	struct rows classes, locks;
	struct flame waiters, holders;
	struct time_data *timeline; /* NULL without a capture */
	char *sections;		    /* what the text report says after its table */
};

static int plan(struct report_settings *settings, UNUSED struct error *err)
{
	struct query *query = &settings->query;

	query->sections = query->holders = query->user_frames = true;
	query->holders_by_name = query->keeps_waits = true;
	return 0;
}

static int attach(struct report *report, struct error *err)
{
	return analysis_keep_slices(report->analysis, err);
}

static void add_stack(struct flame *flame, const struct profile *profile,
		      const struct wait_group *group, uint32_t stack, uint64_t ns)
{
	vec_push(&flame->stacks, (struct flame_stack){
					 .class = profile->locks.items[group->key.lock].name.class,
					 .stack = &profile->stacks.items[stack],
					 .ns = { (double)ns },
				 });
}

static void add_holders(struct flame *flame, const struct profile *profile,
			const struct wait_group *group)
{
	for (uint32_t i = group->first_hold; i != NO_ID; i = profile->holds.items[i].next) {
		const struct hold *hold = &profile->holds.items[i];

		if (hold->stack != EMPTY_STACK)
			add_stack(flame, profile, group, hold->stack, hold->stats.total_ns);
	}
}

static void build_flames(struct report_page *content, const struct profile *profile)
{
	content->waiters.sides = content->holders.sides = 1;
	vec_each(group, &profile->groups) {
		if (!group_counts(group))
			continue;
		add_stack(&content->waiters, profile, group, group->key.stack,
			  group->stats.total_ns);
		add_holders(&content->holders, profile, group);
	}
	flame_build(&content->waiters, profile);
	flame_build(&content->holders, profile);
}

static void write_rows(const struct rows *rows, const char *key, struct html_page *page)
{
	size_t shown = html_limit(page, rows->all.count, PAGE_ROWS_MAX);
	uint64_t shown_ns = 0;

	jw_object(&page->json, key);
	jw_uint(&page->json, "count", rows->all.count);
	jw_array(&page->json, "rows");
	for (size_t i = 0; i < shown; i++) {
		jw_object(&page->json, NULL);
		row_to_page(rows, &rows->all.items[i], page);
		jw_end(&page->json);
		shown_ns = add_saturating(shown_ns, rows->all.items[i].stats.total_ns);
	}
	jw_end(&page->json);
	jw_end(&page->json);
	if (shown < rows->all.count)
		notes_add(&page->omissions,
			  "The table has the %s heaviest of %s %s, with %s of the time waited.",
			  as_count(shown).text, as_count(rows->all.count).text, key,
			  as_percent(share_of(shown_ns, rows->total_ns)).text);
}

/* They are escaped already, and are cut at the end of a line. */
static void write_sections(const char *sections, struct html_page *page)
{
	size_t length = strlen(sections), shown = html_limit(page, length, SECTIONS_BYTES_MAX);

	if (shown < length) {
		while (shown && sections[shown - 1] != '\n')
			shown--;
		notes_add(&page->omissions, "The details are cut short; the text report has all.");
	}

	char *text = xstrndup(sections, shown);

	jw_string(&page->json, "sections", text);
	free(text);
}

static void write_findings(const struct report *report, struct html_page *page)
{
	struct findings findings;

	findings_make(&findings, report->profile, report->analysis);
	jw_array(&page->json, "findings");
	for (size_t i = 0; i < findings.count; i++) {
		char *text = finding_text(&findings, &findings.items[i]), *safe = escape_text(text);

		jw_object(&page->json, NULL);
		jw_string(&page->json, "text", safe);
		free(safe);
		free(text);
		html_take_text(page, "command", finding_command(&findings, &findings.items[i]));
		jw_end(&page->json);
	}
	jw_end(&page->json);
	html_take_text(page, "impact", impact_label(findings.impact));
	findings_fini(&findings);
}

static void write_data(struct html_page *page, const void *context)
{
	const struct report_page *content = context;
	const struct report *report = content->report;
	struct jw *json = &page->json;

	html_source(page, "source", report->profile);
	total_to_json(&content->locks, json);
	write_findings(report, page);
	jw_bool(json, "filtered", !filter_is_empty(&report->settings->query.filter));
	jw_bool(json, "hasStacks", report->profile->frames.count);
	jw_bool(json, "byClass", grouping_has(overview_grouping(report->profile), BY_CLASS));
	jw_string(json, "whyEmpty", content->locks.all.count ? NULL : report_why_empty(report));
	write_rows(&content->classes, "classes", page);
	write_rows(&content->locks, "locks", page);
	flame_to_page(&content->waiters, page, "waiters");
	flame_to_page(&content->holders, page, "holders");
	if (content->timeline)
		time_data_to_page(content->timeline, page, "timeline");
	else
		jw_null(json, "timeline");
	write_sections(content->sections, page);
}

static int write_page(struct report *report, struct out *out, UNUSED struct error *err)
{
	struct report_page content = { .report = report };
	struct out *sections = out_open_memory();

	report_sections_to_text(report, sections);
	content.sections = out_take(sections, NULL);
	rows_build(&content.classes, report->profile, GROUP_BY(BY_CLASS));
	rows_build(&content.locks, report->profile, GROUP_BY(BY_LOCK));
	build_flames(&content, report->profile);
	if (report->analysis)
		content.timeline = time_data_read(report->analysis, &content.classes,
						  &content.locks, &content.waiters);
	html_write(out, "report", report->warnings, write_data, &content);
	time_data_free(content.timeline);
	flame_fini(&content.waiters);
	flame_fini(&content.holders);
	rows_fini(&content.classes);
	rows_fini(&content.locks);
	free(content.sections);
	return 0;
}

const struct report_view view_html = {
	.option = "--format html",
	.plan = plan,
	.attach = attach,
	.write = write_page,
};
