/* `plockan report`: chooses a view from the options, reads the input, and has the view write it. */
#include "analyzer/analysis/gather.h"
#include "analyzer/analysis/replay.h"
#include "analyzer/cli/budget_options.h"
#include "analyzer/cli/commands/common.h"
#include "analyzer/cli/reducer_options.h"
#include "analyzer/render/report_view.h"

#define SETTING(field) offsetof(struct report_settings, field)

extern const struct report_view view_folded, view_folded_inside, view_pprof, view_trace, view_html,
	view_worst, view_at, view_list, view_reducer_csv;

#define DEFAULT_BUCKET_NS (NS_PER_S / 10)

static int option_bucket(void *field, const struct option_use *use, struct error *err)
{
	if (option_duration(field, use, err))
		return -1;
	return *(uint64_t *)field ? 0 : error_set(err, "a bucket cannot be of no length");
}

static const struct cli_option table_options[] = {
	{ 0, "by", "KEYS", "print a row for each combination of these keys", option_grouping,
	  SETTING(table.grouping), dimension_names, true },
	{ 0, "bucket", "TIME", "the period of each row of --by time (default 100ms)", option_bucket,
	  .offset = SETTING(query.bucket_ns) },
	{ 'o', "lock-owner", NULL, "short for --by holder", option_flag,
	  .offset = SETTING(by_holder) },
	{ 'v', "stacks", NULL, "show call stacks", option_flag, .offset = SETTING(table.stacks) },
	{ 0, "verbose", NULL, "perf's name for --stacks", option_flag,
	  .offset = SETTING(table.stacks) },
	{ 'k', "key", "FIGURES", "sort by these instead of total", option_figures,
	  SETTING(table.sort), figure_names, true },
	{ 'F', "field", "FIGURES", "show only these columns", option_figures,
	  SETTING(table.figures), figure_names, true },
	{ 'E', "entries", "N", "show only the first N rows", option_count,
	  .offset = SETTING(table.limit) },
	{ 0, "list", NULL, "list every single wait", option_flag, .offset = SETTING(list) },
	{ 0, "worst", "N", "list the N longest waits", option_count, .offset = SETTING(worst) },
	{ 0, "inside", NULL, "with --format folded, give holders' stacks while others waited",
	  option_flag, .offset = SETTING(inside) },
	{ 0, "at", "TIME", "show who waited and who ran at an instant", option_string,
	  .offset = SETTING(at) },
	{ 0 },
};

static const struct cli_option output_options[] = {
	OUTPUT_OPTIONS("text", "json", "csv", "folded", "pprof", "trace", "html"),
	{ 0 },
};

static const struct cli_option check_options[] = {
	{ 0, "check", NULL, "exit with 1 if a budget is broken", option_flag,
	  .offset = SETTING(check) },
	{ 0 },
};

static const struct cli_option save_options[] = {
	{ 0, "save", "FILE", "write a summary for report and diff to read, instead of a report",
	  option_string, .offset = SETTING(save) },
	{ 0 },
};

static const struct report_view *view_of_format(enum format format)
{
	switch (format) {
	case FORMAT_FOLDED:
		return &view_folded;
	case FORMAT_PPROF:
		return &view_pprof;
	case FORMAT_TRACE:
		return &view_trace;
	case FORMAT_HTML:
		return &view_html;
	default:
		return &view_table;
	}
}

static int refuse_unused_options(const struct report_view *view,
				 const struct report_settings *settings, struct error *err)
{
	const struct table_options *table = &settings->table;
	const struct {
		const char *name;
		bool given, taken;
	} options[] = {
		{ "--by", table->grouping.count, view->takes & VIEW_TAKES_GROUPING },
		{ "-k", table->sort.count, view->takes & VIEW_TAKES_SORT },
		{ "-F", table->figures.count, view->takes & VIEW_TAKES_FIGURES },
		{ "-E", table->limit, view->takes & VIEW_TAKES_LIMIT },
		{ "-v", table->stacks, view->takes & VIEW_TAKES_STACKS },
		{ "--at", settings->at, view == &view_at },
		{ "--reducer", settings->query.plugins.count,
		  view == &view_table || view == &view_reducer_csv },
		{ "--list", settings->list, view == &view_list },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].given && !options[i].taken)
			return error_set(err, "report: %s does not go with %s", options[i].name,
					 view->option);
	return 0;
}

static const struct report_view *choose_view(const struct report_settings *settings,
					     struct error *err)
{
	const struct report_view *view = view_of_format(settings->output.format);

	if (settings->worst || settings->at || settings->list) {
		const struct report_view *listing = settings->worst ? &view_worst
						    : settings->at  ? &view_at
								    : &view_list;

		if (view != &view_table) {
			error_set(err, "report: %s does not go with %s", listing->option,
				  view->option);
			return NULL;
		}
		view = listing;
	} else if (settings->query.plugins.count && settings->output.format == FORMAT_CSV) {
		view = &view_reducer_csv;
	} else if (settings->inside && view == &view_folded) {
		view = &view_folded_inside;
	}
	return refuse_unused_options(view, settings, err) ? NULL : view;
}

