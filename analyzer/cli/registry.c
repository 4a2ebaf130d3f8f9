#include "analyzer/cli/registry.h"

extern const struct command command_report, command_show, command_diff, command_context,
	command_etm, command_info, command_dump, command_contention, command_record, command_pack,
	command_completion;

const struct command *const commands[] = {
	&command_report, &command_show, &command_diff,	     &command_context,
	&command_etm,	 &command_info, &command_dump,	     &command_contention,
	&command_record, &command_pack, &command_completion,
};
const size_t command_count = ARRAY_SIZE(commands);

extern const struct topic topic_contention, topic_mmap_lock, topic_blame, topic_stuck, topic_bursts,
	topic_lockdep, topic_futex, topic_wait_cpu, topic_context, topic_etm, topic_plugins;

const struct topic *const topics[] = {
	&topic_contention, &topic_mmap_lock, &topic_blame,   &topic_stuck,
	&topic_bursts,	   &topic_lockdep,   &topic_futex,   &topic_wait_cpu,
	&topic_context,	   &topic_etm,	     &topic_plugins,
};
const size_t topic_count = ARRAY_SIZE(topics);
