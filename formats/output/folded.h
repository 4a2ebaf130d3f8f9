/*
 * Writes frame names for folded stacks, the input of flamegraph.pl. Each line of that format is the
 * frames joined by semicolons, then a space and a number.
 */
#ifndef FORMATS_OUTPUT_FOLDED_H
#define FORMATS_OUTPUT_FOLDED_H

#include "formats/output/out.h"

/* Writes a name so that it stays one frame: escaped, with _ for a space and : for a semicolon. */
void folded_frame(struct out *out, const char *name);

#endif
