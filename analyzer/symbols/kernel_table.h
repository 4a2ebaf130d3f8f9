/*
 * Fits a kernel's symbol table to a capture. It checks that the table is of the same kernel, and
 * shifts it to where KASLR put the kernel in that boot. It also decides which modules' symbols can
 * be trusted.
 */
#ifndef ANALYZER_SYMBOLS_KERNEL_TABLE_H
#define ANALYZER_SYMBOLS_KERNEL_TABLE_H

#include "analyzer/symbols/maps.h"
#include "formats/symbols/symtab.h"

struct address_range {
	uint64_t start, end;
};

struct kernel_table {
	struct symtab symtab;
	uint64_t slide; /* an address in the capture, less the same address in the table */
	struct address_range image, text, init, init_text, per_cpu; /* as in the table */
	bool *module_trusted;					    /* by symbol.module */
	size_t modules_distrusted;
	bool layout_checked; /* its size or the capture's stacks confirmed it */
};

struct kernel_symbol {
	const char *name, *module;
	uint64_t start; /* as in the table */
	uint64_t offset, size;
};

void kernel_table_fini(struct kernel_table *table);

/*
 * Takes a table of which only `symtab` is filled in. `same_build`: a build id has shown it to be
 * this kernel's. Fails with the reason why it is not to be used.
 */
int kernel_table_fit(struct kernel_table *table, const struct maps *maps, bool same_build,
		     struct error *err);

/* The part of that which tries the table on the capture's stacks. */
int kernel_table_check_stacks(struct kernel_table *table, const struct maps *maps,
			      struct error *err);

/* These take the capture's addresses. */
bool kernel_table_code(const struct kernel_table *table, uint64_t address,
		       struct kernel_symbol *found);
bool kernel_table_data(const struct kernel_table *table, uint64_t address,
		       struct kernel_symbol *found);

/* A per-CPU variable's address is that of its template, to which each CPU adds an offset. */
bool kernel_table_per_cpu(const struct kernel_table *table, uint64_t address,
			  struct kernel_symbol *found);
bool kernel_table_address_of(const struct kernel_table *table, const char *name, uint64_t *address);

static inline bool range_holds(struct address_range range, uint64_t address)
{
	return range.start <= address && address < range.end;
}

#endif
