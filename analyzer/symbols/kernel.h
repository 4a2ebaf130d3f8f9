/*
 * Chooses the files that describe the capture's kernel, such as kallsyms, vmlinux and BTF, from all
 * the candidates. A zeroed struct kernel has none.
 */
#ifndef ANALYZER_SYMBOLS_KERNEL_H
#define ANALYZER_SYMBOLS_KERNEL_H

#include <pthread.h>

#include "analyzer/symbols/image.h"
#include "analyzer/symbols/kernel_table.h"
#include "formats/symbols/btf.h"

struct kernel {
	struct kernel_table *listed; /* from kallsyms or System.map; or NULL */
	const char *listed_path;
	struct kernel_table *linked; /* from the vmlinux; or NULL */
	struct image *vmlinux;
	struct elf_file *kcore; /* the code as it ran */
	struct btf *btf;
	bool btf_sought;

	/* What has been read, or is being read, but is not yet judged. Each owns its path. */
	struct {
		char *path;
		struct symtab symtab;
	} inherited;
	struct btf_preload {
		char *path;
		pthread_t thread;
		bool running;
		struct btf *btf;
	} preload;
};

/* Fails only over a file that the user named. */
int kernel_choose(struct kernel *kernel, struct search *search, struct error *err);
void kernel_fini(struct kernel *kernel);

/* Before choosing: takes the files that another has read, which can then only be freed. */
void kernel_inherit(struct kernel *kernel, struct kernel *other);

/* The vmlinux's table, which has sizes and always has data; or else the other; or NULL. */
static inline const struct kernel_table *kernel_best_table(const struct kernel *kernel)
{
	return kernel->linked ? kernel->linked : kernel->listed;
}

/* Starts unpacking the BTF that is likely to be wanted, while the kallsyms is read. */
void kernel_preload_btf(struct kernel *kernel, struct search *search);

/* Waits for that to end. */
void kernel_join_btf(struct kernel *kernel);

/* Looks for the BTF, once. Fails only over --btf. */
int kernel_find_btf(struct kernel *kernel, struct search *search, struct error *err);

struct type kernel_struct(struct kernel *kernel, struct search *search, const char *name);

/* The path to the lock in a static object, or NULL. The caller frees it. */
char *kernel_member_at(struct kernel *kernel, struct search *search,
		       const struct kernel_symbol *object);

#endif
