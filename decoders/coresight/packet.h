/*
 * Parses one packet of instruction trace, in ETMv3, PTM, ETMv4 or ETE. A packet omits what earlier
 * packets have said, such as the high bits of an address. struct cs_history remembers those values.
 */
#ifndef DECODERS_CORESIGHT_PACKET_H
#define DECODERS_CORESIGHT_PACKET_H

#include "decoders/coresight/unit.h"

/* No packet but an A-sync, which may start with any number of zeros, is longer. */
#define CS_PACKET_MAX 32

enum cs_kind {
	CS_INVALID,
	CS_ASYNC,
	CS_TIMESTAMP,
	CS_IGNORE,
	CS_EXCEPTION,
	CS_EXCEPTION_RETURN,
	CS_CONTEXT,

	/* ETMv4 and ETE */
	CS_TRACE_INFO,
	CS_TRACE_ON,
	CS_DISCARD,
	CS_OVERFLOW,
	CS_PE_RESET,
	CS_INSTRUMENTATION,
	CS_TRANSACTION_START,
	CS_TRANSACTION_COMMIT,
	CS_TRANSACTION_FAIL,
	CS_CYCLES_1,
	CS_CYCLES_2,
	CS_CYCLES_3,
	CS_COMMIT,
	CS_CANCEL_1,
	CS_CANCEL_2,
	CS_CANCEL_3,
	CS_MISPREDICT,
	CS_EVENT,
	CS_TIMESTAMP_MARKER,
	CS_ADDRESS_CONTEXT_32,
	CS_ADDRESS_CONTEXT_64,
	CS_ADDRESS_MATCH,
	CS_ADDRESS_SHORT,
	CS_ADDRESS_32,
	CS_ADDRESS_64,
	CS_Q,
	CS_SOURCE_MATCH,
	CS_SOURCE_SHORT,
	CS_SOURCE_32,
	CS_SOURCE_64,
	CS_ATOM_1,
	CS_ATOM_2,
	CS_ATOM_3,
	CS_ATOM_4,
	CS_ATOM_5,
	CS_ATOM_6,

	/* ETMv3 and PTM */
	CS_ISYNC,
	CS_ISYNC_CYCLES,
	CS_ATOM,
	CS_BRANCH,
	CS_WAYPOINT,
	CS_CYCLES,
	CS_VMID,
	CS_TRIGGER,

	CS_KIND_COUNT
};

const char *cs_kind_name(enum cs_kind kind);

#define CS_LEVELS 4
#define CS_LEVEL_UNKNOWN CS_LEVELS

/* The state of the CPU. In a packet, an absent ID has kept its value. */
struct cs_context {
	uint32_t context_id, vmid;
	bool has_context_id, has_vmid;
	uint8_t level; /* the exception level, or CS_LEVEL_UNKNOWN */
	uint8_t info;  /* ETMv4: the packet's first byte of context, with the security state */
	bool is_64_bit;
};

struct cs_address {
	uint64_t value;
	bool thumb;
};

struct cs_packet {
	enum cs_kind kind;
	const uint8_t *bytes;
	uint32_t size;

	uint8_t branches; /* that it reports */
	uint32_t taken;	  /* bit i: the i-th of them, oldest first, was taken */

	bool has_address, has_context, has_number;
	bool is_gap;		   /* the unit was not tracing for a while before it */
	bool is_loss;		   /* the unit dropped trace before it */
	bool cancels;		   /* ETMv3: an exception undid the last instruction */
	struct cs_address address; /* whole, with the bits that the packet left out */
	struct cs_context context;
	uint64_t number; /* a whole timestamp, an exception's type, or a count */
};

/* What packets leave out, because earlier ones have said it. Zeroed is the state at a sync. */
struct cs_history {
	struct cs_address addresses[3]; /* newest first */
	uint64_t timestamp;
	bool is_64_bit;
};

static inline void cs_history_add(struct cs_history *history, const struct cs_packet *packet)
{
	if (packet->kind == CS_TRACE_INFO)
		*history = (struct cs_history){ .is_64_bit = history->is_64_bit };
	if (packet->kind == CS_TIMESTAMP)
		history->timestamp = packet->number;
	if (packet->has_context)
		history->is_64_bit = packet->context.is_64_bit;
	if (packet->has_address) {
		history->addresses[2] = history->addresses[1];
		history->addresses[1] = history->addresses[0];
		/* By member, as it was just written that way, and a wider read would stall. */
		history->addresses[0].value = packet->address.value;
		history->addresses[0].thumb = packet->address.thumb;
	}
}

enum cs_parsed {
	CS_PARSED,
	CS_PARSE_NEEDS_MORE,
	CS_PARSE_AT_SYNC, /* the zeros of an A-sync, whose length has no bound, start here */
	CS_PARSE_INVALID,
};

/* Parses the packet at the start of `size` bytes, at least one. The packet borrows them. */
enum cs_parsed cs_parse(const struct cs_unit *unit, const struct cs_history *history,
			const uint8_t *bytes, size_t size, struct cs_packet *packet);

#endif
