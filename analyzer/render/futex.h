/*
 * Prints the notes on futex waits under a report's table. They cover the waits that were left out
 * as idle, and those whose role is unknown.
 */
#ifndef ANALYZER_RENDER_FUTEX_H
#define ANALYZER_RENDER_FUTEX_H

#include "analyzer/model/profile.h"
#include "formats/output/out.h"

/* Starts with an empty line, and writes nothing if there are no such waits. */
void futex_notes_to_text(const struct profile *profile, struct out *out);

#endif
