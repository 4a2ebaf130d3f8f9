/* Finds the structure that each named lock is in, so that the locks of one file go together. */
#ifndef ANALYZER_NAMING_OBJECTS_H
#define ANALYZER_NAMING_OBJECTS_H

#include "analyzer/model/profile.h"
#include "analyzer/symbols/symbolizer.h"

/* After naming_classify. Addresses take the kernel's types; without a symbolizer there are none. */
void naming_find_objects(struct profile *profile, struct symbolizer *symbolizer);

#endif
