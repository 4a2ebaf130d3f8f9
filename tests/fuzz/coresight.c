/*
 * Trace bytes, read twice: skimming in pieces must count what parsing them whole does. Raw ones are
 * then followed through some code, which no trace may crash.
 */
#include "decoders/coresight/flow.h"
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

/* A page of A64 code with every kind of branch, which is at each address that has bit 20 clear. */
static size_t code_at(UNUSED void *context, uint64_t address, const uint8_t **bytes)
{
	static const uint32_t words[] = {
		0xd503201f, /* nop */
		0x54000041, /* b.ne */
		0x94000003, /* bl */
		0xd65f03c0, /* ret */
		0xd63f0000, /* blr */
		0xd5033fdf, /* isb */
		0x17fffffa, /* b */
		0xd69f03e0, /* eret */
	};
	static uint8_t page[256];

	if (!page[0])
		for (size_t i = 0; i < sizeof(page); i++)
			page[i] = words[i / 4 % ARRAY_SIZE(words)] >> 8 * (i % 4);
	*bytes = page + address % sizeof(page);
	/* A hole now and then keeps a walk to a far address short. */
	return address >> 20 & 1 || (address & 0xf00) == 0xf00
		       ? 0
		       : sizeof(page) - address % sizeof(page);
}

static void drop_range(UNUSED void *context, UNUSED const struct cs_instructions *instructions)
{
}

static void drop_address(UNUSED void *context, UNUSED uint64_t address)
{
}

static void drop_failure(UNUSED void *context)
{
}

static void feed_flow(void *flow, UNUSED struct cs_stream *stream, const struct cs_packet *packet)
{
	cs_flow_feed(flow, packet);
}

static void break_flow(void *flow, UNUSED struct cs_stream *stream)
{
	cs_flow_break(flow);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): LeakSanitizer's own */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void follow(const uint8_t *bytes, size_t size)
{
	const struct cs_flow_client client = { code_at, drop_range, drop_address, drop_failure,
					       NULL };
	struct cs_unit unit = unit_of(bytes);
	struct cs_stream stream;
	struct error err;
	struct cs_flow_library *library = cs_flow_library_open(&err);
	struct cs_flow *flow = library ? cs_flow_new(library, &unit, &client, &err) : NULL;

	if (flow) {
		cs_stream_init(&stream, &unit,
			       &(struct cs_listener){ feed_flow, break_flow, .context = flow });
		cs_stream_feed(&stream, bytes + REGISTER_BYTES, size - REGISTER_BYTES);
		cs_stream_break(&stream);
		cs_stream_fini(&stream);
	}
	cs_flow_free(flow);
	cs_flow_library_free(library);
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
	if (word_at(bytes, FUZZ_CS_MODE) & 2)
		return;
	/* libopencsd leaks a little on some damaged trace. */
	if (__lsan_disable)
		__lsan_disable();
	follow(bytes, size);
	if (__lsan_enable)
		__lsan_enable();
}
