#include "analyzer/modules/etm/stack_counts.h"

static bool on_call(void *state, const struct etm_call *call)
{
	struct etm_stack_counts *counts = state;
	struct etm_stack_count_key key = { call->thread, call->stack };

	if (call->instructions)
		table_get(&counts->rows, &key)->instructions += call->instructions;
	return true;
}

int etm_count_stacks(struct etm_follower *follower, uint64_t levels,
		     struct etm_stack_counts *counts, struct error *err)
{
	counts->calls = (struct etm_calls){ on_call, counts, .levels = levels };
	return etm_list_calls(&counts->calls, follower, err);
}

void etm_stack_counts_fini(struct etm_stack_counts *counts)
{
	etm_calls_fini(&counts->calls);
	table_fini(&counts->rows);
}
