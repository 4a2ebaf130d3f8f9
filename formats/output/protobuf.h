/* Builds a protocol buffer message in memory. A zeroed message is empty. */
#ifndef FORMATS_OUTPUT_PROTOBUF_H
#define FORMATS_OUTPUT_PROTOBUF_H

#include "formats/base/vec.h"

struct message {
	VEC(uint8_t) bytes;
};

void message_fini(struct message *message);

/* Any integer or boolean field. A repeated one takes a call for each value. */
void message_number(struct message *message, unsigned field, uint64_t value);
void message_bytes(struct message *message, unsigned field, const void *bytes, size_t size);

/* Adds `inner` as a field, and leaves it empty for the next. */
void message_nest(struct message *message, unsigned field, struct message *inner);

#endif
