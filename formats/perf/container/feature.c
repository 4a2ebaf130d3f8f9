#include "formats/perf/container/feature.h"

#include "formats/perf/container/tracing.h"

/* A u32 length, then text that is padded with NULs. */
static int read_text(struct capture *capture, struct cursor *c, const char **text,
		     struct error *err)
{
	uint32_t size;
	struct cursor bytes;

	if (cursor_u32(c, &size, err) || cursor_slice(c, size, &bytes, err))
		return -1;
	*text = size ? pool_copy(&capture->pool, bytes.at, strnlen((const char *)bytes.at, size))
		     : "";
	return 0;
}

static int read_fact(struct capture *capture, struct cursor *c, const char **fact,
		     struct error *err)
{
	const char *text;

	if (read_text(capture, c, &text, err))
		return -1;
	*fact = *text ? text : NULL;
	return 0;
}

static int parse_hostname(struct capture *capture, struct cursor *c, struct error *err)
{
	return read_fact(capture, c, &capture->meta.hostname, err);
}

static int parse_os_release(struct capture *capture, struct cursor *c, struct error *err)
{
	return read_fact(capture, c, &capture->meta.os_release, err);
}

static int parse_version(struct capture *capture, struct cursor *c, struct error *err)
{
	return read_fact(capture, c, &capture->meta.perf_version, err);
}

static int parse_arch(struct capture *capture, struct cursor *c, struct error *err)
{
	return read_fact(capture, c, &capture->meta.arch, err);
}

static int parse_cpu_description(struct capture *capture, struct cursor *c, struct error *err)
{
	return read_fact(capture, c, &capture->meta.cpu_description, err);
}

static int parse_cpu_counts(struct capture *capture, struct cursor *c, struct error *err)
{
	uint32_t available, online;

	if (cursor_u32(c, &available, err) || cursor_u32(c, &online, err))
		return -1;
	if (available > PERF_MAX_CPUS || online > PERF_MAX_CPUS)
		return cursor_fail(c, err, "more than the limit of %d CPUs", PERF_MAX_CPUS);
	capture->meta.cpus_available = available;
	capture->meta.cpus_online = online;
	return 0;
}

static int parse_memory(struct capture *capture, struct cursor *c, struct error *err)
{
	return cursor_u64(c, &capture->meta.total_memory_kb, err);
}

static int parse_command_line(struct capture *capture, struct cursor *c, struct error *err)
{
	uint32_t count;
	const char *word;

	capture->meta.command_line.count = 0;
	if (cursor_u32(c, &count, err))
		return -1;
	while (count--) {
		if (read_text(capture, c, &word, err))
			return -1;
		vec_push(&capture->meta.command_line, word);
	}
	return 0;
}

static int parse_pmus(struct capture *capture, struct cursor *c, struct error *err)
{
	uint32_t count;
	struct perf_pmu pmu;

	capture->meta.pmus.count = 0;
	if (cursor_u32(c, &count, err))
		return -1;
	while (count--) {
		if (cursor_u32(c, &pmu.type, err) || read_text(capture, c, &pmu.name, err))
			return -1;
		vec_push(&capture->meta.pmus, pmu);
	}
	return 0;
}

static int parse_clock(struct capture *capture, struct cursor *c, struct error *err)
{
	struct perf_meta *meta = &capture->meta;
	uint32_t version;

	if (cursor_u32(c, &version, err) || cursor_u32(c, &meta->clock.clockid, err) ||
	    cursor_u64(c, &meta->clock.wall_ns, err) || cursor_u64(c, &meta->clock.capture_ns, err))
		return -1;
	meta->clock.known = version == 1;
	return 0;
}

static int parse_build_id(struct capture *capture, struct cursor *c, struct error *err)
{
	enum {
		MISC = 4,
		SIZE = 6,
		ID = 12,
		ID_SIZE = 32,
		PATH = 36
	};
	size_t size = cursor_left(c) >= PATH ? load_u16(c->at + SIZE, c->swap) : 0;
	struct cursor entry;

	if (size < PATH)
		return cursor_fail(c, err, "an entry is too short");
	if (cursor_slice(c, size, &entry, err))
		return -1;

	uint16_t misc = load_u16(entry.at + MISC, c->swap);
	const char *path = (const char *)entry.at + PATH;
	struct perf_build_id *build = vec_add(&capture->meta.build_ids);

	build->path = pool_copy(&capture->pool, path, strnlen(path, size - PATH));
	build->cpumode = misc & PERF_CPUMODE_MASK;
	build->id.size = misc & PERF_MISC_BUILD_ID_SIZE ? MIN(entry.at[ID_SIZE], BUILD_ID_MAX)
							: BUILD_ID_MAX;
	memcpy(build->id.bytes, entry.at + ID, build->id.size);
	return 0;
}

static int parse_build_ids(struct capture *capture, struct cursor *c, struct error *err)
{
	while (cursor_left(c))
		if (parse_build_id(capture, c, err))
			return -1;
	return 0;
}

