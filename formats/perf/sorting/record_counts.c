#include "formats/perf/sorting/record_counts.h"

#include "formats/perf/records/bounds.h"
#include "formats/perf/records/sideband.h"

void census_init(struct census *census, const struct capture *capture)
{
	*census = (struct census){
		.samples = xcalloc(capture->meta.events.count, sizeof(*census->samples)),
	};
}

void census_fini(struct census *census)
{
	table_fini(&census->types);
	table_fini(&census->rings);
	vec_fini(&census->build_ids);
	notes_fini(&census->damage);
	free(census->samples);
}

void reader_stats_fini(struct reader_stats *stats)
{
	vec_fini(&stats->records);
	vec_fini(&stats->samples);
	vec_fini(&stats->loss);
	notes_fini(&stats->warnings);
	*stats = (struct reader_stats){ 0 };
}

static void add_loss(struct census *census, const struct perf_cpu_loss *more)
{
	struct perf_cpu_loss *loss = &table_get(&census->rings, &more->cpu)->loss;

	loss->cpu = more->cpu;
	loss->gaps += more->gaps;
	loss->records = add_saturating(loss->records, more->records);
	loss->first_ns = earliest_time(loss->first_ns, more->first_ns);
	loss->last_ns = MAX(loss->last_ns, more->last_ns);
}

/*
 * LOST_SAMPLES with a time is the hardware's. Without, it is one of the totals that perf reads from
 * each event at the end, which count again what LOST has counted. What a BPF filter drops is meant.
 */
static void count_loss(struct census *census, const struct perf_meta *meta,
		       const struct perf_record *record)
{
	uint64_t count = perf_lost_count_of(meta, record);

	if (record->type == PERF_RECORD_LOST) {
		add_loss(census, &(struct perf_cpu_loss){ record->cpu, 1, count, record->time_ns,
							  record->time_ns });
	} else if (!(record->misc & PERF_MISC_LOST_SAMPLES_BPF)) {
		uint64_t *sum = record->time_ns ? &census->lost_in_hardware
						: &census->lost_by_closing_totals;

		*sum = add_saturating(*sum, count);
	}
}

static void keep_build_ids(struct census *census, const uint8_t *bytes, size_t size)
{
	if (!size || census->build_ids.count + size > LIMIT_FEATURE_SIZE)
		return;
	vec_reserve(&census->build_ids, census->build_ids.count + size);
	memcpy(census->build_ids.items + census->build_ids.count, bytes, size);
	census->build_ids.count += size;
}

void census_count(struct census *census, const struct capture *capture,
		  const struct perf_record *record, bool sound)
{
	/* A recorder's own type in a shape that we do not know may be some vendor's. */
	if (!sound && record->type >= PERF_RECORD_USER_FIRST) {
		census->misshapen_records++;
		return;
	}
	if (!sound) {
		if (!census->bad_records++)
			census->first_bad_offset = record->file_offset;
		return;
	}
	table_get(&census->types, &record->type)->count++;
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
		count_loss(census, &capture->meta, record);
	else if (record->type == PERF_RECORD_HEADER_BUILD_ID &&
		 record->file_offset >= capture->pipe_header_end)
		keep_build_ids(census, record->bytes, record->size);
	else if (record->type == PERF_RECORD_HEADER_ATTR &&
		 record->file_offset >= capture->pipe_header_end)
		notes_add(&census->damage,
			  "offset 0x%" PRIx64
			  ": an event is described only after samples began, and is left out",
			  record->file_offset);
}

void census_add(struct census *sum, const struct census *part, const struct capture *capture,
		const char *name)
{
	vec_each(type, &part->types)
		table_get(&sum->types, &type->key)->count += type->count;
	for (size_t i = 0; i < capture->meta.events.count; i++)
		sum->samples[i] += part->samples[i];
	sum->pairs += part->pairs;
	sum->first_ns = earliest_time(sum->first_ns, part->first_ns);
	sum->last_ns = MAX(sum->last_ns, part->last_ns);
	vec_each(ring, &part->rings)
		add_loss(sum, &ring->loss);
	sum->lost_in_hardware = add_saturating(sum->lost_in_hardware, part->lost_in_hardware);
	sum->lost_by_closing_totals =
		add_saturating(sum->lost_by_closing_totals, part->lost_by_closing_totals);
	sum->bad_records += part->bad_records;
	sum->misshapen_records += part->misshapen_records;
	sum->compressed |= part->compressed;
	keep_build_ids(sum, part->build_ids.items, part->build_ids.count);
	vec_each(line, &part->damage.lines)
		notes_add(&sum->damage, "%s: %s", name, *line);
	if (part->bad_records)
		notes_add(&sum->damage,
			  "%s: offset 0x%" PRIx64 ": stepped over a record that fits no "
			  "event of the capture (%" PRIu64 " in all)",
			  name, part->first_bad_offset, part->bad_records);
}

static int compare_types(const void *a, const void *b)
{
	const struct perf_record_count *x = a, *y = b;

	return COMPARE(x->type, y->type);
}

static int compare_cpus(const void *a, const void *b)
{
	const struct perf_cpu_loss *x = a, *y = b;

	return COMPARE(x->cpu, y->cpu);
}

static void stats_records(const struct census *census, const struct perf_meta *meta,
			  struct reader_stats *stats)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < meta->events.count; i++) {
		vec_push(&stats->samples, census->samples[i]);
		samples += census->samples[i];
		stats->longer_attrs += meta->events.items[i]->attr.size > ATTR_SIZE_KNOWN;
	}
	if (samples)
		vec_push(&stats->records,
			 (struct perf_record_count){ PERF_RECORD_SAMPLE, samples });
	stats->unknown_records = census->misshapen_records;
	vec_each(type, &census->types) {
		vec_push(&stats->records, (struct perf_record_count){ type->key, type->count });
		if (!perf_record_type_name(type->key))
			stats->unknown_records += type->count;
	}
	vec_sort(&stats->records, compare_types);
}

static void stats_loss(const struct census *census, struct reader_stats *stats)
{
	uint64_t by_rings = 0;

	vec_each(ring, &census->rings) {
		vec_push(&stats->loss, ring->loss);
		by_rings = add_saturating(by_rings, ring->loss.records);
	}
	vec_sort(&stats->loss, compare_cpus);
	stats->lost = add_saturating(MAX(by_rings, census->lost_by_closing_totals),
				     census->lost_in_hardware);
}

void census_stats(const struct census *census, const struct capture *capture,
		  struct reader_stats *stats)
{
	stats_records(census, &capture->meta, stats);
	stats_loss(census, stats);
	stats->pairs = census->pairs;
	stats->first_ns = census->first_ns;
	stats->last_ns = census->last_ns;
	stats->unknown_features = capture->unknown_features;
	stats->bad_records = census->bad_records;
	stats->compressed = census->compressed;
	stats->damaged = capture->damaged || census->damage.lines.count;
	notes_add_all(&stats->warnings, &capture->warnings);
	notes_add_all(&stats->warnings, &census->damage);
}
