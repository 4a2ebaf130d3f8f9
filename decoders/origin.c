#include "decoders/origin.h"

static ALWAYS_INLINE uint64_t read_chain(struct origin *origin, const struct perf_record *record,
					 bool swap, bool user_frames, uint64_t *cookie)
{
	const uint8_t *at = record->bytes + record->chain_offset;
	const uint8_t *end = at + record->chain_depth * sizeof(uint64_t);
	bool from_user = (record->misc & PERF_CPUMODE_MASK) == PERF_CPUMODE_USER;
	uint64_t context = from_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL, hash = 0;
	size_t depth = 0, kernel_depth = 0;

	while (at < end) {
		uint64_t word = load_u64(at, swap);

		if (word >= PERF_CONTEXT_FIRST) {
			if (!user_frames && depth)
				break;
			context = word;
		} else if (context == PERF_CONTEXT_KERNEL && depth == kernel_depth) {
			/* The hot loop. A rotation and a sum make a shorter chain than hash_mix. */
			for (; at < end && (word = load_u64(at, swap)) < PERF_CONTEXT_FIRST;
			     at += sizeof(word)) {
				origin->addresses[depth++] = word;
				hash = (hash << 11 | hash >> 53) + word;
			}
			kernel_depth = depth;
			continue;
		} else if (user_frames && context == PERF_CONTEXT_USER && word) {
			origin->addresses[depth++] = word;
			hash = (hash << 11 | hash >> 53) + word;
		} else if (user_frames && context == PERF_CONTEXT_USER_DEFERRED) {
			*cookie = word;
			break;
		}
		at += sizeof(word);
	}
	origin->kernel_depth = kernel_depth;
	origin->depth = depth;
	return hash;
}

static NOINLINE uint64_t read_cgroup(const struct perf_meta *meta, const struct perf_record *record)
{
	struct perf_sample sample;
	struct error unused;

	return perf_sample_parse(meta, record, &sample, &unused) ? 0 : sample.cgroup;
}

uint64_t origin_read(struct origin *origin, const struct perf_meta *meta,
		     const struct perf_record *record, bool user_frames, uint64_t *cookie)
{
	bool has_cgroup = meta->events.items[record->event]->attr.sample_type & PERF_SAMPLE_CGROUP;

	*cookie = 0;
	origin->cgroup = has_cgroup ? read_cgroup(meta, record) : 0;
	return meta->swap ? read_chain(origin, record, true, user_frames, cookie)
			  : read_chain(origin, record, false, user_frames, cookie);
}
