#include "analyzer/symbols/symbolizer.h"

#include <stdio.h>

#include "analyzer/symbols/pack.h"
#include "analyzer/symbols/sources.h"
#include "analyzer/symbols/unwind.h"
#include "formats/base/affix.h"

/* No file's static data lies further than this above its code. */
#define IMAGE_MAX_BYTES (UINT64_C(16) << 30)

/* More would drown the other warnings. */
#define MISSING_FILES_TOLD 3

/* A file of the capture's maps, as questions and frames refer to it. */
struct user_file {
	uint32_t key;
	uint32_t subject;
	const char *name;
	bool had_nameless_frame;
};

struct symbolizer {
	const struct maps *maps;
	struct sources sources;
	struct answers answers;
	TABLE(struct user_file) files;
	unsigned files_missed;
	bool kernel_loaded;
	int failed; /* and then `failure` says why */
	struct error failure;

	/* A pack stands alone, unless the user names other sources too. */
	bool is_pack, pack_has_kernel, searches;
	struct pack pack;
};

static bool names_kernel(const struct symbol_options *options)
{
	return options->kallsyms || options->vmlinux;
}

static void forget_kernel_answers(struct answers *answers)
{
	for (size_t i = answers->all.count; i--;)
		if (answers->all.items[i].key.kind < ASK_USER_CODE)
			table_remove(&answers->all, &answers->all.items[i]);
}

static void adopt_pack(struct symbolizer *s)
{
	struct search *search = &s->sources.search;
	const struct symbol_options *options = search->options;

	search_taken(search, "pack", search->meta->name,
		     "version %u; it was made from the sources that follow", s->pack.version);
	vec_each(source, &s->pack.sources)
		vec_push(&search->sources, *source);
	s->searches = names_kernel(options) || options->btf || options->symfs ||
		      options->buildid_dir || options->debuginfod;
	if (names_kernel(options))
		forget_kernel_answers(&s->answers);
	else
		s->pack_has_kernel = s->pack.has_kernel;
}

static void open_pack(struct symbolizer *s, const struct perf_meta *meta)
{
	s->is_pack = true;
	s->searches = false;
	s->failed = pack_read(&s->pack, &s->answers, meta->attachment.bytes, meta->attachment.size,
			      &s->failure);
	if (!s->failed) {
		adopt_pack(s);
		return;
	}
	error_prepend(&s->failure, "%s", meta->name);
	notes_add(&s->sources.search.warnings, "%s", s->failure.message);
	table_fini(&s->answers.all);
	pack_fini(&s->pack);
}

struct symbolizer *symbolizer_new(const struct perf_meta *meta, const struct maps *maps,
				  const struct symbol_options *options, const char *capture_path)
{
	struct symbolizer *s = xcalloc(1, sizeof(*s));

	s->maps = maps;
	s->searches = true;
	search_init(&s->sources.search, meta, maps, options, capture_path);
	if (meta->attachment.bytes)
		open_pack(s, meta);
	if (!s->failed)
		s->failed = search_check_options(&s->sources.search, &s->failure);
	return s;
}

void symbolizer_free(struct symbolizer *s)
{
	if (!s)
		return;
	sources_fini(&s->sources);
	answers_fini(&s->answers);
	pack_fini(&s->pack);
	table_fini(&s->files);
	free(s);
}

void symbolizer_bequeath(struct symbolizer *s, struct symbolizer *heir)
{
	if (s && !heir->kernel_loaded)
		kernel_inherit(&heir->sources.kernel, &s->sources.kernel);
	symbolizer_free(s);
}

int symbolizer_check(const struct symbolizer *s, struct error *err)
{
	if (s->failed)
		*err = s->failure;
	return s->failed;
}

static int load_kernel(struct symbolizer *s, struct error *err)
{
	struct search *search = &s->sources.search;
	struct kernel *kernel = &s->sources.kernel;

	if (kernel_choose(kernel, search, err) ||
	    (search->options->btf && kernel_find_btf(kernel, search, err)))
		return -1;
	if (!symbolizer_has_kernel(s))
		notes_add(
			&search->warnings,
			"no kernel symbols: as root on the recording machine, copy /proc/kallsyms "
			"to beside the capture, or give --kallsyms or --vmlinux");
	return 0;
}

