#include "analyzer/summary/codec.h"
#include "analyzer/summary/columns.h"

#define ITEMS_AHEAD 16

/* The items of a table that are written. */
struct selection {
	uint32_t *new_ids; /* by old id; NO_ID for those left out */
	VEC(uint32_t) old_ids;
};

struct encoder {
	const struct summary *summary;
	struct selection tables[TABLE_COUNT];
	struct interner strings;
	struct out *out;   /* of the present column */
	uint64_t previous; /* in it */
};

static void put_number(struct out *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		out_char(out, (char)(value | 0x80));
	out_char(out, (char)value);
}

/* Takes two's complement, and puts the sign in the lowest bit. */
static void put_signed(struct out *out, uint64_t value)
{
	put_number(out, value << 1 ^ (value >> 63 ? UINT64_MAX : 0));
}

static uint32_t stored_depth(const struct stack *stack)
{
	return MIN(stack->depth, STORED_DEPTH_MAX);
}

static void keep(struct encoder *encoder, enum table_id table, uint32_t id)
{
	struct selection *selection = &encoder->tables[table];

	if (id == NO_ID || selection->new_ids[id] != NO_ID)
		return;
	selection->new_ids[id] = selection->old_ids.count;
	vec_push(&selection->old_ids, id);
}

static void keep_referred(struct encoder *encoder, const struct stored_column *column,
			  const void *item)
{
	const struct profile *profile = &encoder->summary->profile;
	const struct stack *stack = item;

	if (column->kind == COLUMN_REFERENCE)
		keep(encoder, column->limit, member_load(item, column));
	if (column->kind == COLUMN_FRAMES)
		for (uint32_t i = 0; i < stored_depth(stack); i++)
			keep(encoder, TABLE_FRAMES, profile->stack_frames.items[stack->first + i]);
	if (column->kind == COLUMN_HOLDS)
		for (uint32_t id = member_load(item, column); id != NO_ID;
		     id = profile->holds.items[id].next)
			keep(encoder, TABLE_HOLDS, id);
}

/* Of two names of one thread, the later has the higher id, and that must stay so. */
static void restore_order(struct selection *selection, size_t count)
{
	size_t kept = 0;

	for (uint32_t id = 0; id < count; id++) {
		if (selection->new_ids[id] == NO_ID)
			continue;
		selection->new_ids[id] = kept;
		selection->old_ids.items[kept++] = id;
	}
}

static bool is_kept_whole(enum table_id table)
{
	return table != TABLE_FRAMES && table != TABLE_STACKS && table != TABLE_PROCESSES &&
	       table != TABLE_THREADS && table != TABLE_HOLDS;
}

static void select_items(struct encoder *encoder)
{
	const struct summary *summary = encoder->summary;

	for (enum table_id table = 0; table < TABLE_COUNT; table++) {
		size_t count = stored_count(summary, table);

		encoder->tables[table].new_ids = memset(xcalloc(count + 1, sizeof(uint32_t)), 0xff,
							count * sizeof(uint32_t));
		for (uint32_t id = 0; is_kept_whole(table) && id < count; id++)
			keep(encoder, table, id);
	}
	keep(encoder, TABLE_STACKS, EMPTY_STACK);
	for (enum table_id table = TABLE_COUNT; table-- > 0;) {
		const struct selection *selection = &encoder->tables[table];

		for (size_t i = 0; i < selection->old_ids.count; i++) {
			const void *item = stored_item(summary, table, selection->old_ids.items[i]);

			for (const struct stored_column *column = stored_tables[table].columns;
			     column->tag; column++)
				keep_referred(encoder, column, item);
		}
	}
	restore_order(&encoder->tables[TABLE_THREADS], summary->profile.threads.count);
}

/* One or two waits are their own extremes, and need no histogram. */
static void put_stats(struct out *out, const struct wait_stats *stats)
{
	struct histogram_bar bars[HISTOGRAM_BUCKETS];

	put_number(out, stats->count);
	if (stats->count >= 1)
		put_number(out, stats->min_ns);
	if (stats->count >= 2)
		put_number(out, stats->max_ns - stats->min_ns);
	if (stats->count <= 2)
		return;
	put_number(out, stats->total_ns);

	size_t count = histogram_bars(&stats->histogram, bars);

	for (size_t i = 0; i < count; i++) {
		put_number(out, bars[i].bucket - (i ? bars[i - 1].bucket + 1 : 0));
		put_number(out, bars[i].count);
	}
}

