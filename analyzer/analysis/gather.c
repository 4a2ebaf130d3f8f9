#include "analyzer/analysis/gather.h"

#include "analyzer/analysis/summarize.h"
#include "analyzer/model/runs.h"
#include "analyzer/model/spinlock_tracing.h"
#include "analyzer/naming/naming.h"
#include "analyzer/naming/objects.h"
#include "analyzer/summary/codec.h"

void gathering_fini(struct gathering *gathering)
{
	summary_fini(&gathering->summary);
	notes_fini(&gathering->warnings);
}

static const char *option_for_waits(const struct query *query)
{
	return query->filter.task.time.count   ? "--time"
	       : query->filter.task.cpus.count ? "-C"
	       : query->filter.min_wait_ns     ? "--min-wait"
	       : query->split_cpus	       ? "--by cpu"
					       : NULL;
}

static const char *option_for_reading(const struct query *query)
{
	const struct symbol_options *symbols = &query->symbols;

	return symbols->kallsyms	   ? "--kallsyms"
	       : symbols->vmlinux	   ? "--vmlinux"
	       : symbols->btf		   ? "--btf"
	       : symbols->symfs		   ? "--symfs"
	       : symbols->buildid_dir	   ? "--buildid-dir"
	       : symbols->debuginfod	   ? "--debuginfod"
	       : query->input.formats_from ? "--formats-from"
					   : NULL;
}

int gather_check_inputs(const struct string_list *paths, const struct query *query,
			struct error *err)
{
	const char *unused = option_for_reading(query);
	size_t from_stdin = 0;

	for (size_t i = 0; i < paths->count; i++) {
		from_stdin += !strcmp(paths->items[i], "-");
		if (unused && !summary_file_is_at(paths->items[i]))
			unused = NULL;
	}
	if (from_stdin > 1)
		return error_set(err, "standard input can be read only once");
	if (unused)
		return error_set(err,
				 "%s: a summary has its names already, so %s cannot apply; give it "
				 "with --save",
				 paths->items[0], unused);
	return 0;
}

/* What is only copied needs no more than its recording and its warnings here. */
static void add_recording_alone(struct summary *summary, struct analysis *analysis)
{
	struct interner *strings = &summary->profile.strings;
	struct recording from = analysis->profile.recordings.items[0];

	vec_push(&summary->profile.recordings,
		 (struct recording){ .name = intern_string(strings, from.name),
				     .host = intern_string(strings, from.host),
				     .events = intern_string(strings, from.events),
				     .first_ns = from.first_ns,
				     .last_ns = from.last_ns,
				     .samples = from.samples,
				     .lost = from.lost,
				     .damaged = from.damaged,
				     .waits = from.waits,
				     .blind_spots = from.blind_spots });
	(void)vec_add(&summary->totals);
	vec_each(line, &pass_warnings(analysis->pass)->lines)
		vec_push(&summary->warnings, intern_string(strings, *line));
}

static int add_capture(struct gathering *gathering, const char *path, const struct query *query,
		       struct error *err)
{
	struct out *out = out_open_memory();
	struct query own = *query;

	if (gathering->until_ns)
		own.input.until_ns = gathering->until_ns[gathering->summary.totals.count];

	struct analysis *analysis = summarize_capture(path, &own, out, err);
	size_t size;
	char *encoded = out_take(out, &size);
	int status = analysis ? 0 : -1;

	if (analysis && gathering->copy)
		add_recording_alone(&gathering->summary, analysis);
	analysis_free(analysis);
	if (!status && (gathering->copy ? summary_file_add(gathering->copy, encoded, size, err)
					: summary_decode(&gathering->summary, encoded, size, err)))
		status = error_context(err, "%s: cannot be summarised", path);
	free(encoded);
	return status;
}

static int add_summary(struct gathering *gathering, const char *path, const struct query *query,
		       struct error *err)
{
	const char *option = option_for_waits(query);

	if (option)
		return error_set(err, "%s: a summary has no single waits, so %s needs the capture",
				 path, option);
	return summary_file_load(&gathering->summary, gathering->copy, path, err);
}

/* The same recording twice would pass for two runs that agree. */
static void warn_of_repeats(struct gathering *gathering, size_t first)
{
	const struct profile *profile = &gathering->summary.profile;
	struct interner seen = { 0 };
	const char *example = NULL;

	for (size_t i = first; i < profile->recordings.count; i++) {
		const struct recording *recording = &profile->recordings.items[i];
		uint64_t identity[] = { (uintptr_t)recording->host, recording->first_ns,
					recording->last_ns, recording->samples,
					recording->waits.ns_by_state[WAIT_COMPLETED] };
		size_t known = seen.entries.count;

		if (intern_bytes(&seen, identity, sizeof(identity)) < known && !example)
			example = recording->name;
	}
	if (example)
		notes_add(&gathering->warnings,
			  "%s: this recording is given more than once, and is counted each time",
			  example);
	interner_fini(&seen);
}

int gather(struct gathering *gathering, const struct string_list *paths, const struct query *query,
	   struct error *err)
{
	const struct summary *summary = &gathering->summary;
	size_t first = summary->totals.count, first_warning = summary->warnings.count;

	for (size_t i = 0; i < paths->count; i++) {
		const char *path = paths->items[i];

		if (summary_file_is_at(path) ? add_summary(gathering, path, query, err)
					     : add_capture(gathering, path, query, err))
			return -1;
	}
	/* A summary from before blind spots were stored has only the count of lost records. */
	vec_each(recording, &summary->profile.recordings)
		if (recording->lost && !recording->blind_spots.count[BLIND_LOST])
			recording->blind_spots.count[BLIND_LOST] = 1;
	profile_judge_spinlocks(&gathering->summary.profile);
	warn_of_repeats(gathering, first);
	for (size_t i = first_warning; i < summary->warnings.count; i++)
		notes_add(&gathering->warnings, "%s", summary->warnings.items[i]);
	return 0;
}

static int longest_first(const void *a, const void *b)
{
	const struct wait *x = a, *y = b;

	if (wait_length_ns(x) != wait_length_ns(y))
		return COMPARE(wait_length_ns(y), wait_length_ns(x));
	return COMPARE(x->group, y->group);
}

int gathering_classify(struct gathering *gathering, const struct query *query, struct error *err)
{
	struct profile *profile = &gathering->summary.profile;
	struct rules *rules = rules_load(query->rules.items, query->rules.count, err);

	if (!rules)
		return -1;
	vec_sort(&profile->open_waits, longest_first);
	if (!gathering->keeps_runs_apart)
		profile_join_runs(profile);
	profile_find_callers(profile);
	naming_classify(profile, rules);
	naming_find_objects(profile, NULL);
	rules_free(rules);
	return filter_select_groups(&query->filter, profile, &gathering->warnings, err);
}
