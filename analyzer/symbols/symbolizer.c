#include "analyzer/symbols/symbolizer.h"

#include <unistd.h>

#include "analyzer/symbols/kernel_table.h"
#include "formats/base/interner.h"
#include "formats/symbols/kallsyms.h"

struct symbolizer {
	const struct maps *maps;
	const struct symbol_options *options;
	const char *capture_path;
	struct kernel_table kernel;
	bool loaded, has_kernel;
	struct interner strings;
	VEC(struct symbol_source) sources;
	struct notes warnings;
};

struct symbolizer *symbolizer_new(UNUSED const struct perf_meta *meta, const struct maps *maps,
				  const struct symbol_options *options, const char *capture_path)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	symbolizer->maps = maps;
	symbolizer->options = options;
	symbolizer->capture_path = capture_path;
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	kernel_table_fini(&symbolizer->kernel);
	interner_fini(&symbolizer->strings);
	vec_fini(&symbolizer->sources);
	notes_fini(&symbolizer->warnings);
	free(symbolizer);
}

static int try_kallsyms(struct symbolizer *s, const char *path, struct error *err)
{
	int failed = kallsyms_load(&s->kernel.symtab, path, err);

	if (!failed && kernel_table_fit(&s->kernel, s->maps, false, err))
		failed = error_context(err, "%s", path);
	if (failed)
		kernel_table_fini(&s->kernel);
	s->has_kernel = !failed;
	vec_push(&s->sources,
		 (struct symbol_source){ "kallsyms", path, !failed,
					 failed ? intern_string(&s->strings, err->message)
						: "it fits the capture's kernel map" });
	return failed;
}

int symbolizer_load_kernel(struct symbolizer *s, struct error *err)
{
	static const char *const names[] = { "kallsyms", "kallsyms.zst" };
	const char *slash = s->capture_path ? strrchr(s->capture_path, '/') : NULL;

	if (s->loaded)
		return 0;
	s->loaded = true;
	if (s->options->kallsyms)
		return try_kallsyms(s, s->options->kallsyms, err);
	for (size_t i = 0; i < ARRAY_SIZE(names) && !s->has_kernel; i++) {
		const char *path = intern_format(&s->strings, "%.*s%s",
						 slash ? (int)(slash + 1 - s->capture_path) : 0,
						 slash ? s->capture_path : "", names[i]);

		if (!access(path, F_OK) && try_kallsyms(s, path, err))
			notes_add(&s->warnings, "%s", err->message);
	}
	if (!s->has_kernel)
		notes_add(&s->warnings, "no kernel symbols: copy /proc/kallsyms, as root on the "
					"recording machine, beside the capture, or use --kallsyms");
	return 0;
}

bool symbolizer_has_kernel(const struct symbolizer *symbolizer)
{
	return symbolizer->has_kernel;
}

size_t symbolize_code(struct symbolizer *s, const struct place *place,
		      struct frame frames[FRAMES_AT_MAX])
{
	struct kernel_symbol symbol;

	frames[0] = (struct frame){ .address = place->address, .user = place->user };
	if (!place->user && s->has_kernel &&
	    kernel_table_code(&s->kernel, place->address - place->is_return, &symbol)) {
		frames[0].function = symbol.name;
		frames[0].module = symbol.module;
		frames[0].offset = symbol.offset + place->is_return;
		frames[0].size = symbol.size;
	}
	return 1;
}

bool symbolize_data(struct symbolizer *s, const struct place *place, struct data_symbol *found)
{
	struct kernel_symbol symbol;

	if (place->user || !s->has_kernel ||
	    !kernel_table_data(&s->kernel, place->address, &symbol))
		return false;
	*found = (struct data_symbol){ symbol.name, symbol.offset, NULL, symbol.module };
	return true;
}

size_t symbolizer_unwind(UNUSED struct symbolizer *symbolizer,
			 UNUSED const struct perf_record *record,
			 UNUSED const struct perf_sample *sample, UNUSED uint64_t *addresses,
			 UNUSED size_t most)
{
	return 0;
}

size_t symbolizer_sources(const struct symbolizer *symbolizer, const struct symbol_source **sources)
{
	*sources = symbolizer->sources.items;
	return symbolizer->sources.count;
}

const struct notes *symbolizer_warnings(const struct symbolizer *symbolizer)
{
	return &symbolizer->warnings;
}
