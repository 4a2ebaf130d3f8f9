#include "analyzer/modules/etm/losses.h"

#include "formats/output/units.h"

static void warn(struct pass *pass, const struct etm_losses *losses,
		 const struct cs_slice_tally *slices)
{
	const char *name = pass->meta->name;

	if (losses->damages)
		notes_add(&pass->warnings,
			  "%s: the trace is damaged in %s place%s; %s up to the next sync were "
			  "skipped",
			  name, as_count(losses->damages).text, plural(losses->damages),
			  as_bytes(losses->bytes[ETM_LOSS_DAMAGED]).text);
	if (losses->truncated)
		notes_add(
			&pass->warnings,
			"%s: the trace buffer overflowed %s time%s while recording; a larger `perf "
			"record -m ,SIZE` or an address filter avoids it",
			name, as_count(losses->truncated).text, plural(losses->truncated));
	if (losses->collided)
		notes_add(
			&pass->warnings,
			"%s: the trace buffer filled and paused %s time%s, so trace may be missing "
			"there; a larger `perf record -m ,SIZE` makes that rarer",
			name, as_count(losses->collided).text, plural(losses->collided));
	if (losses->bytes[ETM_LOSS_MISSING])
		notes_add(&pass->warnings, "%s: %s of trace that was written is not in the capture",
			  name, as_bytes(losses->bytes[ETM_LOSS_MISSING]).text);
	if (losses->bytes[ETM_LOSS_UNREADABLE])
		notes_add(
			&pass->warnings,
			"%s: %s of trace is in an unknown format, or from a CPU with no trace unit",
			name, as_bytes(losses->bytes[ETM_LOSS_UNREADABLE]).text);
	if (slices->orphan_bytes)
		notes_add(&pass->warnings,
			  "%s: %s of trace has no AUX record, and is taken to be like the rest",
			  name, as_bytes(slices->orphan_bytes).text);
	if (slices->repeated_bytes)
		notes_add(&pass->warnings, "%s: AUX records overlap by %s, which is decoded once",
			  name, as_bytes(slices->repeated_bytes).text);
}

struct etm_losses etm_count_losses(const struct etm_sideband *sideband,
				   const struct cs_decoder *decoder)
{
	const struct cs_slices *slices = &sideband->trace.slices;
	struct etm_losses losses = {
		.read_bytes = decoder->read_bytes,
		.bytes = { [ETM_LOSS_NO_TRACE_ID] = decoder->frame_tally.no_id,
			   [ETM_LOSS_FOREIGN] = decoder->frame_tally.foreign,
			   [ETM_LOSS_UNREADABLE] = decoder->unreadable_bytes,
			   [ETM_LOSS_MISSING] = decoder->cut_off_bytes },
		.truncated = slices->tally.truncated,
		.collided = slices->tally.collided,
	};

	/* To keep only the newest trace is what a snapshot is for. */
	if (!slices->snapshot)
		losses.bytes[ETM_LOSS_MISSING] =
			add_saturating(decoder->cut_off_bytes, slices->tally.missing_bytes);
	vec_each(source, &decoder->sources) {
		const struct cs_stream *stream = &(*source)->stream;

		losses.bytes[ETM_LOSS_UNSYNCED] += stream->skipped[CS_SKIP_UNSYNCED];
		losses.bytes[ETM_LOSS_DAMAGED] += stream->skipped[CS_SKIP_DAMAGED];
		losses.bytes[ETM_LOSS_CUT] += stream->skipped[CS_SKIP_CUT];
		losses.damages += stream->damages;
	}
	warn(sideband->pass, &losses, &slices->tally);
	sideband->pass->flawed |= losses.damages || losses.truncated || losses.collided ||
				  losses.bytes[ETM_LOSS_MISSING] ||
				  losses.bytes[ETM_LOSS_UNREADABLE];
	return losses;
}
