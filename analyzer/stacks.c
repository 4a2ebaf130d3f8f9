#include "analyzer/stacks.h"

#include "analyzer/pass.h"
#include "formats/perf/sideband.h"

/* A key is these words, and then the addresses. */
enum {
	KEY_OWNER,
	KEY_EXEC_NS,
	KEY_WORDS
};

#define UNWIND_DEPTH_MAX 127

/* A key that is being built in stacks.key. */
struct draft {
	uint64_t *addresses;
	uint32_t kernel_depth, depth;
};

static struct draft draft_with_room(struct stacks *stacks, size_t frames)
{
	vec_reserve(&stacks->key, KEY_WORDS + frames);
	return (struct draft){ .addresses = stacks->key.items + KEY_WORDS };
}

static uint32_t keep(struct stacks *stacks, struct draft draft, const struct process *process,
		     uint64_t time_ns)
{
	uint64_t *key = stacks->key.items;
	bool owned = process && draft.depth > draft.kernel_depth;
	int32_t pid = owned ? process->pid : TID_UNKNOWN;

	key[KEY_OWNER] = (uint64_t)draft.kernel_depth << 32 | (uint32_t)pid;
	key[KEY_EXEC_NS] = owned ? process->exec_ns : 0;

	uint32_t id = intern_bytes(&stacks->keys, key, (KEY_WORDS + draft.depth) * sizeof(*key));

	if (unlikely(id == stacks->all.count)) {
		const uint64_t *kept = stacks->keys.entries.items[id].bytes;

		vec_push(&stacks->all,
			 (struct raw_stack){ kept + KEY_WORDS, draft.kernel_depth, draft.depth, pid,
					     key[KEY_EXEC_NS], time_ns, time_ns });
	}

	struct raw_stack *stack = &stacks->all.items[id];

	stack->last_ns = MAX(stack->last_ns, time_ns);
	return id;
}

void stacks_init(struct stacks *stacks)
{
	*stacks = (struct stacks){ 0 };
	keep(stacks, draft_with_room(stacks, 0), NULL, 0);
}

void stacks_fini(struct stacks *stacks)
{
	vec_fini(&stacks->all);
	vec_fini(&stacks->key);
	interner_fini(&stacks->keys);
}

static const struct process *process_of(const struct pass *pass, uint32_t thread)
{
	uint32_t process = threads_get(&pass->threads, thread)->process;

	return process == NO_ID ? NULL : &pass->threads.processes.items[process];
}

/* Frames of a hypervisor or a guest are left out: the capture's symbols are not theirs. */
static uint64_t take_chain(struct draft *draft, const struct perf_record *record, bool swap)
{
	const uint8_t *words = record->bytes + record->chain_offset;
	bool from_user = (record->misc & PERF_CPUMODE_MASK) == PERF_CPUMODE_USER;
	uint64_t context = from_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;

	for (size_t i = 0; i < record->chain_depth; i++) {
		uint64_t word = load_u64(words + i * sizeof(word), swap);

		if (word >= PERF_CONTEXT_FIRST)
			context = word;
		else if (context == PERF_CONTEXT_KERNEL && draft->depth == draft->kernel_depth)
			draft->addresses[draft->depth++] = word, draft->kernel_depth++;
		else if (context == PERF_CONTEXT_USER && word)
			draft->addresses[draft->depth++] = word;
		else if (context == PERF_CONTEXT_USER_DEFERRED)
			return word;
	}
	return 0;
}

static void unwind_user(struct pass *pass, const struct perf_record *record, struct draft *draft)
{
	struct perf_sample sample;
	struct error unused;

	if (perf_sample_parse(pass->meta, record, &sample, &unused)) {
		pass->unreadable++;
		return;
	}
	draft->depth += symbolizer_unwind(pass->symbolizer, record, &sample,
					  draft->addresses + draft->depth, UNWIND_DEPTH_MAX);
}

uint32_t stack_of_sample(struct pass *pass, const struct perf_record *record, uint32_t thread,
			 uint64_t *cookie)
{
	const struct perf_attr *attr = &pass->meta->events.items[record->event]->attr;
	struct draft draft = draft_with_room(&pass->stacks, record->chain_depth + UNWIND_DEPTH_MAX);
	uint64_t deferred = take_chain(&draft, record, pass->meta->swap);

	if (cookie)
		*cookie = deferred;
	if (unlikely(attr->sample_type & PERF_SAMPLE_STACK_USER) && !deferred &&
	    draft.depth == draft.kernel_depth)
		unwind_user(pass, record, &draft);
	return keep(&pass->stacks, draft, process_of(pass, thread), record->time_ns);
}

uint32_t stack_with_deferred(struct pass *pass, uint32_t stack, const struct perf_record *record,
			     uint32_t thread)
{
	struct cursor frames = perf_deferred_chain_of(pass->meta, record).frames;
	struct raw_stack kernel = pass->stacks.all.items[stack];
	size_t count = cursor_left(&frames) / sizeof(uint64_t);
	struct draft draft = draft_with_room(&pass->stacks, kernel.kernel_depth + count);

	draft.depth = draft.kernel_depth = kernel.kernel_depth;
	memcpy(draft.addresses, kernel.addresses, draft.depth * sizeof(uint64_t));
	for (size_t i = 0; i < count; i++) {
		uint64_t word = load_u64(frames.at + i * sizeof(word), frames.swap);

		if (word && word < PERF_CONTEXT_FIRST)
			draft.addresses[draft.depth++] = word;
	}
	return keep(&pass->stacks, draft, process_of(pass, thread), record->time_ns);
}
