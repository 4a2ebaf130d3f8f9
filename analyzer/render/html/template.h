/* Writes the page, which is built into the program, around its data. */
#ifndef ANALYZER_RENDER_HTML_TEMPLATE_H
#define ANALYZER_RENDER_HTML_TEMPLATE_H

#include "formats/output/out.h"

/* `data` is JSON that is safe inside a script element. */
void template_write(struct out *out, const char *data);

#endif
