/* The kernel's types, from its BTF where it has that, since DWARF is slow to search. */
#include "analyzer/symbols/kernel.h"

#define BTF_NAME "vmlinux.btf"

/* An object is at most this much shorter than the distance to the next symbol. */
#define ALIGNMENT_MAX 128

/* BTF leaves out variables that are not per-CPU. These have had their types for many years. */
static const struct {
	const char *variable, *type;
} known_variables[] = {
	{ "cgrp_dfl_root", "cgroup_root" },
	{ "contig_page_data", "pglist_data" },
	{ "def_root_domain", "root_domain" },
	{ "global_wb_domain", "wb_domain" },
	{ "init_files", "files_struct" },
	{ "init_fs", "fs_struct" },
	{ "init_ipc_ns", "ipc_namespace" },
	{ "init_mm", "mm_struct" },
	{ "init_net", "net" },
	{ "init_pid_ns", "pid_namespace" },
	{ "init_sighand", "sighand_struct" },
	{ "init_signals", "signal_struct" },
	{ "init_task", "task_struct" },
	{ "init_user_ns", "user_namespace" },
	{ "root_task_group", "task_group" },
	{ "root_user", "user_struct" },
	{ "tcp_hashinfo", "inet_hashinfo" },
	{ "vm_committed_as", "percpu_counter" },
};

static void *preload(void *argument)
{
	struct btf_preload *job = argument;
	struct error ignored; /* try_btf reads it again, and finds out */

	job->btf = btf_load(job->path, &ignored);
	return NULL;
}

static void add_btf_candidates(struct search *search, struct candidates *all)
{
	candidate_add_beside(search, all, BTF_NAME);
	if (search_is_running_kernel(search))
		candidate_add(search, all, ORIGIN_BUILD_ID, "/sys/kernel/btf/vmlinux");
}

void kernel_preload_btf(struct kernel *kernel, struct search *search)
{
	const struct symbol_options *options = search->options;
	struct btf_preload *job = &kernel->preload;
	struct candidates all = { 0 };

	if (options->spare_thread && !options->btf && !options->vmlinux && !job->path)
		add_btf_candidates(search, &all);
	if (all.list.count) {
		job->path = xstrdup(all.list.items[0].path);
		job->running = !pthread_create(&job->thread, NULL, preload, job);
	}
	vec_fini(&all.list);
}

void kernel_join_btf(struct kernel *kernel)
{
	if (kernel->preload.running)
		pthread_join(kernel->preload.thread, NULL);
	kernel->preload.running = false;
}

static struct btf *load_btf(struct kernel *kernel, const char *path, struct error *err)
{
	struct btf_preload *job = &kernel->preload;
	struct btf *btf = NULL;

	if (job->path && !strcmp(job->path, path)) {
		kernel_join_btf(kernel);
		btf = job->btf;
		job->btf = NULL;
	}
	return btf ? btf : btf_load(path, err);
}

/* Returns how it was checked, or NULL. Two builds' BTF hardly ever have the same size. */
static const char *check_btf(const struct kernel *kernel, const struct btf *btf,
			     const struct candidate *candidate, struct error *err)
{
	const struct kernel_table *table = kernel_best_table(kernel);
	uint64_t start, stop;

	if (table && kernel_table_address_of(table, "__start_BTF", &start) &&
	    kernel_table_address_of(table, "__stop_BTF", &stop)) {
		if (stop - start == btf_size(btf))
			return "it has the size that the kernel's symbols give";
		error_format(err, 0,
			     "%s: it is another kernel's: it has %zu bytes, and this kernel's BTF "
			     "has %" PRIu64,
			     candidate->path, btf_size(btf), stop - start);
		return NULL;
	}
	if (candidate->origin == ORIGIN_NAMED)
		return "unchecked, as the kernel's symbols have no __start_BTF";
	if (candidate->origin == ORIGIN_BUILD_ID)
		return "the capture is of the running kernel";
	error_format(err, 0,
		     "%s: the kernel's symbols have no __start_BTF to check it by (--btf takes it "
		     "unchecked)",
		     candidate->path);
	return NULL;
}

