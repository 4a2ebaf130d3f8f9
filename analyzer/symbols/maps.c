#include "analyzer/symbols/maps.h"

#include "analyzer/symbols/spaces.h"
#include "formats/base/affix.h"
#include "formats/base/interner.h"
#include "formats/perf/records/sideband.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define KERNEL_MAX_BYTES (UINT64_C(256) << 20)
#define MODULES_MAX 4096

/* KSYMBOL ranges are kept as the mappings of a process that does not exist. */
#define KSYMBOL_PID INT32_MIN

struct known_file {
	struct file_key {
		uint32_t path;
		uint8_t id_size, id[BUILD_ID_MAX], zero[3];
		uint32_t inode[2]; /* in halves, so that nothing is padded */
	} key;
	uint32_t same_name;
	uint64_t code_offset, code_size;
};

struct known_path {
	uint32_t key;
	uint32_t inodes;
};

struct listed_id {
	uint32_t key; /* the path */
	struct build_id id;
};

struct maps {
	const struct perf_meta *meta;
	struct interner strings;
	struct kernel_map kernel;
	VEC(struct module_map) modules; /* by rising start */
	TABLE(struct known_file) files;
	TABLE(struct known_path) paths;
	TABLE(struct listed_id) listed; /* older recorders list build ids apart from the maps */
	size_t listed_count;
	struct build_id listed_kernel;
	struct spaces spaces;
	TABLE(struct probe_frame) probes;
};

static bool is_guest(unsigned mode)
{
	return mode == PERF_CPUMODE_GUEST_KERNEL || mode == PERF_CPUMODE_GUEST_USER;
}

static uint32_t path_id(struct maps *maps, const char *path)
{
	return intern_bytes(&maps->strings, path, strlen(path));
}

/* In a pipe the list grows as records come. It has the kernel by its vmlinux, if one was found. */
static void take_listed_ids(struct maps *maps)
{
	while (maps->listed_count < maps->meta->build_ids.count) {
		const struct perf_build_id *entry =
			&maps->meta->build_ids.items[maps->listed_count++];
		uint32_t path = path_id(maps, entry->path);

		if (is_guest(entry->cpumode))
			continue;
		table_get(&maps->listed, &path)->id = entry->id;
		if (!strcmp(entry->path, KERNEL_NAME) ||
		    (entry->cpumode == PERF_CPUMODE_KERNEL && strstr(entry->path, "vmlinux") &&
		     !strstr(entry->path, ".ko")))
			maps->listed_kernel = entry->id;
	}
}

static struct build_id listed_id(const struct maps *maps, uint32_t path)
{
	const struct listed_id *listed = table_find(&maps->listed, &path);

	return listed ? listed->id : (struct build_id){ 0 };
}

struct maps *maps_new(const struct perf_meta *meta)
{
	struct maps *maps = xcalloc(1, sizeof(*maps));

	maps->meta = meta;
	maps->kernel.anchor = "_text";
	take_listed_ids(maps);
	return maps;
}

void maps_free(struct maps *maps)
{
	if (!maps)
		return;
	interner_fini(&maps->strings);
	vec_fini(&maps->modules);
	table_fini(&maps->files);
	table_fini(&maps->paths);
	table_fini(&maps->listed);
	spaces_fini(&maps->spaces);
	table_fini(&maps->probes);
	free(maps);
}

/* Each container can have a file of its own at one path. */
static uint32_t file_id(struct maps *maps, struct perf_text path, const struct build_id *id,
			uint64_t inode)
{
	struct file_key key = { .path = intern_bytes(&maps->strings, path.bytes, path.length),
				.id_size = MIN(id->size, BUILD_ID_MAX) };

	memcpy(key.id, id->bytes, key.id_size);
	memcpy(key.inode, &inode, sizeof(inode));

	size_t known = maps->files.count;
	uint32_t file = table_id(&maps->files, &key);

	if (file == known && inode)
		maps->files.items[file].same_name = table_get(&maps->paths, &key.path)->inodes++;
	return file;
}

/* Before 5.2, perf ended the kernel at the first module or at the top of memory. */
static bool recorder_knows_kernel_end(const struct perf_meta *meta)
{
	char *dot;
	unsigned long major = meta->perf_version ? strtoul(meta->perf_version, &dot, 10) : 0;

	if (meta->is_simpleperf)
		return false;
	return !major || major > 5 || (major == 5 && *dot == '.' && strtoul(dot + 1, NULL, 10) > 1);
}

