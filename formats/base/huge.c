#include "formats/base/huge.h"

#include <sys/mman.h>

void *xmalloc_huge(size_t size)
{
	size_t rounded = (size + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES;
	void *block = NULL;

	if (rounded <= HUGE_PAGE_BYTES || posix_memalign(&block, HUGE_PAGE_BYTES, rounded))
		return xmalloc(size);
#ifdef MADV_HUGEPAGE
	(void)madvise(block, rounded, MADV_HUGEPAGE);
#endif
	return block;
}
