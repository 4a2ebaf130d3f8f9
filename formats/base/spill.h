/*
 * Stores blocks of bytes that are not needed for a while. They stay in memory up to a budget, and
 * go to a temporary file beyond it. If the file cannot be written, blocks stay in memory and
 * `problem` says why.
 */
#ifndef FORMATS_BASE_SPILL_H
#define FORMATS_BASE_SPILL_H

#include <pthread.h>

#include "formats/base/error.h"
#include "formats/base/vec.h"

/* An empty, unlinked file in $TMPDIR. Returns its descriptor or -1. */
int temporary_open(struct error *err);
int temporary_write(int fd, uint64_t offset, const void *bytes, size_t size, struct error *err);

struct spilled {
	void *memory; /* NULL if it is in the file */
	uint64_t offset;
	size_t size;
};

/* Start one as { .memory_left = bytes }. Several threads can use it at once. */
struct spill {
	size_t memory_left;
	char *problem; /* or NULL */

	/* Private. Places in the file are used again; those of list n have room for 2^n bytes. */
	pthread_mutex_t lock; /* on Linux, a zeroed one is ready for use */
	bool has_file;
	int fd;
	uint64_t file_size;
	VEC(uint64_t) free_places[64];
};

/* Drop every block first. */
void spill_fini(struct spill *spill);

struct spilled spill_put(struct spill *spill, const void *bytes, size_t size);

/* Copies a block out. A failure of the disk ends the program, as a lack of memory does. */
void spill_get(const struct spill *spill, struct spilled block, void *buffer);
void spill_drop(struct spill *spill, struct spilled block);

#endif
