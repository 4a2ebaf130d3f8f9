/*
 * Joins CPU samples, and the stacks at which tasks slept, to holds. A holder becomes known only
 * when it lets go, so each task keeps its latest samples until then.
 */
#include "analyzer/modules/holders/state.h"
#include "analyzer/modules/scheduler/switch_stacks.h"

/* Between this many and twice as many are kept for a task. */
#define KEPT ((size_t)8192)

#define SOFTWARE_TASK_CLOCK 1

static void keep_sample(struct blame *blame, uint32_t thread, struct task_sample sample)
{
	struct task_state *task = blame_task(blame, blame_instance(blame, thread));

	/* A holder may go to sleep before anyone waits, so that stack is kept in any case. */
	if (!blame->open)
		task->samples.count = 0;
	if (task->samples.count == 2 * KEPT) {
		memcpy(task->samples.items, task->samples.items + KEPT, KEPT * sizeof(sample));
		task->samples.count = KEPT;
	}
	vec_push(&task->samples, sample);
}

static void on_switch(void *state, const struct event *event)
{
	struct blame *blame = state;
	struct switch_stack left;

	if (blame->keeps_tasks && switch_stack_read(blame->pass, event, &left))
		keep_sample(blame, left.thread,
			    (struct task_sample){ event->time_ns, left.stack, 0 });
}

static void on_sample(void *state, const struct perf_record *record, unsigned ns)
{
	struct blame *blame = state;

	if (!blame->open || record->tid <= 0 || !blame->keeps_tasks)
		return;

	uint32_t thread =
		threads_current(&blame->pass->threads, record->pid, record->tid, record->cpu);

	keep_sample(blame, thread,
		    (struct task_sample){ record->time_ns,
					  site_of_sample(blame->pass, record).stack, ns });
}

/* The CPU time that each sample of an event stands for; 0 if it is no such event. */
static uint64_t sample_ns(const struct perf_attr *attr)
{
	bool is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config <= SOFTWARE_TASK_CLOCK;
	bool is_cycles = attr->type == PERF_TYPE_HARDWARE && !(uint32_t)attr->config;

	if (attr->flags & PERF_ATTR_FREQ)
		return (is_clock || is_cycles) && attr->sample_period
			       ? NS_PER_S / attr->sample_period
			       : 0;
	return is_clock ? MIN(attr->sample_period, NS_PER_S) : 0;
}

void samples_listen(struct blame *blame)
{
	const struct perf_event *first = NULL;

	if (switch_stacks_are_recorded(blame->pass))
		switch_stacks_listen(blame->pass, on_switch, blame);
	/* A clock beside the cycles would count the time twice. Each kind of core has its own
	 * cycles. */
	vec_each(item, &blame->pass->meta->events) {
		const struct perf_event *event = *item;

		if (!sample_ns(&event->attr) ||
		    !(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) ||
		    (first && (first->attr.type != event->attr.type ||
			       event->attr.type != PERF_TYPE_HARDWARE)))
			continue;
		first = event;
		pass_listen_to_samples(blame->pass, event, on_sample, blame,
				       sample_ns(&event->attr));
	}
}

void samples_join(struct blame *blame, uint32_t lock, uint32_t thread, uint64_t since_ns,
		  uint64_t now_ns)
{
	const struct task_state *task = blame_task(blame, blame_instance(blame, thread));
	uint64_t until_ns = now_ns; /* when it next left its CPU */

	for (size_t i = task->samples.count; i && until_ns > since_ns; i--) {
		const struct task_sample *sample = &task->samples.items[i - 1];
		uint64_t start_ns = MAX(sample->time_ns, since_ns), ns = sample->ns;

		if (ns && sample->time_ns < since_ns)
			break;
		if (!ns) {
			ns = history_asleep_ns(&task->history, start_ns) -
			     history_asleep_ns(&task->history, until_ns);
			until_ns = sample->time_ns;
		}
		if (ns)
			vec_push(&blame->samples,
				 (struct hold_sample){ start_ns, ns, lock, thread, sample->stack,
						       !sample->ns });
	}
}
