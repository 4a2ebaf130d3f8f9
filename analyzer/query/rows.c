#include "analyzer/query/rows.h"

#include "analyzer/engine/query.h"
#include "analyzer/query/keys.h"

const char *const dimension_names[] = {
	"lock", "class",  "caller", "stack", "type", "thread", "process", "comm",
	"cpu",	"cgroup", "holder", "host",  "role", "time",   NULL,
};

struct builder {
	struct rows *rows;
	struct interner keys; /* numbered like the rows */
	VEC(uint64_t) key;
};

bool grouping_has(const struct grouping *grouping, enum dimension dimension)
{
	for (size_t i = 0; i < grouping->count; i++)
		if (grouping->order[i] == dimension)
			return true;
	return false;
}

bool grouping_has_holders(const struct grouping *grouping)
{
	return grouping_has(grouping, BY_HOLDER) || grouping_has(grouping, BY_HOLDER_STACK) ||
	       grouping_has(grouping, BY_HOLDER_TID) || grouping_has(grouping, BY_HOLDER_COMM);
}

void grouping_add(struct grouping *grouping, enum dimension dimension)
{
	if (!grouping_has(grouping, dimension))
		grouping->order[grouping->count++] = dimension;
}

void query_for_grouping(struct query *query, const struct grouping *grouping)
{
	bool by_thread = grouping_has(grouping, BY_THREAD) || grouping_has(grouping, BY_PROCESS) ||
			 grouping_has(grouping, BY_TID);

	query->split_cpus |= grouping_has(grouping, BY_CPU);
	query->split_threads |= by_thread;
	query->user_frames |=
		grouping_has(grouping, BY_STACK) || grouping_has(grouping, BY_HOLDER_STACK);
	query->holders |= grouping_has_holders(grouping);
	query->holds_by_waiter |=
		by_thread || grouping_has(grouping, BY_COMM) || grouping_has(grouping, BY_TIME);
	query->holds_by_stack |= grouping_has(grouping, BY_CALLER) ||
				 grouping_has(grouping, BY_STACK) ||
				 grouping_has(grouping, BY_CALL_SITE);
}

static const struct hold *hold_of(const struct profile *profile, struct member member)
{
	static const struct hold nobody = { .thread = NO_ID, .stack = EMPTY_STACK, .next = NO_ID };

	return member.hold == NO_ID ? &nobody : &profile->holds.items[member.hold];
}

const struct hold *row_hold(const struct rows *rows, const struct row *row)
{
	return hold_of(rows->profile, row->example);
}

const struct stack *row_subject_stack(const struct rows *rows, const struct row *row)
{
	if (grouping_has_holders(&rows->grouping))
		return &rows->profile->stacks.items[row_hold(rows, row)->stack];
	return row_stack(rows, row);
}

const struct frame *stack_call_site(const struct profile *profile, const struct stack *stack)
{
	return stack->caller ? stack_frame(profile, stack, stack->caller_depth) : NULL;
}

static void key_word(struct builder *builder, uint64_t word)
{
	vec_push(&builder->key, word);
}

/* A profile's equal strings are equal pointers. */
static void key_string(struct builder *builder, const char *text)
{
	key_word(builder, (uintptr_t)text);
}

static void key_frame(struct builder *builder, const struct frame *frame)
{
	key_string(builder, frame ? frame->module : NULL);
	key_string(builder, frame ? frame->function : NULL);
	if (frame && !frame->function && !frame_has_file_offset(frame))
		key_word(builder, frame->address);
	else
		key_word(builder, frame ? frame->offset : 0);
}

/* By names where there are any, so that one path through two processes or boots is one stack. */
static void key_stack(struct builder *builder, uint32_t id)
{
	const struct profile *profile = builder->rows->profile;
	const struct stack *stack = &profile->stacks.items[id];

	key_word(builder, stack->depth);
	for (size_t i = 0; i < stack->depth; i++)
		key_frame(builder, stack_frame(profile, stack, i));
}

static void key_holder(struct builder *builder, const struct hold *hold, bool by_comm)
{
	const struct profile *profile = builder->rows->profile;
	const struct thread *thread = hold_thread(profile, hold);

	key_string(builder, by_comm ? thread->comm : NULL);
	key_word(builder, by_comm && thread->comm ? NO_ID : thread->instance);
	key_string(builder, profile->stacks.items[hold->stack].caller);
	key_word(builder, hold->evidence);
}

