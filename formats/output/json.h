/*
 * Streams JSON. Every call takes the member's key, or NULL inside an array. A string may hold any
 * bytes: ill-formed ones come out as the text \xNN, and the result is also safe inside an HTML
 * script element.
 */
#ifndef FORMATS_OUTPUT_JSON_H
#define FORMATS_OUTPUT_JSON_H

#include "formats/output/out.h"

#define JSON_SCHEMA_VERSION 1

/* Start one as { .out = out }. The names start with jw because the tests also link libjansson. */
struct jw {
	struct out *out;
	unsigned depth;
	uint64_t arrays; /* a bit for each open level */
	bool has_members;
};

/* Opens the top object, with "schema" and "command". Close it with jw_end. */
void jw_document(struct jw *json, struct out *out, const char *command);

void jw_object(struct jw *json, const char *key);
void jw_array(struct jw *json, const char *key);
void jw_end(struct jw *json);

void jw_null(struct jw *json, const char *key);
void jw_bool(struct jw *json, const char *key, bool value);
void jw_uint(struct jw *json, const char *key, uint64_t value);
void jw_int(struct jw *json, const char *key, int64_t value);
void jw_address(struct jw *json, const char *key, uint64_t value);

/* Null for NULL. */
void jw_string(struct jw *json, const char *key, const char *text);

/* Null unless it is finite. */
void jw_real(struct jw *json, const char *key, double value);

/* A pid, tid or CPU: null when it is negative. */
void jw_id(struct jw *json, const char *key, int64_t id);

#endif
