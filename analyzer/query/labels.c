#include "analyzer/query/labels.h"

#include "analyzer/model/frame_roles.h"

static char *task_label(const char *comm, int32_t id)
{
	if (id < 0)
		return xstrdup("unknown task");
	if (!id && comm)
		return xstrdup(comm);
	return comm ? xasprintf("%s/%d", comm, id) : xasprintf("task %d", id);
}

char *thread_label(const struct thread *thread)
{
	return task_label(thread->comm, thread->tid);
}

char *process_label(const struct process *process)
{
	return task_label(process->comm, process->pid);
}

char *lock_owner_label(const struct profile *profile, const struct lock *lock)
{
	if (lock->name.object.path)
		return xasprintf("of %s", lock->name.object.path);
	if (lock->name.object.descriptor)
		return xasprintf("of fd %" PRIu32, lock->name.object.descriptor - 1);
	if (lock->name.owner == NO_ID)
		return lock->name.cpu < 0 ? xstrdup("") : xasprintf("of CPU %d", lock->name.cpu);

	char *task = process_label(&profile->processes.items[lock->name.owner]);
	char *label = xasprintf("of %s", task);

	free(task);
	return label;
}

char *lock_label(const struct profile *profile, const struct lock *lock)
{
	char *owner = lock_owner_label(profile, lock);
	struct figure address = as_address(lock->address);
	char *label = xasprintf("%s%s%s", lock->name.name ? lock->name.name : address.text,
				*owner ? " " : "", owner);

	free(owner);
	return label;
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *frame_label(const struct frame *frame)
{
	struct out *out = out_open_memory();

	out_text(out, frame_name(frame));
	if (frame->function && !frame->inlined)
		out_printf(out, "+0x%" PRIx64, frame->offset);
	if (frame->module && !frame_has_file_offset(frame))
		out_printf(out, " [%s]", base_name(frame->module));
	if (frame->inlined)
		out_text(out, " (inlined)");
	if (frame->file)
		out_printf(out, " %s:%" PRIu32, frame->file, frame->line);
	return out_take(out, NULL);
}

/* What was inlined into a tracing function is the tracepoint's too. */
size_t stack_first_shown(const struct profile *profile, const struct stack *stack)
{
	size_t first = 0;

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		if (!frame->user && frame->function &&
		    frame_role_of(frame->function) == FRAME_TRACING)
			first = depth + 1;
		else if (!frame->inlined)
			break;
	}
	return first < stack->depth ? first : 0;
}

char *stack_label(const struct profile *profile, const struct stack *stack)
{
	struct out *out = out_open_memory();

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		out_text(out, depth ? ";" : "");
		out_text(out, frame_name(frame));
		if (frame->function && !frame->inlined)
			out_printf(out, "+0x%" PRIx64, frame->offset);
	}
	return out_take(out, NULL);
}

void stack_to_sheet(const struct profile *profile, const struct stack *stack, size_t indent,
		    struct sheet *sheet)
{
	if (!stack->depth)
		sheet_detail(sheet, STYLE_DIM, 0, "%*s(no call stack)", (int)indent, "");
	for (size_t depth = stack_first_shown(profile, stack); depth < stack->depth; depth++) {
		char *label = frame_label(stack_frame(profile, stack, depth));
		bool is_caller = stack->caller && depth == stack->caller_depth;

		sheet_detail(sheet, is_caller ? STYLE_BOLD : STYLE_PLAIN, indent + 4, "%*s%s",
			     (int)indent, "", label);
		free(label);
	}
}

static void frame_to_json(const struct frame *frame, struct jw *json)
{
	jw_object(json, NULL);
	jw_address(json, "address", frame->address);
	jw_string(json, "function", frame->function);
	jw_id(json, "offset", frame->function ? (int64_t)frame->offset : -1);
	jw_string(json, "module", frame->module);
	jw_string(json, "file", frame->file);
	jw_id(json, "line", frame->file ? (int64_t)frame->line : -1);
	jw_bool(json, "inlined", frame->inlined);
	jw_bool(json, "user", frame->user);
	jw_end(json);
}

void stack_to_json(const struct profile *profile, const struct stack *stack, struct jw *json,
		   const char *key)
{
	jw_array(json, key);
	for (size_t depth = 0; depth < stack->depth; depth++)
		frame_to_json(stack_frame(profile, stack, depth), json);
	jw_end(json);
}

static const struct lock *whole_of(const struct profile *profile, const struct lock *lock)
{
	return lock->name.part_of == NO_ID ? lock : &profile->locks.items[lock->name.part_of];
}

char *row_title(const struct rows *rows, const struct row *row)
{
	const struct lock *lock = row_lock(rows, row);

	if (row->locks > 1)
		return xasprintf("%s (%s locks)", lock->name.class, as_count(row->locks).text);
	if (row->locks)
		lock = whole_of(rows->profile, lock);
	if (lock->name.name)
		return xstrdup(lock->name.name);
	return xstrdup(
		row->locks || lock->facts.role ? lock->name.class : as_address(lock->address).text);
}

enum lock_type row_type(const struct rows *rows, const struct row *row)
{
	uint64_t ns[LOCK_TYPE_COUNT] = { 0 };
	enum lock_type most = row_lock(rows, row)->type;

	for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next) {
		const struct wait_group *group =
			&rows->profile->groups.items[rows->members.items[i].group];
		const struct lock *lock = &rows->profile->locks.items[group->key.lock];
		enum lock_type type = (row->locks ? whole_of(rows->profile, lock) : lock)->type;

		ns[type] += group->stats.total_ns;
		most = ns[type] > ns[most] ? type : most;
	}
	return most;
}

char *instance_label(const struct rows *rows, const struct row *row)
{
	const struct lock *lock = row_lock(rows, row);
	char *owner = lock_owner_label(rows->profile, lock);
	char *label = xasprintf("%s%s%s", as_address(lock->address).text, *owner ? " " : "", owner);

	free(owner);
	return label;
}

char *caller_label(const struct rows *rows, const struct row *row)
{
	const char *caller = row_stack(rows, row)->caller;

	return caller ? xstrdup(caller) : NULL;
}

static bool has_one_holder(const struct rows *rows, const struct row *row)
{
	const struct profile *profile = rows->profile;
	uint32_t instance = hold_thread(profile, row_hold(rows, row))->instance;

	for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next) {
		const struct hold *hold = &profile->holds.items[rows->members.items[i].hold];

		if (hold->has_many_instances || hold_thread(profile, hold)->instance != instance)
			return false;
	}
	return true;
}

char *holder_label(const struct rows *rows, const struct row *row)
{
	const struct hold *hold = row_hold(rows, row);

	if (hold->thread == NO_ID)
		return NULL;

	const char *caller = rows->profile->stacks.items[hold->stack].caller;
	const struct thread *holder = hold_thread(rows->profile, hold);
	char *thread = has_one_holder(rows, row) ? thread_label(holder) : xstrdup(holder->comm);
	char *label = xasprintf("%s%s%s%s%s", thread, caller ? " in " : "", caller ? caller : "",
				row_is_behind_readers(row) ? " (reader)" : "",
				hold->evidence == HOLDER_RELEASE ? "" : " (inferred)");

	free(thread);
	return label;
}
