#include "analyzer/cli/registry.h"

extern const struct command command_report, command_show, command_diff, command_context,
	command_etm, command_info, command_dump, command_contention, command_export, command_record,
	command_pack, command_completion;

const struct command *const commands[] = {
	&command_report, &command_show,	  &command_diff, &command_context,
	&command_etm,	 &command_info,	  &command_dump, &command_contention,
	&command_export, &command_record, &command_pack, &command_completion,
};
const size_t command_count = ARRAY_SIZE(commands);
