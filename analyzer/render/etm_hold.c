#include "analyzer/render/etm_hold.h"

#define FUNCTIONS_SHOWN 6
#define FUNCTIONS_IN_FINDING 3

static uint64_t count_in(const struct etm_span_function *row, bool at_edges)
{
	return at_edges ? row->edge_instructions : row->instructions;
}

static int compare_at_edges(const void *left, const void *right)
{
	const struct etm_span_function *a = left, *b = right;

	return a->edge_instructions != b->edge_instructions
		       ? COMPARE(b->edge_instructions, a->edge_instructions)
		       : COMPARE(a->key, b->key);
}

static char *list_functions(const struct etm_span *span, bool at_edges, size_t most)
{
	VEC(struct etm_span_function) rows = { 0 };
	struct out *text = out_open_memory();

	vec_each(row, &span->functions)
		if (count_in(row, at_edges))
			vec_push(&rows, *row);
	if (at_edges)
		vec_sort(&rows, compare_at_edges);
	for (size_t i = 0; i < MIN(rows.count, most); i++)
		out_printf(text, "%s%s %s", i ? ", " : "",
			   rows.items[i].function ? rows.items[i].function : "[unknown]",
			   as_count(count_in(&rows.items[i], at_edges)).text);
	if (rows.count > most)
		out_printf(text, ", and %s more", as_count(rows.count - most).text);
	vec_fini(&rows);
	return out_take(text, NULL);
}

void etm_hold_to_finding(const struct etm_span *span, struct out *out)
{
	if (!span || !span->instructions)
		return;

	char *functions = list_functions(span, false, FUNCTIONS_IN_FINDING);
	bool is_whole = !span->edge_instructions && !span->missing && !span->has_loss;

	out_printf(out,
		   " In the longest such wait, the trace shows that it ran %s%s instruction%s: %s.",
		   is_whole ? "" : "at least ", as_count(span->instructions).text,
		   plural(span->instructions), functions);
	free(functions);
}

static void write_edges(const struct etm_span *span, size_t indent, struct sheet *sheet)
{
	char *functions = list_functions(span, true, FUNCTIONS_SHOWN);
	bool is_bounded = span->edge_ns != UINT64_MAX;

	sheet_detail(sheet, STYLE_PLAIN, indent,
		     "%*s  %s may be inside the hold or outside it, as %s%s%s: %s", (int)indent - 2,
		     "edges", as_count(span->edge_instructions).text,
		     is_bounded ? "the timestamps there are up to " : "no timestamp follows",
		     is_bounded ? as_duration(span->edge_ns).text : "", is_bounded ? " apart" : "",
		     functions);
	free(functions);
}

void etm_hold_to_sheet(const struct etm_span *span, size_t indent, struct sheet *sheet)
{
	int width = (int)indent - 2;

	if (!span)
		return;
	if (span->instructions) {
		char *functions = list_functions(span, false, FUNCTIONS_SHOWN);

		sheet_detail(sheet, STYLE_PLAIN, indent, "%*s  %s instruction%s in %s: %s", width,
			     "it ran", as_count(span->instructions).text,
			     plural(span->instructions),
			     as_duration(span->end_ns - span->begin_ns).text, functions);
		free(functions);
	} else {
		sheet_detail(sheet, STYLE_PLAIN, indent, "%*s  %s", width, "it ran",
			     span->edge_instructions || span->missing
				     ? "no counted instruction that is surely inside the hold"
				     : "nothing that is in the trace");
	}
	if (span->edge_instructions)
		write_edges(span, indent, sheet);
	if (span->missing)
		sheet_detail(
			sheet, STYLE_WARNING, indent,
			"%*s  code that could not be read, such as %s; see --symfs and --vmlinux",
			width, "also", span->missing);
	if (span->has_loss)
		sheet_detail(sheet, STYLE_WARNING, indent,
			     "%*s  the trace may not cover the whole hold, so it may have run more",
			     width, "gap");
}

void etm_hold_to_json(const struct etm_span *span, struct jw *json)
{
	if (!span)
		return;
	jw_object(json, "holder_ran");
	jw_uint(json, "begin_ns", span->begin_ns);
	jw_uint(json, "end_ns", span->end_ns);
	jw_uint(json, "instructions", span->instructions);
	jw_uint(json, "edge_instructions", span->edge_instructions);
	if (span->edge_ns == UINT64_MAX)
		jw_null(json, "edge_ns");
	else
		jw_uint(json, "edge_ns", span->edge_ns);
	jw_string(json, "missing_code", span->missing);
	jw_bool(json, "has_gap", span->has_loss);
	jw_array(json, "functions");
	vec_each(row, &span->functions) {
		jw_object(json, NULL);
		jw_string(json, "function", row->function);
		jw_string(json, "module", row->module);
		jw_uint(json, "instructions", row->instructions);
		jw_uint(json, "edge_instructions", row->edge_instructions);
		jw_end(json);
	}
	jw_end(json);
	jw_end(json);
}
