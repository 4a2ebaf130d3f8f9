/*
 * ETMv4 and ETE packets. Linux never turns on data trace or conditional instruction trace, so their
 * headers count as damage.
 */
#include "decoders/coresight/fields.h"

enum {
	COUNT_BYTES = 5,
	CYCLE_BYTES = 3,
	TIMESTAMP_BYTES = 9,
	TRACE_INFO_SECTIONS = 5,
	EXCEPTION_PE_RESET = 0x00,
	EXCEPTION_TRANSACTION_FAIL = 0x18,
};

static uint64_t take_count(struct cs_fields *in)
{
	return cs_take_groups(in, COUNT_BYTES, 0);
}

static ALWAYS_INLINE void take_context(struct cs_fields *in, struct cs_packet *packet)
{
	struct cs_context *context = &packet->context;

	packet->has_context = true;
	context->info = cs_take_byte(in);
	context->level = cs_bits(context->info, 1, 0);
	context->is_64_bit = cs_bit(context->info, 4);
	context->has_vmid = cs_bit(context->info, 6);
	context->has_context_id = cs_bit(context->info, 7);
	if (context->has_vmid)
		context->vmid = cs_take_bytes(in, in->unit->vmid_size);
	if (context->has_context_id)
		context->context_id = cs_take_bytes(in, in->unit->context_id_size);
}

static void match_address(const struct cs_fields *in, struct cs_packet *packet, unsigned entry)
{
	const struct cs_address *address = &in->history->addresses[entry];

	cs_set_address(packet, address->value, address->thumb);
}

/* Instructions are aligned, so an address leaves out its lowest bit or two. */
static void take_short_address(struct cs_fields *in, struct cs_packet *packet, bool thumb)
{
	unsigned shift = thumb ? 1 : 2;
	uint64_t last = in->history->addresses[0].value;

	cs_set_address(packet, cs_take_groups(in, 2, last >> shift) << shift, thumb);
}

static ALWAYS_INLINE void take_long_address(struct cs_fields *in, struct cs_packet *packet,
					    bool thumb, unsigned size)
{
	uint64_t bytes = cs_take_bytes(in, size), value;

	if (thumb)
		value = cs_replace_low(bytes, cs_bits(bytes, 6, 0) << 1, 8);
	else
		value = cs_replace_low(bytes,
				       cs_bits(bytes, 14, 8) << 9 | cs_bits(bytes, 6, 0) << 2, 16);
	if (size == 4 && in->history->is_64_bit)
		value = cs_replace_low(in->history->addresses[0].value, value, 32);
	cs_set_address(packet, value, thumb);
}

static enum cs_kind parse_extension(struct cs_fields *in, struct cs_packet *packet)
{
	switch (cs_take_byte(in)) {
	case 0x00:
		return CS_ASYNC;
	case 0x03:
		packet->is_gap = true;
		return CS_DISCARD;
	case 0x05:
		packet->is_loss = true;
		return CS_OVERFLOW;
	default:
		return CS_INVALID;
	}
}

static enum cs_kind parse_trace_info(struct cs_fields *in)
{
	uint64_t sections = take_count(in);

	for (unsigned i = 0; i < TRACE_INFO_SECTIONS; i++)
		if (cs_bit(sections, i))
			take_count(in);
	return CS_TRACE_INFO;
}

static enum cs_kind parse_exception(struct cs_fields *in, struct cs_packet *packet)
{
	uint8_t first = cs_take_byte(in);
	unsigned type = cs_bits(first, 5, 1);

	if (in->unit->protocol == CS_ETE &&
	    (type == EXCEPTION_PE_RESET || type == EXCEPTION_TRANSACTION_FAIL)) {
		cs_take_byte(in);
		return type == EXCEPTION_PE_RESET ? CS_PE_RESET : CS_TRANSACTION_FAIL;
	}
	if (first & CS_MORE)
		type |= cs_bits(cs_take_byte(in), 4, 0) << 5;
	cs_set_number(packet, type);
	return CS_EXCEPTION;
}

