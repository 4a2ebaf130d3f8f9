/* Lists every command. A new command needs its own file, and an entry in registry.c. */
#ifndef ANALYZER_CLI_REGISTRY_H
#define ANALYZER_CLI_REGISTRY_H

#include "formats/base/util.h"

extern const struct command *const commands[];
extern const size_t command_count;

#endif