int symbolizer_load_kernel(struct symbolizer *s, struct error *err)
{
	struct notes *warnings = &s->sources.search.warnings;
	size_t before = warnings->lines.count;

	if (s->kernel_loaded || s->failed)
		return symbolizer_check(s, err);
	s->kernel_loaded = true;
	if (!s->searches) {
		vec_each(warning, &s->pack.warnings)
			notes_add(warnings, "%s", *warning);
		return 0;
	}
	s->failed = load_kernel(s, &s->failure);
	/* A pack repeats what was said of the kernel, which bears on every name. */
	s->pack.warnings.count = 0;
	for (size_t i = before; i < warnings->lines.count; i++)
		vec_push(&s->pack.warnings, warnings->lines.items[i]);
	return symbolizer_check(s, err);
}

bool symbolizer_has_kernel(const struct symbolizer *s)
{
	return s->pack_has_kernel || kernel_best_table(&s->sources.kernel);
}

static const struct answer unknown;

/* An answer is valid until the next question. `subject` may be NULL. */
static const struct answer *ask_kernel(struct symbolizer *s, enum question_kind kind,
				       const char *subject, uint64_t number)
{
	struct question question = { number, kind,
				     subject ? answers_subject(&s->answers, subject) : NO_ID };
	const struct answer *answer = table_find(&s->answers.all, &question);
	struct fact facts[FACTS_MAX];

	if (answer)
		return answer;
	if (!s->kernel_loaded || !s->searches)
		return &unknown;
	return answers_keep(&s->answers, &question, facts,
			    sources_answer_kernel(&s->sources, &question, subject, facts));
}

static struct user_file user_file(struct symbolizer *s, uint32_t number)
{
	struct user_file *file = table_get(&s->files, &number);

	if (!file->name) {
		struct mapped_file mapped = maps_file(s->maps, number);
		const char *slash = strrchr(mapped.path, '/');
		struct build_id_text id = build_id_text(&mapped.id);
		char *identity = mapped.same_name ? xasprintf("%s#%u:%s", id.text, mapped.same_name,
							      mapped.path)
						  : xasprintf("%s:%s", id.text, mapped.path);

		file->subject = answers_subject(&s->answers, identity);
		file->name = slash ? slash + 1 : mapped.path;
		free(identity);
	}
	return *file;
}

/* A pack may have a file whole, and then its debug file after it. */
static struct image *packed_image(struct symbolizer *s, uint32_t file)
{
	uint32_t subject = user_file(s, file).subject;
	struct image *image = NULL;
	struct error ignored;

	vec_each(packed, &s->pack.files) {
		if (packed->subject != subject || (image && image->debug_file))
			continue;

		struct elf_file *elf =
			elf_file_from_memory(packed->bytes.at, packed->bytes.left, &ignored);

		if (image)
			image->debug_file = elf;
		else if (elf)
			image = image_new(elf);
	}
	return image;
}

static struct image *user_image(struct symbolizer *s, uint32_t file)
{
	uint64_t key = file;
	const struct image_slot *slot = table_find(&s->sources.users, &key);
	struct image *image = slot ? slot->image : packed_image(s, file);

	if (!slot && !image && s->searches)
		return sources_user(&s->sources, file);
	if (!slot)
		table_get(&s->sources.users, &key)->image = image;
	return image;
}

static uint64_t offset_in_file(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->file_offset;
}

static const struct answer *ask_user(struct symbolizer *s, enum question_kind kind,
				     const struct mapping *mapping, uint64_t address)
{
	struct question question = { offset_in_file(mapping, address), kind,
				     user_file(s, mapping->file).subject };
	const struct answer *answer = table_find(&s->answers.all, &question);
	struct image *image = answer ? NULL : user_image(s, mapping->file);
	struct fact facts[FACTS_MAX];

	if (!image)
		return answer ? answer : &unknown;
	return answers_keep(&s->answers, &question, facts,
			    sources_answer_user(&s->sources, &question, image, facts));
}

/* The mapping of a file's code at a place, or NULL. */
static const struct mapping *user_code_at(const struct symbolizer *s, const struct place *place)
{
	const struct mapping *mapping = maps_user_at(s->maps, place);

	return mapping && mapping->file != NO_ID ? mapping : NULL;
}

