/*
 * Reads and writes summary files. A file has a header, and then each recording compressed and
 * checksummed on its own. Merging files copies their recordings unchanged, which makes merging
 * associative.
 */
#ifndef ANALYZER_SUMMARY_FILE_H
#define ANALYZER_SUMMARY_FILE_H

#include "analyzer/summary/summary.h"
#include "formats/output/out.h"

#define SUMMARY_VERSION 1

/* Recordings as a file holds them. Zeroed is empty. */
struct summary_file {
	VEC(char) packed;
	uint32_t recordings;
};

void summary_file_fini(struct summary_file *file);

/* Adds what summary_encode wrote. */
int summary_file_add(struct summary_file *file, const void *encoded, size_t size,
		     struct error *err);
void summary_file_write(const struct summary_file *file, struct out *out);

/* Whether a path, or "-", starts as a summary does. It takes nothing out of a pipe. */
bool summary_file_is_at(const char *path);

/*
 * Adds the recordings of a file, or of several in a row, to `summary`, and to `copy` unless that is
 * NULL. The bytes are untrusted; see summary_decode. Only the first names the file in its errors.
 */
int summary_file_load(struct summary *summary, struct summary_file *copy, const char *path,
		      struct error *err);
int summary_file_parse(struct summary *summary, struct summary_file *copy, const void *bytes,
		       size_t size, struct error *err);

#endif
