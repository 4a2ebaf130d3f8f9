/* The options --reducer and --reducer-arg, which report and export share. */
#ifndef ANALYZER_CLI_REDUCER_OPTIONS_H
#define ANALYZER_CLI_REDUCER_OPTIONS_H

#include "analyzer/cli/options.h"

/* Fills a struct reducer_uses. */
extern const struct cli_option reducer_option_table[];

#endif
