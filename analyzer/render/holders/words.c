#include "analyzer/render/holders/words.h"

#include "analyzer/model/wall_clock.h"
#include "analyzer/modules/holders/hold_totals.h"
#include "analyzer/query/labels.h"

char *task_in_label(const struct profile *profile, uint32_t thread, uint32_t stack)
{
	const char *caller = profile->stacks.items[stack].caller;
	char *task = thread_label(&profile->threads.items[thread]);
	char *label = xasprintf("%s%s%s", task, caller ? " in " : "", caller ? caller : "");

	free(task);
	return label;
}

char *blamed_label(const struct profile *profile, const struct holder *holder)
{
	char *task = task_in_label(profile, holder->thread, holder->stack);
	char *label = xasprintf("%s%s%s", task, holder->shared ? " (reader)" : "",
				holder->evidence == HOLDER_RELEASE ? "" : " (inferred)");

	free(task);
	return label;
}

char *activities_label(const uint64_t ns[ACTIVITY_COUNT])
{
	struct out *out = out_open_memory();
	const char *separator = "";

	for (size_t i = 1; i <= ACTIVITY_COUNT; i++) {
		enum activity activity = i % ACTIVITY_COUNT;
		double percent = 100 * share_of(ns[activity], sum_of_activities(ns));

		if (percent <= 0.5 || (activity == ACTIVITY_UNKNOWN && !*separator))
			continue;
		out_printf(out, "%s%s %.0f%%", separator,
			   activity == ACTIVITY_UNKNOWN ? "unknown" : activity_name(activity),
			   percent);
		separator = ", ";
	}
	return out_take(out, NULL);
}

char *callers_label(const struct profile *profile, const struct stack *stack)
{
	struct out *out = out_open_memory();
	size_t first = stack->caller ? stack->caller_depth : stack_first_shown(profile, stack);

	for (size_t depth = first; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		if (frame->user && !frame->function && stack->caller)
			break;
		out_text(out, depth > first ? " < " : "");
		out_text(out, frame_name(frame));
	}
	return out_take(out, NULL);
}

void task_to_json(const struct thread *thread, struct jw *json)
{
	jw_id(json, "pid", thread->pid);
	jw_id(json, "tid", thread->tid);
	jw_string(json, "comm", thread->comm);
}

void task_in_to_json(const struct profile *profile, uint32_t thread, uint32_t stack,
		     struct jw *json)
{
	task_to_json(&profile->threads.items[thread], json);
	jw_string(json, "caller", profile->stacks.items[stack].caller);
}

void holder_to_json(const struct profile *profile, const struct holder *holder, struct jw *json,
		    const char *key)
{
	jw_object(json, key);
	task_in_to_json(profile, holder->thread, holder->stack, json);
	jw_string(json, "evidence", holder_evidence_name(holder->evidence));
	jw_bool(json, "shared", holder->shared);
	jw_end(json);
}

void lock_to_json(const struct lock *lock, struct jw *json, const char *key)
{
	jw_object(json, key);
	jw_address(json, "address", lock->address);
	jw_string(json, "name", lock->name.name);
	jw_string(json, "class", lock->name.class);
	jw_end(json);
}

void activities_to_json(const uint64_t ns[ACTIVITY_COUNT], struct jw *json, const char *key)
{
	static const char *const keys[ACTIVITY_COUNT] = { "unknown_ns", "running_ns",
							  "preempted_ns", "asleep_ns",
							  "waiting_ns" };

	jw_object(json, key);
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		jw_uint(json, keys[i], ns[i]);
	jw_uint(json, "taking_over_ns", 0); /* for scripts; such time is a hand-over */
	jw_end(json);
}

void wall_time_to_json(const struct perf_meta *meta, uint64_t time_ns, struct jw *json,
		       const char *key)
{
	struct figure wall = as_wall_time(meta, time_ns);

	jw_string(json, key, *wall.text ? wall.text : NULL);
}
