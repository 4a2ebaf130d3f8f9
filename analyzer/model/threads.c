#include "analyzer/model/threads.h"

#include <assert.h>

#include "formats/perf/records/sideband.h"

struct pid_state {
	int32_t key;
	uint32_t process;
	uint32_t instances;
};

/* What makes a thread or a process the same one again, in a later pass or after a rename back. */
struct known_id {
	struct identity {
		struct tid_key task;
		uint32_t instance_number;
		uint32_t name; /* in the interner; NO_ID for the start of an instance */
	} key;
	uint32_t id;
	bool made;
};

void threads_init(struct threads *threads, struct interner *strings, bool may_rewind)
{
	*threads = (struct threads){ .strings = strings, .may_rewind = may_rewind };
}

void threads_rewind(struct threads *threads)
{
	vec_each(state, &threads->tids)
		vec_fini(&state->history);
	table_fini(&threads->tids);
	table_fini(&threads->pids);
}

void threads_fini(struct threads *threads)
{
	threads_rewind(threads);
	table_fini(&threads->known[0]);
	table_fini(&threads->known[1]);
	if (threads->given_away)
		return;
	vec_fini(&threads->all);
	vec_fini(&threads->processes);
}

bool threads_give_away(struct threads *threads)
{
	threads->given_away = !threads->may_rewind;
	return threads->given_away;
}

void threads_keep_history(struct threads *threads)
{
	threads->keeps_history = true;
}

/* All idle tasks have tid 0, so the CPU is what tells them apart. */
static struct tid_key tid_key_of(int32_t tid, int32_t cpu)
{
	return (struct tid_key){ MAX(tid, TID_UNKNOWN), tid ? 0 : cpu };
}

/* The id that this identity had before, or else `fresh`, which it has from now on. */
static uint32_t id_for(struct threads *threads, bool of_process, struct identity identity,
		       uint32_t fresh)
{
	assert(!threads->given_away);
	if (identity.name == NO_ID && !threads->may_rewind)
		return fresh;

	struct known_id *known = table_get(&threads->known[of_process], &identity);

	if (!known->made)
		*known = (struct known_id){ identity, fresh, true };
	return known->id;
}

static void start_process(struct threads *threads, struct pid_state *state, uint64_t time_ns)
{
	struct identity identity = { { state->key, 0 }, ++state->instances, NO_ID };

	state->process = id_for(threads, true, identity, threads->processes.count);
	if (state->process == threads->processes.count)
		vec_push(&threads->processes,
			 (struct process){ .pid = state->key,
					   .comm = state->key ? NULL : "swapper" });
	threads->processes.items[state->process].exec_ns = time_ns;
}

static uint32_t process_of(struct threads *threads, int32_t pid)
{
	if (pid < 0)
		return NO_ID;

	struct pid_state *state = table_get(&threads->pids, &pid);

	if (!state->instances)
		start_process(threads, state, 0);
	return state->process;
}

static void name_process_after(struct threads *threads, const struct thread *thread)
{
	if (thread->comm && thread->tid > 0 && thread->tid == thread->pid)
		threads->processes.items[thread->process].comm = thread->comm;
}

/* Makes `thread` the tid's current one, under an id that it has had before if there is one. */
static void become(struct threads *threads, struct tid_state *state, struct thread thread,
		   uint32_t name, uint64_t time_ns)
{
	struct identity identity = { state->key, state->instances, name };

	state->id = id_for(threads, false, identity, threads->all.count);
	if (name == NO_ID)
		thread.instance = state->id;
	if (state->id == threads->all.count)
		vec_push(&threads->all, thread);
	state->pid = threads->all.items[state->id].pid;
	name_process_after(threads, &thread);
	if (threads->keeps_history)
		vec_push(&state->history, (struct tid_change){ time_ns, state->id });
}

static const char *idle_name(struct threads *threads, int32_t cpu)
{
	return cpu < 0 ? "swapper" : intern_format(threads->strings, "swapper/%d", cpu);
}

static void start_instance(struct threads *threads, struct tid_state *state, int32_t pid,
			   const char *comm, uint64_t time_ns)
{
	int32_t tid = state->key.tid;
	struct thread thread = { .pid = tid <= 0 ? tid : MAX(pid, TID_UNKNOWN), .tid = tid };

	thread.comm = tid ? comm : idle_name(threads, state->key.idle_cpu);
	thread.process = process_of(threads, thread.pid);
	state->instances++;
	state->exited = false;
	become(threads, state, thread, NO_ID, time_ns);
}

static uint64_t last_change_ns(const struct tid_state *state)
{
	return state->history.count ? state->history.items[state->history.count - 1].time_ns : 0;
}

/* A tid that turns up in another process was reused, and its FORK record was not seen. */
static void learn_pid(struct threads *threads, struct tid_state *state, int32_t pid)
{
	struct thread *thread = &threads->all.items[state->id];

	if (thread->pid != TID_UNKNOWN) {
		start_instance(threads, state, pid, NULL, last_change_ns(state) + 1);
		return;
	}
	thread->pid = state->pid = pid;
	thread->process = process_of(threads, pid);
	name_process_after(threads, thread);
}

