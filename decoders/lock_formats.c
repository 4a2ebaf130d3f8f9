#include "decoders/lock_formats.h"

#include "decoders/lock_events.h"
#include "formats/perf/container/tracing.h"
#include "formats/perf/recovery/prescan.h"

#define MOST_CANDIDATES 64 /* the bits of a mask */
#define MOST_USES 100000
#define MOST_ERRNO 4095

/* What the kernel passes to trace_contention_begin. A semaphore passes 0. */
static const uint32_t known_flags[] = {
	CONTENTION_SPIN,
	CONTENTION_SPIN | CONTENTION_READ,
	CONTENTION_SPIN | CONTENTION_WRITE,
	CONTENTION_READ,
	CONTENTION_WRITE,
	CONTENTION_RT,
	CONTENTION_RT | CONTENTION_READ,
	CONTENTION_RT | CONTENTION_WRITE,
	CONTENTION_PERCPU | CONTENTION_READ,
	CONTENTION_PERCPU | CONTENTION_WRITE,
	CONTENTION_MUTEX,
	CONTENTION_MUTEX | CONTENTION_SPIN,
};

/* The number follows the address. Where two shapes have one size, both are tried. */
static const struct payload_shape {
	uint16_t raw_size, address_offset, address_size;
	uint16_t release_raw_size; /* contended_release has no number */
} shapes[] = {
	{ 28, 8, 8, 20 },
	{ 36, 16, 8, 28 }, /* out-of-tree PREEMPT_RT has one more common field */
	{ 20, 8, 8, 20 },  /* without the padding that ends the struct */
	{ 20, 8, 4, 12 },
};

/* An event, read as having one shape. */
struct candidate {
	struct perf_event *event;
	const struct payload_shape *shape;
	uint64_t samples, with_flags, with_zero, with_errno;
};

struct address_use {
	struct address_user {
		uint64_t address;
		int64_t tid;
	} key;
	uint64_t candidates; /* a mask of those that named it */
};

/* An event's first sample decides which candidates it has. They follow one another. */
struct event_sighting {
	bool fired;
	uint8_t first_candidate, candidates;
};

struct evidence {
	const struct perf_meta *meta;
	struct candidate candidates[MOST_CANDIDATES];
	size_t count;
	struct event_sighting *events;
	TABLE(struct address_use) uses;
};

/* A few samples may be damaged. */
static bool nearly_all(uint64_t some, uint64_t all)
{
	return some >= all - all / 32;
}

static uint64_t address_in(const struct perf_record *sample, const struct payload_shape *shape,
			   bool swap)
{
	const uint8_t *at = sample->bytes + sample->raw_offset + shape->address_offset;

	return shape->address_size == 8 ? load_u64(at, swap) : load_u32(at, swap);
}

static struct event_sighting first_sighting(struct evidence *evidence,
					    const struct perf_record *sample)
{
	struct perf_event *event = evidence->meta->events.items[sample->event];
	size_t first = evidence->count;

	for (size_t i = 0; i < ARRAY_SIZE(shapes) && evidence->count < MOST_CANDIDATES; i++)
		if (perf_event_lacks_format(event) && sample->raw_size == shapes[i].raw_size)
			evidence->candidates[evidence->count++] =
				(struct candidate){ .event = event, .shape = &shapes[i] };
	return (struct event_sighting){ true, first, evidence->count - first };
}

static void weigh_number(struct candidate *candidate, uint32_t number)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_flags); i++)
		candidate->with_flags += number == known_flags[i];
	candidate->with_zero += !number;
	candidate->with_errno += number >= (uint32_t)-MOST_ERRNO;
}

static void weigh_sample(struct evidence *evidence, size_t index, const struct perf_record *sample)
{
	struct candidate *candidate = &evidence->candidates[index];
	const struct payload_shape *shape = candidate->shape;
	const uint8_t *payload = sample->bytes + sample->raw_offset;
	bool swap = evidence->meta->swap;

	candidate->samples++;
	if (sample->raw_size != shape->raw_size)
		return;

	struct address_user key = { address_in(sample, shape, swap), sample->tid };

	if (!key.address || key.address % sizeof(uint32_t))
		return;
	weigh_number(candidate,
		     load_u32(payload + shape->address_offset + shape->address_size, swap));
	table_get(&evidence->uses, &key)->candidates |= UINT64_C(1) << index;
}

static bool gather(void *context, const struct perf_record *record)
{
	struct evidence *evidence = context;

	if (record->type != PERF_RECORD_SAMPLE)
		return true;

	struct event_sighting *event = &evidence->events[record->event];

	if (!event->fired)
		*event = first_sighting(evidence, record);
	for (size_t i = 0; i < event->candidates; i++)
		weigh_sample(evidence, event->first_candidate + i, record);
	return evidence->uses.count < MOST_USES;
}

static bool could_begin(const struct candidate *c)
{
	return c->with_flags && nearly_all(c->with_flags + c->with_zero, c->samples);
}

static bool could_end(const struct candidate *c)
{
	return nearly_all(c->with_zero + c->with_errno, c->samples);
}

/* Not all are shared: the survey stops somewhere, and a wait may end on a CPU that it never saw. */
static bool share_uses(const struct evidence *evidence, size_t first, size_t second)
{
	size_t firsts = 0, seconds = 0, both = 0;

	vec_each(use, &evidence->uses) {
		firsts += use->candidates >> first & 1;
		seconds += use->candidates >> second & 1;
		both += use->candidates >> first & use->candidates >> second & 1;
	}
	return both && both >= MIN(firsts, seconds) / 4;
}

