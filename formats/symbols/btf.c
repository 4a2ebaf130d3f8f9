#include "formats/symbols/btf.h"

#include "formats/base/hash.h"
#include "formats/base/load.h"
#include "formats/symbols/elf_file.h"

#define BTF_MAGIC 0xeb9f
#define BTF_MAX_BYTES ((size_t)2000 << 20)
#define HEADER_BYTES 24
#define HASHED_BYTES 32 /* of a name */

/* A type is three words, and then a tail that depends on its kind. A member is three words too. */
#define TYPE_BYTES 12
#define MEMBER_BYTES 12

enum btf_kind {
	KIND_INT = 1,
	KIND_POINTER,
	KIND_ARRAY,
	KIND_STRUCT,
	KIND_UNION,
	KIND_ENUM,
	KIND_FORWARD,
	KIND_TYPEDEF,
	KIND_VOLATILE,
	KIND_CONST,
	KIND_RESTRICT,
	KIND_FUNCTION,
	KIND_PROTOTYPE,
	KIND_VARIABLE,
	KIND_SECTION,
	KIND_FLOAT,
	KIND_DECLARATION_TAG,
	KIND_TYPE_TAG,
	KIND_ENUM64,
	KINDS
};

static const struct {
	uint8_t fixed, each;
} tails[KINDS] = {
	[KIND_INT] = { 4, 0 },	    [KIND_ARRAY] = { 12, 0 },	[KIND_STRUCT] = { 0, 12 },
	[KIND_UNION] = { 0, 12 },   [KIND_ENUM] = { 0, 8 },	[KIND_PROTOTYPE] = { 0, 8 },
	[KIND_VARIABLE] = { 4, 0 }, [KIND_SECTION] = { 0, 12 }, [KIND_DECLARATION_TAG] = { 4, 0 },
	[KIND_ENUM64] = { 0, 12 },
};

struct btf {
	uint8_t *bytes;
	size_t size;
	bool swap;
	struct cursor strings;
	VEC(uint8_t *) types;	     /* by id; 0 is void */
	VEC(struct hash_slot) named; /* the structs and variables, with their names' hashes */
	unsigned pointer_size;
};

static uint32_t word(const struct btf *btf, const uint8_t *record, size_t index)
{
	return load_u32(record + index * sizeof(uint32_t), btf->swap);
}

static unsigned kind_of(const struct btf *btf, const uint8_t *record)
{
	return word(btf, record, 1) >> 24 & 0x7f;
}

static size_t count_of(const struct btf *btf, const uint8_t *record)
{
	return word(btf, record, 1) & 0xffffff;
}

/* Types and members both start with a name. NULL when it is empty. */
static const char *name_of(const struct btf *btf, const uint8_t *record)
{
	uint32_t offset = word(btf, record, 0);

	return offset < btf->strings.left && btf->strings.at[offset]
		       ? (const char *)btf->strings.at + offset
		       : NULL;
}

static uint32_t hash_of(const char *name)
{
	return hash_bytes(name, strnlen(name, HASHED_BYTES));
}

static const struct type_reader btf_reader;

static struct type type_of_id(struct btf *btf, size_t id)
{
	return (struct type){ .reader = &btf_reader,
			      .source = btf,
			      .handle = id < btf->types.count ? btf->types.items[id] : NULL };
}

static struct type_info describe(struct type type)
{
	struct btf *btf = type.source;
	const uint8_t *record = type.handle;
	uint32_t size_or_id = word(btf, record, 2);
	struct type target = type_of_id(btf, size_or_id);

	switch (kind_of(btf, record)) {
	case KIND_POINTER:
		return (struct type_info){ TYPE_POINTER, NULL, btf->pointer_size, target };
	case KIND_ARRAY:
		return (struct type_info){ TYPE_ARRAY, NULL, word(btf, record, 5),
					   type_of_id(btf, word(btf, record, 3)) };
	case KIND_STRUCT:
	case KIND_UNION:
		return (struct type_info){ TYPE_STRUCT, name_of(btf, record), size_or_id, { 0 } };
	case KIND_TYPEDEF:
		return (struct type_info){ TYPE_ALIAS, name_of(btf, record), 0, target };
	case KIND_VOLATILE:
	case KIND_CONST:
	case KIND_RESTRICT:
	case KIND_TYPE_TAG:
	case KIND_VARIABLE:
		return (struct type_info){ TYPE_ALIAS, NULL, 0, target };
	case KIND_INT:
	case KIND_ENUM:
	case KIND_ENUM64:
	case KIND_FLOAT:
		return (struct type_info){ .kind = TYPE_OTHER, .size = size_or_id };
	default:
		return (struct type_info){ .kind = TYPE_OTHER };
	}
}

static bool next_member(struct type type, void **position, struct type_member *member)
{
	struct btf *btf = type.source;
	uint8_t *record = type.handle, *first = record + TYPE_BYTES;
	const uint8_t *end = first + count_of(btf, record) * MEMBER_BYTES;
	bool has_bit_fields = word(btf, record, 1) >> 31;

	for (uint8_t *at = *position ? *position : first; at < end; at += MEMBER_BYTES) {
		uint32_t bits = word(btf, at, 2);

		if (bits % 8 || (has_bit_fields && bits >> 24))
			continue;
		*member = (struct type_member){ name_of(btf, at), bits / 8,
						type_of_id(btf, word(btf, at, 1)) };
		*position = at + MEMBER_BYTES;
		return true;
	}
	return false;
}

