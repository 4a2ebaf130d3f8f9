/*
 * Reads the list in which `plockan record` notes what each file descriptor of the recorded
 * processes was open on. Each line covers one descriptor for one stretch of time: PID FD FIRST_NS
 * LAST_NS PATH.
 */
#ifndef FORMATS_SYMBOLS_DESCRIPTOR_LIST_H
#define FORMATS_SYMBOLS_DESCRIPTOR_LIST_H

#include "formats/base/error.h"
#include "formats/base/load.h"
#include "formats/base/vec.h"

struct descriptor_span {
	uint64_t key; /* the pid in the upper half, and the descriptor in the lower */
	uint64_t first_ns, last_ns;
	const char *path;
};

static inline uint64_t descriptor_key(int32_t pid, int32_t descriptor)
{
	return (uint64_t)(uint32_t)pid << 32 | (uint32_t)descriptor;
}

/* Zeroed is empty. */
struct descriptor_list {
	VEC(struct descriptor_span) spans; /* by key, and then by time */
	struct loaded_file text;
};

int descriptor_list_load(struct descriptor_list *list, const char *path, struct error *err);
void descriptor_list_fini(struct descriptor_list *list);

#endif