static void key_dimension(struct builder *builder, enum dimension dimension, struct member member)
{
	const struct profile *profile = builder->rows->profile;
	const struct group_key *group = &profile->groups.items[member.group].key;
	const struct lock *lock = &profile->locks.items[group->lock];
	const struct thread *thread = &profile->threads.items[group->thread];

	switch (dimension) {
	case BY_LOCK:
		key_word(builder, group->lock);
		break;
	case BY_CLASS:
		key_string(builder, lock->name.class);
		break;
	case BY_CALLER:
		key_string(builder, profile->stacks.items[group->stack].caller);
		break;
	case BY_STACK:
		key_stack(builder, group->stack);
		break;
	case BY_TYPE:
		key_word(builder, group->type * MODE_COUNT + group->mode);
		break;
	case BY_THREAD:
		key_word(builder, thread->instance);
		break;
	case BY_PROCESS:
		key_word(builder, thread->process);
		break;
	case BY_COMM:
		key_string(builder, thread->comm);
		break;
	case BY_CPU:
		key_word(builder, group->cpu);
		break;
	case BY_CGROUP:
		key_string(builder,
			   group->cgroup == NO_ID ? NULL : profile->cgroups.items[group->cgroup]);
		break;
	case BY_HOLDER:
	case BY_HOLDER_COMM:
		key_holder(builder, hold_of(profile, member), dimension == BY_HOLDER_COMM);
		break;
	case BY_HOST:
		key_string(builder, profile->recordings.items[lock->recording].host);
		break;
	case BY_ROLE:
		key_word(builder, lock->type == LOCK_FUTEX ? lock_role(lock) : ROLE_COUNT);
		break;
	case BY_TIME:
		key_word(builder, group_bucket_ns(profile, &profile->groups.items[member.group]));
		break;
	case BY_CALL_SITE:
		key_frame(builder, stack_call_site(profile, &profile->stacks.items[group->stack]));
		break;
	case BY_TID:
		key_word(builder, thread->tid);
		break;
	case BY_HOLDER_TID:
		key_word(builder, hold_thread(profile, hold_of(profile, member))->tid);
		break;
	default:
		key_stack(builder, hold_of(profile, member)->stack);
	}
}

static struct row *row_for(struct builder *builder, struct member member)
{
	struct rows *rows = builder->rows;

	builder->key.count = 0;
	for (size_t i = 0; i < rows->grouping.count; i++)
		key_dimension(builder, rows->grouping.order[i], member);

	uint32_t id = intern_bytes(&builder->keys, builder->key.items,
				   builder->key.count * sizeof(uint64_t));

	if (id == rows->all.count)
		vec_push(&rows->all, (struct row){ .example = member, .first_member = NO_ID });
	return &rows->all.items[id];
}

bool rows_take_as_step(const struct rows *rows, const struct wait_group *group)
{
	return rows->grouping.count == 1 && rows->grouping.order[0] == BY_CLASS &&
	       group->key.type == LOCK_SPINLOCK &&
	       rows->profile->locks.items[group->key.lock].name.part_of != NO_ID;
}

/* Where the filters leave a class nothing else, those steps are its waits. */
static void count_lone_steps(struct rows *rows)
{
	vec_each(row, &rows->all) {
		if (row->stats.count)
			continue;
		row->stats = (struct wait_stats){ 0 };
		for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next)
			stats_merge(
				&row->stats,
				&rows->profile->groups.items[rows->members.items[i].group].stats);
	}
}

static void add_member(struct builder *builder, struct member member)
{
	struct rows *rows = builder->rows;
	const struct wait_group *group = &rows->profile->groups.items[member.group];
	const struct hold *hold = hold_of(rows->profile, member);
	const struct wait_stats *stats = member.hold == NO_ID ? &group->stats : &hold->stats;
	uint64_t nested_ns = group->key.outer_lock == NO_ID ? 0 : stats->total_ns;
	struct row *row = row_for(builder, member);

	if (group->key.thread > row_group(rows, row)->key.thread)
		row->example = member;
	member.next = row->first_member;
	row->first_member = rows->members.count;
	vec_push(&rows->members, member);
	if (rows_take_as_step(rows, group))
		stats_merge_time(&row->stats, stats);
	else
		stats_merge(&row->stats, stats);
	row->shared_ns = add_saturating(row->shared_ns, hold->shared ? stats->total_ns : 0);
	row->nested_ns = add_saturating(row->nested_ns, nested_ns);
	rows->nested_ns = add_saturating(rows->nested_ns, nested_ns);
	rows->total_ns = add_saturating(rows->total_ns, stats->total_ns);
}

/* A group is split into its holds if the grouping asks about holders. */
static void add(struct builder *builder, struct member member)
{
	const struct profile *profile = builder->rows->profile;
	const struct grouping *grouping = &builder->rows->grouping;
	const struct wait_group *group = &profile->groups.items[member.group];
	const struct wait_group *keeper =
		group->shares_holds ? &profile->groups.items[group->hold_group] : group;

	if (member.hold != NO_ID || keeper->first_hold == NO_ID ||
	    !grouping_has_holders(grouping)) {
		add_member(builder, member);
		return;
	}
	for (uint32_t hold = group->first_hold; hold != NO_ID;
	     hold = profile->holds.items[hold].next)
		add_member(builder, (struct member){ member.group, hold, NO_ID });
}

struct sorting {
	const struct rows *rows;
	const struct row_key *keys[ROW_KEYS_MAX];
	size_t key_count;
};

static int most_wait_first(const void *a, const void *b)
{
	const struct wait_stats *x = &((const struct row *)a)->stats;
	const struct wait_stats *y = &((const struct row *)b)->stats;

	return x->total_ns != y->total_ns ? COMPARE(y->total_ns, x->total_ns)
					  : COMPARE(y->count, x->count);
}

