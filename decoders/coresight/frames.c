#include "decoders/coresight/frames.h"

#include "formats/base/alloc.h"
#include "formats/base/cursor.h"

enum {
	FLAGS_AT = CS_FRAME_SIZE - 1,
	NO_SOURCE = 0x80, /* stands for the trace ID until a frame gives one */
	LANES = NO_SOURCE + 1,
	BATCH_FRAMES = 1024,
	LANE_SIZE = (BATCH_FRAMES + 1) * CS_FRAME_SIZE, /* copies overshoot by up to a frame */
};

#define EVEN_BYTES_BIT_0 UINT64_C(0x0001000100010001)

/* The bytes of one trace ID in the batch of frames at hand. */
struct lane {
	uint8_t *start, *end;
	struct cs_stream *stream;
	bool in_use;
};

struct cs_frames {
	cs_route_fn *route;
	void *context;
	struct cs_frame_tally *tally;

	struct lane lanes[LANES];
	uint8_t in_use[LANES]; /* the IDs met since the last break */
	size_t in_use_count;
	uint8_t id;

	uint8_t partial[CS_FRAME_SIZE];
	size_t partial_size;

	/* The batch with its flags put back into its data bytes. */
	uint8_t restored[LANE_SIZE];
	uint8_t spread_flags[256][CS_FRAME_SIZE]; /* each bit of a flag byte, at its data byte */
};

struct cs_frames *cs_frames_new(cs_route_fn *route, void *context, struct cs_frame_tally *tally)
{
	struct cs_frames *frames = xcalloc(1, sizeof(*frames));

	frames->route = route;
	frames->context = context;
	frames->tally = tally;
	frames->id = NO_SOURCE;
	for (size_t flags = 0; flags < ARRAY_SIZE(frames->spread_flags); flags++)
		for (size_t k = 0; k < CS_FRAME_SIZE / 2; k++)
			frames->spread_flags[flags][2 * k] = flags >> k & 1;
	return frames;
}

void cs_frames_free(struct cs_frames *frames)
{
	if (!frames)
		return;
	for (size_t id = 0; id < LANES; id++)
		free(frames->lanes[id].start);
	free(frames);
}

static bool is_source(unsigned id)
{
	return id && id <= CS_TRACE_ID_MAX;
}

static void open_lane(struct cs_frames *frames, unsigned id)
{
	struct lane *lane = &frames->lanes[id];

	if (!lane->start)
		lane->start = xmalloc(LANE_SIZE);
	lane->end = lane->start;
	lane->stream = is_source(id) ? frames->route(frames->context, id) : NULL;
	lane->in_use = true;
	frames->in_use[frames->in_use_count++] = id;
}

static struct lane *lane_of(struct cs_frames *frames, unsigned id)
{
	if (unlikely(!frames->lanes[id].in_use))
		open_lane(frames, id);
	return &frames->lanes[id];
}

static void drain_lanes(struct cs_frames *frames)
{
	for (size_t i = 0; i < frames->in_use_count; i++) {
		unsigned id = frames->in_use[i];
		struct lane *lane = &frames->lanes[id];
		size_t size = lane->end - lane->start;

		if (lane->stream && size)
			cs_stream_feed(lane->stream, lane->start, size);
		else if (id == NO_SOURCE)
			frames->tally->no_id += size;
		else if (is_source(id))
			frames->tally->foreign += size;
		lane->end = lane->start;
	}
}

static void break_streams(struct cs_frames *frames)
{
	for (size_t i = 0; i < frames->in_use_count; i++) {
		struct lane *lane = &frames->lanes[frames->in_use[i]];

		if (lane->stream)
			cs_stream_break(lane->stream);
		lane->in_use = false;
	}
	frames->in_use_count = 0;
	frames->id = NO_SOURCE;
}

void cs_frames_break(struct cs_frames *frames)
{
	frames->tally->no_id += frames->partial_size;
	frames->partial_size = 0;
	break_streams(frames);
}

