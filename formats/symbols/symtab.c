#include "formats/symbols/symtab.h"

#include "formats/base/affix.h"

/* More aliases than this are not compared, so that a lookup stays cheap in any table. */
#define ALIASES_MAX 64

void symtab_fini(struct symtab *table)
{
	vec_fini(&table->symbols);
	vec_fini(&table->modules);
	free(table->text);
	table->text = NULL;
}

/* Merges the first `left` symbols with the others. Both parts are in order, and stay so. */
static void merge(struct symbol *all, size_t left, size_t count, struct symbol *spare)
{
	if (all[left - 1].address <= all[left].address)
		return;
	while (all[count - 1].address >= all[left - 1].address)
		count--;

	size_t right = count - left;

	memcpy(spare, all + left, right * sizeof(*spare));
	while (right) {
		bool from_left = left && all[left - 1].address > spare[right - 1].address;

		all[--count] = from_left ? all[--left] : spare[--right];
	}
}

/* kallsyms is in order but for its modules. Unlike qsort, this moves only what is not. */
void symtab_sort(struct symtab *table)
{
	size_t count = table->symbols.count;
	struct symbol *spare = xreallocarray(NULL, count / 2 + 1, sizeof(*spare));

	for (size_t width = 1; width < count; width *= 2)
		for (size_t start = 0; start + width < count; start += 2 * width)
			merge(table->symbols.items + start, width, MIN(2 * width, count - start),
			      spare);
	free(spare);
}

bool symbol_is_code(const struct symbol *symbol)
{
	char type = symbol->type;

	return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

bool symbol_is_padding(const struct symbol *symbol)
{
	return starts_with(symbol->name, "__pfx_");
}

/* Real functions have such names too: __stop_tty, __traceiter_contention_end. */
static bool looks_like_marker(const char *name)
{
	return starts_with(name, "__") &&
	       (starts_with(name, "__start_") || starts_with(name, "__stop_") ||
		starts_with(name, "__end_") || ends_with(name, "_start") ||
		ends_with(name, "_begin") || ends_with(name, "_end") || ends_with(name, "_stop"));
}

bool symbol_is_marker(const struct symbol *symbol)
{
	static const char *const markers[] = { "_text",	     "_stext",	    "_etext",
					       "_sdata",     "_edata",	    "_end",
					       "_sinittext", "_einittext",  "__init_begin",
					       "__init_end", "__bss_start", "__bss_stop" };
	const char *name = symbol->name;

	if (name[0] != '_' || symbol->size)
		return false;
	if (starts_with(name, "__pi_"))
		name += strlen("__pi_");
	for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
		if (!strcmp(name, markers[i]))
			return true;
	if (!looks_like_marker(name))
		return false;
	return !symbol_is_code(symbol) || ends_with(name, "text_start") ||
	       ends_with(name, "text_begin") || ends_with(name, "text_end");
}

/* Without lockdep a lock_class_key is empty, and has the address of the variable after it. */
static bool may_be_empty(const char *name)
{
	return strstr(name, "key") || ends_with(name, "_class");
}

/* Lower is better. Each test outweighs all those after it. */
static unsigned alias_rank(const struct symbol *symbol)
{
	const char *name = symbol->name;
	unsigned rank = symbol_is_marker(symbol) || symbol_is_padding(symbol);

	rank = rank * 2 + !symbol->size;
	rank = rank * 2 + looks_like_marker(name);
	rank = rank * 2 + (starts_with(name, "__pi_") || starts_with(name, "__ia32_") ||
			   !strcmp(name, "init_module") || !strcmp(name, "cleanup_module"));
	rank = rank * 2 + may_be_empty(name);
	rank = rank * 8 + MIN(strspn(name, "_"), 7);
	return rank * 2 + (symbol->type >= 'a');
}

static const struct symbol *better_alias(const struct symbol *a, const struct symbol *b)
{
	unsigned rank_a = alias_rank(a), rank_b = alias_rank(b);

	if (rank_a != rank_b)
		return rank_a < rank_b ? a : b;
	return strcmp(a->name, b->name) <= 0 ? a : b;
}

const struct symbol *symtab_below(const struct symtab *table, uint64_t address,
				  const struct symbol **next)
{
	const struct symbol *all = table->symbols.items;
	size_t low = vec_count_while(symbol, &table->symbols, symbol->address <= address);

	*next = low < table->symbols.count ? &all[low] : NULL;
	if (!low)
		return NULL;

	const struct symbol *best = &all[low - 1];

	for (size_t back = 2; back <= MIN(low, ALIASES_MAX); back++) {
		if (all[low - back].address != best->address)
			break;
		best = better_alias(best, &all[low - back]);
	}
	return best;
}

const struct symbol *symtab_find(const struct symtab *table, const char *name)
{
	const struct symbol *found = NULL;
	uint8_t length = strlen(name);

	vec_each(symbol, &table->symbols) {
		if (symbol->name_length != length || symbol->module ||
		    strcmp(symbol->name, name) != 0)
			continue;
		if (found && found->address != symbol->address)
			return NULL;
		found = symbol;
	}
	return found;
}
