/* The section of `report` on holders: how much is explained, what they did, and the chains. */
#include "analyzer/modules/holders/culprits.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/holders/hold_profile.h"
#include "analyzer/render/holders/words.h"
#include "analyzer/render/sections.h"

/* Less of the wait time than this is not worth a line. */
#define NOTABLE 0.01
#define FUNCTIONS_SHOWN 6

static bool is_notable(const struct culprits *culprits, uint64_t ns)
{
	return share_of(ns, culprits->total_ns) >= NOTABLE;
}

static struct figure percent_of_all(const struct culprits *culprits, uint64_t ns)
{
	return as_percent(share_of(ns, culprits->total_ns));
}

static void describe_evidence(const struct culprits *culprits, struct out *line)
{
	static const char *const sources[] = {
		NULL, "seen to release the lock", "inferred from wake-ups",
		"inferred from hand-offs, about 75% right in tests"
	};
	const char *separator = " (";

	for (size_t i = HOLDER_RELEASE; i <= HOLDER_HANDOFF; i++) {
		if (culprits->evidence_ns[i]) {
			out_printf(line, "%s%s", separator, sources[i]);
			separator = "; ";
		}
	}
	if (!culprits->evidence_ns[HOLDER_HANDOFF] &&
	    is_notable(culprits, culprits->held.shared_ns))
		out_printf(line, "; %s readers",
			   percent_of_all(culprits, culprits->held.shared_ns).text);
	out_text(line, culprits->attributed_ns ? ")" : "");
}

static uint64_t unexplained_ns(const struct culprits *culprits)
{
	return elapsed(culprits->attributed_ns + culprits->evidence_ns[HOLDER_HANDOVER] +
			       culprits->evidence_ns[HOLDER_UNRECORDED],
		       culprits->total_ns);
}

static void write_coverage(const struct culprits *culprits, struct out *out)
{
	const uint64_t *ns = culprits->evidence_ns;
	struct out *line = out_open_memory();

	out_printf(line, "%s of the wait time was behind a named holder",
		   percent_of_all(culprits, culprits->attributed_ns).text);
	describe_evidence(culprits, line);
	if (ns[HOLDER_HANDOVER])
		out_printf(line, ", %s was hand-over",
			   percent_of_all(culprits, ns[HOLDER_HANDOVER]).text);
	if (ns[HOLDER_UNRECORDED])
		out_printf(line, ", %s was behind a holder that was not recorded (record with -a)",
			   percent_of_all(culprits, ns[HOLDER_UNRECORDED]).text);
	out_printf(line, ", and %s is unexplained.",
		   percent_of_all(culprits, unexplained_ns(culprits)).text);

	char *text = out_take(line, NULL);

	heading_line(out, "Holders", STYLE_PLAIN, "%s", text);
	free(text);
}

static void write_handover(const struct culprits *culprits, struct out *out)
{
	const uint64_t *ns = culprits->handover.activity_ns;
	uint64_t all_ns = culprits->evidence_ns[HOLDER_HANDOVER];
	uint64_t waking_ns = ns[ACTIVITY_PREEMPTED] + ns[ACTIVITY_ASLEEP];

	if (share_of(all_ns, culprits->total_ns) < 10 * NOTABLE)
		return;
	heading_line(out, "", STYLE_PLAIN,
		     "Hand-over is time when the lock was free and its next owner had not taken it "
		     "yet.");
	if (waking_ns || ns[ACTIVITY_RUNNING])
		heading_line(out, "", STYLE_PLAIN,
			     "That owner was waking or lacked a CPU (%.0f%%), was on a CPU "
			     "(%.0f%%), or was in the tracer or unseen (%.0f%%).",
			     100 * share_of(waking_ns, all_ns),
			     100 * share_of(ns[ACTIVITY_RUNNING], all_ns),
			     100 * share_of(ns[ACTIVITY_UNKNOWN] + ns[ACTIVITY_WAITING], all_ns));
}

/* The holders of one name in one function, as on a row's line of holders. */
struct named_time {
	struct named_key {
		const char *caller;
		uint32_t name_key, evidence;
	} key;
	const struct culprit *first;
	bool has_many_instances;
	uint64_t ns;
};

