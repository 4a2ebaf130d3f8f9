/*
 * Formats counts, durations and sizes for people to read. Each function returns its text inside a
 * struct, so there is nothing to free. Use it in place: as_count(n).text.
 */
#ifndef FORMATS_OUTPUT_UNITS_H
#define FORMATS_OUTPUT_UNITS_H

#include "formats/base/util.h"

struct figure {
	char text[48];
};

struct figure as_count(uint64_t count);	  /* 12,345 */
struct figure as_duration(uint64_t ns);	  /* 12.3 ms */
struct figure as_timestamp(uint64_t ns);  /* 25.410184830, which --time and --at accept */
struct figure as_bytes(uint64_t bytes);	  /* 1.50 MB */
struct figure as_address(uint64_t value); /* 0xffff88fd3f52a470 */
struct figure as_percent(double share);	  /* 12.3%, of 0.123 */

static inline double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

/* The ending of a regular noun. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
