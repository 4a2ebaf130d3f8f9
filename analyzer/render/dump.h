/* Prints a capture's records one by one, decoded, as text or JSON, for `plockan dump`. */
#ifndef ANALYZER_RENDER_DUMP_H
#define ANALYZER_RENDER_DUMP_H

#include "analyzer/engine/pass.h"
#include "formats/output/out.h"

struct dump_options {
	bool json;
	bool hex;   /* each record's bytes too */
	bool names; /* of frames; the pass has read the capture once, and loaded symbols */
};

struct dump;

/* Borrows the pass and the output. */
struct dump *dump_new(struct pass *pass, struct dump_options options, const char *filters,
		      struct out *out);

/* Closes the document, and frees the dump. */
void dump_end(struct dump *dump);

/* `comm` may be NULL. */
void dump_record(struct dump *dump, const struct perf_record *record, const char *comm);

#endif
