/*
 * A hash table whose entries lie in one array, in the order of their insertion, so that walking
 * it gives the same order on every machine and an entry's index can serve as its id.
 *
 * An entry is a struct whose first member is called `key`. Keys are compared as bytes, so a key
 * type must have no padding. A zeroed table is empty. Adding or removing moves entries. The
 * vec_each macro walks a table too.
 */
#ifndef FORMATS_BASE_TABLE_H
#define FORMATS_BASE_TABLE_H

#include "formats/base/hash.h"
#include "formats/base/vec.h"

#define TABLE(type)                                                                                \
	struct {                                                                                   \
		type *items; /* NOLINT(bugprone-macro-parentheses): a type */                      \
		size_t count, capacity;                                                            \
		struct hash_index index;                                                           \
	}

/*
 * A key was mostly just filled in, member by member. Reading it in words of the same size lets the
 * compiler keep it in registers, and else spares the CPU a wait for those stores.
 */
struct key_form {
	size_t size;
	bool has_long_words;
};

#define KEY_FORM(key)                                                                              \
	((struct key_form){ sizeof(key), __alignof__(__typeof__(key)) >= __alignof__(uint64_t) &&  \
						 sizeof(key) % 8 == 0 })

/* The compiler objects here to a key of the wrong type. */
#define TABLE_KEY(t, key_pointer) (1 ? (key_pointer) : &(t)->items->key), KEY_FORM((t)->items->key)

/* The entry with this key, or NULL. */
#define table_find(t, key_pointer)                                                                 \
	((__typeof__((t)->items))table_lookup((t)->items, sizeof(*(t)->items), &(t)->index,        \
					      TABLE_KEY(t, key_pointer)))

/* The entry with this key. A new one is zero but for its key. */
#define table_get(t, key_pointer)                                                                  \
	__extension__({                                                                            \
		uint32_t found_id_ = table_id(t, key_pointer);                                     \
		&(t)->items[found_id_];                                                            \
	})

/* The index of the entry with this key, which is added if need be. */
#define table_id(t, key_pointer)                                                                   \
	__extension__({                                                                            \
		const __typeof__((t)->items->key) *key_ = (key_pointer);                           \
		uint32_t hash_ = hash_key(key_, KEY_FORM(*key_));                                  \
		uint32_t id_ = !(t)->items                                                         \
				       ? NO_ID                                                     \
				       : table_search((t)->items, sizeof(*(t)->items),             \
						      &(t)->index, key_, KEY_FORM(*key_), hash_);  \
		if (unlikely(id_ == NO_ID)) {                                                      \
			id_ = (t)->count;                                                          \
			memcpy(vec_add(t), key_, sizeof(*key_));                                   \
			hash_index_add(&(t)->index, hash_, id_);                                   \
		}                                                                                  \
		id_;                                                                               \
	})

/*
 * The same, but first tries the index at `*guess`, which may be any number, and leaves the right
 * one there. A right guess saves hashing the key, and a visit to the index.
 */
#define table_id_by_guess(t, key_pointer, guess)                                                   \
	__extension__({                                                                            \
		uint32_t *guess_ = (guess);                                                        \
		if (unlikely(*guess_ >= (t)->count ||                                              \
			     !is_same_key(&(t)->items[*guess_], TABLE_KEY(t, key_pointer))))       \
			*guess_ = table_id(t, key_pointer);                                        \
		*guess_;                                                                           \
	})

/*
 * The same with an array of guesses, chosen by the key's hash. That stays in the cache where a
 * large index does not, and so suits a table of which only recent entries are in use.
 */
#define table_id_of_recent(t, key_pointer, guesses)                                                \
	table_id_by_guess(t, key_pointer,                                                          \
			  &(guesses)[hash_key(TABLE_KEY(t, key_pointer)) % ARRAY_SIZE(guesses)])

/* Removes an entry, and moves the last one into its place. */
#define table_remove(t, entry)                                                                     \
	table_erase((t)->items, sizeof(*(t)->items), &(t)->count, &(t)->index,                     \
		    (entry) - (t)->items, KEY_FORM((t)->items->key))

#define table_fini(t) (hash_index_fini(&(t)->index), vec_fini(t))

static ALWAYS_INLINE uint64_t word_of_key(const void *key, struct key_form form, size_t at)
{
	uint64_t long_word;
	uint32_t word = 0;

	if (form.has_long_words) {
		memcpy(&long_word, (const char *)key + at, sizeof(long_word));
		return long_word;
	}
	memcpy(&word, (const char *)key + at, MIN(form.size - at, sizeof(word)));
	return word;
}

static ALWAYS_INLINE uint32_t hash_key(const void *key, struct key_form form)
{
	uint64_t state = 0;

#pragma GCC unroll 8
	for (size_t at = 0; at < form.size; at += 8) {
		uint64_t word = word_of_key(key, form, at);

		if (!form.has_long_words && at + 4 < form.size)
			word += word_of_key(key, form, at + 4) * UINT64_C(0x1d8e4e27c47d124f);
		state = hash_mix(state, word);
	}
	return hash_finish(state);
}

static ALWAYS_INLINE bool is_same_key(const void *a, const void *b, struct key_form form)
{
	const size_t step = form.has_long_words ? 8 : 4;

#pragma GCC unroll 8
	for (size_t at = 0; at < form.size; at += step)
		if (unlikely(word_of_key(a, form, at) != word_of_key(b, form, at)))
			return false;
	return true;
}

static ALWAYS_INLINE uint32_t table_search(const void *items, size_t item_size,
					   const struct hash_index *index, const void *key,
					   struct key_form form, uint32_t hash)
{
	uint32_t probe = hash, id;

	while ((id = hash_index_next(index, hash, &probe)) != NO_ID)
		if (likely(is_same_key((const char *)items + id * item_size, key, form)))
			break;
	return id;
}

static ALWAYS_INLINE void *table_lookup(void *items, size_t item_size,
					const struct hash_index *index, const void *key,
					struct key_form form)
{
	uint32_t id =
		!items ? NO_ID
		       : table_search(items, item_size, index, key, form, hash_key(key, form));

	return id == NO_ID ? NULL : (char *)items + id * item_size;
}

static ALWAYS_INLINE void table_erase(void *items, size_t item_size, size_t *count,
				      struct hash_index *index, uint32_t id, struct key_form form)
{
	char *entry = (char *)items + id * item_size;
	uint32_t last = --*count;

	hash_index_remove(index, hash_key(entry, form), id);
	if (id != last) {
		memcpy(entry, (char *)items + last * item_size, item_size);
		hash_index_renumber(index, hash_key(entry, form), last, id);
	}
}

#endif
