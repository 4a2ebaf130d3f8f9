/*
 * Reads DWARF call frame information, for unwinding stacks. For an address in a function, it gives
 * the rules that recover the caller's registers.
 */
#ifndef FORMATS_SYMBOLS_CFI_H
#define FORMATS_SYMBOLS_CFI_H

#include "formats/symbols/elf_file.h"

/* DWARF's numbers for the general registers are below this. It also stands for the CFA. */
#define CFI_CFA 32

/* target = base + offset, or the word stored there. */
struct cfi_rule {
	uint8_t target, base;
	bool load;
	uint64_t offset;
};

/* The first rule gives the CFA. A register without a rule keeps its value. */
struct cfi_row {
	uint8_t return_register;
	bool signal_frame; /* the caller was interrupted, and did not make a call */
	size_t count;
	struct cfi_rule rules[CFI_CFA + 1];
};

struct cfi;

/* Borrows both files: the first for .eh_frame; the second, which may be NULL, for .debug_frame. */
struct cfi *cfi_open(const struct elf_file *file, const struct elf_file *debug_file);
void cfi_free(struct cfi *cfi);

/* False at the outermost frame, and where the rules are missing or have another form. */
bool cfi_row_at(struct cfi *cfi, uint64_t address, struct cfi_row *row);

#endif
