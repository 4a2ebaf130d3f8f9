/*
 * What was mapped where, and when: the kernel, its modules, KSYMBOL ranges, and each process's
 * files through fork and exec.
 */
#ifndef ANALYZER_SYMBOLS_MAPS_H
#define ANALYZER_SYMBOLS_MAPS_H

#include "formats/perf/record.h"

struct maps;

/* Borrows `meta`. */
struct maps *maps_new(const struct perf_meta *meta);
void maps_free(struct maps *maps);

/* Takes every record that is not a sample, in time order. */
void maps_feed(struct maps *maps, const struct perf_record *record);

#endif
