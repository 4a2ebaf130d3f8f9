/*
 * Replaces a file whole or not at all. The new content goes to a temporary file beside it, which is
 * renamed at the end. The temporary file is removed if the program exits or is interrupted first. A
 * device or a FIFO is written directly.
 *
 * Output made from a capture holds kernel addresses, so the file is never readable by more users
 * than the inputs are.
 */
#ifndef FORMATS_OUTPUT_REPLACE_H
#define FORMATS_OUTPUT_REPLACE_H

#include "formats/base/error.h"
#include <sys/types.h>

struct replacement {
	int fd;
	mode_t mode;
	char *name;		  /* as the user gave it */
	char *target, *temporary; /* NULL when written directly */
	struct replacement *next;
};

struct replacement *replacement_begin(const char *path, struct error *err);

/* Both free the replacement. */
int replacement_commit(struct replacement *file, struct error *err);
void replacement_abandon(struct replacement *file);

#endif
