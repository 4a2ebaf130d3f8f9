/*
 * An interner (see interner.h) that several threads can use at once. Each thread has a view that
 * caches what it has seen, so it takes the lock only for bytes that are new to it. The ids depend
 * on the threads' timing, so no output may depend on them.
 */
#ifndef FORMATS_BASE_SHARED_INTERNER_H
#define FORMATS_BASE_SHARED_INTERNER_H

#include "formats/base/interner.h"
#include <pthread.h>

/* Start one as { .lock = PTHREAD_MUTEX_INITIALIZER }. */
struct shared_interner {
	pthread_mutex_t lock;
	struct interner interner;
};

void shared_interner_fini(struct shared_interner *shared);
struct interned shared_interner_get(struct shared_interner *shared, uint32_t id);

struct seen_bytes {
	const void *bytes;
	uint32_t size, id;
};

/* Start one as { .shared = shared }. */
struct interner_view {
	struct shared_interner *shared;
	VEC(struct seen_bytes) seen;
	struct hash_index index;
};

void interner_view_fini(struct interner_view *view);

/* Private. */
struct seen_bytes interner_view_add(struct interner_view *view, const void *bytes, size_t size,
				    uint32_t hash);

/* The kept copy and its id. `hash` is from hash_finish, and the same whenever the bytes are. */
static ALWAYS_INLINE struct seen_bytes
interner_view_get(struct interner_view *view, const void *bytes, size_t size, uint32_t hash)
{
	for (uint32_t probe = hash, i;
	     (i = hash_index_next(&view->index, hash, &probe)) != NO_ID;) {
		const struct seen_bytes *seen = &view->seen.items[i];

		if (likely(seen->size == size && !memcmp(seen->bytes, bytes, size)))
			return *seen;
	}
	return interner_view_add(view, bytes, size, hash);
}

#endif
