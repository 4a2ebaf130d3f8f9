#include "analyzer/render/heading.h"

#include "analyzer/model/spinlock_tracing.h"
#include "formats/output/escape.h"
#include "formats/output/units.h"

#define LABEL_WIDTH 10

void heading_line(struct out *out, const char *label, enum style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	out_paragraph(out, style, LABEL_WIDTH, "%-*s%s", LABEL_WIDTH, label, text);
	free(text);
}

static const char *without_directory(const char *command)
{
	const char *slash = memrchr(command, '/', strcspn(command, " "));

	return slash ? slash + 1 : command;
}

static void line_cut_to_fit(struct out *out, const char *label, const char *text)
{
	char *safe = escape_text(text);
	size_t room = PAGE_WIDTH - LABEL_WIDTH;
	bool cut = text_width(safe) > room;

	heading_line(out, label, STYLE_PLAIN, "%.*s%s",
		     (int)text_prefix(safe, cut ? room - strlen("..") : room), safe,
		     cut ? ".." : "");
	free(safe);
}

static void machine_to_text(const struct recording *recording, struct out *out)
{
	struct out *line = out_open_memory();

	if (recording->host)
		out_printf(line, ", %s", recording->host);
	if (recording->kernel)
		out_printf(line, ", Linux %s", recording->kernel);
	if (recording->arch)
		out_printf(line, ", %s", recording->arch);
	if (recording->cpus)
		out_printf(line, ", %" PRIu32 " CPU%s", recording->cpus, plural(recording->cpus));

	char *text = out_take(line, NULL);

	if (*text)
		heading_line(out, "Machine", STYLE_PLAIN, "%s", text + strlen(", "));
	free(text);
}

static void recording_to_text(const struct recording *recording, struct out *out)
{
	heading_line(out, "Capture", STYLE_PLAIN, "%s: %s, %s sample%s", recording->name,
		     as_duration(recording_duration_ns(recording)).text,
		     as_count(recording->samples).text, plural(recording->samples));
	machine_to_text(recording, out);
	/* Some versions of perf store only their own name. */
	if (recording->workload)
		line_cut_to_fit(out, "Command", recording->workload);
	else if (recording->command_line && strchr(recording->command_line, ' '))
		line_cut_to_fit(out, "Command", without_directory(recording->command_line));
	else if (recording->events && *recording->events)
		line_cut_to_fit(out, "Events", recording->events);
}

void filters_to_text(const char *filters, struct out *out)
{
	if (filters)
		heading_line(out, "Filters", STYLE_WARNING, "%s", filters);
}

void filters_to_json(const char *filters, struct jw *json)
{
	if (filters)
		jw_string(json, "filters", filters);
}

static void captures_to_text(const struct profile *profile, struct out *out)
{
	struct interner hosts = { 0 };
	uint64_t total_ns = 0;

	vec_each(recording, &profile->recordings) {
		intern_string(&hosts, recording->host);
		total_ns = add_saturating(total_ns, recording_duration_ns(recording));
	}
	heading_line(out, "Captures", STYLE_PLAIN, "%s recordings from %s named host%s, %s in all",
		     as_count(profile->recordings.count).text, as_count(hosts.entries.count).text,
		     plural(hosts.entries.count), as_duration(total_ns).text);
	interner_fini(&hosts);
}

void recordings_to_text(const struct profile *profile, struct out *out)
{
	if (profile->recordings.count == 1)
		recording_to_text(profile->recordings.items, out);
	else
		captures_to_text(profile, out);
	filters_to_text(profile->filters, out);
}

struct selection {
	uint64_t waits, failed, locks;
};

static struct selection selection_of(const struct profile *profile)
{
	bool *counted = xcalloc(profile->locks.count, sizeof(bool));
	struct selection selection = { 0 };

	vec_each(group, &profile->groups) {
		if (!group_counts(group))
			continue;
		selection.waits = add_saturating(selection.waits, group->stats.count);
		selection.failed = add_saturating(selection.failed, group->stats.failed);
		selection.locks += !counted[group->key.lock];
		counted[group->key.lock] = true;
	}
	free(counted);
	return selection;
}

