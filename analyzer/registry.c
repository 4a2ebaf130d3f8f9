#include "analyzer/registry.h"

#define WEAK __attribute__((weak))

extern const struct command command_report WEAK, command_show WEAK, command_diff WEAK,
	command_context WEAK, command_etm WEAK, command_info WEAK, command_dump WEAK,
	command_contention WEAK, command_record WEAK, command_pack WEAK, command_completion WEAK;

const struct command *const commands[] = {
	&command_report, &command_show, &command_diff,	     &command_context,
	&command_etm,	 &command_info, &command_dump,	     &command_contention,
	&command_record, &command_pack, &command_completion,
};
const size_t command_count = ARRAY_SIZE(commands);

extern const struct topic topic_contention WEAK, topic_mmap_lock WEAK, topic_blame WEAK,
	topic_stuck WEAK, topic_bursts WEAK, topic_lockdep WEAK, topic_futex WEAK,
	topic_wait_cpu WEAK, topic_context WEAK, topic_etm WEAK, topic_plugins WEAK;

const struct topic *const topics[] = {
	&topic_contention, &topic_mmap_lock, &topic_blame,   &topic_stuck,
	&topic_bursts,	   &topic_lockdep,   &topic_futex,   &topic_wait_cpu,
	&topic_context,	   &topic_etm,	     &topic_plugins,
};
const size_t topic_count = ARRAY_SIZE(topics);
