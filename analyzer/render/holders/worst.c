/* `report --worst`: the longest waits, one by one. */
#include "analyzer/render/heading.h"
#include "analyzer/render/holders/wait_list.h"
#include "analyzer/render/report_view.h"

struct search {
	const struct profile *profile; /* NULL in the first pass, which selects every wait */
	struct worst_waits worst;
};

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
	query_merge_namesakes(&settings->query, &settings->table.grouping);
	settings->query.user_frames |=
		settings->table.stacks || settings->output.format == FORMAT_JSON;
	settings->query.input.rewindable |= is_filtered(settings);
	return 0;
}

static void on_blamed(void *context, const struct wait *wait, const struct hold_interval *intervals,
		      size_t count)
{
	struct search *search = context;
	const struct profile *profile = search->profile;

	if (wait->state == WAIT_COMPLETED &&
	    (!profile ||
	     (wait->group < profile->groups.count && profile->groups.items[wait->group].selected)))
		worst_waits_offer(&search->worst, wait, intervals, count);
}

static void listen_to_pass(const struct report *report)
{
	blame_listen(pass_state(report->analysis->pass, &blame_module),
		     (struct blame_listener){ on_blamed, report->state });
}

static int attach(struct report *report, UNUSED struct error *err)
{
	struct search search = { .worst.most = report->settings->worst };

	report->state = xmemdup(&search, sizeof(search));
	if (!is_filtered(report->settings))
		listen_to_pass(report);
	return 0;
}

static void destroy(void *state)
{
	struct search *search = state;

	vec_fini(&search->worst.kept);
	free(search);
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

static int write_worst(struct report *report, struct out *out, struct error *err)
{
	enum format format = report->settings->output.format;
	struct search *search = report->state;
	struct rows all;

	if (is_filtered(report->settings)) {
		search->profile = report->profile;
		if (analysis_replay(report->analysis, err))
			return -1;
		listen_to_pass(report);
		if (pass_run(report->analysis->pass, err))
			return -1;
	}
	worst_waits_settle(&search->worst);
	rows_build(&all, report->profile, &(struct grouping){ 0 });
	if (format == FORMAT_JSON)
		write_json(report, &all, &search->worst, out);
	else if (format == FORMAT_CSV)
		wait_list_to_csv(report->analysis, &search->worst.kept, out);
	else
		write_text(report, &all, &search->worst, out);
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
