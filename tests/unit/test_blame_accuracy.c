/*
 * Measures the inference of holders. Each capture that has lock:contended_release is read once as
 * it is, and again with those events hidden. It prints the table in plockan-holders(7).
 */
#include <stdio.h>

#include "analyzer/analysis/analysis.h"
#include "analyzer/modules/holders/blame.h"
#include "decoders/lock_events.h"
#include "tests/support/test.h"

#define WAKING "sched:sched_waking"

extern const struct module contention_module;

struct blamed {
	uint64_t begin_ns;
	uint64_t length_ns;
	enum lock_type type;
	size_t first, count;
};

struct part {
	uint64_t begin_ns, end_ns;
	uint32_t thread;
	int32_t tid;
};

/* The completed waits of one reading, in the order of their begins. */
struct reading {
	VEC(struct blamed) waits;
	VEC(struct part) parts;
};

struct score {
	uint64_t total_ns, named_ns;
	uint64_t judged_ns, right_ns; /* of the named time: where a release names a holder too */
};

static void on_blamed(void *context, const struct wait *wait, const struct wait_holds *holds)
{
	struct reading *reading = context;

	if (wait->state != WAIT_COMPLETED)
		return;

	struct wait_holds rest = *holds;
	size_t first = reading->parts.count;

	for (const struct hold_interval *interval; (interval = wait_holds_next(&rest));)
		vec_push(&reading->parts, (struct part){ interval->begin_ns, interval->end_ns,
							 interval->holder.thread, 0 });
	vec_push(&reading->waits, (struct blamed){ wait->begin_ns, wait_length_ns(wait), wait->type,
						   first, reading->parts.count - first });
}

static int earliest_first(const void *a, const void *b)
{
	const struct blamed *x = a, *y = b;

	return x->begin_ns != y->begin_ns ? COMPARE(x->begin_ns, y->begin_ns)
					  : COMPARE(x->length_ns, y->length_ns);
}

static void hide(const struct pass *pass, const char *name)
{
	vec_each(event, &pass->meta->events)
		if (!strcmp((*event)->name, name))
			(*event)->name = "hidden";
}

/* With no better evidence than `best`. */
static struct reading read_capture(const char *path, enum holder_evidence best)
{
	struct query query = { .input.path = path, .holders = true };
	struct error err;
	struct pass *pass = pass_open(&query.input, &query.symbols, &err);
	struct reading reading = { 0 };

	if (!pass)
		fail_with("%s", err.message);
	if (best != HOLDER_RELEASE) {
		hide(pass, EVENT_CONTENDED_RELEASE);
		hide(pass, "lock:lock_release");
	}
	if (best == HOLDER_HANDOFF)
		hide(pass, WAKING);

	struct analysis *analysis = analysis_over(pass, &query, &err);

	if (!analysis)
		fail_with("%s", err.message);

	struct blame *blame = analysis_state(analysis, &blame_module);

	assert_non_null(analysis_state(analysis, &contention_module));
	assert_int_equal(blame_facts(blame)->kernel_evidence, best);
	blame_listen(blame, (struct blame_listener){ on_blamed, &reading });
	assert_int_equal(analysis_run(analysis, &err), 0);
	vec_each(part, &reading.parts)
		part->tid = threads_get(&pass->threads, part->thread)->tid;
	analysis_free(analysis);
	vec_sort(&reading.waits, earliest_first);
	return reading;
}

static void reading_fini(struct reading *reading)
{
	vec_fini(&reading->waits);
	vec_fini(&reading->parts);
}

