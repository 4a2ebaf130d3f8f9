#include "analyzer/render/holders/hold_profile.h"

#include "analyzer/query/labels.h"

#define CALLERS_SHOWN 3
#define FUNCTIONS_ON_A_LINE 3

static const struct column columns[] = {
	{ "ns", "time" },	    { "share", "share" },    { "state", "state" },
	{ "function", "function" }, { NULL, "called from" },
};

static char *callers_of(const struct profile *profile, const struct hold_function *function)
{
	const struct stack *stack = &profile->stacks.items[function->stack];
	struct out *out = out_open_memory();
	size_t depth = 0, shown = 0;

	while (depth < stack->depth &&
	       stack_frame(profile, stack, depth++)->function != function->key.name)
		continue;
	for (; depth < stack->depth && shown < CALLERS_SHOWN; depth++)
		if (stack_frame(profile, stack, depth)->function)
			out_printf(out, "%s%s", shown++ ? " < " : "",
				   stack_frame(profile, stack, depth)->function);
	return out_take(out, NULL);
}

static void write_rows(const struct hold_profile *holds, const struct profile *profile,
		       uint64_t most, struct sheet *sheet)
{
	for (size_t i = 0; i < MIN(holds->functions.count, most); i++) {
		const struct hold_function *function = &holds->functions.items[i];
		char *callers = callers_of(profile, function);

		sheet_row(sheet,
			  (struct value[]){ value_duration(function->ns),
					    value_share(share_of(function->ns, holds->total_ns)),
					    value_text(function->key.asleep ? "asleep" : "running"),
					    value_text(function->key.name), value_text(callers) });
		free(callers);
	}
	sheet_end(sheet);
}

void hold_profile_to_text(const struct hold_profile *holds, const struct profile *profile,
			  uint64_t most, struct out *out)
{
	if (!holds->functions.count)
		return;
	out_char(out, '\n');
	out_paragraph(out, STYLE_BOLD, 0, "What holders did while others waited, by samples of %s",
		      as_duration(holds->total_ns).text);

	struct sheet *sheet = sheet_text(out, columns, ARRAY_SIZE(columns));

	sheet_fit(sheet, 0);
	write_rows(holds, profile, most, sheet);
}

void hold_profile_to_json(const struct hold_profile *holds, const struct profile *profile,
			  struct jw *json, const char *key)
{
	write_rows(holds, profile, UINT64_MAX, sheet_json(json, key, columns, ARRAY_SIZE(columns)));
}

char *hold_profile_label(const struct hold_profile *holds)
{
	struct out *out = out_open_memory();

	for (size_t i = 0; i < MIN(holds->functions.count, FUNCTIONS_ON_A_LINE); i++) {
		const struct hold_function *function = &holds->functions.items[i];

		out_printf(out, "%s%s%s %.0f%%", i ? ", " : "",
			   function->key.asleep ? "asleep in " : "",
			   function->key.name ? function->key.name : "unknown code",
			   100 * share_of(function->ns, holds->total_ns));
	}
	return out_take(out, NULL);
}
