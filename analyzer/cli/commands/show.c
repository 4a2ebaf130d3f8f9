/* `plockan show`: finds the locks that a word means, and selects their waits for a page. */
#include "analyzer/analysis/held_code.h"
#include "analyzer/cli/commands/common.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/holders/lock_page.h"
#include "analyzer/render/overview.h"
#include "formats/base/numbers.h"

#define SETTING(field) offsetof(struct show_settings, field)
#define NAMES_OFFERED 4

/* A decimal number that is longer than this is an address. */
#define RANK_DIGITS 5

struct show_settings {
	struct query query;
	struct output_options output;
	uint64_t limit, worst;
	bool stacks;
};

static const struct cli_option page_options[] = {
	{ 'E', "entries", "N", "show N rows of each table", option_count,
	  .offset = SETTING(limit) },
	{ 0, "worst", "N", "list the N longest waits instead of 3", option_count,
	  .offset = SETTING(worst) },
	{ 'v', "stacks", NULL, "show whole call stacks", option_flag, .offset = SETTING(stacks) },
	{ 0 },
};

static const struct cli_option output_options[] = { OUTPUT_OPTIONS("text", "json"), { 0 } };

static int refuse_word(const char *word, const struct rows *ranked, struct error *err)
{
	struct out *names = out_open_memory();

	for (size_t i = 0; i < MIN(ranked->all.count, NAMES_OFFERED); i++) {
		const struct lock *lock = row_lock(ranked, &ranked->all.items[i]);

		out_printf(names, "%s%zu %.60s", i ? ", " : "; the first are ", i + 1,
			   grouping_has(&ranked->grouping, BY_CLASS) ? lock->name.class
			   : lock->name.name			     ? lock->name.name
					     : as_address(lock->address).text);
	}

	char *text = out_take(names, NULL);

	error_set(err,
		  "%s: no lock has the name, class, address or rank '%s' (the report has %zu "
		  "row%s%s)",
		  ranked->profile->recordings.items[0].name, word, ranked->all.count,
		  plural(ranked->all.count), text);
	free(text);
	return -1;
}

/* A row by class also stands for those of its locks whose waits never ended. */
static void mark_row(bool *chosen, const struct rows *ranked, const struct row *row)
{
	const struct profile *profile = ranked->profile;
	const struct lock *lock = row_lock(ranked, row);

	chosen[lock - profile->locks.items] = true;
	for (size_t i = 0; i < profile->locks.count; i++)
		chosen[i] |= grouping_has(&ranked->grouping, BY_CLASS) &&
			     profile->locks.items[i].name.class == lock->name.class;
}

/* A flag for each lock, for free(). */
static bool *locks_meant(const char *word, const struct rows *ranked)
{
	const struct profile *profile = ranked->profile;
	bool *chosen = xcalloc(profile->locks.count, sizeof(*chosen));
	uint64_t rank;

	if (strlen(word) > RANK_DIGITS || !parse_unsigned(word, 10, &rank)) {
		for (size_t i = 0; i < profile->locks.count; i++)
			chosen[i] = lock_answers_to(&profile->locks.items[i], word);
	} else if (rank && rank <= ranked->all.count) {
		mark_row(chosen, ranked, &ranked->all.items[rank - 1]);
	}
	return chosen;
}

/* 0 unless the locks are all in one row. */
static size_t rank_of(const bool *chosen, const struct rows *ranked)
{
	size_t rank = 0;

	for (size_t i = 0; i < ranked->all.count; i++) {
		uint32_t member = ranked->all.items[i].first_member;

		for (; member != NO_ID; member = ranked->members.items[member].next) {
			uint32_t group = ranked->members.items[member].group;

			if (!chosen[ranked->profile->groups.items[group].key.lock])
				continue;
			if (rank && rank != i + 1)
				return 0;
			rank = i + 1;
		}
	}
	return rank;
}

