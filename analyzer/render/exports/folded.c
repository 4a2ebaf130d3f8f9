/*
 * `report --format folded`: wait time by stack, under a frame for each key of --by. With --inside,
 * hold time by the stacks at which holders ran and slept, under their lock's class and their name.
 */
#include "formats/output/folded.h"

#include "analyzer/query/hold_profile.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/report_view.h"

struct folded_line {
	const char *frames;
	uint64_t ns;
};

struct folded_lines {
	VEC(struct folded_line) all;
	struct interner texts;
};

static int plan(struct report_settings *settings, UNUSED struct error *err)
{
	struct grouping *grouping = &settings->table.grouping;

	grouping_add(grouping, grouping_has(grouping, BY_HOLDER) ? BY_HOLDER_STACK : BY_STACK);
	query_for_grouping(&settings->query, grouping);
	return 0;
}

static char *type_label(const struct group_key *key)
{
	const char *type = lock_type_name(key->type), *mode = lock_mode_name(key->mode);

	return type ? xasprintf("%s%s%s", type, mode ? " " : "", mode ? mode : "") : NULL;
}

static char *copy_of(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

/* For free(); NULL when it is not known. */
static char *key_label(const struct rows *rows, const struct row *row, enum dimension dimension)
{
	const struct profile *profile = rows->profile;
	const struct group_key *key = &row_group(rows, row)->key;
	const struct thread *thread = row_thread(rows, row);
	const struct hold *hold = row_hold(rows, row);

	switch (dimension) {
	case BY_LOCK:
		return lock_label(profile, row_lock(rows, row));
	case BY_CLASS:
		return copy_of(row_lock(rows, row)->name.class);
	case BY_CALLER:
		return copy_of(row_stack(rows, row)->caller);
	case BY_TYPE:
		return type_label(key);
	case BY_THREAD:
		return thread_label(thread);
	case BY_PROCESS:
		return thread->process == NO_ID
			       ? NULL
			       : process_label(&profile->processes.items[thread->process]);
	case BY_COMM:
		return copy_of(thread->comm);
	case BY_CPU:
		return key->cpu == CPU_UNKNOWN ? NULL : xasprintf("CPU %d", key->cpu);
	case BY_CGROUP:
		return key->cgroup == NO_ID ? NULL : copy_of(profile->cgroups.items[key->cgroup]);
	case BY_ROLE:
		return copy_of(row_lock(rows, row)->facts.role);
	case BY_HOST:
		return copy_of(profile->recordings.items[row_lock(rows, row)->recording].host);
	case BY_TIME:
		return xstrdup(as_timestamp(group_bucket_ns(profile, row_group(rows, row))).text);
	default:
		return hold->thread == NO_ID
			       ? xasprintf("[%s]", hold->evidence == HOLDER_UNKNOWN
							   ? "unattributed"
							   : holder_cause_name(hold->evidence))
			       : thread_label(hold_thread(profile, hold));
	}
}

static void add_frame(struct out *line, size_t *frames, const char *name)
{
	out_text(line, (*frames)++ ? ";" : "");
	folded_frame(line, name ? name : "[unknown]");
}

static void add_stack(struct out *line, size_t *frames, const struct profile *profile,
		      const struct stack *stack)
{
	for (size_t depth = stack->depth, first = stack_first_shown(profile, stack);
	     depth-- > first;) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		add_frame(line, frames, frame_name(frame));
	}
}

/* With both, the holder's stack stands on top of the waiter's. */
static char *frames_of(const struct rows *rows, const struct row *row)
{
	const struct grouping *grouping = &rows->grouping;
	const struct profile *profile = rows->profile;
	struct out *line = out_open_memory();
	size_t frames = 0;

	for (size_t i = 0; i < grouping->count; i++) {
		if (grouping->order[i] == BY_STACK) {
			add_stack(line, &frames, profile, row_stack(rows, row));
		} else if (grouping->order[i] == BY_HOLDER_STACK) {
			add_stack(line, &frames, profile, row_subject_stack(rows, row));
		} else {
			char *label = key_label(rows, row, grouping->order[i]);

			add_frame(line, &frames, label);
			free(label);
		}
	}
	if (!frames)
		add_frame(line, &frames, row_lock(rows, row)->name.class);
	return out_take(line, NULL);
}

static int by_frames(const void *a, const void *b)
{
	return strcmp(((const struct folded_line *)a)->frames,
		      ((const struct folded_line *)b)->frames);
}

/* Frees the frames. Stacks that differ only in offsets become one line. */
static void add_line(struct folded_lines *lines, char *frames, uint64_t ns)
{
	uint32_t id = intern_bytes(&lines->texts, frames, strlen(frames));
	struct folded_line *line = vec_get(&lines->all, id);

	line->frames = lines->texts.entries.items[id].bytes;
	line->ns = add_saturating(line->ns, ns);
	free(frames);
}

/* Frees the lines. */
static void write_lines(struct folded_lines *lines, struct out *out)
{
	vec_sort(&lines->all, by_frames);
	vec_each(line, &lines->all)
		out_printf(out, "%s %" PRIu64 "\n", line->frames, line->ns);
	vec_fini(&lines->all);
	interner_fini(&lines->texts);
}

static int write_folded(struct report *report, struct out *out, UNUSED struct error *err)
{
	struct grouping grouping = report->settings->table.grouping;
	struct folded_lines lines = { 0 };
	struct rows rows;

	grouping_add(&grouping, BY_CLASS);
	rows_build(&rows, report->profile, &grouping);
	rows.grouping = report->settings->table.grouping;
	vec_each(row, &rows.all)
		add_line(&lines, frames_of(&rows, row), row->stats.total_ns);
	report_warn_of_doubts(report, !lines.all.count);
	write_lines(&lines, out);
	rows_fini(&rows);
	return 0;
}

const struct report_view view_folded = {
	.option = "--format folded",
	.takes = VIEW_TAKES_GROUPING,
	.plan = plan,
	.write = write_folded,
};

static int plan_inside(struct report_settings *settings, UNUSED struct error *err)
{
	query_for_grouping(&settings->query, GROUP_BY(BY_HOLDER_STACK));
	return 0;
}

static char *frames_of_sample(const struct profile *profile, const struct hold_sample *sample)
{
	struct out *line = out_open_memory();
	size_t frames = 0;

	add_frame(line, &frames, profile->locks.items[sample->lock].name.class);
	add_frame(line, &frames, profile->threads.items[sample->thread].comm);
	add_frame(line, &frames, sample->asleep ? "[asleep]" : "[running]");
	add_stack(line, &frames, profile, &profile->stacks.items[sample->stack]);
	return out_take(line, NULL);
}

static int write_inside(struct report *report, struct out *out, UNUSED struct error *err)
{
	const struct profile *profile = report->profile;
	const struct time_windows *windows = &report->analysis->query.filter.task.time;
	bool *selected = selected_locks(profile);
	struct folded_lines lines = { 0 };

	vec_each(sample, &profile->hold_samples)
		if (hold_sample_is_selected(sample, selected, windows))
			add_line(&lines, frames_of_sample(profile, sample), sample->ns);
	if (!lines.all.count)
		notes_add(report->warnings, "no holder was sampled or seen asleep while others "
					    "waited; `plockan record --deep` asks for the events");
	report_warn_of_doubts(report, false);
	write_lines(&lines, out);
	free(selected);
	return 0;
}

const struct report_view view_folded_inside = {
	.option = "--inside",
	.needs_capture = true,
	.plan = plan_inside,
	.write = write_inside,
};
