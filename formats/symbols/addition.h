/*
 * Decodes the x86-64 and arm64 instructions that add a constant to a register. Compiled code takes
 * the address of a struct member that way, so they help to tell which lock a call was given.
 */
#ifndef FORMATS_SYMBOLS_ADDITION_H
#define FORMATS_SYMBOLS_ADDITION_H

#include "formats/symbols/elf_file.h"

struct addition {
	unsigned target, base; /* DWARF's numbers */
	uint64_t offset;
};

/* On x86 the bytes may be the middle of another instruction, so the caller needs other evidence. */
bool addition_at(const struct elf_file *file, uint64_t address, struct addition *addition);

/* The register that the instruction before an address made equal to `number` by a move, or -1. */
int copy_before(const struct elf_file *file, uint64_t address, unsigned number);

#endif
