#include "analyzer/cli/record/keep_symbols.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "formats/base/load.h"
#include "formats/output/out.h"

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

void keep_symbols(const char *capture, const struct mounts *mounts, struct notes *warnings)
{
	char *kallsyms = xasprintf("%s/kallsyms", mounts->procfs);
	char *btf = xasprintf("%s/kernel/btf/vmlinux", mounts->sysfs);
	struct error err;

	if (keep_kallsyms(capture, kallsyms, &err))
		notes_add(warnings, "the kernel's symbols were not saved: %s", err.message);
	if (keep_btf(capture, btf, &err))
		notes_add(warnings, "the kernel's types were not saved: %s", err.message);
	free(kallsyms);
	free(btf);
}
