#include "analyzer/symbols/search.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "analyzer/symbols/debuginfod.h"
#include "formats/base/load.h"

#define KERNEL_NOTES_MAX_BYTES 65536

static bool is_directory(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISDIR(file.st_mode);
}

static void locate_capture(struct search *search, const char *path)
{
	size_t length = strlen(path);
	struct stat file;

	if (!strcmp(path, "-") || stat(path, &file))
		return;
	while (length > 1 && path[length - 1] == '/')
		length--;
	search->capture = intern_text(&search->strings, path, length);
	while (length && path[length - 1] != '/')
		length--;
	search->directory = intern_text(&search->strings, path, length);
	search->recorded = file.st_mtime;

	const char *root = intern_format(&search->strings, "%ssymfs", search->directory);

	search->roots[1] = is_directory(root) ? root : NULL;
}

void search_init(struct search *search, const struct perf_meta *meta, const struct maps *maps,
		 const struct symbol_options *options, const char *capture_path)
{
	const char *home = getenv("HOME");
	struct utsname host;

	*search = (struct search){ .meta = meta,
				   .maps = maps,
				   .options = options,
				   .cache = options->buildid_dir,
				   .roots = { options->symfs },
				   .recorded = time(NULL) };
	if (!search->cache && home && home[0])
		search->cache = intern_format(&search->strings, "%s/.debug", home);
	if (capture_path)
		locate_capture(search, capture_path);
	search->same_host = !uname(&host) && meta->hostname && meta->os_release &&
			    !strcmp(meta->hostname, host.nodename) &&
			    !strcmp(meta->os_release, host.release);
}

void search_fini(struct search *search)
{
	debuginfod_free(search->debuginfod);
	interner_fini(&search->strings);
	vec_fini(&search->sources);
	notes_fini(&search->warnings);
}

static int check_directory(const char *option, const char *path, struct error *err)
{
	if (!path || is_directory(path))
		return 0;
	return error_system(err, access(path, F_OK) ? errno : ENOTDIR, "%s %s", option, path);
}

static int connect_debuginfod(struct search *search, struct error *err)
{
	if (search->options->debuginfod && !search->debuginfod)
		search->debuginfod = debuginfod_new(err);
	return search->options->debuginfod && !search->debuginfod ? -1 : 0;
}

int search_check_options(struct search *search, struct error *err)
{
	if (check_directory("--symfs", search->options->symfs, err) ||
	    check_directory("--buildid-dir", search->options->buildid_dir, err))
		return -1;
	return connect_debuginfod(search, err);
}

/* A path from a capture is not interned until it is known to exist. */
static void add_path(struct search *search, struct candidates *all, enum file_origin origin,
		     const char *path)
{
	struct stat file;

	if (origin != ORIGIN_NAMED && (stat(path, &file) || !S_ISREG(file.st_mode)))
		return;
	path = intern_string(&search->strings, path);
	vec_each(known, &all->list)
		if (known->path == path)
			return;
	vec_push(&all->list, (struct candidate){ path, origin });
}

void candidate_add(struct search *search, struct candidates *all, enum file_origin origin,
		   const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *path = xvasprintf(format, args);
	va_end(args);
	add_path(search, all, origin, path);
	free(path);
}

void candidate_add_beside(struct search *search, struct candidates *all, const char *name)
{
	static const char *const endings[] = { "", ".zst", ".gz", ".xz" };

	if (!search->capture)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		candidate_add(search, all, ORIGIN_SUPPLIED, "%s.%s%s", search->capture, name,
			      endings[i]);
	for (size_t i = 0; search->meta->is_directory && i < ARRAY_SIZE(endings); i++)
		candidate_add(search, all, ORIGIN_SUPPLIED, "%s/%s%s", search->capture, name,
			      endings[i]);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		candidate_add(search, all, ORIGIN_SUPPLIED, "%s%s%s", search->directory, name,
			      endings[i]);
}

void candidate_add_rooted(struct search *search, struct candidates *all, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *path = xvasprintf(format, args);
	va_end(args);
	for (size_t i = 0; i < ARRAY_SIZE(search->roots); i++)
		if (search->roots[i])
			candidate_add(search, all, ORIGIN_SUPPLIED, "%s%s", search->roots[i], path);
	add_path(search, all, ORIGIN_SYSTEM, path);
	free(path);
}

