#include "analyzer/engine/blind_spots.h"

/* A wait that began before the recording has mostly ended by this time. */
#define START_NS NS_PER_S

static bool is_lock_event(const struct perf_event *event)
{
	return !strncmp(event->name, "lock:", strlen("lock:"));
}

static bool gives_waits(const struct perf_event *event)
{
	return (is_lock_event(event) && strcmp(event->name, "lock:contended_release") != 0) ||
	       (strstr(event->name, "syscalls:") && strstr(event->name, "futex")) ||
	       strstr(event->name, "raw_syscalls:");
}

static void read_attrs(struct blind_totals *totals, const struct perf_meta *meta)
{
	vec_each(item, &meta->events) {
		const struct perf_event *event = *item;

		if (!gives_waits(event))
			continue;
		totals->count[BLIND_CPUS] |= meta->target.omits_cpus;
		totals->count[BLIND_SAMPLED] |= perf_event_is_sampled(event);
		totals->count[BLIND_EXCLUDED] |=
			is_lock_event(event) && event->attr.flags & PERF_ATTR_EXCLUDE_KERNEL;
		totals->count[BLIND_TASKS] |= meta->target.scope == SCOPE_TASKS &&
					      !(event->attr.flags & PERF_ATTR_INHERIT);
	}
	if (totals->count[BLIND_CPUS])
		totals->recorded_cpus = meta->target.cpu_count;
}

void blind_spots_init(struct blind_spots *blind, const struct perf_meta *meta)
{
	const struct perf_target *target = &meta->target;

	*blind = (struct blind_spots){ .target = target, .least_pause_ns = TIME_NEVER };
	read_attrs(&blind->totals, meta);
	if (blind->totals.count[BLIND_SAMPLED])
		blind->every_cpu_until_ns = blind->gap_until_ns = TIME_NEVER;
	if (blind->totals.count[BLIND_SAMPLED] || blind->totals.count[BLIND_CPUS])
		blind->doubt_until_ns = TIME_NEVER;
	if (target->pauses_ns)
		blind->least_pause_ns = target->shortest_pause_ns / 2;
}

void blind_spots_fini(struct blind_spots *blind)
{
	vec_fini(&blind->spots);
	vec_fini(&blind->cpu_until_ns);
	vec_fini(&blind->silences);
	vec_fini(&blind->longest);
}

static void extend(uint64_t *until_ns, uint64_t time_ns)
{
	*until_ns = MAX(*until_ns, time_ns);
}

void blind_spots_add_gap(struct blind_spots *blind, const struct perf_gap *gap)
{
	static const enum blind_cause causes[] = { [GAP_LOST] = BLIND_LOST,
						   [GAP_OVERWRITTEN] = BLIND_OVERWRITTEN,
						   [GAP_CUT] = BLIND_CUT };

	vec_push(&blind->spots,
		 (struct blind_spot){ gap->start_ns, gap->end_ns, gap->cpu, causes[gap->cause] });
	extend(&blind->gap_until_ns, gap->end_ns);
	extend(&blind->doubt_until_ns, gap->end_ns);
	if (gap->cpu == CPU_UNKNOWN)
		extend(&blind->every_cpu_until_ns, gap->end_ns);
	if (gap->cpu < 0)
		return;
	extend(vec_get(&blind->cpu_until_ns, gap->cpu), gap->end_ns);
}

static uint64_t length_of(const struct blind_spot *spot)
{
	return spot->end_ns - spot->start_ns;
}

void blind_spots_end_silence(struct blind_spots *blind, uint64_t time_ns)
{
	struct blind_spot silence = { blind->last_heard_ns, time_ns, CPU_UNKNOWN, BLIND_PAUSED };
	struct blind_spot_list *longest = &blind->longest;

	if (!blind->last_heard_ns) {
		blind->first_heard_ns = time_ns;
		return;
	}
	vec_push(&blind->silences, silence);
	while (longest->count &&
	       length_of(&longest->items[longest->count - 1]) <= length_of(&silence))
		longest->count--;
	vec_push(longest, silence);
	extend(&blind->doubt_until_ns, time_ns);
	if (length_of(&silence) >= blind->least_pause_ns)
		blind->pause_until_ns = time_ns;
}

