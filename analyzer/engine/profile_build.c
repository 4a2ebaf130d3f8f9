#include "analyzer/engine/profile_build.h"

#include "analyzer/engine/waits.h"
#include "analyzer/model/frame_roles.h"
#include "analyzer/model/spinlock_tracing.h"
#include "decoders/lock_events.h"
#include "formats/output/out.h"

/* An address in some stack, and its frames in the profile. */
struct code_address {
	struct address_key {
		uint64_t address;
		uint32_t layout;
		uint16_t user, is_return;
	} key;
	struct place place;
	uint32_t first_frame, frames;
};

struct addresses {
	TABLE(struct code_address) table;
	VEC(uint32_t) of_stacks; /* each frame of every stack, in order */
};

static const char *join(struct profile *profile, const char *const *words, size_t count)
{
	struct out *out = out_open_memory();

	for (size_t i = 0; i < count; i++)
		out_printf(out, "%s%s", i ? " " : "", words[i]);

	char *text = out_take(out, NULL);
	const char *kept = count ? intern_string(&profile->strings, text) : NULL;

	free(text);
	return kept;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *event_names(struct profile *profile, const struct perf_meta *meta)
{
	VEC(const char *) names = { 0 };

	vec_each(event, &meta->events)
		if (strncmp((*event)->name, "dummy", strlen("dummy")) != 0)
			vec_push(&names, (*event)->name);
	vec_sort(&names, compare_names);

	const char *joined = join(profile, names.items, names.count);

	vec_fini(&names);
	return joined ? joined : intern_string(&profile->strings, "");
}

static void add_recording(struct profile *profile, const struct pass *pass)
{
	const struct perf_meta *meta = pass->meta;
	const struct reader_stats *stats = perf_reader_stats(pass->reader);
	struct recording *recording = vec_add(&profile->recordings);

	*recording = (struct recording){
		.name = intern_string(&profile->strings, meta->name),
		.host = intern_string(&profile->strings, meta->hostname),
		.kernel = intern_string(&profile->strings, meta->os_release),
		.arch = intern_string(&profile->strings, meta->arch),
		.command_line = join(profile, meta->command_line.items, meta->command_line.count),
		.workload =
			meta->target.workload
				? join(profile, meta->command_line.items + meta->target.workload,
				       meta->command_line.count - meta->target.workload)
				: NULL,
		.events = event_names(profile, meta),
		.cpus = meta->cpus_online,
		.first_ns = blind_spots_start_ns(&pass->blind, stats),
		.last_ns = stats->last_ns,
		.first_id = meta->target.first_id,
		.lost = stats->lost,
		.damaged = stats->damaged || stats->bad_records || pass->unreadable,
		.is_system_wide = meta->target.scope == SCOPE_SYSTEM,
		.is_per_task = meta->target.scope == SCOPE_TASKS,
		.blind_spots = pass->blind.totals,
	};
	vec_each(spot, &pass->blind.spots)
		vec_push(&profile->blind_spots, *spot);
	vec_each(samples, &stats->samples)
		recording->samples += *samples;
}

struct kept_name {
	const char *in_pass, *in_profile;
};

/* Most tasks have the name of the one before. */
static const char *keep_name(struct interner *strings, struct kept_name *last, const char *name)
{
	if (name != last->in_pass)
		*last = (struct kept_name){ name, intern_string(strings, name) };
	return last->in_profile;
}

static void add_tasks(struct profile *profile, struct pass *pass)
{
	struct interner *strings = &profile->strings;
	struct threads *threads = &pass->threads;
	struct kept_name last = { 0 };

	threads_give_away(threads);
	profile->threads.count = profile->threads.capacity = threads->all.count;
	profile->threads.items = threads->all.items;
	profile->processes.count = profile->processes.capacity = threads->processes.count;
	profile->processes.items = threads->processes.items;
	vec_each(thread, &profile->threads)
		thread->comm = keep_name(strings, &last, thread->comm);
	vec_each(process, &profile->processes)
		process->comm = keep_name(strings, &last, process->comm);
	vec_each(cgroup, &pass->cgroups)
		vec_push(&profile->cgroups,
			 cgroup->path ? intern_string(strings, cgroup->path)
				      : intern_format(strings, "cgroup id %" PRIu64, cgroup->key));
}

/* A kernel address is looked up for all the time over which it was seen. */
static void find_addresses(struct addresses *addresses, const struct raw_stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		struct place place = stack_place(stack, i);
		struct address_key key = { place.address, place.user ? stack->layout : 0,
					   place.user, place.is_return };
		size_t known = addresses->table.count;
		struct code_address *address = table_get(&addresses->table, &key);
		struct place *kept = &address->place;

		if (addresses->table.count > known) {
			*kept = place;
		} else if (!place.user) {
			kept->first_ns = MIN(kept->first_ns, place.first_ns);
			kept->last_ns = MAX(kept->last_ns, place.last_ns);
		}
		vec_push(&addresses->of_stacks, address - addresses->table.items);
	}
}

