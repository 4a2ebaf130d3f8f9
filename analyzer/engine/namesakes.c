#include "analyzer/engine/namesakes.h"

void namesakes_fini(struct namesakes *namesakes)
{
	table_fini(&namesakes->all);
}

void namesakes_look_up(struct namesakes *namesakes, const char *comm, uint32_t thread)
{
	struct namesake *namesake = table_get(&namesakes->all, &comm);

	if (!namesake->thread)
		namesake->thread = thread + 1;
	namesakes->last = *namesake;
}
