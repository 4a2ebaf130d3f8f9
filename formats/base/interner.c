#include "formats/base/interner.h"

void interner_fini(struct interner *interner)
{
	vec_fini(&interner->entries);
	hash_index_fini(&interner->index);
	pool_fini(&interner->pool);
}

uint32_t intern_bytes(struct interner *interner, const void *bytes, size_t size)
{
	uint32_t hash = hash_bytes(bytes, size), probe = hash, id;

	while ((id = hash_index_next(&interner->index, hash, &probe)) != NO_ID) {
		const struct interned *entry = &interner->entries.items[id];

		if (entry->size == size && (!size || !memcmp(entry->bytes, bytes, size)))
			return id;
	}
	id = interner->entries.count;
	vec_push(&interner->entries,
		 (struct interned){ pool_copy(&interner->pool, bytes, size), size });
	hash_index_add(&interner->index, hash, id);
	return id;
}

const char *intern_text(struct interner *interner, const char *text, size_t most)
{
	uint32_t id = intern_bytes(interner, text, strnlen(text, most));

	return interner->entries.items[id].bytes;
}

const char *intern_string(struct interner *interner, const char *text)
{
	return text ? intern_text(interner, text, strlen(text)) : NULL;
}

const char *intern_format(struct interner *interner, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	const char *kept = intern_text(interner, text, strlen(text));

	free(text);
	return kept;
}
