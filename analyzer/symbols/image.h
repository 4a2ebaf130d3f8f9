/*
 * Finds the ELF file of a program, library or kernel module that the capture mapped, and checks
 * that it is the right file. Its symbols and DWARF are read only when they are first needed.
 */
#ifndef ANALYZER_SYMBOLS_IMAGE_H
#define ANALYZER_SYMBOLS_IMAGE_H

#include "analyzer/symbols/search.h"
#include "formats/symbols/cfi.h"
#include "formats/symbols/debuginfo.h"
#include "formats/symbols/perf_map.h"

struct image {
	struct elf_file *file;
	struct elf_file *debug_file; /* a separate one, or NULL */

	/* Private. */
	bool symbols_read, dwarf_read;
	struct symtab symtab;
	struct debuginfo *debuginfo;
	struct cfi *cfi;
};

/* Takes over the file. */
struct image *image_new(struct elf_file *file);
void image_free(struct image *image);

/* The function or object that holds an address of the file, or NULL. */
const struct symbol *image_symbol(struct image *image, uint64_t address);

/* NULL if there is no DWARF. */
struct debuginfo *image_debuginfo(struct image *image);
struct cfi *image_cfi(struct image *image);

#define NO_FILE_FITS "no file that fits was found (see --symfs)"

/* These record what they tried, and return NULL if nothing fits. */
struct image *image_find_user(struct search *search, const struct mapped_file *file);
struct perf_map *perf_map_find(struct search *search, int32_t pid);

/* `tree` caches the modules installed for the capture's kernel. Zeroed is not yet listed. */
struct module_tree {
	bool listed;
	struct candidates files;
};
struct image *image_find_module(struct search *search, struct module_tree *tree,
				const struct module_map *module);

#endif
