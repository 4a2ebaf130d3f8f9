/*
 * Converts between a capture's timestamps and times of day, if the capture has CLOCK_DATA (perf
 * record -k). Times of day are always in UTC, because a capture does not record its time zone.
 */
#ifndef ANALYZER_MODEL_WALL_CLOCK_H
#define ANALYZER_MODEL_WALL_CLOCK_H

#include "formats/output/units.h"
#include "formats/perf/records/meta.h"

/* 2026-03-14T09:26:53.589793238Z, or empty if the capture does not say. */
struct figure as_wall_time(const struct perf_meta *meta, uint64_t time_ns);

/* Takes that form, with up to nine decimals, to ns since 1970. */
bool parse_wall_time(const char *text, uint64_t *wall_ns);

/* False if the capture has no wall clock, or its own clock had not started then. */
bool time_of_wall_time(const struct perf_meta *meta, uint64_t wall_ns, uint64_t *time_ns);

#endif
