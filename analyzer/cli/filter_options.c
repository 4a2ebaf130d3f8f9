/* The command-line options that fill in a struct filter. */
#include "analyzer/cli/commands/common.h"

#include "formats/base/affix.h"
#include "formats/base/numbers.h"

#define TASK(field) offsetof(struct task_filter, field)
#define LOCK(field) offsetof(struct filter, field)

const struct cli_option task_filter_option_table[] = {
	{ 'p', "pid", "PIDS", "only these processes", option_id_ranges, TASK(pids),
	  .repeats = true },
	{ 0, "tid", "TIDS", "only these threads", option_id_ranges, TASK(tids), .repeats = true },
	{ 0, "comm", "NAMES", "only threads with one of these names at the time", option_list,
	  .offset = TASK(comms) },
	{ 'C', "cpu", "CPUS", "only these CPUs, such as 0,4-7", option_id_ranges, TASK(cpus),
	  .repeats = true },
	{ 0, "time", "WINDOW", "only this period: START,STOP in seconds, or a part such as 0%-10%",
	  option_time_windows, .offset = TASK(time) },
	{ 0 },
};

const struct cli_option lock_filter_option_table[] = {
	{ 'Y', "type-filter", "TYPES", "only these lock types, such as rwsem:W,futex:mutex",
	  option_lock_types, 0, .repeats = true },
	{ 'L', "lock-filter", "LOCKS", "only these locks, by address, name or class", option_list,
	  .offset = LOCK(locks) },
	{ 'S', "callstack-filter", "NAMES",
	  "only stacks with one of these strings in a function's name", option_list,
	  .offset = LOCK(functions) },
	{ 'G', "cgroup-filter", "PATHS", "only these cgroups and those below them", option_list,
	  .offset = LOCK(cgroups) },
	{ 0, "min-wait", "TIME", "only waits at least this long, such as 50us", option_duration,
	  .offset = LOCK(min_wait_ns) },
	{ 0 },
};

static int parse_id_range(const char *text, struct id_range *range, struct pool *pool,
			  struct error *err)
{
	size_t length = strcspn(text, "-");
	const char *last_text = text[length] ? text + length + 1 : text;
	uint64_t first, last;

	if (!parse_unsigned(pool_copy(pool, text, length), 10, &first) ||
	    !parse_unsigned(last_text, 10, &last) || first > last || last > INT32_MAX)
		return error_set(err, "'%s' is not a number or a range such as 4-7", text);
	*range = (struct id_range){ first, last };
	return 0;
}

int option_id_ranges(void *field, const struct option_use *use, struct error *err)
{
	struct id_ranges *ranges = field, old = *ranges;
	struct string_list words = { 0 };

	if (string_list_split(&words, use->text, use->pool, err))
		return -1;
	ranges->items = pool_alloc(use->pool, (old.count + words.count) * sizeof(*old.items));
	if (old.count)
		memcpy(ranges->items, old.items, old.count * sizeof(*old.items));
	for (size_t i = 0; i < words.count; i++)
		if (parse_id_range(words.items[i], &ranges->items[ranges->count++], use->pool, err))
			return -1;
	return 0;
}

static uint64_t bits_of(enum lock_type type, uint64_t modes)
{
	return modes << type * MODE_COUNT;
}

/* 0 if there is no such type. The names after ours are perf's. */
static uint64_t types_named(const char *name, uint64_t modes)
{
	for (enum lock_type type = LOCK_SPINLOCK; type < LOCK_TYPE_COUNT; type++)
		if (!strcmp(name, lock_type_name(type)))
			return bits_of(type, modes);
	if (!strcmp(name, "rtmutex"))
		return bits_of(LOCK_RT_MUTEX, modes);
	if (!strcmp(name, "pcpu-sem"))
		return bits_of(LOCK_PERCPU_RWSEM, modes);
	if (!strcmp(name, "mutex-spin") || !strcmp(name, "mutex:spin"))
		return bits_of(LOCK_MUTEX, modes) << FLAGGED_TYPES_SHIFT;
	if (!strcmp(name, "rwlock-rt"))
		return (bits_of(LOCK_RWLOCK, modes) | bits_of(LOCK_RWSEM, modes) |
			bits_of(LOCK_UNKNOWN, modes))
		       << FLAGGED_TYPES_SHIFT;
	return 0;
}

/* Cuts a mode off the end of a word. Without one, all are meant. */
static uint64_t take_modes(char *word)
{
	char *suffix = strchrnul(word, ':');
	bool read = !strcmp(suffix, ":R") || !strcmp(suffix, ":read");

	if (!read && strcmp(suffix, ":W") != 0 && strcmp(suffix, ":write") != 0)
		return (1U << MODE_COUNT) - 1;
	*suffix = '\0';
	return 1U << (read ? MODE_READ : MODE_WRITE);
}

/* Cuts the role off futex:ROLE. */
static int take_role(char *word, uint32_t *roles, struct error *err)
{
	if (!strcmp(word, "futex"))
		*roles |= ANY_ROLE;
	if (!starts_with(word, "futex:"))
		return 0;

	char *name = word + strlen("futex:");
	enum futex_role role = futex_role_named(name);

	if (role == ROLE_UNKNOWN && strcmp(name, "unknown") != 0)
		return error_set(err, "'%s' is no role; use " FUTEX_ROLE_WORDS " or unknown", name);
	*roles |= 1U << role;
	name[-1] = '\0';
	return 0;
}

/* Its field is the whole struct filter. */
int option_lock_types(void *field, const struct option_use *use, struct error *err)
{
	struct filter *filter = field;
	struct string_list words = { 0 };

	if (string_list_split(&words, use->text, use->pool, err))
		return -1;
	for (size_t i = 0; i < words.count; i++) {
		char *name = pool_copy(use->pool, words.items[i], strlen(words.items[i]));
		uint64_t modes = take_modes(name);

		if (take_role(name, &filter->roles, err))
			return -1;

		uint64_t types = types_named(name, modes);

		if (!types)
			return error_set(
				err,
				"'%s' is not one of spinlock, rwlock, rwsem, mutex, rt-mutex, "
				"percpu-rwsem, semaphore, futex, with :R or :W if wanted",
				words.items[i]);
		filter->types |= types;
	}
	return 0;
}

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
