/* Symbols by address, from kallsyms or an ELF file. A zeroed table is empty. */
#ifndef FORMATS_SYMBOLS_SYMTAB_H
#define FORMATS_SYMBOLS_SYMTAB_H

#include "formats/base/vec.h"

struct symbol {
	uint64_t address;
	const char *name;
	uint32_t size;	     /* 0 when the source does not say */
	uint16_t module;     /* 0, or 1 + an index in symtab.modules */
	uint8_t name_length; /* modulo 256; it spares a search by name most comparisons */
	char type;	     /* nm's letter */
};

struct symtab {
	VEC(struct symbol) symbols;
	VEC(const char *) modules;
	char *text; /* what the names point into, when the table owns that */
};

void symtab_fini(struct symtab *table);

/* Borrows the name. Sort the table before looking up an address. */
static inline struct symbol *symtab_add(struct symtab *table, uint64_t address, char type,
					const char *name, size_t name_length)
{
	struct symbol *symbol = vec_add(&table->symbols);

	*symbol = (struct symbol){
		.address = address, .name = name, .name_length = name_length, .type = type
	};
	return symbol;
}

void symtab_sort(struct symtab *table);

/*
 * The last symbol at or below an address, or NULL; of aliases, the one a programmer would use.
 * `*next` is the first symbol above the address, or NULL. Whether the symbol reaches as far as the
 * address is for the caller to judge.
 */
const struct symbol *symtab_below(const struct symtab *table, uint64_t address,
				  const struct symbol **next);

/* The symbol of this name outside modules. NULL if there is none, or several at different places.
 */
const struct symbol *symtab_find(const struct symtab *table, const char *name);

bool symbol_is_code(const struct symbol *symbol);

/* The padding that x86 kernels put before each function. */
bool symbol_is_padding(const struct symbol *symbol);

/* A label of the linker's, such as _etext, which bounds a section and names nothing in it. */
bool symbol_is_marker(const struct symbol *symbol);

#endif
