/* The output formats of `diff`. Each writes the first `limit` rows, or all if that is 0. */
#ifndef ANALYZER_RENDER_DIFF_VIEW_H
#define ANALYZER_RENDER_DIFF_VIEW_H

#include "analyzer/diff/comparison.h"
#include "formats/output/out.h"

typedef void diff_writer(const struct comparison *comparison, uint64_t limit, struct out *out);

/* For people, who by default get every row that has a verdict and the largest of the others. */
diff_writer diff_to_text, diff_to_markdown;

diff_writer diff_to_json, diff_to_csv;

/* These two need comparison.stacks. Folded stacks have no limit. */
diff_writer diff_to_folded, diff_to_html;

#endif
