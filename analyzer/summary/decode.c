#include "analyzer/summary/codec.h"
#include "analyzer/summary/columns.h"
#include "formats/base/cursor.h"

struct decoder {
	struct summary *summary;
	struct error *err;
	VEC(const char *) strings;
	size_t first[TABLE_COUNT], count[TABLE_COUNT]; /* of this recording's items */
	size_t holds_taken;

	struct cursor at;  /* the present column, or the bytes between columns */
	uint64_t previous; /* in it */
};

#define fail(decoder, ...) cursor_fail(&(decoder)->at, (decoder)->err, __VA_ARGS__)

static int refuse_number(struct decoder *decoder)
{
	return fail(decoder, "a number is cut short or out of range");
}

static int take_long_number(struct decoder *decoder, uint64_t most, uint64_t *value)
{
	const uint8_t *bytes = decoder->at.at;
	size_t room = MIN(cursor_left(&decoder->at), 10);
	uint64_t sum = 0;

	*value = 0;
	for (size_t i = 0; i < room; i++) {
		sum |= (uint64_t)(bytes[i] & 0x7f) << 7 * i;
		if (bytes[i] & 0x80)
			continue;
		if (sum > most || (i == 9 && bytes[i] > 1))
			break;
		*value = sum;
		return cursor_skip(&decoder->at, i + 1, decoder->err);
	}
	return refuse_number(decoder);
}

/* Seven bits a byte, the lowest first. Most take one. */
static ALWAYS_INLINE int take_up_to(struct decoder *decoder, uint64_t most, uint64_t *value)
{
	if (!cursor_left(&decoder->at) || *decoder->at.at > MIN(most, 0x7f))
		return take_long_number(decoder, most, value);
	*value = *decoder->at.at;
	return cursor_skip(&decoder->at, 1, decoder->err);
}

static int take_number(struct decoder *decoder, uint64_t *value)
{
	return take_up_to(decoder, UINT64_MAX, value);
}

/* Of things that take at least a byte each. */
static int take_count(struct decoder *decoder, uint64_t *count)
{
	return take_up_to(decoder, cursor_left(&decoder->at), count);
}

static uint64_t unfold_sign(uint64_t folded)
{
	return folded >> 1 ^ (folded & 1 ? UINT64_MAX : 0);
}

static int take_histogram(struct decoder *decoder, struct wait_stats *stats)
{
	uint64_t left = stats->count, bucket = 0, gap, count;

	for (; left; left -= count, bucket++) {
		if (take_up_to(decoder, HISTOGRAM_BUCKETS, &gap) ||
		    take_up_to(decoder, left, &count))
			return -1;
		bucket += gap;
		if (bucket >= HISTOGRAM_BUCKETS)
			return refuse_number(decoder);
		histogram_add_bucket(&stats->histogram, bucket, count);
	}
	return 0;
}

static int take_stats(struct decoder *decoder, struct wait_stats *stats)
{
	uint64_t count, min_ns = 0, range_ns = 0;

	if (take_number(decoder, &count) || (count >= 1 && take_number(decoder, &min_ns)) ||
	    (count >= 2 && take_up_to(decoder, UINT64_MAX - min_ns, &range_ns)))
		return -1;
	if (count <= 2) {
		for (uint64_t i = 0; i < count; i++)
			stats_add_length(stats, min_ns + i * range_ns);
		return 0;
	}
	*stats = (struct wait_stats){ .count = count,
				      .min_ns = min_ns,
				      .max_ns = min_ns + range_ns };
	return take_number(decoder, &stats->total_ns) ? -1 : take_histogram(decoder, stats);
}

static int take_frames(struct decoder *decoder, struct stack *stack)
{
	struct profile *profile = &decoder->summary->profile;
	uint64_t depth, frame;

	if (take_up_to(decoder, decoder->count[TABLE_FRAMES] ? STORED_DEPTH_MAX : 0, &depth))
		return -1;
	*stack = (struct stack){ .first = profile->stack_frames.count, .depth = depth };
	while (depth--) {
		if (take_up_to(decoder, decoder->count[TABLE_FRAMES] - 1, &frame))
			return -1;
		vec_push(&profile->stack_frames, decoder->first[TABLE_FRAMES] + frame);
	}
	return 0;
}

