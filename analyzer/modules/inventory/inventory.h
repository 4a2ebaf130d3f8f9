/*
 * Collects what only a capture's records can tell, and its header does not: the build IDs of mapped
 * files, and the kind and size of any hardware trace.
 */
#ifndef ANALYZER_MODULES_INVENTORY_INVENTORY_H
#define ANALYZER_MODULES_INVENTORY_INVENTORY_H

#include "analyzer/engine/pass.h"
#include "decoders/coresight/trace.h"

struct identified_file {
	struct {
		const char *path, *build_id; /* the second in hex; both belong to the pass */
	} key;
};

struct inventory {
	struct pass *pass;
	TABLE(struct identified_file) files;
	struct cs_trace trace; /* for its kind and size only */
};

/* Its state is a struct inventory. */
extern const struct module inventory_module;

#endif
