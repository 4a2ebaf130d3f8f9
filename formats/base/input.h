/*
 * Opens every file that plockan reads, and remembers it, so that no output can replace an input.
 * There is one list of such files for the whole process, and any thread may use it.
 */
#ifndef FORMATS_BASE_INPUT_H
#define FORMATS_BASE_INPUT_H

#include <sys/stat.h>

#include "formats/base/error.h"

/* A read-only descriptor that the caller closes, or -1. */
int input_open(const char *path, struct error *err);

/*
 * The same for a path that the user did not give, such as one from a capture: only a regular file
 * is opened, since a device or a FIFO could block or be disturbed.
 */
int input_open_regular(const char *path, struct error *err);

/* Remembers a descriptor that came another way, such as standard input. */
void input_adopt(int fd);

bool input_was_opened(const struct stat *file);

/* The permission bits of the group, or of others, if they may not read one of the files so far. */
mode_t input_withheld_permissions(void);

#endif
