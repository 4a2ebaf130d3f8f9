/*
 * Errors travel up as one line of text that names the file, the place, the cause and, where it is
 * known, the remedy. A function that fails fills in the caller's struct error and returns -1 or
 * NULL. Only a command prints it, and makes it safe for a terminal then.
 */
#ifndef FORMATS_BASE_ERROR_H
#define FORMATS_BASE_ERROR_H

#include "formats/base/util.h"

struct error {
	int errnum; /* errno for a system failure; 0 when the input or the request was at fault */
	char message[1024];
};

void error_format(struct error *err, int errnum, const char *format, ...) PRINTF_LIKE(3);
void error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline int error_failed(void)
{
	return -1;
}

/* These are macros so that compilers can see that each gives -1. */
#define error_set(err, ...) (error_format(err, 0, __VA_ARGS__), error_failed())

/* Appends ": " and the text of `errnum`. */
#define error_system(err, errnum, ...) (error_format(err, errnum, __VA_ARGS__), error_failed())

/* Puts more context, and ": ", in front of an error that is on its way up. */
#define error_context(err, ...) (error_prepend(err, __VA_ARGS__), error_failed())

#endif
