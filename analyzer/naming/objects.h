/*
 * Finds the kernel structure that contains each named lock, such as an inode. Locks that belong to
 * one file can then be shown together.
 */
#ifndef ANALYZER_NAMING_OBJECTS_H
#define ANALYZER_NAMING_OBJECTS_H

#include "analyzer/model/profile.h"
#include "analyzer/symbols/symbolizer.h"

/* After naming_classify. Addresses take the kernel's types; without a symbolizer there are none. */
void naming_find_objects(struct profile *profile, struct symbolizer *symbolizer);

#endif
