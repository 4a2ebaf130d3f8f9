/*
 * Gives one view of C types, whether BTF or DWARF describes them. It finds the path of members that
 * leads to a lock inside a type, such as "d_lockref.lock".
 */
#ifndef FORMATS_SYMBOLS_TYPES_H
#define FORMATS_SYMBOLS_TYPES_H

#include "formats/base/util.h"

/* Valid while its source is open. `handle` is NULL for void, and where there is no such type. */
struct type {
	const struct type_reader *reader;
	void *source, *handle;
	unsigned dimension; /* of an array that has several */
};

struct type_info {
	enum {
		TYPE_OTHER,
		TYPE_ALIAS,  /* a typedef or a qualifier */
		TYPE_STRUCT, /* or a union */
		TYPE_ARRAY,
		TYPE_POINTER,
	} kind;
	const char *name; /* NULL when it has none */
	uint64_t size;	  /* for an array, in elements; 0 when unknown */
	struct type target;
};

struct type_member {
	const char *name; /* NULL when it has none */
	uint64_t offset;
	struct type type;
};

struct type_reader {
	struct type_info (*describe)(struct type type);
	/* `*position` starts as NULL. Bit fields are left out. */
	bool (*next_member)(struct type type, void **position, struct type_member *member);
};

/* Describes a type behind its aliases. A struct without a tag takes its typedef's name. */
struct type_info type_resolve(struct type *type);

/* 0 when unknown. */
uint64_t type_size(struct type type);

/* The offset of a member such as "d_lockref.lock". Anonymous members are looked into. */
bool type_member_offset(struct type type, const char *path, uint64_t *offset);

/* The name of the kernel's or the C library's lock type that this is, or NULL. */
const char *type_lock_name(struct type type);

#define TYPE_DEPTH_MAX 24

struct type_path {
	size_t count;
	struct type_step {
		const char *owner;  /* the struct that has the member; NULL if it has no name */
		const char *member; /* NULL for an element of an array */
		uint64_t index;
	} steps[TYPE_DEPTH_MAX];
	struct type end;
};

enum type_goal {
	GOAL_LOCK,    /* a lock that starts at the offset */
	GOAL_FUTEX,   /* a lock that holds the offset, or a number that starts there */
	GOAL_POINTER, /* a pointer that starts there */
};

/* False if there is no such thing at the offset, or a union has two. The path may be empty. */
bool type_find(struct type type, uint64_t offset, enum type_goal goal, struct type_path *path);

/* The struct's own member of a lock type such as "mutex". False unless it has exactly one. */
bool type_only_lock(struct type type, const char *lock_type, struct type_path *path);

/* As in C: "nodes[2].lock", or "[2].lock" for an array. NULL if it is empty. The caller frees it.
 */
char *type_path_text(const struct type_path *path);

/*
 * "struct.member", from the innermost struct that says what the lock is for, so that every way to
 * one lock gives one name: "inode.i_lock" within ext4_inode_info, "dentry.d_lockref.lock". NULL if
 * no struct has a name. `*generic`: the best was a container such as wait_queue_head.
 */
char *type_path_role(const struct type_path *path, bool *generic);

#endif
