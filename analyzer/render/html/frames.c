#include "analyzer/render/html/frames.h"

#include "analyzer/query/labels.h"

#define LINES_MAX 32

bool frame_is_nameless(const struct frame *frame)
{
	const char *name = frame->function;

	return name ? *name == '[' && name[strlen(name) - 1] == ']' : frame->user;
}

/* The depth of the next frame that gets a line. */
static size_t end_of_line(const struct profile *profile, const struct stack *stack, size_t depth)
{
	size_t end = depth;

	while (end < stack->depth && frame_is_nameless(stack_frame(profile, stack, end)))
		end++;
	return MAX(end, depth + 1);
}

static char *line_of(const struct frame *frame, size_t frames, bool places)
{
	if (frames > 1)
		return xasprintf("%s and %zu more with no name", frame_name(frame), frames - 1);
	return places ? frame_label(frame) : xstrdup(frame_name(frame));
}

void frames_to_page(const struct profile *profile, const struct stack *stack, bool places,
		    struct html_page *page)
{
	size_t depth = stack_first_shown(profile, stack);
	size_t room = html_limit(page, LINES_MAX, LINES_MAX);
	int64_t caller = -1;

	jw_array(&page->json, "frames");
	for (size_t line = 0; line < room && depth < stack->depth; line++) {
		size_t end = end_of_line(profile, stack, depth);

		if (stack->caller && depth == stack->caller_depth)
			caller = (int64_t)line;
		html_take_text(page, NULL,
			       line_of(stack_frame(profile, stack, depth), end - depth, places));
		depth = end;
	}
	jw_end(&page->json);
	jw_int(&page->json, "caller", caller);
	jw_uint(&page->json, "more", stack->depth - depth);
}
