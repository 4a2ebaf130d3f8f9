/* Budgets as users write them. */
#include "analyzer/query/budget.h"
#include "formats/base/lines.h"
#include "formats/base/load.h"
#include "formats/base/numbers.h"

#define FILE_SIZE_MAX MIB
#define BUDGETS_MAX 1000

const char *budget_figure_name(enum budget_figure figure)
{
	static const char *const names[BUDGET_FIGURES] = { "max", "p99", "total", "spin_share",
							   "blocked_share" };

	return names[figure];
}

static char *trimmed(char *text)
{
	size_t length = strlen(text += strspn(text, " \t"));

	while (length && strchr(" \t", text[length - 1]))
		text[--length] = '\0';
	return text;
}

static const char *keep(struct pool *pool, char *text)
{
	const char *kept = pool_copy(pool, text, strlen(text));

	free(text);
	return kept;
}

static int parse_share(struct budget *budget, char *amount, struct error *err)
{
	char *sign = strchr(amount, '%');
	bool good = sign && !sign[1];

	if (good) {
		*sign = '\0';
		good = parse_seconds(amount, &budget->limit);
		*sign = '%';
		budget->limit /= 100;
	}
	if (good && (double)budget->limit <= WHOLE_SHARE)
		return 0;
	return error_set(err, "'%s' is not a percentage up to 100, such as 2.5%%", amount);
}

/* A bare number is refused: whoever writes max=10 is unlikely to mean nanoseconds. */
static int parse_time(struct budget *budget, const char *amount, struct error *err)
{
	if (parse_duration(amount, &budget->limit) && (!budget->limit || strchr(amount, 's')))
		return 0;
	return error_set(err, "'%s' is not a time with a unit, such as 10ms", amount);
}

static int parse_limit(struct budget *budget, char *limit, struct pool *pool, struct error *err)
{
	const char *figure = trimmed(strsep(&limit, "="));

	if (!limit)
		return error_set(err, "'%s' is not a limit such as max=10ms", figure);
	while (strcmp(figure, budget_figure_name(budget->figure)) != 0)
		if (++budget->figure == BUDGET_FIGURES)
			return error_set(
				err,
				"'%s' is not one of max, p99, total, spin_share, blocked_share",
				figure);
	limit = trimmed(limit);
	budget->text = keep(pool, xasprintf("%s%s%s=%s", budget->lock ? budget->lock : "",
					    budget->lock ? ":" : "", figure, limit));
	return budget_is_share(budget->figure) ? parse_share(budget, limit, err)
					       : parse_time(budget, limit, err);
}

/* A class may have colons and commas of its own, so it reaches to the last colon. */
int budgets_parse(struct budgets *budgets, const char *text, struct pool *pool, struct error *err)
{
	char *limits = pool_copy(pool, text, strlen(text)), *colon = strrchr(limits, ':');
	const char *lock = NULL;

	if (colon) {
		*colon = '\0';
		lock = trimmed(limits);
		limits = colon + 1;
		if (!*lock)
			return error_set(err, "'%s' has no lock before its colon", text);
	}
	if (!budgets->items)
		budgets->items = pool_alloc(pool, BUDGETS_MAX * sizeof(*budgets->items));
	for (char *limit; (limit = strsep(&limits, ","));) {
		struct budget budget = { .lock = lock };

		if (budgets->count == BUDGETS_MAX)
			return error_set(err, "there are more than %d budgets", BUDGETS_MAX);
		if (parse_limit(&budget, limit, pool, err))
			return -1;
		budgets->items[budgets->count++] = budget;
	}
	return 0;
}

int budgets_load(struct budgets *budgets, const char *path, struct pool *pool, struct error *err)
{
	size_t before = budgets->count, length;
	struct loaded_file file;
	struct lines lines;
	int status = 0;

	if (load_text(path, FILE_SIZE_MAX, &file, err))
		return -1;
	lines_init(&lines, file.bytes, file.size);
	for (const char *line; !status && (line = lines_next(&lines, &length));) {
		if (strlen(line) != length)
			status = error_set(err, "%s:%zu: is not text", path, lines.number);
		else if (*line != '#' && budgets_parse(budgets, line, pool, err))
			status = error_context(err, "%s:%zu", path, lines.number);
	}
	free(file.bytes);
	if (!status && budgets->count == before)
		return error_set(err, "%s: has no budgets, so nothing would be checked", path);
	return status;
}
