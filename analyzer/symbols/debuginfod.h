/*
 * Fetches files by build id from the debuginfod servers in DEBUGINFOD_URLS. This is the only code
 * in plockan that can reach the network. libdebuginfod is loaded only when a client is made.
 */
#ifndef ANALYZER_SYMBOLS_DEBUGINFOD_H
#define ANALYZER_SYMBOLS_DEBUGINFOD_H

#include "formats/base/error.h"
#include "formats/perf/records/meta.h"

struct debuginfod;

struct debuginfod *debuginfod_new(struct error *err);
void debuginfod_free(struct debuginfod *client);

/* The path of the file in libdebuginfod's cache, which the caller frees; or NULL. */
char *debuginfod_fetch(struct debuginfod *client, const struct build_id *id, bool debuginfo,
		       struct error *err);

#endif
