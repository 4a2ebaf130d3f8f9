/*
 * Keeps the events that a capture was recorded with. For each, it has the perf_event_attr, the ids
 * by which records refer to the event, and the offsets of the fields in those records.
 */
#ifndef FORMATS_PERF_RECORDS_EVENTS_H
#define FORMATS_PERF_RECORDS_EVENTS_H

#include "formats/base/pool.h"
#include "formats/base/table.h"
#include "formats/perf/records/record.h"

#define ATTR_SIZE_FIRST 64
#define ATTR_SIZE_KNOWN 176

struct id_owner {
	int32_t cpu; /* from ID_INDEX, or CPU_UNKNOWN */
	uint16_t event;
};

struct event_id {
	uint64_t key;
	struct id_owner owner;
	bool is_indexed, follows_task; /* by ID_INDEX */
};

/* Where an event's fields lie. An offset is 0 for a field that was not recorded. */
struct event_layout {
	struct field_offsets {
		uint8_t tid, time, cpu, size;
	} sample, trailer; /* from the record's start; from 8 bytes before the trailer's */
	bool has_read, has_chain, has_raw, has_cgroup_or_registers;
};

/* All that decoding needs to know of an id, in one place. */
struct near_id {
	struct id_owner owner;
	struct event_layout layout;
	uint32_t least_sample_size; /* UINT32_MAX unless fixed_sample.h applies */
};

struct event_set {
	TABLE(struct event_id) ids;

	/* The rest is worked out by event_set_seal. */
	struct event_layout *layouts;
	struct near_id *near_ids; /* ids are counted up, so an array usually holds them all */
	uint64_t first_id, near_id_count;
	uint8_t sample_id_offset;  /* from the start; 0 if samples have no id */
	uint8_t trailer_id_offset; /* back from the end; 0 if trailers have none */
	bool has_trailers, trailers_agree;
	bool has_vendor_types; /* 69 to 80 are not what they are today; set before sealing */
	bool backward;	       /* some ring was written newest first */
};

void event_set_fini(struct event_set *set);

/* Takes all of the cursor as an attr. Fields that it is too short for are 0. */
struct perf_attr perf_attr_parse(struct cursor bytes);

int event_add(struct perf_meta *meta, struct pool *pool, struct cursor attr, struct error *err);
int event_set_add_id(struct event_set *set, uint64_t id, uint32_t event, struct error *err);
int event_set_add_ids(struct event_set *set, struct cursor ids, uint32_t event, struct error *err);

/* Call once all events and ids are there. Fails if their records could not be told apart. */
int event_set_seal(struct event_set *set, const struct perf_meta *meta, struct error *err);

/* Names each event after its format, or failing that and any name that it has, after its attr. */
void events_name(struct perf_meta *meta, struct pool *pool);

/* The event is PERF_NO_EVENT for an id that is not known. */
static inline struct id_owner event_set_owner(const struct event_set *set, uint64_t id)
{
	if (likely(id - set->first_id < set->near_id_count))
		return set->near_ids[id - set->first_id].owner;

	const struct event_id *entry = table_find(&set->ids, &id);

	return entry ? entry->owner : (struct id_owner){ CPU_UNKNOWN, PERF_NO_EVENT };
}

#endif
