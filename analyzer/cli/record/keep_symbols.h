/* Saves the running kernel's symbols and types beside a capture, where `report` finds them. */
#ifndef ANALYZER_CLI_RECORD_KEEP_SYMBOLS_H
#define ANALYZER_CLI_RECORD_KEEP_SYMBOLS_H

#include "analyzer/cli/record/system.h"
#include "formats/base/load.h"
#include "formats/base/notes.h"

/*
 * Writes kallsyms.zst and vmlinux.btf.zst, readable by their owner only. Where another boot's are
 * there already, the capture's name goes in front of these. It also keeps the perf-PID.map of each
 * recorded process. The capture is good without them, so a
 * failure is only a warning.
 */
void keep_symbols(const char *capture, const struct mounts *mounts, struct notes *warnings);

/* Writes the text of a descriptor watch as CAPTURE.descriptors.zst, readable by its owner only. */
void keep_descriptors(const char *capture, const struct loaded_file *text, struct notes *warnings);

#endif
