/*
 * Reads a system call's first argument from a sample's user registers, if its value could be a file
 * descriptor. That helps to tell which file a lock belongs to.
 */
#ifndef DECODERS_FIRST_ARGUMENT_H
#define DECODERS_FIRST_ARGUMENT_H

#include "formats/perf/records/record.h"

#define NO_DESCRIPTOR (-1)

/* Whether an event's samples have that register. */
/* The register's bit in attr.sample_regs_user, or 0 on an architecture where it is not known. */
uint64_t first_argument_bit(const struct perf_meta *meta);

bool has_first_argument(const struct perf_meta *meta, const struct perf_attr *attr);

/* For a sample of such an event. */
int32_t descriptor_argument(const struct perf_meta *meta, const struct perf_record *record,
			    uint64_t bit);

#endif