static const struct type_reader btf_reader = { describe, next_member };

static int index_types(struct btf *btf, struct cursor types, struct error *err)
{
	vec_push(&btf->types, NULL);
	while (cursor_left(&types)) {
		uint8_t *record = btf->bytes + types.file_offset;

		if (cursor_skip(&types, TYPE_BYTES, err))
			return -1;

		unsigned kind = kind_of(btf, record);
		bool is_indexed = kind == KIND_STRUCT || kind == KIND_VARIABLE;
		const char *name = is_indexed || kind == KIND_INT ? name_of(btf, record) : NULL;

		if (kind >= KINDS)
			return cursor_fail(&types, err, "BTF kind %u is newer than this program",
					   kind);
		if (cursor_skip(&types,
				tails[kind].fixed + tails[kind].each * count_of(btf, record), err))
			return -1;
		if (name && is_indexed)
			vec_push(&btf->named,
				 (struct hash_slot){ hash_of(name), btf->types.count });
		else if (name && (!strcmp(name, "long int") || !strcmp(name, "long")))
			btf->pointer_size = word(btf, record, 2);
		vec_push(&btf->types, record);
	}
	return 0;
}

/* The header gives each section's offset, from the header's end, and then its size. */
static int find_section(const struct btf *btf, size_t index, struct cursor *section,
			struct error *err)
{
	struct cursor all = cursor_over(btf->bytes, btf->size, 0, btf->swap);

	if (cursor_skip(&all, (uint64_t)word(btf, btf->bytes, 1) + word(btf, btf->bytes, index),
			err))
		return -1;
	return cursor_slice(&all, word(btf, btf->bytes, index + 1), section, err);
}

static int read_sections(struct btf *btf, struct error *err)
{
	struct cursor types;

	btf->swap = btf->size >= HEADER_BYTES && load_u16(btf->bytes, false) != BTF_MAGIC;
	if (btf->size < HEADER_BYTES || load_u16(btf->bytes, btf->swap) != BTF_MAGIC)
		return error_set(err, "not BTF (a copy of /sys/kernel/btf/vmlinux is needed)");
	if (find_section(btf, 2, &types, err) || find_section(btf, 4, &btf->strings, err))
		return error_context(err, "the BTF was cut short");
	if (!btf->strings.left || btf->strings.at[btf->strings.left - 1])
		return cursor_fail(&btf->strings, err, "the BTF's names have no end");
	if (btf->strings.at[0])
		return error_set(err, "it is a module's BTF, not the kernel's");
	return index_types(btf, types, err);
}

/* Takes over the bytes. */
static struct btf *adopt(void *bytes, size_t size, struct error *err)
{
	struct btf *btf = xcalloc(1, sizeof(*btf));

	btf->bytes = bytes;
	btf->size = size;
	btf->pointer_size = sizeof(uint64_t);
	if (!read_sections(btf, err))
		return btf;
	btf_free(btf);
	return NULL;
}

struct btf *btf_parse(const void *bytes, size_t size, struct error *err)
{
	return adopt(xmemdup(bytes, size), size, err);
}

static struct btf *from_elf(const struct loaded_file *file, struct error *err)
{
	struct elf_file *elf = elf_file_from_memory(file->bytes, file->size, err);
	struct cursor section = elf ? elf_file_section(elf, ".BTF") : (struct cursor){ 0 };
	struct btf *btf = section.left ? btf_parse(section.at, section.left, err) : NULL;

	if (elf && !section.left)
		error_format(err, 0, "it has no .BTF section");
	elf_file_free(elf);
	free(file->bytes);
	return btf;
}

static bool has_magic(const char *start, size_t size)
{
	return elf_has_magic(start, size) ||
	       (size >= HEADER_BYTES &&
		(load_u16(start, false) == BTF_MAGIC || load_u16(start, true) == BTF_MAGIC));
}

struct btf *btf_load(const char *path, struct error *err)
{
	struct loaded_file file;

	if (load_file_if(path, BTF_MAX_BYTES, has_magic, &file, err))
		return NULL;

	bool is_elf = elf_has_magic(file.bytes, file.size);
	struct btf *btf = is_elf ? from_elf(&file, err) : adopt(file.bytes, file.size, err);

	if (!btf)
		error_prepend(err, "%s", path);
	return btf;
}

void btf_free(struct btf *btf)
{
	if (!btf)
		return;
	vec_fini(&btf->types);
	vec_fini(&btf->named);
	free(btf->bytes);
	free(btf);
}

size_t btf_size(const struct btf *btf)
{
	return btf->size;
}

/* A struct can be listed twice, when the two differ only in what their pointers lead to. */
static struct type find_named(struct btf *btf, enum btf_kind kind, const char *name)
{
	uint32_t hash = hash_of(name), found = 0;

	vec_each_const(named, &btf->named) {
		if (named->hash != hash)
			continue;

		const uint8_t *record = btf->types.items[named->id];

		if (kind_of(btf, record) != kind || strcmp(name_of(btf, record), name) != 0)
			continue;
		if (!found)
			found = named->id;
		else if (memcmp(record, btf->types.items[found], TYPE_BYTES) != 0)
			return type_of_id(btf, 0);
	}
	return type_of_id(btf, found);
}

struct type btf_struct(struct btf *btf, const char *name)
{
	return find_named(btf, KIND_STRUCT, name);
}

struct type btf_variable(struct btf *btf, const char *name)
{
	return find_named(btf, KIND_VARIABLE, name);
}
