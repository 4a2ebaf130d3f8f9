/* Keeps a story: its events, and its records with their values. */
#include "tests/support/writer/story.h"

#include <inttypes.h>

struct scenario *scenario_new(const struct layout *layout)
{
	struct scenario *s = xcalloc(1, sizeof(*s));

	s->layout = layout ? *layout : layouts[0];
	s->hostname = "scenario";
	s->os_release = "7.3.0-generated";
	s->command_line = "perf record -a -g";
	s->cpus = 4;
	s->story = xcalloc(1, sizeof(*s->story));
	as_task(s, 100, 100);
	declare_pmu(s, PERF_TYPE_SOFTWARE, "software");
	declare_pmu(s, PERF_TYPE_TRACEPOINT, "tracepoint");
	return s;
}

void scenario_free(struct scenario *s)
{
	if (!s)
		return;
	vec_each(directory, &s->story->saved)
		remove_tree(*directory);
	vec_fini(&s->story->saved);
	vec_fini(&s->story->entries);
	vec_fini(&s->story->values);
	vec_fini(&s->story->features);
	vec_fini(&s->story->events);
	vec_fini(&s->story->pmus);
	table_fini(&s->story->symbols);
	interner_fini(&s->story->strings);
	pool_fini(&s->story->pool);
	free(s->story);
	free(s);
}

int scenario_setup(void **state)
{
	*state = scenario_new(*state);
	return 0;
}

int scenario_teardown(void **state)
{
	scenario_free(*state);
	return 0;
}

uint64_t scenario_address(const struct scenario *s, uint64_t address)
{
	return s->layout.narrow ? (uint32_t)address : address;
}

const char *address_text(struct scenario *s, uint64_t address)
{
	return intern_format(&s->story->strings, "0x%" PRIx64, scenario_address(s, address));
}

void as_task(struct scenario *s, int32_t pid, int32_t tid)
{
	s->story->now.pid = pid;
	s->story->now.tid = tid;
	s->story->now.hidden_tid = 0;
}

void as_hidden_task(struct scenario *s, int32_t tid)
{
	as_task(s, 0, 0);
	s->story->now.hidden_tid = tid;
}

void on_cpu(struct scenario *s, unsigned cpu)
{
	s->story->now.cpu = cpu;
	s->cpus = MAX(s->cpus, cpu + 1);
}

void in_cgroup(struct scenario *s, uint64_t id)
{
	s->story->now.cgroup = id;
	s->story->has_cgroups = true;
}

void in_stack(struct scenario *s, const char *frames)
{
	s->story->now.stack = parse_stack(s, frames);
}

void defer_user_stack(struct scenario *s, uint64_t cookie)
{
	s->story->now.cookie = cookie;
	s->story->has_cookies = true;
}

uint32_t event_index(const struct scenario *s, const char *name)
{
	for (size_t i = 0; i < s->story->events.count; i++)
		if (!strcmp(s->story->events.items[i]->name, name))
			return i;
	return NO_ID;
}

struct scenario_event *declare_event(struct scenario *s, const char *name, uint32_t type,
				     uint64_t config)
{
	struct story *story = s->story;
	uint32_t index = event_index(s, name);
	struct scenario_event *event;

	if (index != NO_ID)
		return story->events.items[index];
	event = pool_alloc(&story->pool, sizeof(*event));
	event->name = intern_string(&story->strings, name);
	event->type = type;
	event->config = config;
	vec_push(&story->events, event);
	return event;
}

void declare_pmu(struct scenario *s, uint32_t type, const char *name)
{
	vec_push(&s->story->pmus, (struct pmu){ type, intern_string(&s->story->strings, name) });
}

struct entry *last_entry(struct scenario *s)
{
	if (!s->story->entries.count)
		give_up("scenario: nothing has been emitted yet");
	return &s->story->entries.items[s->story->entries.count - 1];
}

void emit_record(struct scenario *s, uint64_t time, uint32_t type, uint16_t misc)
{
	struct story *story = s->story;

	vec_push(&story->entries, (struct entry){ .time = time,
						  .type = type,
						  .misc = misc,
						  .event = NO_ID,
						  .actor = story->now,
						  .first_value = story->values.count });
}

void emit_feature(struct scenario *s, unsigned bit)
{
	emit_record(s, 0, bit, 0);
	last_entry(s)->is_feature = true;
	vec_push(&s->story->features, s->story->entries.count - 1);
}

void from_event(struct scenario *s, const char *event)
{
	last_entry(s)->event = event_index(s, event);
	if (last_entry(s)->event == NO_ID)
		give_up("scenario: %s has not been declared", event);
}

void emit_sample(struct scenario *s, uint64_t time, const char *event)
{
	const struct stack *stack = &s->story->now.stack;
	bool in_user = stack->user_depth && !stack->kernel_depth;

	emit_record(s, time, PERF_RECORD_SAMPLE,
		    in_user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL);
	from_event(s, event);
}

struct value *add_value(struct scenario *s)
{
	last_entry(s)->value_count++;
	return vec_add(&s->story->values);
}

static void put_number(struct scenario *s, unsigned size, uint64_t number)
{
	*add_value(s) = (struct value){ .kind = VALUE_NUMBER, .size = size, .number = number };
}

void put_u8(struct scenario *s, uint8_t value)
{
	put_number(s, sizeof(value), value);
}

void put_u16(struct scenario *s, uint16_t value)
{
	put_number(s, sizeof(value), value);
}

void put_u32(struct scenario *s, uint32_t value)
{
	put_number(s, sizeof(value), value);
}

void put_u64(struct scenario *s, uint64_t value)
{
	put_number(s, sizeof(value), value);
}

void put_address(struct scenario *s, uint64_t address)
{
	*add_value(s) = (struct value){ .kind = VALUE_ADDRESS, .size = 8, .number = address };
}

/* A copy of `size` bytes, and zeros up to `padded`. */
static const void *keep_padded(struct scenario *s, const void *bytes, size_t size, size_t padded)
{
	void *copy = pool_alloc(&s->story->pool, padded + 1);

	return size ? memcpy(copy, bytes, size) : copy;
}

static void put_padded(struct scenario *s, const void *bytes, size_t size, size_t padded)
{
	*add_value(s) = (struct value){ .kind = VALUE_BYTES,
					.size = padded,
					.bytes = keep_padded(s, bytes, size, padded) };
}

void put_bytes(struct scenario *s, const void *bytes, size_t size)
{
	put_padded(s, bytes, size, size);
}

void put_text(struct scenario *s, const char *text)
{
	put_padded(s, text, strlen(text), strlen(text) / 8 * 8 + 8);
}

void emit_auxtrace(struct scenario *s, uint64_t time, uint64_t offset, const void *trace,
		   size_t size)
{
	size_t padded = (size + 7) / 8 * 8;

	emit_record(s, time, RECORD_AUXTRACE, 0);
	put_u64(s, padded);
	put_u64(s, offset);
	put_u64(s, time); /* the reference */
	put_u32(s, s->story->now.cpu);
	put_u32(s, -1);
	put_u32(s, s->story->now.cpu);
	put_u32(s, 0);
	last_entry(s)->trace = keep_padded(s, trace, size, padded);
	last_entry(s)->trace_size = padded;
}