/* Code in no file is named by the map that its runtime wrote. */
static const struct answer *ask_generated(struct symbolizer *s, const struct place *place)
{
	const struct mapping *mapping = maps_user_at(s->maps, place);
	char subject[sizeof("perf--2147483648.map")];
	struct fact fact;

	if (!mapping || !mapping->executable)
		return &unknown;
	(void)snprintf(subject, sizeof(subject), "perf-%d.map", place->pid);

	struct question question = { place->address, ASK_USER_CODE,
				     answers_subject(&s->answers, subject) };
	const struct answer *answer = table_find(&s->answers.all, &question);

	if (answer || !s->searches)
		return answer ? answer : &unknown;
	return answers_keep(
		&s->answers, &question, &fact,
		sources_answer_generated(&s->sources, place->pid, place->address, &fact));
}

/* By the list of sources, which a pack keeps too. NULL if a file was found for the path. */
static const char *why_missing(const struct search *search, const char *path)
{
	const char *first = NULL;

	vec_each(source, &search->sources) {
		if (source->taken || strcmp(source->path, path) != 0)
			continue;
		first = first ? first : source->reason;
		if (!strcmp(source->reason, NO_FILE_FITS))
			return first;
	}
	return NULL;
}

static void warn_if_missing(struct symbolizer *s, uint32_t number)
{
	struct search *search = &s->sources.search;
	struct user_file *file = table_get(&s->files, &number);
	const char *path = maps_path(s->maps, number);
	bool is_known = file->had_nameless_frame || *path != '/' || user_image(s, number);
	const char *why = is_known ? NULL : why_missing(search, path);

	file->had_nameless_frame = true;
	if (why && s->files_missed++ < MISSING_FILES_TOLD)
		notes_add(&search->warnings, "no names for %s: %s", path, why);
	else if (why)
		notes_add(&search->warnings, "more files have no names; `plockan info` lists them");
}

static const struct answer *ask_user_code(struct symbolizer *s, const struct place *at,
					  struct frame *frame)
{
	const struct mapping *mapping = user_code_at(s, at);

	if (!mapping)
		return ask_generated(s, at);

	const struct answer *answer = ask_user(s, ASK_USER_CODE, mapping, at->address);

	frame->module = user_file(s, mapping->file).name;
	frame->offset = offset_in_file(mapping, frame->address);
	if (!answer->count)
		warn_if_missing(s, mapping->file);
	return answer;
}

/* Fills in what the maps alone say of a frame, and returns the answer that says more. */
static const struct answer *ask_code(struct symbolizer *s, const struct place *at,
				     struct frame *frame)
{
	if (at->user)
		return ask_user_code(s, at, frame);

	const struct mapping *mapping = maps_ksymbol_at(s->maps, at);

	if (mapping) {
		frame->function = maps_path(s->maps, mapping->file);
		frame->offset = frame->address - mapping->start;
		frame->size = mapping->end - mapping->start;
		return &unknown;
	}

	const struct answer *answer = ask_kernel(s, ASK_KERNEL_CODE, NULL, at->address);
	const struct module_map *module =
		answer->count ? NULL : maps_module_at(s->maps, at->address);

	frame->module = module ? module->name : NULL;
	return answer;
}

size_t symbolize_code(struct symbolizer *s, const struct place *place,
		      struct frame frames[FRAMES_AT_MAX])
{
	struct frame frame = { .address = place->address, .user = place->user };
	struct place call = *place;

	call.address -= place->is_return;

	const struct answer *answer = ask_code(s, &call, &frame);
	const struct fact *facts = answer->facts;
	size_t count = MIN(answer->count, FRAMES_AT_MAX);

	/* Of a function that made a tail call, nothing is known but that it was entered. */
	if (place->user && place->is_return && count && !facts->offset) {
		facts += count - 1;
		count = 1;
	}

	frames[0] = frame;
	for (size_t i = 0; i < count; i++) {
		const struct fact *fact = &facts[i];

		frames[i] = frame;
		frames[i].function = fact->name;
		frames[i].offset = fact->offset + place->is_return;
		frames[i].size = fact->size;
		frames[i].module = fact->module ? fact->module : frame.module;
		frames[i].file = fact->detail;
		frames[i].line = fact->line;
		frames[i].inlined = i + 1 < count;
		frame_demangle(&frames[i], &s->answers.strings);
	}
	return MAX(count, 1);
}

static bool object_of(const struct answer *answer, struct data_symbol *symbol)
{
	if (answer->count)
		*symbol = (struct data_symbol){ .name = answer->facts->name,
						.offset = answer->facts->offset,
						.member = answer->facts->detail,
						.module = answer->facts->module };
	return answer->count;
}

/* Data mappings are seldom recorded, and .bss is anonymous, so the file's code is what places it.
 */
