/* A table_set as a folder of CSV or JSON Lines files. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/pool.h"
#include "formats/output/sheet.h"
#include "formats/output/table_set.h"

struct table_file {
	struct out *out;
	struct sheet *sheet;
};

struct folder {
	struct table_set set; /* first, so that the rest can be found */
	const char *path;
	enum table_syntax syntax;
	bool compressed;
	bool is_new; /* and so is removed if it stays empty */
	VEC(struct table_file) files;
	struct pool pool;
};

static int add_table(struct table_set *set, const char *name, const struct typed_column *typed,
		     size_t count, struct error *err)
{
	struct folder *folder = (struct folder *)set;
	bool csv = folder->syntax == TABLE_CSV;
	char *path = xasprintf("%s/%s.%s%s", folder->path, name, csv ? "csv" : "jsonl",
			       folder->compressed ? ".gz" : "");
	struct out *out = out_open(path, err);

	free(path);
	if (!out || (folder->compressed && out_compress(out, err))) {
		out_abandon(out);
		return -1;
	}

	struct column *columns = pool_alloc(&folder->pool, count * sizeof(*columns));

	for (size_t i = 0; i < count; i++)
		columns[i] = (struct column){
			pool_copy(&folder->pool, typed[i].name, strlen(typed[i].name)), NULL
		};
	vec_push(&folder->files, (struct table_file){ out, (csv ? sheet_csv : sheet_json_lines)(
								   out, columns, count) });
	return 0;
}

static bool add_row(struct table_set *set, size_t table, const struct value *values)
{
	const struct table_file *file = &((struct folder *)set)->files.items[table];

	sheet_row(file->sheet, values);
	return !out_stopped(file->out);
}

static void end_sheets(struct folder *folder)
{
	vec_each(file, &folder->files) {
		if (file->sheet)
			sheet_end(file->sheet);
		file->sheet = NULL;
	}
}

/* A full disk must show in any file before the first replaces an earlier one. */
static int commit(struct table_set *set, struct error *err)
{
	struct folder *folder = (struct folder *)set;

	end_sheets(folder);
	vec_each(file, &folder->files)
		if (out_complete(file->out, err))
			return -1;
	vec_each(file, &folder->files) {
		struct out *out = file->out;

		file->out = NULL;
		if (out_close(out, err))
			return -1;
	}
	folder->is_new = false;
	return 0;
}

static void destroy(struct table_set *set)
{
	struct folder *folder = (struct folder *)set;

	end_sheets(folder);
	vec_each(file, &folder->files)
		out_abandon(file->out);
	if (folder->is_new)
		rmdir(folder->path);
	vec_fini(&folder->files);
	pool_fini(&folder->pool);
	free(folder);
}

struct table_set *table_set_folder(const char *path, enum table_syntax syntax, bool compressed,
				   struct error *err)
{
	static const struct table_set_form form = { add_table, add_row, commit, destroy };
	bool is_new = !mkdir(path, 0777);

	if (!is_new && errno != EEXIST) {
		error_format(err, errno, "cannot make the folder %s", path);
		return NULL;
	}

	struct folder *folder = xcalloc(1, sizeof(*folder));

	*folder = (struct folder){ { .form = &form }, path, syntax, compressed, .is_new = is_new };
	return &folder->set;
}
