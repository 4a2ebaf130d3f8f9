#include "formats/perf/sorting/folder.h"

#include "formats/perf/records/fixed_sample.h"
#include "formats/perf/sorting/pair_sites.h"

/* CPUs beyond these share a clock, and merely have fewer pairs folded. */
#define CLOCKS 1024

/* What find_half reads before it knows the size: a sample's start, and its chain's depth. */
#define HALF_START (USUAL_SAMPLE_START + 8)

struct folder {
	struct pair_rule rule;
	const struct event_set *events;
	uint64_t samples_to_pass;
	struct pair_sites sites;
	uint64_t newest_ns[CLOCKS]; /* by CPU */
};

/* The pairs of one CPU's ring have the same two ids, which then need no looking up. */
struct ring {
	uint64_t first_id, second_id;
	uint64_t newest_ns;
	uint32_t cpu;
	size_t id_at, task_at, time_at, cpu_at, lists_at;
	size_t has_chain;
};

/* One sample of a pair. */
struct half {
	size_t size;
	uint64_t chain_depth;
	const uint8_t *payload;
};

bool folder_can_follow(const struct pair_rule *rule, const struct event_set *events)
{
	const struct event_layout *first = &events->layouts[rule->first_event];

	return first->has_raw &&
	       !memcmp(first, &events->layouts[rule->second_event], sizeof(*first));
}

struct folder *folder_new(const struct pair_rule *rule, const struct event_set *events,
			  size_t memory)
{
	struct folder *folder = xcalloc(1, sizeof(*folder));

	folder->rule = *rule;
	folder->events = events;
	folder->samples_to_pass = rule->samples_left_whole;
	folder->sites.memory_left = memory;
	return folder;
}

void folder_free(struct folder *folder)
{
	if (!folder)
		return;
	pair_sites_fini(&folder->sites);
	free(folder);
}

static ALWAYS_INLINE void note(struct folder *folder, const struct perf_record *record)
{
	uint64_t *newest_ns = &folder->newest_ns[(uint32_t)record->cpu % CLOCKS];

	*newest_ns = MAX(*newest_ns, record->time_ns);
	if (unlikely(folder->samples_to_pass))
		folder->samples_to_pass -= record->type == PERF_RECORD_SAMPLE;
}

void folder_note(struct folder *folder, const struct perf_record *record)
{
	note(folder, record);
}

/* False unless the bytes start with a whole sample of this id and CPU, with all its payload. */
static ALWAYS_INLINE bool find_half(const struct ring *ring, uint64_t id, const uint8_t *bytes,
				    const uint8_t *end, struct half *half)
{
	size_t at = ring->lists_at;

	if (unlikely(end - bytes < HALF_START) ||
	    unlikely(load_u32(bytes, false) != PERF_RECORD_SAMPLE) ||
	    unlikely(load_u64(bytes + ring->id_at, false) != id) ||
	    unlikely(load_u32(bytes + ring->cpu_at, false) != ring->cpu))
		return false;
	half->size = load_u16(bytes + 6, false);
	half->chain_depth = likely(ring->has_chain) ? load_u64(bytes + at, false) : 0;
	at += (half->chain_depth + ring->has_chain) * sizeof(uint64_t) + sizeof(uint32_t);
	if (unlikely(half->chain_depth > UINT16_MAX) || unlikely(at > half->size) ||
	    unlikely(half->size > (size_t)(end - bytes)))
		return false;

	uint32_t raw_size = load_u32(bytes + at - sizeof(uint32_t), false);

	half->payload = bytes + at;
	return raw_size >= PAIR_PAYLOAD_SIZE && raw_size <= half->size - at;
}

static ALWAYS_INLINE uint32_t value_in(const uint8_t *payload)
{
	return load_u32(payload + PAIR_VALUE_AT, false);
}

static ALWAYS_INLINE bool has_first_value(const struct pair_rule *rule, const uint8_t *payload)
{
	return (value_in(payload) & rule->value_mask) == rule->masked_value;
}

/* Returns the size of the pair that the bytes start with, or 0 if they start with none. */
static ALWAYS_INLINE size_t fold_pair(struct folder *folder, const struct ring *ring,
				      const uint8_t *bytes, const uint8_t *end, struct pair *pair)
{
	struct half first, second;

	if (!find_half(ring, ring->first_id, bytes, end, &first) ||
	    unlikely(!has_first_value(&folder->rule, first.payload)) ||
	    !find_half(ring, ring->second_id, bytes + first.size, end, &second))
		return 0;

	const uint8_t *next = bytes + first.size,
		      *chain = bytes + ring->lists_at + sizeof(uint64_t);
	uint64_t key = load_u64(first.payload + PAIR_KEY_AT, false);

	if (unlikely(key != load_u64(second.payload + PAIR_KEY_AT, false)) ||
	    unlikely(value_in(second.payload)) ||
	    unlikely(memcmp(bytes + ring->task_at, next + ring->task_at, sizeof(uint64_t)) != 0))
		return 0;
	pair->pid = (int32_t)load_u32(bytes + ring->task_at, false);
	pair->tid = (int32_t)load_u32(bytes + ring->task_at + sizeof(uint32_t), false);
	if (unlikely(!pair->tid) && (load_u32(first.payload + PAIR_TASK_AT, false) ||
				     load_u32(second.payload + PAIR_TASK_AT, false)))
		return 0;
	pair->begin_ns = load_u64(bytes + ring->time_at, false);
	pair->end_ns = load_u64(next + ring->time_at, false);
	if (unlikely(pair->begin_ns <= ring->newest_ns) ||
	    unlikely(pair->end_ns < pair->begin_ns) || unlikely(pair->end_ns == TIME_NEVER) ||
	    unlikely(first.chain_depth && load_u64(chain, false) != PERF_CONTEXT_KERNEL))
		return 0;
	pair->site = pair_sites_find(
		&folder->sites, key, value_in(first.payload),
		(struct chain_words){ chain + sizeof(uint64_t),
				      first.chain_depth ? first.chain_depth - 1 : 0 });
	return likely(pair->site) ? first.size + second.size : 0;
}

