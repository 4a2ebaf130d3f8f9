#include "formats/perf/container/directory.h"

#include <dirent.h>
#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "formats/perf/records/bounds.h"

#define WORD sizeof(uint64_t)

static void add_part(struct capture *capture, struct source *source)
{
	vec_push(&capture->parts, (struct capture_part){ .source = source, .end = SIZE_UNKNOWN });
}

/* The N of data.N, or -1. */
static long ring_number(const char *name)
{
	static const char prefix[] = "data.";

	if (strncmp(name, prefix, strlen(prefix)) != 0)
		return -1;
	name += strlen(prefix);

	size_t digits = strspn(name, "0123456789");

	if (!digits || name[digits] || digits > 9 || (digits > 1 && *name == '0'))
		return -1;
	return strtol(name, NULL, 10);
}

/* One more than the greatest N. */
static int count_rings(const char *path, long *count, struct error *err)
{
	DIR *directory = opendir(path);

	if (!directory)
		return error_system(err, errno, "%s", path);
	*count = 0;
	for (const struct dirent *entry; (entry = readdir(directory));)
		*count = MAX(*count, ring_number(entry->d_name) + 1);
	closedir(directory);
	if (*count > LIMIT_DIRECTORY_FILES)
		return error_set(err, "%s: data.%ld is past the limit of %d data files", path,
				 *count - 1, LIMIT_DIRECTORY_FILES);
	return 0;
}

/* Returns 0 if there is no such file. Frees the path. */
static int open_member(struct capture *capture, char *path, struct error *err)
{
	struct source *source = NULL;
	struct stat file;
	int status = -1;

	if (stat(path, &file))
		status = errno == ENOENT ? 0 : error_system(err, errno, "%s", path);
	else if (!S_ISREG(file.st_mode))
		error_format(err, 0, "%s: not a regular file", path);
	else
		source = source_open(path, err);
	free(path);
	if (!source)
		return status;
	add_part(capture, source);
	return source_spool(source, err) ? error_context(err, "%s", source->name) : 1;
}

/* All files stay open, and a machine can have more rings than the usual soft limit of 1024. */
static void allow_more_files(long count)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur / 2 >= (rlim_t)count)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void add_missing_part(struct capture *capture)
{
	notes_add(&capture->warnings, "%s: data.%zu is missing, and with it one ring's records",
		  capture->meta.name, capture->parts.count - 1);
	capture->damaged = true;
	add_part(capture, source_over_memory(capture->meta.name, "", 0));
	capture->parts.items[capture->parts.count - 1].missing = true;
}

int directory_open(struct capture *capture, const char *path, struct error *err)
{
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	int found = open_member(capture, xasprintf("%s%sdata", path, slash), err);
	long rings;

	if (!found)
		return error_set(err,
				 "%s: a directory, but without the `data` file that perf writes; "
				 "name the capture itself",
				 path);
	if (found < 0 || count_rings(path, &rings, err))
		return -1;
	capture->meta.is_directory = true;
	allow_more_files(rings);
	for (long i = 0; i < rings; i++) {
		found = open_member(capture, xasprintf("%s%sdata.%ld", path, slash, i), err);
		if (found < 0)
			return -1;
		if (!found)
			add_missing_part(capture);
	}
	return 0;
}

static int read_bundle_word(struct source *bundle, uint64_t index, uint64_t *value,
			    struct error *err)
{
	uint8_t bytes[WORD];
	size_t got;

	if (source_read(bundle, index * WORD, bytes, WORD, &got, err))
		return -1;
	if (got < WORD)
		return error_set(err,
				 "offset 0x%" PRIx64 ": the list of files ends early "
				 "(was the copy cut short?)",
				 index * WORD);
	*value = load_u64(bytes, HOST_IS_BIG_ENDIAN);
	return 0;
}

static int open_bundle(struct capture *capture, struct source *bundle, struct error *err)
{
	uint64_t count, size;

	capture->bundle = bundle;
	capture->meta.is_directory = true;
	if (source_spool(bundle, err) || read_bundle_word(bundle, 1, &count, err))
		return -1;
	if (!count || count > LIMIT_DIRECTORY_FILES + 1)
		return error_set(err,
				 "offset 0x8: %" PRIu64 " files, where there must be from 1 to "
				 "the limit of %d",
				 count, LIMIT_DIRECTORY_FILES + 1);

	uint64_t offset = (2 + count) * WORD;

	for (uint64_t i = 0; i < count; i++) {
		if (read_bundle_word(bundle, 2 + i, &size, err))
			return -1;
		if (i && size == BUNDLE_MISSING) {
			add_missing_part(capture);
			continue;
		}

		char *name = i ? xasprintf("%s(data.%" PRIu64 ")", bundle->name, i - 1)
			       : xasprintf("%s(data)", bundle->name);

		add_part(capture, source_slice(bundle, name, offset, size));
		capture->parts.items[i].end = size;
		offset = add_saturating(offset, size);
		free(name);
	}
	if (bundle->stream_damage)
		capture_warn(capture, "%s", bundle->stream_damage);
	return 0;
}

int directory_take_source(struct capture *capture, struct source *source, struct error *err)
{
	char magic[WORD];
	size_t got;
	int status = source_read(source, 0, magic, sizeof(magic), &got, err);

	if (!status && got == sizeof(magic) && !memcmp(magic, BUNDLE_MAGIC, sizeof(magic)))
		return open_bundle(capture, source, err);
	add_part(capture, source);
	return status;
}
