/* `plockan diff`: reads both sides into one summary, compares them, and has a view write that. */
#include <math.h>

#include "analyzer/analysis/gather.h"
#include "analyzer/cli/budget_options.h"
#include "analyzer/cli/commands/common.h"
#include "analyzer/diff/level.h"
#include "analyzer/diff/sight.h"
#include "analyzer/render/budgets.h"
#include "analyzer/render/diff_view.h"
#include "formats/output/units.h"
#include <sys/stat.h>

/* The least and most that an amount of work may be, so that figures divided by it stay finite. */
#define WORK_LEAST 1e-9
#define WORK_MOST 1e18

struct divider {
	bool given;
	size_t operands_before;
};

struct diff_settings {
	struct query query;
	struct output_options output;
	struct comparison_options comparing;
	struct symbol_options side_symbols[SIDES];
	struct divider vs;
	struct string_list work;
	uint64_t limit;
	struct budgets budgets;
	bool totals, check, fail_undecided;
};

#define SETTING(field) offsetof(struct diff_settings, field)

static int option_divider(void *field, const struct option_use *use, struct error *err)
{
	struct divider *divider = field;

	if (divider->given)
		return error_set(err, "there are only two sides");
	*divider = (struct divider){ true, use->operands_before };
	return 0;
}

/* A decimal number from 0, perhaps followed by `suffix`. */
static bool parse_real(const char *text, const char *suffix, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end > text && end <= text + strspn(text, "0123456789.eE+-") && isfinite(*value) &&
	       *value >= 0 && (!*end || !strcmp(end, suffix));
}

static int option_percent(void *field, const struct option_use *use, struct error *err)
{
	double percent;

	if (!parse_real(use->text, "%", &percent) || percent > 1e9)
		return error_set(err, "'%s' is not a percentage such as 20 or 2.5%%", use->text);
	*(double *)field = percent / 100;
	return 0;
}

static int option_chance(void *field, const struct option_use *use, struct error *err)
{
	double *chance = field;

	if (!parse_real(use->text, "", chance) || *chance <= 0 || *chance > 1)
		return error_set(err, "'%s' is not above 0 and at most 1", use->text);
	return 0;
}

static const struct cli_option comparing_options[] = {
	{ 0, "vs", NULL, "separates the runs before from the runs after", option_divider,
	  .offset = SETTING(vs) },
	{ 0, "by", "KEYS", "match rows by these instead of class", option_grouping,
	  SETTING(comparing.grouping),
	  (const char *const[]){ "class", "caller", "stack", "type", "comm", "holder", "host",
				 NULL },
	  true },
	{ 0, "totals", NULL, "compare whole recordings, not wait per second", option_flag,
	  .offset = SETTING(totals) },
	{ 0, "work", "AMOUNTS", "compare per unit of work: BEFORE,AFTER, or one for each recording",
	  option_list, .offset = SETTING(work) },
	{ 'E', "entries", "N", "show only the first N rows", option_count,
	  .offset = SETTING(limit) },
	{ 0 },
};

static const struct cli_option verdict_options[] = {
	{ 0, "check", NULL, "exit with 1 if a row is worse or a budget is broken", option_flag,
	  .offset = SETTING(check) },
	{ 0, "fail-undecided", NULL, "exit with 4 if a large rise has no verdict", option_flag,
	  .offset = SETTING(fail_undecided) },
	{ 0, "min-change", "PERCENT",
	  "the least change for a verdict (default 10; 50 with under 4 runs)", option_percent,
	  .offset = SETTING(comparing.thresholds.min_change) },
	{ 0, "min-share", "PERCENT",
	  "the least change as a share of all wait (default 1; 5 with under 4 runs)",
	  option_percent, .offset = SETTING(comparing.thresholds.min_share) },
	{ 0, "min-time", "TIME", "the least change in wait time (default 5ms)", option_duration,
	  .offset = SETTING(comparing.thresholds.min_time_ns) },
	{ 0, "min-stall", "TIME", "the least change of the longest wait (default 5ms)",
	  option_duration, .offset = SETTING(comparing.thresholds.min_stall_ns) },
	{ 0, "alpha", "CHANCE", "the accepted chance of any false verdict (default 0.05)",
	  option_chance, .offset = SETTING(comparing.thresholds.alpha) },
	{ 0 },
};

static const struct cli_option output_options[] = {
	OUTPUT_OPTIONS("text", "json", "csv", "markdown", "folded", "html"),
	{ 0 },
};

