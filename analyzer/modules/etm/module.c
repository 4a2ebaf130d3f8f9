/* Hardware trace as a part of `report`. */
#include "analyzer/modules/etm/summary.h"
#include "decoders/aux_target.h"

static void *create(struct pass *pass, const void *query, struct error *err)
{
	const struct etm_sideband *sideband = pass_add(pass, &etm_sideband_module, NULL, err);
	struct etm_summary summary = { sideband, &((const struct query *)query)->filter.task,
				       .keeps_changes = false };

	return sideband ? xmemdup(&summary, sizeof(summary)) : NULL;
}

static void destroy(void *state)
{
	etm_summary_fini(state);
	free(state);
}

static bool wanted(const struct pass *pass, const struct query *query)
{
	return query->sections && aux_event(pass->meta);
}

static bool found(const void *state)
{
	const struct etm_summary *summary = state;
	const struct etm_sideband *sideband = summary->sideband;
	struct error unused;

	return sideband->trace.is_readable && !etm_check_filter(sideband, summary->filter, &unused);
}

/* Trace that cannot be shown does not stop the rest of the report. */
static int annotate(void *state, UNUSED struct profile *profile, struct error *err)
{
	struct etm_summary *summary = state;
	const struct cs_trace *trace = &summary->sideband->trace;
	struct pass *pass = summary->sideband->pass;

	if (found(summary))
		return etm_summarise(summary, err);
	if (trace->is_readable && etm_check_filter(summary->sideband, summary->filter, err))
		notes_add(&pass->warnings, "%s; the trace is left out", err->message);
	else if (trace->kind)
		notes_add(&pass->warnings, "%s: %s", pass->meta->name, trace->problem.message);
	pass->flawed |= trace->is_coresight && !trace->is_readable;
	return 0;
}

const struct module etm_module = {
	.name = "etm",
	.create = create,
	.destroy = destroy,
	.wanted = wanted,
	.annotate = annotate,
	.found = found,
};
