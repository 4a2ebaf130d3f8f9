#include "analyzer/modules/etm/walk.h"

static struct etm_owner doubtful(enum etm_doubt doubt)
{
	return (struct etm_owner){ .doubt = doubt };
}

static struct etm_owner owner_of_tid(int32_t tid)
{
	return tid < 0 ? doubtful(ETM_DOUBT_NO_EVIDENCE)
		       : (struct etm_owner){ ETM_DOUBT_NONE, tid };
}

static void emit_run(void *state, const struct etm_run *run)
{
	struct etm_track *track = state;
	const struct etm_listener *listener = &track->walk->listener;

	if (listener->run)
		listener->run(listener->context, track, run);
}

static NOINLINE struct etm_track *new_track(struct etm_walk *walk, const struct cs_source *source)
{
	struct etm_track *track = xcalloc(1, sizeof(*track));

	track->walk = walk;
	track->source = source;
	etm_window_init(&track->window, walk->sideband, source->cpu);
	track->runs = (struct etm_runs){ .emit = emit_run, .context = track };
	track->is_broken = true;
	return *vec_get(&walk->tracks, source->index) = track;
}

static struct etm_track *track_of(struct etm_walk *walk, struct cs_stream *stream)
{
	const struct cs_source *source = cs_source_of(stream);

	if (likely(source->index < walk->tracks.count && walk->tracks.items[source->index]))
		return walk->tracks.items[source->index];
	return new_track(walk, source);
}

static struct etm_owner owner_of_slice(const struct etm_track *track)
{
	const struct etm_sideband *sideband = track->walk->sideband;

	switch (sideband->method) {
	case ETM_BY_CONTEXT_ID:
		return doubtful(ETM_DOUBT_BEFORE_ID);
	case ETM_BY_BUFFER:
		return owner_of_tid(track->slice.range.buffer);
	case ETM_BY_SLICE:
		return owner_of_tid(etm_only_tid(sideband, &track->window));
	default:
		return doubtful(ETM_DOUBT_NO_EVIDENCE);
	}
}

static NOINLINE void resume(struct etm_track *track)
{
	const struct cs_slice *slice = track->walk->decoder->slice;

	if (track->slice_ordinal != track->walk->decoder->slice_ordinal) {
		/* A hole splits a run of the sink into slices that share its time. */
		if (!track->slice_ordinal || track->slice.time_ns != slice->time_ns)
			etm_window_advance(&track->window, slice->time_ns);
		track->slice = *slice;
		track->slice_ordinal = track->walk->decoder->slice_ordinal;
		track->slice_owner = owner_of_slice(track);
	}
	track->is_broken = track->knows_who = false;
	track->owner = track->slice_owner;
	track->level = CS_LEVEL_UNKNOWN;
	etm_runs_cut(&track->runs, &track->source->stream.tally, track->owner, track->level,
		     ETM_JOIN_LOSS);
}

/* Timestamps that were skimmed have only changed the stream. */
static ALWAYS_INLINE void catch_up(struct etm_track *track)
{
	const struct cs_stream *stream = &track->source->stream;

	if (track->runs.undated.count)
		etm_runs_stamp(&track->runs, stream->first_skimmed.timestamp,
			       stream->first_skimmed.branches);
	if (!track->runs.undated.count)
		etm_runs_stamp(&track->runs, stream->history.timestamp,
			       stream->tally.stamped_branches);
}

static NOINLINE struct etm_owner owner_by_switches(const struct etm_track *track,
						   uint64_t timestamp)
{
	const struct etm_sideband *sideband = track->walk->sideband;
	uint32_t thread =
		turn_at(&sideband->switches, track->source->cpu, etm_ns(sideband, timestamp))
			.thread;

	return owner_of_tid(thread == NO_ID ? TID_UNKNOWN
					    : threads_get(&sideband->pass->threads, thread)->tid);
}

static struct etm_owner owner_after(const struct etm_sideband *sideband,
				    const struct etm_track *track, const struct cs_packet *packet)
{
	uint32_t tid;

	if (sideband->method == ETM_BY_CONTEXT_ID) {
		if (etm_tid_in(sideband, track->source->stream.unit, packet, &tid))
			return (struct etm_owner){ ETM_DOUBT_NONE, tid };
		if (packet->is_loss)
			return doubtful(ETM_DOUBT_OVERFLOW);
	} else if (sideband->method == ETM_BY_SWITCHES) {
		if (packet->kind == CS_TIMESTAMP)
			return owner_by_switches(track, packet->number);
		if (packet->is_gap || packet->is_loss)
			return doubtful(ETM_DOUBT_NO_EVIDENCE);
	}
	return track->owner;
}

