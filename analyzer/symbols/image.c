#include "analyzer/symbols/image.h"

struct image *image_new(struct elf_file *file)
{
	struct image *image = xcalloc(1, sizeof(*image));

	image->file = file;
	return image;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	cfi_free(image->cfi);
	debuginfo_free(image->debuginfo);
	symtab_fini(&image->symtab);
	elf_file_free(image->debug_file);
	elf_file_free(image->file);
	free(image);
}

const struct symbol *image_symbol(struct image *image, uint64_t address)
{
	if (!image->symbols_read) {
		bool apart = image->debug_file && elf_file_has_symtab(image->debug_file);

		elf_file_symbols(apart ? image->debug_file : image->file, ELF_SIZED_SYMBOLS,
				 &image->symtab);
		image->symbols_read = true;
	}

	const struct symbol *next, *symbol = symtab_below(&image->symtab, address, &next);

	return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

struct debuginfo *image_debuginfo(struct image *image)
{
	if (!image->dwarf_read)
		image->debuginfo =
			debuginfo_open(image->debug_file ? image->debug_file : image->file);
	image->dwarf_read = true;
	return image->debuginfo;
}

struct cfi *image_cfi(struct image *image)
{
	if (!image->cfi)
		image->cfi = cfi_open(image->file, image->debug_file);
	return image->cfi;
}
