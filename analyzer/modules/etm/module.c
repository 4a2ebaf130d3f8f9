/* Hardware trace as a part of `report`. */
#include "analyzer/render/etm.h"
#include "decoders/aux_target.h"

static void *create(struct pass *pass, const void *query, struct error *err)
{
	const struct etm_sideband *sideband = pass_add(pass, &etm_sideband_reducer, NULL, err);
	struct etm_summary summary = { sideband, &((const struct query *)query)->filter.task,
				       .keeps_changes = false };

	return sideband ? xmemdup(&summary, sizeof(summary)) : NULL;
}

static void destroy(void *state)
{
	etm_summary_fini(state);
	free(state);
}

static const struct reducer summary_reducer = {
	.name = "etm",
	.create = create,
	.destroy = destroy,
};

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
static int annotate(void *state, struct analysis *analysis, struct error *err)
{
	struct etm_summary *summary = state;
	const struct cs_trace *trace = &summary->sideband->trace;
	struct pass *pass = analysis->pass;

	if (found(summary))
		return etm_summarise(summary, err);
	if (trace->is_readable && etm_check_filter(summary->sideband, summary->filter, err))
		notes_add(&pass->warnings, "%s; the trace is left out", err->message);
	else if (trace->kind)
		notes_add(&pass->warnings, "%s: %s", pass->meta->name, trace->problem.message);
	pass->flawed |= trace->is_coresight && !trace->is_readable;
	return 0;
}

static void write_text(const void *state, UNUSED const struct analysis *analysis, struct out *out)
{
	if (!found(state))
		return;
	out_char(out, '\n');
	etm_write_section(out, state);
}

static void write_json(const void *state, UNUSED const struct analysis *analysis, struct jw *json)
{
	if (!found(state))
		return;
	jw_object(json, "etm");
	etm_write_summary(&(struct page){ FORMAT_JSON, json->out, json }, state, SIZE_MAX);
	jw_end(json);
}

const struct topic topic_etm = {
	.reducer = &summary_reducer,
	.wanted = wanted,
	.annotate = annotate,
	.found = found,
	.write_text = write_text,
	.write_json = write_json,
};