/* Headers 0x00 to 0x0f */
static enum cs_kind parse_control(struct cs_fields *in, struct cs_packet *packet, uint8_t header)
{
	bool is_ete = in->unit->protocol == CS_ETE;

	switch (header) {
	case 0x00:
		return parse_extension(in, packet);
	case 0x01:
		return parse_trace_info(in);
	case 0x02:
	case 0x03:
		cs_set_number(packet, cs_take_groups(in, TIMESTAMP_BYTES, in->history->timestamp));
		if (header == 0x03)
			cs_take_groups(in, CYCLE_BYTES, 0);
		return CS_TIMESTAMP;
	case 0x04:
		packet->is_gap = true;
		return CS_TRACE_ON;
	case 0x06:
		return parse_exception(in, packet);
	case 0x07:
		return is_ete ? CS_INVALID : CS_EXCEPTION_RETURN;
	case 0x09:
		if (in->unit->version < CS_VERSION(5, 3))
			return CS_INVALID;
		cs_take_byte(in); /* the exception level */
		cs_set_number(packet, cs_take_bytes(in, 8));
		return CS_INSTRUMENTATION;
	case 0x0a:
		return is_ete ? CS_TRANSACTION_START : CS_INVALID;
	case 0x0b:
		return is_ete ? CS_TRANSACTION_COMMIT : CS_INVALID;
	case 0x0c:
	case 0x0d:
		cs_take_byte(in);
		return CS_CYCLES_2;
	case 0x0e:
	case 0x0f:
		if (!cs_unit_commits_apart(in->unit))
			take_count(in);
		if (header == 0x0e)
			cs_take_groups(in, CYCLE_BYTES, 0);
		return CS_CYCLES_1;
	default:
		return CS_INVALID;
	}
}

/* Headers 0x20 to 0x3f */
static enum cs_kind parse_speculation(struct cs_fields *in, struct cs_packet *packet,
				      uint8_t header)
{
	static const uint8_t branches[] = { 0, 1, 2, 1 }, taken[] = { 0, 1, 3, 0 };

	if (header < 0x2d)
		return CS_INVALID;
	if (header < 0x30) {
		cs_set_number(packet, take_count(in));
		return header == 0x2d ? CS_COMMIT : CS_CANCEL_1;
	}
	if (header < 0x38) {
		cs_set_branches(packet, branches[header & 3], taken[header & 3]);
		return header < 0x34 ? CS_MISPREDICT : CS_CANCEL_2;
	}
	cs_set_branches(packet, header & 1, header & 1);
	return CS_CANCEL_3;
}

/* Headers 0x80 to 0x8f */
static enum cs_kind parse_context(struct cs_fields *in, struct cs_packet *packet, uint8_t header)
{
	switch (header) {
	case 0x80:
		return CS_CONTEXT;
	case 0x81:
		take_context(in, packet);
		return CS_CONTEXT;
	case 0x82:
	case 0x83:
		take_long_address(in, packet, header == 0x83, 4);
		take_context(in, packet);
		if (!packet->context.is_64_bit)
			packet->address.value &= UINT32_MAX;
		return CS_ADDRESS_CONTEXT_32;
	case 0x85:
	case 0x86:
		take_long_address(in, packet, header == 0x86, 8);
		take_context(in, packet);
		return CS_ADDRESS_CONTEXT_64;
	case 0x88:
		return in->unit->version >= CS_VERSION(4, 6) ? CS_TIMESTAMP_MARKER : CS_INVALID;
	default:
		return CS_INVALID;
	}
}

/* Headers 0x90 to 0x9f, by their low half, which Q packets use in the same way. */
static enum cs_kind parse_address(struct cs_fields *in, struct cs_packet *packet, unsigned form)
{
	switch (form) {
	case 0x0:
	case 0x1:
	case 0x2:
		match_address(in, packet, form);
		return CS_ADDRESS_MATCH;
	case 0x5:
	case 0x6:
		take_short_address(in, packet, form == 0x6);
		return CS_ADDRESS_SHORT;
	case 0xa:
	case 0xb:
		take_long_address(in, packet, form == 0xb, 4);
		return CS_ADDRESS_32;
	case 0xd:
	case 0xe:
		take_long_address(in, packet, form == 0xe, 8);
		return CS_ADDRESS_64;
	default:
		return CS_INVALID;
	}
}

