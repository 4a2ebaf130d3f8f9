/* A made-up kernel: addresses for the names that a story uses, and the kallsyms that lists them. */
#include "tests/support/writer/story.h"

#include <inttypes.h>

#define FUNCTION_SIZE 0x100
#define USUAL_OFFSET 0x10

static struct symbol *symbol_named(struct scenario *s, const char *name)
{
	const char *key = intern_string(&s->story->strings, name);

	return table_get(&s->story->symbols, &key);
}

uint64_t kernel_function(struct scenario *s, const char *name)
{
	struct symbol *symbol = symbol_named(s, name);

	/* The first slot is left to _text, so that no function is its alias. */
	if (!symbol->address) {
		s->story->text_size += FUNCTION_SIZE;
		symbol->address = KERNEL_TEXT + s->story->text_size;
		symbol->type = 'T';
	}
	if (KERNEL_TEXT + s->story->text_size + FUNCTION_SIZE >= KERNEL_DATA)
		give_up("scenario: too many functions");
	return symbol->address;
}

uint64_t kernel_object(struct scenario *s, const char *name, size_t size)
{
	struct symbol *symbol = symbol_named(s, name);

	if (!symbol->address) {
		symbol->address = KERNEL_DATA + FUNCTION_SIZE + s->story->data_size;
		symbol->type = 'D';
		s->story->data_size += (MAX(size, 1) + 7) / 8 * 8;
	}
	return symbol->address;
}

void name_address(struct scenario *s, const char *name, uint64_t address)
{
	symbol_named(s, name)->address = address;
}

static uint64_t frame_address(struct scenario *s, char *frame, bool user)
{
	char *plus = strchr(frame, '+');

	if (!strncmp(frame, "0x", 2))
		return strtoull(frame, NULL, 16);
	if (plus)
		*plus = '\0';
	if (user && !symbol_named(s, frame)->address)
		give_up("scenario: the user function %s needs name_address", frame);
	return kernel_function(s, frame) + (plus ? strtoull(plus + 1, NULL, 0) : USUAL_OFFSET);
}

struct stack parse_stack(struct scenario *s, const char *frames)
{
	char *text = xstrdup(frames), *rest;
	VEC(uint64_t) addresses = { 0 };
	struct stack stack = { 0 };
	bool user = false;

	vec_reserve(&addresses, 1);
	for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		if (!strcmp(word, "|")) {
			user = true;
			continue;
		}
		vec_push(&addresses, frame_address(s, word, user));
		++*(user ? &stack.user_depth : &stack.kernel_depth);
	}
	stack.frames =
		pool_copy(&s->story->pool, addresses.items, addresses.count * sizeof(uint64_t));
	vec_fini(&addresses);
	free(text);
	return stack;
}

static uint64_t text_end(const struct scenario *s)
{
	return KERNEL_TEXT + s->story->text_size + FUNCTION_SIZE;
}

void emit_kernel_map(struct scenario *s)
{
	emit_mmap(s, 0,
		  (struct scenario_map){ .start = KERNEL_TEXT,
					 .length = text_end(s) - KERNEL_TEXT,
					 .page_offset = KERNEL_TEXT,
					 .path = "[kernel.kallsyms]_text",
					 .build_id = s->kernel_build_id,
					 .kernel = true });
}

static void list_symbol(const struct scenario *s, uint64_t address, char type, const char *name,
			struct bytes *out)
{
	bytes_printf(out, "%0*" PRIx64 " %c %s\n", s->layout.narrow ? 8 : 16,
		     scenario_address(s, address + s->kallsyms_slide), type, name);
}

static void list_symbols(const struct scenario *s, char type, struct bytes *out)
{
	vec_each(symbol, &s->story->symbols)
		if (symbol->type == type)
			list_symbol(s, symbol->address, type, symbol->key, out);
}

struct bytes scenario_kallsyms(struct scenario *s)
{
	uint64_t data_end = KERNEL_DATA + FUNCTION_SIZE + s->story->data_size;
	struct bytes out = { 0 };

	list_symbol(s, KERNEL_TEXT, 'T', "_stext", &out);
	list_symbol(s, KERNEL_TEXT, 'T', "_text", &out);
	list_symbols(s, 'T', &out);
	list_symbol(s, text_end(s), 'T', "_etext", &out);
	list_symbol(s, KERNEL_DATA, 'D', "_sdata", &out);
	list_symbols(s, 'D', &out);
	list_symbol(s, data_end, 'D', "_edata", &out);
	list_symbol(s, data_end + FUNCTION_SIZE, 'B', "_end", &out);
	if (s->more_kallsyms)
		bytes_printf(&out, "%s", s->more_kallsyms);
	return out;
}
