#include "decoders/coresight/skim.h"

#include "decoders/coresight/fields.h"
#include "formats/base/cursor.h"

/*
 * State n, up to PAYLOAD_MAX, has n bytes of a packet still to come, so a header is read in state
 * 0. A state is kept multiplied by STATE_BITS, as the shift that finds its transition.
 */
enum {
	PAYLOAD_MAX = 8,
	IN_SHORT_ADDRESS = PAYLOAD_MAX + 1,
	STATE_BITS = 6,
	STATE_MASK = (1 << STATE_BITS) - 1,
};

enum {
	TIMESTAMP_HEADER = 0x02,
	UNROLLED = 8,
	MARGIN = UNROLLED + PAYLOAD_MAX, /* so that a packet that is begun is whole */
	STRIDE = 1 << 20, /* few enough bytes that neither half of a count overflows */
	BRANCH_SHIFT = 32,
};

#define MORE_BITS UINT64_C(0x8080808080808080)

/* The state that follows a header, or -1 if its packet must be parsed. */
static int state_after(const struct cs_packet *packet)
{
	switch (packet->kind) {
	case CS_EXCEPTION: /* of the same shape; on ETE, where it is not, zeros make a reset */
	case CS_ADDRESS_SHORT:
	case CS_SOURCE_SHORT:
		return IN_SHORT_ADDRESS;
	case CS_ADDRESS_32:
	case CS_ADDRESS_64:
	case CS_SOURCE_32:
	case CS_SOURCE_64:
	case CS_CYCLES_2:
		return (int)packet->size - 1;
	default:
		return packet->size == 1 && !packet->is_gap ? 0 : -1;
	}
}

static uint64_t transition(unsigned from, unsigned to)
{
	return (uint64_t)(to * STATE_BITS) << from * STATE_BITS;
}

/* The tables are learnt from the parser, so that the two cannot disagree. */
void cs_skimmer_init(struct cs_skimmer *skimmer, const struct cs_unit *unit)
{
	const struct cs_history history = { 0 };

	for (unsigned byte = 0; byte < 256; byte++) {
		uint8_t bytes[CS_PACKET_MAX] = { byte };
		uint64_t transitions = transition(IN_SHORT_ADDRESS, byte & CS_MORE ? 1 : 0);
		struct cs_packet packet;
		int next = -1;

		if (cs_parse(unit, &history, bytes, sizeof(bytes), &packet) == CS_PARSED)
			next = state_after(&packet);
		for (unsigned left = 1; left <= PAYLOAD_MAX; left++)
			transitions |= transition(left, left - 1);
		skimmer->transitions[byte] = transitions | transition(0, MAX(next, 0));
		skimmer->counts[byte] =
			next < 0 ? -1 : (int64_t)packet.branches << BRANCH_SHIFT | 1;
	}
}

/* Joins the 7-bit groups of eight bytes. */
static uint64_t join_groups(uint64_t word)
{
	word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
	word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
	return (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* Timestamps replace each other's low bytes, so they are merged as they are and joined once. */
struct stamps {
	uint64_t bytes, mask;
	uint64_t before; /* the timestamp before them, but for a ninth byte */
	uint64_t counts; /* at the last */
};

/* Returns the size of the payload. */
static ALWAYS_INLINE unsigned skim_timestamp(const uint8_t *payload, struct stamps *stamps)
{
	uint64_t word = load_u64(payload, HOST_IS_BIG_ENDIAN), ends = ~word & MORE_BITS;
	uint64_t mask = ends ^ (ends - 1);

	stamps->bytes ^= (stamps->bytes ^ word) & mask;
	stamps->mask |= mask;
	if (ends)
		return (unsigned)__builtin_ctzll(ends) / 8 + 1;
	stamps->before = (uint64_t)payload[8] << 56;
	return 9;
}

static ALWAYS_INLINE uint64_t newest_timestamp(const struct stamps *stamps)
{
	return (stamps->before & ~join_groups(stamps->mask)) | join_groups(stamps->bytes);
}

/* Takes a byte, unless it is a header that the tables do not cover. */
static ALWAYS_INLINE bool step(const struct cs_skimmer *skimmer, uint8_t byte, uint64_t *state,
			       uint64_t *counts)
{
	static const int64_t if_header[STATE_MASK + 1] = { -1 };
	int64_t count = skimmer->counts[byte] & if_header[*state & STATE_MASK];

	if (unlikely(count < 0))
		return false;
	*counts += count;
	*state = skimmer->transitions[byte] >> (*state & STATE_MASK);
	return true;
}

/* Stops at a header: one that the tables do not cover, or one that is close to `limit`. */
static ALWAYS_INLINE const uint8_t *skim_plain(const struct cs_skimmer *skimmer, const uint8_t *at,
					       const uint8_t *limit, uint64_t *counts)
{
	uint64_t state = 0;

	for (; at < limit; at += UNROLLED) {
#pragma GCC unroll 8
		for (size_t i = 0; i < UNROLLED; i++)
			if (!step(skimmer, at[i], &state, counts))
				return at + i;
	}
	while (state & STATE_MASK)
		step(skimmer, *at++, &state, counts);
	return at;
}

size_t cs_skim(const struct cs_skimmer *skimmer, const uint8_t *bytes, size_t size,
	       struct cs_tally *tally, uint64_t *timestamp, struct cs_stamp *first)
{
	const uint8_t *at = bytes, *limit = bytes + MIN(elapsed(MARGIN, size), STRIDE);
	struct stamps stamps = { .before = timestamp ? *timestamp : 0 };
	uint64_t counts = 0;

	while ((at = skim_plain(skimmer, at, limit, &counts)) < limit && *at == TIMESTAMP_HEADER &&
	       timestamp) {
		at += 1 + skim_timestamp(at + 1, &stamps);
		stamps.counts = ++counts;
		if (!first->timestamp)
			*first = (struct cs_stamp){ newest_timestamp(&stamps),
						    tally->branches + (counts >> BRANCH_SHIFT) };
	}
	if (timestamp && stamps.mask) {
		*timestamp = newest_timestamp(&stamps);
		tally->stamped_branches = tally->branches + (stamps.counts >> BRANCH_SHIFT);
	}
	tally->bytes += at - bytes;
	tally->packets += (uint32_t)counts;
	tally->branches += counts >> BRANCH_SHIFT;
	return at - bytes;
}
