#include "analyzer/model/owner_counts.h"

#include "formats/base/hash.h"

struct owner_counts *owner_counts_new(void)
{
	struct owner_counts *counts = xcalloc(1, sizeof(*counts));

	counts->spill.memory_left = 8 * MIB;
	counts->rows.spill = &counts->spill;
	return counts;
}

void owner_counts_free(struct owner_counts *counts)
{
	if (!counts)
		return;
	row_table_fini(&counts->rows);
	spill_fini(&counts->spill);
	free(counts);
}

static void write_out(struct owner_counts *counts, struct owner_count *recent)
{
	if (recent->count)
		memcpy(row_table_add(&counts->rows, sizeof(*recent)), recent, sizeof(*recent));
	*recent = (struct owner_count){ 0 };
}

void owner_counts_add(struct owner_counts *counts, const struct owner_count *part)
{
	uint32_t hash = hash_finish(hash_mix(0, (uint64_t)part->group << 32 | part->process));
	struct owner_count *recent = &counts->recent[hash % RECENT_OWNER_COUNTS];

	if (recent->group != part->group || recent->process != part->process)
		write_out(counts, recent);
	*recent = (struct owner_count){ part->group, part->process, recent->count + part->count,
					add_saturating(recent->total_ns, part->total_ns) };
}

void owner_counts_flush(struct owner_counts *counts)
{
	for (size_t i = 0; i < RECENT_OWNER_COUNTS; i++)
		write_out(counts, &counts->recent[i]);
}