static int run_with_reducers(struct analysis *analysis, struct error *err)
{
	struct details details;
	bool failed = details_keep(&details, analysis, replay_details(analysis), err) ||
		      analysis_run(analysis, err) || replay_to_plugins(&details, err);

	details_fini(&details);
	return failed ? -1 : 0;
}

/* Writes the view, and what became of the budgets. */
static int write_view(struct report *report, const struct report_view *view, struct out *out,
		      struct error *err)
{
	const struct report_settings *settings = report->settings;
	enum format format = settings->output.format;

	if (settings->budgets.count && report->analysis && !analysis_has_waits(report->analysis))
		return error_set(err,
				 "%s: has no lock events to hold to a budget; " HOW_TO_RECORD_LOCKS,
				 report->profile->recordings.items[0].name);
	if (budgets_check(&report->budgets, &settings->budgets, report->profile, 0,
			  report->warnings, err))
		return -1;
	if (report->analysis)
		budget_results_date(&report->budgets, analysis_scan(report->analysis));
	if (format != FORMAT_TEXT)
		budgets_to_notes(&report->budgets, report->warnings);
	if (view->write(report, out, err))
		return -1;
	if (format == FORMAT_TEXT)
		budgets_to_text(&report->budgets, out);
	return 0;
}

/* Frees what the report has, and adds the budgets' verdict to an exit status. */
static int end_report(struct report *report, const struct report_view *view, int status)
{
	if (status == EXIT_DONE && report->settings->check && report->budgets.broken)
		status = EXIT_REGRESSION;
	budget_results_fini(&report->budgets);
	if (report->state && view->destroy)
		view->destroy(report->state);
	return status;
}

static int report_on_capture(struct report *report, const struct report_view *view, struct out *out,
			     struct error *err)
{
	struct analysis *analysis = analysis_open(&report->settings->query, err);
	int status = -1;

	if (!analysis)
		return -1;
	report->analysis = analysis;
	report->profile = &analysis->profile;
	report->warnings = &analysis->pass->warnings;
	if (!(view->attach && view->attach(report, err)) && !run_with_reducers(analysis, err)) {
		pass_warnings(analysis->pass);
		if (!write_view(report, view, out, err))
			status = pass_conclude(analysis->pass);
	}
	status = end_report(report, view, status);
	analysis_free(analysis);
	return status;
}

/* Only waits are merged, and a recording without their events must not pass for a calm one. */
static int check_for_waits(struct gathering *gathering, bool has_budgets, struct error *err)
{
	const struct summary *summary = &gathering->summary;
	size_t with_waits = 0;

	for (size_t i = 0; i < summary->totals.count; i++) {
		if (summary->totals.items[i].has_waits)
			with_waits++;
		else if (has_budgets)
			return error_set(
				err,
				"%s: has no lock events to hold to a budget; " HOW_TO_RECORD_LOCKS,
				summary->profile.recordings.items[i].name);
		else
			notes_add(&gathering->warnings, "%s: has no lock events",
				  summary->profile.recordings.items[i].name);
	}
	if (with_waits)
		return 0;
	return error_set(err,
			 "%s: has no lock events, which is all that report reads from "
			 "summaries or from several captures; " HOW_TO_RECORD_LOCKS,
			 summary->profile.recordings.items[0].name);
}

static int report_on_many(struct report_settings *settings, const struct report_view *view,
			  const struct string_list *paths, struct out *out, struct error *err)
{
	struct query *query = &settings->query;
	struct gathering gathering = { 0 };
	struct report report = { .settings = settings,
				 .profile = &gathering.summary.profile,
				 .warnings = &gathering.warnings };
	int status = -1;
	const char *needs_capture = view->needs_capture	   ? view->option
				    : query->plugins.count ? "--reducer"
				    : query->bucket_ns	   ? "--by time"
							   : NULL;

	if (needs_capture)
		return error_set(err, "report: %s needs one capture, not %s", needs_capture,
				 paths->count > 1 ? "several inputs" : "a summary");
	/* A summary cannot say that a hold is of several threads. */
	query->holders_by_name = false;
	if (!gather_check_inputs(paths, query, err) && !gather(&gathering, paths, query, err) &&
	    !check_for_waits(&gathering, settings->budgets.count, err) &&
	    !gathering_classify(&gathering, query, err) && !write_view(&report, view, out, err))
		status = gathering_conclude(&gathering, &gathering.warnings, &query->input);
	status = end_report(&report, view, status);
	gathering_fini(&gathering);
	return status;
}

static int write_report(struct report_settings *settings, const struct string_list *paths,
			struct error *err)
{
	const struct report_view *view = choose_view(settings, err);
	struct report report = { .settings = settings };

	if (!view || view->plan(settings, err))
		return -1;
	settings->query.filter.ranks_contention =
		(settings->output.format == FORMAT_TEXT || view == &view_html) &&
		view != &view_at && !grouping_has(&settings->table.grouping, BY_ROLE);
	/* What budgets and reducers find must not depend on the format. */
	if (settings->budgets.count || settings->query.plugins.count)
		settings->query.filter.ranks_contention = false;
	query_for_replay(&settings->query);
	query_for_budgets(&settings->query, &settings->budgets);

