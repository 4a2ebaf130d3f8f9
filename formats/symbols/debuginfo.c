#include "formats/symbols/dies.h"

#include "formats/base/affix.h"
#include "formats/symbols/demangle.h"

#define NAMESPACE_DEPTH_MAX 32

/* The file that we opened is the only one to read. libdwfl's usual callback asks debuginfod. */
static int find_nothing(UNUSED Dwfl_Module *module, UNUSED void **data, UNUSED const char *name,
			UNUSED Dwarf_Addr base, UNUSED const char *path, UNUSED const char *link,
			UNUSED GElf_Word crc, UNUSED char **found)
{
	return -1;
}

static void open_relocated(struct debuginfo *info)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_nothing,
						  .section_address = dwfl_offline_section_address };
	Dwarf_Addr bias = 0;

	info->relocator = dwfl_begin(&callbacks);
	if (!info->relocator)
		return;

	Dwfl_Module *module = dwfl_report_offline(info->relocator, "", info->file->path, -1);

	if (!module || dwfl_report_end(info->relocator, NULL, NULL))
		return;
	info->relocated = dwfl_module_getelf(module, &bias);
	info->dwarf = info->relocated && !bias ? dwfl_module_getdwarf(module, &bias) : NULL;
}

struct debuginfo *debuginfo_open(const struct elf_file *file)
{
	if (!elf_file_has_dwarf(file))
		return NULL;

	struct debuginfo *info = xcalloc(1, sizeof(*info));

	info->file = file;
	if (file->type == ET_REL)
		open_relocated(info);
	else
		info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (info->dwarf)
		return info;
	debuginfo_free(info);
	return NULL;
}

void debuginfo_free(struct debuginfo *info)
{
	if (!info)
		return;
	vec_each(unit, &info->functions)
		vec_fini(&unit->functions.all);
	table_fini(&info->functions);
	vec_fini(&info->units.all);
	table_fini(&info->variables.types);
	table_fini(&info->structs.types);
	interner_fini(&info->names);
	if (info->relocator)
		dwfl_end(info->relocator);
	else
		dwarf_end(info->dwarf);
	free(info);
}

/* libdwfl lays out a module's sections in a way of its own. */
static bool to_dwarf_address(const struct debuginfo *info, uint64_t *address)
{
	GElf_Shdr header;

	if (!info->relocator)
		return true;
	vec_each(placement, &info->file->placements) {
		if (*address - placement->address >= placement->size)
			continue;
		if (!gelf_getshdr(elf_getscn(info->relocated, placement->section), &header))
			return false;
		*address += header.sh_addr - placement->address;
		return true;
	}
	return false;
}

/* The linker leaves the ranges of code that it discarded at or near address 0. */
static void add_ranges(struct die_ranges *ranges, Dwarf_Die *die, bool zero_is_valid)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start < end && (start > 1 || zero_is_valid))
			vec_push(&ranges->all, (struct die_range){ start, end, *die });
}

static int compare_ranges(const void *left, const void *right)
{
	const struct die_range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start)
				    : COMPARE((uintptr_t)a->die.addr, (uintptr_t)b->die.addr);
}

static bool find_range(const struct die_ranges *ranges, uint64_t address, Dwarf_Die *die)
{
	size_t low = vec_count_while(range, &ranges->all, range->start <= address);

	if (!low || address >= ranges->all.items[low - 1].end)
		return false;
	*die = ranges->all.items[low - 1].die;
	return true;
}

/* .debug_aranges is the quick way, but clang does not write it. */
static bool find_unit(struct debuginfo *info, uint64_t address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(info->dwarf, address, unit))
		return true;
	if (!info->units_listed) {
		for (Dwarf_CU *at = NULL;
		     !dwarf_get_units(info->dwarf, at, &at, NULL, NULL, unit, NULL);)
			if (unit->addr)
				add_ranges(&info->units, unit, info->relocator);
		vec_sort(&info->units.all, compare_ranges);
		info->units_listed = true;
	}
	return find_range(&info->units, address, unit);
}

/* NOLINTNEXTLINE(misc-no-recursion): namespaces nest, and the depth is bounded */
static void list_functions(const struct debuginfo *info, struct die_ranges *functions,
			   Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die child;

	die_each_child(child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram)
			add_ranges(functions, &child, info->relocator);
		else if ((tag == DW_TAG_namespace || tag == DW_TAG_structure_type) &&
			 depth < NAMESPACE_DEPTH_MAX)
			list_functions(info, functions, &child, depth + 1);
	}
}

static const struct die_ranges *functions_of(struct debuginfo *info, Dwarf_Die *unit)
{
	size_t known = info->functions.count;
	struct die_ranges *functions = &table_get(&info->functions, &unit->addr)->functions;

	if (info->functions.count > known) {
		list_functions(info, functions, unit, 0);
		vec_sort(&functions->all, compare_ranges);
	}
	return functions;
}

static bool find_inner_scope(Dwarf_Die *parent, uint64_t address, Dwarf_Die *inner)
{
	Dwarf_Die child;

	die_each_child(child, parent) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&child, address) > 0) {
			*inner = child;
			return true;
		}
	}
	return false;
}