/* Headers 0xa0 to 0xaf: a count of instructions, whose path is not traced. */
static enum cs_kind parse_q(struct cs_fields *in, struct cs_packet *packet, unsigned form)
{
	if (!cs_bits(in->unit->etm4.id0, 16, 15) || form == 0xd || form == 0xe)
		return CS_INVALID;
	if (form == 0xf)
		return CS_Q;
	if (form != 0xc && parse_address(in, packet, form) == CS_INVALID)
		return CS_INVALID;
	cs_set_number(packet, take_count(in));
	return CS_Q;
}

/* Headers 0xb0 to 0xbf: the address of a branch that was taken. */
static enum cs_kind parse_source(struct cs_fields *in, struct cs_packet *packet, unsigned form)
{
	if (in->unit->protocol != CS_ETE || form == 3 || form > 9)
		return CS_INVALID;
	cs_set_branches(packet, 1, 1);
	if (form < 3) {
		match_address(in, packet, form);
		return CS_SOURCE_MATCH;
	}
	if (form < 6) {
		take_short_address(in, packet, form & 1);
		return CS_SOURCE_SHORT;
	}
	take_long_address(in, packet, form & 1, form < 8 ? 4 : 8);
	return form < 8 ? CS_SOURCE_32 : CS_SOURCE_64;
}

/* Headers 0xc0 to 0xff */
static enum cs_kind parse_atoms(struct cs_packet *packet, uint8_t header)
{
	static const uint8_t four[] = { 0x0e, 0x00, 0x0a, 0x05 }, five[] = { 0x00, 0x0a, 0x15 };
	unsigned run = cs_bits(header, 4, 0) + 3;

	if (header >= 0xf8) {
		cs_set_branches(packet, 3, header & 7);
		return CS_ATOM_3;
	}
	if (header >= 0xf6) {
		cs_set_branches(packet, 1, header & 1);
		return CS_ATOM_1;
	}
	if (header == 0xf5 || (header >= 0xd5 && header < 0xd8)) {
		cs_set_branches(packet, 5, header == 0xf5 ? 0x1e : five[header - 0xd5]);
		return CS_ATOM_5;
	}
	if (header >= 0xd8 && header < 0xdc) {
		cs_set_branches(packet, 2, header & 3);
		return CS_ATOM_2;
	}
	if (header >= 0xdc && header < 0xe0) {
		cs_set_branches(packet, 4, four[header & 3]);
		return CS_ATOM_4;
	}
	cs_set_branches(packet, run + 1, (UINT32_C(1) << (run + !cs_bit(header, 5))) - 1);
	return CS_ATOM_6;
}

static enum cs_kind parse(struct cs_fields *in, struct cs_packet *packet)
{
	uint8_t header = cs_take_byte(in);

	switch (header >> 4) {
	case 0x0:
		return parse_control(in, packet, header);
	case 0x1:
		return CS_CYCLES_3;
	case 0x2:
	case 0x3:
		return parse_speculation(in, packet, header);
	case 0x7:
		if (header == 0x70)
			return in->unit->version >= CS_VERSION(4, 3) ? CS_IGNORE : CS_INVALID;
		cs_set_number(packet, header & 15);
		return CS_EVENT;
	case 0x8:
		return parse_context(in, packet, header);
	case 0x9:
		return parse_address(in, packet, header & 15);
	case 0xa:
		return parse_q(in, packet, header & 15);
	case 0xb:
		return parse_source(in, packet, header & 15);
	default:
		return header >= 0xc0 ? parse_atoms(packet, header) : CS_INVALID;
	}
}

void cs_parse_etm4(struct cs_fields *in, struct cs_packet *packet)
{
	packet->kind = parse(in, packet);
}
