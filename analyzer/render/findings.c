#include "analyzer/render/findings.h"

#include <math.h>
#include <stdio.h>

#include "analyzer/model/system_calls.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/etm_hold.h"
#include "analyzer/render/heading.h"

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:+,=@%"

static const char *const pattern_names[] = {
	[PATTERN_UNEXPLAINED] = "unexplained",
	[PATTERN_NEGLIGIBLE] = "negligible",
	[PATTERN_HANG] = "hang",
	[PATTERN_DEADLOCK] = "deadlock",
	[PATTERN_LONG_HOLDER] = "long-holder",
	[PATTERN_PREEMPTED_HOLDER] = "preempted-holder",
	[PATTERN_SHORT_HOLDS] = "short-holds",
	[PATTERN_SLOW_SCHEDULER] = "scheduler",
	[PATTERN_SLOW_HYPERVISOR] = "hypervisor",
	[PATTERN_SLOW_HANDOVER] = "handover",
	[PATTERN_UNRECORDED] = "unrecorded",
	[PATTERN_TRACER] = "tracer",
	[PATTERN_RECORDER_LOCK] = "recorder",
};

static struct figure rounded(double share)
{
	struct figure figure = as_percent(share);

	if (share >= 0.0995)
		snprintf(figure.text, sizeof(figure.text), "%.0f%%", 100 * share);
	return figure;
}

char *impact_label(struct impact impact)
{
	struct out *out = out_open_memory();
	bool spun = impact.spin_ns && !isnan(impact.spin_share);

	if (spun)
		out_printf(out, "spinning took %s of the CPU time",
			   rounded(impact.spin_share).text);
	if (impact.blocked_ns && !isnan(impact.blocked_share))
		out_printf(out, "%s%s thread%s slept on locks for %s of %s time", spun ? "; " : "",
			   as_count(impact.threads).text, plural(impact.threads),
			   rounded(impact.blocked_share).text,
			   impact.threads == 1 ? "its" : "their");
	return out_take(out, NULL);
}

static void write_subject(const struct findings *findings, const struct finding *finding,
			  struct out *out)
{
	const struct lock *lock = finding->lock;
	char *label = lock_label(findings->profile, lock);

	if (finding->is_one_lock && lock->name.name)
		out_text(out, label);
	else if (finding->is_one_lock)
		out_printf(out, "%s (%s)", lock->name.class, label);
	else
		out_printf(out, "%s (%s locks)", lock->name.class,
			   as_count(finding->row->locks).text);
	free(label);
}

static void write_cost(const struct findings *findings, const struct finding *finding,
		       struct out *out)
{
	struct impact impact = finding->impact;
	bool spins = impact.spin_ns > impact.blocked_ns;
	double share = spins ? impact.spin_share : impact.blocked_share;

	write_subject(findings, finding, out);
	if (spins)
		out_printf(out, " kept CPUs spinning for %s", as_duration(impact.spin_ns).text);
	else if (!impact.blocked_ns)
		out_printf(out, " was waited for, inside other waits, for %s",
			   as_duration(finding->cost_ns).text);
	else if (impact.threads)
		out_printf(out, " blocked %s thread%s for %s", as_count(impact.threads).text,
			   plural(impact.threads), as_duration(impact.blocked_ns).text);
	else
		out_printf(out, " blocked its waiters for %s", as_duration(impact.blocked_ns).text);
	if (share > 0)
		out_printf(out, ", %s of %s time", rounded(share).text,
			   spins		 ? "the CPU"
			   : impact.threads == 1 ? "its"
						 : "their");
	out_text(out, ". ");
}

static void write_holder(const struct profile *profile, const struct finding *finding,
			 const struct named_holder *named, struct out *out)
{
	const struct hold *hold = named->hold;
	const struct thread *thread = hold_thread(profile, hold);
	const struct stack *stack = &profile->stacks.items[hold->stack];
	const char *call =
		finding->lock->type == LOCK_FUTEX ? NULL : system_call_of(profile, stack);
	char *label = thread_label(thread);

	out_text(out, named->is_many && thread->comm ? thread->comm : label);
	if (call)
		out_printf(out, ", in %s()", call);
	if (stack->caller)
		out_printf(out, call ? " at %s" : ", in %s", stack->caller);
	if (hold->evidence != HOLDER_RELEASE)
		out_text(out, " (inferred)");
	free(label);
}

