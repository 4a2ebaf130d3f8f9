#include "formats/symbols/demangle.h"

#include "formats/base/affix.h"
#include "formats/symbols/demangler.h"

/* With its template arguments. A longer name stays mangled. */
#define NAME_MAX_BYTES 65536

bool symbol_is_mangled(const char *symbol)
{
	return symbol && (starts_with(symbol, "_Z") || starts_with(symbol, "_R"));
}

/* What follows the bracket that closes the one at `text`. The > of an arrow closes nothing. */
static const char *after_brackets(const char *text)
{
	char open = *text;
	const char *close = open == '<' ? ">" : open == '(' ? ")" : "]";
	size_t depth = 0;

	for (; *text; text++) {
		if (*text == open)
			depth++;
		else if (starts_with(text, "->"))
			text++;
		else if (*text == *close && !--depth)
			return text + 1;
	}
	return text;
}

/* The length of a piece of a C++ name whose brackets are no arguments, or 0. */
static size_t literal_length(const char *text)
{
	static const char *const pieces[] = {
		"(anonymous namespace)", "operator()", "operator<=>", "operator<<", "operator<",
	};

	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++)
		if (starts_with(text, pieces[i]))
			return strlen(pieces[i]);
	return 0;
}

static const char *after_qualifiers(const char *text)
{
	static const char *const words[] = { " const", " volatile", " &&", " &" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (starts_with(text, words[i]))
			text += strlen(words[i]);
	return text;
}

/* Returns the end of what it wrote, which is no longer than the text. */
static char *copy_plain(char *to, const char *text, const char *end)
{
	while (text < end) {
		size_t literal = MIN(literal_length(text), (size_t)(end - text));

		if (literal) {
			to = mempcpy(to, text, literal);
			text += literal;
		} else if (starts_with(text, "::<") || starts_with(text, " <")) {
			text = after_brackets(strchr(text, '<'));
		} else if (*text == '<' || starts_with(text, "[abi:")) {
			text = after_brackets(text);
		} else if (*text == '(') {
			text = after_qualifiers(after_brackets(text));
		} else {
			*to++ = *text++;
		}
	}
	return to;
}

/* Rust writes a method as <Type>::name or <Type as Trait>::name. Both become Type::name. */
static char *copy_self_type(char *to, const char *name, const char *end)
{
	const char *type = name + 1, *at = type;

	while (at < end - 1 && !starts_with(at, " as "))
		at = *at == '<' ? after_brackets(at) : at + 1;
	if (*type == '(')
		return mempcpy(to, "()", MIN(2, (size_t)(end - name)));
	return copy_plain(to, type, MIN(at, end));
}

const char *name_without_arguments(struct interner *strings, const char *name)
{
	const char *rest = *name == '<' ? after_brackets(name) : name;
	char *plain = xmalloc(strlen(name) + 1);
	char *end = rest > name ? copy_self_type(plain, name, rest) : plain;

	end = copy_plain(end, rest, rest + strlen(rest));

	const char *kept = end > plain ? intern_text(strings, plain, end - plain) : name;

	free(plain);
	return kept;
}

/* A JVM lists a method as "void shop.Ledger.post(int, long)". Returns the name's start, or NULL. */
static const char *java_method(const char *symbol)
{
	const char *name = symbol + strcspn(symbol, " (:");

	if (*name++ != ' ' || !ends_with(name, ")"))
		return NULL;

	size_t length = strcspn(name, " (:");

	return name[length] == '(' && memchr(name, '.', length) ? name : NULL;
}

const char *demangle(struct interner *strings, const char *symbol)
{
	if (!symbol_is_mangled(symbol)) {
		const char *method = symbol ? java_method(symbol) : NULL;

		return method ? intern_text(strings, method, strcspn(method, "(")) : symbol;
	}

	char *unversioned = xstrndup(symbol, strcspn(symbol, "@")), *full = xmalloc(NAME_MAX_BYTES);
	const char *name = demangler_run(unversioned, full, NAME_MAX_BYTES)
				   ? name_without_arguments(strings, full)
				   : full;

	if (name == full)
		name = symbol;
	free(full);
	free(unversioned);
	return name;
}
