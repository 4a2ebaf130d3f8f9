#include "analyzer/cli/record/keep_symbols.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "analyzer/engine/pass.h"
#include "formats/base/load.h"
#include "formats/output/out.h"
#include "formats/perf/records/sideband.h"

#define KEPT_FILE_MAX ((size_t)1 << 29)

static int write_compressed(const char *path, const struct loaded_file *file, struct error *err)
{
	size_t room = ZSTD_compressBound(file->size);
	char *packed = xmalloc(room);
	size_t size = ZSTD_compress(packed, room, file->bytes, file->size, ZSTD_CLEVEL_DEFAULT);
	struct out *out = NULL;
	int result = -1;

	if (ZSTD_isError(size))
		error_set(err, "%s: %s", path, ZSTD_getErrorName(size));
	else
		out = out_open_private(path, err);
	if (out) {
		out_write(out, packed, size);
		result = out_close(out, err);
	}
	free(packed);
	return result;
}

static bool has_contents(const char *path, const struct loaded_file *wanted)
{
	struct loaded_file file;
	struct error ignored;
	struct stat status;
	bool is_same;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    load_file(path, KEPT_FILE_MAX, &file, &ignored))
		return false;
	is_same = file.size == wanted->size && !memcmp(file.bytes, wanted->bytes, file.size);
	free(file.bytes);
	return is_same;
}

static bool exists(const char *path)
{
	struct stat status;

	return !lstat(path, &status);
}

/* Other captures in the directory may need the files that are there, so those stay. */
static int keep(const char *capture, const char *name, const struct loaded_file *file,
		struct error *err)
{
	const char *slash = strrchr(capture, '/');
	int directory_length = slash ? (int)(slash + 1 - capture) : 0;
	char *plain = xasprintf("%.*s%s", directory_length, capture, name);
	char *shared = xasprintf("%s.zst", plain), *own = xasprintf("%s.%s.zst", capture, name);
	int result = 0;

	if (!exists(own) && !exists(shared) && !exists(plain))
		result = write_compressed(shared, file, err);
	else if (exists(own) || !has_contents(exists(plain) ? plain : shared, file))
		result = write_compressed(own, file, err);
	free(plain);
	free(shared);
	free(own);
	return result;
}

/* kernel.kptr_restrict makes every address zero. */
static bool shows_addresses(const char *kallsyms)
{
	for (const char *line = kallsyms; line && *line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strspn(line, "0") < strspn(line, "0123456789abcdef"))
			return true;
	}
	return false;
}

static int keep_kallsyms(const char *capture, const char *path, struct error *err)
{
	struct loaded_file file;
	int result;

	if (load_file(path, KEPT_FILE_MAX, &file, err))
		return -1;
	if (shows_addresses(file.bytes))
		result = keep(capture, "kallsyms", &file, err);
	else
		result = error_set(err,
				   "%s hides its addresses; record as root, with "
				   "kernel.kptr_restrict at 1 or 0",
				   path);
	free(file.bytes);
	return result;
}

/* A kernel need not have BTF. */
static int keep_btf(const char *capture, const char *path, struct error *err)
{
	struct loaded_file file;
	int result;

	if (access(path, F_OK))
		return 0;
	if (load_file(path, KEPT_FILE_MAX, &file, err))
		return -1;
	result = keep(capture, "vmlinux.btf", &file, err);
	free(file.bytes);
	return result;
}

/* The processes of a capture that mapped code, and so may have generated some. */
struct generators {
	const struct perf_meta *meta;
	TABLE(struct generator { int32_t key; }) pids;
};

static void *generators_create(struct pass *pass, UNUSED const void *config,
			       UNUSED struct error *err)
{
	return xmemdup(&(struct generators){ .meta = pass->meta }, sizeof(struct generators));
}

static void generators_destroy(void *state)
{
	struct generators *generators = state;

	table_fini(&generators->pids);
	free(generators);
}

static void generators_feed(void *state, const struct perf_record *record)
{
	struct generators *generators = state;
	struct perf_mmap map = perf_mmap_of(generators->meta, record);

	if (map.executable)
		(void)table_get(&generators->pids, &map.pid);
}

static const struct module generators_module = {
	.name = "generators",
	.record_types = (const uint32_t[]){ PERF_RECORD_MMAP, PERF_RECORD_MMAP2, 0 },
	.create = generators_create,
	.feed_record = generators_feed,
	.destroy = generators_destroy,
};

/* Anyone can write to /tmp, so a link there is not followed. */
static void keep_perf_map(const char *capture, int32_t pid, struct notes *warnings)
{
	char *path = xasprintf("/tmp/perf-%d.map", pid);
	char *copy = xasprintf("%s.perf-%d.map.zst", capture, pid);
	struct loaded_file file = { 0 };
	struct stat status;
	struct error err;

	if (!lstat(path, &status) && S_ISREG(status.st_mode) &&
	    (load_file(path, KEPT_FILE_MAX, &file, &err) || write_compressed(copy, &file, &err)))
		notes_add(warnings, "the names of generated code were not saved: %s", err.message);
	free(file.bytes);
	free(copy);
	free(path);
}

/* The capture is read only if there is a map at all. */
static int keep_perf_maps(const char *capture, struct notes *warnings, struct error *err)
{
	glob_t maps;

	if (glob("/tmp/perf-*.map", GLOB_NOSORT, NULL, &maps))
		return 0;
	globfree(&maps);

	struct input_options input = { .path = capture, .quiet = true, .file_order = true };
	struct pass *pass = pass_open(&input, NULL, err);
	struct generators *generators = pass ? pass_add(pass, &generators_module, NULL, err) : NULL;
	int result = generators ? pass_run(pass, err) : -1;

	for (size_t i = 0; !result && i < generators->pids.count; i++)
		keep_perf_map(capture, generators->pids.items[i].key, warnings);
	pass_free(pass);
	return result;
}

void keep_symbols(const char *capture, const struct mounts *mounts, struct notes *warnings)
{
	char *kallsyms = xasprintf("%s/kallsyms", mounts->procfs);
	char *btf = xasprintf("%s/kernel/btf/vmlinux", mounts->sysfs);
	struct error err;

	if (keep_kallsyms(capture, kallsyms, &err))
		notes_add(warnings, "the kernel's symbols were not saved: %s", err.message);
	if (keep_btf(capture, btf, &err))
		notes_add(warnings, "the kernel's types were not saved: %s", err.message);
	if (keep_perf_maps(capture, warnings, &err))
		notes_add(warnings, "the names of generated code were not saved: %s", err.message);
	free(kallsyms);
	free(btf);
}

void keep_descriptors(const char *capture, const struct loaded_file *text, struct notes *warnings)
{
	char *path = xasprintf("%s.descriptors.zst", capture);
	struct error err;

	if ((text->size || exists(path)) && write_compressed(path, text, &err))
		notes_add(warnings, "the paths of descriptors were not saved: %s", err.message);
	free(path);
}
