/*
 * Reduces a DWARF expression to a root, such as a register, plus offsets and loads: for example,
 * *(*(rbx + 16) + 8) + 112. Two such values can be compared without knowing what any register held.
 */
#ifndef FORMATS_SYMBOLS_LINEAR_H
#define FORMATS_SYMBOLS_LINEAR_H

#include <elfutils/libdw.h>

#include "formats/base/util.h"

#define LINEAR_LOADS_MAX 3

struct linear {
	enum linear_root {
		ROOT_REGISTER,
		ROOT_ENTRY_VALUE, /* what a register held when the function was entered */
		ROOT_FRAME_BASE,
		ROOT_CFA,
	} root;
	unsigned number; /* of the register */
	unsigned loads;
	uint64_t offsets[LINEAR_LOADS_MAX + 1]; /* before each load, and at the end */
};

/*
 * The value of an expression. False if it has another form. `attribute` is where it came from,
 * and may be NULL.
 */
bool linear_of_expression(Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count,
			  struct linear *value);

/* The value of the word that a location description places in a register or in memory. */
bool linear_of_location(Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count,
			struct linear *value);

/* The register that a location names, or -1. */
int register_of_location(const Dwarf_Op *ops, size_t count);

#endif