static const struct cli_option side_symbol_options[] = {
	{ 0, "before-kallsyms", "FILE", "--kallsyms for that side only", option_string,
	  .offset = SETTING(side_symbols[BEFORE].kallsyms) },
	{ 0, "after-kallsyms", "FILE", "--kallsyms for that side only", option_string,
	  .offset = SETTING(side_symbols[AFTER].kallsyms) },
	{ 0, "before-vmlinux", "FILE", "--vmlinux for that side only", option_string,
	  .offset = SETTING(side_symbols[BEFORE].vmlinux) },
	{ 0, "after-vmlinux", "FILE", "--vmlinux for that side only", option_string,
	  .offset = SETTING(side_symbols[AFTER].vmlinux) },
	{ 0 },
};

static diff_writer *writer_of(enum format format)
{
	switch (format) {
	case FORMAT_JSON:
		return diff_to_json;
	case FORMAT_CSV:
		return diff_to_csv;
	case FORMAT_MARKDOWN:
		return diff_to_markdown;
	case FORMAT_FOLDED:
		return diff_to_folded;
	case FORMAT_HTML:
		return diff_to_html;
	default:
		return diff_to_text;
	}
}

static int plan(struct diff_settings *settings, struct error *err)
{
	struct comparison_options *comparing = &settings->comparing;
	bool folded = settings->output.format == FORMAT_FOLDED;

	if (settings->query.input.path)
		return error_set(err, "diff: name both sides without -i");
	if (settings->totals && settings->work.count)
		return error_set(err, "diff: --totals does not go with --work");
	if (settings->query.filter.task.time.count > 1)
		return error_set(err, "diff: --time takes one window here");
	if (folded && (settings->limit || comparing->grouping.count))
		return error_set(err, "diff: %s does not go with --format folded",
				 settings->limit ? "-E" : "--by");
	if (comparing->thresholds.min_share > 1)
		return error_set(err, "diff: --min-share: no share is above 100%%");
	if (!comparing->grouping.count)
		grouping_add(&comparing->grouping, BY_CLASS);
	comparing->basis = settings->totals	  ? BASIS_TOTAL
			   : settings->work.count ? BASIS_WORK
						  : BASIS_SECOND;
	comparing->stacks = folded || settings->output.format == FORMAT_HTML;
	query_for_grouping(&settings->query, &comparing->grouping);
	settings->query.user_frames |= comparing->stacks;
	settings->query.holders = true;
	/* The page keeps threads apart: a summary tells whose a lock is by its groups' threads. */
	settings->query.holders_by_name = settings->output.format != FORMAT_HTML;
	settings->query.split_threads |= settings->output.format == FORMAT_HTML;
	query_for_budgets(&settings->query, &settings->budgets);
	return 0;
}

static int split_operands(const struct diff_settings *settings, const struct string_list *operands,
			  struct string_list sides[SIDES], struct error *err)
{
	size_t before = settings->vs.given ? settings->vs.operands_before : 1;

	if (!settings->vs.given && operands->count != SIDES)
		return error_set(err, "diff: give BEFORE and AFTER, or several of each with --vs "
				      "between them");
	if (!before || before == operands->count)
		return error_set(err, "diff: --vs needs a recording on each side of it");
	sides[BEFORE] = (struct string_list){ operands->items, before };
	sides[AFTER] = (struct string_list){ operands->items + before, operands->count - before };
	return gather_check_inputs(operands, &settings->query, err);
}

static int gather_side(struct gathering *gathering, const struct diff_settings *settings,
		       enum side side, const struct string_list *paths, struct error *err)
{
	const struct symbol_options *own = &settings->side_symbols[side];
	struct query query = settings->query;

	if (own->kallsyms)
		query.symbols.kallsyms = own->kallsyms;
	if (own->vmlinux)
		query.symbols.vmlinux = own->vmlinux;
	if (gather_check_inputs(paths, &(struct query){ .symbols = *own }, err))
		return -1;
	return gather(gathering, paths, &query, err);
}

static bool selects_tasks(const struct filter *filter)
{
	return filter->task.pids.count || filter->task.tids.count || filter->task.comms.count ||
	       filter->cgroups.count;
}

/* A recording without lock events must not pass for one without contention. */
static int check_recordings(const struct diff_settings *settings, const struct summary *summary,
			    struct error *err)
{
	const struct filter *filter = &settings->query.filter;
	bool needs_waits = settings->check || settings->fail_undecided || settings->budgets.count ||
			   selects_tasks(filter) || filter->types || filter->locks.count ||
			   filter->functions.count || filter->min_wait_ns ||
			   settings->output.format == FORMAT_FOLDED ||
			   settings->output.format == FORMAT_CSV;