static int take_holds(struct decoder *decoder, uint32_t *first_hold)
{
	struct hold *holds = decoder->summary->profile.holds.items;
	size_t first = decoder->first[TABLE_HOLDS] + decoder->holds_taken;
	uint64_t count;

	if (take_up_to(decoder, decoder->count[TABLE_HOLDS] - decoder->holds_taken, &count))
		return -1;
	*first_hold = count ? first : NO_ID;
	for (size_t i = 1; i <= count; i++)
		holds[first + i - 1].next = i < count ? first + i : NO_ID;
	decoder->holds_taken += count;
	return 0;
}

static int take_slices(struct decoder *decoder, struct group_slices *slices)
{
	struct summary *summary = decoder->summary;
	uint64_t left_ns =
		summary->profile.groups.items[slices - summary->slices.items].stats.total_ns;
	uint64_t occupied, ns;

	if (take_up_to(decoder, left_ns ? UINT32_MAX : 0, &occupied))
		return -1;
	if (left_ns && !occupied)
		return refuse_number(decoder);
	*slices = (struct group_slices){ occupied, summary->slice_ns.count };
	for (; occupied; occupied &= occupied - 1, left_ns -= ns) {
		ns = left_ns;
		if (occupied & (occupied - 1) && take_up_to(decoder, left_ns, &ns))
			return -1;
		vec_push(&summary->slice_ns, ns);
	}
	return 0;
}

/* 0 for none, or one more than an index below `count`. */
static int take_index(struct decoder *decoder, const struct stored_column *column, size_t count,
		      uint64_t *value)
{
	if (take_up_to(decoder, count, value))
		return -1;
	return *value || column->nullable ? 0 : refuse_number(decoder);
}

static int take_string(struct decoder *decoder, const struct stored_column *column,
		       const char **text)
{
	uint64_t value;

	if (take_index(decoder, column, decoder->strings.count, &value))
		return -1;
	*text = value ? decoder->strings.items[value - 1] : NULL;
	return 0;
}

/* Every recording starts with an empty stack, and all use that of the first. */
static int take_reference(struct decoder *decoder, const struct stored_column *column, uint32_t *id)
{
	enum table_id table = column->limit;
	uint64_t value;

	if (take_index(decoder, column, decoder->count[table], &value))
		return -1;
	*id = !value				    ? NO_ID
	      : table == TABLE_STACKS && value == 1 ? EMPTY_STACK
						    : decoder->first[table] + value - 1;
	return 0;
}

static int take_integer(struct decoder *decoder, const struct stored_column *column, void *item)
{
	uint64_t widest = UINT64_MAX >> (64 - 8 * column->size), value;
	bool is_plain = column->kind == COLUMN_NUMBER;

	if (take_up_to(decoder, is_plain && column->limit ? column->limit : widest, &value))
		return -1;
	if (!is_plain)
		value = unfold_sign(value);
	if (column->kind == COLUMN_STEPS)
		value = decoder->previous += value;
	if (column->kind == COLUMN_SIGNED && column->limit && value + 1 > column->limit + 1)
		return refuse_number(decoder);
	member_store(item, column, value);
	return 0;
}

static int take_member(struct decoder *decoder, const struct stored_column *column, void *item)
{
	void *member = (char *)item + column->offset;

	switch (column->kind) {
	case COLUMN_STRING:
		return take_string(decoder, column, member);
	case COLUMN_REFERENCE:
		return take_reference(decoder, column, member);
	case COLUMN_STATS:
		return take_stats(decoder, member);
	case COLUMN_FRAMES:
		return take_frames(decoder, member);
	case COLUMN_HOLDS:
		return take_holds(decoder, member);
	case COLUMN_SLICES:
		return take_slices(decoder, member);
	default:
		return take_integer(decoder, column, item);
	}
}

static int take_column(struct decoder *decoder, enum table_id table,
		       const struct stored_column *column, struct cursor bytes)
{
	char *item = stored_item(decoder->summary, table, decoder->first[table]);

	decoder->at = bytes;
	decoder->previous = 0;
	for (size_t i = 0; i < decoder->count[table]; i++, item += stored_tables[table].item_size)
		if (take_member(decoder, column, item))
			return -1;
	return cursor_left(&decoder->at) ? fail(decoder, "a column has too many items") : 0;
}

