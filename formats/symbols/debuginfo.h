/*
 * Looks an address up in a file's DWARF, for its source line, the functions inlined there, or the
 * type of a variable. Nothing here reaches the network, because libdw's own searches for debug
 * files are never used.
 */
#ifndef FORMATS_SYMBOLS_DEBUGINFO_H
#define FORMATS_SYMBOLS_DEBUGINFO_H

#include "formats/symbols/elf_file.h"
#include "formats/symbols/types.h"

struct debuginfo;

/* Borrows the file. NULL if it has no DWARF that can be read. Strings last until it is freed. */
struct debuginfo *debuginfo_open(const struct elf_file *file);
void debuginfo_free(struct debuginfo *info);

struct source_frame {
	const char *function, *file; /* NULL when unknown; an inlined function may be mangled */
	uint32_t line;
};

/* Innermost first. The last is the function that was not inlined. Returns their number, or 0. */
size_t debuginfo_frames(struct debuginfo *info, uint64_t address, struct source_frame *frames,
			size_t most);

/* The type of the static variable that starts at an address. */
struct type debuginfo_variable(struct debuginfo *info, uint64_t address);

/* The first definition of a struct. */
struct type debuginfo_struct(struct debuginfo *info, const char *name);

/*
 * The "struct.member" whose address is the lock argument of the call that returns to an address,
 * or NULL. The caller frees it.
 */
char *debuginfo_lock_argument(struct debuginfo *info, uint64_t return_address);

#endif