static uint64_t longest_silence_ns(const struct blind_spots *blind, uint64_t since_ns)
{
	size_t before = vec_count_while(silence, &blind->longest, silence->end_ns <= since_ns);

	return before < blind->longest.count ? length_of(&blind->longest.items[before]) : 0;
}

/* Pauses tend to recur, and not every one leaves a sign. So silences of a like length count too. */
void blind_spots_explain(struct blind_spots *blind, uint64_t since_ns, bool may_migrate)
{
	uint64_t silence_ns = since_ns ? longest_silence_ns(blind, since_ns) : 0;

	if (since_ns < blind->gap_until_ns)
		return;
	if (blind->totals.count[BLIND_CPUS] && may_migrate)
		blind->totals.tasks_roam |=
			since_ns || blind->last_heard_ns - blind->first_heard_ns > START_NS;
	else if (silence_ns)
		blind->least_pause_ns = MIN(blind->least_pause_ns, silence_ns / 2);
}

bool blind_spots_search(const struct blind_spots *blind, int32_t cpu, uint64_t since_ns)
{
	if (blind_spots_confirm(blind, blind_spots_doubt(blind, cpu, since_ns)))
		return true;
	if (cpu < 0)
		return since_ns < blind->gap_until_ns;
	return since_ns < blind->every_cpu_until_ns || ((size_t)cpu < blind->cpu_until_ns.count &&
							since_ns < blind->cpu_until_ns.items[cpu]);
}

struct doubt_of_wait blind_spots_doubt(const struct blind_spots *blind, int32_t cpu,
				       uint64_t since_ns)
{
	return (struct doubt_of_wait){ longest_silence_ns(blind, since_ns),
				       cpu < 0 && blind->totals.count[BLIND_CPUS] };
}

/* Under --control, any silence may be a pause. Only one that has a sign shortens the recording. */
bool blind_spots_confirm(const struct blind_spots *blind, struct doubt_of_wait doubt)
{
	return (doubt.migration && blind->totals.tasks_roam) ||
	       (doubt.silence_ns &&
		(doubt.silence_ns >= blind->least_pause_ns || blind->target->is_controlled));
}

static int earliest_first(const void *a, const void *b)
{
	const struct blind_spot *x = a, *y = b;

	if (x->start_ns != y->start_ns)
		return COMPARE(x->start_ns, y->start_ns);
	return x->cpu != y->cpu ? COMPARE(x->cpu, y->cpu) : COMPARE(x->cause, y->cause);
}

/* The records that name tasks and mappings go on while the events are off, at both ends too. */
static void add_pauses(struct blind_spots *blind, const struct reader_stats *stats)
{
	if (blind->least_pause_ns == TIME_NEVER || !blind->last_heard_ns)
		return;
	blind_spots_hear(blind, stats->last_ns);
	vec_each(silence, &blind->silences)
		if (length_of(silence) >= blind->least_pause_ns)
			vec_push(&blind->spots, *silence);
}

uint64_t blind_spots_start_ns(const struct blind_spots *blind, const struct reader_stats *stats)
{
	uint64_t delay_ns = blind->target->delay_ns;

	if (!delay_ns && blind->totals.count[BLIND_PAUSED])
		delay_ns = TIME_NEVER;
	return stats->first_ns + MIN(elapsed(stats->first_ns, blind->first_heard_ns), delay_ns);
}

void blind_spots_finish(struct blind_spots *blind, const struct reader_stats *stats)
{
	struct blind_totals *totals = &blind->totals;

	add_pauses(blind, stats);
	vec_sort(&blind->spots, earliest_first);
	vec_each(spot, &blind->spots) {
		totals->count[spot->cause]++;
		spot->start_ns = MAX(spot->start_ns, stats->first_ns);
		if (spot->cause == BLIND_CUT && spot->end_ns == TIME_NEVER && !totals->cut_ns)
			totals->cut_ns = spot->start_ns;
		spot->end_ns = MAX(MIN(spot->end_ns, stats->last_ns), spot->start_ns);
	}
	for (enum blind_cause cause = 0; cause < BLIND_TIMED_CAUSES; cause++)
		totals->hidden_ns[cause] =
			blind_spots_cover_ns(&blind->spots, cause, 0, TIME_NEVER);
	totals->count[BLIND_PAUSED] += !totals->count[BLIND_PAUSED] &&
				       blind->target->is_controlled && blind->silences.count;
}