static void write_holders(const struct findings *findings, const struct finding *finding,
			  struct out *out)
{
	const struct wait_stats *stats = &finding->row->stats;

	if (finding->pattern == PATTERN_LONG_HOLDER) {
		out_printf(out, "%s of that was behind ", rounded(finding->largest.share).text);
		write_holder(findings->profile, finding, &finding->largest, out);
		out_printf(out, ", which kept a waiter for up to %s.",
			   as_duration(finding->largest.longest_ns).text);
		etm_hold_to_finding(finding->ran, out);
		return;
	}
	if (finding->pattern == PATTERN_PREEMPTED_HOLDER)
		out_printf(out,
			   "For %s of that its holder had no CPU, and the others queued behind it.",
			   rounded(finding->share).text);
	else if (finding->pattern == PATTERN_SHORT_HOLDS)
		out_printf(out,
			   "%s of that was behind holders, in %s wait%s with a median of %s and a "
			   "longest of %s.",
			   rounded(finding->share).text, as_count(stats->count).text,
			   plural(stats->count), as_duration(stats_percentile_ns(stats, 50)).text,
			   as_duration(stats->max_ns).text);
	if (!finding->largest.hold)
		return;
	out_printf(out, " The largest part, %s, was behind ", rounded(finding->largest.share).text);
	write_holder(findings->profile, finding, &finding->largest, out);
	if (finding->largest.longest_ns >= MAX(LONG_HOLD_NS, stats->max_ns / 2))
		out_printf(out, ", which kept a waiter for up to %s",
			   as_duration(finding->largest.longest_ns).text);
	out_char(out, '.');
	etm_hold_to_finding(finding->ran, out);
}

static void write_cause(const struct findings *findings, const struct finding *finding,
			struct out *out)
{
	static const char *const sentences[] = {
		[PATTERN_UNEXPLAINED] = "the capture does not show who held it; `plockan record` "
					"asks for the events that do.",
		[PATTERN_SLOW_SCHEDULER] = "the lock was free, and its next owner was waiting for "
					   "the scheduler to run it.",
		[PATTERN_SLOW_HYPERVISOR] =
			"the lock was free, and its next owner had not resumed. That points to the "
			"hypervisor, as a paravirtual spinlock's waiter halts its CPU.",
		[PATTERN_SLOW_HANDOVER] = "the lock was free, and its next owner had not resumed.",
		[PATTERN_UNRECORDED] =
			"it was held by a task that was not recorded; record with -a to see which.",
		[PATTERN_TRACER] = "the lock was free, mostly while the waiter wrote its own "
				   "event. So the recording "
				   "itself caused much of this.",
	};

	if (finding->pattern == PATTERN_RECORDER_LOCK) {
		out_text(out,
			 "This lock is the tracer's own, so the recording itself caused that.");
		return;
	}
	if (sentences[finding->pattern])
		out_printf(out, "For %s of that %s", rounded(finding->share).text,
			   sentences[finding->pattern]);
	if (!sentences[finding->pattern] || finding->largest.share >= 0.2)
		write_holders(findings, finding, out);
	if (finding->longest.hold) {
		out_printf(out, " The longest that one holder kept a waiter was %s, by ",
			   as_duration(finding->longest.longest_ns).text);
		write_holder(findings->profile, finding, &finding->longest, out);
		out_char(out, '.');
	}
	if (finding->slow.hold) {
		out_printf(out, " Waits took %s on average behind ",
			   as_duration(finding->slow.mean_ns).text);
		write_holder(findings->profile, finding, &finding->slow, out);
		out_char(out, '.');
	}
}

static void write_hang(const struct findings *findings, const struct finding *finding,
		       struct out *out)
{
	char *task = thread_label(&findings->profile->threads.items[finding->wait->thread]);
	char *lock = lock_label(findings->profile, finding->lock);
	uint64_t others = finding->impact.threads - 1;

