#include "analyzer/render/holders/wait_list.h"

#include "analyzer/model/wall_clock.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/etm_hold.h"
#include "analyzer/render/holders/hold_profile.h"
#include "analyzer/render/holders/words.h"

#define DETAIL_INDENT 12

static const struct column columns[] = {
	{ "wait_ns", "wait" },	   { "begin_ns", "began" },
	{ "end_ns", NULL },	   { "begin_wall_time", NULL },
	{ "state", NULL },	   { "ret", NULL },
	{ NULL, "task" },	   { "pid", NULL },
	{ "tid", NULL },	   { "comm", NULL },
	{ "cpu", "cpu" },	   { NULL, "lock" },
	{ "address", NULL },	   { "name", NULL },
	{ "class", NULL },	   { "type", NULL },
	{ "mode", NULL },	   { "caller", "caller" },
	{ "holder_tid", NULL },	   { "holder_comm", NULL },
	{ "holder_caller", NULL }, { "holder_evidence", NULL },
	{ "holder_shared", NULL }, { "holder_ns", NULL },
};

#define HOLDER_COLUMNS 6

struct sheet *wait_sheet_text(struct out *out, size_t indent)
{
	struct sheet *sheet = sheet_text(out, columns, ARRAY_SIZE(columns));

	sheet_fit(sheet, indent);
	return sheet;
}

struct sheet *wait_sheet_json(struct jw *json, const char *key)
{
	return sheet_json(json, key, columns, ARRAY_SIZE(columns));
}

struct sheet *wait_sheet_csv(struct out *out)
{
	return sheet_csv(out, columns, ARRAY_SIZE(columns));
}

static void holder_values(const struct profile *profile, const struct single_wait *single,
			  struct value values[HOLDER_COLUMNS])
{
	const struct holder *holder = &single->behind.holder;

	if (holder->thread == NO_ID)
		return;
	values[0] = value_id(profile->threads.items[holder->thread].tid);
	values[1] = value_text(profile->threads.items[holder->thread].comm);
	values[2] = value_text(profile->stacks.items[holder->stack].caller);
	values[3] = value_text(holder_evidence_name(holder->evidence));
	values[4] = value_bool(holder->shared);
	values[5] = value_duration(sum_of_activities(single->held.activity_ns));
}

void wait_sheet_row(struct sheet *sheet, const struct analysis *analysis,
		    const struct single_wait *single)
{
	const struct profile *profile = &analysis->profile;
	const struct wait *wait = &single->wait;
	const struct thread *thread = &profile->threads.items[wait->thread];
	const struct lock *lock = &profile->locks.items[wait->lock];
	struct figure wall = as_wall_time(analysis->pass->meta, wait->begin_ns);
	char *task = thread_label(thread), *label = lock_label(profile, lock);
	bool has_ended = wait->state != WAIT_OPEN;
	struct value values[ARRAY_SIZE(columns)] = {
		value_duration(wait_length_ns(wait)),
		value_timestamp(wait->begin_ns),
		has_ended ? value_timestamp(wait->end_ns) : value_null(),
		value_text(*wall.text ? wall.text : NULL),
		value_text(wait_state_name(wait->state)),
		has_ended ? value_int(wait->ret) : value_null(),
		value_text(task),
		value_id(thread->pid),
		value_id(thread->tid),
		value_text(thread->comm),
		value_id(wait->cpu),
		value_styled(value_text(label), STYLE_NAME),
		value_address(lock->address),
		value_text(lock->name.name),
		value_text(lock->name.class),
		value_text(lock_type_name(profile->groups.items[wait->group].key.type)),
		value_text(lock_mode_name(wait->mode)),
		value_text(profile->stacks.items[wait->stack].caller),
	};

	holder_values(profile, single, values + ARRAY_SIZE(columns) - HOLDER_COLUMNS);
	sheet_row(sheet, values);
	free(task);
	free(label);
}

static PRINTF_LIKE(3) void detail(struct sheet *sheet, const char *title, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	if (*text)
		sheet_detail(sheet, STYLE_PLAIN, DETAIL_INDENT, "%*s  %s", DETAIL_INDENT - 2, title,
			     text);
	free(text);
}

static void write_circumstances(struct sheet *sheet, const struct analysis *analysis,
				const struct wait *wait)
{
	detail(sheet, "at", "%s", as_wall_time(analysis->pass->meta, wait->begin_ns).text);
	if (wait->ret)
		detail(sheet, "failed", "with %" PRId32, wait->ret);
	if (wait->state == WAIT_SUSPECT || wait->end_maybe_lost)
		detail(sheet, "suspect", "it spans a blind spot, so it may have ended sooner");
	else if (wait->state == WAIT_OPEN)
		detail(sheet, "open", "it had not ended when the capture stopped");
}

