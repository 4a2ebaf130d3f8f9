#include "analyzer/render/html/template.h"

#include <string.h>

#define DATA_MARKER "\"@DATA@\""

/* html.mk makes it, with the style and the script in place. */
static const unsigned char markup[] = {
#include "build/analyzer/render/html/page.inc"
};

void template_write(struct out *out, const char *data)
{
	const char *start = (const char *)markup, *marker = strstr(start, DATA_MARKER);

	out_write(out, start, marker - start);
	out_text(out, data);
	out_text(out, marker + strlen(DATA_MARKER));
}
