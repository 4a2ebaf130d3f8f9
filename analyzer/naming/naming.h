/*
 * Gives locks their names and classes, in two steps. Facts need the capture and its symbols, and
 * are what a summary stores. Names follow from the profile and the rules alone.
 */
#ifndef ANALYZER_NAMING_NAMING_H
#define ANALYZER_NAMING_NAMING_H

#include "formats/base/error.h"

struct pass;
struct profile;
struct rules;

/* Strings are in the profile, and NULL when unknown. Zeroed, nothing is known. */
struct lock_facts {
	const char *symbol; /* the static object that holds it */
	uint64_t symbol_offset;
	const char *symbol_member;
	const char *traced_name; /* by lockdep's or the mmap_lock tracepoints */
	const char *role;	 /* of a futex that is no mutex, such as "condition wait" */
	const char *call_member; /* the struct.member that its call sites pass, by DWARF */
	int32_t owner_pid;	 /* by the mmap_lock tracepoints; 0 if they do not tell */
	bool is_dynamic;	 /* it is too far from the kernel to be a static object */
};

enum name_evidence {
	NAME_UNKNOWN,
	NAME_SYMBOL,
	NAME_TRACEPOINT,
	NAME_DEBUGINFO,
	NAME_STACK
};

/* NULL for NAME_UNKNOWN. */
const char *name_evidence_name(enum name_evidence evidence);

struct lock_name {
	const char *name;  /* or NULL */
	const char *class; /* never NULL once classified */
	enum name_evidence evidence;
	uint32_t owner;	  /* index of the process that it belongs to, or NO_ID */
	uint32_t part_of; /* index of the lock that it is inside, or NO_ID */
	int32_t cpu;	  /* that a per-CPU lock belongs to, or CPU_UNKNOWN */
};

/* The built-in rules, and those of the users' files, which go first. */
struct rules *rules_load(const char *const *paths, size_t count, struct error *err);
void rules_free(struct rules *rules);

/* Fills in the facts of a profile that was just made from `pass`, whose ids it shares. */
void naming_gather_facts(struct profile *profile, struct pass *pass);

/* Sets the caller of every stack. */
void naming_find_callers(struct profile *profile);

/* Sets the name of every lock, from all cells, selected or not. Callers are found already. */
void naming_classify(struct profile *profile, const struct rules *rules);

#endif
