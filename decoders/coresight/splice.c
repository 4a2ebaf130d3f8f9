#include "decoders/coresight/splice.h"

#include "decoders/coresight/fields.h"

enum {
	HEADER_TRACE_INFO = 0x01,
	HEADER_TRACE_ON = 0x04,
	HEADER_CONTEXT = 0x81,
	HEADER_ADDRESS_CONTEXT_64 = 0x85,
	HEADER_ADDRESS_64 = 0x9d,
	HEADER_Q_WITH_COUNT = 0xac,
	HEADER_SOURCE_64 = 0xb8,
	CONTEXT_HAS_VMID = 0x40,
	CONTEXT_HAS_ID = 0x80,
};

void cs_splicer_fini(struct cs_splicer *splicer)
{
	vec_fini(&splicer->out);
}

static void put(struct cs_splicer *splicer, const uint8_t *bytes, size_t size)
{
	vec_reserve(&splicer->out, splicer->out.count + size);
	memcpy(splicer->out.items + splicer->out.count, bytes, size);
	splicer->out.count += size;
}

static void put_number(struct cs_splicer *splicer, uint64_t value, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		vec_push(&splicer->out, (uint8_t)(value >> 8 * i));
}

/* The inverse of cs_take_groups, at its full length. */
static void put_groups(struct cs_splicer *splicer, uint64_t value, unsigned size)
{
	for (unsigned i = 1; i < size; i++, value >>= 7)
		put_number(splicer, value | CS_MORE, 1);
	put_number(splicer, value, 1);
}

static void put_context(struct cs_splicer *splicer, const struct cs_unit *unit)
{
	const struct cs_context *context = &splicer->context;

	put_number(splicer,
		   context->info | (context->has_vmid ? CONTEXT_HAS_VMID : 0) |
			   (context->has_context_id ? CONTEXT_HAS_ID : 0),
		   1);
	put_number(splicer, context->vmid, context->has_vmid ? unit->vmid_size : 0);
	put_number(splicer, context->context_id,
		   context->has_context_id ? unit->context_id_size : 0);
}

/* The header that follows each of these is its form for Thumb code. */
static void put_address(struct cs_splicer *splicer, uint8_t header,
			const struct cs_address *address)
{
	uint64_t value = address->value;

	put_number(splicer, header + address->thumb, 1);
	if (address->thumb)
		value = cs_replace_low(value, cs_bits(value, 7, 1), 8);
	else
		value = cs_replace_low(value, cs_bits(value, 15, 9) << 8 | cs_bits(value, 8, 2),
				       16);
	put_number(splicer, value, 8);
}

static void put_whole_address(struct cs_splicer *splicer, const struct cs_unit *unit,
			      const struct cs_packet *packet)
{
	if (packet->kind == CS_Q) {
		put_number(splicer, HEADER_Q_WITH_COUNT, 1);
		put_groups(splicer, packet->number, 5);
	}
	if (packet->has_context) {
		put_address(splicer, HEADER_ADDRESS_CONTEXT_64, &packet->address);
		put_context(splicer, unit);
	} else {
		put_address(splicer, packet->branches ? HEADER_SOURCE_64 : HEADER_ADDRESS_64,
			    &packet->address);
	}
}

/* A count of cycles may follow the value. */
static void put_whole_timestamp(struct cs_splicer *splicer, const struct cs_unit *unit,
				const struct cs_packet *packet)
{
	struct cs_fields in = { .bytes = packet->bytes, .size = packet->size, .taken = 1 };

	cs_take_groups(&in, cs_unit_timestamp_size(unit), 0);
	put(splicer, packet->bytes, 1);
	put_groups(splicer, packet->number, cs_unit_timestamp_size(unit));
	put(splicer, packet->bytes + in.taken, packet->size - in.taken);
}