/* Folds pairs that follow one another in a ring. Returns how many, and moves `*at` past them. */
static NOINLINE size_t fold_streak(struct folder *folder, struct ring ring, const uint8_t **at,
				   const uint8_t *end, struct pair *pairs)
{
	const uint8_t *bytes = *at;
	struct pair *pair = pairs;

	for (size_t size;
	     pair < pairs + STREAK_MAX && (size = fold_pair(folder, &ring, bytes, end, pair));
	     pair++) {
		prefetch_stream(bytes);
		prefetch_for_writing(pair);
		ring.newest_ns = pair->end_ns;
		bytes += size;
	}
	*at = bytes;
	return pair - pairs;
}

/* False unless a decoded sample is followed by one of the rule's second event. */
static bool find_ring(const struct folder *folder, const struct perf_record *first,
		      const uint8_t *next, const uint8_t *end, struct ring *ring)
{
	const struct event_set *events = folder->events;
	const struct event_layout *layout = &events->layouts[first->event];
	size_t size;
	const struct near_id *id =
		end - next < HALF_START ? NULL : usual_id(events, next, end - next, &size);

	if (!id || id->owner.event != folder->rule.second_event || size < id->least_usual_size)
		return false;
	*ring = (struct ring){ .first_id = load_u64(first->bytes + events->sample_id_offset, false),
			       .second_id = load_u64(next + events->sample_id_offset, false),
			       .newest_ns = folder->newest_ns[first->cpu % CLOCKS],
			       .cpu = first->cpu,
			       .id_at = events->sample_id_offset,
			       .task_at = layout->sample.tid,
			       .time_at = layout->sample.time,
			       .cpu_at = layout->sample.cpu,
			       .lists_at = layout->sample.size,
			       .has_chain = layout->has_chain };
	return true;
}

/* If the input starts with pairs, turns the record of its first sample into theirs. */
static NOINLINE bool take_streak(struct folder *folder, const struct fold_input *in,
				 struct perf_record *record, struct chunk *chunk)
{
	struct pair *pairs = chunk->pairs.items + chunk->pairs.count;
	const uint8_t *at = in->bytes;
	struct ring ring;

	if (!find_ring(folder, record, at + record->size, in->end, &ring))
		return false;

	size_t count = fold_streak(folder, ring, &at, in->end, pairs);

	if (!count)
		return false;
	*record = (struct perf_record){ .pairs = pairs,
					.time_ns = pairs->begin_ns,
					.type = PERF_RECORD_PAIRS,
					.size = at - in->bytes,
					.pid = TID_UNKNOWN,
					.tid = TID_UNKNOWN,
					.cpu = record->cpu,
					.event = PERF_NO_EVENT,
					.pair_count = count };
	chunk->pairs.count += count;
	chunk->folded_size += record->size;
	folder->newest_ns[record->cpu % CLOCKS] = pairs[count - 1].end_ns;
	return true;
}

static ALWAYS_INLINE bool may_start_pair(const struct folder *folder,
					 const struct perf_record *sample)
{
	return sample->event == folder->rule.first_event && sample->raw_size >= PAIR_PAYLOAD_SIZE &&
	       has_first_value(&folder->rule, sample->bytes + sample->raw_offset) &&
	       !folder->samples_to_pass;
}

/* Decodes the copy, since a mapped file can change. The chunk does not count its bytes yet. */
static ALWAYS_INLINE bool copy_sample(const struct event_set *events, const struct fold_input *in,
				      struct chunk *chunk, struct perf_record *record)
{
	size_t size;

	return in->end - in->bytes >= USUAL_SAMPLE_START &&
	       usual_id(events, in->bytes, in->end - in->bytes, &size) &&
	       size + USUAL_SAMPLE_START <= chunk->capacity - chunk->size &&
	       size >= PERF_RECORD_HEADER_SIZE &&
	       decode_usual(events, memcpy(chunk->bytes + chunk->size, in->bytes, size), size,
			    record);
}

uint64_t fold_usual_samples(struct folder *folder, struct fold_input *input, struct chunk *chunk,
			    uint64_t *counts)
{
	/* Copies, which the compiler knows that no record's store can change. */
	const struct event_set events = *folder->events;
	struct fold_input in = *input;
	uint64_t newest_ns = 0;

	/* A pair takes more than 64 bytes of input. */
	vec_reserve(&chunk->pairs, folder_most_items(chunk) + chunk->capacity / 64);
	for (;; chunk->records.count++) {
		vec_reserve(&chunk->records, chunk->records.count + 1);

		struct perf_record *record = &chunk->records.items[chunk->records.count];

		if (!copy_sample(&events, &in, chunk, record))
			break;
		if (may_start_pair(folder, record) && take_streak(folder, &in, record, chunk)) {
			counts[folder->rule.first_event] += record->pair_count;
			counts[folder->rule.second_event] += record->pair_count;
			newest_ns = MAX(newest_ns, record->pairs[record->pair_count - 1].end_ns);
		} else {
			prefetch_stream(in.bytes);
			prefetch_for_writing(record);
			note(folder, record);
			counts[record->event]++;
			newest_ns = MAX(newest_ns, record->time_ns);
			chunk->size += record->size;
		}
		record->file_offset = in.file_offset;
		fold_input_skip(&in, record->size);
	}
	*input = in;
	return newest_ns;
}
