#include "decoders/origin_ids.h"

#include "decoders/first_argument.h"
#include "decoders/lock_events.h"
#include "decoders/origin.h"
#include "formats/perf/records/fixed_sample.h"

/* A guess is chosen by this many of a chain's innermost frames. */
#define GUESS_FRAMES 16
#define GUESS_BITS 12

struct origin_ids {
	const struct event_decoder *decoder;
	struct interner_view view;
	struct origin *draft;

	/* Recent origins that have only kernel frames. A right guess saves copying a chain. */
	struct guess {
		const struct origin *origin;
		uint32_t id;
	} guesses[1 << GUESS_BITS];
};

struct origin_ids *origin_ids_new(struct event_decoder *decoder)
{
	struct origin_ids *ids = xcalloc_apart(1, sizeof(*ids));

	ids->decoder = decoder;
	ids->view.shared = &decoder->origins;
	ids->draft = xcalloc_apart(1, ORIGIN_SIZE_MAX);
	return ids;
}

void origin_ids_free(struct origin_ids *ids)
{
	if (!ids)
		return;
	interner_view_fini(&ids->view);
	free(ids->draft);
	free(ids);
}

/* What an origin has from the end of its sample. */
struct origin_tail {
	uint64_t cgroup;
	int32_t descriptor;
};

static ALWAYS_INLINE struct origin_tail
tail_of(const struct event_decoder *decoder, const struct perf_record *record, uint32_t lock_flags)
{
	bool has_descriptor =
		decoder->descriptor_bit && lock_flags && !contention_is_spinning(lock_flags);

	return (struct origin_tail){ perf_sample_cgroup(decoder->meta, record),
				     has_descriptor ? descriptor_argument(decoder->meta, record,
									  decoder->descriptor_bit)
						    : NO_DESCRIPTOR };
}

/* Its id is NO_ID as for origin_id_of. */
static struct seen_bytes look_up(struct origin_ids *ids, const struct perf_record *record,
				 struct origin_payload payload)
{
	const struct event_decoder *decoder = ids->decoder;
	struct origin *origin = ids->draft;
	uint64_t sample_type = decoder->plans[record->event].sample_type, cookie = 0;
	uint64_t hash = origin_read_chain(origin, record, decoder->meta->swap, decoder->user_frames,
					  &cookie);

	if (decoder->user_frames && (cookie || sample_type & PERF_SAMPLE_STACK_USER))
		return (struct seen_bytes){ .id = NO_ID };

	struct origin_tail tail = tail_of(decoder, record, payload.lock_flags);

	origin->lock_flags = payload.lock_flags;
	origin->name = payload.name;
	origin->cgroup = tail.cgroup;
	origin->descriptor = tail.descriptor;
	hash += (uint64_t)payload.name << 32 | payload.lock_flags;
	hash = hash_mix(hash_mix(hash, tail.cgroup), tail.descriptor);
	return interner_view_get(&ids->view, origin, origin_size(origin),
				 hash_finish(hash_mix(hash, hash >> 32)));
}

uint32_t origin_id_of(struct origin_ids *ids, const struct perf_record *record,
		      struct origin_payload payload)
{
	return look_up(ids, record, payload).id;
}

static ALWAYS_INLINE void read_again(struct perf_record *record, const uint8_t *bytes,
				     const struct near_id *id)
{
	record_start(record, bytes, kernel_header_at(bytes, false), 0);
	record->event = id->owner.event;
	read_sample_lists(&id->layout, record);
}

/* Leaves the origin in `guess`, if that is not NULL. */
static NOINLINE uint32_t look_up_at(struct origin_ids *ids, const uint8_t *bytes,
				    const struct near_id *id, struct origin_payload payload,
				    struct guess *guess)
{
	struct perf_record record;

	read_again(&record, bytes, id);

	struct seen_bytes found = look_up(ids, &record, payload);

	if (guess && ids->draft->depth)
		*guess = (struct guess){ found.bytes, found.id };
	return found.id;
}

static NOINLINE struct origin_tail tail_at(const struct event_decoder *decoder,
					   const uint8_t *bytes, const struct near_id *id,
					   uint32_t lock_flags)
{
	struct perf_record record;

	read_again(&record, bytes, id);
	return tail_of(decoder, &record, lock_flags);
}

static ALWAYS_INLINE uint64_t frame_at(const uint8_t *frames, size_t index)
{
	return load_u64(frames + index * sizeof(uint64_t), false);
}

static ALWAYS_INLINE uint64_t sum_of_first(const uint8_t *frames, size_t count)
{
	uint64_t sum = 0;

#pragma GCC unroll 8
	for (size_t i = 1; i < GUESS_FRAMES; i += 2) {
		if (i >= count)
			break;
		sum += frame_at(frames, i - 1) + frame_at(frames, i);
	}
	return sum;
}

/* Whether the frames up to the next context marker are an origin's. */
static ALWAYS_INLINE bool has_frames(const struct origin *origin, const uint8_t *frames,
				     size_t count)
{
	size_t depth = origin->depth;

	return depth <= count &&
	       (depth == count || frame_at(frames, depth) >= PERF_CONTEXT_FIRST) &&
	       !memcmp(origin->addresses, frames, depth * sizeof(uint64_t));
}

uint32_t origin_id_at(struct origin_ids *ids, const uint8_t *bytes, const struct near_id *id,
		      struct origin_payload payload)
{
	const struct event_decoder *decoder = ids->decoder;
	const uint8_t *chain = bytes + id->layout.sample.size; /* its length, and its words */
	const uint8_t *frames = chain + 2 * sizeof(uint64_t);

	if (unlikely(decoder->user_frames || !id->layout.has_chain || !frame_at(chain, 0) ||
		     frame_at(chain, 1) != PERF_CONTEXT_KERNEL))
		return look_up_at(ids, bytes, id, payload, NULL);

	size_t count = frame_at(chain, 0) - 1;
	struct origin_tail tail = { 0, NO_DESCRIPTOR };

	if (id->layout.has_cgroup_or_registers)
		tail = tail_at(decoder, bytes, id, payload.lock_flags);

	uint64_t sum = sum_of_first(frames, count) + count + tail.cgroup + tail.descriptor +
		       ((uint64_t)payload.lock_flags << 32 | payload.name);
	struct guess *guess = &ids->guesses[hash_mix(0, sum) >> (64 - GUESS_BITS)];
	const struct origin *origin = guess->origin;

	return likely(origin && origin->name == payload.name &&
		      origin->lock_flags == payload.lock_flags && origin->cgroup == tail.cgroup &&
		      origin->descriptor == tail.descriptor && has_frames(origin, frames, count))
		       ? guess->id
		       : look_up_at(ids, bytes, id, payload, guess);
}
