#include "analyzer/modules/etm/extract.h"

#include "analyzer/modules/etm/losses.h"
#include "analyzer/modules/etm/walk.h"
#include "decoders/coresight/splice.h"
#include "formats/perf/container/source.h"

#define PIECE_SIZE ((size_t)64 * 1024)

/* CPUs are decoded side by side, so their stretches wait in a temporary file, in pieces. */
struct piece {
	uint64_t timestamp, stretch; /* the first of its stretch, and that stretch's number */
	uint64_t offset, size;
};

struct lane {
	struct cs_splicer splicer;
	struct piece piece; /* that the splicer is filling */
	bool is_open, is_dated;
};

struct extraction {
	uint32_t tid;
	const struct task_filter *filter;
	struct etm_extracted *result;
	struct etm_walk walk;
	VEC(struct lane) lanes; /* by the index of the source */
	VEC(struct piece) pieces;
	struct source *spool;
	int status;
	struct error *err;
};

static struct lane *lane_of(struct extraction *job, const struct etm_track *track)
{
	return vec_get(&job->lanes, track->source->index);
}

static void fail(struct extraction *job)
{
	job->status = -1;
	job->walk.stopped = true;
}

static void spool_piece(struct extraction *job, struct lane *lane)
{
	lane->piece.offset = job->result->bytes;
	lane->piece.size = lane->splicer.out.count;
	lane->splicer.out.count = 0;
	lane->is_dated = true; /* all its pieces must sort alike */
	if (!lane->piece.size || job->status)
		return;
	if (source_write(job->spool, lane->piece.offset, lane->splicer.out.items, lane->piece.size,
			 job->err))
		fail(job);
	job->result->bytes += lane->piece.size;
	vec_push(&job->pieces, lane->piece);
}

static void close_stretch(struct extraction *job, struct lane *lane)
{
	if (lane->is_open)
		spool_piece(job, lane);
	lane->is_open = false;
	cs_splicer_end_stretch(&lane->splicer);
}

static void open_stretch(struct extraction *job, struct lane *lane, const struct etm_track *track)
{
	const struct cs_unit *unit = track->source->stream.unit;

	if (!job->result->unit)
		job->result->unit = unit;
	if (!job->status && !cs_units_agree(unit, job->result->unit)) {
		(void)error_set(
			job->err,
			"%s: the thread ran on CPUs whose trace units write different packets, "
			"so no one stream can hold them; choose CPUs of one kind with -C",
			job->walk.sideband->pass->meta->name);
		fail(job);
	}
	lane->is_open = true;
	lane->is_dated = false;
	lane->piece.stretch = job->result->stretches++;
}

static void on_packet(void *state, struct etm_track *track, const struct cs_packet *packet)
{
	struct extraction *job = state;
	struct lane *lane = lane_of(job, track);
	const struct cs_unit *unit = track->source->stream.unit;
	bool keep = track->owner.doubt == ETM_DOUBT_NONE && track->owner.tid == job->tid &&
		    task_filter_allows_track(job->filter, track);

	/* During a gap the thread may have run elsewhere, which timestamps can show. */
	if (!keep || (packet->is_gap && unit->timestamps))
		close_stretch(job, lane);
	cs_splicer_feed(&lane->splicer, unit, packet, keep);
	if (!lane->is_open && lane->splicer.out.count)
		open_stretch(job, lane, track);
	if (track->runs.timestamp && !(lane->is_open && lane->is_dated))
		lane->piece.timestamp = track->runs.timestamp;
	lane->is_dated |= packet->kind == CS_TIMESTAMP;
	if (lane->splicer.out.count >= PIECE_SIZE)
		spool_piece(job, lane);
}

static void on_broken(void *state, struct etm_track *track)
{
	struct lane *lane = lane_of(state, track);

	close_stretch(state, lane);
	cs_splicer_break(&lane->splicer);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	if (a->timestamp != b->timestamp)
		return COMPARE(a->timestamp, b->timestamp);
	return a->stretch != b->stretch ? COMPARE(a->stretch, b->stretch)
					: COMPARE(a->offset, b->offset);
}

static int copy_pieces(struct extraction *job, struct out *out)
{
	VEC(uint8_t) buffer = { 0 };
	int result = 0;
	size_t got;

	vec_sort(&job->pieces, compare_pieces);
	for (size_t i = 0; i < job->pieces.count && !result && !out_stopped(out); i++) {
		const struct piece *piece = &job->pieces.items[i];

		vec_reserve(&buffer, piece->size);
		result = source_read(job->spool, piece->offset, buffer.items, piece->size, &got,
				     job->err);
		if (!result)
			out_write(out, buffer.items, got);
	}
	vec_fini(&buffer);
	return result;
}

int etm_extract(const struct etm_sideband *sideband, uint32_t tid, const struct task_filter *filter,
		struct out *out, struct etm_extracted *extracted, struct error *err)
{
	struct extraction job = { .tid = tid, .filter = filter, .result = extracted, .err = err };
	int result;

	*extracted = (struct etm_extracted){ 0 };
	job.spool = source_temporary(err);
	if (!job.spool)
		return -1;
	etm_walk_init(&job.walk, sideband,
		      &(struct etm_listener){
			      .packet = on_packet, .broken = on_broken, .context = &job });
	result = etm_walk_run(&job.walk, err) || job.status ? -1 : copy_pieces(&job, out);
	etm_count_losses(sideband, job.walk.decoder);
	etm_walk_fini(&job.walk);
	vec_each(lane, &job.lanes)
		cs_splicer_fini(&lane->splicer);
	vec_fini(&job.lanes);
	vec_fini(&job.pieces);
	source_free(job.spool);
	return result;
}
