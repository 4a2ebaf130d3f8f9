/*
 * Reads an ELF file of any machine and byte order. It may be a program, a library, a kernel, a
 * module or a core file.
 */
#ifndef FORMATS_SYMBOLS_ELF_FILE_H
#define FORMATS_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "formats/base/cursor.h"
#include "formats/symbols/symtab.h"

struct elf_segment {
	uint64_t address, file_offset, file_size;
	bool executable;
};

/* Where the kernel puts one of a module's sections of code, from the start of the module. */
struct elf_placement {
	size_t section;
	uint64_t address, size;
};

struct elf_file {
	char *path;
	Elf *elf;
	uint16_t type, machine; /* ET_*, EM_* */
	bool swap;
	struct cursor bytes;		      /* the whole file */
	struct cursor build_id;		      /* empty when it has none */
	VEC(struct elf_segment) segments;     /* for a module, its sections of code */
	VEC(struct elf_placement) placements; /* of a module, whose addresses these define */
	char *owned;			      /* the bytes, when they are not mapped */
};

bool elf_has_magic(const char *start, size_t size);

/* The file may be compressed, as modules are. Messages start with its name. */
struct elf_file *elf_file_open(const char *path, struct error *err);

/* Copies the bytes. Its path is empty. */
struct elf_file *elf_file_from_memory(const void *bytes, size_t size, struct error *err);
void elf_file_free(struct elf_file *file);

/* A section's bytes as they are stored; empty if it is missing or has none. */
struct cursor elf_file_section(const struct elf_file *file, const char *name);

bool elf_file_has_dwarf(const struct elf_file *file);
bool elf_file_has_symtab(const struct elf_file *file);

enum elf_symbols {
	ELF_SIZED_SYMBOLS, /* functions and objects whose size is known */
	ELF_ALL_SYMBOLS,   /* labels too, as in kallsyms */
};

/* Fills an empty table from .symtab, or else .dynsym. The names are borrowed from the file. */
void elf_file_symbols(const struct elf_file *file, enum elf_symbols which, struct symtab *table);

/* The executable segment that holds a file offset, or NULL. */
const struct elf_segment *elf_file_code_segment(const struct elf_file *file, uint64_t file_offset);

/* The bytes from an address to the end of its segment; empty if the file does not have them. */
struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address);

/* Where the direct call that returns to an address goes. Only for x86-64 and arm64. */
bool elf_file_call_target(const struct elf_file *file, uint64_t return_address, uint64_t *target);

/* Finds the GNU build id among notes, such as those of /sys/kernel/notes. Empty if it is not. */
struct cursor elf_notes_build_id(struct cursor notes);

#endif