bool symbolize_data(struct symbolizer *s, const struct place *place, struct data_symbol *symbol)
{
	if (!place->user)
		return object_of(ask_kernel(s, ASK_KERNEL_DATA, NULL, place->address), symbol);

	const struct mapping *code = maps_user_code_below(s->maps, place);

	if (!code || place->address - code->start > IMAGE_MAX_BYTES ||
	    !object_of(ask_user(s, ASK_USER_DATA, code, place->address), symbol))
		return false;
	symbol->module = user_file(s, code->file).name;
	return true;
}

bool symbolizer_per_cpu(struct symbolizer *s, uint64_t address, struct data_symbol *symbol)
{
	return object_of(ask_kernel(s, ASK_PER_CPU, NULL, address), symbol);
}

static bool offset_of(const struct answer *answer, uint64_t *offset)
{
	if (answer->count)
		*offset = answer->facts->offset;
	return answer->count;
}

bool symbolizer_address_of(struct symbolizer *s, const char *name, uint64_t *address)
{
	return offset_of(ask_kernel(s, ASK_ADDRESS, name, 0), address);
}

bool symbolizer_member_offset(struct symbolizer *s, const char *type, const char *member,
			      uint64_t *offset)
{
	const char *path = intern_format(&s->answers.strings, "%s.%s", type, member);

	return offset_of(ask_kernel(s, ASK_MEMBER_OFFSET, path, 0), offset);
}

bool symbolizer_type_size(struct symbolizer *s, const char *type, uint64_t *size)
{
	const struct answer *answer = ask_kernel(s, ASK_TYPE_SIZE, type, 0);

	if (answer->count)
		*size = answer->facts->size;
	return answer->count;
}

const char *symbolizer_lock_argument(struct symbolizer *s, const struct place *place)
{
	const struct answer *answer =
		place->user ? &unknown : ask_kernel(s, ASK_LOCK_ARGUMENT, NULL, place->address);

	return answer->count ? answer->facts->name : NULL;
}

static struct cursor user_code(struct symbolizer *s, const struct place *place)
{
	const struct mapping *mapping = user_code_at(s, place);
	const struct image *image = mapping ? user_image(s, mapping->file) : NULL;
	uint64_t offset = image ? offset_in_file(mapping, place->address) : 0;
	const struct elf_segment *segment =
		image ? elf_file_code_segment(image->file, offset) : NULL;

	if (!segment)
		return (struct cursor){ 0 };

	struct cursor code =
		elf_file_bytes_at(image->file, offset - segment->file_offset + segment->address);

	code.left = MIN(code.left, mapping->end - place->address);
	return code;
}

size_t symbolizer_code(struct symbolizer *s, const struct place *place, const uint8_t **bytes)
{
	struct cursor code = place->user ? user_code(s, place)
					 : sources_kernel_code(&s->sources, place->address);

	*bytes = code.at;
	return code.left;
}

/*
 * Generated code has no tables to unwind by. Runtimes that list it for profilers can keep frame
 * pointers too, and other code's frame pointer is not to be trusted.
 */
static const struct answer *rules_at(struct symbolizer *s, const struct unwinder *unwinder,
				     const struct place *place)
{
	const struct mapping *mapping = user_code_at(s, place);
	const struct answer *rules =
		mapping ? ask_user(s, ASK_USER_RULES, mapping, place->address) : &unknown;

	if (rules->count || !unwinder->is_return)
		return rules;
	if (mapping ? starts_with(user_file(s, mapping->file).name, "jitted-")
		    : ask_generated(s, place)->count)
		return unwind_frame_pointer_rules(unwinder);
	return &unknown;
}

/*
 * A function that ends by jumping to another, as to an unlock, leaves no frame. It shows when a
 * call went elsewhere than to the frame inside it, at `inner`. Returns the address after its first
 * byte, which stands for it in the stack, or 0.
 */
static uint64_t tail_caller(struct symbolizer *s, const struct place *call, uint64_t inner)
{
	const struct mapping *mapping = user_code_at(s, call);
	const struct answer *callee =
		mapping ? ask_user(s, ASK_USER_CALLEE, mapping, call->address + 1) : &unknown;

	if (!callee->count)
		return 0;

	uint64_t start = callee->facts->offset - mapping->file_offset + mapping->start;

	return inner - start < callee->facts->size ? 0 : start + 1;
}