static void put_frames(struct encoder *encoder, const struct stack *stack)
{
	const uint32_t *frames = encoder->summary->profile.stack_frames.items;

	put_number(encoder->out, stored_depth(stack));
	for (uint32_t i = 0; i < stored_depth(stack); i++)
		put_number(encoder->out,
			   encoder->tables[TABLE_FRAMES].new_ids[frames[stack->first + i]]);
}

static void put_hold_count(struct encoder *encoder, uint32_t hold)
{
	size_t count = 0;

	for (; hold != NO_ID; hold = encoder->summary->profile.holds.items[hold].next)
		count++;
	put_number(encoder->out, count);
}

/* The last slice has what is left of the group's total. */
static void put_slices(struct encoder *encoder, const struct group_slices *slices)
{
	put_number(encoder->out, slices->occupied);
	for (int i = 0; i < __builtin_popcount(slices->occupied) - 1; i++)
		put_number(encoder->out, encoder->summary->slice_ns.items[slices->first + i]);
}

static void put_string(struct encoder *encoder, const char *const *text)
{
	put_number(encoder->out,
		   *text ? intern_bytes(&encoder->strings, *text, strlen(*text)) + 1 : 0);
}

static void put_reference(struct encoder *encoder, enum table_id table, uint32_t id)
{
	put_number(encoder->out, id == NO_ID ? 0 : encoder->tables[table].new_ids[id] + 1);
}

static void put_member(struct encoder *encoder, const struct stored_column *column,
		       const void *item)
{
	const void *member = (const char *)item + column->offset;

	switch (column->kind) {
	case COLUMN_NUMBER:
		put_number(encoder->out, member_load(item, column));
		break;
	case COLUMN_SIGNED:
		put_signed(encoder->out, (int64_t)(int32_t)member_load(item, column));
		break;
	case COLUMN_STEPS:
		put_signed(encoder->out, member_load(item, column) - encoder->previous);
		encoder->previous = member_load(item, column);
		break;
	case COLUMN_STRING:
		put_string(encoder, member);
		break;
	case COLUMN_REFERENCE:
		put_reference(encoder, column->limit, member_load(item, column));
		break;
	case COLUMN_STATS:
		put_stats(encoder->out, member);
		break;
	case COLUMN_FRAMES:
		put_frames(encoder, member);
		break;
	case COLUMN_HOLDS:
		put_hold_count(encoder, member_load(item, column));
		break;
	case COLUMN_SLICES:
		put_slices(encoder, member);
	}
}

/* Writes what a memory output holds, and frees it. */
static void put_collected(struct out *out, struct out *collected, bool with_size)
{
	size_t size;
	char *bytes = out_take(collected, &size);

	if (with_size)
		put_number(out, size);
	out_write(out, bytes, size);
	free(bytes);
}

static void put_table(struct encoder *encoder, enum table_id table, struct out *out)
{
	const uint32_t *ids = encoder->tables[table].old_ids.items;
	size_t count = encoder->tables[table].old_ids.count;

	put_number(out, count);
	for (const struct stored_column *column = stored_tables[table].columns; column->tag;
	     column++) {
		encoder->out = out_open_memory();
		encoder->previous = 0;
		for (size_t i = 0; i < count; i++) {
			const char *ahead = stored_item(encoder->summary, table,
							ids[MIN(i + ITEMS_AHEAD, count - 1)]);

			__builtin_prefetch(ahead + column->offset);
			put_member(encoder, column, stored_item(encoder->summary, table, ids[i]));
		}
		put_number(out, column->tag);
		put_collected(out, encoder->out, true);
	}
	put_number(out, 0);
}

void summary_encode(const struct summary *summary, struct out *out)
{
	struct encoder encoder = { .summary = summary };
	struct out *tables = out_open_memory();

	select_items(&encoder);
	for (enum table_id table = 0; table < TABLE_COUNT; table++)
		put_table(&encoder, table, tables);
	put_number(out, encoder.strings.entries.count);
	vec_each(string, &encoder.strings.entries)
		out_write(out, string->bytes, string->size + 1);
	put_collected(out, tables, false);

	for (enum table_id table = 0; table < TABLE_COUNT; table++) {
		free(encoder.tables[table].new_ids);
		vec_fini(&encoder.tables[table].old_ids);
	}
	interner_fini(&encoder.strings);
}
