/*
 * Parses and holds the naming rules, which list known locks and the functions that take them.
 * plockan-rules(5) gives their syntax. struct rules owns all their strings and lists.
 */
#ifndef ANALYZER_NAMING_RULES_H
#define ANALYZER_NAMING_RULES_H

#include "analyzer/model/lock_name.h"
#include "analyzer/model/user_frames.h"
#include "analyzer/model/wait.h"
#include "analyzer/naming/naming.h"
#include "formats/base/interner.h"
#include "formats/base/table.h"

#define RULES_VERSION 1

/* Stands for whatever else a function takes. */
#define RULES_OTHER_LOCK "?"

struct known_lock {
	struct known_lock_key {
		const char *name;
		uintptr_t type; /* enum lock_type, as wide as a pointer so that nothing is padded */
	} key;
	uint32_t parent; /* the lock that it is a kind of, which has no parent itself; or NO_ID */
	bool has_kinds;
	bool is_global; /* a static object, and so never at an allocated address */
	bool is_percpu; /* one per-CPU variable, and so at one offset in a page on every CPU */
};

/* Which instance of a lock a function takes. These are bits. */
enum instance {
	INSTANCE_ANY = 0,
	INSTANCE_OWN = 1 << 0,	 /* the running process's */
	INSTANCE_LOCAL = 1 << 1, /* the running CPU's */
};

/* One frame of a pattern. */
struct step {
	struct alternative {
		const char *glob;
		const struct alternative *next;
	} const *alternatives;
	const struct step *caller; /* or NULL */
};

struct pattern {
	uint32_t lock;
	enum instance instance;
	uint32_t since, before; /* kernel_version numbers */
	bool by_user;
	const struct step *first;
	uint32_t length;
};

/* Finds ids by name, once it is sorted. */
struct name_index {
	VEC(struct indexed_name {
		const char *name;
		uint32_t id;
	}) entries;
};

struct rules {
	struct interner strings;
	struct pool steps;
	TABLE(struct known_lock) locks;
	VEC(struct pattern) patterns;
	struct name_index members;	/* of locks; a lock's name is one of its members */
	struct name_index exact_firsts; /* of patterns, by what their first step can be */
	struct name_index wildcard_firsts;
	struct user_patterns user_patterns;
};

/* Adds the rules in `text`, into which it writes. An error gives the line. */
int rules_parse(struct rules *rules, char *text, size_t size, bool by_user, struct error *err);

/* The entries with this name: returns their number. */
size_t name_index_find(const struct name_index *index, const char *name,
		       const struct indexed_name **first);

/* A number that orders releases by their first two parts; 0 if the text does not start so. */
uint32_t kernel_version(const char *release);

static inline const struct known_lock *rules_lock(const struct rules *rules, uint32_t id)
{
	return &rules->locks.items[id];
}

#endif
