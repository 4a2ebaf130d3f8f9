/* `report --worst`: the longest waits, one by one. */
#include "analyzer/analysis/held_code.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/holders/wait_list.h"
#include "analyzer/render/report_view.h"

static bool is_filtered(const struct report_settings *settings)
{
	return !filter_is_empty(&settings->query.filter);
}

static int plan(struct report_settings *settings, struct error *err)
{
	if (settings->table.stacks && settings->output.format == FORMAT_CSV)
		return error_set(err,
				 "report: -v does not go with --worst in CSV; JSON has stacks");
	settings->query.holders = true;
	settings->query.user_frames |=
		settings->table.stacks || settings->output.format == FORMAT_JSON;
	return 0;
}

static int attach(struct report *report, UNUSED struct error *err)
{
	struct worst_waits worst = { report->settings->worst,
				     .selects_all = !is_filtered(report->settings) };

	report->state = xmemdup(&worst, sizeof(worst));
	worst_waits_watch(report->state, report->analysis->pass);
	return 0;
}

static void destroy(void *state)
{
	worst_waits_fini(state);
	free(state);
}

/* A wait that never ended may be worse than any that is listed. */
static void mention_open_waits(const struct profile *profile, uint64_t floor_ns, struct out *out)
{
	size_t count = 0;
	uint64_t longest_ns = 0;

	vec_each(wait, &profile->open_waits) {
		if (!profile->groups.items[wait->group].selected || wait->end_maybe_lost ||
		    wait_length_ns(wait) <= floor_ns)
			continue;
		count++;
		longest_ns = MAX(longest_ns, wait_length_ns(wait));
	}
	if (count)
		out_paragraph(out, STYLE_WARNING, 0,
			      "Not listed: %s wait%s still open, after up to %s; see the report "
			      "without --worst.",
			      as_count(count).text, plural(count), as_duration(longest_ns).text);
}

static void write_text(const struct report *report, const struct rows *all,
		       const struct worst_waits *worst, struct out *out)
{
	recordings_to_text(report->profile, out);
	waits_to_text(all, is_filtered(report->settings), out);
	trust_to_text(report->profile, out);
	out_char(out, '\n');
	if (worst->kept.count)
		wait_list_to_text(report->analysis, &worst->kept,
				  report->settings->table.stacks ? STACKS_FULL : STACKS_BRIEF,
				  false, out);
	else
		out_paragraph(out, STYLE_BOLD, 0, "%s", report_why_empty(report));
	mention_open_waits(report->profile, worst->floor_ns, out);
}

static void write_json(const struct report *report, const struct rows *all,
		       const struct worst_waits *worst, struct out *out)
{
	struct jw json;

	jw_document(&json, out, "report");
	recordings_to_json(report->profile, &json);
	total_to_json(all, &json);
	wait_list_to_json(report->analysis, &worst->kept, &json, "worst");
	report_warnings_to_json(report, &json);
	jw_end(&json);
}

static int write_worst(struct report *report, struct out *out, UNUSED struct error *err)
{
	enum format format = report->settings->output.format;
	struct worst_waits *worst = report->state;
	struct rows all;

	worst_waits_settle(worst, report->profile);
	if (format != FORMAT_CSV)
		held_code_find(report->analysis->pass, &worst->kept);
	rows_build(&all, report->profile, &(struct grouping){ 0 });
	if (format == FORMAT_JSON)
		write_json(report, &all, worst, out);
	else if (format == FORMAT_CSV)
		wait_list_to_csv(report->analysis, &worst->kept, out);
	else
		write_text(report, &all, worst, out);
	rows_fini(&all);
	return 0;
}

const struct report_view view_worst = {
	.option = "--worst",
	.takes = VIEW_TAKES_STACKS,
	.needs_capture = true,
	.plan = plan,
	.attach = attach,
	.write = write_worst,
	.destroy = destroy,
};
