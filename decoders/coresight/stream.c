#include "decoders/coresight/stream.h"

#include <string.h>

#include "formats/base/alloc.h"

enum {
	ASYNC_END = 0x80,
	ETM3_ASYNC_SIZE = 6,
	ETM4_ASYNC_SIZE = 12
};

const uint8_t *cs_async_bytes(const struct cs_unit *unit, size_t *size)
{
	static const uint8_t bytes[ETM4_ASYNC_SIZE] = { [ETM4_ASYNC_SIZE - 1] = ASYNC_END };

	*size = cs_unit_is_etm4(unit) ? ETM4_ASYNC_SIZE : ETM3_ASYNC_SIZE;
	return bytes + sizeof(bytes) - *size;
}

void cs_stream_init(struct cs_stream *stream, const struct cs_unit *unit,
		    const struct cs_listener *listener)
{
	*stream = (struct cs_stream){ .unit = unit, .listener = *listener };
	if (listener->skim && cs_unit_is_etm4(unit)) {
		stream->skimmer = xmalloc(sizeof(*stream->skimmer));
		cs_skimmer_init(stream->skimmer, unit);
	}
}

void cs_stream_fini(struct cs_stream *stream)
{
	free(stream->skimmer);
}

uint64_t cs_stream_position(const struct cs_stream *stream)
{
	uint64_t position = stream->tally.bytes;

	for (size_t i = 0; i < CS_SKIP_COUNT; i++)
		position += stream->skipped[i];
	return position;
}

static ALWAYS_INLINE void hand_over(struct cs_stream *stream, const struct cs_packet *packet)
{
	stream->listener.packet(stream->listener.context, stream, packet);
	stream->first_skimmed.timestamp = 0;
	cs_history_add(&stream->history, packet);
	stream->tally.bytes += packet->size;
	stream->tally.packets++;
	stream->tally.branches += packet->branches;
	if (packet->kind == CS_TIMESTAMP)
		stream->tally.stamped_branches = stream->tally.branches;
}

static bool is_synced(const struct cs_stream *stream)
{
	return stream->state == CS_STREAM_IN_SYNC || stream->state == CS_STREAM_PARSING;
}

static void end_run(struct cs_stream *stream)
{
	if (stream->listener.broken)
		stream->listener.broken(stream->listener.context, stream);
	stream->history = (struct cs_history){ 0 };
	stream->first_skimmed.timestamp = 0;
}

static void meet_damage(struct cs_stream *stream)
{
	end_run(stream);
	stream->damages++;
	stream->state = CS_STREAM_DAMAGED;
}

static void skip(struct cs_stream *stream, uint64_t size)
{
	enum cs_skip why = CS_SKIP_CUT;

	if (!is_synced(stream))
		why = stream->state == CS_STREAM_DAMAGED ? CS_SKIP_DAMAGED : CS_SKIP_UNSYNCED;
	stream->skipped[why] += size;
}

/* Reads up to the end of the next A-sync, or all the bytes, and returns how many. */
static size_t find_sync(struct cs_stream *stream, const uint8_t *bytes, size_t size)
{
	struct cs_packet packet = { .kind = CS_ASYNC };
	size_t async_size;

	packet.bytes = cs_async_bytes(stream->unit, &async_size);
	packet.size = async_size;
	for (size_t i = 0; i < size; i++) {
		uint64_t run = ++stream->zeros;

		if (!bytes[i])
			continue;
		stream->zeros = 0;
		if (bytes[i] == ASYNC_END && run >= async_size) {
			skip(stream, run - async_size);
			stream->state = CS_STREAM_PARSING;
			hand_over(stream, &packet);
			return i + 1;
		}
		if (stream->state == CS_STREAM_IN_SYNC)
			meet_damage(stream);
		skip(stream, run);
	}
	return size;
}

/* Reads packets until the state changes or one is not whole, and returns their size. */
static size_t read_packets(struct cs_stream *stream, const uint8_t *bytes, size_t size)
{
	struct cs_packet packet;
	size_t done = 0;

	while (done < size) {
		if (stream->skimmer)
			done += cs_skim(stream->skimmer, bytes + done, size - done, &stream->tally,
					stream->wants_timestamps ? NULL
								 : &stream->history.timestamp,
					&stream->first_skimmed);
		switch (cs_parse(stream->unit, &stream->history, bytes + done, size - done,
				 &packet)) {
		case CS_PARSED:
			hand_over(stream, &packet);
			done += packet.size;
			break;
		case CS_PARSE_NEEDS_MORE:
			return done;
		case CS_PARSE_AT_SYNC:
			stream->state = CS_STREAM_IN_SYNC;
			return done;
		case CS_PARSE_INVALID:
			meet_damage(stream);
			return done;
		}
	}
	return done;
}

/* Reads all but a last packet that is not whole, and returns how much. */
static size_t read_bytes(struct cs_stream *stream, const uint8_t *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		if (stream->state != CS_STREAM_PARSING) {
			done += find_sync(stream, bytes + done, size - done);
			continue;
		}
		done += read_packets(stream, bytes + done, size - done);
		if (stream->state == CS_STREAM_PARSING)
			break;
	}
	return done;
}

static void carry(struct cs_stream *stream, const uint8_t *bytes, size_t size)
{
	memmove(stream->carry, bytes, size);
	stream->carried = size;
}

void cs_stream_feed(struct cs_stream *stream, const uint8_t *bytes, size_t size)
{
	size_t done = 0;

	if (stream->carried) {
		size_t old = stream->carried, added = MIN(size, sizeof(stream->carry) - old);

		memcpy(stream->carry + old, bytes, added);
		done = read_bytes(stream, stream->carry, old + added);
		if (added == size) {
			carry(stream, stream->carry + done, old + added - done);
			return;
		}
		done -= old; /* more than a packet was added, so what was carried has been read */
	}
	done += read_bytes(stream, bytes + done, size - done);
	carry(stream, bytes + done, size - done);
}

void cs_stream_break(struct cs_stream *stream)
{
	skip(stream, stream->zeros + stream->carried);
	if (is_synced(stream))
		end_run(stream);
	stream->state = CS_STREAM_UNSYNCED;
	stream->zeros = stream->carried = 0;
}
