/* Every command. A new one is a file and a line here. */
#ifndef ANALYZER_CLI_REGISTRY_H
#define ANALYZER_CLI_REGISTRY_H

#include "formats/base/util.h"

extern const struct command *const commands[];
extern const size_t command_count;

#endif