static void write_most(const struct culprits *culprits, const struct profile *profile,
		       enum activity activity, struct out *out)
{
	const struct thread *threads = profile->threads.items;
	TABLE(struct named_time) names = { 0 };
	struct named_time most = { 0 };

	vec_each(culprit, &culprits->all) {
		const struct holder *holder = &culprit->holder;

		if (!sum_of_activities(culprit->held.activity_ns))
			continue;

		struct named_key key = { profile->stacks.items[holder->stack].caller,
					 threads[holder->thread].name_key, holder->evidence };
		struct named_time *named = table_get(&names, &key);

		named->first = named->first ? named->first : culprit;
		named->has_many_instances |= culprit->has_many_instances ||
					     threads[holder->thread].instance !=
						     threads[named->first->holder.thread].instance;
		named->ns = add_saturating(named->ns, culprit->held.activity_ns[activity]);
	}
	vec_each(named, &names)
		most = named->ns > most.ns ? *named : most;
	table_fini(&names);
	if (!most.first || !is_notable(culprits, most.ns))
		return;

	const char *comm = threads[most.first->holder.thread].comm;
	char *label = most.has_many_instances && comm
			      ? xasprintf("%s%s%s%s", comm, most.key.caller ? " in " : "",
					  most.key.caller ? most.key.caller : "",
					  most.key.evidence == HOLDER_RELEASE ? "" : " (inferred)")
			      : blamed_label(profile, &most.first->holder);

	heading_line(out, "", STYLE_PLAIN, "%s of waiting was behind %s while it was %s.",
		     as_duration(most.ns).text, label, activity_name(activity));
	free(label);
}

static void write_activities(const struct culprits *culprits, const struct profile *profile,
			     struct out *out)
{
	const uint64_t *ns = culprits->held.activity_ns;
	char *label = activities_label(ns);

	if (culprits->facts.has_switches && *label) {
		heading_line(out, "", STYLE_PLAIN,
			     "While others waited, the named holders were: %s.", label);
		write_most(culprits, profile,
			   ns[ACTIVITY_ASLEEP] > ns[ACTIVITY_PREEMPTED] ? ACTIVITY_ASLEEP
									: ACTIVITY_PREEMPTED,
			   out);
	}
	free(label);
}

/* On RT, the rt_mutex inside an rwsem has the rwsem's name. */
static char *other_lock_label(const struct profile *profile, uint32_t id, const char *first)
{
	const struct lock *lock = &profile->locks.items[id];
	char *label = lock_label(profile, lock);

	if (strcmp(label, first) != 0)
		return label;
	free(label);
	return xasprintf("the lock of the same name at %s", as_address(lock->address).text);
}

static void write_chains(const struct culprits *culprits, const struct profile *profile,
			 struct out *out)
{
	const struct chain *chain = culprits->chains.items;
	char *lock = lock_label(profile, &profile->locks.items[chain->key.lock]);
	char *root_lock = other_lock_label(profile, chain->key.root_lock, lock);
	char *holder = thread_label(&profile->threads.items[chain->holder.thread]);
	char *root = blamed_label(profile, &chain->root);

	heading_line(out, "Chains", STYLE_PLAIN,
		     "%s of the wait time was behind a holder that waited for another. Most (%s): "
		     "%s, held by %s, which waited%s for %s, held by %s",
		     percent_of_all(culprits, culprits->chained_ns).text,
		     as_duration(sum_of_activities(chain->root_activity_ns)).text, lock, holder,
		     chain->links > 1 ? " through others" : "", root_lock, root);
	free(lock);
	free(root_lock);
	free(holder);
	free(root);
}

static void write_text(const void *blame, const struct analysis *analysis, struct out *out)
{
	struct hold_profile holds = { 0 };
	struct culprits culprits;

	culprits_find(&culprits, blame, &analysis->profile);
	if (culprits.total_ns) {
		out_char(out, '\n');
		write_coverage(&culprits, out);
	}
	if (is_notable(&culprits, culprits.attributed_ns))
		write_activities(&culprits, &analysis->profile, out);
	write_handover(&culprits, out);
	if (is_notable(&culprits, culprits.runnable_ns))
		heading_line(out, "Waiters", STYLE_PLAIN,
			     "were runnable, and lacked a CPU, for %s%s of the wait time (%s)",
			     culprits.facts.has_wakeups ? "" : "at least ",
			     percent_of_all(&culprits, culprits.runnable_ns).text,
			     as_duration(culprits.runnable_ns).text);
	if (is_notable(&culprits, culprits.chained_ns))
		write_chains(&culprits, &analysis->profile, out);
	culprits_fini(&culprits);
	hold_profile_of_selection(&holds, &analysis->profile, &analysis->query.filter.task.time);
	hold_profile_to_text(&holds, &analysis->profile, FUNCTIONS_SHOWN, out);
	hold_profile_fini(&holds);
}