	vec_each(totals, &summary->totals)
		needs_waits |= totals->has_waits;
	for (size_t i = 0; i < summary->totals.count; i++) {
		const char *name = summary->profile.recordings.items[i].name;

		if (needs_waits && !summary->totals.items[i].has_waits)
			return error_set(err,
					 "%s: has no lock events to compare; " HOW_TO_RECORD_LOCKS,
					 name);
		if (filter->task.time.count && !summary->totals.items[i].span_ns)
			return error_set(err,
					 "%s: has nothing within --time; a share such as "
					 "10%%-90%% fits every recording",
					 name);
	}
	return 0;
}

static int classify(struct gathering *gathering, const struct diff_settings *settings,
		    size_t before, struct error *err)
{
	const struct filter *filter = &settings->query.filter;
	const struct grouping *grouping = &settings->comparing.grouping;
	const struct recording *nameless =
		level_evidence(&gathering->summary.profile, before, &gathering->warnings);
	const char *needs_names = filter->locks.count		      ? "-L"
				  : filter->functions.count	      ? "-S"
				  : grouping_has(grouping, BY_CALLER) ? "--by caller"
				  : grouping_has(grouping, BY_STACK)  ? "--by stack"
								      : NULL;

	if (nameless && needs_names)
		return error_set(
			err,
			"%s: has no call stacks or no symbols, which %s needs on both sides; "
			"record with -g, and keep kallsyms beside the capture",
			nameless->name, needs_names);

	/* Activity is counted for all threads together. */
	if (selects_tasks(filter))
		vec_each(totals, &gathering->summary.totals)
			totals->has_context = totals->has_trace = false;

	bool names_locks = filter->types || filter->locks.count;

	gathering->keeps_runs_apart = true;
	if (gathering_classify(gathering, &settings->query, err) ||
	    level_families(&gathering->summary.profile, names_locks, &gathering->warnings, err))
		return -1;
	if (!names_locks)
		level_idle_waits(&gathering->summary.profile, &gathering->warnings);
	return 0;
}

static int parse_work(const struct string_list *words, size_t before, double *work, size_t count,
		      struct error *err)
{
	if (words->count && words->count != SIDES && words->count != count)
		return error_set(err,
				 "diff: --work needs an amount for each side, such as 1000,2000, "
				 "or for each of the %zu recordings",
				 count);
	for (size_t i = 0; words->count && i < count; i++) {
		const char *word = words->items[words->count == SIDES ? i >= before : i];

		if (!parse_real(word, "", &work[i]) || work[i] < WORK_LEAST || work[i] > WORK_MOST)
			return error_set(err, "diff: --work: '%s' is not an amount from %g to %g",
					 word, WORK_LEAST, WORK_MOST);
	}
	return 0;
}

static int status_of(const struct comparison *comparison, const struct diff_settings *settings)
{
	if (settings->check && (comparison->worse || comparison->options.budgets.broken))
		return EXIT_REGRESSION;
	return settings->fail_undecided && comparison->undecided ? EXIT_UNDECIDED : EXIT_DONE;
}

static int write_comparison(struct gathering *gathering, const struct diff_settings *settings,
			    size_t before, const struct comparison_options *options,
			    struct out *out)
{
	enum format format = settings->output.format;
	struct comparison comparison;

	comparison_make(&comparison, &gathering->summary, before, options);
	if (format != FORMAT_TEXT && format != FORMAT_MARKDOWN)
		budgets_to_notes(&options->budgets, &comparison.warnings);
	notes_add_all(&comparison.warnings, &gathering->warnings);
	writer_of(format)(&comparison, settings->limit, out);

	int status = gathering_conclude(gathering, &comparison.warnings, &settings->query.input);

	if (status == EXIT_DONE)
		status = status_of(&comparison, settings);
	comparison_fini(&comparison);
	return status;
}

static int compare(struct gathering *gathering, const struct diff_settings *settings, size_t before,
		   struct out *out, struct error *err)
{
	size_t count = gathering->summary.totals.count;
	struct comparison_options options = settings->comparing;
	double *work = xcalloc(count, sizeof(*work));
	int status = -1;

	options.work = work;
	if (!parse_work(&settings->work, before, work, count, err) &&
	    !budgets_check(&options.budgets, &settings->budgets, &gathering->summary.profile,
			   before, &gathering->warnings, err))
		status = write_comparison(gathering, settings, before, &options, out);
	budget_results_fini(&options.budgets);
	free(work);
	return status;
}

