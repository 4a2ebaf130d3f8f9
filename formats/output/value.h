/*
 * The value in one cell of a table. It carries its kind, such as a duration or an address, so that
 * each output format can show it in its own way.
 */
#ifndef FORMATS_OUTPUT_VALUE_H
#define FORMATS_OUTPUT_VALUE_H

#include "formats/output/json.h"
#include "formats/output/units.h"

struct value {
	enum value_kind {
		VALUE_NULL,
		VALUE_TEXT,
		VALUE_BOOL,
		VALUE_INT,
		VALUE_REAL,
		VALUE_SHARE,
		VALUE_COUNT,
		VALUE_BYTES,
		VALUE_DURATION,
		VALUE_TIMESTAMP,
		VALUE_ADDRESS,
	} kind;
	enum style style; /* on a terminal */
	union {
		const char *text; /* borrowed */
		uint64_t number;
		int64_t integer;
		double real;
	};
};

#define value_null() ((struct value){ .kind = VALUE_NULL })
#define value_bool(truth) ((struct value){ .kind = VALUE_BOOL, .number = (truth) })
#define value_int(n) ((struct value){ .kind = VALUE_INT, .integer = (n) })
#define value_real(x) ((struct value){ .kind = VALUE_REAL, .real = (x) })
#define value_share(x) ((struct value){ .kind = VALUE_SHARE, .real = (x) })
#define value_count(n) ((struct value){ .kind = VALUE_COUNT, .number = (n) })
#define value_bytes(n) ((struct value){ .kind = VALUE_BYTES, .number = (n) })
#define value_duration(ns) ((struct value){ .kind = VALUE_DURATION, .number = (ns) })
#define value_timestamp(ns) ((struct value){ .kind = VALUE_TIMESTAMP, .number = (ns) })
#define value_address(n) ((struct value){ .kind = VALUE_ADDRESS, .number = (n) })

static inline struct value value_text(const char *text)
{
	return (struct value){ .kind = text ? VALUE_TEXT : VALUE_NULL, .text = text };
}

/* A pid, tid or CPU, which is unknown when it is negative. */
static inline struct value value_id(int64_t id)
{
	return id < 0 ? value_null() : value_int(id);
}

static inline struct value value_styled(struct value value, enum style style)
{
	value.style = style;
	return value;
}

/* Rounded, with its unit, and escaped; "-" when it is unknown. For free(). */
char *value_for_people(const struct value *value);

void value_to_json(struct jw *json, const char *key, const struct value *value);

/* Exact. Text is quoted as needed, and cannot start a spreadsheet formula. */
void value_to_csv(struct out *out, const struct value *value);

#endif
