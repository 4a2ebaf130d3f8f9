#include "analyzer/query/keys.h"

#include "analyzer/query/labels.h"

#define KEY(name)                                                                                  \
	static struct value name(UNUSED const struct rows *rows, const struct row *row,            \
				 UNUSED char **owned)

KEY(address)
{
	return value_address(row_lock(rows, row)->address);
}

KEY(lock_name)
{
	return value_text(row_lock(rows, row)->name.name);
}

/* For people: its name and owner, or failing that, what its class says. */
KEY(lock_description)
{
	const struct lock *lock = row_lock(rows, row);

	if (!lock->name.name)
		return value_styled(value_text(lock->name.class), STYLE_DIM);
	*owned = lock_label(rows->profile, lock);
	return value_styled(value_text(*owned), STYLE_NAME);
}

KEY(name_evidence)
{
	return value_text(name_evidence_name(row_lock(rows, row)->name.evidence));
}

static const struct process *process_at(const struct rows *rows, uint32_t index)
{
	static const struct process unknown = { .pid = TID_UNKNOWN };

	return index == NO_ID ? &unknown : &rows->profile->processes.items[index];
}

KEY(owner_pid)
{
	return value_id(process_at(rows, row_lock(rows, row)->name.owner)->pid);
}

KEY(owner_comm)
{
	return value_text(process_at(rows, row_lock(rows, row)->name.owner)->comm);
}

KEY(owner_cpu)
{
	return value_id(row_lock(rows, row)->name.cpu);
}

KEY(part_of)
{
	uint32_t outer = row_lock(rows, row)->name.part_of;

	return outer == NO_ID ? value_null()
			      : value_address(rows->profile->locks.items[outer].address);
}

KEY(role)
{
	return value_text(row_lock(rows, row)->facts.role);
}

KEY(role_description)
{
	const struct lock *lock = row_lock(rows, row);

	if (lock->facts.role)
		return value_text(lock->facts.role);
	return value_styled(value_text(lock->type == LOCK_FUTEX ? "unknown" : "kernel lock"),
			    STYLE_DIM);
}

/* Tells the two rows whose role is null apart. */
KEY(is_futex)
{
	return value_bool(row_lock(rows, row)->type == LOCK_FUTEX);
}

KEY(lock_class)
{
	return value_styled(value_text(row_lock(rows, row)->name.class), STYLE_NAME);
}

KEY(lock_count)
{
	return value_count(row->locks);
}

KEY(lock_type)
{
	return value_text(lock_type_name(row_lock(rows, row)->type));
}

KEY(wait_type)
{
	return value_text(lock_type_name(row_group(rows, row)->key.type));
}

KEY(mode)
{
	return value_text(lock_mode_name(row_group(rows, row)->key.mode));
}

KEY(caller)
{
	return value_text(row_stack(rows, row)->caller);
}

KEY(stack)
{
	*owned = stack_label(rows->profile, row_stack(rows, row));
	return value_text(**owned ? *owned : NULL);
}

KEY(pid)
{
	return value_id(row_thread(rows, row)->pid);
}

KEY(tid)
{
	return value_id(row_thread(rows, row)->tid);
}

KEY(comm)
{
	return value_text(row_thread(rows, row)->comm);
}

KEY(process_comm)
{
	return value_text(process_at(rows, row_thread(rows, row)->process)->comm);
}

KEY(cpu)
{
	return value_id(row_group(rows, row)->key.cpu);
}

KEY(cgroup)
{
	uint32_t index = row_group(rows, row)->key.cgroup;

	return value_text(index == NO_ID ? NULL : rows->profile->cgroups.items[index]);
}

KEY(host)
{
	return value_text(rows->profile->recordings.items[row_lock(rows, row)->recording].host);
}

KEY(bucket)
{
	return value_timestamp(group_bucket_ns(rows->profile, row_group(rows, row)));
}

static const struct thread *holder_of(const struct rows *rows, const struct row *row)
{
	return hold_thread(rows->profile, row_hold(rows, row));
}

KEY(holder_description)
{
	const struct hold *hold = row_hold(rows, row);

	if (hold->thread == NO_ID)
		return value_styled(value_text(holder_cause_label(hold->evidence)), STYLE_DIM);

	char *thread = thread_label(holder_of(rows, row));

	*owned = xasprintf("%s%s", thread, row_is_behind_readers(row) ? " (reader)" : "");
	free(thread);
	return value_text(*owned);
}

KEY(holder_pid)
{
	return value_id(holder_of(rows, row)->pid);
}

KEY(holder_tid)
{
	return value_id(holder_of(rows, row)->tid);
}

KEY(holder_comm)
{
	return value_text(holder_of(rows, row)->comm);
}

KEY(holder_caller)
{
	return value_text(rows->profile->stacks.items[row_hold(rows, row)->stack].caller);
}

KEY(holder_evidence)
{
	return value_text(holder_evidence_name(row_hold(rows, row)->evidence));
}

KEY(cause)
{
	return value_text(holder_cause_name(row_hold(rows, row)->evidence));
}

KEY(holder_shared)
{
	const struct hold *hold = row_hold(rows, row);

	return hold->thread == NO_ID ? value_null() : value_bool(row_is_behind_readers(row));
}

