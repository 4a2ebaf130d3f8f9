/* `plockan contention`: the options of `perf lock contention`, in front of the usual analysis. */
#include "analyzer/cli/commands/common.h"
#include "analyzer/render/perf_layout.h"
#include "analyzer/render/report_view.h"

struct settings {
	struct query query;
	struct perf_layout layout;
	const char *output;
	bool by_address, by_thread, by_owner, by_cgroup, force;
	uint64_t max_stack, stack_skip;
};

#define SETTING(field) offsetof(struct settings, field)

static int refuse_live(UNUSED void *field, UNUSED const struct option_use *use, struct error *err)
{
	return error_set(err, "this is for live tracing; make a capture with `plockan record`, and "
			      "give it with -i");
}

static int option_perf_figures(void *field, const struct option_use *use, struct error *err)
{
	struct string_list names = { 0 };

	if (string_list_split(&names, use->text, use->pool, err))
		return -1;
	for (size_t i = 0; i < names.count; i++)
		if (choice_find(perf_figure_names, names.items[i], err) < 0)
			return -1;
	return option_figures(field, use, err);
}

/* perf prints a row before it counts, so its -E 0 shows one. */
static int option_entries(void *field, const struct option_use *use, struct error *err)
{
	uint64_t *limit = field;

	if (option_number(field, use, err))
		return -1;
	*limit = MAX(*limit, 1);
	return 0;
}

static const struct cli_option row_options[] = {
	{ 'l', "lock-addr", NULL, "a row for each lock", option_flag,
	  .offset = SETTING(by_address) },
	{ 't', "threads", NULL, "a row for each thread", option_flag,
	  .offset = SETTING(by_thread) },
	{ 'o', "lock-owner", NULL, "a row for each holder", option_flag,
	  .offset = SETTING(by_owner) },
	{ 0, "lock-cgroup", NULL, "a row for each cgroup", option_flag,
	  .offset = SETTING(by_cgroup) },
	{ 'k', "key", "KEY", "sort by", option_perf_figures, SETTING(layout.table.sort),
	  perf_figure_names, false },
	{ 'F', "field", "FIELDS", "show only these columns", option_perf_figures,
	  SETTING(layout.table.figures), perf_figure_names, false },
	{ 'E', "entries", "N", "show only the first N rows", option_entries,
	  .offset = SETTING(layout.table.limit) },
	{ 'v', "verbose", NULL, "a row for each call stack, with its frames", option_flag,
	  .offset = SETTING(layout.table.stacks) },
	{ 0, "max-stack", "N", "use only the innermost N frames", option_count,
	  .offset = SETTING(max_stack) },
	{ 0, "stack-skip", "N", "leave out the innermost N frames (default 0)", option_number,
	  .offset = SETTING(stack_skip) },
	{ 'x', "field-separator", "TEXT", "put TEXT between fields, and give times in ns",
	  option_string, .offset = SETTING(layout.separator) },
	{ 0, "output", "FILE", "write to FILE, not standard output", option_string,
	  .offset = SETTING(output) },
	{ 'f', "force", NULL, "read a file of any owner, as plockan always does", option_flag,
	  .offset = SETTING(force) },
	{ 0 },
};

static const struct cli_option live_options[] = {
	{ 'a', "all-cpus", NULL, "see plockan record -a", refuse_live, .offset = 0 },
	{ 'b', "use-bpf", NULL, "see plockan record", refuse_live, .offset = 0 },
	{ 'M', "map-nr-entries", "N", "no BPF map is used", refuse_live, .offset = 0 },
	{ 'J', "inject-delay", "DELAY", "nothing can be injected into a file", refuse_live,
	  .offset = 0 },
	{ 0 },
};

static int choose_mode(struct settings *s, struct error *err)
{
	bool by_task = s->by_thread || s->by_owner;

	if (s->by_address + by_task + s->by_cgroup > 1)
		return error_set(err, "contention: give one of -l, -t or -o, and --lock-cgroup; "
				      "`plockan report --by` combines them");
	s->layout.mode = s->by_address	? PERF_BY_ADDRESS
			 : s->by_owner	? PERF_BY_OWNER
			 : s->by_thread ? PERF_BY_THREAD
			 : s->by_cgroup ? PERF_BY_CGROUP
					: PERF_BY_CALLER;
	return 0;
}

/* As in perf, the figure that the rows are sorted by is always shown. */
static void choose_figures(struct table_options *table)
{
	static const struct figure_list usual = {
		{ FIGURE_COUNT, FIGURE_TOTAL, FIGURE_MAX, FIGURE_MEAN }, 4
	};

	if (!table->figures.count)
		table->figures = usual;
	figure_list_add(&table->figures, table->sort.count ? table->sort.items[0] : FIGURE_TOTAL);
}

