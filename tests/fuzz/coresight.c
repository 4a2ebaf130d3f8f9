/* Trace bytes, read twice: skimming in pieces must count what parsing them whole does. */
#include "decoders/coresight/frames.h"
#include "formats/base/cursor.h"
#include "tests/fuzz/targets.h"

#define REGISTER_BYTES (FUZZ_CS_WORDS * sizeof(uint32_t))

static uint32_t word_at(const uint8_t *bytes, unsigned index)
{
	return load_u32(bytes + index * sizeof(uint32_t), HOST_IS_BIG_ENDIAN);
}

static struct cs_unit unit_of(const uint8_t *bytes)
{
	struct cs_etm3_registers etm3 = { .control = word_at(bytes, FUZZ_CS_CONFIG),
					  .extension = word_at(bytes, FUZZ_CS_ID0),
					  .id = word_at(bytes, FUZZ_CS_ID1) };
	struct cs_etm4_registers etm4 = { .config = word_at(bytes, FUZZ_CS_CONFIG),
					  .id0 = word_at(bytes, FUZZ_CS_ID0),
					  .id1 = word_at(bytes, FUZZ_CS_ID1),
					  .id2 = word_at(bytes, FUZZ_CS_ID2),
					  .id8 = word_at(bytes, FUZZ_CS_ID8),
					  .architecture = word_at(bytes, FUZZ_CS_ARCHITECTURE) };

	return word_at(bytes, FUZZ_CS_MODE) & 1 ? cs_unit_of_etm3(&etm3) : cs_unit_of_etm4(&etm4);
}

static void drop_packet(UNUSED void *context, UNUSED struct cs_stream *stream,
			UNUSED const struct cs_packet *packet)
{
}

/* A stream for each trace ID, made when it is first asked for. */
struct sources {
	struct cs_unit unit;
	struct cs_listener listener;
	struct cs_stream *streams[CS_TRACE_ID_MAX + 1];
};

static struct cs_stream *route(void *context, uint8_t trace_id)
{
	struct sources *sources = context;

	REQUIRE(trace_id <= CS_TRACE_ID_MAX);
	if (!sources->streams[trace_id]) {
		sources->streams[trace_id] = xmalloc(sizeof(struct cs_stream));
		cs_stream_init(sources->streams[trace_id], &sources->unit, &sources->listener);
	}
	return sources->streams[trace_id];
}

static struct cs_tally close_sources(struct sources *sources)
{
	struct cs_tally sum = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sources->streams); i++) {
		struct cs_stream *stream = sources->streams[i];

		if (!stream)
			continue;
		sum.bytes += stream->tally.bytes;
		sum.packets += stream->tally.packets;
		sum.branches += stream->tally.branches;
		cs_stream_fini(stream);
		free(stream);
	}
	return sum;
}

static struct cs_tally decode(const uint8_t *bytes, size_t size, size_t piece, bool skim)
{
	struct sources sources = { unit_of(bytes), { .packet = drop_packet, .skim = skim }, { 0 } };
	struct cs_frame_tally frame_tally = { 0 };
	struct cs_frames *frames = cs_frames_new(route, &sources, &frame_tally);
	struct cs_stream *raw = word_at(bytes, FUZZ_CS_MODE) & 2 ? NULL : route(&sources, 1);

	for (size_t at = REGISTER_BYTES; at < size; at += piece)
		if (raw)
			cs_stream_feed(raw, bytes + at, MIN(piece, size - at));
		else
			cs_frames_feed(frames, bytes + at, MIN(piece, size - at));
	cs_frames_break(frames);
	cs_frames_free(frames);
	if (raw) {
		cs_stream_break(raw);
		REQUIRE(cs_stream_position(raw) == size - REGISTER_BYTES);
	}
	return close_sources(&sources);
}

void fuzz_coresight(const uint8_t *bytes, size_t size)
{
	struct cs_tally parsed, skimmed;

	if (size < REGISTER_BYTES)
		return;
	parsed = decode(bytes, size, size, false);
	skimmed = decode(bytes, size, 1 + (word_at(bytes, FUZZ_CS_MODE) >> 8 & 0xff), true);
	REQUIRE(parsed.bytes == skimmed.bytes);
	REQUIRE(parsed.packets == skimmed.packets);
	REQUIRE(parsed.branches == skimmed.branches);
}
