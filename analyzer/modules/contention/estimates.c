#include "analyzer/modules/contention/estimates.h"

#include "analyzer/engine/waits.h"
#include "analyzer/modules/contention/flags.h"

/* An unpaired begin still gives its lock a type and a name. */
static void add_begin(struct estimates *estimates, const struct event *event, uint32_t flags,
		      struct site site)
{
	struct wait_start start = contention_start(estimates->pass, event, flags, site);

	waits_drop(estimates->waits, waits_open(estimates->waits, &start)->slot);
}

static void feed_sample(void *state, const struct perf_record *record, UNUSED unsigned which)
{
	struct estimates *estimates = state;
	struct pass *pass = estimates->pass;
	const struct perf_attr *attr = &pass->meta->events.items[record->event]->attr;
	struct perf_sample sample;
	struct event event;
	struct error ignored;
	uint32_t flags;

	if (!event_decode_whole(&pass->decoder, record, &event, &flags) ||
	    event.kind == EVENT_UNREADABLE ||
	    perf_sample_parse(pass->meta, record, &sample, &ignored))
		return;

	struct site site = site_of_sample(pass, record);

	if (event.kind == EVENT_LOCK_BEGIN) {
		add_begin(estimates, &event, flags, site);
		return;
	}

	struct estimate_key key = { event.address, site.stack };
	struct estimate *estimate = table_get(&estimates->all, &key);

	estimate->samples++;
	estimate->waits = add_saturating(estimate->waits, attr->sample_type & PERF_SAMPLE_PERIOD
								  ? sample.period
								  : attr->sample_period);
	waits_unmatched_end(estimates->waits, event.address, pass_thread_of(pass, &event),
			    event.ret, event.time_ns);
}

static void *create(struct pass *pass, const void *query, struct error *err)
{
	struct estimates estimates = { .pass = pass,
				       .waits = pass_add(pass, &waits_module, query, err) };

	if (event_decoder_want(&pass->decoder, EVENT_LOCK_BEGIN, err) ||
	    event_decoder_want(&pass->decoder, EVENT_LOCK_END, err))
		return NULL;
	waits_expect(estimates.waits);
	return xmemdup(&estimates, sizeof(estimates));
}

static void destroy(void *state)
{
	struct estimates *estimates = state;

	table_fini(&estimates->all);
	free(estimates);
}

static bool wanted(const struct pass *pass, UNUSED const struct query *query)
{
	return perf_meta_event(pass->meta, EVENT_CONTENTION_BEGIN) &&
	       perf_meta_event(pass->meta, EVENT_CONTENTION_END) &&
	       !(pass_has_kind(pass, EVENT_LOCK_BEGIN) && pass_has_kind(pass, EVENT_LOCK_END));
}

const struct module estimates_module = {
	.name = "estimates",
	.events = (const char *const[]){ EVENT_CONTENTION_BEGIN, EVENT_CONTENTION_END, NULL },
	.create = create,
	.feed_sample = feed_sample,
	.destroy = destroy,
	.wanted = wanted,
};