static void put_packet(struct cs_splicer *splicer, const struct cs_unit *unit,
		       const struct cs_packet *packet)
{
	struct cs_packet as_read = *packet;

	if (packet->has_address || packet->kind == CS_TIMESTAMP)
		cs_parse(unit, &splicer->history, packet->bytes, packet->size, &as_read);
	if (as_read.number != packet->number)
		put_whole_timestamp(splicer, unit, packet);
	else if (cs_unit_is_etm4(unit) && (as_read.address.value != packet->address.value ||
					   as_read.address.thumb != packet->address.thumb))
		put_whole_address(splicer, unit, packet);
	else
		put(splicer, packet->bytes, packet->size);
	cs_history_add(&splicer->history, packet);
}

static bool says_whole_context(const struct cs_splicer *splicer, const struct cs_packet *packet)
{
	return packet->has_context && packet->context.has_vmid == splicer->context.has_vmid &&
	       packet->context.has_context_id == splicer->context.has_context_id;
}

static void put_etm4_state(struct cs_splicer *splicer, const struct cs_unit *unit,
			   const struct cs_packet *first)
{
	static const uint8_t plain_info[] = { HEADER_TRACE_INFO, 0 };

	if (first->kind == CS_TRACE_INFO)
		return;
	if (splicer->trace_info_size)
		put(splicer, splicer->trace_info, splicer->trace_info_size);
	else
		put(splicer, plain_info, sizeof(plain_info));
	splicer->history.timestamp = 0;
	put_number(splicer, HEADER_TRACE_ON, 1);
	if (splicer->has_context && !says_whole_context(splicer, first)) {
		put_number(splicer, HEADER_CONTEXT, 1);
		put_context(splicer, unit);
		splicer->history.is_64_bit = splicer->context.is_64_bit;
	}
}

/* ETMv3 and PTM can only start at an I-sync, which has the address and the context. */
static bool can_start(const struct cs_unit *unit, const struct cs_packet *packet)
{
	if (cs_unit_is_etm4(unit))
		return packet->kind != CS_TRACE_ON;
	return packet->kind == CS_ASYNC || packet->kind == CS_ISYNC ||
	       packet->kind == CS_ISYNC_CYCLES;
}

static void start_stretch(struct cs_splicer *splicer, const struct cs_unit *unit,
			  const struct cs_packet *first)
{
	size_t size;
	const uint8_t *async = cs_async_bytes(unit, &size);

	splicer->in_stretch = true;
	/* Until a Trace Info, a reader still has the timestamp of some other stretch. */
	splicer->history = (struct cs_history){ .timestamp = UINT64_MAX };
	if (first->kind == CS_ASYNC)
		return;
	put(splicer, async, size);
	if (cs_unit_is_etm4(unit))
		put_etm4_state(splicer, unit, first);
}

static void remember(struct cs_splicer *splicer, const struct cs_packet *packet)
{
	struct cs_context old = splicer->context, *context = &splicer->context;

	if (packet->kind == CS_TRACE_INFO) {
		memcpy(splicer->trace_info, packet->bytes, packet->size);
		splicer->trace_info_size = packet->size;
	}
	if (!packet->has_context)
		return;
	splicer->has_context = true;
	*context = packet->context;
	if (!context->has_vmid) {
		context->has_vmid = old.has_vmid;
		context->vmid = old.vmid;
	}
	if (!context->has_context_id) {
		context->has_context_id = old.has_context_id;
		context->context_id = old.context_id;
	}
}

void cs_splicer_feed(struct cs_splicer *splicer, const struct cs_unit *unit,
		     const struct cs_packet *packet, bool keep)
{
	remember(splicer, packet);
	if (!keep)
		cs_splicer_end_stretch(splicer);
	else if (!splicer->in_stretch && can_start(unit, packet))
		start_stretch(splicer, unit, packet);
	if (splicer->in_stretch)
		put_packet(splicer, unit, packet);
}

void cs_splicer_end_stretch(struct cs_splicer *splicer)
{
	splicer->in_stretch = false;
}

void cs_splicer_break(struct cs_splicer *splicer)
{
	splicer->in_stretch = splicer->has_context = false;
	splicer->context = (struct cs_context){ 0 };
	splicer->trace_info_size = 0;
}