static int read_sides(struct gathering *gathering, const struct diff_settings *settings,
		      const struct string_list sides[SIDES], size_t *before, struct error *err)
{
	if (gather_side(gathering, settings, BEFORE, &sides[BEFORE], err))
		return -1;
	*before = gathering->summary.totals.count;
	if (gather_side(gathering, settings, AFTER, &sides[AFTER], err) ||
	    check_recordings(settings, &gathering->summary, err))
		return -1;
	return sight_check(&gathering->summary, err);
}

static bool can_read_again(const struct string_list sides[SIDES])
{
	for (size_t i = 0; i < sides[BEFORE].count + sides[AFTER].count; i++) {
		const char *path = sides[BEFORE].items[i];
		struct stat status;

		if (stat(path, &status) || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
		    summary_file_is_at(path))
			return false;
	}
	return true;
}

/* A run's start can differ from the rest of it, so all are cut where the shortest is. */
static int match_cuts(struct gathering *gathering, struct diff_settings *settings,
		      const struct string_list sides[SIDES], struct error *err)
{
	const struct profile *profile = &gathering->summary.profile;
	uint64_t whole_ns;
	const struct recording *shortest = sight_shortest(profile, &whole_ns);
	struct gathering again = { 0 };
	size_t before;

	if (!shortest)
		return 0;
	if (settings->work.count || !can_read_again(sides)) {
		notes_add(&gathering->warnings,
			  "%s: is cut short after %s, so no row gets a verdict; give captures as "
			  "files, without --work, to compare that much of each",
			  shortest->name, as_duration(whole_ns).text);
		settings->comparing.windows_differ = true;
		return 0;
	}

	uint64_t *until_ns = xcalloc(profile->recordings.count, sizeof(*until_ns));

	for (size_t i = 0; i < profile->recordings.count; i++)
		until_ns[i] = profile->recordings.items[i].first_ns + whole_ns - 1;
	again.until_ns = until_ns;
	notes_add(&again.warnings,
		  "%s: is cut short, so only the first %s of each recording is compared",
		  shortest->name, as_duration(whole_ns).text);
	gathering_fini(gathering);
	*gathering = again;

	int status = read_sides(gathering, settings, sides, &before, err);

	gathering->until_ns = NULL;
	free(until_ns);
	return status;
}

static int read_and_compare(struct gathering *gathering, struct diff_settings *settings,
			    const struct string_list sides[SIDES], struct out *out,
			    struct error *err)
{
	size_t before;

	if (read_sides(gathering, settings, sides, &before, err) ||
	    match_cuts(gathering, settings, sides, err) ||
	    classify(gathering, settings, before, err))
		return -1;
	return compare(gathering, settings, before, out, err);
}

static int run(void *options, const struct string_list *operands, struct error *err)
{
	struct diff_settings *settings = options;
	struct gathering gathering = { 0 };
	struct string_list sides[SIDES];

	if (plan(settings, err) || split_operands(settings, operands, sides, err))
		return -1;

	struct out *out = out_open(settings->output.path, err);

	if (!out)
		return -1;

	int status = read_and_compare(&gathering, settings, sides, out, err);

	gathering_fini(&gathering);
	return out_finish(out, status, err);
}

const struct command command_diff = {
	.name = "diff",
	.operands = "BEFORE AFTER | BEFORE... --vs AFTER...",
	.summary = "Find the locks that got worse or better between recordings",
	.examples =
		(const struct example[]){
			{ "diff before.data after.data",
			  "compare each kind of lock, by wait time per second" },
			{ "diff --totals --by caller before.data after.data",
			  "compare each caller, when both runs did the same work" },
			{ "diff --check a1.data a2.data a3.data --vs b1.data b2.data b3.data",
			  "fail on a regression that stands out from the noise between runs" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Comparing", comparing_options, .offset = 0 },
			{ "Verdicts", verdict_options, .offset = 0 },
			{ "Verdicts", budget_option_table, .offset = SETTING(budgets) },
			{ "Output", output_options, .offset = SETTING(output) },
			{ "Symbols for one side", side_symbol_options, .offset = 0 },
			QUERY_OPTION_GROUPS(SETTING(query)),
			{ 0 },
		},
	.settings_size = sizeof(struct diff_settings),
	.defaults = &(const struct diff_settings){ .comparing.thresholds = THRESHOLDS_UNSET },
	.run = run,
};
