#include "formats/base/shared_interner.h"

void shared_interner_fini(struct shared_interner *shared)
{
	interner_fini(&shared->interner);
	pthread_mutex_destroy(&shared->lock);
}

struct interned shared_interner_get(struct shared_interner *shared, uint32_t id)
{
	pthread_mutex_lock(&shared->lock);
	struct interned found = shared->interner.entries.items[id];
	pthread_mutex_unlock(&shared->lock);

	return found;
}

void interner_view_fini(struct interner_view *view)
{
	vec_fini(&view->seen);
	hash_index_fini(&view->index);
}

struct seen_bytes interner_view_add(struct interner_view *view, const void *bytes, size_t size,
				    uint32_t hash)
{
	struct shared_interner *shared = view->shared;

	pthread_mutex_lock(&shared->lock);
	uint32_t id = intern_bytes(&shared->interner, bytes, size);
	const void *kept = shared->interner.entries.items[id].bytes;
	pthread_mutex_unlock(&shared->lock);

	hash_index_add(&view->index, hash, view->seen.count);
	return vec_push(&view->seen, (struct seen_bytes){ kept, size, id });
}
