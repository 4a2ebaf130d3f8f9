#include "analyzer/summary/columns.h"

#include "formats/base/cursor.h"

/* Code that keeps something for each CPU relies on a bound. */
#define CPU_MOST 65535

/* A column of a member of ITEM, which each list below defines. */
#define COLUMN(number, column_kind, member, ...)                                                   \
	{                                                                                          \
		.tag = (number), .kind = COLUMN_##column_kind, .offset = offsetof(ITEM, member),   \
		.size = sizeof(((ITEM *)NULL)->member), __VA_ARGS__                                \
	}
#define NUMBER(tag, member) COLUMN(tag, NUMBER, member, .limit = 0)
#define UP_TO(tag, member, most) COLUMN(tag, NUMBER, member, .limit = (most))
#define FLAG(tag, member) UP_TO(tag, member, 1)
#define SIGNED(tag, member) COLUMN(tag, SIGNED, member, .limit = 0)
#define CPU(tag, member) COLUMN(tag, SIGNED, member, .limit = CPU_MOST)
#define STEPS(tag, member) COLUMN(tag, STEPS, member, .limit = 0)
#define NAME(tag, member) COLUMN(tag, STRING, member, .nullable = true)
#define ONE_OF(tag, member, table) COLUMN(tag, REFERENCE, member, .limit = TABLE_##table)
#define MAYBE_OF(tag, member, table)                                                               \
	COLUMN(tag, REFERENCE, member, .limit = TABLE_##table, .nullable = true)
#define FACT(tag, kind, member) COLUMN(tag, kind, facts.member, .nullable = true, .optional = true)
#define LATER(tag, member, most) COLUMN(tag, NUMBER, member, .limit = (most), .optional = true)

/* Takes five tags. */
#define STATS(tag)                                                                                 \
	COLUMN(tag, STATS, stats, .limit = 0), NUMBER((tag) + 1, stats.failed),                    \
		NUMBER((tag) + 2, stats.spin_ns), NUMBER((tag) + 3, stats.on_cpu_ns),              \
		NUMBER((tag) + 4, stats.off_cpu_ns)

#define ITEM struct recording
static const struct stored_column recording_columns[] = {
	COLUMN(1, STRING, name, .nullable = false),
	NAME(2, host),
	NAME(3, kernel),
	NAME(4, arch),
	NAME(5, command_line),
	COLUMN(6, STRING, events, .nullable = false),
	NUMBER(7, cpus),
	NUMBER(8, first_ns),
	NUMBER(9, last_ns),
	NUMBER(10, samples),
	NUMBER(11, lost),
	FLAG(12, damaged),
	FLAG(13, has_kernel_symbols),
	NUMBER(14, waits.by_state[WAIT_COMPLETED]),
	NUMBER(15, waits.by_state[WAIT_SUSPECT]),
	NUMBER(16, waits.by_state[WAIT_OPEN]),
	NUMBER(17, waits.by_state[WAIT_UNMATCHED]),
	NUMBER(18, waits.ns_by_state[WAIT_COMPLETED]),
	NUMBER(19, waits.ns_by_state[WAIT_SUSPECT]),
	NUMBER(20, waits.ns_by_state[WAIT_OPEN]),
	NUMBER(21, waits.unmatched_ends),
	LATER(22, is_system_wide, 1),
	LATER(23, is_per_task, 1),
	LATER(24, blind_spots.count[BLIND_LOST], 0),
	LATER(25, blind_spots.count[BLIND_OVERWRITTEN], 0),
	LATER(26, blind_spots.count[BLIND_CUT], 0),
	LATER(27, blind_spots.count[BLIND_PAUSED], 0),
	LATER(28, blind_spots.count[BLIND_CPUS], 0),
	LATER(29, blind_spots.count[BLIND_SAMPLED], 0),
	LATER(30, blind_spots.count[BLIND_EXCLUDED], 0),
	LATER(31, blind_spots.count[BLIND_TASKS], 0),
	LATER(32, blind_spots.hidden_ns[BLIND_LOST], 0),
	LATER(33, blind_spots.hidden_ns[BLIND_OVERWRITTEN], 0),
	LATER(34, blind_spots.hidden_ns[BLIND_CUT], 0),
	LATER(35, blind_spots.hidden_ns[BLIND_PAUSED], 0),
	LATER(36, blind_spots.cut_ns, 0),
	LATER(37, blind_spots.recorded_cpus, 0),
	LATER(38, blind_spots.tasks_roam, 1),
	LATER(39, first_id, 0),
	LATER(40, cpu_ns, 0),
	COLUMN(41, STRING, workload, .nullable = true, .optional = true),
	{ 0 },
};
#undef ITEM

#define ITEM struct recording_totals
static const struct stored_column totals_columns[] = {
	NUMBER(1, span_ns),
	FLAG(2, has_waits),
	FLAG(3, has_context),
	FLAG(4, has_trace),
	NUMBER(5, activity[ACTIVITY_SWITCHES]),
	NUMBER(6, activity[ACTIVITY_PREEMPTIONS]),
	NUMBER(7, activity[ACTIVITY_MIGRATIONS]),
	NUMBER(8, activity[ACTIVITY_TRACE_PACKETS]),
	NUMBER(9, activity[ACTIVITY_UNMATCHED_PACKETS]),
	NUMBER(10, activity[ACTIVITY_CONFLICTS]),
	LATER(11, blind_ns, 0),
	{ 0 },
};
#undef ITEM

static const struct stored_column text_columns[] = { { .tag = 1, .kind = COLUMN_STRING }, { 0 } };

#define ITEM struct frame
static const struct stored_column frame_columns[] = {
	STEPS(1, address),
	NAME(2, function),
	NUMBER(3, offset),
	NAME(4, module),
	NAME(5, file),
	NUMBER(6, line),
	FLAG(7, user),
	FLAG(8, inlined),
	COLUMN(9, STRING, symbol, .nullable = true, .optional = true),
	{ 0 },
};
#undef ITEM

static const struct stored_column stack_columns[] = { { .tag = 1, .kind = COLUMN_FRAMES }, { 0 } };

#define ITEM struct process
static const struct stored_column process_columns[] = {
	SIGNED(1, pid),
	NAME(2, comm),
	STEPS(3, exec_ns),
	{ 0 },
};
#undef ITEM

#define ITEM struct thread
static const struct stored_column thread_columns[] = {
	SIGNED(1, pid),
	SIGNED(2, tid),
	NAME(3, comm),
	ONE_OF(4, instance, THREADS),
	MAYBE_OF(5, process, PROCESSES),
	LATER(6, life_ns, 0),
	{ 0 },
};
#undef ITEM

/* A new member of struct lock_facts needs a line here, with the next tag, and no new version. */
#define ITEM struct lock
static const struct stored_column lock_columns[] = {
	STEPS(1, address),
	MAYBE_OF(2, process, PROCESSES),
	UP_TO(3, type, LOCK_TYPE_COUNT - 1),
	FACT(4, STRING, symbol),
	FACT(5, NUMBER, symbol_offset),
	FACT(6, STRING, symbol_member),
	FACT(7, STRING, traced_name),
	FACT(8, STRING, role),
	FACT(9, STRING, call_member),
	FACT(10, SIGNED, owner_pid),
	COLUMN(11, NUMBER, facts.is_dynamic, .limit = 1, .optional = true),
	FACT(12, STRING, path),
	LATER(13, facts.descriptor, 0),
	{ 0 },
};
#undef ITEM

#define ITEM struct hold
static const struct stored_column hold_columns[] = {
	MAYBE_OF(1, thread, THREADS),
	ONE_OF(2, stack, STACKS),
	UP_TO(3, evidence, HOLDER_EVIDENCE_KINDS - 1),
	FLAG(4, shared),
	STATS(5),
	{ 0 },
};
#undef ITEM

#define ITEM struct wait_group
static const struct stored_column group_columns[] = {
	ONE_OF(1, key.lock, LOCKS),
	MAYBE_OF(2, key.outer_lock, LOCKS),
	ONE_OF(3, key.stack, STACKS),
	ONE_OF(4, key.thread, THREADS),
	MAYBE_OF(5, key.cgroup, CGROUPS),
	CPU(6, key.cpu),
	UP_TO(7, key.type, LOCK_TYPE_COUNT - 1),
	UP_TO(8, key.mode, MODE_COUNT - 1),
	UP_TO(9, key.state, WAIT_STATE_COUNT - 1),
	FLAG(10, key.passed),
	NUMBER(11, key.flags),
	STATS(12),
	STEPS(17, first_ns),
	STEPS(18, last_ns),
	CPU(19, only_cpu),
	COLUMN(20, HOLDS, first_hold, .limit = 0),
	LATER(21, key.partly_seen, 1),
	{ 0 },
};
#undef ITEM

static const struct stored_column slice_columns[] = { { .tag = 1, .kind = COLUMN_SLICES }, { 0 } };

#define ITEM struct wait
static const struct stored_column open_wait_columns[] = {
	ONE_OF(1, group, GROUPS),
	STEPS(2, begin_ns),
	STEPS(3, end_ns),
	NUMBER(4, spin_ns),
	NUMBER(5, on_cpu_ns),
	NUMBER(6, off_cpu_ns),
	CPU(7, cpu),
	FLAG(8, holds_cpu),
	FLAG(9, end_maybe_lost),
	{ 0 },
};
#undef ITEM

#define STORED(name, vec, columns)                                                                 \
	{                                                                                          \
		name, offsetof(struct summary, vec), sizeof(*((struct summary *)NULL)->vec.items), \
			columns                                                                    \
	}

const struct stored_table stored_tables[TABLE_COUNT] = {
	[TABLE_RECORDINGS] = STORED("recordings", profile.recordings, recording_columns),
	[TABLE_TOTALS] = STORED("totals", totals, totals_columns),
	[TABLE_WARNINGS] = STORED("warnings", warnings, text_columns),
	[TABLE_FRAMES] = STORED("frames", profile.frames, frame_columns),
	[TABLE_STACKS] = STORED("stacks", profile.stacks, stack_columns),
	[TABLE_PROCESSES] = STORED("processes", profile.processes, process_columns),
	[TABLE_THREADS] = STORED("threads", profile.threads, thread_columns),
	[TABLE_CGROUPS] = STORED("cgroups", profile.cgroups, text_columns),
	[TABLE_LOCKS] = STORED("locks", profile.locks, lock_columns),
	[TABLE_HOLDS] = STORED("holds", profile.holds, hold_columns),
	[TABLE_GROUPS] = STORED("cells", profile.groups, group_columns),
	[TABLE_SLICES] = STORED("slices", slices, slice_columns),
	[TABLE_OPEN_WAITS] = STORED("open waits", profile.open_waits, open_wait_columns),
};

/* Every VEC is laid out like this one. It is copied in and out, since its type differs. */
typedef VEC(char) any_vec;

static any_vec vec_of(const struct summary *summary, enum table_id table)
{
	any_vec vec;

	memcpy(&vec, (const char *)summary + stored_tables[table].offset, sizeof(vec));
	return vec;
}

size_t stored_count(const struct summary *summary, enum table_id table)
{
	return vec_of(summary, table).count;
}

void *stored_item(const struct summary *summary, enum table_id table, size_t index)
{
	return vec_of(summary, table).items + index * stored_tables[table].item_size;
}

void stored_extend(struct summary *summary, enum table_id table, size_t more)
{
	size_t item_size = stored_tables[table].item_size;
	any_vec vec = vec_of(summary, table);

	vec.items = vec_fit(vec.items, &vec.capacity, vec.count + more, item_size);
	memset(vec.items + vec.count * item_size, 0, more * item_size);
	vec.count += more;
	memcpy((char *)summary + stored_tables[table].offset, &vec, sizeof(vec));
}

uint64_t member_load(const void *item, const struct stored_column *column)
{
	const uint8_t *at = (const uint8_t *)item + column->offset;

	return column->size == sizeof(uint64_t)	  ? load_u64(at, false)
	       : column->size == sizeof(uint32_t) ? load_u32(at, false)
	       : column->size == sizeof(uint16_t) ? load_u16(at, false)
						  : *at;
}

void member_store(void *item, const struct stored_column *column, uint64_t value)
{
	uint8_t *at = (uint8_t *)item + column->offset;

	if (column->size == sizeof(uint64_t))
		memcpy(at, &value, sizeof(uint64_t));
	else if (column->size == sizeof(uint32_t))
		memcpy(at, &(uint32_t){ value }, sizeof(uint32_t));
	else if (column->size == sizeof(uint16_t))
		memcpy(at, &(uint16_t){ value }, sizeof(uint16_t));
	else
		*at = value;
}