bool debuginfo_scopes(struct debuginfo *info, uint64_t address, struct scopes *scopes)
{
	if (!to_dwarf_address(info, &address) || !find_unit(info, address, &scopes->unit))
		return false;
	scopes->address = address;
	scopes->count = find_range(functions_of(info, &scopes->unit), address, &scopes->dies[0]);
	while (scopes->count && scopes->count < SCOPES_MAX &&
	       find_inner_scope(&scopes->dies[scopes->count - 1], address,
				&scopes->dies[scopes->count]))
		scopes->count++;
	return true;
}

/* The directory in which the file was built means nothing on another machine. */
static const char *short_path(Dwarf_Die *unit, const char *path)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	size_t length = directory ? strlen(directory) : 0;

	if (!path)
		return NULL;
	if (length && !strncmp(path, directory, length) && path[length] == '/')
		path += length + 1;
	while (starts_with(path, "./"))
		path += 2;
	return path;
}

static struct source_frame line_at(struct scopes *scopes)
{
	Dwarf_Line *row = dwarf_getsrc_die(&scopes->unit, scopes->address);
	int line;

	if (!row || dwarf_lineno(row, &line) || line <= 0)
		return (struct source_frame){ 0 };
	return (struct source_frame){
		.file = short_path(&scopes->unit, dwarf_linesrc(row, NULL, NULL)), .line = line
	};
}

/* Where an inlined function was called. */
static struct source_frame line_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) || !line ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_frame){ 0 };
	return (struct source_frame){
		.file = short_path(unit, dwarf_filesrc(files, file, NULL, NULL)), .line = line
	};
}

/* The child of `parent` that is `die` or has it inside. DIEs lie in the order of a walk. */
static bool child_towards(Dwarf_Die *parent, const Dwarf_Die *die, Dwarf_Die *found)
{
	Dwarf_Die child;
	bool any = false;

	die_each_child(child, parent) {
		if ((uintptr_t)child.addr > (uintptr_t)die->addr)
			break;
		*found = child;
		any = true;
	}
	return any;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;

	for (unsigned i = 0; i < NAMESPACE_DEPTH_MAX; i++)
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
		    !dwarf_formref_die(&attribute, &die))
			break;
	return die;
}

static const char *mangled_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	if (!name)
		name = dwarf_formstring(
			dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
	return symbol_is_mangled(name) ? name : NULL;
}

/* What one level of nesting adds to the qualified name of a function, or NULL. */
static const char *scope_name(Dwarf_Die *scope, const char *function)
{
	const char *name = dwarf_diename(scope);

	if (name || dwarf_tag(scope) == DW_TAG_lexical_block)
		return name;
	if (dwarf_tag(scope) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return starts_with(function, "operator()") ? "{lambda}" : "{unnamed type}";
}

/* GCC gives no symbol to a function that is local to its file, such as a lambda. */
static const char *qualified_name(struct debuginfo *info, Dwarf_Die *die)
{
	Dwarf_Die declaration = declaration_of(*die), scope;
	const char *name = NULL;

	if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
		return dwarf_diename(die);
	for (unsigned i = 0; i < NAMESPACE_DEPTH_MAX && scope.addr != declaration.addr; i++) {
		Dwarf_Die parent = scope;

		if (!child_towards(&parent, &declaration, &scope))
			break;

		const char *symbol = mangled_name(&scope),
			   *part = scope_name(&scope, dwarf_diename(die));

		if (symbol && dwarf_tag(&scope) == DW_TAG_subprogram)
			name = demangle(&info->names, symbol);
		else if (part)
			name = name ? intern_format(&info->names, "%s::%s", name, part) : part;
	}
	return name && scope.addr == declaration.addr ? name_without_arguments(&info->names, name)
						      : dwarf_diename(die);
}

static bool is_in_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == DW_LANG_Go;
}

static const char *inlined_name(struct debuginfo *info, Dwarf_Die *unit, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	if (!name || is_in_c(unit))
		return name;
	return mangled_name(die) ? mangled_name(die) : qualified_name(info, die);
}

size_t debuginfo_frames(struct debuginfo *info, uint64_t address, struct source_frame *frames,
			size_t most)
{
	struct scopes scopes;
	size_t last = 0;

	if (!most || !debuginfo_scopes(info, address, &scopes))
		return 0;
	frames[0] = line_at(&scopes);
	for (size_t i = scopes.count; i-- > 1;) {
		if (dwarf_tag(&scopes.dies[i]) != DW_TAG_inlined_subroutine)
			continue;
		frames[last].function = inlined_name(info, &scopes.unit, &scopes.dies[i]);
		/* With too many, those in the middle are left out. */
		if (frames[last].function && last + 1 < most)
			last++;
		frames[last] = line_of_call(&scopes.unit, &scopes.dies[i]);
	}
	frames[last].function = scopes.count ? dwarf_diename(&scopes.dies[0]) : NULL;
	return last + 1;
}