static void resolve_address(struct profile *profile, struct symbolizer *symbolizer,
			    struct code_address *address)
{
	struct frame frames[FRAMES_AT_MAX];

	address->first_frame = profile->frames.count;
	address->frames = symbolize_code(symbolizer, &address->place, frames);
	for (struct frame *frame = frames; frame < frames + address->frames; frame++) {
		frame->function = intern_string(&profile->strings, frame->function);
		frame->symbol = intern_string(&profile->strings, frame->symbol);
		frame->module = intern_string(&profile->strings, frame->module);
		frame->file = intern_string(&profile->strings, frame->file);
		vec_push(&profile->frames, *frame);
	}
}

static void add_stacks(struct profile *profile, struct pass *pass)
{
	struct addresses addresses = { 0 };
	size_t next = 0;

	vec_each(stack, &pass->stacks.all)
		find_addresses(&addresses, stack);
	vec_each(address, &addresses.table)
		resolve_address(profile, pass->symbolizer, address);
	vec_each(raw, &pass->stacks.all) {
		uint32_t first = profile->stack_frames.count;

		for (size_t end = next + raw->depth; next < MIN(end, addresses.of_stacks.count);
		     next++) {
			const struct code_address *address =
				&addresses.table.items[addresses.of_stacks.items[next]];

			for (uint32_t i = 0; i < address->frames; i++)
				vec_push(&profile->stack_frames, address->first_frame + i);
		}
		vec_push(&profile->stacks,
			 (struct stack){ .first = first,
					 .depth = profile->stack_frames.count - first });
	}
	table_fini(&addresses.table);
	vec_fini(&addresses.of_stacks);
}

/* RT kernels build rwsem and rwlock_t on one slow path, with the same flags. */
static enum lock_type rt_type_by_stack(const struct profile *profile, const struct stack *stack)
{
	enum lock_type type = LOCK_UNKNOWN;

	for (size_t i = 0; i < stack->depth; i++) {
		const char *function = stack_frame(profile, stack, i)->function;

		if (!function)
			break;
		if (strstr(function, "rt_read_lock") || strstr(function, "rt_write_lock"))
			return LOCK_RWLOCK;
		type = LOCK_RWSEM;
		if (frame_role_of(function) == FRAME_ORDINARY)
			break;
	}
	return type;
}

static void settle_types(struct profile *profile)
{
	vec_each(group, &profile->groups)
		if (group->key.type == LOCK_RWSEM && group->key.flags & CONTENTION_RT)
			group->key.type =
				rt_type_by_stack(profile, &profile->stacks.items[group->key.stack]);
	vec_each(wait, &profile->open_waits)
		wait->type = profile->groups.items[wait->group].key.type;
	profile_type_locks(profile);
}

int profile_build(struct profile *profile, struct pass *pass, struct waits *waits,
		  struct error *err)
{
	const struct symbol_options *named = &pass->symbol_options;

	add_recording(profile, pass);
	waits_export(waits, profile);
	add_tasks(profile, pass);
	/* Missing symbols are worth a warning only if there is something to name. */
	if ((profile->locks.count || pass->stacks.all.count > 1 || named->kallsyms ||
	     named->vmlinux || named->btf) &&
	    symbolizer_load_kernel(pass->symbolizer, err))
		return -1;
	profile->recordings.items[0].has_kernel_symbols = symbolizer_has_kernel(pass->symbolizer);
	add_stacks(profile, pass);
	settle_types(profile);
	profile_judge_spinlocks(profile);
	return 0;
}
