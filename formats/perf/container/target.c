#include "formats/perf/container/target.h"

/* The options of `perf record` whose value may be the next word. */
#define SHORT_WITH_VALUE "eptrCcoFmGDujk"

static const struct {
	const char *name;
	char letter; /* 0 where it says nothing of the target */
	bool has_value;
} long_options[] = {
	{ "all-cpus", 'a', false },
	{ "cpu", 'C', true },
	{ "delay", 'D', true },
	{ "pid", 'p', true },
	{ "tid", 't', true },
	{ "uid", 'a', true },
	{ "control", '!', true },
	{ "affinity", 0, true },
	{ "branch-filter", 0, true },
	{ "call-graph", 0, true },
	{ "cgroup", 0, true },
	{ "clockid", 0, true },
	{ "count", 0, true },
	{ "event", 0, true },
	{ "filter", 0, true },
	{ "freq", 0, true },
	{ "max-size", 0, true },
	{ "mmap-flush", 0, true },
	{ "mmap-pages", 0, true },
	{ "num-thread-synthesize", 0, true },
	{ "off-cpu-thresh", 0, true },
	{ "output", 0, true },
	{ "proc-map-timeout", 0, true },
	{ "realtime", 0, true },
	{ "switch-max-files", 0, true },
	{ "switch-output-event", 0, true },
	{ "synth", 0, true },
	{ "vmlinux", 0, true },
};

static void add_cpu(struct perf_target *target, size_t cpu)
{
	bool *is_listed = vec_get(&target->cpus, cpu);

	target->cpu_count += !*is_listed;
	*is_listed = true;
}

/* Reads "N" or "N-M", and the comma after it. */
static bool next_range(const char **text, uint64_t *first, uint64_t *last)
{
	char *end;

	if (**text < '0' || **text > '9')
		return false;
	*first = *last = strtoull(*text, &end, 10);
	if (*end == '-')
		*last = strtoull(end + 1, &end, 10);
	*text = end + (*end == ',');
	return true;
}

static void take_delay(struct perf_target *target, const char *text)
{
	uint64_t first_ms, last_ms, off_ms = 0;

	while (next_range(&text, &first_ms, &last_ms) && first_ms <= UINT32_MAX) {
		uint64_t pause_ns = elapsed(off_ms, first_ms) * NS_PER_MS;

		if (off_ms) {
			target->pauses_ns = add_saturating(target->pauses_ns, pause_ns);
			target->shortest_pause_ns =
				earliest_time(target->shortest_pause_ns, pause_ns);
		} else {
			target->delay_ns = pause_ns;
		}
		off_ms = last_ms;
	}
}

static void take_option(struct perf_target *target, char letter, const char *value)
{
	uint64_t first, last;

	if (letter == 'a' || (letter == 'C' && target->scope == SCOPE_UNKNOWN))
		target->scope = SCOPE_SYSTEM;
	else if (letter == 'p' || letter == 't')
		target->scope = SCOPE_TASKS;
	else if (letter == 'D')
		take_delay(target, value);
	target->is_controlled |= letter == '!';
	while (letter == 'C' && next_range(&value, &first, &last) && first >= target->cpus.count)
		for (uint64_t cpu = first; cpu <= MIN(last, PERF_MAX_CPUS - 1); cpu++)
			add_cpu(target, cpu);
}

/* These two return whether the option took the next word. */
static bool take_long_option(struct perf_target *target, const char *word, const char *next)
{
	size_t length = strcspn(word, "=");

	for (size_t i = 0; i < ARRAY_SIZE(long_options); i++) {
		if (strncmp(word, long_options[i].name, length) != 0 ||
		    long_options[i].name[length])
			continue;
		take_option(target, long_options[i].letter,
			    word[length] ? word + length + 1 : next);
		return long_options[i].has_value && !word[length];
	}
	return false;
}

static bool take_short_options(struct perf_target *target, const char *word, const char *next)
{
	/* The values of -I, -S and -z are optional, and so are in the same word. */
	for (; *word && !strchr("ISz", *word); word++) {
		take_option(target, *word, word[1] ? word + 1 : next);
		if (strchr(SHORT_WITH_VALUE, *word))
			return !word[1];
	}
	return false;
}

static void read_command_line(struct perf_meta *meta)
{
	struct perf_target *target = &meta->target;
	const char *const *words = meta->command_line.items;
	size_t count = meta->command_line.count, at = 0;

	while (at < count && strcmp(words[at++], "record") != 0)
		continue;
	for (; at < count && words[at][0] == '-' && strcmp(words[at], "--") != 0; at++) {
		const char *word = words[at], *next = at + 1 < count ? words[at + 1] : "";

		at += word[1] == '-' ? take_long_option(target, word + 2, next)
				     : take_short_options(target, word + 1, next);
	}
	at += at < count && !strcmp(words[at], "--");
	if (at >= count)
		return;
	target->workload = at;
	if (target->scope == SCOPE_UNKNOWN)
		target->scope = SCOPE_TASKS;
}

/* perf's dummy event may be on every CPU, for the records that name tasks and mappings. */
static bool is_dummy(const struct perf_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}

/* What the index says goes before the command line. Returns one more than its highest CPU. */
static size_t read_id_index(struct capture *capture)
{
	struct perf_target *target = &capture->meta.target;
	size_t cpus = 0;
	bool first = true;

	vec_each(id, &capture->events.ids) {
		target->first_id = target->first_id ? MIN(target->first_id, id->key) : id->key;
		cpus = MAX(cpus, (size_t)(id->owner.cpu + 1));
		if (!id->is_indexed || is_dummy(&capture->meta.events.items[id->owner.event]->attr))
			continue;
		if (first) {
			vec_fini(&target->cpus);
			target->cpu_count = 0;
			first = false;
		}
		target->scope = id->follows_task ? SCOPE_TASKS : SCOPE_SYSTEM;
		if (id->owner.cpu >= 0)
			add_cpu(target, id->owner.cpu);
		else
			target->has_thread_rings |= id->follows_task;
	}
	return cpus;
}

void target_find(struct capture *capture)
{
	struct perf_meta *meta = &capture->meta;

	read_command_line(meta);

	size_t indexed = read_id_index(capture);
	size_t online = meta->cpus_online ? meta->cpus_online : indexed;

	meta->target.omits_cpus = meta->target.cpu_count && meta->target.cpu_count < online;
}
