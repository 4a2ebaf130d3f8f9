#include "decoders/coresight/screen.h"

#include "decoders/coresight/fields.h"

enum {
	HEADER_ATOM = 0xf6, /* and bit 0 if the branch was taken */
	HEADER_CANCEL_MISPREDICT = 0x2f,
	TRACE_INFO_DEPTH = 2, /* the section that counts the elements not yet committed */
	COUNT_BYTES = 5,
	PENDING_MAX = 4096, /* far more than any CPU has in flight */
};

struct cs_pending {
	struct cs_packet packet;
	uint8_t bytes[CS_PACKET_MAX];
	bool is_counted; /* a P0 element, in Arm's words */
};

void cs_screen_fini(struct cs_screen *screen)
{
	vec_fini(&screen->pending);
	cs_splicer_fini(&screen->splicer);
}

static void drop_pending(struct cs_screen *screen)
{
	screen->pending.count = screen->oldest = screen->depth = screen->unseen = 0;
}

void cs_screen_reset(struct cs_screen *screen)
{
	drop_pending(screen);
	cs_splicer_break(&screen->splicer);
	screen->awaits_address = screen->has_cancelled = screen->has_begun = false;
}

static bool is_speculation(enum cs_kind kind)
{
	return kind >= CS_COMMIT && kind <= CS_MISPREDICT;
}

static bool is_target_address(enum cs_kind kind)
{
	return kind >= CS_ADDRESS_CONTEXT_32 && kind <= CS_ADDRESS_64;
}

static bool bears_on_path(const struct cs_packet *packet)
{
	return packet->branches || packet->has_address || packet->has_context || packet->is_gap ||
	       packet->is_loss || packet->kind == CS_ASYNC || packet->kind == CS_TRACE_INFO ||
	       packet->kind == CS_EXCEPTION || packet->kind == CS_Q;
}

/* libopencsd has no use for the IDs, and for some registers it takes their sizes otherwise. */
static struct cs_packet without_ids(const struct cs_unit *unit, const struct cs_packet *packet,
				    uint8_t bytes[CS_PACKET_MAX])
{
	struct cs_packet plain = *packet;

	plain.size -= (packet->context.has_vmid ? unit->vmid_size : 0) +
		      (packet->context.has_context_id ? unit->context_id_size : 0);
	plain.context.has_vmid = plain.context.has_context_id = false;
	plain.context.info = cs_bits(packet->context.info, 5, 0);
	plain.bytes = memcpy(bytes, packet->bytes, plain.size);
	bytes[plain.size - 1] = plain.context.info;
	return plain;
}

/* Takes a packet that was executed. Cancelled ones may have held addresses that it leans on. */
static bool pass_on(struct cs_screen *screen, const struct cs_packet *packet)
{
	static const uint8_t plain_bytes[] = { 0x01, 0x00 };
	static const struct cs_packet plain_info = { CS_TRACE_INFO, plain_bytes,
						     .size = sizeof(plain_bytes) };
	uint8_t bytes[CS_PACKET_MAX];
	struct cs_packet plain;

	/* A count that claims to go on would take the next packet with it. */
	if (packet->kind == CS_Q && packet->has_number && packet->bytes[packet->size - 1] & CS_MORE)
		return false;
	if (screen->awaits_address && !is_target_address(packet->kind) && !packet->is_loss &&
	    packet->kind != CS_CONTEXT && packet->kind != CS_ASYNC && packet->kind != CS_TRACE_INFO)
		return false;
	if (packet->kind == CS_EXCEPTION || is_target_address(packet->kind) || packet->is_loss)
		screen->awaits_address = packet->kind == CS_EXCEPTION;
	if (packet->kind == CS_TRACE_INFO)
		packet = &plain_info;
	if (packet->has_context) {
		plain = without_ids(screen->unit, packet, bytes);
		packet = &plain;
	}
	if (!screen->unit->etm4.id8) {
		screen->pass(screen->context, packet->bytes, packet->size);
		return true;
	}
	cs_splicer_feed(&screen->splicer, screen->unit, packet, true);
	if (screen->splicer.out.count)
		screen->pass(screen->context, screen->splicer.out.items, screen->splicer.out.count);
	screen->splicer.out.count = 0;
	return true;
}

/* Passes on the oldest `count` elements, and what follows them up to the next. */
static bool commit(struct cs_screen *screen, uint64_t count)
{
	uint64_t unseen = MIN(count, screen->unseen);

	screen->unseen -= unseen;
	count -= unseen;
	if (count > screen->depth)
		return false;
	screen->depth -= count;
	for (; screen->oldest < screen->pending.count; screen->oldest++) {
		struct cs_pending *next = &screen->pending.items[screen->oldest];

		if (next->is_counted && !count--)
			break;
		next->packet.bytes = next->bytes;
		if (!pass_on(screen, &next->packet))
			return false;
	}
	if (screen->oldest && 2 * screen->oldest >= screen->pending.count) {
		screen->pending.count -= screen->oldest;
		memmove(screen->pending.items, screen->pending.items + screen->oldest,
			screen->pending.count * sizeof(*screen->pending.items));
		screen->oldest = 0;
	}
	return true;
}

