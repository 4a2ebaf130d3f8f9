#include "analyzer/render/etm_words.h"

#include "analyzer/query/labels.h"
#include "formats/output/units.h"

static const struct {
	const char *name, *sentence;
} methods[] = {
	[ETM_BY_CONTEXT_ID] = { "context-id", "Threads are read from the trace's context IDs." },
	[ETM_BY_BUFFER] = { "buffer", "Each buffer holds one thread's trace (--per-thread)." },
	[ETM_BY_SWITCHES] = { "switches",
			      "Threads are inferred from the switches, at each timestamp." },
	[ETM_BY_SLICE] = { "slice", "Threads are inferred, where only one ran on a CPU while a "
				    "slice of its trace was written." },
};

static const struct {
	const char *name, *sentence;
} id_states[] = {
	[ETM_IDS_PRESENT] = { "present", NULL },
	[ETM_IDS_NOT_ASKED_FOR] = { "off",
				    "The trace has no context IDs: the option was off. Record "
				    "with -e cs_etm/contextid/." },
	[ETM_IDS_ABSENT] = { "absent",
			     "The trace has no context IDs, though they were asked for. The kernel "
			     "leaves them out when the recorder is in a PID namespace, so record "
			     "from "
			     "outside the container." },
	[ETM_IDS_ZERO] = { "zero",
			   "The trace has no context IDs but 0. The kernel was probably built "
			   "without CONFIG_PID_IN_CONTEXTIDR." },
};

const char *etm_why_no_ids(const struct etm_sideband *sideband)
{
	return sideband->method == ETM_BY_BUFFER ? NULL : id_states[sideband->ids].sentence;
}

char *etm_who_label(const struct etm_who *who)
{
	return thread_label(
		&(struct thread){ .pid = who->pid,
				  .tid = who->tid <= INT32_MAX ? (int32_t)who->tid : TID_UNKNOWN,
				  .comm = who->comm });
}

char *etm_name_label(const struct etm_name_key *name)
{
	if (name->function || name->is_missing)
		return xstrdup(name->function ? name->function : name->module);
	return xasprintf("[%s]", name->module ? name->module : "unknown");
}

static void describe_size(struct out *out, const struct etm_summary *summary)
{
	const struct cs_metadata *metadata = &summary->sideband->trace.metadata;
	const struct etm_amount *total = &summary->figures.total;
	struct cs_unit_name name = cs_unit_name(
		summary->cpus.count ? summary->cpus.items[0].unit : &metadata->cpus.items[0].unit);
	bool is_mixed = false;

	vec_each(cpu, &summary->cpus)
		is_mixed |= strcmp(cs_unit_name(cpu->unit).text, name.text) != 0;
	out_paragraph(out, STYLE_PLAIN, 2, "  %s of %s%s trace holds %s packet%s.",
		      as_bytes(summary->losses.read_bytes).text, name.text,
		      is_mixed ? " and other" : "", as_count(summary->packets).text,
		      plural(summary->packets));
	if (total->packets != summary->packets)
		out_paragraph(out, STYLE_PLAIN, 2, "  The filter selects %s of them.",
			      as_count(total->packets).text);
}

static void describe_threads(struct out *out, const struct etm_summary *summary)
{
	const struct etm_sideband *sideband = summary->sideband;
	const char *why = etm_why_no_ids(sideband);

	if (why)
		out_paragraph(out, STYLE_WARNING, 2, "  %s", why);
	out_paragraph(out, STYLE_PLAIN, 2, "  %s", methods[sideband->method].sentence);
	if (sideband->method == ETM_BY_CONTEXT_ID && summary->threads.count == 1 &&
	    summary->threads.items[0].who.pid < 0 &&
	    summary->figures.total.packets == summary->packets)
		out_paragraph(
			out, STYLE_WARNING, 2,
			"  The only ID is one that no record names. The kernel may have been built "
			"without CONFIG_PID_IN_CONTEXTIDR, so that the ID is not a tid.");
}

static void describe_check(struct out *out, const struct etm_summary *summary)
{
	const uint64_t *verdicts = summary->verdicts;

	if (summary->check != ETM_CHECK_NONE)
		out_paragraph(
			out, verdicts[ETM_CONFLICTS] ? STYLE_BAD : STYLE_PLAIN, 2,
			"  Changes of thread, checked against the switches by %s: %s agree%s, %s "
			"conflict%s, %s unchecked.",
			summary->check == ETM_CHECK_BY_TIME ? "time" : "order",
			as_count(verdicts[ETM_AGREES]).text, verdicts[ETM_AGREES] == 1 ? "s" : "",
			as_count(verdicts[ETM_CONFLICTS]).text,
			verdicts[ETM_CONFLICTS] == 1 ? "s" : "",
			as_count(verdicts[ETM_UNCHECKED]).text);
	else if (summary->sideband->method == ETM_BY_CONTEXT_ID)
		out_paragraph(out, STYLE_DIM, 2,
			      "  The capture has no switches by CPU to check them against.");
}

void etm_describe_text(struct out *out, const struct etm_summary *summary)
{
	const struct cs_trace *trace = &summary->sideband->trace;

	out_paragraph(out, STYLE_BOLD, 0, "CoreSight trace");
	describe_size(out, summary);
	if (!summary->packets)
		return;
	describe_threads(out, summary);
	describe_check(out, summary);
	if (trace->clock == CS_CLOCK_UNRELATED)
		out_paragraph(out, STYLE_DIM, 2,
			      "  Timestamps are left as ticks of the trace's own clock: %s.",
			      trace->why_unrelated);
}

void etm_describe_json(struct jw *json, const struct etm_summary *summary)
{
	static const char *const clocks[] = {
		[CS_CLOCK_NONE] = "none", [CS_CLOCK_UNRELATED] = "ticks", [CS_CLOCK_CONVERTS] = "ns"
	};
	static const char *const checks[] = {
		[ETM_CHECK_BY_TIME] = "time", [ETM_CHECK_BY_ORDER] = "order"
	};
	const struct etm_sideband *sideband = summary->sideband;

	jw_uint(json, "bytes", summary->losses.read_bytes);
	jw_uint(json, "packets", summary->packets);
	jw_string(json, "thread_evidence", methods[sideband->method].name);
	jw_string(json, "context_ids", id_states[sideband->ids].name);
	jw_string(json, "why_no_context_ids", etm_why_no_ids(sideband));
	jw_string(json, "timestamps", clocks[sideband->trace.clock]);
	jw_object(json, "checks");
	jw_string(json, "by", checks[summary->check]);
	for (enum etm_verdict verdict = 0; verdict < ETM_VERDICT_COUNT; verdict++)
		jw_uint(json, etm_verdict_name(verdict), summary->verdicts[verdict]);
	jw_end(json);
}
