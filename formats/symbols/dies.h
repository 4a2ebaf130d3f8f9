/*
 * Internal state and helpers for the files that walk DWARF entries (DIEs). Other code uses
 * debuginfo.h.
 */
#ifndef FORMATS_SYMBOLS_DIES_H
#define FORMATS_SYMBOLS_DIES_H

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "formats/base/interner.h"
#include "formats/base/table.h"
#include "formats/symbols/debuginfo.h"

struct die_range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct die_ranges {
	VEC(struct die_range) all; /* by rising start */
};

struct unit_functions {
	void *key; /* the unit's DIE */
	struct die_ranges functions;
};

struct known_type {
	uint64_t key;
	struct type type;
};

struct debuginfo {
	const struct elf_file *file;
	Dwarf *dwarf;
	Dwfl *relocator; /* for a module, whose DWARF is relocated and owned by libdwfl */
	Elf *relocated;

	/* Each index is made as far as it is needed. */
	bool units_listed;
	struct die_ranges units;
	TABLE(struct unit_functions) functions;
	struct type_index {
		Dwarf_CU *last_unit;
		bool complete;
		TABLE(struct known_type) types;
	} variables, structs; /* by address; by the id of the name */
	struct interner names;
};

#define SCOPES_MAX 96

/* The function at an address, and the blocks and inlined functions in it, outermost first. */
struct scopes {
	uint64_t address; /* as the DWARF has it */
	Dwarf_Die unit;
	size_t count;
	Dwarf_Die dies[SCOPES_MAX];
};

/* Takes an address of the ELF file. False if no unit covers it; there may still be no scopes. */
bool debuginfo_scopes(struct debuginfo *info, uint64_t address, struct scopes *scopes);

/* The type of a variable, a parameter or a member. */
struct type debuginfo_type_of(struct debuginfo *info, Dwarf_Die *die);

/* Follows an attribute that refers to another DIE, looking in the abstract origin too. */
static inline bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

/* Walks the children of `parent` in the Dwarf_Die `child`. */
#define die_each_child(child, parent)                                                              \
	for (bool more_##child = !dwarf_child(parent, &(child)); more_##child;                     \
	     more_##child = !dwarf_siblingof(&(child), &(child)))

#endif
