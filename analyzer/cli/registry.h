/* Every command, and every topic that a report can hold. A new one is a file and a line here. */
#ifndef ANALYZER_CLI_REGISTRY_H
#define ANALYZER_CLI_REGISTRY_H

#include "formats/base/util.h"

extern const struct command *const commands[];
extern const size_t command_count;

/* In the order of their sections. */
extern const struct topic *const topics[];
extern const size_t topic_count;

#endif