/* The kernel's map is named for its file, if perf record was given one, and then for a symbol. */
static const char *kernel_anchor(const char *path, unsigned mode)
{
	const char *last = strrchr(path, '_');

	if (starts_with(path, KERNEL_NAME))
		return path + strlen(KERNEL_NAME);
	return mode == PERF_CPUMODE_KERNEL && last &&
			       (!strcmp(last, "_text") || !strcmp(last, "_stext"))
		       ? last
		       : NULL;
}

static void feed_kernel(struct maps *maps, const struct perf_mmap *mmap, const char *anchor)
{
	struct kernel_map *kernel = &maps->kernel;
	bool exact = mmap->start == mmap->page_offset && mmap->start &&
		     mmap->length < KERNEL_MAX_BYTES && recorder_knows_kernel_end(maps->meta);

	if (*anchor)
		kernel->anchor = anchor;
	kernel->anchor_address = *anchor ? mmap->page_offset : 0;
	kernel->end = exact && mmap->length ? mmap->start + mmap->length : 0;
	kernel->id = mmap->build_id;
}

/* "[snd_pcm]" or "/lib/modules/.../snd-pcm.ko.xz" gives "snd_pcm". */
static const char *module_name(struct maps *maps, const char *path)
{
	const char *slash = strrchr(path, '/');
	char *name = xstrdup(slash ? slash + 1 : path + (path[0] == '['));

	name[strcspn(name, ".]")] = '\0';
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';

	const char *kept = intern_string(&maps->strings, name);

	free(name);
	return kept;
}

static void feed_module(struct maps *maps, const struct perf_mmap *mmap, const char *path)
{
	struct module_map module = { .name = module_name(maps, path),
				     .path = path[0] == '/' ? path : NULL,
				     .start = mmap->start,
				     .end = add_saturating(mmap->start, mmap->length),
				     .id = mmap->build_id,
				     .recorded_name = path_id(maps, path) };
	size_t at = maps->modules.count;

	if (!module.start || at == MODULES_MAX)
		return;
	(void)vec_add(&maps->modules);
	for (; at && maps->modules.items[at - 1].start > module.start; at--)
		maps->modules.items[at] = maps->modules.items[at - 1];
	maps->modules.items[at] = module;
}

static bool is_anonymous(const char *path)
{
	return path[0] == '/' ? starts_with(path, "//anon") || starts_with(path, "/dev/zero") ||
					starts_with(path, "/anon_hugepage")
			      : strcmp(path, "[vdso]") != 0;
}

static void note_code(struct known_file *file, const struct perf_mmap *mmap)
{
	if (file->code_size)
		return;
	file->code_offset = mmap->page_offset;
	file->code_size = mmap->length;
}

static void feed_mmap(struct maps *maps, const struct perf_record *record)
{
	struct perf_mmap mmap = perf_mmap_of(maps->meta, record);
	const char *path = intern_text(&maps->strings, mmap.path.bytes, mmap.path.length);
	unsigned mode = record->misc & PERF_CPUMODE_MASK;
	const char *anchor = kernel_anchor(path, mode);

	if (is_guest(mode))
		return;
	if (anchor) {
		feed_kernel(maps, &mmap, anchor);
	} else if (mode == PERF_CPUMODE_KERNEL) {
		if (path[0] == '/' || path[0] == '[')
			feed_module(maps, &mmap, path);
	} else {
		struct mapping mapping = {
			.start = mmap.start,
			.end = add_saturating(mmap.start, mmap.length),
			.file_offset = mmap.page_offset,
			.file = is_anonymous(path)
					? NO_ID
					: file_id(maps, mmap.path, &mmap.build_id, mmap.inode),
			.executable = mmap.executable,
		};

		if (mapping.executable && mapping.file != NO_ID)
			note_code(&maps->files.items[mapping.file], &mmap);
		spaces_map(&maps->spaces, mmap.pid, record->time_ns, &mapping);
	}
}

static void feed_ksymbol(struct maps *maps, const struct perf_record *record)
{
	struct perf_ksymbol symbol = perf_ksymbol_of(maps->meta, record);
	struct mapping mapping = {
		.start = symbol.address,
		.end = add_saturating(symbol.address, symbol.length),
		.file = symbol.removed ? NO_ID
				       : file_id(maps, symbol.name, &(struct build_id){ 0 }, 0),
	};

	spaces_map(&maps->spaces, KSYMBOL_PID, record->time_ns, &mapping);
}

static void feed_fork(struct maps *maps, const struct perf_record *record)
{
	struct perf_task task = perf_task_of(maps->meta, record);

	/* The recorder makes up a FORK for each process that is there, and lists its maps itself.
	 */
	bool made_up = (record->misc & PERF_MISC_FORK_EXEC) || (!record->time_ns && !task.time_ns);

	if (task.pid != task.parent_pid && !made_up)
		spaces_fork(&maps->spaces, task.pid, task.parent_pid, record->time_ns);
}

