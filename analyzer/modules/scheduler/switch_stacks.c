#include "analyzer/modules/scheduler/switch_stacks.h"

bool switch_stacks_are_recorded(const struct pass *pass)
{
	return pass_has_kind(pass, EVENT_SCHED_SWITCH) &&
	       perf_meta_event(pass->meta, event_tracepoint(EVENT_SCHED_SWITCH))->attr.sample_type &
		       PERF_SAMPLE_CALLCHAIN;
}

void switch_stacks_listen(struct pass *pass, event_handler *handler, void *state)
{
	struct error unused; /* the context module warns of a format that cannot be used */

	pass->decoder.switch_origins = true;
	pass_listen(pass, EVENT_SCHED_SWITCH, handler, state, &unused);
}

bool switch_stack_read(struct pass *pass, const struct event *event, struct switch_stack *left)
{
	const struct perf_record *record = pass->record;

	if (record ? record->tid <= 0 : event->tid <= 0 || event->flags & EVENT_OTHER_TID)
		return false;
	left->thread =
		record ? threads_current(&pass->threads, record->pid, record->tid, record->cpu)
		       : pass_thread_of(pass, event);
	left->stack = site_of_event(pass, event).stack;
	return true;
}