static int try_btf(struct kernel *kernel, struct search *search, const struct candidate *candidate,
		   struct error *err)
{
	struct btf *btf = load_btf(kernel, candidate->path, err);
	const char *check = btf ? check_btf(kernel, btf, candidate, err) : NULL;

	if (!check) {
		btf_free(btf);
		return search_rejected(search, "btf", candidate, err);
	}
	kernel->btf = btf;
	search_taken(search, "btf", candidate->path, "%s", check);
	return 0;
}

static void take_vmlinux_btf(struct kernel *kernel, struct search *search)
{
	const struct elf_file *file = kernel->vmlinux->file;
	struct cursor section = elf_file_section(file, ".BTF");
	struct error ignored;

	kernel->btf = section.left ? btf_parse(section.at, section.left, &ignored) : NULL;
	if (kernel->btf)
		search_taken(search, "btf", file->path, "it is part of the vmlinux");
}

int kernel_find_btf(struct kernel *kernel, struct search *search, struct error *err)
{
	struct candidates all = { 0 };
	int failed = 0;

	if (kernel->btf_sought)
		return 0;
	kernel->btf_sought = true;
	if (search->options->btf) {
		candidate_add(search, &all, ORIGIN_NAMED, "%s", search->options->btf);
	} else if (kernel_best_table(kernel)) {
		if (kernel->vmlinux)
			take_vmlinux_btf(kernel, search);
		add_btf_candidates(search, &all);
	}
	for (size_t i = 0; i < all.list.count && !kernel->btf && !failed; i++)
		failed = try_btf(kernel, search, &all.list.items[i], err);
	vec_fini(&all.list);
	return failed;
}

static struct btf *btf_of(struct kernel *kernel, struct search *search)
{
	struct error ignored; /* --btf was tried when the kernel was loaded */

	(void)kernel_find_btf(kernel, search, &ignored);
	return kernel->btf;
}

static struct debuginfo *dwarf_of(struct kernel *kernel)
{
	return kernel->vmlinux ? image_debuginfo(kernel->vmlinux) : NULL;
}

struct type kernel_struct(struct kernel *kernel, struct search *search, const char *name)
{
	if (btf_of(kernel, search))
		return btf_struct(kernel->btf, name);
	return dwarf_of(kernel) ? debuginfo_struct(dwarf_of(kernel), name) : (struct type){ 0 };
}

/* Otherwise `struct rcu_state rcu_state` is the pattern. The size has to bear it out. */
static struct type type_by_name(struct btf *btf, const struct kernel_symbol *object)
{
	const char *name = object->name;
	uint64_t slack = ALIGNMENT_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(known_variables); i++)
		if (!strcmp(object->name, known_variables[i].variable)) {
			name = known_variables[i].type;
			slack = object->size;
		}

	struct type type = btf_struct(btf, name);
	uint64_t size = type_size(type);

	return size <= object->size && object->size - size < slack ? type : (struct type){ 0 };
}

static struct type type_of_object(struct kernel *kernel, struct search *search,
				  const struct kernel_symbol *object)
{
	struct btf *btf = btf_of(kernel, search);
	struct type type = btf ? btf_variable(btf, object->name) : (struct type){ 0 };
	uint64_t address;

	/* Two static variables can have one name, and BTF may describe the other. */
	if (type.handle &&
	    kernel_table_address_of(kernel_best_table(kernel), object->name, &address))
		return type;
	if (dwarf_of(kernel))
		return debuginfo_variable(dwarf_of(kernel), object->start);
	return btf ? type_by_name(btf, object) : (struct type){ 0 };
}

char *kernel_member_at(struct kernel *kernel, struct search *search,
		       const struct kernel_symbol *object)
{
	struct type_path path;

	/* An object of one word is the lock, and not worth a search. */
	if (object->module || (!object->offset && object->size <= sizeof(uint64_t)))
		return NULL;
	return type_find(type_of_object(kernel, search, object), object->offset, GOAL_LOCK, &path)
		       ? type_path_text(&path)
		       : NULL;
}
