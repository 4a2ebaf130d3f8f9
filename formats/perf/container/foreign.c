#include "formats/perf/container/foreign.h"

#include <string.h>

#include "formats/base/unpack.h"

static const struct foreign_kind {
	size_t offset;
	const char *magic;
	const char *what;
	const char *command; /* that unpacks it, or NULL */
} kinds[] = {
	{ 257, "ustar", "a tar archive", "tar xf" },
	{ 0, "BZh", "bzip2 data", "bzip2 -dk" },
	{ 0, "PK\3\4", "a zip archive", "unzip" },
	{ 0, "\4\x22\x4d\x18", "lz4 data", "lz4 -d" },
	{ 0, "7z\xbc\xaf", "a 7-Zip archive", "7z x" },
	{ 0, "PLOCKSUM", "a plockan summary, which only report and diff read", NULL },
	{ 0, "\177ELF", "an ELF file", NULL },
	{ 0, "\x17\x08\x44tracing", "a trace-cmd recording", NULL },
	{ 0, "SIMPLEPERF", "a simpleperf report", NULL },
	{ 0, "\x9f\xeb\x01", "BTF", NULL },
};

static bool is_kind(const struct foreign_kind *kind, const uint8_t *start, size_t size)
{
	size_t length = strlen(kind->magic);

	return size >= kind->offset + length && !memcmp(start + kind->offset, kind->magic, length);
}

static bool is_text(const uint8_t *start, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (start[i] < '\t')
			return false;
	return true;
}

int foreign_explain(const char *name, const uint8_t *start, size_t size, struct error *err)
{
	const char *file = strchr(name, ' ') ? "FILE" : name; /* as a command can name it */
	static const char remedy[] = "give the file that `perf record` wrote, usually perf.data";
	const char *what = is_text(start, size) ? "text" : NULL;

	if (!size)
		return error_set(err, "empty, so the recording never started; record again, and "
				      "see what perf says");
	if (size < 8 && (!memcmp(start, "PERFILE2", size) || !memcmp(start, "2ELIFREP", size)))
		return error_set(
			err,
			"offset 0x%zx: the file ends inside its header (was the copy cut short?)",
			size);
	if (unpack_recognises(start, size))
		return error_set(err, "compressed twice; unpack it once first");
	for (const struct foreign_kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (!is_kind(kind, start, size))
			continue;
		if (kind->command)
			return error_set(err, "%s; unpack it first with `%s %s`", kind->what,
					 strstr(name, ".tar.bz2") ? "tar xf" : kind->command, file);
		what = kind->what;
	}
	if (what)
		return error_set(err, "not a perf.data capture but %s; %s", what, remedy);
	return error_set(err, "not a perf.data capture (offset 0x0 has no PERFILE2 magic); %s",
			 remedy);
}
