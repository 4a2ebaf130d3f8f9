/*
 * Parses numbers and durations that users type. Each parser fails unless the whole text is valid,
 * and also if the value would overflow.
 */
#ifndef FORMATS_BASE_NUMBERS_H
#define FORMATS_BASE_NUMBERS_H

#include "formats/base/util.h"

/* Base 10, or 16 with or without 0x. */
bool parse_unsigned(const char *text, int base, uint64_t *value);

/* Seconds with up to nine decimals, as perf prints timestamps. */
bool parse_seconds(const char *text, uint64_t *ns);

/* A decimal number and ns, us, ms or s. With no unit it is nanoseconds. */
bool parse_duration(const char *text, uint64_t *ns);

#endif
