/*
 * Reads the bytes of one file of a capture, from memory, from a file or from a stream. A stream is
 * a pipe or a compressed file. It can only be read forwards, except that it can be told to keep its
 * start for reading again. A source that can seek may be read from several threads. Error messages
 * do not include the source's name.
 */
#ifndef FORMATS_PERF_CONTAINER_SOURCE_H
#define FORMATS_PERF_CONTAINER_SOURCE_H

#include "formats/base/unpack.h"
#include "formats/base/vec.h"

#define SIZE_UNKNOWN UINT64_MAX

struct source {
	char *name;
	uint64_t size; /* SIZE_UNKNOWN for a stream */

	const uint8_t *memory;
	int fd;
	bool owns_fd;
	uint64_t base; /* where the source starts in the file */

	struct unpacker *stream;
	uint64_t stream_position;
	VEC(uint8_t) kept;
	bool keeping;
	char *stream_damage; /* why the stream ended early, or NULL */
};

/* Each makes a source for source_free, and a stream keeps its start at first. "-" is stdin. */
struct source *source_open(const char *path, struct error *err);
struct source *source_over_memory(const char *name, const void *bytes, size_t size);

/* Borrows from a source that can seek. */
struct source *source_slice(const struct source *whole, const char *name, uint64_t offset,
			    uint64_t size);

/* An empty, unlinked file in $TMPDIR, for source_write. */
struct source *source_temporary(struct error *err);
void source_free(struct source *source);

static inline bool source_can_seek(const struct source *source)
{
	return !source->stream;
}

/* `*got` is less than `size` only at the end. */
int source_read(struct source *source, uint64_t offset, void *buffer, size_t size, size_t *got,
		struct error *err);
int source_write(struct source *source, uint64_t offset, const void *bytes, size_t size,
		 struct error *err);

/* Lets a stream that is still keeping its start seek, by copying it to a temporary file. */
int source_spool(struct source *source, struct error *err);

#endif
