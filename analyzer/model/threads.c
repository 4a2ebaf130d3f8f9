#include "analyzer/model/threads.h"

#include <assert.h>

#include "formats/perf/records/sideband.h"

struct tid_key {
	int32_t tid, idle_cpu;
};

struct tid_change {
	uint64_t time_ns;
	uint32_t id;
};

struct tid_state {
	struct tid_key key;
	uint32_t id;
	int32_t pid;	 /* of that thread */
	uint32_t starts; /* how many instances a FORK or an exec has started */
	bool is_known, exited;
	VEC(struct tid_change) history;
};

struct pid_state {
	int32_t key;
	uint32_t process;
	bool is_known;
};

/* A thread that goes back to an earlier name gets its earlier id again. */
struct known_name {
	struct {
		uint32_t instance, name_key;
	} key;
	uint32_t id; /* plus one */
};

/* A thread whose tid turned up in another process; see change_pid. */
struct displaced {
	struct displaced_key {
		int32_t pid, tid;
		uint32_t starts;
	} key;
	uint32_t id;
	bool exited;
};

/* Sets a name's key apart from the ids of threads. */
#define NAME_KEY_BIT (UINT32_C(1) << 31)

/* All idle tasks have tid 0, so the CPU is what tells them apart. */
static struct tid_key tid_key_of(int32_t tid, int32_t cpu)
{
	return (struct tid_key){ MAX(tid, TID_UNKNOWN), tid ? 0 : cpu };
}

static void keep_recent(struct threads *threads, const struct tid_state *state)
{
	int32_t key = recent_tid_key(state->key.tid, state->key.idle_cpu);

	if (state->key.tid >= 0)
		threads->recent[(uint32_t)key % RECENT_TIDS] =
			(struct recent_tid){ key, state->pid, state->id,
					     threads_get(threads, state->id)->instance };
}

void threads_init(struct threads *threads, struct interner *strings)
{
	*threads = (struct threads){ .strings = strings };
}

void threads_fini(struct threads *threads)
{
	vec_each(state, &threads->tids)
		vec_fini(&state->history);
	table_fini(&threads->tids);
	table_fini(&threads->pids);
	table_fini(&threads->renames);
	table_fini(&threads->displaced);
	if (threads->given_away)
		return;
	vec_fini(&threads->all);
	vec_fini(&threads->processes);
}

void threads_give_away(struct threads *threads)
{
	threads->given_away = true;
}

void threads_keep_history(struct threads *threads)
{
	threads->keeps_history = true;
}

static void start_process(struct threads *threads, struct pid_state *state, uint64_t time_ns)
{
	assert(!threads->given_away);
	state->is_known = true;
	state->process = threads->processes.count;
	vec_push(&threads->processes,
		 (struct process){ state->key, state->key ? NULL : "swapper", time_ns });
}

static uint32_t process_of(struct threads *threads, int32_t pid)
{
	if (pid < 0)
		return NO_ID;

	struct pid_state *state = table_get(&threads->pids, &pid);

	if (!state->is_known)
		start_process(threads, state, 0);
	return state->process;
}

static void name_process_after(struct threads *threads, const struct thread *thread)
{
	if (thread->comm && thread->tid > 0 && thread->tid == thread->pid)
		threads->processes.items[thread->process].comm = thread->comm;
}

static uint32_t name_key_of(struct threads *threads, const char *comm)
{
	return intern_bytes(threads->strings, comm, strlen(comm)) | NAME_KEY_BIT;
}

/* Makes `id` the tid's current thread. If that id is new, it is given to `thread`. */
static void become(struct threads *threads, struct tid_state *state, uint32_t id,
		   struct thread thread, uint64_t time_ns)
{
	assert(!threads->given_away);
	if (id == threads->all.count)
		vec_push(&threads->all, thread);
	state->id = id;
	state->pid = threads->all.items[id].pid;
	keep_recent(threads, state);
	name_process_after(threads, &thread);
	if (threads->keeps_history)
		vec_push(&state->history, (struct tid_change){ time_ns, id });
}

static void rename_thread(struct threads *threads, struct tid_state *state, const char *comm,
			  uint64_t time_ns)
{
	struct thread thread = threads->all.items[state->id];

	thread.comm = comm;
	thread.name_key = name_key_of(threads, comm);

	struct known_name wanted = { .key = { thread.instance, thread.name_key } };
	struct known_name *known = table_get(&threads->renames, &wanted.key);

	if (!known->id)
		known->id = threads->all.count + 1;
	become(threads, state, known->id - 1, thread, time_ns);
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
	thread.instance = threads->all.count;
	thread.name_key = thread.comm ? name_key_of(threads, thread.comm) : thread.instance;
	state->is_known = true;
	state->exited = false;
	become(threads, state, thread.instance, thread, time_ns);
}

