/* Copies the addresses of a sample's call chain into a struct origin (see event.h). */
#ifndef DECODERS_ORIGIN_H
#define DECODERS_ORIGIN_H

#include "decoders/event.h"

/* Room for any call chain, since a sample has less than 64 KiB. */
#define ORIGIN_SIZE_MAX (sizeof(struct origin) + 64 * KIB)

static inline size_t origin_size(const struct origin *origin)
{
	return sizeof(*origin) + origin->depth * sizeof(*origin->addresses);
}

/* A rotation and a sum make a shorter chain of instructions than hash_mix. */
static ALWAYS_INLINE uint64_t origin_hash_frame(uint64_t hash, uint64_t address)
{
	return (hash << 11 | hash >> 53) + address;
}

/* Copies addresses up to the next context marker, and returns their number. */
static ALWAYS_INLINE size_t origin_add_frames(uint64_t *to, const uint8_t *from, size_t most,
					      bool swap, uint64_t *hash)
{
	size_t count = 0;

	for (uint64_t word; count < most; count++) {
		word = load_u64(from + count * sizeof(word), swap);
		if (word >= PERF_CONTEXT_FIRST)
			break;
		to[count] = word;
		*hash = origin_hash_frame(*hash, word);
	}
	return count;
}

/*
 * Fills in the addresses, and returns their hash. Frames of a hypervisor or a guest are left out:
 * the capture's symbols are not theirs. If the user frames come in a later record, sets `*cookie`.
 */
static ALWAYS_INLINE uint64_t origin_read_chain(struct origin *origin,
						const struct perf_record *record, bool swap,
						bool user_frames, uint64_t *cookie)
{
	const uint8_t *at = record->bytes + record->chain_offset;
	const uint8_t *end = at + record->chain_depth * sizeof(uint64_t);
	bool from_user = (record->misc & PERF_CPUMODE_MASK) == PERF_CPUMODE_USER;
	uint64_t context = from_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL, hash = 0;
	size_t depth = 0, kernel_depth = 0;

	/* Nearly every chain starts with the kernel's frames. */
	if (likely(at < end && load_u64(at, swap) == PERF_CONTEXT_KERNEL)) {
		context = PERF_CONTEXT_KERNEL;
		kernel_depth = depth = origin_add_frames(origin->addresses, at + sizeof(uint64_t),
							 record->chain_depth - 1U, swap, &hash);
		at = !user_frames && depth ? end : at + (1 + depth) * sizeof(uint64_t);
	}
	while (unlikely(at < end)) {
		uint64_t word = load_u64(at, swap);

		if (word >= PERF_CONTEXT_FIRST) {
			if (!user_frames && depth)
				break;
			context = word;
		} else if (context == PERF_CONTEXT_KERNEL && depth == kernel_depth) {
			origin->addresses[depth++] = word;
			hash = origin_hash_frame(hash, word);
			kernel_depth = depth;
		} else if (user_frames && context == PERF_CONTEXT_USER && word) {
			origin->addresses[depth++] = word;
			hash = origin_hash_frame(hash, word);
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

#endif
