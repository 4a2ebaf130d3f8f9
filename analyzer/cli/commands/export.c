/* `plockan export`: reads one capture after another, and adds the rows of each to a set of tables.
 */
#include "analyzer/analysis/replay.h"
#include "analyzer/cli/commands/common.h"
#include "analyzer/cli/reducer_options.h"
#include "analyzer/render/exports/tables.h"
#include "formats/base/affix.h"

enum export_format {
	EXPORT_SQLITE,
	EXPORT_CSV,
	EXPORT_JSON_LINES,
	EXPORT_BY_SUFFIX,
};

struct export_settings {
	struct query query;
	const char *path;
	enum export_format format;
	unsigned tables; /* a bit for each; 0 for all */
	bool compress;
};

#define SETTING(field) offsetof(struct export_settings, field)

static int option_tables(void *field, const struct option_use *use, struct error *err)
{
	struct string_list names = { 0 };

	if (string_list_split(&names, use->text, use->pool, err))
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		int table = choice_find(export_table_names, names.items[i], err);

		if (table < 0)
			return -1;
		*(unsigned *)field |= 1U << table;
	}
	return 0;
}

static const struct cli_option output_options[] = {
	{ 0, "output", "FILE", "the database, or for csv and jsonl the folder", option_string,
	  .offset = SETTING(path) },
	{ 0, "format", "FORMAT", "the output format", option_choice, SETTING(format),
	  .choices = (const char *const[]){ "sqlite", "csv", "jsonl", NULL } },
	{ 0, "compress", NULL, "compress each file of the folder with gzip", option_flag,
	  .offset = SETTING(compress) },
	{ 0, "tables", "TABLES", "write only these", option_tables, SETTING(tables),
	  export_table_names, true },
	{ 0 },
};

static int plan(struct export_settings *settings, struct error *err)
{
	const char *path = settings->path;

	if (!path || !strcmp(path, "-"))
		return error_set(err,
				 "export: give --output FILE.db, or --format csv --output FOLDER; "
				 "`report --list` prints waits to standard output");
	if (settings->format == EXPORT_BY_SUFFIX) {
		if (!ends_with(path, ".db") && !ends_with(path, ".sqlite"))
			return error_set(
				err, "export: %s does not end in .db or .sqlite, so give --format",
				path);
		settings->format = EXPORT_SQLITE;
	}
	if (settings->compress && settings->format == EXPORT_SQLITE)
		return error_set(err, "export: --compress goes only with --format csv or jsonl");
	if (!settings->tables)
		settings->tables = EXPORT_ALL_TABLES;
	query_for_details(&settings->query, export_details(settings->tables));
	query_for_replay(&settings->query);
	settings->query.user_frames |= (settings->tables & 1U << EXPORT_STACKS) != 0;
	return 0;
}

/* A capture's path is the key of its rows, so it cannot be there twice. */
static int check_inputs(const struct string_list *paths, struct error *err)
{
	struct interner seen = { 0 };
	int status = 0;

	for (size_t i = 0; !status && i < paths->count; i++) {
		const char *path = paths->items[i];

		if (intern_bytes(&seen, path, strlen(path)) < i)
			status = error_set(err, "export: %s is given twice", path);
		else if (summary_file_is_at(path))
			status = error_set(
				err,
				"%s: a summary has no single waits, so export needs the capture",
				path);
	}
	interner_fini(&seen);
	return status;
}

static int export_one(const struct export_settings *settings, const char *path,
		      struct table_set *set, struct error *err)
{
	struct query query = settings->query;

	query.input.path = path;
	query.sections = true; /* so that a capture with only switches or trace is not refused */

	struct analysis *analysis = analysis_open(&query, err);
	struct details details = { 0 };
	int status = -1;

	if (!analysis)
		return -1;
	if (!details_keep(&details, analysis,
			  export_details(settings->tables) | replay_details(analysis), err) &&
	    !analysis_run(analysis, err) && !replay_to_plugins(&details, err) &&
	    !export_capture(set, settings->tables, &details, err)) {
		if (!analysis_has_waits(analysis) && settings->tables & 1U << EXPORT_WAITS)
			notes_add(&analysis->pass->warnings, "%s: has no lock events, so no waits",
				  analysis->pass->meta->name);
		status = pass_conclude(analysis->pass);
	}
	details_fini(&details);
	analysis_free(analysis);
	return status;
}

static struct table_set *open_set(const struct export_settings *settings, struct error *err)
{
	if (settings->format == EXPORT_SQLITE)
		return table_set_sqlite(settings->path, err);
	return table_set_folder(settings->path,
				settings->format == EXPORT_CSV ? TABLE_CSV : TABLE_JSON_LINES,
				settings->compress, err);
}

static int run(void *options, const struct string_list *operands, struct error *err)
{
	struct export_settings *settings = options;
	struct input_options *input = &settings->query.input;
	struct string_list paths = *operands;

	if (input->path && operands->count)
		return error_set(err, "export: give one capture with -i, or any number without it");
	if (!operands->count) {
		input_choose(input, operands, err);
		paths = (struct string_list){ &input->path, 1 };
	}
	if (plan(settings, err) || check_inputs(&paths, err))
		return -1;

	struct table_set *set = open_set(settings, err);

	if (!set)
		return -1;

	int status = export_begin(set, settings->tables, err);

	for (size_t i = 0; status >= 0 && i < paths.count; i++) {
		int next = export_one(settings, paths.items[i], set, err);

		status = next == EXIT_DONE ? status : next;
	}
	return table_set_finish(set, status, err);
}

const struct command command_export = {
	.name = "export",
	.operands = "[CAPTURE]...",
	.summary = "Write every wait to tables, for SQLite, DuckDB or Spark",
	.examples =
		(const struct example[]){
			{ "export --output locks.db perf.data", "an SQLite database" },
			{ "export --format jsonl --compress --output tables a.data b.data",
			  "a folder for DuckDB or Spark" },
			{ "export --tables waits --min-wait 1ms --output long.db",
			  "only the long waits" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Output", output_options, .offset = 0 },
			{ "Output", reducer_option_table, .offset = SETTING(query.plugins) },
			QUERY_OPTION_GROUPS(SETTING(query)),
			{ 0 },
		},
	.settings_size = sizeof(struct export_settings),
	.defaults = &(const struct export_settings){ .format = EXPORT_BY_SUFFIX },
	.run = run,
};
