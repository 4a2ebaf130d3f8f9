/* `report --at`: one instant. */
#include "analyzer/analysis/instant.h"
#include "analyzer/model/wall_clock.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/holders/wait_list.h"
#include "analyzer/render/holders/words.h"
#include "analyzer/render/report_view.h"
#include "formats/base/numbers.h"

static const struct column running_columns[] = {
	{ "cpu", "cpu" }, { NULL, "task" },	   { "pid", NULL },	  { "tid", NULL },
	{ "comm", NULL }, { "start_ns", "since" }, { "end_ns", "until" },
};

static int plan(struct report_settings *settings, struct error *err)
{
	uint64_t ns;

	if (!parse_seconds(settings->at, &ns) && !parse_wall_time(settings->at, &ns))
		return error_set(err,
				 "--at: '%s' is not a time such as 25.41 (seconds, as perf prints "
				 "them) or 2026-03-14T09:26:53.5Z",
				 settings->at);
	if (settings->output.format == FORMAT_CSV)
		return error_set(err, "report: --at writes two tables, so not --format csv");
	if (settings->query.filter.task.time.count)
		return error_set(err, "report: --time does not go with --at");
	settings->query.holders = true;
	settings->query.user_frames |=
		settings->table.stacks || settings->output.format == FORMAT_JSON;
	return 0;
}

static int attach(struct report *report, struct error *err)
{
	const struct perf_meta *meta = report->analysis->pass->meta;
	const char *text = report->settings->at;
	uint64_t time_ns = 0, wall_ns;

	if (!parse_wall_time(text, &wall_ns))
		(void)parse_seconds(text, &time_ns);
	else if (!meta->clock.known)
		return error_set(
			err,
			"%s: has no wall clock (perf record -k CLOCK_MONOTONIC stores it); "
			"give --at in seconds",
			meta->name);
	else if (!time_of_wall_time(meta, wall_ns, &time_ns))
		time_ns = 0;
	report->state = instant_watch(report->analysis, time_ns, err);
	return report->state ? 0 : -1;
}

static void destroy(void *state)
{
	instant_free(state);
}

static void write_running(const struct instant *instant, const struct profile *profile,
			  struct sheet *sheet)
{
	vec_each(slice, &instant->running) {
		const struct thread *thread = &profile->threads.items[slice->thread];
		char *task = thread_label(thread);
		bool has_end = slice->end != SLICE_OPEN && slice->end != SLICE_CUT;

		sheet_row(sheet, (struct value[]){
					 value_id(slice->cpu), value_text(task),
					 value_id(thread->pid), value_id(thread->tid),
					 value_text(thread->comm), value_timestamp(slice->start_ns),
					 has_end ? value_timestamp(slice->end_ns) : value_null() });
		free(task);
	}
	sheet_end(sheet);
}

static void write_text(const struct report *report, const struct instant *instant, struct out *out)
{
	const struct profile *profile = report->profile;
	struct figure wall = as_wall_time(report->analysis->pass->meta, instant->time_ns);
	size_t count = instant->waits.count;

	recordings_to_text(profile, out);
	trust_to_text(profile, out);
	heading_line(out, "At", STYLE_BOLD, "%s, %s into the capture%s%s",
		     as_timestamp(instant->time_ns).text,
		     as_duration(instant->time_ns - profile->recordings.items[0].first_ns).text,
		     *wall.text ? ", " : "", wall.text);
	out_char(out, '\n');
	if (!analysis_has_waits(report->analysis))
		heading_line(out, "Waiting", STYLE_PLAIN, "not recorded; " HOW_TO_RECORD_LOCKS);
	else
		heading_line(out, "Waiting", STYLE_PLAIN, "%s wait%s%s", as_count(count).text,
			     plural(count), count ? ", each with its whole length" : "");
	if (count)
		wait_list_to_text(report->analysis, &instant->waits,
				  report->settings->table.stacks ? STACKS_FULL : STACKS_NONE, true,
				  out);
	out_char(out, '\n');
	count = instant->running.count;
	if (!instant->has_switches)
		heading_line(out, "Running", STYLE_PLAIN,
			     "not recorded; record with --switch-events");
	else
		heading_line(out, "Running", STYLE_PLAIN, "known%s for %s CPU%s",
			     filter_is_empty(&report->settings->query.filter) ? ""
									      : " and selected",
			     as_count(count).text, plural(count));
	if (count)
		write_running(instant, profile,
			      sheet_text(out, running_columns, ARRAY_SIZE(running_columns)));
}

static void write_json(const struct report *report, const struct instant *instant, struct out *out)
{
	struct jw json;

	jw_document(&json, out, "report");
	recordings_to_json(report->profile, &json);
	jw_uint(&json, "time_ns", instant->time_ns);
	wall_time_to_json(report->analysis->pass->meta, instant->time_ns, &json, "wall_time");
	wait_list_to_json(report->analysis, &instant->waits, &json, "waiting");
	if (instant->has_switches)
		write_running(
			instant, report->profile,
			sheet_json(&json, "running", running_columns, ARRAY_SIZE(running_columns)));
	else
		jw_null(&json, "running");
	report_warnings_to_json(report, &json);
	jw_end(&json);
}

static int refuse_time(const struct report *report, struct error *err)
{
	const struct recording *recording = &report->profile->recordings.items[0];
	struct figure wall = as_wall_time(report->analysis->pass->meta, recording->first_ns);

	return error_set(err, "%s: --at %s is outside the capture, which runs from %s%s%s%s to %s",
			 recording->name, report->settings->at,
			 as_timestamp(recording->first_ns).text, *wall.text ? " (" : "", wall.text,
			 *wall.text ? ")" : "", as_timestamp(recording->last_ns).text);
}

static int write_instant(struct report *report, struct out *out, struct error *err)
{
	const struct recording *recording = &report->profile->recordings.items[0];
	struct instant *instant = report->state;

	if (instant->time_ns < recording->first_ns || instant->time_ns > recording->last_ns)
		return refuse_time(report, err);
	instant_settle(instant, report->analysis);
	if (report->settings->output.format == FORMAT_JSON)
		write_json(report, instant, out);
	else
		write_text(report, instant, out);
	return 0;
}

const struct report_view view_at = {
	.option = "--at",
	.takes = VIEW_TAKES_STACKS,
	.needs_capture = true,
	.plan = plan,
	.attach = attach,
	.write = write_instant,
	.destroy = destroy,
};
