#include "formats/perf/sorting/intake.h"

void intake_init(struct intake *intake, const struct capture *capture)
{
	*intake = (struct intake){ .capture = capture };
	census_init(&intake->census, capture);
}

void intake_fini(struct intake *intake)
{
	census_fini(&intake->census);
}

/*
 * A round only says that every ring was visited. So what comes after it is no older than the
 * newest record of the round before. This round must reach that time too, or one damaged stamp far
 * in the future would settle all the rest of the capture.
 */
static void finish_round(struct intake *intake)
{
	if (!intake->newest_ns)
		return;
	intake->settled_ns = MIN(intake->last_round_newest_ns, intake->newest_ns);
	intake->last_round_newest_ns = intake->newest_ns;
	intake->census.last_ns = MAX(intake->census.last_ns, intake->newest_ns);
	intake->newest_ns = 0;
}

void intake_record(struct intake *intake, struct chunk *chunk, const uint8_t *bytes,
		   struct record_header header, uint64_t file_offset)
{
	const struct capture *capture = intake->capture;
	struct perf_record record;

	record_start(&record, bytes, header, file_offset);

	bool sound = decode_record(&capture->meta, &capture->events, &record);

	if (sound && header.type == PERF_RECORD_SAMPLE)
		intake->census.samples[record.event]++;
	else
		census_count(&intake->census, capture, &record, sound);
	if (!sound)
		return;
	if (header.type == PERF_RECORD_FINISHED_ROUND)
		finish_round(intake);
	if (intake->folder)
		folder_note(intake->folder, &record);
	intake->newest_ns = MAX(intake->newest_ns, record.time_ns);
	vec_push(&chunk->records, record);
}

/* Returns where the samples that start at `at` end. The chunk has a record already. */
static size_t take_usual_samples(struct intake *intake, struct chunk *chunk, size_t at,
				 uint64_t origin)
{
	struct sample_stretch stretch = {
		.bytes = chunk->bytes + at,
		.bytes_end = chunk->bytes + chunk->size,
		.record = chunk->records.items + chunk->records.count,
		.records_end = chunk->records.items + chunk->records.capacity,
		.file_offset = chunk->inflated ? origin : origin + at,
		.inflated = chunk->inflated,
		.counts = intake->census.samples,
		.newest_ns = intake->newest_ns,
	};

	decode_usual_samples(&intake->capture->events, &stretch);
	chunk->records.count = stretch.record - chunk->records.items;
	intake->newest_ns = stretch.newest_ns;
	return stretch.bytes - chunk->bytes;
}

/* Whether a record is whole, and needs no more than decoding. */
static bool is_simple(const uint8_t *bytes, struct record_header header, size_t left, bool swap)
{
	return record_header_is_plausible(header) && header.size <= left &&
	       !record_is_compressed(header.type) && !record_payload_size(bytes, header, swap);
}

size_t intake_in_place(struct intake *intake, struct chunk *chunk, size_t at, uint64_t origin)
{
	bool swap = intake->capture->meta.swap;

	while (chunk->size - at >= PERF_RECORD_HEADER_SIZE) {
		const uint8_t *bytes = chunk->bytes + at;
		struct record_header header = record_header_at(bytes, swap);

		if (!is_simple(bytes, header, chunk->size - at, swap))
			break;
		intake_record(intake, chunk, bytes, header, chunk->inflated ? origin : origin + at);
		at += header.size;
		if (!swap && header.type == PERF_RECORD_SAMPLE && chunk->records.count)
			at = take_usual_samples(intake, chunk, at, origin);
	}
	return at;
}

/* Copies and takes the next record, if it is simple and there is room. */
static bool copy_record(struct intake *intake, struct chunk *chunk, struct fold_input *in)
{
	struct record_header header = record_header_at(in->bytes, false);

	if (header.size > chunk->capacity - chunk->size ||
	    !is_simple(in->bytes, header, in->end - in->bytes, false))
		return false;
	intake_record(intake, chunk, memcpy(chunk->bytes + chunk->size, in->bytes, header.size),
		      header, in->file_offset);
	chunk->size += header.size;
	fold_input_skip(in, header.size);
	return true;
}

size_t intake_folding(struct intake *intake, struct chunk *chunk, struct cursor bytes)
{
	struct fold_input in = { bytes.at, bytes.at + bytes.left, bytes.file_offset,
				 chunk->inflated };

	while (in.end - in.bytes >= PERF_RECORD_HEADER_SIZE) {
		uint64_t newest_ns = load_u32(in.bytes, false) == PERF_RECORD_SAMPLE
					     ? fold_usual_samples(intake->folder, &in, chunk,
								  intake->census.samples)
					     : 0;

		intake->newest_ns = MAX(intake->newest_ns, newest_ns);
		if (!newest_ns && !copy_record(intake, chunk, &in))
			break;
	}
	return in.bytes - bytes.at;
}

void intake_seal(struct intake *intake, struct chunk *chunk)
{
	chunk_find_runs(chunk);
	intake->census.pairs += chunk->pairs.count;
	chunk->settled_ns = intake->settled_ns;
	intake->census.first_ns = earliest_time(intake->census.first_ns, chunk->first_ns);
	intake->census.last_ns = MAX(intake->census.last_ns, intake->newest_ns);
}
