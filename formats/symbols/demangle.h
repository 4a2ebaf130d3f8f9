/*
 * Turns the symbols of C++, Rust and Java code into qualified names, such as shop::Ledger::post.
 * These have no arguments, template arguments or hashes, and so are the same in every build.
 */
#ifndef FORMATS_SYMBOLS_DEMANGLE_H
#define FORMATS_SYMBOLS_DEMANGLE_H

#include "formats/base/interner.h"

/* Whether it starts as the symbols of C++ and Rust do. */
bool symbol_is_mangled(const char *symbol);

/* The name, kept in `strings`. It is `symbol` itself, which may be NULL, if nothing changes. */
const char *demangle(struct interner *strings, const char *symbol);

/* The same for a name that is readable already, but may have arguments and the like. */
const char *name_without_arguments(struct interner *strings, const char *name);

#endif