/* Narrows the selection to the chosen locks, and finds the heaviest that is not inside another. */
static void select_locks(struct lock_page *page, struct profile *profile, const bool *chosen)
{
	struct rows by_lock;

	vec_each(group, &profile->groups)
		group->selected = (group->selected || group->set_aside) && chosen[group->key.lock];
	rows_build(&by_lock, profile, GROUP_BY(BY_LOCK));
	vec_each(row, &by_lock.all) {
		const struct lock *lock = row_lock(&by_lock, row);

		if (lock->name.part_of != NO_ID && chosen[lock->name.part_of])
			continue;
		if (!page->locks++) {
			page->lock = lock;
			page->name = lock->name.name;
		} else if (page->name &&
			   (!lock->name.name || strcmp(page->name, lock->name.name) != 0)) {
			page->name = NULL;
		}
	}
	if (!page->lock && by_lock.all.count)
		page->lock = row_lock(&by_lock, by_lock.all.items);
	for (size_t i = 0; i < profile->locks.count && !page->lock; i++)
		page->lock = chosen[i] ? &profile->locks.items[i] : NULL;
	rows_fini(&by_lock);
}

static int choose_locks(struct lock_page *page, struct profile *profile, const char *word,
			struct error *err)
{
	struct rows ranked;

	rows_build(&ranked, profile, overview_grouping(profile));

	bool *chosen = locks_meant(word, &ranked);

	page->rank = rank_of(chosen, &ranked);
	page->ranks = ranked.all.count;
	page->rank_ns = page->rank ? ranked.all.items[page->rank - 1].stats.total_ns : 0;
	page->report_ns = ranked.total_ns;
	select_locks(page, profile, chosen);

	int result = page->lock ? 0 : refuse_word(word, &ranked, err);

	free(chosen);
	rows_fini(&ranked);
	return result;
}

static int fill_page(struct lock_page *page, struct analysis *analysis, const char *word,
		     struct error *err)
{
	worst_waits_watch(&page->detail.worst, analysis->pass);
	if (analysis_run(analysis, err))
		return -1;
	if (!analysis_has_waits(analysis))
		return error_set(err, "%s: has no lock events; " HOW_TO_RECORD_LOCKS,
				 analysis->pass->meta->name);
	if (choose_locks(page, &analysis->profile, word, err))
		return -1;
	rows_build(&page->all, &analysis->profile, GROUP_BY(BY_CLASS));
	if (page->all.all.count > 1) {
		rows_fini(&page->all);
		rows_build(&page->all, &analysis->profile, &(struct grouping){ 0 });
	}
	lock_detail_build(&page->detail, analysis, &page->all, page->stacks);
	held_code_find(analysis->pass, &page->detail.worst.kept);
	return 0;
}

static int show(const struct show_settings *settings, struct analysis *analysis, const char *word,
		struct out *out, struct error *err)
{
	struct lock_page page = { analysis, .detail.worst.most = settings->worst,
				  .limit = settings->limit, .stacks = settings->stacks };
	int result = fill_page(&page, analysis, word, err);

	if (!result) {
		pass_warnings(analysis->pass);
		(settings->output.format == FORMAT_JSON ? lock_page_to_json
							: lock_page_to_text)(&page, out);
		result = pass_conclude(analysis->pass);
	}
	rows_fini(&page.all);
	lock_detail_fini(&page.detail);
	return result;
}

static int run(void *options, const struct string_list *operands, struct error *err)
{
	struct show_settings *settings = options;
	struct query *query = &settings->query;

	if (!operands->count)
		return error_set(err, "show: which lock? Give its name, class or address, or its "
				      "number in `plockan report`");
	if (input_choose(&query->input,
			 &(struct string_list){ operands->items + 1, operands->count - 1 }, err))
		return -1;
	query->filter.ranks_contention = true;
	query->holders = query->user_frames = query->keeps_waits = true;
	query->brief_holds = settings->output.format == FORMAT_TEXT;

	struct out *out = out_open(settings->output.path, err);
	struct analysis *analysis = out ? analysis_open(query, err) : NULL;
	int result = analysis ? show(settings, analysis, operands->items[0], out, err) : -1;

	analysis_free(analysis);
	return out ? out_finish(out, result, err) : -1;
}

const struct command command_show = {
	.name = "show",
	.operands = "LOCK [CAPTURE]",
	.summary = "Examine one lock in depth, given its name, address or row in the report",
	.examples =
		(const struct example[]){
			{ "show 1 perf.data", "the first row of the report" },
			{ "show mmap_lock --worst 10",
			  "every mmap_lock, with the ten longest waits" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Output", page_options, .offset = 0 },
			{ "Output", output_options, .offset = SETTING(output) },
			QUERY_OPTION_GROUPS(SETTING(query)),
			{ 0 },
		},
	.settings_size = sizeof(struct show_settings),
	.defaults = &(const struct show_settings){ .worst = 3 },
	.run = run,
};