void maps_feed(struct maps *maps, const struct perf_record *record)
{
	take_listed_ids(maps);
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		feed_mmap(maps, record);
		break;
	case PERF_RECORD_KSYMBOL:
		feed_ksymbol(maps, record);
		break;
	case PERF_RECORD_FORK:
		feed_fork(maps, record);
		break;
	case PERF_RECORD_COMM:
		if (record->misc & PERF_MISC_COMM_EXEC)
			spaces_exec(&maps->spaces, perf_comm_of(maps->meta, record).pid,
				    record->time_ns);
		break;
	default:
		break;
	}
}

static bool is_contention(const struct perf_meta *meta, const struct perf_record *sample)
{
	return sample->event < meta->events.count &&
	       starts_with(meta->events.items[sample->event]->name, "lock:contention_");
}

void maps_take_probes(struct maps *maps, const struct perf_record *sample)
{
	const uint8_t *chain = sample->bytes + sample->chain_offset;
	bool in_kernel = false, in_lock_event = is_contention(maps->meta, sample);
	struct probe_frame_key frame = { 0 };

	for (size_t i = 0; i < sample->chain_depth; i++) {
		uint64_t address = load_u64(chain + i * sizeof(address), maps->meta->swap);

		if (address >= PERF_CONTEXT_FIRST) {
			in_kernel = address == PERF_CONTEXT_KERNEL;
		} else if (in_kernel) {
			frame = (struct probe_frame_key){ address, frame.address };
			table_get(&maps->probes, &frame)->in_lock_event |=
				in_lock_event && !frame.inner;
		}
	}
}

size_t maps_probe_frames(const struct maps *maps, const struct probe_frame **probes)
{
	*probes = maps->probes.items;
	return maps->probes.count;
}

struct kernel_map maps_kernel(const struct maps *maps)
{
	struct kernel_map kernel = maps->kernel;

	if (!kernel.id.size)
		kernel.id = maps->listed_kernel;
	vec_each(module, &maps->modules)
		if (module->start == kernel.end)
			kernel.end = 0;
	return kernel;
}

size_t maps_modules(const struct maps *maps, const struct module_map **modules)
{
	*modules = maps->modules.items;
	return maps->modules.count;
}

/* Since Linux 6.4 a module's length counts data that lies elsewhere, so maps overlap. */
const struct module_map *maps_module_at(const struct maps *maps, uint64_t address)
{
	size_t low = vec_count_while(module, &maps->modules, module->start <= address);

	return low && address < maps->modules.items[low - 1].end ? &maps->modules.items[low - 1]
								 : NULL;
}

struct build_id maps_module_id(const struct maps *maps, const struct module_map *module)
{
	return module->id.size ? module->id : listed_id(maps, module->recorded_name);
}

size_t maps_file_count(const struct maps *maps)
{
	return maps->files.count;
}

struct mapped_file maps_file(const struct maps *maps, uint32_t file)
{
	const struct known_file *known = &maps->files.items[file];
	struct mapped_file found = { .path = maps_path(maps, file),
				     .id.size = known->key.id_size,
				     .code_offset = known->code_offset,
				     .code_size = known->code_size,
				     .same_name = known->same_name };

	memcpy(&found.inode, known->key.inode, sizeof(found.inode));
	memcpy(found.id.bytes, known->key.id, sizeof(known->key.id));
	if (!found.id.size)
		found.id = listed_id(maps, known->key.path);
	return found;
}

const char *maps_path(const struct maps *maps, uint32_t file)
{
	return maps->strings.entries.items[maps->files.items[file].key.path].bytes;
}

const struct mapping *maps_ksymbol_at(const struct maps *maps, const struct place *place)
{
	struct place in_kernel = *place;

	in_kernel.pid = KSYMBOL_PID;

	const struct mapping *mapping = spaces_at(&maps->spaces, &in_kernel);

	return mapping && mapping->file != NO_ID ? mapping : NULL;
}

const struct mapping *maps_user_at(const struct maps *maps, const struct place *place)
{
	return spaces_at(&maps->spaces, place);
}

const struct mapping *maps_user_code_below(const struct maps *maps, const struct place *place)
{
	return spaces_code_below(&maps->spaces, place);
}

uint32_t maps_code_layout(const struct maps *maps, int32_t pid)
{
	return spaces_layout(&maps->spaces, pid);
}
