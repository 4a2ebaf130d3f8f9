/* Reads /proc/kallsyms and System.map: lines of "ADDRESS TYPE NAME", perhaps with "[MODULE]". */
#ifndef FORMATS_SYMBOLS_KALLSYMS_H
#define FORMATS_SYMBOLS_KALLSYMS_H

#include "formats/base/error.h"
#include "formats/symbols/symtab.h"

/*
 * Fills an empty table, which takes over `text`, whatever the result. text[size] must be writable.
 * A line that is not a symbol is an error, since the symbol before it would be given its addresses;
 * so is a list whose addresses are all zero.
 */
int kallsyms_parse(struct symtab *table, char *text, size_t size, struct error *err);

/* The same for a file, which may be compressed. Messages start with its name. */
int kallsyms_load(struct symtab *table, const char *path, struct error *err);

#endif
