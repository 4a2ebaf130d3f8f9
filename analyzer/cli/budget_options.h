/* --budget and --budget-file. */
#ifndef ANALYZER_CLI_BUDGET_OPTIONS_H
#define ANALYZER_CLI_BUDGET_OPTIONS_H

#include "analyzer/cli/options.h"

/* Fills a struct budgets. */
extern const struct cli_option budget_option_table[];

#endif
