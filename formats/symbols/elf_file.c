#include "formats/symbols/elf_file.h"

#include <unistd.h>

#include "formats/base/affix.h"
#include "formats/base/input.h"
#include "formats/base/load.h"
#include "formats/base/unpack.h"

#define UNPACKED_MAX_BYTES ((size_t)2000 << 20)

static uint64_t round_up(uint64_t value, uint64_t unit)
{
	return unit > 1 ? (value + unit - 1) / unit * unit : value;
}

struct cursor elf_notes_build_id(struct cursor notes)
{
	struct error ignored;
	struct cursor name, body;
	uint32_t name_size, body_size, type;

	while (!cursor_u32(&notes, &name_size, &ignored) &&
	       !cursor_u32(&notes, &body_size, &ignored) && !cursor_u32(&notes, &type, &ignored) &&
	       !cursor_slice(&notes, round_up(name_size, 4), &name, &ignored) &&
	       !cursor_slice(&notes, round_up(body_size, 4), &body, &ignored))
		if (type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name.at, "GNU", 4))
			return cursor_over(body.at, body_size, body.file_offset, false);
	return (struct cursor){ 0 };
}

static struct cursor file_range(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	struct cursor all = file->bytes, range;
	struct error ignored;

	if (cursor_skip(&all, offset, &ignored) || cursor_slice(&all, size, &range, &ignored))
		return (struct cursor){ 0 };
	return range;
}

/* Steps `*section` to the next one whose header can be read. Start with NULL. */
static bool next_section(const struct elf_file *file, Elf_Scn **section, GElf_Shdr *header)
{
	while ((*section = elf_nextscn(file->elf, *section)))
		if (gelf_getshdr(*section, header))
			return true;
	return false;
}

static const char *section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elf_getshdrstrndx(file->elf, &names)
				   ? NULL
				   : elf_strptr(file->elf, names, header->sh_name);

	return name ? name : "";
}

struct cursor elf_file_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; next_section(file, &section, &header);)
		if (header.sh_type != SHT_NOBITS && !strcmp(section_name(file, &header), name))
			return file_range(file, header.sh_offset, header.sh_size);
	return (struct cursor){ 0 };
}

static void read_segments(struct elf_file *file)
{
	size_t count;
	GElf_Phdr header;

	if (elf_getphdrnum(file->elf, &count))
		return;
	for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &header); i++) {
		if (header.p_type == PT_LOAD)
			vec_push(&file->segments,
				 (struct elf_segment){ header.p_vaddr, header.p_offset,
						       header.p_filesz, header.p_flags & PF_X });
		if (header.p_type == PT_NOTE && !file->build_id.left)
			file->build_id = elf_notes_build_id(
				file_range(file, header.p_offset, header.p_filesz));
	}
}

/* A debug file keeps the program headers of its original, so sections are believed first. */
static void read_note_sections(struct elf_file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     !file->build_id.left && next_section(file, &section, &header);)
		if (header.sh_type == SHT_NOTE)
			file->build_id = elf_notes_build_id(
				file_range(file, header.sh_offset, header.sh_size));
}

/*
 * The kernel's layout_sections() starts a module with its code, in the order of the file and
 * without .init. The loader sets the sizes of the stub sections, so what follows them is unknown.
 */
static void place_module_code(struct elf_file *file)
{
	const uint64_t code = SHF_ALLOC | SHF_EXECINSTR;
	uint64_t next = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; next_section(file, &section, &header);) {
		const char *name = section_name(file, &header);

		if (!strcmp(name, ".plt") || !strcmp(name, ".stubs") ||
		    !strcmp(name, ".text.ftrace_trampoline"))
			break;
		if ((header.sh_flags & code) != code || starts_with(name, ".init"))
			continue;
		next = round_up(next, header.sh_addralign);
		if (header.sh_type != SHT_NOBITS)
			vec_push(&file->segments, (struct elf_segment){ next, header.sh_offset,
									header.sh_size, true });
		vec_push(&file->placements,
			 (struct elf_placement){ elf_ndxscn(section), next, header.sh_size });
		next += header.sh_size;
	}
}

