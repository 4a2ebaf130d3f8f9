/* A table_set as an SQLite database. */
#include "config.h"
#include "formats/output/table_set.h"

#if HAVE_SQLITE

#include <sqlite3.h>
#include <sys/stat.h>

#include "formats/output/escape.h"
#include "formats/output/replace.h"

struct database {
	struct table_set set; /* first, so that the rest can be found */
	struct replacement *file;
	sqlite3 *handle;
	VEC(sqlite3_stmt *) inserts; /* by table */
	char *failure;		     /* the first */
};

static bool went_well(struct database *db, int code)
{
	if (unlikely(code != SQLITE_OK && code != SQLITE_DONE) && !db->failure)
		db->failure = xstrdup(sqlite3_errmsg(db->handle));
	return !db->failure;
}

static int explain_failure(const struct database *db, struct error *err)
{
	return error_set(err, "cannot write %s: %s", db->file->name, db->failure);
}

static int execute(struct database *db, const char *sql, struct error *err)
{
	return went_well(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL))
		       ? 0
		       : explain_failure(db, err);
}

static int add_table(struct table_set *set, const char *name, const struct typed_column *columns,
		     size_t count, struct error *err)
{
	struct database *db = (struct database *)set;
	struct out *create = out_open_memory(), *insert = out_open_memory();

	out_printf(create, "CREATE TABLE \"%s\" (", name);
	out_printf(insert, "INSERT INTO \"%s\" VALUES (", name);
	for (size_t i = 0; i < count; i++) {
		const char *after = i + 1 < count ? ", " : ")";

		out_printf(create, "\"%s\" %s%s", columns[i].name,
			   columns[i].type == COLUMN_TEXT ? "TEXT" : "INTEGER", after);
		out_printf(insert, "?%s", after);
	}

	char *create_sql = out_take(create, NULL), *insert_sql = out_take(insert, NULL);
	int status = execute(db, create_sql, err);

	if (!status && !went_well(db, sqlite3_prepare_v2(db->handle, insert_sql, -1,
							 vec_add(&db->inserts), NULL)))
		status = explain_failure(db, err);
	free(create_sql);
	free(insert_sql);
	return status;
}

/* SQLite's clients expect well-formed UTF-8, and its shell prints text as it is. */
static int bind_text(sqlite3_stmt *insert, int place, const char *text)
{
	if (likely(text_is_printable_ascii(text)))
		return sqlite3_bind_text(insert, place, text, -1, SQLITE_STATIC);
	return sqlite3_bind_text(insert, place, escape_text(text), -1, free);
}

static int bind_value(sqlite3_stmt *insert, int place, const struct value *value)
{
	switch (value->kind) {
	case VALUE_NULL:
		return sqlite3_bind_null(insert, place);
	case VALUE_TEXT:
		return bind_text(insert, place, value->text);
	case VALUE_ADDRESS:
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant */
		return sqlite3_bind_text(insert, place, as_address(value->number).text, -1,
					 SQLITE_TRANSIENT);
	case VALUE_INT:
		return sqlite3_bind_int64(insert, place, value->integer);
	case VALUE_REAL:
	case VALUE_SHARE:
		return sqlite3_bind_double(insert, place, value->real);
	default:
		/* Its integers are signed, and a damaged time must not turn negative. */
		if (value->number > INT64_MAX)
			return sqlite3_bind_double(insert, place, (double)value->number);
		return sqlite3_bind_int64(insert, place, (int64_t)value->number);
	}
}

static bool add_row(struct table_set *set, size_t table, const struct value *values)
{
	struct database *db = (struct database *)set;
	sqlite3_stmt *insert = db->inserts.items[table];
	int count = sqlite3_bind_parameter_count(insert);

	for (int i = 0; i < count; i++)
		if (!went_well(db, bind_value(insert, i + 1, &values[i])))
			return false;
	went_well(db, sqlite3_step(insert));
	return went_well(db, sqlite3_reset(insert));
}

static void close_handle(struct database *db)
{
	vec_each(insert, &db->inserts)
		sqlite3_finalize(*insert);
	vec_fini(&db->inserts);
	sqlite3_close(db->handle);
	db->handle = NULL;
}

/* SQLite would play the earlier database's log into the new one, and so corrupt it. */
static int refuse_leftover_log(const struct replacement *file, struct error *err)
{
	static const char *const suffixes[] = { "-wal", "-journal" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *path = xasprintf("%s%s", file->target, suffixes[i]);
		struct stat log;
		bool exists = !stat(path, &log) && log.st_size;

		free(path);
		if (exists)
			return error_set(err,
					 "%s: is in use, or was not closed, as its %s file shows; "
					 "close it or choose another name",
					 file->name, suffixes[i]);
	}
	return 0;
}

static int commit(struct table_set *set, struct error *err)
{
	struct database *db = (struct database *)set;
	struct replacement *file = db->file;

	if (execute(db, "COMMIT", err) || refuse_leftover_log(file, err))
		return -1;
	close_handle(db);
	db->file = NULL;
	return replacement_commit(file, err);
}

static void destroy(struct table_set *set)
{
	struct database *db = (struct database *)set;

	close_handle(db);
	replacement_abandon(db->file);
	free(db->failure);
	free(db);
}

/* The file is a temporary one until it is whole, so it needs no journal. */
static int open_handle(struct database *db, struct error *err)
{
	const char *temporary = db->file->temporary;

	if (!temporary)
		return error_set(err, "%s: a database has to be a regular file", db->file->name);
	if (refuse_leftover_log(db->file, err))
		return -1;

	/* A path that starts with "file:" would be taken for a URI. */
	char *path = xasprintf("%s%s", *temporary == '/' ? "" : "./", temporary);
	int code = sqlite3_open_v2(path, &db->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
				   NULL);

	free(path);
	if (!went_well(db, code))
		return explain_failure(db, err);
	return execute(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", err);
}

struct table_set *table_set_sqlite(const char *path, struct error *err)
{
	static const struct table_set_form form = { add_table, add_row, commit, destroy };
	struct database *db = xcalloc(1, sizeof(*db));

	db->set.form = &form;
	db->file = replacement_begin(path, err);
	if (db->file && !open_handle(db, err))
		return &db->set;
	destroy(&db->set);
	return NULL;
}

#else

struct table_set *table_set_sqlite(const char *path, struct error *err)
{
	error_format(
		err, 0,
		"%s: this plockan was configured without libsqlite3; use --format csv or jsonl",
		path);
	return NULL;
}

#endif
