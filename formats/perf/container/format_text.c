#include "formats/perf/container/format_text.h"

#include <stdio.h>
#include <string.h>

#include "formats/base/alloc.h"

#define MOST_TOKENS 16

static const char word_characters[] =
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

struct declaration {
	struct token {
		const char *at;
		int length;
	} tokens[MOST_TOKENS]; /* words and stars; the last is the field's name */
	size_t count;
	bool is_array;
};

struct field_line {
	const char *declaration; /* up to a semicolon */
	unsigned long offset, size, is_signed;
};

static bool skip_text(const char **at, const char *text)
{
	size_t length = strlen(text);

	*at += strspn(*at, " \t");
	if (strncmp(*at, text, length) != 0)
		return false;
	*at += length;
	return true;
}

static bool read_number(const char **at, const char *label, unsigned long *value)
{
	char *end;

	if (!skip_text(at, label) || !strspn(*at, "0123456789"))
		return false;
	*value = strtoul(*at, &end, 10);
	*at = end;
	return skip_text(at, ";");
}

/* Old kernels do not say whether a field is signed. */
static bool read_field_line(const char **at, struct field_line *line)
{
	*line = (struct field_line){ .declaration = *at };
	*at += strcspn(*at, ";\n");
	return skip_text(at, ";") && read_number(at, "offset:", &line->offset) &&
	       read_number(at, "size:", &line->size) &&
	       (**at == '\n' || read_number(at, "signed:", &line->is_signed));
}

/* Steps over array bounds or an attribute's arguments, or up to the semicolon if they never close.
 */
static const char *past_brackets(const char *at)
{
	int depth = 0;

	do {
		depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
		at++;
	} while (depth && *at != ';');
	return at;
}

static bool split_declaration(const char *at, struct declaration *declaration)
{
	*declaration = (struct declaration){ 0 };
	while (!skip_text(&at, ";")) {
		int length = *at == '*' ? 1 : (int)strspn(at, word_characters);

		declaration->is_array |= *at == '[';
		if (*at == '[' || skip_text(&at, "__attribute__")) {
			if (*at != '[' && *at != '(')
				return false;
			at = past_brackets(at);
			continue;
		}
		if (!length || declaration->count == MOST_TOKENS)
			return false;
		declaration->tokens[declaration->count++] = (struct token){ at, length };
		at += length;
	}
	return declaration->count >= 2 && *declaration->tokens[0].at != '*' &&
	       *declaration->tokens[declaration->count - 1].at != '*';
}

static void write_field(FILE *out, const struct field_line *line)
{
	struct declaration declaration;

	if (!split_declaration(line->declaration, &declaration) || line->offset > UINT16_MAX ||
	    line->size > UINT16_MAX)
		return;
	fputs("\tfield:", out);
	for (size_t i = 0; i < declaration.count; i++)
		fprintf(out, "%s%.*s", i ? " " : "", declaration.tokens[i].length,
			declaration.tokens[i].at);
	fprintf(out, "%s;\toffset:%lu;\tsize:%lu;\tsigned:%d;\n", declaration.is_array ? "[]" : "",
		line->offset, line->size, !!line->is_signed);
}

static bool write_fields(FILE *out, const char *at)
{
	struct field_line line;

	while (*(at += strspn(at, "\n"))) {
		if (!skip_text(&at, "field:") || !read_field_line(&at, &line))
			return false;
		write_field(out, &line);
	}
	return true;
}

char *format_text_plain(const char *text)
{
	static const char label[] = "\nformat:\n";
	const char *fields = strstr(text, label);
	char *plain = NULL;
	size_t size;
	FILE *out = open_memstream(&plain, &size);

	if (!out)
		out_of_memory();
	fputs("name: event\nID: 1\nformat:\n", out);

	bool sound = fields && write_fields(out, fields + strlen(label));

	/* All fields are in the common ones' place, and an empty list of the others follows. */
	fputs("\n\nprint fmt: \"\"\n", out);
	if (fclose(out))
		out_of_memory();
	if (sound)
		return plain;
	free(plain);
	return NULL;
}
