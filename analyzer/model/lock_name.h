/*
 * What is known about which lock an address is. struct lock_facts has what the capture and its
 * symbols say. struct lock_name has the name and class that analyzer/naming derives from those
 * facts and its rules.
 */
#ifndef ANALYZER_MODEL_LOCK_NAME_H
#define ANALYZER_MODEL_LOCK_NAME_H

#include "formats/base/util.h"

/* Strings are in the profile, and NULL when unknown. Zeroed, nothing is known. */
struct lock_facts {
	const char *symbol; /* the static object that holds it */
	uint64_t symbol_offset;
	const char *symbol_member;
	const char *traced_name; /* by lockdep's or the mmap_lock tracepoints */
	const char *role;	 /* of a futex; see futex_role.h */
	const char *call_member; /* the struct.member that its call sites pass, by DWARF */
	const char *path;	 /* of the descriptor that its waiters' system calls were on */
	uint32_t descriptor;	 /* that descriptor plus one, if it was always the same; or 0 */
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

/* The structure that a lock is in. Each member is NULL or 0 if it is unknown. */
struct lock_object {
	const char *type, *path;
	uint64_t address;
	uint32_t descriptor; /* plus one */
};

struct lock_name {
	struct lock_object object;
	const char *name;  /* or NULL */
	const char *class; /* never NULL once classified */
	enum name_evidence evidence;
	uint32_t owner;	  /* index of the process that it belongs to, or NO_ID */
	uint32_t part_of; /* index of the lock that it is inside, or NO_ID */
	int32_t cpu;	  /* that a per-CPU lock belongs to, or CPU_UNKNOWN */
};

#endif
