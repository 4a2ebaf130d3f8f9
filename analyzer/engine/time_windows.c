#include "analyzer/engine/time_windows.h"

#include "formats/base/numbers.h"

static bool parse_absolute(char *text, struct time_window *window)
{
	char *start = strsep(&text, ",");

	*window = (struct time_window){ .stop_ns = UINT64_MAX };
	return (!*start || parse_seconds(start, &window->start_ns)) &&
	       (!text || !*text || parse_seconds(text, &window->stop_ns)) &&
	       window->start_ns <= window->stop_ns;
}

static bool take_percent(char **text, double *share)
{
	char *number = strsep(text, "%");
	uint64_t billionths;

	if (!*text || !parse_seconds(number, &billionths))
		return false;
	*share = (double)billionths / 1e11;
	return true;
}

static bool parse_relative(char *text, struct time_window *window)
{
	double first;
	uint64_t slice = 1;

	if (!take_percent(&text, &first))
		return false;
	if (*text == '-') {
		text++;
		window->start_share = first;
		if (!take_percent(&text, &window->stop_share) || *text)
			return false;
	} else if (!*text || (*text == '/' && parse_unsigned(text + 1, 10, &slice) && slice)) {
		window->start_share = first * (double)(slice - 1);
		window->stop_share = first * (double)slice;
	}
	return window->start_share < window->stop_share && window->stop_share < 1 + 1e-9;
}

int option_time_windows(void *field, const struct option_use *use, struct error *err)
{
	struct time_windows *windows = field;
	size_t length = strlen(use->text);
	char *rest = pool_copy(use->pool, use->text, length), *word;
	bool good = true;

	*windows = (struct time_windows){
		pool_alloc(use->pool, (length + 1) * sizeof(*windows->items)), 0, strchr(rest, '%')
	};
	while (good && (word = strsep(&rest, windows->relative ? ", " : " ")))
		if (*word)
			good = (windows->relative ? parse_relative : parse_absolute)(
				word, &windows->items[windows->count++]);
	if (!good || !windows->count)
		return error_set(
			err,
			"'%s' is not a window such as 25.41,25.5 (seconds, the earlier first), "
			"10%%/2 or 0%%-10%%",
			use->text);
	return 0;
}

static uint64_t time_at(const struct perf_tally *tally, double share)
{
	uint64_t length = elapsed(tally->first_ns, tally->last_ns);

	return tally->first_ns + (share > 1 - 1e-9 ? length : (uint64_t)(share * (double)length));
}

int time_windows_resolve(const struct time_windows *windows, struct perf_reader *reader,
			 struct error *err)
{
	struct perf_batch batch;
	int more;

	if (!windows->relative)
		return 0;
	while ((more = perf_reader_next(reader, &batch, err)) > 0)
		continue;
	if (more < 0)
		return -1;
	for (size_t i = 0; i < windows->count; i++) {
		struct time_window *window = &windows->items[i];

		window->start_ns = time_at(perf_reader_tally(reader), window->start_share);
		window->stop_ns = time_at(perf_reader_tally(reader), window->stop_share);
	}
	return perf_reader_rewind(reader, err);
}

bool time_windows_overlap(const struct time_windows *windows, uint64_t begin_ns, uint64_t end_ns)
{
	for (size_t i = 0; i < windows->count; i++)
		if (begin_ns <= windows->items[i].stop_ns && end_ns >= windows->items[i].start_ns)
			return true;
	return !windows->count;
}

uint64_t time_windows_inside_ns(const struct time_windows *windows, uint64_t start_ns,
				uint64_t end_ns)
{
	uint64_t total = 0;

	if (!windows->count)
		return elapsed(start_ns, end_ns);
	while (start_ns < end_ns) {
		const struct time_window *next = NULL;

		for (size_t i = 0; i < windows->count; i++)
			if (windows->items[i].stop_ns > start_ns &&
			    (!next || windows->items[i].start_ns < next->start_ns))
				next = &windows->items[i];
		if (!next)
			break;
		total += elapsed(MAX(start_ns, next->start_ns), MIN(end_ns, next->stop_ns));
		start_ns = next->stop_ns;
	}
	return total;
}
