#include "formats/perf/records/events.h"

#include "formats/perf/records/bounds.h"

#define NEAR_IDS_MOST 65536

void event_set_fini(struct event_set *set)
{
	table_fini(&set->ids);
	free(set->layouts);
	free(set->near_ids);
}

/* A big-endian compiler fills each byte of a bit field from its top. */
static uint64_t attr_flags(const uint8_t *bytes, bool big_endian)
{
	uint64_t flags = 0;

	for (unsigned i = 0; i < 64; i++)
		flags |= (uint64_t)(bytes[i / 8] >> (big_endian ? 7 - i % 8 : i % 8) & 1) << i;
	return flags;
}

struct perf_attr perf_attr_parse(struct cursor bytes)
{
	uint8_t at[ATTR_SIZE_KNOWN] = { 0 };
	bool swap = bytes.swap;

	if (bytes.left)
		memcpy(at, bytes.at, MIN(bytes.left, sizeof(at)));

	uint32_t size = MAX(load_u32(at + 4, swap), ATTR_SIZE_FIRST);

	if (size < sizeof(at))
		memset(at + size, 0, sizeof(at) - size);
	return (struct perf_attr){
		.type = load_u32(at, swap),
		.size = size,
		.config = load_u64(at + 8, swap),
		.sample_period = load_u64(at + 16, swap),
		.sample_type = load_u64(at + 24, swap),
		.read_format = load_u64(at + 32, swap),
		.flags = attr_flags(at + 40, swap != HOST_IS_BIG_ENDIAN),
		.config1 = load_u64(at + 56, swap),
		.config2 = load_u64(at + 64, swap),
		.branch_sample_type = load_u64(at + 72, swap),
		.sample_regs_user = load_u64(at + 80, swap),
		.sample_stack_user = load_u32(at + 88, swap),
		.clockid = (int32_t)load_u32(at + 92, swap),
		.sample_regs_intr = load_u64(at + 96, swap),
		.sample_max_stack = load_u16(at + 108, swap),
	};
}

int event_add(struct perf_meta *meta, struct pool *pool, struct cursor attr, struct error *err)
{
	if (meta->events.count == LIMIT_EVENTS)
		return cursor_fail(&attr, err, "more than the limit of %d events", LIMIT_EVENTS);
	if (attr.left > LIMIT_ATTR_SIZE)
		return cursor_fail(&attr, err, "an attr is above the limit of %d bytes",
				   LIMIT_ATTR_SIZE);

	struct perf_event *event = pool_alloc(pool, sizeof(*event));

	event->index = meta->events.count;
	event->attr = perf_attr_parse(attr);
	event->file_offset = attr.file_offset;
	vec_push(&meta->events, event);
	return 0;
}

int event_set_add_id(struct event_set *set, uint64_t id, uint32_t event, struct error *err)
{
	if (set->ids.count == LIMIT_EVENT_IDS)
		return error_set(err, "more than the limit of %d event ids", LIMIT_EVENT_IDS);
	table_get(&set->ids, &id)->owner = (struct id_owner){ CPU_UNKNOWN, event };
	return 0;
}

int event_set_add_ids(struct event_set *set, struct cursor ids, uint32_t event, struct error *err)
{
	uint64_t id;

	while (cursor_left(&ids) >= sizeof(id))
		if (cursor_u64(&ids, &id, err) || event_set_add_id(set, id, event, err))
			return -1;
	return 0;
}

/* The words of a sample up to its first field of varying size, and those of a trailer. */
static const uint32_t sample_words[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,
	PERF_SAMPLE_TID,	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ADDR,	PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,
	PERF_SAMPLE_PERIOD,	0,
};
static const uint32_t trailer_words[] = {
	PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,
	PERF_SAMPLE_CPU,
	PERF_SAMPLE_IDENTIFIER,
	0,
};

/* A field of 0 asks for the end of the words. */
static uint8_t offset_of(const uint32_t *words, uint64_t sample_type, uint32_t field)
{
	uint8_t offset = PERF_RECORD_HEADER_SIZE;

	if (field && !(sample_type & field))
		return 0;
	for (; *words != field; words++)
		offset += sample_type & *words ? sizeof(uint64_t) : 0;
	return offset;
}

static struct field_offsets offsets_of(const uint32_t *words, uint64_t sample_type)
{
	return (struct field_offsets){
		.tid = offset_of(words, sample_type, PERF_SAMPLE_TID),
		.time = offset_of(words, sample_type, PERF_SAMPLE_TIME),
		.cpu = offset_of(words, sample_type, PERF_SAMPLE_CPU),
		.size = offset_of(words, sample_type, 0),
	};
}

static uint8_t id_offset(const uint32_t *words, uint64_t sample_type)
{
	return offset_of(words, sample_type,
			 sample_type & PERF_SAMPLE_IDENTIFIER ? PERF_SAMPLE_IDENTIFIER
							      : PERF_SAMPLE_ID);
}

