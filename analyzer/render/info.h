/* Prints the output of `plockan info`: what a capture contains. The pass must have run. */
#ifndef ANALYZER_RENDER_INFO_H
#define ANALYZER_RENDER_INFO_H

#include "analyzer/modules/inventory/inventory.h"
#include "formats/output/out.h"

/* `verbose` adds the long lists, which JSON always has. */
void info_write_text(const struct inventory *inventory, bool verbose, struct out *out);
void info_write_json(const struct inventory *inventory, struct out *out);

#endif
