#include "formats/output/folded.h"

#include <stdlib.h>

#include "formats/output/escape.h"

void folded_frame(struct out *out, const char *name)
{
	char *safe = escape_text(name);

	for (char *at = safe; *at; at++) {
		if (*at == ' ')
			*at = '_';
		else if (*at == ';')
			*at = ':';
	}
	out_text(out, *safe ? safe : "[unnamed]");
	free(safe);
}