/* Where two dimensions of a grouping have the same column, the first in this table gives it. */
static const struct row_key all_keys[] = {
	{ BY_TYPE, { "type", "type" }, wait_type },
	{ BY_TYPE, { "mode", "mode" }, mode },
	{ BY_CLASS, { "class", "class" }, lock_class },
	{ BY_CLASS, { "locks", "locks" }, lock_count },
	{ BY_LOCK, { "address", "address" }, address },
	{ BY_LOCK, { "type", "type" }, lock_type },
	{ BY_LOCK, { NULL, "lock" }, lock_description },
	{ BY_LOCK, { "name", NULL }, lock_name },
	{ BY_LOCK, { "name_evidence", NULL }, name_evidence },
	{ BY_LOCK, { "class", NULL }, lock_class },
	{ BY_LOCK, { "owner_pid", NULL }, owner_pid },
	{ BY_LOCK, { "owner_comm", NULL }, owner_comm },
	{ BY_LOCK, { "owner_cpu", NULL }, owner_cpu },
	{ BY_LOCK, { "part_of", NULL }, part_of },
	{ BY_LOCK, { "role", NULL }, role },
	{ BY_CALLER, { "caller", "caller" }, caller },
	{ BY_STACK, { "caller", "caller" }, caller },
	{ BY_STACK, { "stack", NULL }, stack },
	{ BY_THREAD, { "pid", "pid" }, pid },
	{ BY_THREAD, { "tid", "tid" }, tid },
	{ BY_THREAD, { "comm", "comm" }, comm },
	{ BY_COMM, { "comm", "comm" }, comm },
	{ BY_PROCESS, { "pid", "pid" }, pid },
	{ BY_PROCESS, { "comm", "comm" }, process_comm },
	{ BY_CPU, { "cpu", "cpu" }, cpu },
	{ BY_CGROUP, { "cgroup", "cgroup" }, cgroup },
	{ BY_HOLDER, { NULL, "holder" }, holder_description },
	{ BY_HOLDER, { "holder_pid", NULL }, holder_pid },
	{ BY_HOLDER, { "holder_tid", NULL }, holder_tid },
	{ BY_HOLDER, { "holder_comm", NULL }, holder_comm },
	{ BY_HOLDER, { "holder_caller", "in" }, holder_caller },
	{ BY_HOLDER, { "holder_evidence", "evidence" }, holder_evidence },
	{ BY_HOLDER, { "holder_shared", NULL }, holder_shared },
	{ BY_HOLDER, { "cause", NULL }, cause },
	{ BY_HOST, { "host", "host" }, host },
	{ BY_ROLE, { NULL, "role" }, role_description },
	{ BY_ROLE, { "role", NULL }, role },
	{ BY_ROLE, { "futex", NULL }, is_futex },
	{ BY_TIME, { "time_ns", "from" }, bucket },
};

_Static_assert(ARRAY_SIZE(all_keys) <= ROW_KEYS_MAX, "a grouping can have every key");

static bool is_given_earlier(const struct grouping *grouping, const struct row_key *key)
{
	for (const struct row_key *other = all_keys; key->column.key && other < key; other++)
		if (other->column.key && !strcmp(other->column.key, key->column.key) &&
		    grouping_has(grouping, other->dimension))
			return true;
	return false;
}

size_t row_keys_of(const struct grouping *grouping, const struct row_key *keys[ROW_KEYS_MAX])
{
	size_t count = 0;

	for (size_t i = 0; i < grouping->count; i++)
		for (const struct row_key *key = all_keys; key < all_keys + ARRAY_SIZE(all_keys);
		     key++)
			if (key->dimension == grouping->order[i] &&
			    !is_given_earlier(grouping, key))
				keys[count++] = key;
	return count;
}

/* Without spelling them out, which a sort of many rows would do over and over. */
static int compare_stacks(const struct profile *profile, const struct stack *a,
			  const struct stack *b)
{
	int order = COMPARE(a->depth, b->depth);

	for (size_t i = 0; !order && i < a->depth; i++)
		order = COMPARE(stack_frame(profile, a, i)->address,
				stack_frame(profile, b, i)->address);
	return order;
}

struct value row_key_sort_value(const struct row_key *key, const struct rows *rows,
				const struct row *row, char **owned)
{
	return key->value == stack ? (struct value){ .kind = VALUE_NULL }
				   : key->value(rows, row, owned);
}

int key_values_compare(const struct value *x, const struct value *y)
{
	if (x->kind != y->kind || x->kind == VALUE_NULL)
		return COMPARE(x->kind, y->kind);
	return x->kind == VALUE_TEXT ? COMPARE(strcmp(x->text, y->text), 0)
				     : COMPARE(x->number, y->number);
}

int row_key_compare(const struct row_key *key, const struct rows *rows, const struct row *a,
		    const struct row *b)
{
	if (key->value == stack)
		return compare_stacks(rows->profile, row_stack(rows, a), row_stack(rows, b));

	char *owned[2] = { 0 };
	struct value x = key->value(rows, a, &owned[0]), y = key->value(rows, b, &owned[1]);
	int order = key_values_compare(&x, &y);

	free(owned[0]);
	free(owned[1]);
	return order;
}
