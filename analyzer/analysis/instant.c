#include "analyzer/analysis/instant.h"

#include "analyzer/modules/scheduler/cpu_usage.h"

static void on_blamed(void *context, const struct wait *wait, const struct wait_holds *holds)
{
	struct instant *instant = context;
	uint64_t now_ns = instant->time_ns;

	if (wait->begin_ns <= now_ns && (now_ns < wait->end_ns || wait->state == WAIT_OPEN))
		vec_push(&instant->waits, single_wait_at(wait, holds, now_ns));
}

static void on_slice(void *context, const struct cpu_slice *slice)
{
	struct instant *instant = context;
	uint64_t now_ns = instant->time_ns;

	if (slice->start_ns <= now_ns && (now_ns < slice->end_ns || slice->end == SLICE_OPEN))
		vec_push(&instant->running, *slice);
}

/* An analysis refuses a capture in which none of its modules finds anything. */
static bool accept_switches_alone(struct analysis *analysis, struct error *err)
{
	return analysis_has_waits(analysis) ||
	       pass_add(analysis->pass, &cpu_usage_module, &analysis->query, err);
}

struct instant *instant_watch(struct analysis *analysis, uint64_t time_ns, struct error *err)
{
	struct pass *pass = analysis->pass;
	bool has_switches = context_is_recorded(pass);
	struct context *context = has_switches ? pass_add(pass, &context_module, NULL, err) : NULL;

	if (has_switches && (!context || !accept_switches_alone(analysis, err)))
		return NULL;

	struct instant *instant = xcalloc(1, sizeof(*instant));

	instant->time_ns = time_ns;
	instant->has_switches = has_switches;
	blame_listen(pass_state(pass, &blame_module),
		     (struct blame_listener){ on_blamed, instant });
	if (context) {
		threads_keep_history(&pass->threads);
		context_listen(context,
			       (struct context_listener){ .slice = on_slice, .context = instant });
	}
	return instant;
}

void instant_free(struct instant *instant)
{
	if (!instant)
		return;
	vec_fini(&instant->waits);
	vec_fini(&instant->running);
	free(instant);
}

/* A slice has the name with which it ended. */
static uint32_t thread_then(const struct threads *threads, const struct cpu_slice *slice,
			    uint64_t time_ns)
{
	bool has_become = slice->became != NO_ID && time_ns >= slice->became_ns;
	uint32_t id = has_become ? slice->became : slice->thread;
	uint32_t then = threads_at(threads, threads_get(threads, id)->tid, slice->cpu, time_ns);

	return then != NO_ID && threads_get(threads, then)->instance ==
					threads_get(threads, id)->instance
		       ? then
		       : id;
}

static int by_cpu(const void *a, const void *b)
{
	const struct cpu_slice *x = a, *y = b;

	return x->cpu != y->cpu ? COMPARE(x->cpu, y->cpu) : COMPARE(x->thread, y->thread);
}

void instant_settle(struct instant *instant, const struct analysis *analysis)
{
	const struct task_filter *filter = &analysis->query.filter.task;
	const struct threads *threads = &analysis->pass->threads;
	size_t kept = 0;

	vec_each(single, &instant->waits)
		if (analysis->profile.groups.items[single->wait.group].selected)
			instant->waits.items[kept++] = *single;
	instant->waits.count = kept;
	single_waits_sort(&instant->waits);

	kept = 0;
	vec_each(slice, &instant->running) {
		slice->thread = thread_then(threads, slice, instant->time_ns);
		if (id_ranges_allow(&filter->cpus, slice->cpu) &&
		    task_filter_allows_thread(filter, threads_get(threads, slice->thread)))
			instant->running.items[kept++] = *slice;
	}
	instant->running.count = kept;
	vec_sort(&instant->running, by_cpu);
}
