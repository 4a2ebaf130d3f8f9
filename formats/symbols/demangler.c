#include "formats/symbols/demangler.h"

#include "config.h"

#if HAVE_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include DEMANGLE_HEADER
#include <setjmp.h>
#include <string.h>

struct sink {
	char *at;
	size_t left;
	jmp_buf full;
};

/* Back-references let a short symbol stand for gigabytes, and a callback has no way to say stop. */
static void append(const char *text, size_t length, void *context)
{
	struct sink *sink = context;

	if (!length)
		return;
	if (length >= sink->left)
		longjmp(sink->full, 1);
	memcpy(sink->at, text, length);
	sink->at += length;
	sink->left -= length;
	*sink->at = '\0';
}

static bool run(int (*demangler)(const char *, int, demangle_callbackref, void *),
		const char *symbol, char *name, size_t size)
{
	struct sink sink = { .at = name, .left = size };

	*name = '\0';
	if (setjmp(sink.full))
		return false;
	return demangler(symbol, DMGL_NO_OPTS, append, &sink);
}

/* Rust's legacy symbols are valid C++ too, so Rust goes first. */
bool demangler_run(const char *symbol, char *name, size_t size)
{
	return run(rust_demangle_callback, symbol, name, size) ||
	       run(cplus_demangle_v3_callback, symbol, name, size);
}
#else
bool demangler_run(const char *symbol, char *name, size_t size)
{
	(void)symbol;
	(void)size;
	*name = '\0';
	return false;
}
#endif
