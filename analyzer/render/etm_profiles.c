/* The profiles that other programs read: flame graphs' and BOLT's. */
#include "analyzer/render/etm.h"
#include "analyzer/render/etm_words.h"
#include "formats/output/folded.h"

static void write_frame(struct out *out, char *label)
{
	folded_frame(out, label);
	free(label);
}

void etm_write_folded(struct out *out, const struct etm_follower *follower,
		      const struct etm_stack_counts *counts)
{
	const struct etm_stack *stacks = counts->calls.stacks.items;
	VEC(uint32_t) names = { 0 };

	vec_each(row, &counts->rows) {
		for (uint32_t id = row->key.stack; id != NO_ID; id = stacks[id].key.caller)
			vec_push(&names, stacks[id].key.name);
		write_frame(out, etm_who_label(&follower->threads.items[row->key.thread].who));
		while (names.count) {
			uint32_t name = names.items[--names.count];

			out_char(out, ';');
			write_frame(out, etm_name_label(&follower->names.items[name].key));
		}
		out_printf(out, " %" PRIu64 "\n", row->instructions);
	}
	vec_fini(&names);
}

static void write_location(struct out *out, uint64_t address)
{
	if (address == ETM_OTHER_FILE)
		out_text(out, " X:0");
	else
		out_printf(out, " %" PRIx64, address);
}

/* A branch ends with its mispredictions, which trace does not record. */
void etm_write_bolt(struct out *out, const struct etm_edges *edges)
{
	static const char letters[] = {
		[ETM_EDGE_BRANCH] = 'B', [ETM_EDGE_RANGE] = 'F', [ETM_EDGE_RETURNED_RANGE] = 'f'
	};

	vec_each(edge, edges) {
		out_char(out, letters[edge->key.kind]);
		write_location(out, edge->key.from);
		write_location(out, edge->key.to);
		out_printf(out, " %" PRIu64 "%s\n", edge->count,
			   edge->key.kind == ETM_EDGE_BRANCH ? " 0" : "");
	}
}
