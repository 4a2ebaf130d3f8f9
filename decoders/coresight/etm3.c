/* ETMv3 and PTM packets, without data trace, which Linux never turns on. */
#include "decoders/coresight/fields.h"

enum {
	ADDRESS_BYTES = 5,
	CYCLE_BYTES = 5,
	ETMIDR_ALTERNATIVE_BRANCHES = 20,
	HAS_EXTRA = 0x40, /* in the last byte of an address, or the first of a PTM cycle count */
	REASON_PERIODIC = 0,
	REASON_OVERFLOW = 2,
};

static bool is_ptm(const struct cs_fields *in)
{
	return in->unit->protocol == CS_PTM;
}

/* A cycle-accurate PTM ends most packets with a count. */
static void take_ptm_cycles(struct cs_fields *in)
{
	if (is_ptm(in) && cs_unit_counts_cycles(in->unit) && cs_take_byte(in) & HAS_EXTRA)
		cs_take_groups(in, CYCLE_BYTES - 1, 0);
}

static void take_context_id(struct cs_fields *in, struct cs_packet *packet)
{
	packet->has_context = true;
	packet->context.level = CS_LEVEL_UNKNOWN;
	packet->context.has_context_id = in->unit->context_id_size;
	packet->context.context_id = cs_take_bytes(in, in->unit->context_id_size);
}

/* The fifth byte of an address says the instruction set, and so where its bits belong. */
static void set_whole_address(struct cs_packet *packet, uint64_t bits, uint8_t last)
{
	bool jazelle = cs_bit(last, 5), thumb = !jazelle && cs_bit(last, 4);
	unsigned shift = jazelle ? 0 : thumb ? 1 : 2;

	cs_set_address(packet, (uint32_t)(bits << shift), thumb);
}

/* Takes an address whose first byte has been read, and says whether more about it follows. */
static bool take_address(struct cs_fields *in, struct cs_packet *packet, uint8_t byte)
{
	bool alternative = is_ptm(in) || (in->unit->version >= CS_VERSION(3, 4) &&
					  cs_bit(in->unit->etm3.id, ETMIDR_ALTERNATIVE_BRANCHES));
	const struct cs_address *last = &in->history->addresses[0];
	unsigned shift = last->thumb ? 1 : 2, width = 6, size = 1;
	uint64_t bits = cs_bits(byte, 6, 1);
	bool flagged;

	for (; byte & CS_MORE && size < ADDRESS_BYTES; size++, width += 7) {
		byte = cs_take_byte(in);
		bits |= (uint64_t)cs_bits(byte, 6, 0) << width;
	}
	if (size == ADDRESS_BYTES) {
		set_whole_address(packet, bits, byte);
		/* The old form of an exception has no further bytes. */
		packet->cancels = !is_ptm(in) && byte & CS_MORE && byte & HAS_EXTRA;
		return (byte & (CS_MORE | HAS_EXTRA)) == HAS_EXTRA;
	}
	flagged = alternative && size > 1;
	cs_set_address(packet, cs_replace_low(last->value, bits << shift, width - flagged + shift),
		       last->thumb);
	return flagged && byte & HAS_EXTRA;
}

static enum cs_kind parse_branch(struct cs_fields *in, struct cs_packet *packet, uint8_t header)
{
	if (take_address(in, packet, header)) {
		uint64_t exception = cs_take_groups(in, is_ptm(in) ? 2 : 3, 0);

		cs_set_number(packet, cs_bits(exception, 4, 1));
		packet->cancels = !is_ptm(in) && cs_bit(exception, 5);
	} else {
		cs_set_branches(packet, 1, 1);
	}
	take_ptm_cycles(in);
	return CS_BRANCH;
}

/* ETMv3 has an atom for every instruction, so only PTM's stand for branches. A set bit is N. */
static enum cs_kind parse_atoms(struct cs_fields *in, struct cs_packet *packet, uint8_t header)
{
	unsigned count = 5;
	uint32_t taken = 0;

