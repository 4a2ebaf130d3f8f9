#include "analyzer/analysis/analysis.h"

#include "analyzer/engine/profile_build.h"
#include "analyzer/engine/waits.h"

extern const struct module contention_module, mmap_lock_module, blame_module, bursts_module,
	lockdep_module, futex_module, wait_cpu_module, cpu_usage_module, etm_module, plugins_module;

/* In the order in which they get each event. A new one is a folder in modules/ and a line here. */
static const struct module *const modules[] = {
	&contention_module, &mmap_lock_module, &blame_module,	  &bursts_module, &lockdep_module,
	&futex_module,	    &wait_cpu_module,  &cpu_usage_module, &etm_module,	  &plugins_module,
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
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		if (!modules[i]->wanted(pass, &analysis->query))
			continue;

		void *state = pass_add(pass, modules[i], &analysis->query, err);

		if (!state)
			return explain_by_damage(pass, err);
		if (!pass->rewinds)
			vec_push(&analysis->modules, (struct active_module){ modules[i], state });
	}
	return 0;
}

struct analysis *analysis_over(struct pass *pass, const struct query *query, struct error *err)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->query = *query;
	analysis->pass = pass;
	pass->stacks.kernel_only = !query->user_frames;
	analysis->rules = rules_load(query->rules.items, query->rules.count, err);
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
	vec_fini(&analysis->modules);
	free(analysis);
}

bool analysis_has_waits(const struct analysis *analysis)
{
	return waits_expected(analysis->waits);
}

void *analysis_state(const struct analysis *analysis, const struct module *module)
{
	vec_each(active, &analysis->modules)
		if (active->module == module)
			return active->state;
	return NULL;
}

static bool found_anything(const struct analysis *analysis)
{
	vec_each(active, &analysis->modules)
		if (active->module->found && active->module->found(active->state))
			return true;
	return analysis_has_waits(analysis);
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

static void warn_of_mispairing(struct pass *pass)
{
	pass_warnings(pass); /* the damage itself is told first */
	notes_add(&pass->warnings,
		  "%s: long waits may be false, and totals too high: where records are missing, "
		  "one wait's begin can meet another's end",
		  pass->meta->name);
}

int analysis_run(struct analysis *analysis, struct error *err)
{
	struct profile *profile = &analysis->profile;
	struct pass *pass = analysis->pass;

	if (pass_run(pass, err) || profile_build(profile, pass, analysis->waits, err))
		return -1;
	naming_gather_facts(profile, pass);
	vec_each(active, &analysis->modules)
		if (active->module->annotate &&
		    active->module->annotate(active->state, profile, err))
			return -1;
	if (!found_anything(analysis))
		return refuse_capture(analysis, err);
	if (recording_may_mispair(profile->recordings.items))
		warn_of_mispairing(pass);
	profile_find_callers(profile);
	naming_classify(profile, analysis->rules);
	return filter_select_groups(&analysis->query.filter, profile, &pass->warnings, err);
}

int analysis_replay(struct analysis *analysis, struct error *err)
{
	return pass_rewind(analysis->pass, err) ? -1 : add_modules(analysis, err);
}
