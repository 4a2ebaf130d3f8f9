/* Decodes the body of any record into a list of named values, for `plockan dump`. */
#ifndef ANALYZER_RENDER_RECORD_FIELDS_H
#define ANALYZER_RENDER_RECORD_FIELDS_H

#include "formats/base/pool.h"
#include "formats/output/value.h"
#include "formats/perf/records/record.h"

struct record_field {
	const char *name;
	struct value value;
};

/* Zeroed is empty. */
struct record_fields {
	VEC(struct record_field) list;
	size_t first_of_payload; /* those from here on are a tracepoint's own */
	struct pool texts;
	unsigned records; /* so far */
};

void record_fields_fini(struct record_fields *fields);

/* Replaces the list with that of a record. It lasts until the next call. */
void record_fields_of(struct record_fields *fields, const struct perf_meta *meta,
		      const struct perf_record *record);

/* The words of a sample's call chain, or of a deferred one; empty for other records. */
struct cursor record_chain(const struct perf_meta *meta, const struct perf_record *record);

/* Hex digits, which last as long as the list. */
const char *record_fields_hex(struct record_fields *fields, const uint8_t *bytes, size_t size);

/* The name of a record type without PERF_RECORD_, or UNKNOWN_ and its number. */
struct figure record_type_label(uint32_t type);

#endif
