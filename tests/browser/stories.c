/* Writes the generated captures that the browser tests open, under the current directory. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/support/scenario.h"

#define MS UINT64_C(1000000)
#define US UINT64_C(1000)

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

/* 46 tasks wait for one lock, each in a stack of its own, and each for less than the last. */
static void crowd(void)
{
	struct scenario *s = scenario_new(NULL);
	uint64_t lock = kernel_object(s, "busy_mutex", 32), time = MS;

	for (int i = 0; i < 46; i++) {
		uint64_t ns = i ? 50 * US - (uint64_t)i * US : 100 * MS;
		char text[64];

		as_task(s, 200 + i, 200 + i);
		snprintf(text, sizeof(text), "task-%02d", i);
		emit_comm(s, time, text);
		snprintf(text, sizeof(text), "__mutex_lock caller_%02d outer_%02d", i, i);
		in_stack(s, text);
		emit_wait(s, time, time + ns, lock, F_MUTEX);
		time += ns + US;
	}
	as_task(s, 100, 100);
	in_stack(s, "__mutex_lock other_caller");
	emit_wait(s, time, time + 100 * MS, kernel_object(s, "other_mutex", 32), F_MUTEX);
	save(s, "crowd");
}

/* One lock with more callers than a list may have. */
static void throng(void)
{
	struct scenario *s = scenario_new(NULL);

	for (unsigned i = 0; i < 1100; i++) {
		char frames[64];

		snprintf(frames, sizeof(frames), "__mutex_lock caller_%u", i);
		in_stack(s, frames);
		emit_wait(s, 1000 + 100 * i, 1030 + 100 * i, LOCK_A, F_MUTEX);
	}
	save(s, "throng");
}

static void be_task(struct scenario *s, int32_t tid)
{
	as_task(s, tid, tid);
	on_cpu(s, (unsigned)tid % 4);
}

/* While "reader" waits for 50 ms, "writer" sleeps for 30 ms and then runs. */
static void sampled_holder(void)
{
	struct scenario *s = scenario_new(NULL);
	uint64_t lock = kernel_object(s, "table_mutex", 32);

	declare_event(s, "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK)->flags = 1 << 10;
	be_task(s, 102);
	emit_comm(s, MS, "writer");
	emit_switch(s, 10 * MS, SWITCH_IN);
	in_stack(s, "__schedule io_schedule wait_for_disk update_table");
	emit_sched_switch(s, 50 * MS, "writer", 2, 0, "swapper");
	emit_switch(s, 50 * MS + 1, SWITCH_OUT);
	be_task(s, 101);
	emit_comm(s, 60 * MS, "reader");
	in_stack(s, "__mutex_lock read_table");
	emit_begin(s, 100 * MS, lock, F_MUTEX);
	be_task(s, 102);
	emit_switch(s, 130 * MS, SWITCH_IN);
	in_stack(s, "copy_pages update_table");
	emit_sample(s, 140 * MS, "cpu-clock");
	in_stack(s, "__mutex_unlock_slowpath update_table");
	emit_release(s, 150 * MS, lock);
	be_task(s, 101);
	emit_end(s, 150 * MS, lock);
	save(s, "sampled");
}

/* CPU 1 loses records between its two waits. CPU 0 loses none. */
static void one_cpu_loses(void)
{
	struct scenario *s = scenario_new(NULL);

	emit_wait(s, MS, 2 * MS, LOCK_A, F_SPIN);
	be_task(s, 101);
	emit_wait(s, 30 * MS, 31 * MS, LOCK_A, F_SPIN);
	emit_lost(s, 70 * MS, 5);
	emit_wait(s, 71 * MS, 72 * MS, LOCK_A, F_SPIN);
	be_task(s, 100);
	emit_wait(s, 99 * MS, 100 * MS + 151689, LOCK_A, F_SPIN);
	save(s, "lossy");
}

static void switches_only(const char *directory, uint64_t switches)
{
	struct scenario *s = scenario_new(NULL);

	for (uint64_t i = 0; i <= switches; i++)
		switch_to(s, MS + 1000 * MS * i / switches, 100 + (int)(i % 2), 100 + (int)(i % 2));
	save(s, directory);
}

/* A hundred waits, spread over a second, that add up to `total_us`. Each call has its own task. */
static void steady_waits(struct scenario *s, const char *lock, unsigned flags, const char *stack,
			 uint64_t total_us)
{
	static int32_t tid = 1000;

	tid++;
	as_task(s, tid, tid);
	on_cpu(s, (unsigned)tid % 32);
	emit_comm(s, 0, "worker");
	in_stack(s, stack);
	for (uint64_t time = MS; total_us && time < 1000 * MS; time += 10 * MS)
		emit_wait(s, time, time + total_us * US / 100, kernel_object(s, lock, 32), flags);
}

/* One run of a program before or after a change. The runs of a side differ by 100 us a row. */
static void benchmark_run(bool after, unsigned run)
{
	struct scenario *s = scenario_new(&(struct layout){ .order = ORDER_ROUNDS });
	uint64_t noise_us = UINT64_C(100) * run;
	char text[64];

	s->cpus = 32;
	s->os_release = after ? "6.2.0" : "6.1.0";
	s->command_line = after ? "perf record -- bench --jobs=8" : "perf record -- bench --jobs=2";
	for (int i = 0; i < 14; i++) {
		snprintf(text, sizeof(text), "grown_%02d", i);
		steady_waits(s, text, F_MUTEX, "__mutex_lock grow",
			     (after ? 64000 : 50000) + noise_us);
	}
	steady_waits(s, "mixed", F_MUTEX, "__mutex_lock rises", (after ? 90000 : 10000) + noise_us);
	steady_waits(s, "mixed", F_MUTEX, "__mutex_lock falls", after ? 10000 : 50000);
	steady_waits(s, "mixed", F_MUTEX, "__mutex_lock creeps", after ? 11000 : 10000);
	steady_waits(s, "shrunk", F_WRITE, "rwsem_down_write_slowpath dput path_put",
		     (after ? 10000 : 70000) + noise_us);
	steady_waits(s, "slight", F_WRITE,
		     "rwsem_down_write_slowpath dput close_file | 0x1000 0x2000 0x3000 0x4000",
		     after ? 300 : 0);
	snprintf(text, sizeof(text), "%s%u", after ? "new" : "old", run);
	save(s, text);
}

int main(void)
{
	markup_names();
	late_clock();
	many_stacks();
	no_contention();
	crowd();
	throng();
	sampled_holder();
	one_cpu_loses();
	switches_only("switches", 100);
	switches_only("more-switches", 200);
	for (unsigned run = 1; run <= 3; run++) {
		benchmark_run(false, run);
		benchmark_run(true, run);
	}
	return 0;
}
