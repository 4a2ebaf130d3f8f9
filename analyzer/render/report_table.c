/* The usual form of `report`: a heading, a table of locks, and a section for each module that has
 * one. */
#include "analyzer/render/findings.h"
#include "analyzer/render/futex.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/overview.h"
#include "analyzer/render/report_view.h"
#include "analyzer/render/sections.h"

static const struct section *const sections[] = {
	&estimates_section, &holders_section, &untraced_section, &open_waits_section,
	&bursts_section,    &lockdep_section, &futex_section,	 &context_section,
	&etm_section,	    &plugins_section,
};

static int plan(struct report_settings *settings, UNUSED struct error *err)
{
	struct table_options *table = &settings->table;
	struct query *query = &settings->query;
	enum format format = settings->output.format;
	bool overview = !table->grouping.count;

	if (overview && format != FORMAT_TEXT)
		grouping_add(&table->grouping, BY_LOCK);
	/* A CSV row has no room for several stacks. */
	if (table->stacks && format == FORMAT_CSV)
		grouping_add(&table->grouping, BY_STACK);
	query->sections = overview && format != FORMAT_CSV;
	query->holders |= query->sections;
	query->holders_by_name = query->brief_holds = overview && format == FORMAT_TEXT;
	query->user_frames |= table->stacks;
	query_for_grouping(query, &table->grouping);
	return 0;
}

static bool has_lock_events(const struct report *report)
{
	return !report->analysis || analysis_has_waits(report->analysis);
}

/* NULL if the section is left out. --by asks for a table alone, but --reducer asks for its own. */
static const void *state_to_show(const struct report *report, const struct section *section)
{
	if (!report->analysis || (!report->settings->query.sections && section != &plugins_section))
		return NULL;

	const void *state = analysis_state(report->analysis, section->module);

	return state && (!section->module->found || section->module->found(state)) ? state : NULL;
}

static bool time_misses_capture(const struct report *report)
{
	vec_each(recording, &report->profile->recordings)
		if (time_windows_overlap(&report->settings->query.filter.task.time,
					 recording->first_ns, recording->last_ns))
			return false;
	return true;
}

static const char *what_did_not_wait(const struct recording *recording)
{
	if (!strstr(recording->events, "lock:") && strstr(recording->events, "syscalls:"))
		return "No contention on futexes. The kernel's locks were not recorded.";
	if (recording->spinlocks == SPINLOCKS_ALL)
		return "No contention on the kernel's mutexes, semaphores and spinlocks.";
	if (recording->spinlocks == SPINLOCKS_QUEUED)
		return "No contention on the kernel's mutexes and semaphores, and no spinlock had "
		       "two "
		       "waiters at once; a first waiter is not traced.";
	return "No contention on the kernel's mutexes and semaphores. No wait for a spinlock was "
	       "seen "
	       "either, but some kernels trace few or none of those.";
}

const char *report_why_empty(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct wait_counts counts = profile_wait_counts(profile);

	if (!has_lock_events(report))
		return "No lock events were recorded; " HOW_TO_RECORD_LOCKS ".";
	if (profile_has_set_aside(profile))
		return "No contention: the threads that waited were idle.";
	if (counts.by_state[WAIT_COMPLETED] && time_misses_capture(report))
		return "No wait passes the filters: --time lies outside the capture. It goes by "
		       "the "
		       "capture's clock, whose range `plockan info` gives.";
	if (counts.by_state[WAIT_COMPLETED])
		return "No wait passes the filters.";
	vec_each(recording, &profile->recordings) {
		const uint64_t *blind = recording->blind_spots.count;

		if (blind[BLIND_SAMPLED])
			return "No wait can be timed, as the lock events were sampled.";
		if (blind[BLIND_EXCLUDED])
			return "No wait could be seen, as the lock events could not fire.";
	}
	if (counts.by_state[WAIT_SUSPECT])
		return "Every wait that ended may be false, as it spans a blind spot.";
	if (profile->groups.count || counts.unmatched_ends)
		return "No wait has both its begin and its end in the capture.";
	vec_each(recording, &profile->recordings)
		if (recording_is_flawed(recording))
			return "No wait was seen, but the capture has blind spots or damage.";
	return what_did_not_wait(profile->recordings.items);
}

void report_sections_to_text(const struct report *report, struct out *out)
{
	futex_notes_to_text(report->profile, out);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		const void *state = state_to_show(report, sections[i]);

		if (state && sections[i]->write_text)
			sections[i]->write_text(state, report->analysis, out);
	}
}

static void impact_to_text(struct impact impact, struct out *out)
{
	char *label = impact_label(impact);

	if (*label)
		heading_line(out, "Impact", STYLE_PLAIN, "%s", label);
	free(label);
}

static void write_text(const struct report *report, const struct rows *rows, struct out *out)
{
	const struct report_settings *settings = report->settings;
	struct findings findings;

	findings_make(&findings, report->profile, report->analysis);
	if (!settings->table.grouping.count)
		findings_to_text(&findings, out);
	recordings_to_text(report->profile, out);
	if (has_lock_events(report))
		waits_to_text(rows, !filter_is_empty(&settings->query.filter), out);
	else
		heading_line(out, "Waits", STYLE_PLAIN, "not recorded; " HOW_TO_RECORD_LOCKS);
	impact_to_text(findings.impact, out);
	findings_fini(&findings);
	trust_to_text(report->profile, out);
	if (has_lock_events(report)) {
		out_char(out, '\n');
		if (!rows->all.count)
			out_paragraph(out, STYLE_BOLD, 0, "%s", report_why_empty(report));
		else if (settings->table.grouping.count)
			rows_to_text(rows, &settings->table, out);
		else
			overview_to_text(rows, &settings->table, out);
	}
	report_sections_to_text(report, out);
}