/* The files that an older `perf inject --jit` wrote have no program headers. */
static void take_sections_for_segments(struct elf_file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; next_section(file, &section, &header);)
		if (header.sh_type == SHT_PROGBITS && header.sh_flags & SHF_EXECINSTR)
			vec_push(&file->segments,
				 (struct elf_segment){ header.sh_addr, header.sh_offset,
						       header.sh_size, true });
}

/* libelf takes a file whose section headers were cut off for one that has none. */
static bool is_whole(const struct elf_file *file, const GElf_Ehdr *header)
{
	return header->e_shoff <= file->bytes.left &&
	       (uint64_t)header->e_shnum * header->e_shentsize <=
		       file->bytes.left - header->e_shoff;
}

/* Takes over `elf` and `owned`. */
static struct elf_file *adopt(const char *name, Elf *elf, char *owned, struct error *err)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));
	GElf_Ehdr header;

	file->path = xstrdup(name);
	file->elf = elf;
	file->owned = owned;
	file->bytes.at = (const uint8_t *)elf_rawfile(elf, &file->bytes.left);

	bool is_elf = file->bytes.at && elf_kind(elf) == ELF_K_ELF && gelf_getehdr(elf, &header);

	if (!is_elf || !is_whole(file, &header)) {
		error_format(err, 0, is_elf ? "the ELF file was cut short" : "not an ELF file");
		if (name[0])
			error_prepend(err, "%s", name);
		elf_file_free(file);
		return NULL;
	}
	file->type = header.e_type;
	file->machine = header.e_machine;
	file->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
	file->bytes.swap = file->swap;
	read_note_sections(file);
	read_segments(file);
	if (file->type == ET_REL)
		place_module_code(file);
	else if (!file->segments.count)
		take_sections_for_segments(file);
	return file;
}

bool elf_has_magic(const char *start, size_t size)
{
	return size >= SELFMAG && !memcmp(start, ELFMAG, SELFMAG);
}

/* A file of /proc has no size, and reading it could block or take something away. */
static size_t read_start(int fd, char start[UNPACK_MAGIC_SIZE])
{
	struct stat file;
	ssize_t got =
		fstat(fd, &file) || !file.st_size ? 0 : pread(fd, start, UNPACK_MAGIC_SIZE, 0);

	return got > 0 ? got : 0;
}

struct elf_file *elf_file_open(const char *path, struct error *err)
{
	char start[UNPACK_MAGIC_SIZE];
	struct loaded_file unpacked;
	int fd = input_open_regular(path, err);

	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);

	size_t got = read_start(fd, start);
	Elf *elf = elf_has_magic(start, got) ? elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL;

	elf_cntl(elf, ELF_C_FDDONE);
	close(fd);
	if (!unpack_recognises(start, got))
		return adopt(path, elf, NULL, err);
	if (load_file_if(path, UNPACKED_MAX_BYTES, elf_has_magic, &unpacked, err))
		return NULL;
	return adopt(path, elf_memory(unpacked.bytes, unpacked.size), unpacked.bytes, err);
}

struct elf_file *elf_file_from_memory(const void *bytes, size_t size, struct error *err)
{
	char *copy = xmemdup(bytes, size);

	elf_version(EV_CURRENT);
	return adopt("", elf_memory(copy, size), copy, err);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	vec_fini(&file->segments);
	vec_fini(&file->placements);
	free(file->owned);
	free(file->path);
	free(file);
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; next_section(file, &section, &header);) {
		const char *name = section_name(file, &header);

		if (header.sh_type != SHT_NOBITS &&
		    (!strcmp(name, ".debug_info") || !strcmp(name, ".zdebug_info")))
			return true;
	}
	return false;
}

static Elf_Scn *section_of_type(const struct elf_file *file, uint32_t type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; next_section(file, &section, header);)
		if (header->sh_type == type)
			return section;
	return NULL;
}