static void judge_part(struct score *score, const struct part *guess, const struct reading *truth,
		       const struct blamed *wait)
{
	score->named_ns += guess->end_ns - guess->begin_ns;
	for (size_t i = 0; i < wait->count; i++) {
		const struct part *part = &truth->parts.items[wait->first + i];
		uint64_t ns = elapsed(MAX(part->begin_ns, guess->begin_ns),
				      MIN(part->end_ns, guess->end_ns));

		score->judged_ns += ns;
		score->right_ns += part->tid == guess->tid ? ns : 0;
	}
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Returns the sum over all types, each of which must meet the bar by itself. */
static struct score measure(const char *name, const char *path, enum holder_evidence evidence)
{
	struct reading truth = read_capture(path, HOLDER_RELEASE),
		       guess = read_capture(path, evidence);
	struct score scores[LOCK_TYPE_COUNT] = { 0 }, sum = { 0 };

	assert_int_equal(guess.waits.count, truth.waits.count);
	for (size_t i = 0; i < MIN(guess.waits.count, truth.waits.count); i++) {
		const struct blamed *wait = &guess.waits.items[i];

		scores[wait->type].total_ns += wait->length_ns;
		for (size_t k = 0; k < wait->count; k++)
			judge_part(&scores[wait->type], &guess.parts.items[wait->first + k], &truth,
				   &truth.waits.items[i]);
	}
	for (enum lock_type type = LOCK_SPINLOCK; type < LOCK_TYPE_COUNT; type++) {
		const struct score *score = &scores[type];

		if (score->named_ns || (score->total_ns && evidence == HOLDER_RELEASE))
			printf("%-34s %-8s %-9s %9.1f ms  named %5.1f%%  right %5.1f%%  strictly "
			       "%5.1f%%\n",
			       name, holder_evidence_name(evidence), lock_type_name(type),
			       (double)score->total_ns / 1e6,
			       percent(score->named_ns, score->total_ns),
			       percent(score->right_ns, score->judged_ns),
			       percent(score->right_ns, score->named_ns));
		assert_true(score->right_ns * 10 >= score->named_ns * 7);
		sum.total_ns += score->total_ns;
		sum.named_ns += score->named_ns;
		sum.right_ns += score->right_ns;
	}
	reading_fini(&truth);
	reading_fini(&guess);
	return sum;
}

static struct score measure_own(const char *name, enum holder_evidence evidence)
{
	return measure(name, testdata(name), evidence);
}

static struct score measure_shared(const char *name, enum holder_evidence evidence)
{
	return measure(name, shared_path(textf("captures/%s", name)), evidence);
}

static void releases_explain_nearly_all_of_the_time(UNUSED void **state)
{
	struct score release = measure_own("x86-7.3-c/release.data", HOLDER_RELEASE);
	struct score full = measure_own("x86-7.3-full/full.data", HOLDER_RELEASE);

	assert_true(percent(release.named_ns, release.total_ns) >= 15);
	assert_true(percent(full.named_ns, full.total_ns) >= 70);
	for (size_t i = 0; i < 2; i++) {
		json_t *report = plockan_json("report %s", testdata(i ? "x86-7.3-c/release.data"
								      : "x86-7.3-full/full.data"));

		assert_true(percent(int_at(report, "blame.unexplained_ns"),
				    int_at(report, "total.wait_total_ns")) <= 5);
	}
}

static void wakeups_are_right_nine_times_in_ten(UNUSED void **state)
{
	struct score score = measure_own("x86-7.3-full/full.data", HOLDER_WAKEUP);

	assert_true(percent(score.right_ns, score.named_ns) >= 90);
	assert_true(percent(score.named_ns, score.total_ns) >= 60);
}

static void handoffs_are_right_or_silent(UNUSED void **state)
{
	struct score score = measure_own("x86-7.3-full/full.data", HOLDER_HANDOFF);

	assert_true(percent(score.named_ns, score.total_ns) >= 40);
	assert_int_equal(measure_own("x86-7.3-c/release.data", HOLDER_HANDOFF).named_ns, 0);
}

static void handoffs_on_other_kernels(UNUSED void **state)
{
	measure_shared("x86-7.3-rt/release.data", HOLDER_RELEASE);
	assert_int_equal(measure_shared("x86-7.3-rt/release.data", HOLDER_HANDOFF).named_ns, 0);
	measure_shared("x86-7.3-lockdep/lockdep-both.data", HOLDER_RELEASE);
	assert_true(measure_shared("x86-7.3-lockdep/lockdep-both.data", HOLDER_HANDOFF).named_ns >
		    0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(releases_explain_nearly_all_of_the_time),
		cmocka_unit_test(wakeups_are_right_nine_times_in_ten),
		cmocka_unit_test(handoffs_are_right_or_silent),
		cmocka_unit_test(handoffs_on_other_kernels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