/* The link under .build-id leads to a directory or, in an old cache, to the file itself. */
void candidate_add_cached(struct search *search, struct candidates *all, const struct build_id *id,
			  const char *name)
{
	struct build_id_text hex = build_id_text(id);
	size_t before = all->list.count;

	if (!search->cache || id->size < 2)
		return;
	candidate_add(search, all, ORIGIN_BUILD_ID, "%s/.build-id/%.2s/%s/%s", search->cache,
		      hex.text, hex.text + 2, name);
	if (all->list.count > before)
		return;
	if (!strcmp(name, "elf")) {
		candidate_add(search, all, ORIGIN_BUILD_ID, "%s/.build-id/%.2s/%s", search->cache,
			      hex.text, hex.text + 2);
	} else if (!strcmp(name, "kallsyms")) {
		candidate_add(search, all, ORIGIN_BUILD_ID, "%s/[kernel.kallsyms]/%s/kallsyms",
			      search->cache, hex.text);
		candidate_add(search, all, ORIGIN_BUILD_ID, "%s/[kernel.kallsyms]/%s",
			      search->cache, hex.text);
	}
}

void candidate_add_debug(struct search *search, struct candidates *all, const struct build_id *id)
{
	struct build_id_text hex = build_id_text(id);

	candidate_add_cached(search, all, id, "debug");
	if (id->size >= 2)
		candidate_add_rooted(search, all, "/usr/lib/debug/.build-id/%.2s/%s.debug",
				     hex.text, hex.text + 2);
}

void candidate_add_fetched(struct search *search, struct candidates *all, const struct build_id *id,
			   enum fetch what)
{
	struct error why;

	if (!search->options->debuginfod || !id->size)
		return;
	if (connect_debuginfod(search, &why)) {
		notes_add(&search->warnings, "%s", why.message);
		return;
	}

	char *path = debuginfod_fetch(search->debuginfod, id, what == FETCH_DEBUGINFO, &why);
	const char *hex = intern_string(&search->strings, build_id_text(id).text);

	if (path)
		add_path(search, all, ORIGIN_BUILD_ID, path);
	else
		search_rejected(search, "debuginfod", &(struct candidate){ hex, ORIGIN_BUILD_ID },
				&why);
	free(path);
}

void search_taken(struct search *search, const char *kind, const char *path, const char *format,
		  ...)
{
	va_list args;

	va_start(args, format);
	char *reason = xvasprintf(format, args);
	va_end(args);
	vec_push(&search->sources,
		 (struct symbol_source){ kind, intern_string(&search->strings, path), true,
					 intern_string(&search->strings, reason) });
	free(reason);
}

int search_rejected(struct search *search, const char *kind, const struct candidate *candidate,
		    const struct error *why)
{
	size_t length = strlen(candidate->path);
	const char *reason = why->message;

	if (!strncmp(reason, candidate->path, length) && !strncmp(reason + length, ": ", 2))
		reason += length + 2;
	vec_push(&search->sources,
		 (struct symbol_source){ kind, candidate->path, false,
					 intern_string(&search->strings, reason) });
	if (candidate->origin == ORIGIN_SUPPLIED)
		notes_add(&search->warnings, "%s is not used: %s", candidate->path, reason);
	return candidate->origin == ORIGIN_NAMED ? -1 : 0;
}

struct build_id build_id_from(struct cursor bytes)
{
	struct build_id id = { .size = MIN(bytes.left, BUILD_ID_MAX) };

	if (id.size)
		memcpy(id.bytes, bytes.at, id.size);
	return id;
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text hex = { "" };

	for (size_t i = 0; i < MIN(id->size, BUILD_ID_MAX); i++)
		(void)snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
	return hex;
}

/* Old recorders pad a short id with zeros, and do not give its length. */
static bool same_build_id(const struct build_id *recorded, const struct build_id *actual)
{
	return actual->size && actual->size <= recorded->size &&
	       !memcmp(recorded->bytes, actual->bytes, MIN(recorded->size, BUILD_ID_MAX));
}

struct elf_file *search_open_elf(const char *path, const struct build_id *id, struct error *err)
{
	struct elf_file *file = elf_file_open(path, err);

	if (!file || !id->size)
		return file;

	struct build_id actual = build_id_from(file->build_id);

	if (same_build_id(id, &actual))
		return file;
	error_format(err, 0, "%s: it is another build: its build id is %s, and %s is needed", path,
		     actual.size ? build_id_text(&actual).text : "missing", build_id_text(id).text);
	elf_file_free(file);
	return NULL;
}

bool search_is_running_kernel(const struct search *search)
{
	struct build_id recorded = maps_kernel(search->maps).id;
	struct loaded_file notes;
	struct error ignored;

	if (!recorded.size ||
	    load_file("/sys/kernel/notes", KERNEL_NOTES_MAX_BYTES, &notes, &ignored))
		return search->same_host;

	struct build_id running =
		build_id_from(elf_notes_build_id(cursor_over(notes.bytes, notes.size, 0, false)));

	free(notes.bytes);
	return same_build_id(&recorded, &running);
}