/* How many frames the innermost `addresses` of a stack have, the inlined ones included. */
static uint32_t frames_within(const struct profile *profile, const struct stack *stack,
			      uint64_t addresses)
{
	uint32_t depth = 0;

	for (; addresses && depth < stack->depth; depth++)
		addresses -= !stack_frame(profile, stack, depth)->inlined;
	return depth;
}

/* Locks keep the names that their whole stacks gave them. */
static void trim_stacks(const struct settings *s, struct profile *profile)
{
	vec_each(stack, &profile->stacks) {
		uint32_t depth =
			s->max_stack ? frames_within(profile, stack, s->max_stack) : stack->depth;
		uint32_t skipped = MIN(frames_within(profile, stack, s->stack_skip), depth);

		*stack =
			(struct stack){ .first = stack->first + skipped, .depth = depth - skipped };
	}
	profile_find_callers(profile);
}

/* An inner lock is of its outer lock's class, but perf's -L knows only symbols and addresses. */
static void drop_inner_locks(const struct string_list *words, struct profile *profile)
{
	vec_each(group, &profile->groups) {
		struct lock inner = profile->locks.items[group->key.lock];
		bool is_named = !words->count || inner.name.part_of == NO_ID;

		inner.name.class = inner.facts.symbol = NULL;
		for (size_t i = 0; i < words->count; i++)
			is_named |= lock_answers_to(&inner, words->items[i]);
		group->selected &= is_named;
	}
}

static int analyse(const struct settings *s, struct analysis *analysis, struct out *out,
		   struct error *err)
{
	struct report report = { .profile = &analysis->profile,
				 .analysis = analysis,
				 .warnings = &analysis->pass->warnings };
	struct grouping grouping = perf_layout_grouping(&s->layout);
	const char *name = analysis->pass->meta->name;
	struct rows rows;

	if (analysis_run(analysis, err))
		return -1;
	if (!analysis_has_waits(analysis))
		return error_set(err, "%s: has no lock events; " HOW_TO_RECORD_LOCKS, name);
	if (s->by_cgroup && analysis->profile.groups.count && !analysis->profile.cgroups.count)
		return error_set(err, "%s: --lock-cgroup needs cgroups; record with --all-cgroups",
				 name);
	if (s->layout.table.stacks && s->layout.mode != PERF_BY_CALLER)
		notes_add(report.warnings, "as in perf, -v adds stacks only to rows by caller");
	drop_inner_locks(&s->query.filter.locks, &analysis->profile);
	if (s->max_stack || s->stack_skip)
		trim_stacks(s, &analysis->profile);
	rows_build(&rows, &analysis->profile, &grouping);
	rows_sort(&rows, &s->layout.table.sort);
	perf_layout_write(&s->layout, &rows, out);
	report_warn_of_doubts(&report, !rows.all.count);
	rows_fini(&rows);
	return pass_conclude(analysis->pass);
}

static int run(void *settings, const struct string_list *operands, struct error *err)
{
	struct settings *s = settings;

	if (operands->count > 1 || (operands->count && s->query.input.path))
		return error_set(err, "contention: reads one capture, and runs no command; "
				      "`plockan record -- COMMAND` does");
	if (s->layout.separator && strpbrk(s->layout.separator, ":+"))
		return error_set(
			err, "contention: -x cannot have ':' or '+', which types and callers have");
	if (choose_mode(s, err) || input_choose(&s->query.input, operands, err))
		return -1;
	choose_figures(&s->layout.table);
	s->layout.no_heading = s->query.input.quiet;

	struct grouping grouping = perf_layout_grouping(&s->layout);

	query_for_grouping(&s->query, &grouping);

	struct out *out = out_open(s->output, err);
	struct analysis *analysis = out ? analysis_open(&s->query, err) : NULL;
	int status = out_finish(out, analysis ? analyse(s, analysis, out, err) : -1, err);

	analysis_free(analysis);
	return status;
}

const struct command command_contention = {
	.name = "contention",
	.operands = "[CAPTURE]",
	.summary = "Replace perf lock contention in scripts, with its options and layout",
	.examples =
		(const struct example[]){
			{ "contention -i perf.data", "by caller, as perf lays it out" },
			{ "contention -l -x , -E 10",
			  "the top ten locks, as comma-separated values" },
			{ "contention -o", "by holder, which perf cannot do on a file" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Rows", row_options, .offset = 0 },
			QUERY_OPTION_GROUPS(SETTING(query)),
			{ "Refused, as they are for live tracing", live_options, .offset = 0 },
			{ 0 },
		},
	.settings_size = sizeof(struct settings),
	.run = run,
};