void report_warnings_to_json(const struct report *report, struct jw *json)
{
	budgets_to_json(&report->budgets, json);
	jw_array(json, "warnings");
	vec_each(line, &report->warnings->lines)
		jw_string(json, NULL, *line);
	jw_end(json);
}

static void write_json(const struct report *report, const struct rows *rows, struct out *out)
{
	struct findings findings;
	struct jw json;

	jw_document(&json, out, "report");
	findings_make(&findings, report->profile, report->analysis);
	/* Without holders, a finding could only say that it does not know them. */
	if (report->analysis && !report->analysis->query.holders)
		findings.count = 0;
	findings_to_json(&findings, &json);
	findings_fini(&findings);
	recordings_to_json(report->profile, &json);
	total_to_json(rows, &json);
	jw_array(&json, "by");
	for (size_t i = 0; i < rows->grouping.count; i++)
		jw_string(&json, NULL, dimension_names[rows->grouping.order[i]]);
	jw_end(&json);
	rows_to_json(rows, &report->settings->table, &json, "rows");
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		const void *state = state_to_show(report, sections[i]);

		if (state)
			sections[i]->write_json(state, report->analysis, &json);
	}
	report_warnings_to_json(report, &json);
	jw_end(&json);
}

/* Says why a column will be empty. */
static void warn_of_missing_data(const struct report *report, const struct grouping *grouping)
{
	const struct profile *profile = report->profile;
	const char *name = profile->recordings.items[0].name;
	bool shows_callers = !report->settings->table.grouping.count ||
			     report->settings->table.stacks || grouping_has(grouping, BY_CALLER) ||
			     grouping_has(grouping, BY_STACK);

	if (!has_lock_events(report) && report->settings->output.format == FORMAT_JSON)
		notes_add(report->warnings, "%s: has no lock events; " HOW_TO_RECORD_LOCKS, name);
	if (profile->groups.count && shows_callers && !profile->frames.count)
		notes_add(report->warnings, "%s: has no call stacks, so no callers; record with -g",
			  name);
	if (profile->groups.count && grouping_has(grouping, BY_CGROUP) && !profile->cgroups.count)
		notes_add(report->warnings, "%s: has no cgroups; record with --all-cgroups", name);
}

static void warn_of_unknown_figures(const struct report *report, const struct rows *rows,
				    const struct figure_list *figures)
{
	for (size_t i = 0; rows->all.count && i < figures->count; i++)
		if (!figure_is_known_anywhere(figures->items[i], rows))
			notes_add(report->warnings, "no row has %s: %s",
				  figure_names[figures->items[i]],
				  grouping_has(&rows->grouping, BY_HOLDER)
					  ? "rows by holder are parts of waits"
					  : "it needs switch records; record with --switch-events");
}

/* The other sections go by task and time alone. */
static void warn_of_idle_options(const struct report *report)
{
	const struct table_options *table = &report->settings->table;
	const struct filter *filter = &report->settings->query.filter;

	if (!has_lock_events(report) &&
	    (filter->types || filter->locks.count || filter->functions.count ||
	     filter->cgroups.count || filter->min_wait_ns || table->sort.count ||
	     table->figures.count || table->limit || table->stacks))
		notes_add(
			report->warnings,
			"%s: has no lock events, so -Y, -L, -S, -G, --min-wait, -k, -F, -E and -v "
			"have nothing to act on",
			report->profile->recordings.items[0].name);
}

void report_warn_of_doubts(const struct report *report, bool is_empty)
{
	char *doubts = trust_label(report->profile);

	if (*doubts)
		notes_add(report->warnings, "left out of the figures: %s", doubts);
	if (is_empty)
		notes_add(report->warnings, "%s", report_why_empty(report));
	free(doubts);
}

static void write_csv(const struct report *report, const struct rows *rows, struct out *out)
{
	report_warn_of_doubts(report, !rows->all.count);
	rows_to_csv(rows, &report->settings->table, out);
}

static int write_table(struct report *report, struct out *out, UNUSED struct error *err)
{
	const struct table_options *table = &report->settings->table;
	enum format format = report->settings->output.format;
	struct rows rows;

	rows_build(&rows, report->profile,
		   table->grouping.count ? &table->grouping : overview_grouping(report->profile));
	rows_sort(&rows, &table->sort);
	warn_of_missing_data(report, &rows.grouping);
	warn_of_unknown_figures(report, &rows, &table->sort);
	warn_of_unknown_figures(report, &rows, &table->figures);
	warn_of_idle_options(report);
	if (format == FORMAT_JSON)
		write_json(report, &rows, out);
	else if (format == FORMAT_CSV)
		write_csv(report, &rows, out);
	else
		write_text(report, &rows, out);
	rows_fini(&rows);
	return 0;
}

const struct report_view view_table = {
	.option = "a table",
	.takes = VIEW_TAKES_GROUPING | VIEW_TAKES_SORT | VIEW_TAKES_FIGURES | VIEW_TAKES_LIMIT |
		 VIEW_TAKES_STACKS,
	.plan = plan,
	.write = write_table,
};
