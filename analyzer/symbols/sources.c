#include "analyzer/symbols/sources.h"

#include "analyzer/symbols/unwind.h"

void sources_fini(struct sources *sources)
{
	vec_each(slot, &sources->modules)
		image_free(slot->image);
	vec_each(slot, &sources->users)
		image_free(slot->image);
	vec_each(slot, &sources->perf_maps)
		perf_map_free(slot->map);
	table_fini(&sources->perf_maps);
	descriptor_list_fini(&sources->descriptors);
	table_fini(&sources->modules);
	table_fini(&sources->users);
	vec_fini(&sources->module_tree.files.list);
	kernel_fini(&sources->kernel);
	search_fini(&sources->search);
}

struct image *sources_module(struct sources *sources, const struct module_map *module)
{
	struct image_slot *slot = table_find(&sources->modules, &module->start);

	if (!slot) {
		slot = table_get(&sources->modules, &module->start);
		slot->image = image_find_module(&sources->search, &sources->module_tree, module);
	}
	return slot->image;
}

struct image *sources_user(struct sources *sources, uint32_t file)
{
	uint64_t key = file;
	struct image_slot *slot = table_find(&sources->users, &key);

	if (!slot) {
		struct mapped_file mapped = maps_file(sources->search.maps, file);

		slot = table_get(&sources->users, &key);
		slot->image = image_find_user(&sources->search, &mapped);
	}
	return slot->image;
}

/* Takes over the text, which may be NULL. */
static const char *keep_text(struct sources *sources, char *text)
{
	const char *kept = intern_string(&sources->search.strings, text);

	free(text);
	return kept;
}

/* Turns the one fact of a function into its frames, as far as the image's DWARF knows them. */
static size_t add_source_frames(struct image *image, uint64_t address, struct fact facts[FACTS_MAX])
{
	struct source_frame frames[FRAMES_AT_MAX];
	struct debuginfo *dwarf = image ? image_debuginfo(image) : NULL;
	size_t count = dwarf ? debuginfo_frames(dwarf, address, frames, FRAMES_AT_MAX) : 0;
	struct fact function = facts[0];

	for (size_t i = 0; i < count; i++) {
		facts[i] = function;
		facts[i].detail = frames[i].file;
		facts[i].line = frames[i].line;
		if (i + 1 < count)
			facts[i].name = frames[i].function;
	}
	return MAX(count, 1);
}

static struct fact fact_of_symbol(const struct symbol *symbol, uint64_t address)
{
	return (struct fact){ .name = symbol->name,
			      .offset = address - symbol->address,
			      .size = symbol->size };
}

static struct fact fact_of_kernel_symbol(const struct kernel_symbol *symbol)
{
	return (struct fact){ .name = symbol->name,
			      .module = symbol->module,
			      .offset = symbol->offset,
			      .size = symbol->size };
}

/* A function of the kernel or a module, and the file that may tell more about it. */
struct kernel_code {
	struct fact function;
	struct image *image; /* or NULL */
	uint64_t address;    /* in the image */
};

/* kallsyms knows where a module's functions really are, so the file must agree with it. */
static bool find_module_code(struct sources *sources, uint64_t address, struct kernel_code *code)
{
	const struct module_map *module = maps_module_at(sources->search.maps, address);
	bool named = code->function.name;

	/* A named function's file is sought only where there is DWARF for the kernel too. */
	if (!module || (named && (!sources->kernel.vmlinux ||
				  strcmp(module->name, code->function.module) != 0)))
		return named;

	struct image *image = sources_module(sources, module);
	uint64_t inner = address - module->start;
	const struct symbol *symbol = image ? image_symbol(image, inner) : NULL;

	if (!symbol || (named && inner - symbol->address != code->function.offset))
		return named;
	if (!named)
		code->function = fact_of_symbol(symbol, inner);
	code->function.module = module->name;
	code->image = image;
	code->address = inner;
	return true;
}

