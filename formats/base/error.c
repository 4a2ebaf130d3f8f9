#include "formats/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(struct error *err, const char *cause)
{
	size_t used = strlen(err->message);
	size_t room = sizeof(err->message) - used;

	if (snprintf(err->message + used, room, ": %s", cause) >= (int)room)
		memcpy(err->message + sizeof(err->message) - sizeof("..."), "...", sizeof("..."));
}

void error_format(struct error *err, int errnum, const char *format, ...)
{
	va_list args;

	err->errnum = errnum;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	if (errnum)
		append_cause(err, strerror(errnum));
}

void error_prepend(struct error *err, const char *format, ...)
{
	struct error inner = *err;
	va_list args;

	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	append_cause(err, inner.message);
}
