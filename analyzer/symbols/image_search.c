/* Finds the file of a program, a library or a module, and its separate debugging information. */
#include <dirent.h>
#include <sys/stat.h>

#include "analyzer/symbols/image.h"
#include "formats/base/affix.h"

#define MODULE_TREE_DEPTH_MAX 12

/* What is looked for. `user` is NULL for a module. */
struct wanted {
	const char *kind, *name;
	struct build_id id;
	const struct mapped_file *user;
};

/* The loader maps a segment's pages, or at first the whole library if its code comes first. */
static bool has_mapped_segment(const struct elf_file *file, const struct mapped_file *mapped)
{
	vec_each(segment, &file->segments)
		if (segment->file_offset == mapped->code_offset &&
		    segment->file_size == mapped->code_size)
			return true; /* as `perf inject --jit` maps a function */
	vec_each(segment, &file->segments)
		for (uint64_t page = 4096; segment->executable && page <= 65536; page *= 4) {
			uint64_t start = segment->file_offset & -page;
			uint64_t end =
				(segment->file_offset + segment->file_size + page - 1) & -page;

			if (mapped->code_offset == start && (mapped->code_size == end - start ||
							     (!start && mapped->code_size > end)))
				return true;
		}
	return false;
}

static bool is_for_release(const struct elf_file *module, const char *release)
{
	struct cursor info = elf_file_section(module, ".modinfo");
	char *magic = xasprintf("vermagic=%s ", release ? release : "");
	bool found = info.left && memmem(info.at, info.left, magic, strlen(magic));

	free(magic);
	return found;
}

/* An overlay file system puts the number of a layer in an inode's high bits. */
static bool is_other_inode(const struct mapped_file *mapped, const struct stat *status)
{
	return mapped && mapped->inode && (uint32_t)mapped->inode != (uint32_t)status->st_ino;
}

/* A new link or mode changes only the ctime. Without an inode, that is all that shows a move. */
static bool has_changed(const struct search *search, const struct wanted *wanted,
			const struct stat *status)
{
	return (wanted->user && wanted->user->inode ? status->st_mtime : status->st_ctime) >
	       search->recorded;
}

/* Returns how a file was checked when the capture has no build id for it, or NULL. */
static const char *check_without_id(const struct search *search, const struct wanted *wanted,
				    const struct candidate *candidate, const struct elf_file *file,
				    struct error *err)
{
	bool supplied = candidate->origin == ORIGIN_SUPPLIED;
	const char *fault = NULL;
	struct stat status;

	if (!supplied && !search->same_host)
		fault = "it was recorded on another machine (--symfs names that machine's files)";
	else if (!supplied && (stat(file->path, &status) || has_changed(search, wanted, &status)))
		fault = "the file has changed since";
	else if (!supplied && is_other_inode(wanted->user, &status))
		fault = "another file was mapped at that path, perhaps in a container";
	else if (wanted->user && !has_mapped_segment(file, wanted->user))
		fault = "the file's code is not the size of what was mapped";
	else if (!wanted->user && !is_for_release(file, search->meta->os_release))
		fault = "the module is for another kernel release";
	if (fault) {
		error_format(err, 0, "the capture has no build id for it, and %s", fault);
		return NULL;
	}
	return wanted->user ? "the capture has no build id for it; its code has the mapped size"
			    : "the capture has no build id for it; its kernel release matches";
}

/* Empties the list. */
static struct elf_file *first_fitting(struct search *search, const struct wanted *wanted,
				      struct candidates *all)
{
	struct elf_file *file = NULL;
	struct error why;

	vec_each(candidate, &all->list) {
		const char *check = "its build id matches";

		file = search_open_elf(candidate->path, &wanted->id, &why);
		if (file && !wanted->id.size)
			check = check_without_id(search, wanted, candidate, file, &why);
		if (file && check) {
			search_taken(search, wanted->kind, candidate->path, "%s", check);
			break;
		}
		elf_file_free(file);
		file = NULL;
		search_rejected(search, wanted->kind, candidate, &why);
	}
	vec_fini(&all->list);
	return file;
}

static struct elf_file *first_or_fetched(struct search *search, const struct wanted *wanted,
					 struct candidates *all, enum fetch what)
{
	struct elf_file *file = first_fitting(search, wanted, all);

	if (file)
		return file;
	candidate_add_fetched(search, all, &wanted->id, what);
	return first_fitting(search, wanted, all);
}

/* Where gdb looks for the file that .gnu_debuglink names. */
static void add_debug_links(struct search *search, struct candidates *all,
			    const struct elf_file *file, const char *recorded_path)
{
	struct cursor section = elf_file_section(file, ".gnu_debuglink");
	const char *link, *slash = strrchr(recorded_path, '/');
	struct error ignored;

	if (!slash || cursor_string(&section, &link, &ignored) || strchr(link, '/'))
		return;

	int length = (int)(slash - recorded_path);

	if (strcmp(link, slash + 1) != 0)
		candidate_add_rooted(search, all, "%.*s/%s", length, recorded_path, link);
	candidate_add_rooted(search, all, "%.*s/.debug/%s", length, recorded_path, link);
	candidate_add_rooted(search, all, "/usr/lib/debug%.*s/%s", length, recorded_path, link);
}

/* `more` has further places for the debug file, and is emptied. */
static struct image *with_debug_file(struct search *search, const struct wanted *wanted,
				     struct elf_file *file, struct candidates *more)
{
	struct image *image = file ? image_new(file) : NULL;