static bool find_kernel_code(struct sources *sources, uint64_t address, struct kernel_code *code)
{
	const struct kernel *kernel = &sources->kernel;
	struct kernel_symbol symbol;

	*code = (struct kernel_code){ 0 };
	if ((kernel->listed && kernel_table_code(kernel->listed, address, &symbol)) ||
	    (kernel->linked && kernel_table_code(kernel->linked, address, &symbol)))
		code->function = fact_of_kernel_symbol(&symbol);
	if (!code->function.name || code->function.module)
		return find_module_code(sources, address, code);
	if (kernel->linked) {
		code->image = kernel->vmlinux;
		code->address = address - kernel->linked->slide;
	}
	return true;
}

static size_t answer_kernel_code(struct sources *sources, uint64_t address, struct fact *facts)
{
	struct kernel_code code;

	if (!find_kernel_code(sources, address, &code))
		return 0;
	facts[0] = code.function;
	return add_source_frames(code.image, code.address, facts);
}

static size_t answer_lock_argument(struct sources *sources, uint64_t address, struct fact *fact)
{
	struct kernel_code call;
	struct debuginfo *dwarf = find_kernel_code(sources, address - 1, &call) && call.image
					  ? image_debuginfo(call.image)
					  : NULL;

	if (dwarf)
		fact->name = keep_text(sources, debuginfo_lock_argument(dwarf, call.address + 1));
	return fact->name != NULL;
}

static size_t answer_kernel_data(struct sources *sources, const struct question *question,
				 struct fact *fact)
{
	struct kernel *kernel = &sources->kernel;
	const struct kernel_table *table = kernel_best_table(kernel);
	uint64_t address = question->number;
	struct kernel_symbol object;

	if (!table)
		return 0;
	if (question->kind == ASK_PER_CPU) {
		if (!kernel_table_per_cpu(table, address, &object))
			return 0;
	} else {
		/* Only kallsyms has the modules' data. */
		if (kernel->listed && !range_holds(table->image, address - table->slide))
			table = kernel->listed;
		if (!kernel_table_data(table, address, &object))
			return 0;
	}
	*fact = fact_of_kernel_symbol(&object);
	fact->detail = keep_text(sources, kernel_member_at(kernel, &sources->search, &object));
	return 1;
}

static size_t answer_member_offset(struct sources *sources, const char *subject, struct fact *fact)
{
	size_t length = strcspn(subject, ".");
	const char *name = intern_text(&sources->search.strings, subject, length);

	return subject[length] &&
	       type_member_offset(kernel_struct(&sources->kernel, &sources->search, name),
				  subject + length + 1, &fact->offset);
}

size_t sources_answer_kernel(struct sources *sources, const struct question *question,
			     const char *subject, struct fact facts[FACTS_MAX])
{
	const struct kernel_table *table = kernel_best_table(&sources->kernel);

	facts[0] = (struct fact){ 0 };
	switch (question->kind) {
	case ASK_KERNEL_CODE:
		return answer_kernel_code(sources, question->number, facts);
	case ASK_LOCK_ARGUMENT:
		return answer_lock_argument(sources, question->number, facts);
	case ASK_ADDRESS:
		return table && kernel_table_address_of(table, subject, &facts->offset);
	case ASK_MEMBER_OFFSET:
		return answer_member_offset(sources, subject, facts);
	case ASK_TYPE_SIZE:
		facts->size = type_size(kernel_struct(&sources->kernel, &sources->search, subject));
		return facts->size != 0;
	default:
		return answer_kernel_data(sources, question, facts);
	}
}

/* The file's address for an offset counted as in its code, unless its segments count differently.
 */
static bool address_like_code(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	bool found = false;

	vec_each(segment, &file->segments) {
		if (!segment->executable)
			continue;
		if (found && *address != offset - segment->file_offset + segment->address)
			return false;
		*address = offset - segment->file_offset + segment->address;
		found = true;
	}
	return found;
}

static size_t answer_user_data(struct sources *sources, struct image *image, uint64_t offset,
			       struct fact *fact)
{
	struct type_path path;
	uint64_t address = 0;
	const struct symbol *object = address_like_code(image->file, offset, &address)
					      ? image_symbol(image, address)
					      : NULL;

	if (!object || symbol_is_code(object))
		return 0;
	*fact = fact_of_symbol(object, address);