	struct out *out = out_open(settings->output.path, err);

	if (!out)
		return -1;
	if (paths->count > 1 || summary_file_is_at(paths->items[0])) {
		/* A summary tells whose a lock is by its groups' threads. */
		settings->query.split_threads = true;
		return out_finish(out, report_on_many(settings, view, paths, out, err), err);
	}
	settings->query.input.path = paths->items[0];
	return out_finish(out, report_on_capture(&report, view, out, err), err);
}

static int refuse_with_save(const struct report_settings *settings, struct error *err)
{
	const struct table_options *table = &settings->table;
	const struct {
		const char *name;
		bool given;
	} options[] = {
		{ "--by", table->grouping.count },
		{ "-k", table->sort.count },
		{ "-F", table->figures.count },
		{ "-E", table->limit },
		{ "-v", table->stacks },
		{ "--worst", settings->worst },
		{ "--at", settings->at },
		{ "--list", settings->list },
		{ "a budget", settings->budgets.count },
		{ "--reducer", settings->query.plugins.count },
		{ "--format", settings->output.format != FORMAT_TEXT },
		{ "--output", settings->output.path },
		{ "--rules", settings->query.rules.count },
		{ "a filter", !filter_is_empty(&settings->query.filter) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].given)
			return error_set(err,
					 "report: %s does not go with --save, which keeps whole "
					 "recordings and prints no report",
					 options[i].name);
	return 0;
}

static int save_summary(struct report_settings *settings, const struct string_list *paths,
			struct error *err)
{
	struct query *query = &settings->query;
	struct summary_file file = { 0 };
	struct gathering gathering = { .copy = &file };
	int status = -1;

	if (refuse_with_save(settings, err) || gather_check_inputs(paths, query, err))
		return -1;
	query->split_threads = query->user_frames = query->holders = true;

	struct out *out = out_open(settings->save, err);

	if (!out)
		return -1;
	if (out_is_terminal(out)) {
		error_format(err, 0, "report: a summary is not text; give --save a file or a pipe");
	} else if (!gather(&gathering, paths, query, err)) {
		summary_file_write(&file, out);
		status = gathering_conclude(&gathering, &gathering.warnings, &query->input);
	}
	gathering_fini(&gathering);
	summary_file_fini(&file);
	return out_finish(out, status, err);
}

static int run(void *options, const struct string_list *operands, struct error *err)
{
	struct report_settings *settings = options;
	struct input_options *input = &settings->query.input;
	struct string_list paths = *operands;

	if (settings->by_holder)
		grouping_add(&settings->table.grouping, BY_HOLDER);
	if (!grouping_has(&settings->table.grouping, BY_TIME) && settings->query.bucket_ns)
		return error_set(err, "report: --bucket goes only with --by time");
	if (grouping_has(&settings->table.grouping, BY_TIME) && !settings->query.bucket_ns)
		settings->query.bucket_ns = DEFAULT_BUCKET_NS;
	if (settings->inside && settings->output.format != FORMAT_FOLDED)
		return error_set(err, "report: --inside goes only with --format folded");
	if (settings->check && !settings->budgets.count)
		return error_set(err, "report: --check needs a budget, such as --budget max=10ms");
	if (input->path && operands->count)
		return error_set(err, "report: give one capture with -i, or any number without it");
	if (!operands->count) {
		input_choose(input, operands, err);
		paths = (struct string_list){ &input->path, 1 };
	}
	return settings->save ? save_summary(settings, &paths, err)
			      : write_report(settings, &paths, err);
}

const struct command command_report = {
	.name = "report",
	.operands = "[CAPTURE|SUMMARY]...",
	.summary = "Rank the contended locks, with their waiters and holders",
	.examples =
		(const struct example[]){
			{ "report perf.data",
			  "the findings, the top locks, and whether the capture can be trusted" },
			{ "report --by lock,caller -E 10",
			  "the ten worst pairs of lock and caller" },
			{ "report -L mmap_lock --by thread -v",
			  "who waited for mmap_lock, and where" },
			{ "report --min-wait 10ms --format json", "the long waits, for a script" },
			{ "report --check --budget mmap_lock:max=10ms",
			  "fail if a wait was too long" },
			{ "report --save perf.summary",
			  "keep a small summary, to merge or compare" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Rows", table_options, .offset = 0 },
			{ "Rows", reducer_option_table, .offset = SETTING(query.plugins) },
			{ "Budgets", check_options, .offset = 0 },
			{ "Budgets", budget_option_table, .offset = SETTING(budgets) },
			{ "Output", output_options, .offset = SETTING(output) },
			{ "Output", save_options, .offset = 0 },
			QUERY_OPTION_GROUPS(SETTING(query)),
			{ 0 },
		},
	.settings_size = sizeof(struct report_settings),
	.run = run,
};