static bool cancel(struct cs_screen *screen, uint64_t count)
{
	for (; count && screen->depth; screen->pending.count--) {
		bool is_counted = screen->pending.items[screen->pending.count - 1].is_counted;

		count -= is_counted;
		screen->depth -= is_counted;
	}
	if (count > screen->unseen)
		return false;
	screen->unseen -= count;
	return true;
}

/* The newest branch went the other way, so the addresses since then were never reached. */
static bool mispredict(struct cs_screen *screen)
{
	for (size_t i = screen->pending.count; i-- > screen->oldest;) {
		struct cs_pending *pending = &screen->pending.items[i];

		if (pending->packet.kind == CS_ATOM_1) {
			pending->bytes[0] ^= 1;
			return true;
		}
		if (is_target_address(pending->packet.kind))
			memmove(pending, pending + 1,
				(--screen->pending.count - i) * sizeof(*pending));
	}
	return screen->unseen;
}

static void add_pending(struct cs_screen *screen, const struct cs_packet *packet)
{
	struct cs_pending *pending = vec_add(&screen->pending);

	pending->packet = *packet;
	memcpy(pending->bytes, packet->bytes, packet->size);
	pending->is_counted =
		packet->branches || packet->kind == CS_EXCEPTION || packet->kind == CS_Q;
	screen->depth += pending->is_counted;
}

static void add_atoms(struct cs_screen *screen, const struct cs_packet *packet)
{
	for (unsigned i = 0; i < packet->branches; i++) {
		uint8_t header = HEADER_ATOM | cs_bit(packet->taken, i);

		add_pending(screen, &(struct cs_packet){ CS_ATOM_1, &header, 1, .branches = 1 });
	}
}

static struct cs_fields payload_of(const struct cs_packet *packet)
{
	return (struct cs_fields){ .bytes = packet->bytes, .size = packet->size, .taken = 1 };
}

static uint64_t depth_in_trace_info(const struct cs_packet *packet)
{
	struct cs_fields in = payload_of(packet);
	uint64_t sections = cs_take_groups(&in, COUNT_BYTES, 0), value = 0;

	for (unsigned i = 0; i <= TRACE_INFO_DEPTH; i++)
		value = cs_bit(sections, i) ? cs_take_groups(&in, COUNT_BYTES, 0) : 0;
	return value;
}

/* On some units a cycle count also commits. */
static uint64_t commits_in(const struct cs_unit *unit, const struct cs_packet *packet)
{
	struct cs_fields in = payload_of(packet);

	if (packet->kind == CS_COMMIT)
		return packet->number;
	if (cs_unit_commits_apart(unit))
		return 0;
	if (packet->kind == CS_CYCLES_1)
		return cs_take_groups(&in, COUNT_BYTES, 0);
	if (packet->kind == CS_CYCLES_2)
		return packet->bytes[0] & 1
			       ? elapsed(15, (uint64_t)unit->etm4.id8 + (packet->bytes[1] >> 4))
			       : (packet->bytes[1] >> 4) + 1U;
	return packet->kind == CS_CYCLES_3 ? cs_bits(packet->bytes[0], 3, 2) + 1 : 0;
}

static bool take_back(struct cs_screen *screen, const struct cs_packet *packet)
{
	switch (packet->kind) {
	case CS_CANCEL_1:
		return cancel(screen, packet->number) &&
		       (packet->bytes[0] != HEADER_CANCEL_MISPREDICT || mispredict(screen));
	case CS_CANCEL_2:
		return cancel(screen, 1) && mispredict(screen);
	case CS_CANCEL_3:
		return cancel(screen, cs_bits(packet->bytes[0], 2, 1) + 2) && mispredict(screen);
	case CS_MISPREDICT:
		return mispredict(screen);
	default:
		return true;
	}
}

static bool resolve(struct cs_screen *screen, const struct cs_packet *packet)
{
	if (packet->kind == CS_TRACE_INFO && !screen->has_begun) {
		screen->unseen = depth_in_trace_info(packet);
		screen->has_begun = true;
	}
	if (packet->kind == CS_DISCARD || packet->kind == CS_OVERFLOW)
		drop_pending(screen);
	if (packet->branches && !packet->has_address)
		add_atoms(screen, packet);
	else if (bears_on_path(packet))
		add_pending(screen, packet);
	/* Whatever is beyond the unit's greatest depth is committed without a word. */
	return take_back(screen, packet) && commit(screen, commits_in(screen->unit, packet)) &&
	       commit(screen, elapsed(screen->unit->etm4.id8, screen->depth + screen->unseen)) &&
	       screen->pending.count - screen->oldest < PENDING_MAX;
}

/* One instruction cannot be undone twice. */
static bool pass_on_etm3(struct cs_screen *screen, const struct cs_packet *packet)
{
	if (packet->cancels && screen->has_cancelled)
		return false;
	if (packet->cancels || packet->kind == CS_ATOM)
		screen->has_cancelled = packet->cancels;
	screen->pass(screen->context, packet->bytes, packet->size);
	return true;
}

bool cs_screen_feed(struct cs_screen *screen, const struct cs_packet *packet)
{
	if (!cs_unit_is_etm4(screen->unit))
		return pass_on_etm3(screen, packet);
	if (screen->unit->etm4.id8)
		return resolve(screen, packet);
	if (is_speculation(packet->kind))
		return false;
	return !bears_on_path(packet) || pass_on(screen, packet);
}
