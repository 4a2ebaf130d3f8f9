/*
 * Reads and writes the symbols of a pack, the self-contained file that `plockan pack` makes. They
 * are stored in a zstd skippable frame in front of the compressed capture. plockan-pack(1) gives
 * the format.
 */
#ifndef ANALYZER_SYMBOLS_PACK_H
#define ANALYZER_SYMBOLS_PACK_H

#include "analyzer/symbols/answers.h"
#include "analyzer/symbols/symbolizer.h"
#include "formats/output/out.h"

#define PACK_VERSION 2

/* A user file, whole. */
struct packed_file {
	uint32_t subject;
	struct cursor bytes;
};

/* What a pack has besides answers. Its strings are among theirs. Zeroed is empty. */
struct pack {
	uint32_t version; /* of a pack that was read */
	bool has_kernel;
	VEC(struct symbol_source) sources;
	VEC(const char *) warnings;
	VEC(struct packed_file) files;
	char *body; /* of a pack that was read: what the files point into */
};

void pack_fini(struct pack *pack);

/* Takes the frame's payload, and adds to both. After a failure, neither is to be used. */
int pack_read(struct pack *pack, struct answers *answers, const void *payload, size_t size,
	      struct error *err);

/* Writes the whole frame. Unknown answers are left out. */
int pack_write(const struct pack *pack, const struct answers *answers, struct out *out,
	       struct error *err);

#endif
