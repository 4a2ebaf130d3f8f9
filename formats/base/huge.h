/*
 * Allocates large blocks that will be filled at once, in huge pages where it can. With ordinary
 * pages, the page faults can cost more than filling the block does.
 */
#ifndef FORMATS_BASE_HUGE_H
#define FORMATS_BASE_HUGE_H

#include "formats/base/alloc.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* Like xmalloc, but in huge pages where the system offers them. For free() and realloc(). */
RETURNS_NONNULL void *xmalloc_huge(size_t size);

#endif
