/* Reads a whole file into memory, unpacking it if it is compressed. */
#ifndef FORMATS_BASE_LOAD_H
#define FORMATS_BASE_LOAD_H

#include "formats/base/error.h"

struct loaded_file {
	char *bytes; /* followed by a NUL; the caller frees it */
	size_t size;
};

/*
 * zstd, gzip and xz are recognised by their first bytes. Fails if there are more than `most`
 * bytes after unpacking. `path` may be a pipe, whose contents the process keeps for the next call:
 * one file of symbols or rules can serve several captures.
 */
int load_file(const char *path, size_t most, struct loaded_file *file, struct error *err);

/*
 * The same, but unless `is_wanted` accepts the first bytes, little more is unpacked, and the file
 * is given cut short for its parser to refuse.
 */
typedef bool load_check(const char *start, size_t size);
int load_file_if(const char *path, size_t most, load_check *is_wanted, struct loaded_file *file,
		 struct error *err);

/* The same for a text file, which also converts UTF-16 with a byte order mark to UTF-8. */
int load_text(const char *path, size_t most, struct loaded_file *file, struct error *err);

#endif
