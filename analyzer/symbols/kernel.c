#include "analyzer/symbols/kernel.h"

#include "formats/symbols/kallsyms.h"

#define SAME_BUILD_ID "its build id matches"
#define RUNNING_KALLSYMS "/proc/kallsyms"

static void table_free(struct kernel_table *table)
{
	if (table)
		kernel_table_fini(table);
	free(table);
}

void kernel_fini(struct kernel *kernel)
{
	table_free(kernel->listed);
	table_free(kernel->linked);
	image_free(kernel->vmlinux);
	elf_file_free(kernel->kcore);
	btf_free(kernel->btf);
	symtab_fini(&kernel->inherited.symtab);
	free(kernel->inherited.path);
	kernel_join_btf(kernel);
	btf_free(kernel->preload.btf);
	free(kernel->preload.path);
}

void kernel_inherit(struct kernel *kernel, struct kernel *other)
{
	if (other->listed) {
		kernel->inherited.path = xstrdup(other->listed_path);
		kernel->inherited.symtab = other->listed->symtab;
		other->listed->symtab = (struct symtab){ 0 };
	}
	kernel_join_btf(other);
	kernel->preload = other->preload;
	other->preload = (struct btf_preload){ 0 };
}

/* The kernel's release, if it is fit to be part of a file's name; otherwise a name that none has.
 */
static const char *release_of(const struct search *search)
{
	const char *release = search->meta->os_release;

	return release && release[0] && !strchr(release, '/') ? release : "(unknown)";
}

/* `proof` says what showed it to be the same build, and is NULL if only its layout did. */
static void describe_table(struct search *search, const char *kind, const char *path,
			   const struct kernel_table *table, const char *proof)
{
	const char *check = proof		    ? proof
			    : table->layout_checked ? "its layout fits the capture"
						    : "the capture has nothing to check it by";
	const char *moved = "", *modules = "";

	if (table->slide)
		moved = intern_format(&search->strings, "; moved by %s0x%" PRIx64 " to this boot",
				      (int64_t)table->slide < 0 ? "-" : "",
				      (int64_t)table->slide < 0 ? -table->slide : table->slide);
	if (table->modules_distrusted)
		modules = intern_format(&search->strings,
					"; %zu module%s not used, being placed as in another boot",
					table->modules_distrusted,
					table->modules_distrusted == 1 ? " is" : "s are");
	search_taken(search, kind, path, "%s%s%s", check, moved, modules);
	if (!table->layout_checked)
		notes_add(&search->warnings,
			  "%s is used unchecked: the capture does not identify its kernel", path);
	else if (table->slide && !proof)
		notes_add(&search->warnings,
			  "%s is not from the capture's boot, and no build id confirms it; its "
			  "layout fits, but so might that of a nearly identical build",
			  path);
}

/* Only a user's word is enough for a table that the capture cannot confirm. */
static int fit_table(struct search *search, struct kernel_table *table,
		     const struct candidate *candidate, bool same_build, struct error *err)
{
	if (kernel_table_fit(table, search->maps, same_build, err))
		return error_context(err, "%s", candidate->path);
	if (!table->layout_checked && candidate->origin > ORIGIN_SUPPLIED)
		return error_set(err, "the capture has nothing to show that it is the same kernel");
	return 0;
}

/* A dump of the kernel's code is of use if the kallsyms beside it is of the capture's boot. */
static void open_kcore(struct kernel *kernel, struct search *search, const char *kallsyms)
{
	struct candidates all = { 0 };
	struct error why;

	if (!strstr(kallsyms, "/kcore_dir/") || kernel->listed->slide)
		return;
	candidate_add(search, &all, ORIGIN_SUPPLIED, "%s/kcore_dir/kcore", search->capture);
	vec_each(candidate, &all.list) {
		kernel->kcore = elf_file_open(candidate->path, &why);
		if (kernel->kcore)
			search_taken(search, "kcore", candidate->path, "its kallsyms was taken");
		else
			search_rejected(search, "kcore", candidate, &why);
	}
	vec_fini(&all.list);
}

static int load_list(struct kernel *kernel, struct symtab *symtab, const char *path,
		     struct error *err)
{
	if (!kernel->inherited.symtab.symbols.count || strcmp(kernel->inherited.path, path) != 0)
		return kallsyms_load(symtab, path, err);
	*symtab = kernel->inherited.symtab;
	kernel->inherited.symtab = (struct symtab){ 0 };
	return 0;
}

static int try_list(struct kernel *kernel, struct search *search, const struct candidate *candidate,
		    struct error *err)
{
	const char *kind = strstr(candidate->path, "System.map") ? "System.map" : "kallsyms";
	struct kernel_table *table = xcalloc(1, sizeof(*table));
	bool same_build = candidate->origin == ORIGIN_BUILD_ID;

	if (load_list(kernel, &table->symtab, candidate->path, err) ||
	    fit_table(search, table, candidate, same_build, err)) {
		table_free(table);
		return search_rejected(search, kind, candidate, err);
	}
	kernel->listed = table;
	kernel->listed_path = candidate->path;
	describe_table(search, kind, candidate->path, table, same_build ? SAME_BUILD_ID : NULL);
	if (search->capture && candidate->origin == ORIGIN_SUPPLIED)
		open_kcore(kernel, search, candidate->path);
	return 0;
}

/* kallsyms leaves out some of a vmlinux's symbols, but each one that it has must be there. */
static int compare_tables(const struct kernel_table *listed, const struct kernel_table *linked,
			  const char *path, struct error *err)
{
	vec_each(symbol, &listed->symtab.symbols) {
		uint64_t address = symbol->address + listed->slide - linked->slide;
		const struct symbol *next, *twin;

		if (symbol->module || !range_holds(listed->text, symbol->address))
			continue;
		twin = symtab_below(&linked->symtab, address, &next);
		if (!twin || twin->address != address)
			return error_set(err,
					 "%s: it is another build: %s is not where kallsyms has it",
					 path, symbol->name);
	}
	return 0;
}

