/*
 * Answers the symbolizer's questions (see answers.h) from kallsyms, ELF files and the like. Each
 * file is opened when a question first needs it.
 */
#ifndef ANALYZER_SYMBOLS_SOURCES_H
#define ANALYZER_SYMBOLS_SOURCES_H

#include "analyzer/symbols/answers.h"
#include "analyzer/symbols/kernel.h"
#include "formats/symbols/descriptor_list.h"

struct image_slot {
	uint64_t key;
	struct image *image; /* NULL if none was found */
};

struct perf_map_slot {
	int32_t key;	      /* pid */
	struct perf_map *map; /* NULL if none was found */
};

struct sources {
	struct search search;
	struct kernel kernel;
	struct module_tree module_tree;
	TABLE(struct image_slot) modules; /* by start */
	TABLE(struct image_slot) users;	  /* by the file's number in the maps */
	TABLE(struct perf_map_slot) perf_maps;
	struct descriptor_list descriptors;
	bool has_sought_descriptors;
};

void sources_fini(struct sources *sources);

/* NULL if no file fits. */
struct image *sources_module(struct sources *sources, const struct module_map *module);
struct image *sources_user(struct sources *sources, uint32_t file);

/* These write the facts of an answer, and return their number. */
size_t sources_answer_kernel(struct sources *sources, const struct question *question,
			     const char *subject, struct fact facts[FACTS_MAX]);
size_t sources_answer_user(struct sources *sources, const struct question *question,
			   struct image *image, struct fact facts[FACTS_MAX]);
size_t sources_answer_generated(struct sources *sources, int32_t pid, uint64_t address,
				struct fact *fact);

/* The kernel's code from an address on; empty if it is unknown. */
struct cursor sources_kernel_code(const struct sources *sources, uint64_t address);

/* Answers ASK_DESCRIPTOR. A descriptor that was reused more than FACTS_MAX times is unknown. */
size_t sources_answer_descriptor(struct sources *sources, uint64_t key, struct fact *facts);

#endif
