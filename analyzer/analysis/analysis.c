#include "analyzer/analysis/analysis.h"

#include "analyzer/analysis/held_code.h"
#include "analyzer/engine/profile_build.h"
#include "analyzer/engine/waits.h"
#include "analyzer/modules/contention/estimates.h"
#include "analyzer/modules/scheduler/context.h"
#include "analyzer/naming/objects.h"
#include "analyzer/naming/rules.h"

extern const struct module contention_module, mmap_lock_module, bursts_module, lockdep_module,
	futex_module, wait_cpu_module, cpu_usage_module, etm_module, plugins_module;
extern const struct module descriptors_module, exposure_module, untraced_module;

/* In the order in which they get each event. A new one is a folder in modules/ and a line here. */
static const struct module *const modules[] = {
	&contention_module, &estimates_module,	 &mmap_lock_module, &blame_module,
	&bursts_module,	    &lockdep_module,	 &futex_module,	    &wait_cpu_module,
	&cpu_usage_module,  &descriptors_module, &exposure_module,  &untraced_module,
	&etm_module,	    &held_code_module,	 &plugins_module,
};

static bool lacks_formats(const struct perf_meta *meta)
{
	vec_each(event, &meta->events)
		if (perf_event_lacks_format(*event))
			return true;
	return false;
}

/* Damage that took a pipe's formats is among its records, and only reading them finds its place. */
static int explain_by_damage(struct pass *pass, struct error *err)
{
	struct perf_batch batch;
	struct error unused;

	if (!pass_first_damage(pass) && lacks_formats(pass->meta))
		while (perf_reader_next(pass->reader, &batch, &unused) > 0)
			continue;
	return pass_first_damage(pass) ? error_context(err, "%s", pass_first_damage(pass)) : -1;
}

static int add_modules(struct analysis *analysis, struct error *err)
{
	struct pass *pass = analysis->pass;

	analysis->waits = pass_add(pass, &waits_module, &analysis->query, err);
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		if (modules[i]->wanted(pass, &analysis->query) &&
		    !pass_add(pass, modules[i], &analysis->query, err))
			return explain_by_damage(pass, err);
	return 0;
}

struct analysis *analysis_over(struct pass *pass, const struct query *query, struct error *err)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->query = *query;
	analysis->pass = pass;
	query_for_filter(&analysis->query);
	pass->decoder.user_frames = analysis->query.user_frames;
	analysis->rules = rules_load(query->rules.items, query->rules.count, err);
	pass->user_patterns = analysis->rules ? &analysis->rules->user_patterns : NULL;
	if (!analysis->rules || time_windows_resolve(&query->filter.task.time, pass->reader, err) ||
	    add_modules(analysis, err)) {
		analysis_free(analysis);
		return NULL;
	}
	return analysis;
}

struct analysis *analysis_open(const struct query *query, struct error *err)
{
	struct input_options input = query->input;

	input.rewindable |= query->filter.task.time.relative;

	struct pass *pass = pass_open(&input, &query->symbols, err);

	return pass ? analysis_over(pass, query, err) : NULL;
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	pass_free(analysis->pass);
	profile_fini(&analysis->profile);
	rules_free(analysis->rules);
	free(analysis);
}

bool analysis_has_waits(const struct analysis *analysis)
{
	return waits_expected(analysis->waits);
}

void *analysis_state(const struct analysis *analysis, const struct module *module)
{
	return pass_state(analysis->pass, module);
}

struct wait_scan analysis_scan(const struct analysis *analysis)
{
	return (struct wait_scan){ { .table = waits_table(analysis->waits) }, &analysis->profile };
}

int analysis_keep_slices(struct analysis *analysis, struct error *err)
{
	if (!context_is_recorded(analysis->pass))
		return 0;

	struct context *context = pass_add(analysis->pass, &context_module, NULL, err);

	if (context)
		context_keep_slices(context);
	return context ? 0 : -1;
}

struct row_scan analysis_scan_slices(const struct analysis *analysis)
{
	static const struct row_table none;
	const struct context *context = analysis_state(analysis, &context_module);

	return (struct row_scan){ .table = context ? context_slices(context) : &none };
}

static int refuse_capture(const struct analysis *analysis, struct error *err)
{
	const struct perf_meta *meta = analysis->pass->meta;
	const char *damage = pass_first_damage(analysis->pass);
	const char *events = analysis->profile.recordings.items[0].events;

	if (damage)
		return error_set(err,
				 "%s; what is left has no lock events that can be recognised "
				 "(--formats-from may help)",
				 damage);
	return error_set(err, "%s: has no %s (its events: %.120s); " HOW_TO_RECORD_LOCKS,
			 meta->name,
			 strstr(events, "lock:contention_") ? "pair of lock events" : "lock events",
			 *events ? events : "none");
}

int analysis_read(struct analysis *analysis, struct error *err)
{
	struct profile *profile = &analysis->profile;
	struct pass *pass = analysis->pass;

	if (pass_run(pass, err) || profile_build(profile, pass, analysis->waits, err))
		return -1;
	naming_gather_facts(profile, pass);
	if (pass_annotate(pass, profile, err))
		return -1;
	if (!pass_found_anything(pass) && !analysis_has_waits(analysis))
		return refuse_capture(analysis, err);
	return 0;
}

int analysis_run(struct analysis *analysis, struct error *err)
{
	struct profile *profile = &analysis->profile;

	if (analysis_read(analysis, err))
		return -1;
	profile_find_callers(profile);
	naming_classify(profile, analysis->rules);
	naming_find_objects(profile, analysis->pass->symbolizer);
	return filter_select_groups(&analysis->query.filter, profile, &analysis->pass->warnings,
				    err);
}