static void follow(const struct etm_walk *walk, struct etm_track *track,
		   const struct cs_packet *packet)
{
	const struct cs_tally *tally = &track->source->stream.tally;
	struct etm_owner owner = owner_after(walk->sideband, track, packet);
	uint8_t level = packet->has_context ? packet->context.level : track->level;
	enum etm_join join = packet->is_gap ? ETM_JOIN_GAP : ETM_JOIN_DIRECT;
	bool is_timestamp = packet->kind == CS_TIMESTAMP;
	bool changes_hands = owner.doubt != track->owner.doubt || owner.tid != track->owner.tid;

	if (packet->is_loss) {
		join = ETM_JOIN_LOSS;
		level = CS_LEVEL_UNKNOWN;
	}
	catch_up(track);
	if (changes_hands || level != track->level || join != ETM_JOIN_DIRECT ||
	    (is_timestamp && walk->listener.short_runs))
		etm_runs_cut(&track->runs, tally, owner, level, join);
	if (is_timestamp)
		etm_runs_stamp(&track->runs, packet->number, tally->branches);
	if (changes_hands || (is_timestamp && etm_has_time(walk->sideband)))
		track->knows_who = false;
	track->owner = owner;
	track->level = level;
}

static void on_packet(void *state, struct cs_stream *stream, const struct cs_packet *packet)
{
	struct etm_walk *walk = state;
	struct etm_track *track = track_of(walk, stream);

	if (unlikely(track->is_broken))
		resume(track);
	follow(walk, track, packet);
	stream->wants_timestamps =
		walk->listener.short_runs || walk->sideband->method == ETM_BY_SWITCHES;
	if (walk->listener.packet)
		walk->listener.packet(walk->listener.context, track, packet);
}

static void on_broken(void *state, struct cs_stream *stream)
{
	struct etm_walk *walk = state;
	struct etm_track *track = track_of(walk, stream);

	catch_up(track);
	etm_runs_break(&track->runs, &stream->tally);
	track->is_broken = true;
	if (walk->listener.broken)
		walk->listener.broken(walk->listener.context, track);
}

void etm_walk_init(struct etm_walk *walk, const struct etm_sideband *sideband,
		   const struct etm_listener *listener)
{
	*walk = (struct etm_walk){ .sideband = sideband, .listener = *listener };
	walk->decoder = cs_decoder_new(&sideband->trace, sideband->pass->reader,
				       &(struct cs_listener){ .packet = on_packet,
							      .broken = on_broken,
							      .context = walk,
							      .skim = !listener->packet });
}

void etm_walk_fini(struct etm_walk *walk)
{
	vec_each(track, &walk->tracks) {
		if (!*track)
			continue;
		etm_runs_fini(&(*track)->runs);
		etm_window_fini(&(*track)->window);
		free(*track);
	}
	vec_fini(&walk->tracks);
	cs_decoder_free(walk->decoder);
}

int etm_walk_run(struct etm_walk *walk, struct error *err)
{
	int more = 1;

	while (more > 0 && !walk->stopped)
		more = cs_decoder_step(walk->decoder, err);
	return MIN(more, 0);
}

uint64_t etm_track_ns(const struct etm_track *track)
{
	return etm_ns(track->walk->sideband, track->runs.timestamp);
}

const struct etm_who *etm_track_who(struct etm_track *track)
{
	if (track->owner.doubt != ETM_DOUBT_NONE)
		return &etm_nobody;
	if (!track->knows_who)
		track->who = etm_identify(track->walk->sideband, &track->window, track->owner.tid,
					  etm_track_ns(track));
	track->knows_who = true;
	return &track->who;
}

bool task_filter_allows_track(const struct task_filter *filter, struct etm_track *track)
{
	if (filter->time.count) {
		uint64_t time_ns = etm_track_ns(track);

		if (!time_ns || !time_windows_overlap(&filter->time, time_ns, time_ns))
			return false;
	}
	return id_ranges_allow(&filter->cpus, track->source->cpu) &&
	       task_filter_allows_who(filter, etm_track_who(track));
}
