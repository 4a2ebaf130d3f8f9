/* Patterns for names, in which * stands for any run of characters and the rest for themselves. */
#ifndef ANALYZER_MODEL_GLOB_H
#define ANALYZER_MODEL_GLOB_H

#include "formats/base/util.h"

/* Whether the whole of the `length` bytes at `name` fit the pattern. */
bool glob_matches(const char *pattern, const char *name, size_t length);

#endif