	out_printf(out, "%s had waited %s for %s when the capture ended", task,
		   as_duration(wait_length_ns(finding->wait)).text, lock);
	if (others)
		out_printf(out, ", and %s more wait%s had lasted over a second",
			   as_count(others).text, plural(others));
	out_text(
		out,
		finding->pattern == PATTERN_DEADLOCK
			? ". The last known holders wait for each other, so this may be a deadlock."
			: ". This may be a hang.");
	free(task);
	free(lock);
}

static void write_negligible(const struct findings *findings, const struct finding *finding,
			     struct out *out)
{
	char *impact = impact_label(findings->impact);
	bool is_blind = false, is_outweighed = findings->untraced_ns > finding->cost_ns;

	vec_each(recording, &findings->profile->recordings)
		is_blind |= recording_is_flawed(recording);
	out_printf(out, "%s is negligible%s%s. The most, %s, was on ",
		   is_blind	   ? "The contention that could be seen"
		   : is_outweighed ? "Contention on traced locks"
				   : "Contention",
		   *impact ? ": " : "", impact, as_duration(finding->cost_ns).text);
	write_subject(findings, finding, out);
	out_printf(out, ". The longest wait took %s.", as_duration(findings->longest_ns).text);
	if (is_outweighed)
		out_printf(out, " But tasks slept for %s on locks that have no tracepoint.",
			   as_duration(findings->untraced_ns).text);
	free(impact);
}

char *finding_text(const struct findings *findings, const struct finding *finding)
{
	struct out *out = out_open_memory();

	if (finding->wait) {
		write_hang(findings, finding, out);
	} else if (finding->pattern == PATTERN_NEGLIGIBLE) {
		write_negligible(findings, finding, out);
	} else {
		write_cost(findings, finding, out);
		write_cause(findings, finding, out);
	}
	return out_take(out, NULL);
}

static bool is_shell_safe(const char *word)
{
	return *word != '-' && !word[strspn(word, SHELL_SAFE)];
}

/* Names come from the capture, so only plain ones go into a command that a user may paste. */
char *finding_command(const struct findings *findings, const struct finding *finding)
{
	const struct lock *lock = finding->lock;
	const char *file = findings->profile->recordings.items[lock->recording].name;
	bool by_class = !finding->is_one_lock && !finding->wait && is_shell_safe(lock->name.class);

	if (finding->pattern == PATTERN_NEGLIGIBLE)
		return NULL;
	return xasprintf("plockan show %s %s",
			 by_class ? lock->name.class : as_address(lock->address).text,
			 is_shell_safe(file) ? file : "CAPTURE");
}

void findings_to_text(const struct findings *findings, struct out *out)
{
	for (size_t i = 0; i < findings->count; i++) {
		char *text = finding_text(findings, &findings->items[i]);
		char *command = finding_command(findings, &findings->items[i]);

		heading_line(out,
			     i			   ? ""
			     : findings->count > 1 ? "Findings"
						   : "Finding",
			     i ? STYLE_PLAIN : STYLE_BOLD, "%s", text);
		if (command)
			heading_line(out, "", STYLE_DIM, "$ %s", command);
		free(text);
		free(command);
	}
	if (findings->count)
		out_char(out, '\n');
}

void impact_to_json(struct impact impact, struct jw *json)
{
	jw_object(json, "impact");
	jw_real(json, "spin_share", impact.spin_share);
	jw_real(json, "blocked_share", impact.blocked_share);
	jw_end(json);
}

void findings_to_json(const struct findings *findings, struct jw *json)
{
	jw_array(json, "findings");
	for (const struct finding *finding = findings->items;
	     finding < findings->items + findings->count; finding++) {
		char *text = finding_text(findings, finding),
		     *command = finding_command(findings, finding);

		jw_object(json, NULL);
		jw_string(json, "text", text);
		jw_string(json, "pattern", pattern_names[finding->pattern]);
		jw_string(json, "class", finding->lock->name.class);
		jw_uint(json, "wait_total_ns", finding->cost_ns);
		jw_string(json, "command", command);
		jw_end(json);
		free(text);
		free(command);
	}
	jw_end(json);
	impact_to_json(findings->impact, json);
}
