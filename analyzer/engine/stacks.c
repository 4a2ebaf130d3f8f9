#include "analyzer/engine/stacks.h"

#include "analyzer/engine/pass.h"
#include "formats/perf/records/sideband.h"

#define UNWIND_DEPTH_MAX 127

/* A stack that is being built in stacks.draft. */
struct draft {
	uint64_t *addresses;
	uint32_t kernel_depth, depth;
};

static struct draft draft_with_room(struct stacks *stacks, size_t frames)
{
	vec_reserve(&stacks->draft, frames);
	return (struct draft){ .addresses = stacks->draft.items };
}

static ALWAYS_INLINE bool is_same(const struct raw_stack *kept, const struct raw_stack *seen,
				  const uint8_t *addresses)
{
	return kept->depth == seen->depth && kept->kernel_depth == seen->kernel_depth &&
	       kept->pid == seen->pid && kept->exec_ns == seen->exec_ns &&
	       !memcmp(kept->addresses, addresses, seen->depth * sizeof(uint64_t));
}

/* The addresses are given apart, since those in a record need not be aligned. */
static ALWAYS_INLINE uint32_t find_or_add(struct stacks *stacks, struct raw_stack seen,
					  const void *addresses, uint32_t hash)
{
	uint32_t probe = hash, id;

	while ((id = hash_index_next(&stacks->index, hash, &probe)) != NO_ID) {
		struct raw_stack *kept = &stacks->all.items[id];

		if (likely(is_same(kept, &seen, addresses))) {
			kept->last_ns = MAX(kept->last_ns, seen.first_ns);
			return id;
		}
	}
	id = stacks->all.count;
	seen.addresses = pool_copy(&stacks->pool, addresses, seen.depth * sizeof(uint64_t));
	seen.last_ns = seen.first_ns;
	vec_push(&stacks->all, seen);
	hash_index_add(&stacks->index, hash, id);
	return id;
}

static uint32_t keep(struct stacks *stacks, struct draft draft, const struct process *process,
		     uint64_t time_ns)
{
	struct raw_stack seen = { .kernel_depth = draft.kernel_depth,
				  .depth = stacks->kernel_only ? draft.kernel_depth : draft.depth,
				  .pid = TID_UNKNOWN,
				  .first_ns = time_ns };
	uint64_t state = 0;

	for (uint32_t i = 0; i < seen.depth; i++)
		state = hash_mix(state, draft.addresses[i]);
	if (process && seen.depth > seen.kernel_depth) {
		seen.pid = process->pid;
		seen.exec_ns = process->exec_ns;
		state = hash_mix(hash_mix(state, seen.pid), seen.exec_ns);
	}
	return find_or_add(stacks, seen, draft.addresses, hash_finish(state));
}

void stacks_init(struct stacks *stacks)
{
	*stacks = (struct stacks){ 0 };
	keep(stacks, draft_with_room(stacks, 0), NULL, 0);
}

void stacks_fini(struct stacks *stacks)
{
	vec_fini(&stacks->all);
	vec_fini(&stacks->draft);
	hash_index_fini(&stacks->index);
	pool_fini(&stacks->pool);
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

static NOINLINE uint32_t stack_by_copy(struct pass *pass, const struct perf_record *record,
				       uint32_t thread, uint64_t *cookie)
{
	const struct perf_attr *attr = &pass->meta->events.items[record->event]->attr;
	struct draft draft = draft_with_room(&pass->stacks, record->chain_depth + UNWIND_DEPTH_MAX);
	uint64_t deferred = take_chain(&draft, record, pass->meta->swap);

	if (cookie && !pass->stacks.kernel_only)
		*cookie = deferred;
	if (!pass->stacks.kernel_only && (attr->sample_type & PERF_SAMPLE_STACK_USER) &&
	    !deferred && draft.depth == draft.kernel_depth)
		unwind_user(pass, record, &draft);
	return keep(&pass->stacks, draft, process_of(pass, thread), record->time_ns);
}

/* Usually the kernel's frames are all that is wanted, and they can be looked up where they lie. */
uint32_t stack_of_sample(struct pass *pass, const struct perf_record *record, uint32_t thread,
			 uint64_t *cookie)
{
	const uint8_t *marker = record->bytes + record->chain_offset,
		      *frames = marker + sizeof(uint64_t);
	uint32_t depth = 0;
	uint64_t state = 0;

	if (cookie)
		*cookie = 0;
	if (!pass->stacks.kernel_only || pass->meta->swap || !record->chain_depth ||
	    load_u64(marker, false) != PERF_CONTEXT_KERNEL)
		return stack_by_copy(pass, record, thread, cookie);
	for (uint32_t most = record->chain_depth - 1; depth < most; depth++) {
		uint64_t word = load_u64(frames + depth * sizeof(word), false);

		if (word >= PERF_CONTEXT_FIRST)
			break;
		state = hash_mix(state, word);
	}

	struct raw_stack seen = { .kernel_depth = depth,
				  .depth = depth,
				  .pid = TID_UNKNOWN,
				  .first_ns = record->time_ns };

	return find_or_add(&pass->stacks, seen, frames, hash_finish(state));
}

uint32_t stack_of_frames(struct stacks *stacks, const uint64_t *frames, uint32_t depth,
			 uint64_t time_ns)
{
	struct draft draft = draft_with_room(stacks, depth);

	draft.depth = draft.kernel_depth = depth;
	memcpy(draft.addresses, frames, depth * sizeof(uint64_t));
	return keep(stacks, draft, NULL, time_ns);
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
