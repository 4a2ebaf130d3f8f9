/*
 * Reads a stream that may be compressed. zstd, gzip and xz are recognised by their first bytes,
 * and anything else is passed through. Several frames or members in a row make one stream.
 * Messages do not name the file.
 */
#ifndef FORMATS_BASE_UNPACK_H
#define FORMATS_BASE_UNPACK_H

#include "formats/base/error.h"

/* The most that a decoder may keep of past output: what `zstd --ultra -22` and `--long` need. */
#define UNPACK_WINDOW_LOG 27

/* This many of a stream's first bytes tell how it is packed. */
#define UNPACK_MAGIC_SIZE 6

struct unpacker;

bool unpack_recognises(const void *start, size_t size);

/* Both borrow their input. A descriptor is read from where it stands. */
struct unpacker *unpacker_new(int fd);
struct unpacker *unpacker_new_memory(const void *bytes, size_t size);
void unpacker_free(struct unpacker *unpacker);

/*
 * If the stream starts with a zstd skippable frame of this magic, gives its payload, which the
 * caller frees; otherwise NULL. It must be called before unpacker_read.
 */
int unpacker_read_skippable(struct unpacker *unpacker, uint32_t magic, size_t most,
			    uint8_t **payload, size_t *size, struct error *err);

/* `*got` is less than `size` only at the end, or on failure, when it counts what came before. */
int unpacker_read(struct unpacker *unpacker, void *buffer, size_t size, size_t *got,
		  struct error *err);

#endif
