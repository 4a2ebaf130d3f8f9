#include "analyzer/render/etm.h"
#include "analyzer/render/etm_words.h"
#include "formats/output/escape.h"

enum {
	TIME_WIDTH = 17,
	CPU_WIDTH = 5,
	COUNT_WIDTH = 14,
	INDENT_MAX = 64, /* levels; a deeper one is given as a number */
};

static const struct {
	const char *name, *words;
} events[ETM_EVENT_COUNT] = {
	[ETM_START] = { "start", "in " },
	[ETM_CALL] = { "call", "call " },
	[ETM_RETURN] = { "return", "return to " },
	[ETM_JUMP] = { "jump", "jump to " },
	[ETM_EXCEPTION] = { "exception", "exception to " },
	[ETM_NO_CODE] = { "no-code", "gap: no code for " },
	[ETM_TRACE_OFF] = { "trace-off", "gap: not traced" },
	[ETM_TRACE_LOST] = { "trace-lost", "gap: trace is missing" },
};

struct listing {
	const struct page *page;
	const struct etm_follower *follower;
	struct sheet *sheet;
	uint32_t thread;    /* of the last line */
	VEC(char *) labels; /* escaped, by the id of the name */
};

static struct value time_value(uint64_t time_ns)
{
	return time_ns && time_ns != UINT64_MAX ? value_timestamp(time_ns) : value_null();
}

static bool write_row(void *state, const struct etm_call *call)
{
	static const struct etm_name_key no_name;
	struct listing *listing = state;
	const struct etm_follower *follower = listing->follower;
	const struct etm_name_key *name =
		call->name == NO_ID ? &no_name : &follower->names.items[call->name].key;

	sheet_row(
		listing->sheet,
		(struct value[]){ THREAD_VALUES(&follower->threads.items[call->thread].who),
				  value_id(call->cpu), time_value(call->time_ns),
				  time_value(call->earliest_ns), time_value(call->latest_ns),
				  value_text(events[call->event].name), value_int(call->depth),
				  value_text(name->function), value_text(name->module),
				  call->name == NO_ID ? value_null() : value_address(call->address),
				  etm_is_gap(call->event) && !call->instructions
					  ? value_null()
					  : value_count(call->instructions) });
	return !out_stopped(listing->page->out);
}

static const char *label_of(struct listing *listing, uint32_t id)
{
	if (!*vec_get(&listing->labels, id)) {
		char *label = etm_name_label(&listing->follower->names.items[id].key);

		listing->labels.items[id] = escape_text(label);
		free(label);
	}
	return listing->labels.items[id];
}

static void write_right(struct out *out, const char *text, size_t width)
{
	out_spaces(out, MAX(elapsed(strlen(text), width), 1));
	out_text(out, text);
}

static void write_number(struct out *out, uint64_t number, size_t width)
{
	size_t digits = 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		digits++;
	out_spaces(out, MAX(elapsed(digits, width), 1));
	out_uint(out, number);
}

static void write_heading(struct listing *listing, uint32_t thread)
{
	struct out *out = listing->page->out;
	char *label = etm_who_label(&listing->follower->threads.items[thread].who);

	if (listing->thread != NO_ID)
		out_char(out, '\n');
	listing->thread = thread;
	out_paragraph(out, STYLE_BOLD, 0, "Calls of %s", label);
	if (etm_has_time(listing->follower->sideband))
		write_right(out, "time", TIME_WIDTH);
	write_right(out, "cpu", CPU_WIDTH);
	write_right(out, "instructions", COUNT_WIDTH);
	out_char(out, '\n');
	free(label);
}

static bool write_line(void *state, const struct etm_call *call)
{
	struct listing *listing = state;
	struct out *out = listing->page->out;

	if (call->thread != listing->thread)
		write_heading(listing, call->thread);
	if (etm_has_time(listing->follower->sideband))
		write_right(out, call->time_ns ? as_timestamp(call->time_ns).text : "-",
			    TIME_WIDTH);
	if (call->cpu < 0)
		write_right(out, "-", CPU_WIDTH);
	else
		write_number(out, call->cpu, CPU_WIDTH);
	if (etm_is_gap(call->event) && !call->instructions)
		write_right(out, "-", COUNT_WIDTH);
	else
		write_number(out, call->instructions, COUNT_WIDTH);
	out_spaces(out, 2 + 2 * (size_t)MIN(call->depth, INDENT_MAX));
	if (call->depth > INDENT_MAX)
		out_printf(out, "[%" PRIu32 "] ", call->depth);
	out_text(out, events[call->event].words);
	if (call->name != NO_ID)
		out_text(out, label_of(listing, call->name));
	out_char(out, '\n');
	return !out_stopped(out);
}

int etm_write_calls(const struct page *page, struct etm_follower *follower, uint64_t levels,
		    uint64_t last, struct error *err)
{
	static const struct column columns[] = {
		THREAD_COLUMNS,		 { "cpu", NULL },	   { "time_ns", NULL },
		{ "earliest_ns", NULL }, { "latest_ns", NULL },	   { "event", NULL },
		{ "depth", NULL },	 { "function", NULL },	   { "module", NULL },
		{ "address", NULL },	 { "instructions", NULL },
	};
	bool is_text = page->format == FORMAT_TEXT;
	struct listing listing = { page, follower, .thread = NO_ID };
	struct etm_calls calls = { is_text ? write_line : write_row, &listing, levels,
				   .last = last };
	int result;

	if (!is_text)
		listing.sheet = page_sheet(page, "calls", columns, ARRAY_SIZE(columns));
	result = etm_list_calls(&calls, follower, err);
	if (!is_text)
		sheet_end(listing.sheet);
	else if (!result && listing.thread == NO_ID)
		out_paragraph(page->out, STYLE_BOLD, 0, "The selected trace has no calls.");
	vec_each(label, &listing.labels)
		free(*label);
	vec_fini(&listing.labels);
	etm_calls_fini(&calls);
	return result;
}