static uint64_t last_change_ns(const struct tid_state *state)
{
	return state->history.count ? state->history.items[state->history.count - 1].time_ns : 0;
}

/*
 * A tid that turns up in another process was reused, and its FORK record was not seen. Or else that
 * one record is damaged, and not every command reads it. So the thread that it displaces comes back
 * when its own pid is seen again.
 */
static void change_pid(struct threads *threads, struct tid_state *state, int32_t pid)
{
	struct displaced_key key = { state->pid, state->key.tid, state->starts };
	uint64_t time_ns = last_change_ns(state) + 1;
	struct displaced *present = table_get(&threads->displaced, &key);

	present->id = state->id;
	present->exited = state->exited;
	key.pid = pid;

	const struct displaced *old = table_find(&threads->displaced, &key);

	if (!old) {
		start_instance(threads, state, pid, NULL, time_ns);
		return;
	}
	state->exited = old->exited;
	become(threads, state, old->id, *threads_get(threads, old->id), time_ns);
}

static void learn_pid(struct threads *threads, struct tid_state *state, int32_t pid)
{
	struct thread *thread = &threads->all.items[state->id];

	if (thread->pid != TID_UNKNOWN) {
		change_pid(threads, state, pid);
		return;
	}
	thread->pid = state->pid = pid;
	keep_recent(threads, state);
	thread->process = process_of(threads, pid);
	name_process_after(threads, thread);
}

static struct tid_state *threads_learn(struct threads *threads, int32_t pid, int32_t tid,
				       int32_t cpu)
{
	struct tid_key key = tid_key_of(tid, cpu);
	struct tid_state *state = table_get(&threads->tids, &key);

	if (unlikely(!state->is_known))
		start_instance(threads, state, pid, NULL, 0);
	else if (unlikely(state->pid != pid) && pid > 0 && tid > 0)
		learn_pid(threads, state, pid);
	return state;
}

uint32_t threads_look_up(struct threads *threads, int32_t pid, int32_t tid, int32_t cpu)
{
	const struct tid_state *state = threads_learn(threads, pid, tid, cpu);

	keep_recent(threads, state);
	return state->id;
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
	thread->name_key = name_key_of(threads, thread->comm);
	name_process_after(threads, thread);
}

/* For a record that proves that the tid has a new thread. */
static void replace_instance(struct threads *threads, struct tid_state *state, int32_t pid,
			     const char *comm, uint64_t time_ns)
{
	state->starts++;
	start_instance(threads, state, pid, comm, time_ns);
}

static void on_comm(struct threads *threads, struct perf_comm comm, uint64_t time_ns)
{
	if (comm.tid <= 0)
		return;

	struct tid_state *state = threads_learn(threads, comm.pid, comm.tid, CPU_UNKNOWN);
	const char *text = intern_text(threads->strings, comm.name.bytes, comm.name.length);

	/* A secondary thread that calls exec takes over the tid of its leader, which has exited. */
	if (comm.exec && state->exited)
		replace_instance(threads, state, comm.pid, text, time_ns);

	struct thread thread = threads->all.items[state->id];

	if (comm.exec && thread.process != NO_ID)
		threads->processes.items[thread.process].exec_ns = time_ns;
	/* What a thread was called before its first COMM in mid-capture stays unknown. */
	if (!time_ns && !thread.comm)
		threads_offer_name(threads, state->id, text, comm.name.length);
	else if (thread.comm != text)
		rename_thread(threads, state, text, time_ns);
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
		threads_learn(threads, task.pid, task.tid, CPU_UNKNOWN);
		return;
	}

	const char *comm = current_name(threads, task.parent_pid, task.parent_tid);
	struct tid_key key = tid_key_of(task.tid, CPU_UNKNOWN);

	if (task.pid == task.tid)
		start_process(threads, table_get(&threads->pids, &task.pid), time_ns);
	replace_instance(threads, table_get(&threads->tids, &key), task.pid, comm, time_ns);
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
		threads_learn(threads, task.pid, task.tid, record->cpu)->exited = true;
	}
}

uint32_t threads_at(const struct threads *threads, int32_t tid, int32_t cpu, uint64_t time_ns)
{
	struct tid_key key = tid_key_of(tid, cpu);
	const struct tid_state *state = table_find(&threads->tids, &key);

	if (!state || !state->history.count)
		return NO_ID;

	size_t by_then = vec_count_while(change, &state->history, change->time_ns <= time_ns);

	return state->history.items[by_then ? by_then - 1 : 0].id;
}
