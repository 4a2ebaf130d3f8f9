#include "analyzer/modules/etm/who.h"

struct instance_in_window {
	int32_t key; /* the tid */
	uint32_t thread;
	bool is_set, is_one_of_several;
};

const struct etm_who etm_nobody = { .tid = TID_UNKNOWN, .pid = TID_UNKNOWN, .instance = NO_ID };

struct etm_who etm_who_of_thread(const struct threads *threads, uint32_t id)
{
	const struct thread *thread = threads_get(threads, id);

	return (struct etm_who){ thread->tid, thread->pid, thread->instance, thread->comm };
}

bool task_filter_allows_who(const struct task_filter *filter, const struct etm_who *who)
{
	struct thread thread = { .pid = who->pid,
				 .tid = who->tid <= INT32_MAX ? (int32_t)who->tid : TID_UNKNOWN,
				 .comm = who->comm };

	return task_filter_allows_thread(filter, &thread);
}

/* No trace is older than the first ITRACE_START, unless that record was lost. */
void etm_window_init(struct etm_window *window, const struct etm_sideband *sideband, int32_t cpu)
{
	struct turn_list starts = switch_log_of(&sideband->starts, cpu);

	*window = (struct etm_window){ .cpu = cpu };
	if (starts.count && sideband->starts_at_each_turn &&
	    !perf_reader_stats(sideband->pass->reader)->loss.count)
		window->end_ns = turn_get(starts, 0).start_ns;
}

void etm_window_advance(struct etm_window *window, uint64_t end_ns)
{
	if (!end_ns)
		end_ns = UINT64_MAX;
	if (window->end_ns != UINT64_MAX && window->end_ns <= end_ns)
		window->begin_ns = window->end_ns;
	window->end_ns = MAX(end_ns, window->begin_ns);
	etm_window_fini(window);
}

void etm_window_fini(struct etm_window *window)
{
	if (window->has_instances)
		table_fini(&window->instances);
	window->has_instances = false;
}

static struct turn_list turns_in(const struct switch_log *log, const struct etm_window *window)
{
	return turns_within(log, window->cpu, window->begin_ns, window->end_ns);
}

static void note_instances(struct etm_window *window, const struct threads *threads,
			   struct turn_list turns)
{
	for (size_t i = 0; i < turns.count; i++) {
		uint32_t id = turn_get(turns, i).thread;
		const struct thread *thread = threads_get(threads, id);
		struct instance_in_window *entry = table_get(&window->instances, &thread->tid);

		if (entry->is_set &&
		    threads_get(threads, entry->thread)->instance != thread->instance)
			entry->is_one_of_several = true;
		entry->thread = id;
		entry->is_set = true;
	}
}

/* The instance of a tid that ran in the window, if only one did. */
static uint32_t instance_that_ran(const struct etm_sideband *sideband, struct etm_window *window,
				  int32_t tid)
{
	const struct instance_in_window *entry;

	if (window->end_ns == UINT64_MAX)
		return NO_ID;
	if (!window->has_instances) {
		note_instances(window, &sideband->pass->threads,
			       turns_in(&sideband->starts, window));
		note_instances(window, &sideband->pass->threads,
			       turns_in(&sideband->switches, window));
		window->has_instances = true;
	}
	entry = table_find(&window->instances, &tid);
	return entry && !entry->is_one_of_several ? entry->thread : NO_ID;
}

static bool same_instance(const struct threads *threads, uint32_t a, uint32_t b)
{
	return a != NO_ID && b != NO_ID &&
	       threads_get(threads, a)->instance == threads_get(threads, b)->instance;
}

static uint32_t thread_in_window(const struct etm_sideband *sideband, struct etm_window *window,
				 int32_t tid)
{
	const struct threads *threads = &sideband->pass->threads;
	uint32_t first = threads_at(threads, tid, window->cpu, window->begin_ns);
	uint32_t last = threads_at(threads, tid, window->cpu, window->end_ns), ran;

	if (last == NO_ID || same_instance(threads, first, last))
		return last;
	ran = instance_that_ran(sideband, window, tid);
	if (ran != NO_ID)
		return same_instance(threads, ran, last) ? last : ran;
	/* After an exec from a secondary thread, both instances are the process's leader. */
	return threads_get(threads, first)->process == threads_get(threads, last)->process ? last
											   : NO_ID;
}

/* The switches know better which instance ran, since reuse with no FORK record has no exact time.
 */
static uint32_t thread_at_time(const struct etm_sideband *sideband, int32_t cpu, int32_t tid,
			       uint64_t time_ns)
{
	const struct threads *threads = &sideband->pass->threads;
	uint32_t ran = turn_at(&sideband->switches, cpu, time_ns).thread;
	uint32_t named = threads_at(threads, tid, cpu, time_ns);

	if (ran != NO_ID && threads_get(threads, ran)->tid == tid &&
	    !same_instance(threads, ran, named))
		return ran;
	return named;
}

struct etm_who etm_identify(const struct etm_sideband *sideband, struct etm_window *window,
			    uint32_t tid, uint64_t time_ns)
{
	struct etm_who who = etm_nobody;
	uint32_t thread = NO_ID;

	if (tid <= INT32_MAX)
		thread = time_ns ? thread_at_time(sideband, window->cpu, (int32_t)tid, time_ns)
				 : thread_in_window(sideband, window, (int32_t)tid);
	if (thread != NO_ID)
		return etm_who_of_thread(&sideband->pass->threads, thread);
	who.tid = tid;
	if (!tid) {
		who.pid = 0;
		who.comm = "swapper";
	}
	return who;
}

/* With no start in the window, the trace goes on from the last one before it. */
static int32_t only_tid_started(const struct etm_sideband *sideband,
				const struct etm_window *window)
{
	const struct threads *threads = &sideband->pass->threads;
	struct turn_list starts = turns_in(&sideband->starts, window);
	int32_t tid;

	if (!starts.count) {
		if (!starts.first)
			return TID_UNKNOWN;
		starts.first--;
	}
	tid = threads_get(threads, turn_get(starts, 0).thread)->tid;
	for (size_t i = 1; i < starts.count; i++)
		if (threads_get(threads, turn_get(starts, i).thread)->tid != tid)
			return TID_UNKNOWN;
	return tid;
}

int32_t etm_only_tid(const struct etm_sideband *sideband, const struct etm_window *window)
{
	struct logged_slice turn;

	if (window->end_ns == UINT64_MAX)
		return TID_UNKNOWN;
	if (sideband->starts_at_each_turn)
		return only_tid_started(sideband, window);
	turn = turn_at(&sideband->switches, window->cpu, window->end_ns);
	return turn.thread != NO_ID && turn.start_ns <= window->begin_ns
		       ? threads_get(&sideband->pass->threads, turn.thread)->tid
		       : TID_UNKNOWN;
}