	struct debuginfo *dwarf = image_debuginfo(image);

	if (dwarf &&
	    type_find(debuginfo_variable(dwarf, object->address), fact->offset, GOAL_FUTEX, &path))
		fact->detail = keep_text(sources, type_path_text(&path));
	return 1;
}

static size_t answer_callee(struct image *image, const struct elf_segment *segment,
			    uint64_t return_address, struct fact *fact)
{
	uint64_t target;
	const struct symbol *callee = elf_file_call_target(image->file, return_address, &target)
					      ? image_symbol(image, target)
					      : NULL;

	if (!callee || callee->address != target || !symbol_is_code(callee))
		return 0;
	*fact = (struct fact){ .offset = target - segment->address + segment->file_offset,
			       .size = callee->size };
	return 1;
}

size_t sources_answer_user(struct sources *sources, const struct question *question,
			   struct image *image, struct fact facts[FACTS_MAX])
{
	if (question->kind == ASK_USER_DATA)
		return answer_user_data(sources, image, question->number, facts);

	const struct elf_segment *segment = elf_file_code_segment(image->file, question->number);
	struct cfi_row row;

	if (!segment)
		return 0;

	uint64_t address = question->number - segment->file_offset + segment->address;

	if (question->kind == ASK_USER_CALLEE)
		return answer_callee(image, segment, address, facts);
	if (question->kind == ASK_USER_RULES)
		return cfi_row_at(image_cfi(image), address, &row) ? unwind_facts_of(&row, facts)
								   : 0;

	const struct symbol *function = image_symbol(image, address);

	if (!function)
		return 0;
	facts[0] = fact_of_symbol(function, address);
	return add_source_frames(image, address, facts);
}

size_t sources_answer_generated(struct sources *sources, int32_t pid, uint64_t address,
				struct fact *fact)
{
	struct perf_map_slot *slot = table_find(&sources->perf_maps, &pid);

	if (!slot) {
		slot = table_get(&sources->perf_maps, &pid);
		slot->map = perf_map_find(&sources->search, pid);
	}

	const struct perf_map_entry *entry = slot->map ? perf_map_at(slot->map, address) : NULL;

	if (entry)
		*fact = (struct fact){ .name = entry->name,
				       .offset = address - entry->start,
				       .size = entry->end - entry->start };
	return entry != NULL;
}

static void find_descriptors(struct sources *sources)
{
	struct candidates all = { 0 };
	struct error why;

	sources->has_sought_descriptors = true;
	candidate_add_beside(&sources->search, &all, "descriptors");
	if (all.list.count &&
	    descriptor_list_load(&sources->descriptors, all.list.items[0].path, &why))
		search_rejected(&sources->search, "descriptors", all.list.items, &why);
	else if (all.list.count)
		search_taken(&sources->search, "descriptors", all.list.items[0].path,
			     "it is beside the capture");
	vec_fini(&all.list);
}

size_t sources_answer_descriptor(struct sources *sources, uint64_t key, struct fact *facts)
{
	if (!sources->has_sought_descriptors)
		find_descriptors(sources);

	size_t first = vec_count_while(span, &sources->descriptors.spans, span->key < key);
	size_t count = vec_count_while(span, &sources->descriptors.spans, span->key <= key) - first;

	for (size_t i = 0; i < count && count <= FACTS_MAX; i++) {
		const struct descriptor_span *span = &sources->descriptors.spans.items[first + i];

		facts[i] = (struct fact){ .name = span->path,
					  .offset = span->first_ns,
					  .size = span->last_ns };
	}
	return count <= FACTS_MAX ? count : 0;
}

struct cursor sources_kernel_code(const struct sources *sources, uint64_t address)
{
	const struct kernel *kernel = &sources->kernel;

	if (kernel->kcore)
		return elf_file_bytes_at(kernel->kcore, address);
	if (kernel->linked && range_holds(kernel->linked->text, address - kernel->linked->slide))
		return elf_file_bytes_at(kernel->vmlinux->file, address - kernel->linked->slide);
	return (struct cursor){ 0 };
}