static int compare_keys(const struct row *x, const struct row *y, const struct sorting *sorting,
			size_t first)
{
	int order = 0;

	for (size_t i = first; !order && i < sorting->key_count; i++)
		order = row_key_compare(sorting->keys[i], sorting->rows, x, y);
	return order ? order : COMPARE(x->first_member, y->first_member);
}

/* The first key mostly decides, and may take long to read. */
struct tied_row {
	struct row row;
	struct value first;
	char *owned;
};

static int compare_tied(const void *a, const void *b, void *context)
{
	const struct tied_row *x = a, *y = b;
	int order = key_values_compare(&x->first, &y->first);

	return order ? order : compare_keys(&x->row, &y->row, context, x->first.kind != VALUE_NULL);
}

static void sort_by_keys(struct sorting *sorting, struct row *rows, size_t count)
{
	struct tied_row *tied = xcalloc(count, sizeof(*tied));

	for (size_t i = 0; i < count; i++) {
		tied[i].row = rows[i];
		tied[i].first = row_key_sort_value(sorting->keys[0], sorting->rows, &rows[i],
						   &tied[i].owned);
	}
	qsort_r(tied, count, sizeof(*tied), compare_tied, sorting);
	for (size_t i = 0; i < count; i++) {
		rows[i] = tied[i].row;
		free(tied[i].owned);
	}
	free(tied);
}

static int earliest_first(const void *a, const void *b, void *context)
{
	const struct sorting *sorting = context;
	int order = row_key_compare(sorting->keys[0], sorting->rows, a, b);

	order = order ? order : most_wait_first(a, b);
	return order ? order : compare_keys(a, b, sorting, 1);
}

/*
 * Ties go by the rows' keys, so that a capture and its summary give one order. They are settled a
 * run at a time, whose keys then stay in the cache.
 */
static void sort_rows(struct rows *rows)
{
	struct sorting sorting = { .rows = rows };
	struct row *all = rows->all.items;

	sorting.key_count = row_keys_of(&rows->grouping, sorting.keys);
	if (rows->grouping.order[0] == BY_TIME) {
		qsort_r(all, rows->all.count, sizeof(*all), earliest_first, &sorting);
		return;
	}
	vec_sort(&rows->all, most_wait_first);
	for (size_t first = 0, end = 0; first < rows->all.count; first = end) {
		while (end < rows->all.count && !most_wait_first(&all[first], &all[end]))
			end++;
		if (end - first > 1 && sorting.key_count)
			sort_by_keys(&sorting, all + first, end - first);
	}
}

bool row_is_kept_apart(const struct rows *rows, const struct row *row)
{
	return rows->profile->ranks_contention && lock_role_is_unknown(row_lock(rows, row)) &&
	       (grouping_has(&rows->grouping, BY_CLASS) || grouping_has(&rows->grouping, BY_LOCK));
}

static void move_unknown_roles_last(struct rows *rows)
{
	VEC(struct row) last = { 0 };
	size_t kept = 0;

	vec_each(row, &rows->all) {
		if (row_is_kept_apart(rows, row))
			vec_push(&last, *row);
		else
			rows->all.items[kept++] = *row;
	}
	vec_each(row, &last)
		rows->all.items[kept++] = *row;
	vec_fini(&last);
}

static void finish(struct builder *builder)
{
	count_lone_steps(builder->rows);
	interner_fini(&builder->keys);
	vec_fini(&builder->key);
	if (builder->rows->all.count > 1)
		sort_rows(builder->rows);
}

static void count_locks(struct rows *rows)
{
	const struct profile *profile = rows->profile;
	const struct row **counted_for = xcalloc(profile->locks.count, sizeof(*counted_for));

	vec_each(row, &rows->all) {
		for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next) {
			uint32_t lock =
				profile->groups.items[rows->members.items[i].group].key.lock;

			if (profile->locks.items[lock].name.part_of != NO_ID)
				lock = profile->locks.items[lock].name.part_of;
			row->locks += counted_for[lock] != row;
			counted_for[lock] = row;
		}
	}
	free(counted_for);
}

void rows_build(struct rows *rows, const struct profile *profile, const struct grouping *grouping)
{
	struct builder builder = { .rows = rows };

	*rows = (struct rows){ .profile = profile, .grouping = *grouping };
	for (uint32_t group = 0; group < profile->groups.count; group++)
		if (group_counts(&profile->groups.items[group]))
			add(&builder, (struct member){ group, NO_ID, NO_ID });
	finish(&builder);
	if (grouping_has(grouping, BY_CLASS))
		count_locks(rows);
	move_unknown_roles_last(rows);
}

void rows_divide(struct rows *parts, const struct rows *rows, const struct row *row,
		 const struct grouping *grouping)
{
	struct builder builder = { .rows = parts };

	*parts = (struct rows){ .profile = rows->profile, .grouping = *grouping };
	for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next)
		add(&builder, rows->members.items[i]);
	finish(&builder);
}

void rows_fini(struct rows *rows)
{
	vec_each(row, &rows->all)
		stats_fini(&row->stats);
	vec_fini(&rows->all);
	vec_fini(&rows->members);
}
