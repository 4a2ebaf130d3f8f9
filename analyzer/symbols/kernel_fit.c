/* Decides whether a symbol table is of the capture's kernel. kallsyms has no build id to go by. */
#include "analyzer/symbols/kernel_table.h"
#include "formats/base/affix.h"

#define PAGE_BYTES 4096

enum landmark {
	TEXT,
	STEXT,
	ETEXT,
	EDATA,
	END,
	SINITTEXT,
	EINITTEXT,
	INIT_BEGIN,
	INIT_END,
	PER_CPU_START,
	PER_CPU_END,
	LANDMARKS
};

static const char *const landmark_names[LANDMARKS] = {
	"_text",      "_stext",		 "_etext",	  "_edata",
	"_end",	      "_sinittext",	 "_einittext",	  "__init_begin",
	"__init_end", "__per_cpu_start", "__per_cpu_end",
};

/* One walk finds them all. Those that are missing stay 0. */
static void find_landmarks(const struct symtab *symtab, uint64_t marks[LANDMARKS])
{
	vec_each(symbol, &symtab->symbols) {
		if (symbol->name_length > strlen("__per_cpu_start") || symbol->module ||
		    symbol->name[0] != '_')
			continue;
		for (size_t i = 0; i < LANDMARKS; i++)
			if (symbol->name[1] == landmark_names[i][1] &&
			    !strcmp(symbol->name, landmark_names[i]))
				marks[i] = symbol->address;
	}
}

static uint64_t last_core_address(const struct symtab *symtab)
{
	for (size_t i = symtab->symbols.count; i--;)
		if (!symtab->symbols.items[i].module)
			return symtab->symbols.items[i].address + symtab->symbols.items[i].size;
	return 0;
}

static void set_ranges(struct kernel_table *table, const uint64_t marks[LANDMARKS])
{
	uint64_t start = marks[TEXT] ? marks[TEXT] : marks[STEXT];
	uint64_t end = marks[END] ? marks[END] : last_core_address(&table->symtab);

	table->image = (struct address_range){ start, end };
	table->text = (struct address_range){ start, marks[ETEXT] };
	table->per_cpu = (struct address_range){ marks[PER_CPU_START], marks[PER_CPU_END] };
	if (marks[INIT_BEGIN])
		table->init = (struct address_range){ marks[INIT_BEGIN], marks[INIT_END] };
	if (marks[SINITTEXT])
		table->init_text = (struct address_range){ marks[SINITTEXT], marks[EINITTEXT] };
}

/* perf ends the kernel's map at _edata, or at _etext if it is older or cannot see that. */
static int check_size(struct kernel_table *table, const struct kernel_map *map,
		      const uint64_t marks[LANDMARKS], struct error *err)
{
	uint64_t end = map->end - table->slide;

	if (!map->end)
		return 0;
	if (end == marks[ETEXT] || end == marks[EDATA]) {
		table->layout_checked = true;
		return 0;
	}
	if (!marks[ETEXT] || (!marks[EDATA] && end > marks[ETEXT]))
		return error_set(
			err,
			"it has no %s, so it was cut short or filtered, or is another kernel's",
			marks[ETEXT] ? "_edata" : "_etext");
	return error_set(err,
			 "it is another kernel's: the capture's kernel ends 0x%" PRIx64
			 " bytes after %s, where this has neither _etext nor _edata",
			 map->end - map->anchor_address, map->anchor);
}

static uint64_t *find_module_starts(const struct symtab *symtab)
{
	uint64_t *starts = xcalloc(symtab->modules.count + 1, sizeof(*starts));

	if (symtab->modules.count)
		vec_each(symbol, &symtab->symbols)
			if (symbol->module && !starts[symbol->module] && symbol_is_code(symbol))
				starts[symbol->module] = symbol->address;
	return starts;
}

static const struct module_map *module_named(const struct maps *maps, const char *name)
{
	const struct module_map *modules;

	for (size_t i = maps_modules(maps, &modules); i--;)
		if (!strcmp(modules[i].name, name))
			return &modules[i];
	return NULL;
}

/* These come and go, and their addresses are reused. KSYMBOL records name them instead. */
static bool is_generated_code(const char *module)
{
	return !strcmp(module, "bpf") || starts_with(module, "__builtin__");
}

/*
 * Modules move on their own, and a module's data apart from its code. So they are believed only
 * from the capture's own boot: the kernel has not moved, and neither have most modules.
 */
static void check_modules(struct kernel_table *table, const struct maps *maps)
{
	const struct symtab *symtab = &table->symtab;
	uint64_t *starts = find_module_starts(symtab);
	size_t moved = 0, stayed = 0, real = 0, trusted = 0;

	for (size_t i = 1; i <= symtab->modules.count; i++) {
		const char *name = symtab->modules.items[i - 1];
		const struct module_map *map = module_named(maps, name);
		bool in_place = map && starts[i] - map->start < PAGE_BYTES;

		if (is_generated_code(name) || !starts[i])
			continue;
		real++;
		stayed += in_place;
		moved += map && !in_place;
		table->module_trusted[i] = in_place || !map;
	}
	for (size_t i = 1; i <= symtab->modules.count; i++) {
		if (table->slide || moved > stayed ||
		    (moved && !module_named(maps, symtab->modules.items[i - 1])))
			table->module_trusted[i] = false;
		trusted += table->module_trusted[i];
	}
	table->modules_distrusted = real - trusted;
	free(starts);
}

static int find_slide(struct kernel_table *table, const struct kernel_map *map,
		      const uint64_t marks[LANDMARKS], struct error *err)
{
	uint64_t anchor = !strcmp(map->anchor, "_text")	   ? marks[TEXT]
			  : !strcmp(map->anchor, "_stext") ? marks[STEXT]
							   : 0;

	if (!table->image.start)
		return error_set(err, "it has no _text or _stext, so it is not a kernel's");
	if (!map->anchor_address)
		return 0;
	if (!anchor)
		return error_set(err, "it has no %s, by which the capture places its kernel",
				 map->anchor);
	table->slide = map->anchor_address - anchor;
	if (table->slide % PAGE_BYTES)
		return error_set(err, "it is another kernel's: %s is elsewhere in its page",
				 map->anchor);
	return 0;
}

int kernel_table_fit(struct kernel_table *table, const struct maps *maps, bool same_build,
		     struct error *err)
{
	struct kernel_map map = maps_kernel(maps);
	uint64_t marks[LANDMARKS] = { 0 };

	table->module_trusted = xcalloc(table->symtab.modules.count + 1, sizeof(bool));
	find_landmarks(&table->symtab, marks);
	set_ranges(table, marks);
	if (find_slide(table, &map, marks, err))
		return -1;
	if (same_build && map.anchor_address)
		table->layout_checked = true;
	else if (check_size(table, &map, marks, err) || kernel_table_check_stacks(table, maps, err))
		return -1;
	if (table->slide && !table->layout_checked)
		return error_set(err, "it is not from the capture's boot, and the capture has "
				      "nothing to show that it is the same kernel");
	check_modules(table, maps);
	return 0;
}
