/* Reads BTF, the kernel's compact description of its own types, in either byte order. */
#ifndef FORMATS_SYMBOLS_BTF_H
#define FORMATS_SYMBOLS_BTF_H

#include "formats/base/error.h"
#include "formats/symbols/types.h"

struct btf;

/* Copies the bytes. */
struct btf *btf_parse(const void *bytes, size_t size, struct error *err);

/* Reads raw BTF, perhaps compressed, or an ELF file's .BTF. Messages start with the file's name. */
struct btf *btf_load(const char *path, struct error *err);
void btf_free(struct btf *btf);

/* In a kernel, this is the distance from __start_BTF to __stop_BTF. */
size_t btf_size(const struct btf *btf);

/* These give no type for a name that stands for different things. */
struct type btf_struct(struct btf *btf, const char *name);

/* Most kernels describe only their per-CPU variables. */
struct type btf_variable(struct btf *btf, const char *name);

#endif