static uint8_t trailer_id_offset(uint64_t sample_type)
{
	uint8_t offset = id_offset(trailer_words, sample_type);

	return offset ? offset_of(trailer_words, sample_type, 0) - offset : 0;
}

size_t perf_trailer_size(const struct perf_attr *attr)
{
	if (!(attr->flags & PERF_ATTR_SAMPLE_ID_ALL))
		return 0;
	return offset_of(trailer_words, attr->sample_type, 0) - PERF_RECORD_HEADER_SIZE;
}

static struct near_id near_id_of(const struct event_set *set, struct id_owner owner)
{
	struct event_layout layout = set->layouts[owner.event];
	bool is_fixed = set->sample_id_offset && !layout.has_read && layout.sample.tid &&
			layout.sample.time && layout.sample.cpu;

	return (struct near_id){ owner, layout, is_fixed ? layout.sample.size : UINT32_MAX };
}

static void index_near_ids(struct event_set *set)
{
	set->first_id = UINT64_MAX;
	vec_each(id, &set->ids)
		set->first_id = MIN(set->first_id, id->key);
	vec_each(id, &set->ids)
		if (id->key - set->first_id < NEAR_IDS_MOST)
			set->near_id_count = MAX(set->near_id_count, id->key - set->first_id + 1);
	set->near_ids = xcalloc_apart(set->near_id_count, sizeof(*set->near_ids));
	for (size_t i = 0; i < set->near_id_count; i++)
		set->near_ids[i] = (struct near_id){ .owner = { CPU_UNKNOWN, PERF_NO_EVENT },
						     .least_sample_size = UINT32_MAX };
	vec_each(id, &set->ids)
		if (id->key - set->first_id < set->near_id_count)
			set->near_ids[id->key - set->first_id] = near_id_of(set, id->owner);
}

static struct event_layout layout_of(uint64_t sample_type)
{
	return (struct event_layout){
		.sample = offsets_of(sample_words, sample_type),
		.trailer = offsets_of(trailer_words, sample_type),
		.has_read = sample_type & PERF_SAMPLE_READ,
		.has_chain = sample_type & PERF_SAMPLE_CALLCHAIN,
		.has_raw = sample_type & PERF_SAMPLE_RAW,
		.has_cgroup_or_registers =
			sample_type & (PERF_SAMPLE_CGROUP | PERF_SAMPLE_REGS_USER),
	};
}

int event_set_seal(struct event_set *set, const struct perf_meta *meta, struct error *err)
{
	const struct perf_attr *first = &meta->events.items[0]->attr;

	set->sample_id_offset = id_offset(sample_words, first->sample_type);
	set->trailer_id_offset = trailer_id_offset(first->sample_type);
	set->has_trailers = first->flags & PERF_ATTR_SAMPLE_ID_ALL;
	set->trailers_agree = true;
	set->layouts = xcalloc(meta->events.count, sizeof(*set->layouts));
	for (size_t i = 0; i < meta->events.count; i++) {
		const struct perf_attr *attr = &meta->events.items[i]->attr;

		set->layouts[i] = layout_of(attr->sample_type);
		set->backward |= !!(attr->flags & PERF_ATTR_WRITE_BACKWARD);
		set->trailers_agree &= !memcmp(&set->layouts[i].trailer, &set->layouts[0].trailer,
					       sizeof(struct field_offsets));
		if (id_offset(sample_words, attr->sample_type) != set->sample_id_offset ||
		    (set->has_trailers &&
		     trailer_id_offset(attr->sample_type) != set->trailer_id_offset) ||
		    (attr->flags ^ first->flags) & PERF_ATTR_SAMPLE_ID_ALL)
			return error_set(
				err,
				"offset 0x%" PRIx64
				": events 0 and %zu keep their ids in different places, so their "
				"records cannot be told apart (is the header damaged?)",
				meta->events.items[i]->file_offset, i);
	}
	index_near_ids(set);
	return 0;
}

static const char *generic_name(const struct perf_attr *attr)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < ARRAY_SIZE(hardware))
		return hardware[attr->config];
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < ARRAY_SIZE(software))
		return software[attr->config];
	return NULL;
}

static char *make_name(const struct perf_event *event)
{
	const struct perf_attr *attr = &event->attr;

	if (event->format)
		return xasprintf("%s:%s", event->format->system, event->format->name);
	if (generic_name(attr))
		return xstrdup(generic_name(attr));
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return xasprintf("tracepoint-%" PRIu64, attr->config);
	return xasprintf("type-%" PRIu32 "/config=0x%" PRIx64 "/", attr->type, attr->config);
}

void events_name(struct perf_meta *meta, struct pool *pool)
{
	vec_each(slot, &meta->events) {
		struct perf_event *event = *slot;

		if (!event->format && event->name && *event->name)
			continue;

		char *name = make_name(event);

		event->name = pool_copy(pool, name, strlen(name));
		free(name);
	}
}