static void culprit_to_json(const struct culprit *culprit, const struct profile *profile,
			    struct jw *json)
{
	jw_object(json, NULL);
	task_in_to_json(profile, culprit->holder.thread, culprit->holder.stack, json);
	jw_string(json, "evidence", holder_evidence_name(culprit->holder.evidence));
	jw_uint(json, "root_ns", culprit->root_ns);
	jw_uint(json, "direct_ns", sum_of_activities(culprit->held.activity_ns));
	jw_uint(json, "shared_ns", culprit->held.shared_ns);
	activities_to_json(culprit->held.activity_ns, json, "activity");
	jw_end(json);
}

static void chain_to_json(const struct chain *chain, const struct profile *profile, struct jw *json)
{
	jw_object(json, NULL);
	jw_uint(json, "wait_total_ns", sum_of_activities(chain->root_activity_ns));
	jw_uint(json, "locks", (uint64_t)chain->links + 1);
	lock_to_json(&profile->locks.items[chain->key.lock], json, "lock");
	holder_to_json(profile, &chain->holder, json, "holder");
	lock_to_json(&profile->locks.items[chain->key.root_lock], json, "root_lock");
	holder_to_json(profile, &chain->root, json, "root");
	activities_to_json(chain->root_activity_ns, json, "root_activity");
	jw_end(json);
}

static void totals_to_json(const struct culprits *culprits, struct jw *json)
{
	jw_uint(json, "attributed_ns", culprits->attributed_ns);
	jw_uint(json, "unattributed_ns", elapsed(culprits->attributed_ns, culprits->total_ns));
	jw_uint(json, "handover_ns", culprits->evidence_ns[HOLDER_HANDOVER]);
	jw_uint(json, "unrecorded_ns", culprits->evidence_ns[HOLDER_UNRECORDED]);
	jw_uint(json, "unexplained_ns", unexplained_ns(culprits));
	activities_to_json(culprits->handover.activity_ns, json, "handover_activity");
	jw_uint(json, "release_ns", culprits->evidence_ns[HOLDER_RELEASE]);
	jw_uint(json, "wakeup_ns", culprits->evidence_ns[HOLDER_WAKEUP]);
	jw_uint(json, "handoff_ns", culprits->evidence_ns[HOLDER_HANDOFF]);
	jw_uint(json, "shared_ns", culprits->held.shared_ns);
	jw_uint(json, "chained_ns", culprits->chained_ns);
	activities_to_json(culprits->held.activity_ns, json, "activity");
	if (culprits->facts.has_switches)
		jw_uint(json, "waiter_runnable_ns", culprits->runnable_ns);
	else
		jw_null(json, "waiter_runnable_ns");
	jw_bool(json, "has_wakeups", culprits->facts.has_wakeups);
}

static void write_json(const void *blame, const struct analysis *analysis, struct jw *json)
{
	struct hold_profile holds = { 0 };
	struct culprits culprits;

	culprits_find(&culprits, blame, &analysis->profile);
	jw_object(json, "blame");
	totals_to_json(&culprits, json);
	jw_array(json, "holders");
	vec_each(culprit, &culprits.all)
		culprit_to_json(culprit, &analysis->profile, json);
	jw_end(json);
	jw_array(json, "chains");
	vec_each(chain, &culprits.chains)
		chain_to_json(chain, &analysis->profile, json);
	jw_end(json);
	hold_profile_of_selection(&holds, &analysis->profile, &analysis->query.filter.task.time);
	hold_profile_to_json(&holds, &analysis->profile, json, "functions");
	hold_profile_fini(&holds);
	jw_end(json);
	culprits_fini(&culprits);
}

const struct section holders_section = { &blame_module, write_text, write_json };
