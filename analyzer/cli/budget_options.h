/* The options --budget and --budget-file, which report and diff share. */
#ifndef ANALYZER_CLI_BUDGET_OPTIONS_H
#define ANALYZER_CLI_BUDGET_OPTIONS_H

#include "analyzer/cli/options.h"

/* Fills a struct budgets. */
extern const struct cli_option budget_option_table[];

#endif