/* Leaves `columns[tag].at` NULL for those that are absent, and steps over unknown ones. */
static int find_columns(struct decoder *decoder, struct cursor columns[COLUMN_TAG_MAX + 1])
{
	for (;;) {
		struct cursor bytes;
		uint64_t tag, size;

		if (take_number(decoder, &tag))
			return -1;
		if (!tag)
			return 0;
		if (take_number(decoder, &size) ||
		    cursor_slice(&decoder->at, size, &bytes, decoder->err))
			return -1;
		if (tag <= COLUMN_TAG_MAX)
			columns[tag] = bytes;
	}
}

static bool count_is_possible(const struct decoder *decoder, enum table_id table, uint64_t count)
{
	if (table == TABLE_RECORDINGS || table == TABLE_TOTALS)
		return count == 1;
	if (table == TABLE_SLICES)
		return count == decoder->count[TABLE_GROUPS];
	return (count || table != TABLE_STACKS) && count < NO_ID - decoder->first[table];
}

static int take_table(struct decoder *decoder, enum table_id table)
{
	const struct stored_column *known = stored_tables[table].columns;
	struct cursor columns[COLUMN_TAG_MAX + 1] = { 0 };
	uint64_t count;

	decoder->first[table] = stored_count(decoder->summary, table);
	if (take_count(decoder, &count) || find_columns(decoder, columns))
		return -1;
	if (!count_is_possible(decoder, table, count))
		return fail(decoder, "there cannot be %" PRIu64, count);
	for (const struct stored_column *column = known; column->tag; column++)
		if (!column->optional && cursor_left(&columns[column->tag]) < count)
			return fail(decoder, "column %u is missing or short", column->tag);

	struct cursor rest = decoder->at;

	decoder->count[table] = count;
	stored_extend(decoder->summary, table, count);
	for (const struct stored_column *column = known; column->tag; column++)
		if (columns[column->tag].at &&
		    take_column(decoder, table, column, columns[column->tag]))
			return -1;
	decoder->at = rest;
	return 0;
}

static int take_strings(struct decoder *decoder)
{
	struct interner *strings = &decoder->summary->profile.strings;
	const char *text;
	uint64_t count;

	if (take_count(decoder, &count))
		return -1;
	while (count--) {
		if (cursor_string(&decoder->at, &text, decoder->err))
			return -1;
		vec_push(&decoder->strings, intern_string(strings, text));
	}
	return 0;
}

static void complete_open_wait(const struct profile *profile, struct wait *wait)
{
	const struct group_key *key = &profile->groups.items[wait->group].key;

	wait->address = profile->locks.items[key->lock].address;
	wait->lock = key->lock;
	wait->outer_lock = key->outer_lock;
	wait->stack = key->stack;
	wait->thread = key->thread;
	wait->cgroup = key->cgroup;
	wait->flags = key->flags;
	wait->type = key->type;
	wait->mode = key->mode;
	wait->state = WAIT_OPEN;
}

/* Checks what no one column can, and fills in the members that follow from others. */
static int complete(struct decoder *decoder)
{
	struct profile *profile = &decoder->summary->profile;

	if (profile->stacks.items[decoder->first[TABLE_STACKS]].depth)
		return fail(decoder, "the first stack is not empty");
	if (decoder->holds_taken != decoder->count[TABLE_HOLDS])
		return fail(decoder, "a hold belongs to no cell");
	if (profile->stack_frames.count >= NO_ID || decoder->summary->slice_ns.count >= NO_ID)
		return fail(decoder, "the recordings are too large to merge");
	for (size_t i = decoder->first[TABLE_LOCKS]; i < profile->locks.count; i++)
		profile->locks.items[i].recording = decoder->first[TABLE_RECORDINGS];
	for (size_t i = decoder->first[TABLE_OPEN_WAITS]; i < profile->open_waits.count; i++)
		complete_open_wait(profile, &profile->open_waits.items[i]);
	return 0;
}

/* Whatever follows the last known table is for a later reader. */
static int take_recording(struct decoder *decoder)
{
	if (take_strings(decoder))
		return error_context(decoder->err, "strings");
	for (enum table_id table = 0; table < TABLE_COUNT; table++)
		if (take_table(decoder, table))
			return error_context(decoder->err, "%s", stored_tables[table].name);
	return complete(decoder);
}

int summary_decode(struct summary *summary, const void *bytes, size_t size, struct error *err)
{
	struct decoder decoder = { summary, err, .at = cursor_over(bytes, size, 0, false) };
	int status = take_recording(&decoder);

	vec_fini(&decoder.strings);
	return status;
}
