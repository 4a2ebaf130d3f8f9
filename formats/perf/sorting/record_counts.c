#include "formats/perf/sorting/record_counts.h"

#include "formats/perf/records/bounds.h"
#include "formats/perf/records/sideband.h"

void record_counts_fini(struct record_counts *counts)
{
	table_fini(&counts->types);
	table_fini(&counts->rings);
	vec_fini(&counts->build_ids);
	notes_fini(&counts->damage);
	vec_fini(&counts->samples);
	*counts = (struct record_counts){ 0 };
}

void reader_stats_fini(struct reader_stats *stats)
{
	vec_fini(&stats->records);
	vec_fini(&stats->samples);
	vec_fini(&stats->loss);
	notes_fini(&stats->warnings);
	*stats = (struct reader_stats){ 0 };
}

static void add_loss(struct record_counts *counts, const struct perf_cpu_loss *more)
{
	struct perf_cpu_loss *loss = &table_get(&counts->rings, &more->cpu)->loss;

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
static void count_loss(struct record_counts *counts, const struct perf_meta *meta,
		       const struct perf_record *record)
{
	uint64_t count = perf_lost_count_of(meta, record);

	if (record->type == PERF_RECORD_LOST) {
		add_loss(counts, &(struct perf_cpu_loss){ record->cpu, 1, count, record->time_ns,
							  record->time_ns });
	} else if (!(record->misc & PERF_MISC_LOST_SAMPLES_BPF)) {
		uint64_t *sum = record->time_ns ? &counts->lost_in_hardware
						: &counts->lost_by_closing_totals;

		*sum = add_saturating(*sum, count);
	}
}

static void keep_build_ids(struct record_counts *counts, const uint8_t *bytes, size_t size)
{
	if (!size || counts->build_ids.count + size > LIMIT_FEATURE_SIZE)
		return;
	vec_reserve(&counts->build_ids, counts->build_ids.count + size);
	memcpy(counts->build_ids.items + counts->build_ids.count, bytes, size);
	counts->build_ids.count += size;
}

void record_counts_note(struct record_counts *counts, const struct capture *capture,
			const struct perf_record *record, bool sound)
{
	/* A recorder's own type in a shape that we do not know may be some vendor's. */
	if (!sound && record->type >= PERF_RECORD_USER_FIRST) {
		counts->misshapen_records++;
		return;
	}
	if (!sound) {
		if (!counts->bad_records++)
			counts->first_bad_offset = record->file_offset;
		return;
	}
	table_get(&counts->types, &record->type)->count++;
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
		count_loss(counts, &capture->meta, record);
	else if (record->type == PERF_RECORD_HEADER_BUILD_ID &&
		 record->file_offset >= capture->pipe_header_end)
		keep_build_ids(counts, record->bytes, record->size);
	else if (record->type == PERF_RECORD_HEADER_ATTR &&
		 record->file_offset >= capture->pipe_header_end)
		notes_add(&counts->damage,
			  "offset 0x%" PRIx64
			  ": an event is described only after samples began, and is left out",
			  record->file_offset);
}

void record_counts_add(struct record_counts *sum, const struct record_counts *part)
{
	vec_each(type, &part->types)
		table_get(&sum->types, &type->key)->count += type->count;
	sum->first_ns = earliest_time(sum->first_ns, part->first_ns);
	sum->last_ns = MAX(sum->last_ns, part->last_ns);
	vec_each(ring, &part->rings)
		add_loss(sum, &ring->loss);
	sum->lost_in_hardware = add_saturating(sum->lost_in_hardware, part->lost_in_hardware);
	sum->lost_by_closing_totals =
		add_saturating(sum->lost_by_closing_totals, part->lost_by_closing_totals);
	if (!sum->bad_records)
		sum->first_bad_offset = part->first_bad_offset;
	sum->bad_records += part->bad_records;
	sum->misshapen_records += part->misshapen_records;
	sum->compressed |= part->compressed;
	keep_build_ids(sum, part->build_ids.items, part->build_ids.count);
	notes_add_all(&sum->damage, &part->damage);
}

void record_counts_name_file(struct record_counts *counts, const char *name)
{
	struct notes named = { 0 };

	vec_each(line, &counts->damage.lines)
		notes_add(&named, "%s: %s", name, *line);
	if (counts->bad_records)
		notes_add(&named,
			  "%s: offset 0x%" PRIx64 ": stepped over a record that fits no "
			  "event of the capture (%" PRIu64 " in all)",
			  name, counts->first_bad_offset, counts->bad_records);
	notes_fini(&counts->damage);
	counts->damage = named;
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

static void stats_records(const struct record_counts *counts, const struct perf_meta *meta,
			  struct reader_stats *stats)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < meta->events.count; i++) {
		vec_push(&stats->samples, counts->samples.items[i]);
		samples += stats->samples.items[i];
		stats->longer_attrs += meta->events.items[i]->attr.size > ATTR_SIZE_KNOWN;
	}
	if (samples)
		vec_push(&stats->records,
			 (struct perf_record_count){ PERF_RECORD_SAMPLE, samples });
	stats->unknown_records = counts->misshapen_records;
	vec_each(type, &counts->types) {
		vec_push(&stats->records, (struct perf_record_count){ type->key, type->count });
		if (!perf_record_type_name(type->key))
			stats->unknown_records += type->count;
	}
	vec_sort(&stats->records, compare_types);
}

static void stats_loss(const struct record_counts *counts, struct reader_stats *stats)
{
	uint64_t by_rings = 0;

	vec_each(ring, &counts->rings) {
		vec_push(&stats->loss, ring->loss);
		by_rings = add_saturating(by_rings, ring->loss.records);
	}
	vec_sort(&stats->loss, compare_cpus);
	stats->lost = add_saturating(MAX(by_rings, counts->lost_by_closing_totals),
				     counts->lost_in_hardware);
}

void record_counts_report(const struct record_counts *counts, const struct capture *capture,
			  struct reader_stats *stats)
{
	stats_records(counts, &capture->meta, stats);
	stats_loss(counts, stats);
	stats->first_ns = counts->first_ns;
	stats->last_ns = counts->last_ns;
	stats->unknown_features = capture->unknown_features;
	stats->bad_records = counts->bad_records;
	stats->compressed = counts->compressed;
	stats->damaged = capture->damaged || counts->damage.lines.count;
	notes_add_all(&stats->warnings, &capture->warnings);
	notes_add_all(&stats->warnings, &counts->damage);
}