	if (!is_ptm(in))
		return CS_ATOM;
	if (cs_unit_counts_cycles(in->unit)) {
		count = 1;
		if (header & HAS_EXTRA)
			cs_take_groups(in, CYCLE_BYTES - 1, 0);
	}
	while (count > 1 && !cs_bit(header, count + 1))
		count--;
	for (unsigned i = 0; i < count; i++)
		taken |= (uint32_t)!cs_bit(header, count - i) << i;
	cs_set_branches(packet, count, taken);
	return CS_ATOM;
}

static void set_sync(struct cs_packet *packet, uint32_t address, uint8_t info)
{
	cs_set_address(packet, address & ~UINT32_C(1), address & 1);
	packet->is_gap = cs_bits(info, 6, 5) != REASON_PERIODIC;
	packet->is_loss = cs_bits(info, 6, 5) == REASON_OVERFLOW;
}

static void take_ptm_sync(struct cs_fields *in, struct cs_packet *packet)
{
	uint32_t address = cs_take_bytes(in, 4);

	set_sync(packet, address, cs_take_byte(in));
	if (packet->is_gap)
		take_ptm_cycles(in);
	take_context_id(in, packet);
}

static void take_etm3_sync(struct cs_fields *in, struct cs_packet *packet)
{
	uint8_t info;

	take_context_id(in, packet);
	info = cs_take_byte(in);
	set_sync(packet, cs_take_bytes(in, 4), info);
	if (cs_bit(info, 7)) /* a load or store was in progress, and its address follows */
		cs_take_groups(in, ADDRESS_BYTES, 0);
}

static enum cs_kind parse_timestamp(struct cs_fields *in, struct cs_packet *packet)
{
	unsigned size = cs_unit_timestamp_size(in->unit);
	uint64_t value = cs_take_groups(in, size, in->history->timestamp);

	cs_set_number(packet, cs_replace_low(0, value, size == 9 ? 64 : 48));
	take_ptm_cycles(in);
	return CS_TIMESTAMP;
}

static enum cs_kind parse_ptm_only(struct cs_fields *in, struct cs_packet *packet, uint8_t header)
{
	size_t start = in->taken;

	switch (header) {
	case 0x08:
		take_ptm_sync(in, packet);
		return CS_ISYNC;
	case 0x72:
		if (take_address(in, packet, cs_take_byte(in)) &&
		    in->taken - start == ADDRESS_BYTES)
			cs_take_byte(in);
		return CS_WAYPOINT;
	default:
		return CS_INVALID;
	}
}

static enum cs_kind parse_etm3_only(struct cs_fields *in, struct cs_packet *packet, uint8_t header)
{
	switch (header) {
	case 0x04:
		cs_set_number(packet, cs_take_groups(in, CYCLE_BYTES, 0));
		return CS_CYCLES;
	case 0x08:
		take_etm3_sync(in, packet);
		return CS_ISYNC;
	case 0x70:
		cs_set_number(packet, cs_take_groups(in, CYCLE_BYTES, 0));
		take_etm3_sync(in, packet);
		return CS_ISYNC_CYCLES;
	case 0x7e:
		return CS_EXCEPTION;
	default:
		return CS_INVALID;
	}
}

static enum cs_kind parse(struct cs_fields *in, struct cs_packet *packet)
{
	uint8_t header = cs_take_byte(in);

	if (header & 1)
		return parse_branch(in, packet, header);
	if (header & 0x80)
		return parse_atoms(in, packet, header);
	switch (header) {
	case 0x00:
		return CS_ASYNC;
	case 0x0c:
		return CS_TRIGGER;
	case 0x3c:
		packet->has_context = true;
		packet->context = (struct cs_context){ .has_vmid = true,
						       .vmid = cs_take_byte(in),
						       .level = CS_LEVEL_UNKNOWN };
		return CS_VMID;
	case 0x42:
	case 0x46:
		return parse_timestamp(in, packet);
	case 0x66:
		return CS_IGNORE;
	case 0x6e:
		take_context_id(in, packet);
		return CS_CONTEXT;
	case 0x76:
		return CS_EXCEPTION_RETURN;
	default:
		return is_ptm(in) ? parse_ptm_only(in, packet, header)
				  : parse_etm3_only(in, packet, header);
	}
}

void cs_parse_etm3(struct cs_fields *in, struct cs_packet *packet)
{
	packet->kind = parse(in, packet);
}