/* The kernel numbers the events of one file downwards, in the order of their definition. */
static struct perf_event *next_defined(const struct perf_meta *meta, const struct perf_event *event)
{
	vec_each(other, &meta->events)
		if (perf_event_lacks_format(*other) &&
		    (*other)->attr.config + 1 == event->attr.config)
			return *other;
	return NULL;
}

struct lock_events {
	const struct payload_shape *shape;
	struct perf_event *begin, *end;
};

static bool is_pair(const struct evidence *evidence, size_t begin, size_t end)
{
	const struct candidate *first = &evidence->candidates[begin],
			       *second = &evidence->candidates[end];

	return begin != end && first->shape == second->shape && could_end(second) &&
	       share_uses(evidence, begin, end);
}

/*
 * Returns how many events could end this one's waits, and gives one. The next in the numbering
 * comes before any other, and needs no more evidence than that if no wait ended.
 */
static size_t find_ends(const struct evidence *evidence, size_t begin, struct perf_event **end)
{
	struct perf_event *next = next_defined(evidence->meta, evidence->candidates[begin].event);
	size_t count = 0;

	*end = next;
	if (next && !evidence->events[next->index].fired)
		return 1;
	for (size_t i = 0; i < evidence->count; i++) {
		if (!is_pair(evidence, begin, i))
			continue;
		*end = evidence->candidates[i].event;
		if (*end == next)
			return 1;
		count++;
	}
	return count;
}

/* True if there is exactly one reading. */
static bool find_pair(const struct evidence *evidence, struct lock_events *found)
{
	size_t readings = 0;

	for (size_t i = 0; i < evidence->count; i++) {
		const struct candidate *begin = &evidence->candidates[i];
		struct perf_event *end;
		size_t ends = could_begin(begin) ? find_ends(evidence, i, &end) : 0;

		if (ends)
			*found = (struct lock_events){ begin->shape, begin->event, end };
		readings += ends;
	}
	return readings == 1;
}

struct release_check {
	const struct perf_meta *meta;
	const struct payload_shape *shape;
	const struct perf_event *begin, *release;
	TABLE(struct address_use)
	addresses; /* without tids; bit 0 for begin and bit 1 for release */
	uint64_t samples, misfits;
	bool shares_address;
};

static bool check_release(void *context, const struct perf_record *record)
{
	struct release_check *check = context;
	bool is_release = record->event == check->release->index;

	if (record->type != PERF_RECORD_SAMPLE ||
	    (!is_release && record->event != check->begin->index))
		return true;
	check->samples += is_release;
	if (record->raw_size !=
	    (is_release ? check->shape->release_raw_size : check->shape->raw_size)) {
		check->misfits += is_release;
		return true;
	}

	struct address_user key = { .address =
					    address_in(record, check->shape, check->meta->swap) };
	struct address_use *use = table_get(&check->addresses, &key);

	use->candidates |= 1 << is_release;
	check->shares_address |= use->candidates == 3;
	return check->addresses.count < MOST_USES;
}

/* contended_release is defined after the end, holds only an address, and names contended locks. */
static int find_release(struct capture *capture, const struct lock_events *events,
			struct perf_event **release, struct error *err)
{
	struct release_check check = { .meta = &capture->meta,
				       .shape = events->shape,
				       .begin = events->begin };

	check.release = *release = next_defined(&capture->meta, events->end);
	if (!*release)
		return 0;

	int status = prescan(capture, check_release, &check, err);

	if (!check.shares_address || !nearly_all(check.samples - check.misfits, check.samples))
		*release = NULL;
	table_fini(&check.addresses);
	return status;
}

static const struct trace_field common_fields[] = {
	{ .name = "common_type", .offset = 0, .size = 2 },
	{ .name = "common_flags", .offset = 2, .size = 1 },
	{ .name = "common_preempt_count", .offset = 3, .size = 1 },
	{ .name = "common_pid", .offset = 4, .size = 4, .is_signed = true },
};

/* A capture may have kept its event names. Those count for more than any inference. */
static void give_format(struct capture *capture, struct perf_event *event, const char *name,
			const struct payload_shape *shape, const char *number_name)
{
	if (event->name && !strstr(event->name, name))
		return;

	struct trace_format *format = tracing_new_format(capture, "lock", name, event->attr.config);
	struct trace_field address = { .name = "lock_addr",
				       .offset = shape->address_offset,
				       .size = shape->address_size,
				       .is_pointer = true };

	for (size_t i = 0; i < ARRAY_SIZE(common_fields); i++)
		tracing_add_field(capture, format, common_fields[i]);
	tracing_add_field(capture, format, address);
	if (number_name)
		tracing_add_field(capture, format,
				  (struct trace_field){ .name = number_name,
							.offset = address.offset + address.size,
							.size = 4,
							.is_signed = !strcmp(number_name, "ret") });
	format->inferred = true;
	event->format = format;
}

int infer_lock_formats(struct capture *capture, struct error *err)
{
	struct evidence evidence = {
		.meta = &capture->meta,
		.events = xcalloc(capture->meta.events.count, sizeof(*evidence.events)),
	};
	struct lock_events found = { 0 };
	struct perf_event *release;
	int status = prescan(capture, gather, &evidence, err);
	bool sure = !status && find_pair(&evidence, &found);

	free(evidence.events);
	table_fini(&evidence.uses);
	if (!sure)
		return status;
	if (find_release(capture, &found, &release, err))
		return -1;
	give_format(capture, found.begin, "contention_begin", found.shape, "flags");
	give_format(capture, found.end, "contention_end", found.shape, "ret");
	if (release)
		give_format(capture, release, "contended_release", found.shape, NULL);
	return 0;
}
