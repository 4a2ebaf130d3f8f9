/*
 * Keeps the history of each process's address space. Nothing is forgotten, so an address can be
 * looked up for any time, during the pass or after it. Changes must be fed in time order. A zeroed
 * struct is empty.
 */
#ifndef ANALYZER_SYMBOLS_SPACES_H
#define ANALYZER_SYMBOLS_SPACES_H

#include "analyzer/symbols/maps.h"
#include "formats/base/table.h"

struct spaces {
	VEC(struct space) spaces;
	VEC(struct space_change) changes;
	VEC(struct space_link) links;
	TABLE(struct space_block) blocks;
	TABLE(struct space_owner) owners;
	TABLE(struct code_layout) layouts;
};

void spaces_fini(struct spaces *spaces);

void spaces_fork(struct spaces *spaces, int32_t pid, int32_t parent_pid, uint64_t time_ns);
void spaces_exec(struct spaces *spaces, int32_t pid, uint64_t time_ns);
void spaces_map(struct spaces *spaces, int32_t pid, uint64_t time_ns,
		const struct mapping *mapping);

/* As maps_code_layout. */
uint32_t spaces_layout(const struct spaces *spaces, int32_t pid);

/* NULL if nothing was mapped at the place, or different things were. */
const struct mapping *spaces_at(const struct spaces *spaces, const struct place *place);
const struct mapping *spaces_code_below(const struct spaces *spaces, const struct place *place);

#endif