/* A stripped vmlinux, or one without DWARF, gives way to a later one that has it. */
static int try_vmlinux(struct kernel *kernel, struct search *search,
		       const struct candidate *candidate, struct error *err)
{
	struct build_id id = maps_kernel(search->maps).id;
	struct elf_file *file = search_open_elf(candidate->path, &id, err);
	struct kernel_table *table = xcalloc(1, sizeof(*table));

	if (file && kernel->vmlinux && !elf_file_has_dwarf(file)) {
		elf_file_free(file);
		table_free(table);
		return 0;
	}
	if (file)
		elf_file_symbols(file, ELF_ALL_SYMBOLS, &table->symtab);
	if (!file || fit_table(search, table, candidate, id.size, err) ||
	    (!id.size && kernel->listed &&
	     compare_tables(kernel->listed, table, candidate->path, err))) {
		elf_file_free(file);
		table_free(table);
		return search_rejected(search, "vmlinux", candidate, err);
	}
	table_free(kernel->linked);
	image_free(kernel->vmlinux);
	kernel->linked = table;
	kernel->vmlinux = image_new(file);
	describe_table(search, "vmlinux", candidate->path, table,
		       id.size		? SAME_BUILD_ID
		       : kernel->listed ? "its functions are where kallsyms has them"
					: NULL);
	return 0;
}

static bool has_dwarf(const struct kernel *kernel)
{
	return kernel->vmlinux && elf_file_has_dwarf(kernel->vmlinux->file);
}

/* These two empty the list. */
static int try_lists(struct kernel *kernel, struct search *search, struct candidates *all,
		     struct error *err)
{
	int failed = 0;

	for (size_t i = 0; i < all->list.count && !kernel->listed && !failed; i++)
		failed = try_list(kernel, search, &all->list.items[i], err);
	vec_fini(&all->list);
	return failed;
}

static int try_vmlinuxes(struct kernel *kernel, struct search *search, struct candidates *all,
			 struct error *err)
{
	int failed = 0;

	for (size_t i = 0; i < all->list.count && !has_dwarf(kernel) && !failed; i++)
		failed = try_vmlinux(kernel, search, &all->list.items[i], err);
	vec_fini(&all->list);
	return failed;
}

static int choose_kallsyms(struct kernel *kernel, struct search *search, struct error *err)
{
	struct build_id id = maps_kernel(search->maps).id;
	struct candidates all = { 0 };

	if (search->options->kallsyms) {
		candidate_add(search, &all, ORIGIN_NAMED, "%s", search->options->kallsyms);
		return try_lists(kernel, search, &all, err);
	}
	if (search->capture)
		candidate_add(search, &all, ORIGIN_SUPPLIED, "%s/kcore_dir/kallsyms",
			      search->capture);
	candidate_add_beside(search, &all, "kallsyms");
	if (search_is_running_kernel(search))
		candidate_add(search, &all, ORIGIN_SYSTEM, RUNNING_KALLSYMS);
	candidate_add_cached(search, &all, &id, "kallsyms");
	return try_lists(kernel, search, &all, err);
}

static int choose_vmlinux(struct kernel *kernel, struct search *search, struct error *err)
{
	struct build_id id = maps_kernel(search->maps).id;
	const char *release = release_of(search);
	struct candidates all = { 0 };

	if (search->options->vmlinux) {
		candidate_add(search, &all, ORIGIN_NAMED, "%s", search->options->vmlinux);
		return try_vmlinuxes(kernel, search, &all, err);
	}
	candidate_add_beside(search, &all, "vmlinux");
	candidate_add_beside(search, &all, intern_format(&search->strings, "vmlinux-%s", release));
	candidate_add_debug(search, &all, &id);
	candidate_add_rooted(search, &all, "/usr/lib/debug/boot/vmlinux-%s", release);
	candidate_add_rooted(search, &all, "/usr/lib/debug/lib/modules/%s/vmlinux", release);
	candidate_add_rooted(search, &all, "/lib/modules/%s/build/vmlinux", release);
	candidate_add_rooted(search, &all, "/boot/vmlinux-%s", release);
	candidate_add_cached(search, &all, &id, "elf");
	if (try_vmlinuxes(kernel, search, &all, err))
		return -1;
	if (!has_dwarf(kernel))
		candidate_add_fetched(search, &all, &id, FETCH_DEBUGINFO);
	return try_vmlinuxes(kernel, search, &all, err);
}

static int choose_system_map(struct kernel *kernel, struct search *search, struct error *err)
{
	const char *release = release_of(search);
	struct candidates all = { 0 };

	candidate_add_beside(search, &all, "System.map");
	candidate_add_beside(search, &all,
			     intern_format(&search->strings, "System.map-%s", release));
	candidate_add_rooted(search, &all, "/usr/lib/debug/boot/System.map-%s", release);
	candidate_add_rooted(search, &all, "/boot/System.map-%s", release);
	candidate_add_rooted(search, &all, "/lib/modules/%s/System.map", release);
	return try_lists(kernel, search, &all, err);
}

int kernel_choose(struct kernel *kernel, struct search *search, struct error *err)
{
	kernel_preload_btf(kernel, search);
	if (choose_kallsyms(kernel, search, err) || choose_vmlinux(kernel, search, err))
		return -1;
	return kernel_best_table(kernel) ? 0 : choose_system_map(kernel, search, err);
}