void waits_to_text(const struct rows *rows, bool filtered, struct out *out)
{
	struct selection selection = selection_of(rows->profile);
	struct wait_counts counts = profile_wait_counts(rows->profile);
	struct out *line = out_open_memory();

	out_text(line, as_count(selection.waits).text);
	if (filtered)
		out_printf(line, " selected of %s", as_count(counts.by_state[WAIT_COMPLETED]).text);
	if (selection.waits)
		out_printf(line, " on %s lock%s, %s in all", as_count(selection.locks).text,
			   plural(selection.locks), as_duration(rows->total_ns).text);
	if (rows->nested_ns)
		out_printf(line, " (%s of it nested in other waits)",
			   as_duration(rows->nested_ns).text);
	if (selection.failed)
		out_printf(line, "; %s failed", as_count(selection.failed).text);

	char *text = out_take(line, NULL);

	heading_line(out, "Waits", STYLE_PLAIN, "%s", text);
	free(text);
}

struct clauses {
	struct out *out;
	size_t count;
};

/* Starts "N nouns" after those before it, unless N is 0. */
static bool clause(struct clauses *clauses, uint64_t number, const char *noun)
{
	if (number)
		out_printf(clauses->out, "%s%s %s%s", clauses->count++ ? "; " : "",
			   as_count(number).text, noun, plural(number));
	return number;
}

static void describe_open_waits(const struct profile *profile, struct clauses *clauses,
				uint64_t total_ns)
{
	size_t unsure = 0;

	vec_each(wait, &profile->open_waits)
		unsure += wait->end_maybe_lost;
	out_printf(clauses->out, " still open (%s", as_duration(total_ns).text);
	if (unsure)
		out_printf(clauses->out, ", but %s may have lost %s end", as_count(unsure).text,
			   unsure == 1 ? "its" : "their");
	out_char(clauses->out, ')');
}

char *trust_label(const struct profile *profile)
{
	struct wait_counts counts = profile_wait_counts(profile);
	struct clauses clauses = { out_open_memory(), 0 };
	uint64_t lost = 0, damaged = 0;

	vec_each(recording, &profile->recordings) {
		lost = add_saturating(lost, recording->lost);
		damaged += recording->damaged;
	}
	if (damaged) {
		out_text(clauses.out, "what is missing from ");
		clause(&clauses, damaged, "damaged capture");
	}
	if (clause(&clauses, lost, "record"))
		out_text(clauses.out, " lost");
	if (clause(&clauses, counts.by_state[WAIT_SUSPECT], "suspect wait"))
		out_printf(clauses.out, " across a blind spot (%s)",
			   as_duration(counts.ns_by_state[WAIT_SUSPECT]).text);
	if (clause(&clauses, counts.by_state[WAIT_OPEN], "wait"))
		describe_open_waits(profile, &clauses, counts.ns_by_state[WAIT_OPEN]);
	clause(&clauses, counts.by_state[WAIT_UNMATCHED], "unpaired begin");
	clause(&clauses, counts.unmatched_ends, "unpaired end");
	return out_take(clauses.out, NULL);
}

/* The blind spots of all recordings together. */
static struct blind_totals blind_spots_of(const struct profile *profile)
{
	struct blind_totals sum = { 0 };

	vec_each(recording, &profile->recordings) {
		const struct blind_totals *one = &recording->blind_spots;

		for (enum blind_cause cause = 0; cause < BLIND_CAUSES; cause++)
			sum.count[cause] += one->count[cause] != 0;
		for (enum blind_cause cause = 0; cause < BLIND_TIMED_CAUSES; cause++)
			sum.hidden_ns[cause] =
				add_saturating(sum.hidden_ns[cause], one->hidden_ns[cause]);
		sum.recorded_cpus = MAX(sum.recorded_cpus, one->recorded_cpus);
		sum.tasks_roam |= one->tasks_roam;
	}
	return sum;
}

void blind_spots_describe(const struct profile *profile, struct notes *lines)
{
	struct blind_totals sum = blind_spots_of(profile);

	for (enum blind_cause cause = 0; cause < BLIND_CAUSES; cause++) {
		if (!sum.count[cause])
			continue;

		char *label = blind_cause_label(&sum, cause);

		if (profile->recordings.count > 1)
			notes_add(lines, "%s, in %s recording%s: %s; %s", blind_cause_name(cause),
				  as_count(sum.count[cause]).text, plural(sum.count[cause]), label,
				  blind_cause_remedy(cause));
		else
			notes_add(lines, "%s: %s; %s", blind_cause_name(cause), label,
				  blind_cause_remedy(cause));
		free(label);
	}
}