bool elf_file_has_symtab(const struct elf_file *file)
{
	GElf_Shdr header;

	return section_of_type(file, SHT_SYMTAB, &header);
}

/* nm's letter, as far as we need it; 0 for a symbol that has no place in memory. */
static char symbol_letter(const struct elf_file *file, const GElf_Sym *symbol)
{
	bool local = GELF_ST_BIND(symbol->st_info) != STB_GLOBAL;
	GElf_Shdr header;

	if (symbol->st_shndx == SHN_ABS)
		return local ? 'a' : 'A';
	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &header) ||
	    !(header.sh_flags & SHF_ALLOC))
		return 0;
	if ((header.sh_flags & SHF_EXECINSTR) && GELF_ST_TYPE(symbol->st_info) != STT_OBJECT)
		return local ? 't' : 'T';
	return local ? 'd' : 'D';
}

static bool is_wanted(const GElf_Sym *symbol, const char *name, enum elf_symbols which)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);

	if (!name || !name[0] || name[0] == '$' || starts_with(name, ".L"))
		return false;
	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT && type != STT_NOTYPE)
		return false;
	return symbol->st_size || which == ELF_ALL_SYMBOLS;
}

static int compare_sections(const void *key, const void *placement)
{
	return COMPARE(*(const size_t *)key, ((const struct elf_placement *)placement)->section);
}

static bool symbol_address(const struct elf_file *file, const GElf_Sym *symbol, uint64_t *address)
{
	size_t section = symbol->st_shndx;

	*address = symbol->st_value;
	if (file->machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		*address &= ~UINT64_C(1); /* the Thumb bit */
	if (file->type != ET_REL)
		return true;

	const struct elf_placement *placement =
		file->placements.count
			? bsearch(&section, file->placements.items, file->placements.count,
				  sizeof(*placement), compare_sections)
			: NULL;

	if (placement)
		*address += placement->address;
	return placement;
}

void elf_file_symbols(const struct elf_file *file, enum elf_symbols which, struct symtab *table)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *section = section_of_type(file, SHT_SYMTAB, &header);

	if (!section)
		section = section_of_type(file, SHT_DYNSYM, &header);

	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
		char letter = symbol_letter(file, &symbol);
		uint64_t address;

		if (letter && is_wanted(&symbol, name, which) &&
		    symbol_address(file, &symbol, &address))
			symtab_add(table, address, letter, name, strlen(name))->size =
				MIN(symbol.st_size, UINT32_MAX);
	}
	symtab_sort(table);
}

const struct elf_segment *elf_file_code_segment(const struct elf_file *file, uint64_t file_offset)
{
	vec_each(segment, &file->segments)
		if (segment->executable && file_offset - segment->file_offset < segment->file_size)
			return segment;
	return NULL;
}

struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
	vec_each(segment, &file->segments) {
		uint64_t into = address - segment->address;

		if (into < segment->file_size)
			return file_range(file, segment->file_offset + into,
					  segment->file_size - into);
	}
	return (struct cursor){ 0 };
}

bool elf_file_call_target(const struct elf_file *file, uint64_t return_address, uint64_t *target)
{
	enum {
		X86_CALL = 0xe8,
		ARM64_BL = 0x25, /* the top 6 bits */
	};
	size_t length = file->machine == EM_X86_64 ? 5 : 4;
	struct cursor code = elf_file_bytes_at(file, return_address - length);

	if (code.left < length)
		return false;

	/* Instructions are little-endian on both. */
	uint32_t word = load_u32(code.at + length - 4, HOST_IS_BIG_ENDIAN);

	if (file->machine == EM_X86_64) {
		*target = return_address + (int32_t)word;
		return code.at[0] == X86_CALL;
	}
	*target = return_address - length + (int32_t)(word << 6) / 16;
	return file->machine == EM_AARCH64 && word >> 26 == ARM64_BL;
}