/* An entry names the event that has its first id, or failing that, the one in its position. */
static int parse_event_name(struct capture *capture, struct cursor *c, uint32_t position,
			    struct error *err)
{
	uint32_t id_count;
	const char *name;
	struct cursor ids;

	if (cursor_u32(c, &id_count, err) || read_text(capture, c, &name, err) ||
	    cursor_slice(c, (uint64_t)id_count * sizeof(uint64_t), &ids, err))
		return -1;
	if (id_count) {
		uint16_t owner = event_set_owner(&capture->events, load_u64(ids.at, c->swap)).event;

		position = owner == PERF_NO_EVENT ? position : owner;
	}
	if (position < capture->meta.events.count)
		capture->meta.events.items[position]->name = name;
	return 0;
}

static int parse_event_names(struct capture *capture, struct cursor *c, struct error *err)
{
	uint32_t count, attr_size;

	if (cursor_u32(c, &count, err) || cursor_u32(c, &attr_size, err))
		return -1;
	for (uint32_t i = 0; i < count; i++)
		if (cursor_skip(c, attr_size, err) || parse_event_name(capture, c, i, err))
			return -1;
	return 0;
}

/* simpleperf writes a line of "name,type,config" for each event, in the order of the attrs. */
static void name_simpleperf_events(struct capture *capture, const char *lines)
{
	vec_each(slot, &capture->meta.events) {
		size_t length = strcspn(lines, "\n"), name_length = strcspn(lines, ",\n");
		char *end;

		if (name_length == length)
			return;

		unsigned long type = strtoul(lines + name_length + 1, &end, 10);

		if (type == (*slot)->attr.type && *end == ',' &&
		    strtoull(end + 1, NULL, 10) == (*slot)->attr.config)
			(*slot)->name = pool_copy(&capture->pool, lines, name_length);
		lines += length + !!lines[length];
	}
}

static int parse_simpleperf_info(struct capture *capture, struct cursor *c, struct error *err)
{
	struct perf_meta *meta = &capture->meta;
	const char *key, *value;

	while (cursor_left(c) && *c->at) {
		if (cursor_string(c, &key, err) || cursor_string(c, &value, err))
			return -1;
		if (!strcmp(key, "event_type_info"))
			name_simpleperf_events(capture, value);
		else if (!strcmp(key, "simpleperf_version"))
			meta->perf_version = pool_copy(&capture->pool, value, strlen(value));
		else if (!strcmp(key, "kernel_version") && !meta->os_release)
			meta->os_release = pool_copy(&capture->pool, value, strlen(value));
	}
	return 0;
}

static int parse_directory_version(UNUSED struct capture *capture, struct cursor *c,
				   struct error *err)
{
	uint64_t version;

	if (cursor_u64(c, &version, err))
		return -1;
	return version == 1 ? 0 : cursor_fail(c, err, "version %" PRIu64 " is not known", version);
}

static const struct feature_parser {
	const char *name;
	int (*parse)(struct capture *capture, struct cursor *c, struct error *err);
} parsers[] = {
	[FEATURE_TRACING_DATA] = { "the tracepoint formats", tracing_parse },
	[FEATURE_BUILD_ID] = { "the build IDs", parse_build_ids },
	[FEATURE_HOSTNAME] = { "the host name", parse_hostname },
	[FEATURE_OSRELEASE] = { "the kernel release", parse_os_release },
	[FEATURE_VERSION] = { "the perf version", parse_version },
	[FEATURE_ARCH] = { "the architecture", parse_arch },
	[FEATURE_NRCPUS] = { "the CPU count", parse_cpu_counts },
	[FEATURE_CPUDESC] = { "the CPU description", parse_cpu_description },
	[FEATURE_TOTAL_MEM] = { "the memory size", parse_memory },
	[FEATURE_CMDLINE] = { "the command line", parse_command_line },
	[FEATURE_EVENT_DESC] = { "the event names", parse_event_names },
	[FEATURE_PMU_MAPPINGS] = { "the PMU names", parse_pmus },
	[FEATURE_DIR_FORMAT] = { "the directory format", parse_directory_version },
	[FEATURE_CLOCK_DATA] = { "the clock data", parse_clock },
	[FEATURE_SIMPLEPERF_META_INFO] = { "simpleperf's description", parse_simpleperf_info },
};

bool feature_is_wanted(struct capture *capture, uint64_t feature)
{
	if (feature >= FEATURE_SIMPLEPERF_FIRST && feature <= FEATURE_SIMPLEPERF_LAST_KNOWN)
		capture->meta.is_simpleperf = true;
	else if (!feature || feature > FEATURE_LAST_KNOWN)
		capture->unknown_features++;
	return feature < ARRAY_SIZE(parsers) && parsers[feature].parse;
}

const char *feature_name(unsigned feature)
{
	return parsers[feature].name;
}

void feature_parse(struct capture *capture, unsigned feature, struct cursor section)
{
	struct error err;

	if (cursor_left(&section) && parsers[feature].parse(capture, &section, &err))
		capture_warn(capture, "%s; part of %s is unreadable", err.message,
			     feature_name(feature));
}
