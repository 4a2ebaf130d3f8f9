/* Call stacks as the page lists them. A run of frames with no name takes one line. */
#ifndef ANALYZER_RENDER_HTML_FRAMES_H
#define ANALYZER_RENDER_HTML_FRAMES_H

#include "analyzer/render/html/page.h"

/*
 * Whether a frame is in user code with no symbol. A diff has renamed such a frame, and an unknown
 * one of the kernel, to "[file]" or "[unknown]".
 */
bool frame_is_nameless(const struct frame *frame);

/*
 * Writes the members "frames", innermost first; "caller", an index in those or -1; and "more", the
 * number of frames that were left out. With `places`, a frame has its offset, file and line.
 */
void frames_to_page(const struct profile *profile, const struct stack *stack, bool places,
		    struct html_page *page);

#endif
