/* Warnings for the user, collected by code that does not print. A zeroed list is empty. */
#ifndef FORMATS_BASE_NOTES_H
#define FORMATS_BASE_NOTES_H

#include "formats/base/vec.h"

struct notes {
	VEC(char *) lines;
};

void notes_fini(struct notes *notes);

/*
 * Adds a line, unless it is there already. A damaged file can give any number, so after NOTES_MAX
 * a last line says that there are more.
 */
#define NOTES_MAX 40
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2);
void notes_add_all(struct notes *notes, const struct notes *more);

#endif
