/*
 * Reads the field encodings that the ETMv3 and ETMv4 packet parsers share. A read past the end of
 * the input gives zeros, and a zero byte ends any field. So a parser needs no bounds checks of its
 * own: cs_parse notices afterwards that it took too many bytes.
 */
#ifndef DECODERS_CORESIGHT_FIELDS_H
#define DECODERS_CORESIGHT_FIELDS_H

#include "decoders/coresight/packet.h"
#include "formats/base/cursor.h"

#define CS_MORE 0x80 /* in a byte of a field whose length varies: another follows */

struct cs_fields {
	const struct cs_unit *unit;
	const struct cs_history *history;
	const uint8_t *bytes;
	size_t size, taken;
};

/* These fill in a zeroed packet, whose kind stays CS_INVALID if the bytes are not one. */
void cs_parse_etm4(struct cs_fields *in, struct cs_packet *packet);
void cs_parse_etm3(struct cs_fields *in, struct cs_packet *packet);

static inline uint8_t cs_take_byte(struct cs_fields *in)
{
	size_t at = in->taken++;

	return at < in->size ? in->bytes[at] : 0;
}

/* A little-endian number of at most 8 bytes. */
static ALWAYS_INLINE uint64_t cs_take_bytes(struct cs_fields *in, unsigned count)
{
	uint64_t value = 0;

	if (likely(count && in->taken + sizeof(value) <= in->size)) {
		value = load_u64(in->bytes + in->taken, HOST_IS_BIG_ENDIAN);
		in->taken += count;
		return value & UINT64_MAX >> (64 - 8 * count);
	}
	for (unsigned i = 0; i < count; i++)
		value |= (uint64_t)cs_take_byte(in) << 8 * i;
	return value;
}

/* `old` with its lowest `width` bits, at most 64, replaced by those of `low`. */
static inline uint64_t cs_replace_low(uint64_t old, uint64_t low, unsigned width)
{
	uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;

	return (old & ~mask) | (low & mask);
}

/*
 * Groups of 7 bits, lowest first, which replace the low bits of `old`. The last of `most` bytes, at
 * most 9, has no need to say that it is the last, and holds 8 bits.
 */
static inline uint64_t cs_take_groups(struct cs_fields *in, unsigned most, uint64_t old)
{
	uint64_t value = 0;
	unsigned width = 0;

	for (unsigned i = 1; i < most; i++) {
		uint8_t byte = cs_take_byte(in);

		value |= (uint64_t)(byte & ~CS_MORE) << width;
		width += 7;
		if (!(byte & CS_MORE))
			return cs_replace_low(old, value, width);
	}
	return cs_replace_low(old, value | (uint64_t)cs_take_byte(in) << width, width + 8);
}

static inline void cs_set_number(struct cs_packet *packet, uint64_t number)
{
	packet->has_number = true;
	packet->number = number;
}

static inline void cs_set_branches(struct cs_packet *packet, unsigned count, uint32_t taken)
{
	packet->branches = count;
	packet->taken = taken;
}

static inline void cs_set_address(struct cs_packet *packet, uint64_t value, bool thumb)
{
	packet->has_address = true;
	packet->address = (struct cs_address){ .value = value, .thumb = thumb };
}

#endif
