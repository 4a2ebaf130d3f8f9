#include "formats/output/protobuf.h"

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

void message_fini(struct message *message)
{
	vec_fini(&message->bytes);
}

static void add_varint(struct message *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		vec_push(&message->bytes, (value & 0x7f) | 0x80);
	vec_push(&message->bytes, value);
}

void message_number(struct message *message, unsigned field, uint64_t value)
{
	add_varint(message, field << 3 | WIRE_VARINT);
	add_varint(message, value);
}

void message_bytes(struct message *message, unsigned field, const void *bytes, size_t size)
{
	add_varint(message, field << 3 | WIRE_BYTES);
	add_varint(message, size);
	vec_reserve(&message->bytes, message->bytes.count + size);
	if (size)
		memcpy(message->bytes.items + message->bytes.count, bytes, size);
	message->bytes.count += size;
}

void message_nest(struct message *message, unsigned field, struct message *inner)
{
	message_bytes(message, field, inner->bytes.items, inner->bytes.count);
	inner->bytes.count = 0;
}
