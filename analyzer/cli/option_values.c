/* The setters that options.h offers. */
#include "analyzer/cli/options.h"

#include <string.h>

#include "formats/base/numbers.h"
#include "formats/output/out.h"

int choice_find(const char *const *choices, const char *text, struct error *err)
{
	for (int i = 0; choices[i]; i++)
		if (!strcmp(choices[i], text))
			return i;

	struct out *out = out_open_memory();

	for (int i = 0; choices[i]; i++)
		out_printf(out, "%s%s", i ? ", " : "", choices[i]);

	char *list = out_take(out, NULL);

	error_set(err, "'%s' is not one of %s", text, list);
	free(list);
	return -1;
}

int option_flag(void *field, UNUSED const struct option_use *use, UNUSED struct error *err)
{
	*(bool *)field = true;
	return 0;
}

int option_string(void *field, const struct option_use *use, struct error *err)
{
	if (!*use->text)
		return error_set(err, "the value is empty");
	*(const char **)field = use->text;
	return 0;
}

int option_strings(void *field, const struct option_use *use, struct error *err)
{
	if (!*use->text)
		return error_set(err, "the value is empty");
	string_list_add(field, use->text, use->pool);
	return 0;
}

int option_list(void *field, const struct option_use *use, struct error *err)
{
	return string_list_split(field, use->text, use->pool, err);
}

int option_number(void *field, const struct option_use *use, struct error *err)
{
	if (!parse_unsigned(use->text, 10, field))
		return error_set(err, "'%s' is not a whole number", use->text);
	return 0;
}

int option_count(void *field, const struct option_use *use, struct error *err)
{
	if (!parse_unsigned(use->text, 10, field) || !*(uint64_t *)field)
		return error_set(err, "'%s' is not a whole number from 1 up", use->text);
	return 0;
}

int option_duration(void *field, const struct option_use *use, struct error *err)
{
	if (!parse_duration(use->text, field))
		return error_set(err, "'%s' is not a time such as 800ns, 50us, 1.5ms or 2s",
				 use->text);
	return 0;
}

int option_choice(void *field, const struct option_use *use, struct error *err)
{
	int index = choice_find(use->option->choices, use->text, err);

	if (index < 0)
		return -1;
	*(unsigned *)field = index;
	return 0;
}
