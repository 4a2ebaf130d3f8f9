#include "analyzer/symbols/kernel_table.h"

#define PAGE_BYTES UINT64_C(4096)

/* A greater distance between two symbols is a hole, not the size of the first. */
#define FUNCTION_MAX_BYTES (UINT64_C(1) << 20)
#define OBJECT_MAX_BYTES (UINT64_C(64) << 20)

void kernel_table_fini(struct kernel_table *table)
{
	symtab_fini(&table->symtab);
	free(table->module_trusted);
	*table = (struct kernel_table){ 0 };
}

/* The symbol's own section holds at least the rest of its page. */
static uint64_t rest_of_page(const struct symbol *symbol)
{
	return PAGE_BYTES - symbol->address % PAGE_BYTES;
}

/* kallsyms has no sizes. A symbol reaches to the next, unless other memory may lie between. */
static uint64_t plausible_size(const struct symbol *symbol, const struct symbol *next,
			       uint64_t most)
{
	if (symbol->size)
		return symbol->size;
	if (!next)
		return symbol->module ? rest_of_page(symbol) : 0;

	uint64_t gap = next->address - symbol->address;
	bool same_section = symbol->module == next->module &&
			    (!symbol->module || (symbol->type | ' ') == (next->type | ' '));

	return same_section && gap <= most ? gap : MIN(gap, rest_of_page(symbol));
}

static bool is_text(const struct kernel_table *table, const struct symbol *symbol)
{
	/* Linux 7.3 types the start of .data as T, so the letter counts only as a last resort. */
	if (symbol->module || !table->text.end)
		return symbol_is_code(symbol);
	return range_holds(table->text, symbol->address) ||
	       range_holds(table->init_text, symbol->address);
}

static bool look_up(const struct kernel_table *table, uint64_t address, bool code,
		    struct kernel_symbol *found)
{
	bool in_image = range_holds(table->image, address - table->slide);
	uint64_t at = in_image ? address - table->slide : address;
	const struct symbol *next, *symbol = symtab_below(&table->symtab, at, &next);

	if (!symbol || (in_image ? symbol->module : !table->module_trusted[symbol->module]))
		return false;
	if (is_text(table, symbol) != code || symbol_is_marker(symbol) || symbol_is_padding(symbol))
		return false;
	/* The memory of .init is given to the heap once the kernel has started. */
	if (!code && in_image && range_holds(table->init, at))
		return false;
	*found = (struct kernel_symbol){
		.name = symbol->name,
		.module = symbol->module ? table->symtab.modules.items[symbol->module - 1] : NULL,
		.start = symbol->address,
		.offset = at - symbol->address,
		.size = plausible_size(symbol, next, code ? FUNCTION_MAX_BYTES : OBJECT_MAX_BYTES),
	};
	return found->offset < found->size;
}

bool kernel_table_code(const struct kernel_table *table, uint64_t address,
		       struct kernel_symbol *found)
{
	return look_up(table, address, true, found);
}

bool kernel_table_data(const struct kernel_table *table, uint64_t address,
		       struct kernel_symbol *found)
{
	return look_up(table, address, false, found);
}

/* Before Linux 6.15, x86 linked its per-CPU section at 0, and KASLR left it there. */
static uint64_t slide_at(const struct kernel_table *table, uint64_t link_address)
{
	return link_address < table->image.start ? 0 : table->slide;
}

bool kernel_table_per_cpu(const struct kernel_table *table, uint64_t address,
			  struct kernel_symbol *found)
{
	uint64_t at = address - slide_at(table, table->per_cpu.start);
	const struct symbol *next, *symbol = symtab_below(&table->symtab, at, &next);

	if (!range_holds(table->per_cpu, at) || !symbol || symbol->module ||
	    symbol_is_marker(symbol))
		return false;
	*found = (struct kernel_symbol){ .name = symbol->name,
					 .start = symbol->address,
					 .offset = at - symbol->address,
					 .size = plausible_size(symbol, next, OBJECT_MAX_BYTES) };
	return found->offset < found->size;
}

bool kernel_table_address_of(const struct kernel_table *table, const char *name, uint64_t *address)
{
	const struct symbol *symbol = symtab_find(&table->symtab, name);

	if (symbol)
		*address = symbol->address + slide_at(table, symbol->address);
	return symbol;
}
