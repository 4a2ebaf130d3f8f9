#include "analyzer/engine/profile_build.h"

#include "analyzer/engine/waits.h"
#include "analyzer/model/frame_roles.h"
#include "decoders/lock_events.h"
#include "formats/output/out.h"

/* An address in some stack, and its frames in the profile. */
struct site {
	struct site_key {
		uint64_t address;
		uint64_t space; /* 0 in the kernel; else tells the address spaces apart */
		uint32_t pid, is_return;
	} key;
	uint64_t first_ns, last_ns;
	uint32_t first_frame, frames;
};

struct sites {
	TABLE(struct site) table;
	VEC(uint32_t) of_stacks; /* the site of every address of every stack, in order */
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
		.events = event_names(profile, meta),
		.cpus = meta->cpus_online,
		.first_ns = stats->first_ns,
		.last_ns = stats->last_ns,
		.lost = stats->lost,
		.damaged = stats->damaged || stats->bad_records || pass->unreadable,
	};
	vec_each(samples, &stats->samples)
		recording->samples += *samples;
}

static void *take(void *items, size_t size, bool given)
{
	return given ? items : xmemdup(items, size);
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
	bool given = threads_give_away(threads);
	struct kept_name last = { 0 };

	profile->threads.count = profile->threads.capacity = threads->all.count;
	profile->threads.items =
		take(threads->all.items, threads->all.count * sizeof(struct thread), given);
	profile->processes.count = profile->processes.capacity = threads->processes.count;
	profile->processes.items = take(threads->processes.items,
					threads->processes.count * sizeof(struct process), given);
	vec_each(thread, &profile->threads)
		thread->comm = keep_name(strings, &last, thread->comm);
	vec_each(process, &profile->processes)
		process->comm = keep_name(strings, &last, process->comm);
	vec_each(cgroup, &pass->cgroups)
		vec_push(&profile->cgroups,
			 cgroup->path ? intern_string(strings, cgroup->path)
				      : intern_format(strings, "cgroup id %" PRIu64, cgroup->key));
}

/* The first kernel address and the first user address are where the CPU was, not return addresses.
 */
static void find_sites(struct sites *sites, const struct raw_stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		bool user = i >= stack->kernel_depth;
		struct site_key key = { .address = stack->addresses[i],
					.space = user ? stack->exec_ns | UINT64_C(1) << 63 : 0,
					.pid = user ? stack->pid : TID_UNKNOWN,
					.is_return = i && i != stack->kernel_depth };
		size_t known = sites->table.count;
		uint32_t id = table_id(&sites->table, &key);
		struct site *site = &sites->table.items[id];

		site->first_ns =
			id == known ? stack->first_ns : MIN(site->first_ns, stack->first_ns);
		site->last_ns = MAX(site->last_ns, stack->last_ns);
		vec_push(&sites->of_stacks, id);
	}
}

static void resolve_site(struct profile *profile, struct symbolizer *symbolizer, struct site *site)
{
	struct place place = { .address = site->key.address,
			       .user = site->key.space,
			       .pid = site->key.pid,
			       .first_ns = site->first_ns,
			       .last_ns = site->last_ns,
			       .is_return = site->key.is_return };
	struct frame frames[FRAMES_AT_MAX];

	site->first_frame = profile->frames.count;
	site->frames = symbolize_code(symbolizer, &place, frames);
	for (struct frame *frame = frames; frame < frames + site->frames; frame++) {
		frame->function = intern_string(&profile->strings, frame->function);
		frame->module = intern_string(&profile->strings, frame->module);
		frame->file = intern_string(&profile->strings, frame->file);
		vec_push(&profile->frames, *frame);
	}
}

static void add_stacks(struct profile *profile, struct pass *pass)
{
	struct sites sites = { 0 };
	size_t next = 0;

	vec_each(stack, &pass->stacks.all)
		find_sites(&sites, stack);
	vec_each(site, &sites.table)
		resolve_site(profile, pass->symbolizer, site);
	vec_each(raw, &pass->stacks.all) {
		uint32_t first = profile->stack_frames.count;

		for (size_t end = next + raw->depth; next < MIN(end, sites.of_stacks.count);
		     next++) {
			const struct site *site = &sites.table.items[sites.of_stacks.items[next]];

			for (uint32_t i = 0; i < site->frames; i++)
				vec_push(&profile->stack_frames, site->first_frame + i);
		}
		vec_push(&profile->stacks,
			 (struct stack){ .first = first,
					 .depth = profile->stack_frames.count - first });
	}
	table_fini(&sites.table);
	vec_fini(&sites.of_stacks);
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
	if ((profile->locks.count || named->kallsyms || named->vmlinux || named->btf) &&
	    symbolizer_load_kernel(pass->symbolizer, err))
		return -1;
	profile->recordings.items[0].has_kernel_symbols = symbolizer_has_kernel(pass->symbolizer);
	add_stacks(profile, pass);
	settle_types(profile);
	return 0;
}