uint64_t symbolizer_file_address(struct symbolizer *s, const struct place *place)
{
	const struct mapping *mapping = user_code_at(s, place);
	uint64_t offset = offset_in_file(mapping, place->address);
	const struct elf_segment *segment =
		elf_file_code_segment(user_image(s, mapping->file)->file, offset);

	return offset - segment->file_offset + segment->address;
}

size_t symbolizer_unwind(struct symbolizer *s, const struct perf_record *record,
			 const struct perf_sample *sample, uint64_t *addresses, size_t most)
{
	struct place place = { .user = true,
			       .pid = record->pid,
			       .first_ns = record->time_ns,
			       .last_ns = record->time_ns };
	struct unwinder unwinder;
	size_t count = 0;

	if (!unwinder_start(&unwinder, s->sources.search.meta, record, sample))
		return 0;
	while (count < most) {
		uint64_t inner = place.address;

		place.address = unwinder.address - unwinder.is_return;

		uint64_t missing = unwinder.is_return ? tail_caller(s, &place, inner) : 0;

		if (missing && count + 1 < most)
			addresses[count++] = missing;
		addresses[count++] = unwinder.address;
		if (!unwinder_step(&unwinder, rules_at(s, &unwinder, &place)))
			break;
	}
	return count;
}

static void open_user_files(struct symbolizer *s)
{
	for (uint32_t file = 0; file < maps_file_count(s->maps); file++)
		if (maps_file(s->maps, file).code_size)
			user_image(s, file);
}

void symbolizer_find_all(struct symbolizer *s)
{
	const struct module_map *modules;
	struct error ignored;

	if (!s->searches || !s->kernel_loaded)
		return;
	(void)kernel_find_btf(&s->sources.kernel, &s->sources.search, &ignored);

	const struct kernel_table *listed = s->sources.kernel.listed;

	if (!listed || !listed->symtab.modules.count || listed->modules_distrusted ||
	    s->sources.kernel.vmlinux)
		for (size_t i = 0; i < maps_modules(s->maps, &modules); i++)
			sources_module(&s->sources, &modules[i]);
	open_user_files(s);
}

size_t symbolizer_sources(const struct symbolizer *s, const struct symbol_source **sources)
{
	*sources = s->sources.search.sources.items;
	return s->sources.search.sources.count;
}

const struct notes *symbolizer_warnings(const struct symbolizer *s)
{
	return &s->sources.search.warnings;
}

static void pack_user_files(struct symbolizer *s, struct pack *pack)
{
	open_user_files(s);
	vec_each(slot, &s->sources.users) {
		const struct image *image = slot->image;
		uint32_t subject = user_file(s, slot->key).subject;

		if (image)
			vec_push(&pack->files, (struct packed_file){ subject, image->file->bytes });
		if (image && image->debug_file)
			vec_push(&pack->files,
				 (struct packed_file){ subject, image->debug_file->bytes });
	}
}

int symbolizer_write_pack(struct symbolizer *s, bool with_code, struct out *out, struct error *err)
{
	const struct search *search = &s->sources.search;
	struct pack pack = { .has_kernel = symbolizer_has_kernel(s) };

	if (with_code)
		pack_user_files(s, &pack);
	for (size_t i = s->is_pack; i < search->sources.count; i++)
		vec_push(&pack.sources, search->sources.items[i]);
	vec_each(warning, &s->pack.warnings)
		vec_push(&pack.warnings, *warning);

	int result = pack_write(&pack, &s->answers, out, err);

	pack_fini(&pack);
	return result;
}

const char *symbolizer_descriptor_path(struct symbolizer *symbolizer, int32_t pid,
				       int32_t descriptor, uint64_t first_ns, uint64_t last_ns)
{
	struct question question = { descriptor_key(pid, descriptor), ASK_DESCRIPTOR, NO_ID };
	const struct answer *answer = table_find(&symbolizer->answers.all, &question);
	const struct fact *found = NULL;
	struct fact facts[FACTS_MAX];

	if (!answer && symbolizer->searches)
		answer = answers_keep(
			&symbolizer->answers, &question, facts,
			sources_answer_descriptor(&symbolizer->sources, question.number, facts));
	for (size_t i = 0; answer && i < answer->count; i++) {
		const struct fact *span = &answer->facts[i];

		if (span->offset > last_ns || span->size < first_ns)
			continue;
		if (found)
			return NULL;
		found = span;
	}
	return found && found->offset < found->size ? found->name : NULL;
}
