/* Writes the generated captures that the browser tests open, under the current directory. */
#include <stdio.h>
#include <sys/stat.h>

#include "tests/support/scenario.h"

static void save(struct scenario *s, const char *directory)
{
	mkdir(directory, 0777);
	scenario_save_as(s, directory, "perf.data");
	scenario_free(s);
}

/* Every name that a capture can give is markup, or one of the page's own markers. */
static void markup_names(void)
{
	struct scenario *s = scenario_new(NULL);

	s->hostname = "</script><h1>host";
	s->os_release = "\"@DATA@\" /* @SCRIPT@ */";
	s->command_line = "perf <!--<script> <img src=x onerror=alert(1)>";
	emit_comm(s, 0, "<script>");
	as_task(s, 200, 200);
	emit_comm(s, 0, "\xff\x1b[m\xe2\x80\xa8&lt;");
	switch_to(s, 500, 100, 100);
	in_stack(s, "__mutex_lock <svg/onload=alert(1)> __proto__");
	emit_wait(s, 1000, 4000, LOCK_A, F_MUTEX);
	switch_to(s, 4500, 200, 200);
	emit_wait(s, 5000, 6000, LOCK_A, F_MUTEX);
	save(s, "markup");
}

/* At times that a JavaScript number cannot hold. 1125 ns is a tie when it is rounded. */
static void late_clock(void)
{
	const uint64_t start = UINT64_C(1800000000123456789);
	struct scenario *s = scenario_new(NULL);

	emit_wait(s, start, start + 1125, LOCK_A, F_MUTEX);
	emit_wait(s, start + 150000, start + 199999, LOCK_B, F_MUTEX);
	save(s, "late");
}

/* More stacks than the page keeps by time, in two classes. */
static void many_stacks(void)
{
	struct scenario *s = scenario_new(NULL);

	for (unsigned i = 0; i < 2000; i++) {
		char frames[64];

		snprintf(frames, sizeof(frames), "__mutex_lock take_%u outer_%u", i % 2, i);
		in_stack(s, frames);
		emit_wait(s, 1000 + 100 * i, 1030 + 100 * i + 60 * (i % 2), i % 2 ? LOCK_A : LOCK_B,
			  F_MUTEX);
	}
	save(s, "many");
}

static void no_contention(void)
{
	struct scenario *s = scenario_new(NULL);

	declare_lock_events(s);
	emit_comm(s, 100, "calm");
	save(s, "calm");
}

int main(void)
{
	markup_names();
	late_clock();
	many_stacks();
	no_contention();
	return 0;
}
