/* Prints whether each budget was kept or broken. With no budgets, these functions print nothing. */
#ifndef ANALYZER_RENDER_BUDGETS_H
#define ANALYZER_RENDER_BUDGETS_H

#include "analyzer/query/budget.h"
#include "formats/output/json.h"

/* Each starts with an empty line. */
void budgets_to_text(const struct budget_results *results, struct out *out);
void budgets_to_markdown(const struct budget_results *results, struct out *out);

/* The member "budgets". */
void budgets_to_json(const struct budget_results *results, struct jw *json);

/* For an output that has no room for them: a line for each broken budget, with its waits. */
void budgets_to_notes(const struct budget_results *results, struct notes *notes);

#endif
