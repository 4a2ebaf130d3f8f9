/* Lists single waits, a row each. */
#ifndef ANALYZER_RENDER_HOLDERS_WAIT_LIST_H
#define ANALYZER_RENDER_HOLDERS_WAIT_LIST_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/modules/holders/single_waits.h"
#include "formats/output/sheet.h"

enum stack_form {
	STACKS_NONE,
	STACKS_BRIEF, /* the functions, in a paragraph */
	STACKS_FULL
};

/* For people; whoever calls it adds the details and ends the sheet. */
struct sheet *wait_sheet_text(struct out *out, size_t indent);

/* For programs. A row's object stays open for further members. */
struct sheet *wait_sheet_json(struct jw *json, const char *key);
struct sheet *wait_sheet_csv(struct out *out);
void wait_sheet_row(struct sheet *sheet, const struct analysis *analysis,
		    const struct single_wait *single);

/* With `instant`, each wait's holder is that of one moment. */
void wait_list_to_text(const struct analysis *analysis, const struct single_waits *waits,
		       enum stack_form stacks, bool instant, struct out *out);
void wait_list_to_csv(const struct analysis *analysis, const struct single_waits *waits,
		      struct out *out);
void wait_list_to_json(const struct analysis *analysis, const struct single_waits *waits,
		       struct jw *json, const char *key);

#endif
