/* Steps over the variable-sized parts of a sample. perf_sample_parse is declared in record.h. */
#ifndef FORMATS_PERF_RECORDS_SAMPLE_H
#define FORMATS_PERF_RECORDS_SAMPLE_H

#include "formats/perf/records/record.h"

/* Steps over the counter values of PERF_SAMPLE_READ. */
int sample_skip_read(struct cursor *c, uint64_t read_format, struct error *err);

#endif
