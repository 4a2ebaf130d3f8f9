#include "formats/base/notes.h"

void notes_fini(struct notes *notes)
{
	vec_each(line, &notes->lines)
		free(*line);
	vec_fini(&notes->lines);
}

static bool has_line(const struct notes *notes, const char *text)
{
	vec_each(line, &notes->lines)
		if (!strcmp(*line, text))
			return true;
	return false;
}

void notes_add(struct notes *notes, const char *format, ...)
{
	va_list args;

	if (notes->lines.count > NOTES_MAX)
		return;
	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	if (!has_line(notes, text)) {
		bool full = notes->lines.count == NOTES_MAX;

		vec_push(&notes->lines, xstrdup(full ? "further warnings are left out" : text));
	}
	free(text);
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
	vec_each(line, &more->lines)
		notes_add(notes, "%s", *line);
}
