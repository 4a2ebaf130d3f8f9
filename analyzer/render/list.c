/* `report --list`: every selected wait, in the order in which they were counted. */
#include "analyzer/query/labels.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/holders/wait_list.h"
#include "analyzer/render/report_view.h"

#define STACK_INDENT 8

/* For a wait that has a known holder: what struct single_wait has beside the wait. */
struct holder_row {
	uint64_t wait_number;
	struct hold_interval behind;
	struct held_time held;
};

struct listing {
	const struct filter *filter;
	struct row_table holders;
	uint64_t waits;
};

static int plan(struct report_settings *settings, struct error *err)
{
	if (settings->table.stacks && settings->output.format == FORMAT_CSV)
		return error_set(err, "report: -v does not go with --list in CSV; JSON has stacks");
	settings->query.keeps_waits = settings->query.holders = true;
	settings->query.user_frames |= settings->table.stacks;
	return 0;
}

static void keep_holder(void *context, const struct wait *wait, const struct wait_holds *holds)
{
	struct listing *listing = context;
	uint64_t number = listing->waits++;

	if (!filter_passes_wait(listing->filter, wait))
		return;

	struct single_wait single = single_wait_of(wait, holds);

	if (single.behind.holder.thread != NO_ID)
		*(struct holder_row *)row_table_add(&listing->holders, sizeof(struct holder_row)) =
			(struct holder_row){ number, single.behind, single.held };
}

static int attach(struct report *report, UNUSED struct error *err)
{
	struct analysis *analysis = report->analysis;
	struct listing listing = { &analysis->query.filter,
				   .holders.spill = &analysis->pass->spill };

	report->state = xmemdup(&listing, sizeof(listing));
	blame_listen(analysis_state(analysis, &blame_module),
		     (struct blame_listener){ keep_holder, report->state });
	return 0;
}

static void destroy(void *state)
{
	row_table_fini(&((struct listing *)state)->holders);
	free(state);
}

/* What the columns of the text leave out. */
static void write_remarks(struct sheet *sheet, const struct wait *wait)
{
	if (wait->state == WAIT_SUSPECT || wait->end_maybe_lost)
		sheet_detail(sheet, STYLE_WARNING, 0, "    suspect: it may have ended sooner");
	else if (wait->state == WAIT_OPEN)
		sheet_detail(sheet, STYLE_WARNING, 0,
			     "    open: it had not ended when the capture stopped");
}

/* `json` is NULL for the other formats. */
static void write_wait(const struct report *report, const struct single_wait *single,
		       struct sheet *sheet, struct jw *json)
{
	const struct stack *stack = &report->profile->stacks.items[single->wait.stack];
	bool with_stack = report->settings->table.stacks;

	wait_sheet_row(sheet, report->analysis, single);
	write_remarks(sheet, &single->wait);
	if (json)
		jw_bool(json, "end_maybe_lost", single->wait.end_maybe_lost);
	if (with_stack && json)
		stack_to_json(report->profile, stack, json, "frames");
	else if (with_stack)
		stack_to_sheet(report->profile, stack, STACK_INDENT, sheet);
}

/* Ends the sheet, and returns how many waits it got. */
static uint64_t write_waits(const struct report *report, struct sheet *sheet, struct out *out,
			    struct jw *json)
{
	struct wait_scan waits = analysis_scan(report->analysis);
	struct row_scan holders = { .table = &((const struct listing *)report->state)->holders };
	const struct holder_row *holder = row_scan_next(&holders, sizeof(*holder));
	uint64_t limit = report->settings->table.limit, written = 0;

	for (uint64_t number = 0; !out_stopped(out) && (!limit || written < limit); number++) {
		struct single_wait single = { .behind.holder.thread = NO_ID };
		const struct wait_group *group = wait_scan_next(&waits, &single.wait);

		if (!group)
			break;
		if (holder && holder->wait_number == number) {
			single.behind = holder->behind;
			single.held = holder->held;
			holder = row_scan_next(&holders, sizeof(*holder));
		}
		if (group->selected && single.wait.state != WAIT_UNMATCHED) {
			write_wait(report, &single, sheet, json);
			written++;
		}
	}
	sheet_end(sheet);
	row_scan_fini(&waits.rows);
	row_scan_fini(&holders);
	return written;
}

static void write_text(const struct report *report, const struct rows *all, struct out *out)
{
	recordings_to_text(report->profile, out);
	waits_to_text(all, !filter_is_empty(&report->settings->query.filter), out);
	trust_to_text(report->profile, out);
	out_char(out, '\n');
	if (!write_waits(report, wait_sheet_text(out, 0), out, NULL))
		out_paragraph(out, STYLE_BOLD, 0, "%s", report_why_empty(report));
}

static void write_json(const struct report *report, const struct rows *all, struct out *out)
{
	struct jw json;

	jw_document(&json, out, "report");
	recordings_to_json(report->profile, &json);
	total_to_json(all, &json);
	write_waits(report, wait_sheet_json(&json, "list"), out, &json);
	report_warnings_to_json(report, &json);
	jw_end(&json);
}

static int write_list(struct report *report, struct out *out, UNUSED struct error *err)
{
	enum format format = report->settings->output.format;
	struct rows all;

	rows_build(&all, report->profile, &(struct grouping){ 0 });
	if (format == FORMAT_JSON)
		write_json(report, &all, out);
	else if (format == FORMAT_TEXT)
		write_text(report, &all, out);
	else if (!write_waits(report, wait_sheet_csv(out), out, NULL))
		notes_add(report->warnings, "%s", report_why_empty(report));
	rows_fini(&all);
	return 0;
}

const struct report_view view_list = {
	.option = "--list",
	.takes = VIEW_TAKES_LIMIT | VIEW_TAKES_STACKS,
	.needs_capture = true,
	.plan = plan,
	.attach = attach,
	.write = write_list,
	.destroy = destroy,
};