static bool misses_spinlocks(const struct profile *profile)
{
	vec_each(recording, &profile->recordings)
		if (recording->spinlocks == SPINLOCKS_NONE)
			return true;
	return false;
}

void trust_to_text(const struct profile *profile, struct out *out)
{
	char *doubts = trust_label(profile);
	struct notes blind = { 0 };
	const char *label = "Trust";

	blind_spots_describe(profile, &blind);
	vec_each(line, &blind.lines) {
		heading_line(out, label, STYLE_WARNING, "%s", *line);
		label = "";
	}
	if (*doubts)
		heading_line(out, label, STYLE_WARNING, "left out of the figures: %s", doubts);
	else if (*label)
		heading_line(out, label, STYLE_GOOD, "nothing lost%s",
			     profile->groups.count ? ", unpaired or still open" : "");
	if (misses_spinlocks(profile))
		heading_line(out, "", STYLE_WARNING, "%s", spinlock_tracing_label(SPINLOCKS_NONE));
	notes_fini(&blind);
	free(doubts);
}

static void blind_spots_to_json(const struct blind_totals *totals, struct jw *json)
{
	jw_array(json, "blind_spots");
	for (enum blind_cause cause = 0; cause < BLIND_CAUSES; cause++) {
		if (!totals->count[cause])
			continue;

		char *label = blind_cause_label(totals, cause);

		jw_object(json, NULL);
		jw_string(json, "cause", blind_cause_name(cause));
		if (cause < BLIND_TIMED_CAUSES)
			jw_uint(json, "hidden_ns", totals->hidden_ns[cause]);
		else
			jw_null(json, "hidden_ns");
		jw_string(json, "text", label);
		jw_string(json, "remedy", blind_cause_remedy(cause));
		jw_end(json);
		free(label);
	}
	jw_end(json);
}

static void recording_to_json(const struct recording *recording, struct jw *json)
{
	jw_object(json, NULL);
	jw_string(json, "file", recording->name);
	jw_string(json, "host", recording->host);
	jw_string(json, "kernel", recording->kernel);
	jw_string(json, "arch", recording->arch);
	jw_id(json, "cpus", recording->cpus ? (int64_t)recording->cpus : -1);
	jw_string(json, "command_line", recording->command_line);
	jw_string(json, "events", recording->events);
	jw_uint(json, "first_ns", recording->first_ns);
	jw_uint(json, "duration_ns", recording_duration_ns(recording));
	jw_uint(json, "samples", recording->samples);
	jw_uint(json, "lost", recording->lost);
	jw_bool(json, "damaged", recording->damaged);
	jw_bool(json, "kernel_symbols", recording->has_kernel_symbols);
	jw_string(json, "scope",
		  recording->is_system_wide ? "system"
		  : recording->is_per_task  ? "tasks"
					    : NULL);
	jw_string(json, "spinlock_tracing", spinlock_tracing_name(recording->spinlocks));
	blind_spots_to_json(&recording->blind_spots, json);
	jw_end(json);
}

void recordings_to_json(const struct profile *profile, struct jw *json)
{
	struct wait_counts counts = profile_wait_counts(profile);

	filters_to_json(profile->filters, json);
	jw_array(json, "recordings");
	vec_each(recording, &profile->recordings)
		recording_to_json(recording, json);
	jw_end(json);
	jw_object(json, "waits");
	for (enum wait_state state = 0; state < WAIT_STATE_COUNT; state++)
		jw_uint(json, wait_state_name(state), counts.by_state[state]);
	jw_uint(json, "unmatched_end", counts.unmatched_ends);
	jw_uint(json, "completed_ns", counts.ns_by_state[WAIT_COMPLETED]);
	jw_uint(json, "suspect_ns", counts.ns_by_state[WAIT_SUSPECT]);
	jw_uint(json, "open_ns", counts.ns_by_state[WAIT_OPEN]);
	jw_end(json);
}

void total_to_json(const struct rows *rows, struct jw *json)
{
	struct selection selection = selection_of(rows->profile);

	jw_object(json, "total");
	jw_uint(json, "contended", selection.waits);
	jw_uint(json, "wait_total_ns", rows->total_ns);
	jw_uint(json, "nested_ns", rows->nested_ns);
	jw_uint(json, "failed", selection.failed);
	jw_uint(json, "locks", selection.locks);
	jw_end(json);
}