static NOINLINE struct tid_state *state_of(struct threads *threads, int32_t pid, int32_t tid,
					   int32_t cpu)
{
	struct tid_key key = tid_key_of(tid, cpu);
	struct tid_state *state = table_get(&threads->tids, &key);

	if (unlikely(!state->instances))
		start_instance(threads, state, pid, NULL, 0);
	else if (unlikely(state->pid != pid) && pid > 0 && tid > 0)
		learn_pid(threads, state, pid);
	return state;
}

uint32_t threads_current(struct threads *threads, int32_t pid, int32_t tid, int32_t cpu)
{
	return state_of(threads, pid, tid, cpu)->id;
}

uint32_t threads_current_again(struct threads *threads, uint32_t *handle, int32_t pid, int32_t tid,
			       int32_t cpu)
{
	if (unlikely(threads_by_handle(threads, *handle, pid) == NO_ID)) {
		const struct tid_state *state = state_of(threads, pid, tid, cpu);

		*handle = state - threads->tids.items + 1;
	}
	return threads->tids.items[*handle - 1].id;
}

uint32_t threads_find(const struct threads *threads, int32_t tid)
{
	struct tid_key key = tid_key_of(tid, CPU_UNKNOWN);
	const struct tid_state *state = table_find(&threads->tids, &key);

	return state ? state->id : NO_ID;
}

void threads_offer_name(struct threads *threads, uint32_t id, const char *text, size_t most)
{
	struct thread *thread = &threads->all.items[id];

	if (thread->comm || thread->tid <= 0)
		return;
	thread->comm = intern_text(threads->strings, text, most);
	name_process_after(threads, thread);
}

static void on_comm(struct threads *threads, struct perf_comm comm, uint64_t time_ns)
{
	if (comm.tid <= 0)
		return;

	struct tid_state *state = state_of(threads, comm.pid, comm.tid, CPU_UNKNOWN);
	uint32_t name = intern_bytes(threads->strings, comm.name.bytes, comm.name.length);
	const char *text = threads->strings->entries.items[name].bytes;

	/* A secondary thread that calls exec takes over the tid of its leader, which has exited. */
	if (comm.exec && state->exited)
		start_instance(threads, state, comm.pid, text, time_ns);

	struct thread thread = threads->all.items[state->id];

	if (comm.exec && thread.process != NO_ID)
		threads->processes.items[thread.process].exec_ns = time_ns;
	/* What a thread was called before its first COMM in mid-capture stays unknown. */
	if (!time_ns && !thread.comm) {
		threads_offer_name(threads, state->id, text, comm.name.length);
	} else if (thread.comm != text) {
		thread.comm = text;
		become(threads, state, thread, name, time_ns);
	}
}

static const char *current_name(const struct threads *threads, int32_t pid, int32_t tid)
{
	uint32_t id = threads_find(threads, tid);
	const struct thread *thread = id == NO_ID ? NULL : threads_get(threads, id);

	return thread && (thread->pid == pid || thread->pid == TID_UNKNOWN) ? thread->comm : NULL;
}

/* A FORK with no time was made up by the recorder: the thread is old, and its COMM names it. */
static void on_fork(struct threads *threads, struct perf_task task, uint64_t time_ns)
{
	if (task.tid <= 0)
		return;
	if (!time_ns) {
		state_of(threads, task.pid, task.tid, CPU_UNKNOWN);
		return;
	}

	const char *comm = current_name(threads, task.parent_pid, task.parent_tid);
	struct tid_key key = tid_key_of(task.tid, CPU_UNKNOWN);

	if (task.pid == task.tid)
		start_process(threads, table_get(&threads->pids, &task.pid), time_ns);
	start_instance(threads, table_get(&threads->tids, &key), task.pid, comm, time_ns);
}

void threads_feed(struct threads *threads, const struct perf_meta *meta,
		  const struct perf_record *record)
{
	if (record->type == PERF_RECORD_COMM) {
		on_comm(threads, perf_comm_of(meta, record), record->time_ns);
	} else if (record->type == PERF_RECORD_FORK) {
		struct perf_task task = perf_task_of(meta, record);

		on_fork(threads, task, record->time_ns ? record->time_ns : task.time_ns);
	} else if (record->type == PERF_RECORD_EXIT) {
		struct perf_task task = perf_task_of(meta, record);

		/* Samples go on after EXIT, so the instance stays current until the tid is reused.
		 */
		state_of(threads, task.pid, task.tid, record->cpu)->exited = true;
	}
}

uint32_t threads_at(const struct threads *threads, int32_t tid, int32_t cpu, uint64_t time_ns)
{
	struct tid_key key = tid_key_of(tid, cpu);
	const struct tid_state *state = table_find(&threads->tids, &key);

	if (!state || !state->history.count)
		return NO_ID;

	size_t low = 0, high = state->history.count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (state->history.items[middle].time_ns <= time_ns)
			low = middle;
		else
			high = middle;
	}
	return state->history.items[low].id;
}