static void write_holder(struct sheet *sheet, const struct profile *profile,
			 const struct single_wait *single, bool instant)
{
	const struct hold_interval *behind = &single->behind;
	char *holder = blamed_label(profile, &behind->holder);
	char *doing = activities_label(single->held.activity_ns);
	const char *now = activity_name(behind->activity);

	if (instant)
		detail(sheet, "behind", "%s%s%s", holder, now ? ", " : "", now ? now : "");
	else
		detail(sheet, "behind", "%s for %s%s%s", holder,
		       as_duration(sum_of_activities(single->held.activity_ns)).text,
		       *doing ? ": " : "", doing);
	free(holder);
	free(doing);

	struct hold_profile holds = { 0 };

	hold_profile_of_wait(&holds, profile, &single->wait, behind->holder.thread);
	doing = hold_profile_label(&holds);
	detail(sheet, "doing", "%s", doing);
	free(doing);
	hold_profile_fini(&holds);
	if (!behind->links)
		return;

	char *root = blamed_label(profile, &behind->root);
	char *lock = lock_label(profile, &profile->locks.items[behind->root_lock]);

	detail(sheet, "root", "%s, which held %s", root, lock);
	free(root);
	free(lock);
}

static void write_stack(struct sheet *sheet, const struct profile *profile, uint32_t id,
			const char *title, enum stack_form form)
{
	const struct stack *stack = &profile->stacks.items[id];

	if (form == STACKS_BRIEF) {
		char *label = callers_label(profile, stack);

		detail(sheet, title, "%s", label);
		free(label);
	} else if (form == STACKS_FULL) {
		stack_to_sheet(profile, stack, DETAIL_INDENT + 2, sheet);
	}
}

void wait_list_to_text(const struct analysis *analysis, const struct single_waits *waits,
		       enum stack_form stacks, bool instant, struct out *out)
{
	const struct profile *profile = &analysis->profile;
	struct sheet *sheet = wait_sheet_text(out, 0);

	vec_each(single, waits) {
		if (out_stopped(out))
			break;
		wait_sheet_row(sheet, analysis, single);
		write_circumstances(sheet, analysis, &single->wait);
		write_stack(sheet, profile, single->wait.stack, "stack", stacks);
		if (single->behind.holder.thread == NO_ID)
			continue;
		write_holder(sheet, profile, single, instant);
		write_stack(sheet, profile, single->behind.holder.stack, "its stack", stacks);
		etm_hold_to_sheet(single->ran, DETAIL_INDENT, sheet);
	}
	sheet_end(sheet);
}

void wait_list_to_csv(const struct analysis *analysis, const struct single_waits *waits,
		      struct out *out)
{
	struct sheet *sheet = wait_sheet_csv(out);

	vec_each(single, waits)
		wait_sheet_row(sheet, analysis, single);
	sheet_end(sheet);
}

static void holder_to_members(const struct profile *profile, const struct single_wait *single,
			      struct jw *json)
{
	const struct hold_interval *behind = &single->behind;
	struct hold_profile holds = { 0 };

	if (behind->holder.thread == NO_ID) {
		jw_null(json, "holder_frames");
		jw_null(json, "holder_activity");
	} else {
		stack_to_json(profile, &profile->stacks.items[behind->holder.stack], json,
			      "holder_frames");
		activities_to_json(single->held.activity_ns, json, "holder_activity");
		hold_profile_of_wait(&holds, profile, &single->wait, behind->holder.thread);
	}
	hold_profile_to_json(&holds, profile, json, "holder_functions");
	hold_profile_fini(&holds);
	if (behind->links) {
		holder_to_json(profile, &behind->root, json, "root");
		lock_to_json(&profile->locks.items[behind->root_lock], json, "root_lock");
	} else {
		jw_null(json, "root");
		jw_null(json, "root_lock");
	}
}

void wait_list_to_json(const struct analysis *analysis, const struct single_waits *waits,
		       struct jw *json, const char *key)
{
	const struct profile *profile = &analysis->profile;
	struct sheet *sheet = wait_sheet_json(json, key);

	vec_each(single, waits) {
		wait_sheet_row(sheet, analysis, single);
		jw_bool(json, "end_maybe_lost", single->wait.end_maybe_lost);
		stack_to_json(profile, &profile->stacks.items[single->wait.stack], json, "frames");
		holder_to_members(profile, single, json);
		etm_hold_to_json(single->ran, json);
	}
	sheet_end(sheet);
}
