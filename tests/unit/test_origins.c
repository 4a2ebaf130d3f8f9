/* Samples that are much alike keep their own frames, flags and cgroups when they are decoded. */
#include "analyzer/engine/pass.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define DEEP "a b c d e f g h i j k l m n o p q "

static const struct sample {
	const char *frames, *outermost;
	uint32_t kernel_depth, flags;
	uint64_t cgroup;
} samples[] = {
	{ DEEP "one", "one", 18, F_SPIN, 5 },
	{ DEEP "other", "other", 18, F_SPIN, 5 },
	{ DEEP "one | 0x401000", "one", 18, F_SPIN, 5 },
	{ DEEP "one more more", "more", 20, F_SPIN, 5 },
	{ DEEP "one | 0x401000", "one", 18, F_SPIN, 5 },
	{ "x y", "y", 2, F_SPIN, 5 },
	{ "y x", "x", 2, F_SPIN, 5 },
	{ "y x", "x", 2, F_WRITE, 5 },
	{ "y x", "x", 2, F_WRITE, 6 },
};

/* The first samples are not decoded, so the list is repeated until well after those. */
#define COUNT (PERF_EARLY_SAMPLES + 3 * ARRAY_SIZE(samples))

struct check {
	struct scenario *scenario;
	struct pass *pass;
	size_t seen, decoded;
};

static void check_begin(void *state, const struct event *event)
{
	struct check *check = state;
	struct pass *pass = check->pass;
	const struct sample *sample = &samples[check->seen++ % ARRAY_SIZE(samples)];
	struct site site = site_of_event(pass, event);
	const struct raw_stack *stack = &pass->stacks.all.items[site.stack];

	check->decoded += !pass->record;
	assert_int_equal(stack->depth, sample->kernel_depth);
	assert_int_equal((uint32_t)stack->addresses[stack->depth - 1],
			 (uint32_t)kernel_function(check->scenario, sample->outermost) + 0x10);
	assert_int_equal(lock_flags_of(pass, event), sample->flags);
	assert_int_equal(pass->cgroups.items[site.cgroup].key, sample->cgroup);
}

static void samples_that_nearly_agree_stay_apart(void **state)
{
	struct check check = { .scenario = *state };
	struct scenario *s = *state;
	struct error err;

	for (size_t i = 0; i < COUNT; i++) {
		const struct sample *sample = &samples[i % ARRAY_SIZE(samples)];

		in_stack(s, sample->frames);
		in_cgroup(s, sample->cgroup);
		emit_begin(s, 100 + i, LOCK_A, sample->flags);
	}
	check.pass = pass_open(&(struct input_options){ .path = scenario_save(s) }, NULL, &err);
	assert_non_null(check.pass);
	check.pass->decoder.user_frames = false;
	assert_int_equal(pass_listen(check.pass, EVENT_LOCK_BEGIN, check_begin, &check, &err), 0);
	assert_int_equal(pass_run(check.pass, &err), 0);
	assert_int_equal(check.seen, COUNT);
	assert_true(check.decoded >= 2 * ARRAY_SIZE(samples));
	pass_free(check.pass);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(samples_that_nearly_agree_stay_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