static uint64_t load_half(const uint8_t *frame, size_t half)
{
	return load_u64(frame + 8 * half, HOST_IS_BIG_ENDIAN);
}

/* Bit 0 of an even byte says whether it is an ID. If it is data, its own bit 0 is a flag. */
static void restore_frame(const struct cs_frames *frames, const uint8_t *frame, uint8_t *restored)
{
	const uint8_t *flags = frames->spread_flags[frame[FLAGS_AT]];
	uint8_t bytes[CS_FRAME_SIZE];

	for (size_t i = 0; i < CS_FRAME_SIZE; i++)
		bytes[i] = frame[i] | flags[i];
	memcpy(restored, bytes, sizeof(bytes));
}

/* Bit k is set if byte 2k is an ID. */
static unsigned id_places(const uint8_t *frame)
{
	uint64_t bits = (load_half(frame, 0) & EVEN_BYTES_BIT_0) |
			(load_half(frame, 1) & EVEN_BYTES_BIT_0) << 4;

	return bits * UINT64_C(0x0001000200040008) >> 48 & 0xff;
}

/* The kernel writes four frame syncs over the first frame after a loss. */
static bool is_barrier(const uint8_t *frame)
{
	const uint64_t syncs = UINT64_C(0x7fffffff7fffffff);

	return load_half(frame, 0) == syncs && load_half(frame, 1) == syncs;
}

/* Deals frames out to the lanes as far as a barrier, and returns their number. */
static size_t deal_frames(struct cs_frames *frames, const uint8_t *frame, const uint8_t *restored,
			  size_t count)
{
	struct lane *lane = lane_of(frames, frames->id);
	uint8_t *end = lane->end;
	size_t done = 0;

	for (; done < count; done++, frame += CS_FRAME_SIZE, restored += CS_FRAME_SIZE) {
		unsigned from = 0, places = id_places(frame);

		if (places == 0xff && is_barrier(frame))
			break;
		for (; places; places &= places - 1) {
			unsigned k = __builtin_ctz(places), at = 2 * k;
			/* An ID's flag delays it by one byte; the last has none to delay it by. */
			unsigned late = (frame[FLAGS_AT] & 0x7fU) >> k & 1;

			memcpy(end, restored + from, CS_FRAME_SIZE);
			end += at - from;
			*end = frame[at + 1];
			lane->end = end + late;
			from = at + 1 + late;
			lane = lane_of(frames, frame[at] >> 1);
			end = lane->end;
		}
		memcpy(end, restored + from, CS_FRAME_SIZE);
		end += FLAGS_AT - from;
	}
	lane->end = end;
	frames->id = lane - frames->lanes;
	return done;
}

static void read_batch(struct cs_frames *frames, const uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		restore_frame(frames, bytes + i * CS_FRAME_SIZE,
			      frames->restored + i * CS_FRAME_SIZE);
	for (size_t done = 0; done < count; done++) {
		done += deal_frames(frames, bytes + done * CS_FRAME_SIZE,
				    frames->restored + done * CS_FRAME_SIZE, count - done);
		drain_lanes(frames);
		if (done < count) {
			frames->tally->barriers++;
			break_streams(frames);
		}
	}
}

void cs_frames_feed(struct cs_frames *frames, const uint8_t *bytes, size_t size)
{
	while (size) {
		size_t count = MIN(size / CS_FRAME_SIZE, BATCH_FRAMES),
		       used = count * CS_FRAME_SIZE;

		if (count && !frames->partial_size) {
			read_batch(frames, bytes, count);
		} else {
			used = MIN(size, CS_FRAME_SIZE - frames->partial_size);
			memcpy(frames->partial + frames->partial_size, bytes, used);
			frames->partial_size = (frames->partial_size + used) % CS_FRAME_SIZE;
			if (!frames->partial_size)
				read_batch(frames, frames->partial, 1);
		}
		bytes += used;
		size -= used;
	}
}