	if (!file) {
		vec_push(&search->sources,
			 (struct symbol_source){ wanted->kind, wanted->name, false, NO_FILE_FITS });
	} else if (file->build_id.left && !elf_file_has_dwarf(file)) {
		struct wanted debug = { "debug file", wanted->name, build_id_from(file->build_id),
					NULL };

		candidate_add_debug(search, more, &debug.id);
		add_debug_links(search, more, file, wanted->name);
		image->debug_file = first_or_fetched(search, &debug, more, FETCH_DEBUGINFO);
	}
	vec_fini(&more->list);
	return image;
}

/*
 * perf lists build ids by path when the recording ends. If the file that it found there is not the
 * one that was mapped, the id is another program's, and so is its copy in the cache.
 */
static bool has_false_id(const struct search *search, const struct mapped_file *file)
{
	struct stat status;
	struct error ignored;

	if (!file->id.size || !search->same_host || stat(file->path, &status) ||
	    !is_other_inode(file, &status) || status.st_mtime > search->recorded ||
	    status.st_ctime > search->recorded)
		return false;

	struct elf_file *there = search_open_elf(file->path, &file->id, &ignored);

	elf_file_free(there);
	return there != NULL;
}

struct image *image_find_user(struct search *search, const struct mapped_file *file)
{
	struct wanted wanted = { "user file", file->path, file->id, file };
	struct candidates all = { 0 };

	if (has_false_id(search, file))
		wanted.id = (struct build_id){ 0 };
	if (file->path[0] == '/')
		candidate_add_rooted(search, &all, "%s", file->path);
	candidate_add_cached(search, &all, &wanted.id, file->path[0] == '/' ? "elf" : "vdso");
	return with_debug_file(search, &wanted,
			       first_or_fetched(search, &wanted, &all, FETCH_EXECUTABLE), &all);
}

/* Links are not followed: "build" and "source" lead into whole kernel trees. */
/* NOLINTNEXTLINE(misc-no-recursion): directories nest, and the depth is bounded */
static void list_modules(struct search *search, struct module_tree *tree, const char *path,
			 enum file_origin origin, unsigned depth)
{
	struct dirent **entries;
	int count = depth < MODULE_TREE_DEPTH_MAX ? scandir(path, &entries, NULL, alphasort) : -1;
	struct stat status;

	for (int i = 0; i < count; i++) {
		char *inner = xasprintf("%s/%s", path, entries[i]->d_name);

		if (strstr(entries[i]->d_name, ".ko"))
			vec_push(&tree->files.list,
				 (struct candidate){ intern_string(&search->strings, inner),
						     origin });
		else if (entries[i]->d_name[0] != '.' && !lstat(inner, &status) &&
			 S_ISDIR(status.st_mode))
			list_modules(search, tree, inner, origin, depth + 1);
		free(inner);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

static void list_module_trees(struct search *search, struct module_tree *tree)
{
	static const char *const trees[] = { "/usr/lib/debug/lib/modules", "/lib/modules" };
	const char *roots[] = { search->roots[0], search->roots[1], "" };
	const char *release = search->meta->os_release;

	tree->listed = true;
	if (!release || !release[0] || release[0] == '.' || strchr(release, '/'))
		return;
	for (size_t root = 0; root < ARRAY_SIZE(roots); root++)
		for (size_t i = 0; roots[root] && i < ARRAY_SIZE(trees); i++)
			list_modules(search, tree,
				     intern_format(&search->strings, "%s%s/%s", roots[root],
						   trees[i], release),
				     roots[root][0] ? ORIGIN_SUPPLIED : ORIGIN_SYSTEM, 0);
}

/* A module's file may have '-' where its name has '_'. */
static bool is_file_of(const char *path, const char *module)
{
	const char *name = strrchr(path, '/') + 1;

	for (; *module; name++, module++)
		if (*name != *module && (*name != '-' || *module != '_'))
			return false;
	return starts_with(name, ".ko");
}

struct image *image_find_module(struct search *search, struct module_tree *tree,
				const struct module_map *module)
{
	struct wanted wanted = { "module", module->path ? module->path : module->name,
				 maps_module_id(search->maps, module), NULL };
	struct candidates all = { 0 };

	if (!tree->listed)
		list_module_trees(search, tree);
	candidate_add_beside(search, &all, intern_format(&search->strings, "%s.ko", module->name));
	vec_each(file, &tree->files.list)
		if (is_file_of(file->path, module->name))
			candidate_add(search, &all, file->origin, "%s", file->path);
	if (module->path)
		candidate_add_rooted(search, &all, "%s", module->path);
	candidate_add_cached(search, &all, &wanted.id, "elf");
	candidate_add_debug(search, &all, &wanted.id);
	return with_debug_file(search, &wanted,
			       first_or_fetched(search, &wanted, &all, FETCH_DEBUGINFO), &all);
}

/* Only this machine's /tmp can have the map of a process that ran on it. */
struct perf_map *perf_map_find(struct search *search, int32_t pid)
{
	const char *name = intern_format(&search->strings, "perf-%d.map", pid);
	struct candidates all = { 0 };
	struct perf_map *map = NULL;
	struct error why;

	candidate_add_beside(search, &all, name);
	candidate_add_rooted(search, &all, "/tmp/%s", name);
	vec_each(candidate, &all.list) {
		if (candidate->origin == ORIGIN_SYSTEM && !search->same_host)
			continue;
		if ((map = perf_map_load(candidate->path, &why))) {
			search_taken(search, "perf map", candidate->path,
				     "it has the process's pid");
			break;
		}
		search_rejected(search, "perf map",
				&(struct candidate){ candidate->path, ORIGIN_SUPPLIED }, &why);
	}
	vec_fini(&all.list);
	return map;
}
