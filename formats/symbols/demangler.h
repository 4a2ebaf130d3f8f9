/*
 * Calls libiberty's demanglers, for demangle.h. This is a separate file because libiberty's header
 * declares an xmalloc that clashes with ours.
 */
#ifndef FORMATS_SYMBOLS_DEMANGLER_H
#define FORMATS_SYMBOLS_DEMANGLER_H

#include <stdbool.h>
#include <stddef.h>

/* False if the symbol is not understood, its name does not fit, or the library is not built in. */
bool demangler_run(const char *symbol, char *name, size_t size);

#endif
