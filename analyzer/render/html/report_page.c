/* `report --format html` */
#include "analyzer/query/hold_profile.h"
#include "analyzer/render/findings.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/html/row_data.h"
#include "analyzer/render/html/time_data.h"
#include "analyzer/render/overview.h"
#include "analyzer/render/report_view.h"
#include "formats/output/escape.h"

#define SECTIONS_BYTES_MAX 65536

/* What the flame graphs call a class: the name of its row. */
struct flame_root {
	const char *key;
	char *name;
};

struct sampled_stack {
	struct sampled_key {
		uint32_t lock, stack;
	} key;
	uint64_t ns;
};

struct report_page {
	const struct report *report;
	struct rows classes, locks;
	TABLE(struct flame_root) roots;
	struct flame waiters, holders, holding;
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
	report->state = wait_holders_watch(report->analysis->pass);
	return analysis_keep_slices(report->analysis, err);
}

static void destroy(void *state)
{
	wait_holders_free(state);
}

static void name_roots(struct report_page *content)
{
	const struct rows *classes = &content->classes;

	vec_each(row, &classes->all) {
		struct flame_root *root =
			table_get(&content->roots, &row_lock(classes, row)->name.class);

		root->name = row_name(classes, row);
	}
}

/* The lock must have waits that count. */
static void add_stack(struct report_page *content, struct flame *flame, uint32_t lock,
		      uint32_t stack, uint64_t ns)
{
	const struct profile *profile = content->report->profile;
	const struct flame_root *root =
		table_get(&content->roots, &profile->locks.items[lock].name.class);

	vec_push(&flame->stacks, (struct flame_stack){
					 .class = root->name,
					 .stack = &profile->stacks.items[stack],
					 .ns = { (double)ns },
				 });
}

static void add_group(struct report_page *content, const struct wait_group *group)
{
	const struct profile *profile = content->report->profile;

	add_stack(content, &content->waiters, group->key.lock, group->key.stack,
		  group->stats.total_ns);
	for (uint32_t i = group->first_hold; i != NO_ID; i = profile->holds.items[i].next) {
		const struct hold *hold = &profile->holds.items[i];

		if (hold->stack != EMPTY_STACK)
			add_stack(content, &content->holders, group->key.lock, hold->stack,
				  hold->stats.total_ns);
	}
}

static void add_hold_samples(struct report_page *content)
{
	const struct time_windows *windows = &content->report->settings->query.filter.task.time;
	const struct profile *profile = content->report->profile;
	bool *selected = selected_locks(profile);
	TABLE(struct sampled_stack) stacks = { 0 };

	vec_each(sample, &profile->hold_samples) {
		struct sampled_key key = { sample->lock, sample->stack };

		if (hold_sample_is_selected(sample, selected, windows)) {
			struct sampled_stack *stack = table_get(&stacks, &key);

			stack->ns = add_saturating(stack->ns, sample->ns);
		}
	}
	vec_each(stack, &stacks)
		add_stack(content, &content->holding, stack->key.lock, stack->key.stack, stack->ns);
	table_fini(&stacks);
	free(selected);
}

static void build_flames(struct report_page *content, const struct profile *profile)
{
	content->waiters.sides = content->holders.sides = content->holding.sides = 1;
	name_roots(content);
	vec_each(group, &profile->groups)
		if (group_counts(group))
			add_group(content, group);
	add_hold_samples(content);
	flame_build(&content->waiters, profile);
	flame_build(&content->holders, profile);
	flame_build(&content->holding, profile);
}

static void write_rows(const struct report *report, const struct rows *rows, const char *key,
		       struct html_page *page)
{
	struct row_writer *writer = row_writer_new(page, rows->profile);
	size_t shown = html_limit(page, rows->all.count, PAGE_ROWS_MAX);
	uint64_t shown_ns = 0;

	jw_object(&page->json, key);
	jw_uint(&page->json, "count", rows->all.count);
	jw_array(&page->json, "rows");
	for (size_t i = 0; i < shown; i++) {
		jw_object(&page->json, NULL);
		row_to_page(writer, rows, &rows->all.items[i],
			    &report->settings->query.filter.task.time);
		jw_end(&page->json);
		shown_ns = add_saturating(shown_ns, rows->all.items[i].stats.total_ns);
	}
	jw_end(&page->json);
	row_writer_end(writer);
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
	html_sentence(page, "filters", report->profile->filters);
	jw_bool(json, "hasStacks", report->profile->frames.count);
	jw_bool(json, "byClass", grouping_has(overview_grouping(report->profile), BY_CLASS));
	jw_string(json, "whyEmpty", content->locks.all.count ? NULL : report_why_empty(report));
	write_rows(report, &content->classes, "classes", page);
	write_rows(report, &content->locks, "locks", page);
	flame_to_page(&content->waiters, page, "waiters");
	flame_to_page(&content->holders, page, "holders");
	flame_to_page(&content->holding, page, "holding");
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
						  &content.locks, &content.waiters, report->state);
	html_write(out, "report", report->warnings, write_data, &content);
	time_data_free(content.timeline);
	flame_fini(&content.waiters);
	flame_fini(&content.holders);
	flame_fini(&content.holding);
	vec_each(root, &content.roots)
		free(root->name);
	table_fini(&content.roots);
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
	.destroy = destroy,
};
