/* What opens, what is refused and why, and what a capture's own account of loss adds up to. */
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "decoders/lock_formats.h"
#include "formats/perf/container/copy.h"
#include "formats/perf/reader.h"
#include "formats/perf/records/sideband.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

enum {
	HEADER_ATTR_STRIDE = 16,
	HEADER_ATTRS = 24,
	HEADER_DATA = 40,
	HEADER_DATA_SIZE = 48
};

static struct perf_reader *reader;
static struct error err;
static struct perf_record last_sample;

/* Returns NULL, with `err`, if the capture is refused. */
static const struct reader_stats *read_with(const char *path, const char *formats_from)
{
	struct perf_batch batch;
	int status;

	perf_reader_free(reader);
	reader = perf_reader_open(
		path,
		&(struct perf_reader_options){ .formats_from = formats_from,
					       .guess_formats = infer_lock_formats },
		&err);
	if (!reader)
		return NULL;
	while ((status = perf_reader_next(reader, &batch, &err)) > 0)
		for (size_t i = 0; i < batch.count; i++)
			if (batch.items[i].record->type == PERF_RECORD_SAMPLE)
				last_sample = *batch.items[i].record;
	return status ? NULL : perf_reader_stats(reader);
}

static const struct reader_stats *read_capture(const char *path)
{
	const struct reader_stats *stats = read_with(path, NULL);

	if (!stats)
		fail_with("%s", err.message);
	return stats;
}

static void assert_refusal(const char *path, const char *part)
{
	assert_null(read_with(path, NULL));
	assert_contains(err.message, path);
	assert_contains(err.message, part);
}

static void assert_warns(const struct reader_stats *stats, const char *part)
{
	assert_non_null(stats);
	vec_each(line, &stats->warnings.lines)
		if (strstr(*line, part))
			return;
	fail_with("no warning says \"%s\"", part);
}

static const struct perf_event *event_named(const char *name)
{
	return perf_meta_event(perf_reader_meta(reader), name);
}

/* Releases the bytes. */
static const char *saved(struct bytes bytes)
{
	write_file("made.data", bytes.items, bytes.count);
	bytes_fini(&bytes);
	return "made.data";
}

static const char *patched(struct scenario *s, size_t offset, uint64_t value)
{
	struct bytes bytes = scenario_encode(s);

	bytes_patch(&bytes, offset, 8, value);
	return saved(bytes);
}

static void emit_waits(struct scenario *s)
{
	for (uint64_t i = 1; i <= 20; i++) {
		on_cpu(s, i % 4);
		emit_wait(s, 100 * i, 100 * i + 50, i % 2 ? LOCK_A : LOCK_B,
			  i % 2 ? F_SPIN : F_READ);
	}
}

static void what_is_no_capture_is_named_with_a_remedy(UNUSED void **state)
{
	char tar[512] = "perf.data";

	assert_refusal("absent.data", "No such file or directory (name a capture");
	write_text("file", "");
	assert_refusal("file", "empty");
	write_text("file", "PERFI");
	assert_refusal("file", "cut short");
	write_text("file", "ffffffff81000000 T _text\n");
	assert_refusal("file", "not a perf.data capture but text");
	write_text("file", "BZh91AY&SY");
	assert_refusal("file", "`bzip2 -dk file`");
	memcpy(tar + 257, "ustar", sizeof("ustar"));
	write_file("file", tar, sizeof(tar));
	assert_refusal("file", "`tar xf file`");
	assert_int_equal(mkdir("folder", 0700), 0);
	assert_refusal("folder", "without the `data` file");
}

static void counts_in_the_header_are_checked_before_they_are_used(void **state)
{
	struct scenario *s = *state;

	emit_waits(s);
	assert_refusal(patched(s, 8, 40), "no perf writes a header of 40 bytes");
	assert_refusal(patched(s, HEADER_ATTR_STRIDE, 0), "an attr entry of 0 bytes");
	assert_refusal(patched(s, HEADER_ATTR_STRIDE, 5000), "limit of 4096");
	assert_refusal(patched(s, HEADER_ATTRS + 8, UINT64_MAX),
		       "ends before the end of the event attrs");
	assert_refusal(patched(s, HEADER_ATTRS + 8, 0),
		       "offset 0x18: the header describes no event");
	assert_refusal(patched(s, HEADER_DATA, 0), "inside the header");
	assert_warns(read_capture(patched(s, HEADER_DATA_SIZE, UINT64_MAX)), "cut short");
}

static void zstd_window_above_the_limit_is_refused(UNUSED void **state)
{
	static const uint8_t frame[] = { 0x28, 0xb5, 0x2f, 0xfd, 0, (30 - 10) << 3, 0, 0, 0 };

	write_file("wide.zst", frame, sizeof(frame));
	assert_refusal("wide.zst", "limit of 128 MiB");
}

static void newer_things_are_counted_and_are_no_damage(void **state)
{
	struct scenario *s = *state;

	s->layout.attr_size = 200;
	emit_record(s, 50, 40, 0);
	emit_record(s, 60, 120, 0);
	emit_feature(s, 60);
	put_u64(s, 1);
	emit_waits(s);

	const struct reader_stats *stats = read_capture(scenario_save(s));

	assert_int_equal(stats->unknown_records, 2);
	assert_int_equal(stats->unknown_features, 1);
	assert_int_equal(stats->longer_attrs, perf_reader_meta(reader)->events.count);
	assert_int_equal(stats->samples.items[0], 20);
	assert_false(stats->damaged);
}

static void emit_lost_samples(struct scenario *s, uint64_t time, uint16_t misc, uint64_t count)
{
	emit_record(s, time, PERF_RECORD_LOST_SAMPLES, misc);
	put_u64(s, count);
}

static void each_loss_is_counted_once(void **state)
{
	struct scenario *s = *state;

	emit_waits(s);
	on_cpu(s, 3);
	emit_lost(s, 3000, 5);
	on_cpu(s, 1);
	emit_lost(s, 3100, 7);
	emit_lost(s, 3200, 8);
	emit_lost_samples(s, 0, 0, 12);

	const struct reader_stats *stats = read_capture(scenario_save(s));
	const struct perf_cpu_loss *first = &stats->loss.items[0];

	assert_int_equal(stats->lost, 20);
	assert_int_equal(stats->loss.count, 2);
	assert_true(first->cpu == 1 && first->gaps == 2 && first->records == 15);
	assert_true(first->first_ns == 3100 && first->last_ns == 3200);

	/* Closing totals can hold more than LOST did. The hardware's add, and a filter's do not. */
	emit_lost_samples(s, 0, 0, 18);
	emit_lost_samples(s, 3300, 0, 100);
	emit_lost_samples(s, 0, PERF_MISC_LOST_SAMPLES_BPF, 1000);
	assert_int_equal(read_capture(scenario_save(s))->lost, 130);
}

static void sample_without_a_cpu_gets_that_of_its_id(void **state)
{
	struct scenario *s = *state;

	s->layout.sample_type = SAMPLES_USUAL & ~(uint64_t)PERF_SAMPLE_CPU;
	on_cpu(s, 2);
	emit_begin(s, 100, LOCK_A, F_SPIN);
	read_capture(scenario_save(s));
	assert_int_equal(last_sample.cpu, 2);
}

static void sample_whose_chain_overruns_it_is_stepped_over(void **state)
{
	struct scenario *s = *state;

	emit_waits(s);
	read_capture(scenario_save(s));

	const struct reader_stats *stats = read_capture(patched(
		s, last_sample.file_offset + last_sample.chain_offset - 8, UINT64_C(1) << 61));

	assert_int_equal(stats->bad_records, 1);
	assert_int_equal(stats->samples.items[0] + stats->samples.items[1], 39);
	assert_true(stats->damaged);
}

static const struct trace_field *demo_field(const char *name)
{
	return trace_format_field(event_named("demo:event")->format, name);
}

/* The capture with one text in place of another that is as long. */
static const char *rewritten(struct scenario *s, const char *old_text, const char *new_text)
{
	struct bytes bytes = scenario_encode(s);
	char *at = memmem(bytes.items, bytes.count, old_text, strlen(old_text));

	assert_non_null(at);
	assert_int_equal(strlen(old_text), strlen(new_text));
	for (; *new_text; new_text++)
		*at++ = *new_text;
	return saved(bytes);
}

static void fields_keep_their_kind_and_odd_ones_cost_only_themselves(void **state)
{
	struct scenario *s = *state;
	const char *plain = "void * a_field_with_a_very_long_name";

	declare_tracepoint(s, "demo:event",
			   textf("%s; char comm[16]; __data_loc char[] name; int last", plain),
			   NULL);
	read_capture(rewritten(s, plain, "void __attribute__((user)) * pointer"));
	assert_true(demo_field("pointer")->is_pointer);
	assert_true(demo_field("comm")->kind == TRACE_FIELD_ARRAY && demo_field("comm")->is_text);
	assert_int_equal(demo_field("comm")->size, 16);
	assert_true(demo_field("name")->kind == TRACE_FIELD_DATA_LOC &&
		    demo_field("name")->is_text);

	read_capture(rewritten(s, plain, "u8 address[sizeof(struct sock) + 16]"));
	assert_int_equal(demo_field("address")->kind, TRACE_FIELD_ARRAY);
	assert_false(demo_field("address")->is_text);

	assert_false(
		read_capture(rewritten(s, plain, "void (*function)(struct timer *, int"))->damaged);
	assert_null(demo_field("function"));
	assert_true(demo_field("last")->is_signed);

	assert_warns(read_capture(rewritten(s, "last;\toffset", "last;\t\"ffset")),
		     "is unreadable");
}

static void killed_capture_has_its_lock_events_inferred(void **state)
{
	struct scenario *s = *state;

	s->layout.killed = s->layout.container != CONTAINER_PIPE;
	emit_waits(s);
	emit_end_ret(s, 5000, LOCK_A, -4);
	read_capture(scenario_save(s));

	const struct perf_event *end = event_named("lock:contention_end");

	assert_non_null(event_named("lock:contention_begin"));
	assert_non_null(end);
	assert_int_equal(end->format->inferred, s->layout.killed);
	assert_int_equal(perf_reader_stats(reader)->samples.items[end->index], 21);
	assert_int_equal(trace_format_field(end->format, "ret")->offset,
			 s->layout.narrow ? 12 : 16);
}

static void emit_look_alikes(struct scenario *s, uint64_t number, uint64_t second_address)
{
	declare_tracepoint(s, "demo:start", "void * object; int number", NULL);
	declare_tracepoint(s, "demo:stop", "void * object; int number", NULL);
	emit_sample(s, 100, "demo:start");
	set_field(s, "object", LOCK_A);
	set_field(s, "number", number);
	emit_sample(s, 200, "demo:stop");
	set_field(s, "object", second_address);
}

static void assert_nothing_is_inferred(struct scenario *s)
{
	s->layout.killed = true;
	assert_warns(read_capture(scenario_save(s)), "--formats-from");
	assert_null(event_named("lock:contention_begin"));
}

static void look_alikes_with_other_numbers_are_not_taken_for_locks(void **state)
{
	emit_look_alikes(*state, 7, LOCK_A);
	assert_nothing_is_inferred(*state);
}

static void look_alikes_with_other_addresses_are_not_taken_for_locks(void **state)
{
	emit_look_alikes(*state, F_SPIN, LOCK_B);
	assert_nothing_is_inferred(*state);
}

static void two_readings_are_no_better_than_none(void **state)
{
	emit_look_alikes(*state, F_SPIN, LOCK_A);
	emit_waits(*state);
	assert_nothing_is_inferred(*state);
}

/* Real kernels number the three downwards. */
static void emit_releases(struct scenario *s, uint64_t lock)
{
	declare_tracepoint(s, "lock:contended_release", "void * lock_addr", NULL)->config = 349;
	declare_tracepoint(s, "lock:contention_end", "void * lock_addr; int ret", NULL)->config =
		350;
	declare_tracepoint(s, "lock:contention_begin", "void * lock_addr; unsigned int flags", NULL)
		->config = 351;
	emit_begin(s, 10, LOCK_A, F_WRITE);
	emit_release(s, 20, lock);
	s->layout.killed = true;
	read_capture(scenario_save(s));
}

static void release_is_inferred_only_if_it_names_a_contended_lock(void **state)
{
	emit_releases(*state, LOCK_C);
	assert_non_null(event_named("lock:contention_end"));
	assert_null(event_named("lock:contended_release"));
	emit_releases(*state, LOCK_A);
	assert_non_null(event_named("lock:contended_release"));
}

static void save_lender(const char *name, const char *fields, const char *kernel)
{
	struct scenario *lender = scenario_new(NULL);

	lender->kernel_build_id = kernel;
	declare_tracepoint(lender, "demo:start", fields, NULL);
	scenario_save_as(lender, ".", name);
	scenario_free(lender);
}

static void formats_are_borrowed_only_if_they_fit(void **state)
{
	struct scenario *s = *state;

	s->kernel_build_id = "00112233445566778899aabbccddeeff00112233";
	s->layout.killed = true;
	emit_look_alikes(s, 7, LOCK_A);

	const char *path = scenario_save(s);

	save_lender("same", "void * object; int number", s->kernel_build_id);
	assert_warns(read_with(path, "same"), "formats were taken from same");
	assert_non_null(trace_format_field(event_named("demo:start")->format, "number"));

	save_lender("longer", "void * a; void * b; void * c", s->kernel_build_id);
	assert_null(read_with(path, "longer"));
	assert_contains(err.message, "demo:start, which the samples do not fit");

	save_lender("other", "void * object; int number",
		    "ff112233445566778899aabbccddeeff00112233");
	assert_null(read_with(path, "other"));
	assert_contains(err.message, "recorded on another kernel");

	assert_warns(read_with("same", "other"), "none was taken from other");
}

static int put_bytes_in(void *context, const void *bytes, size_t size, UNUSED struct error *unused)
{
	bytes_add(context, bytes, size);
	return 0;
}

/* The capture as one compressed stream, after an attachment. */
static struct bytes packed(const char *path, const char *attachment)
{
	struct bytes plain = { 0 }, pack = { 0 };

	assert_int_equal(perf_capture_copy(path, put_bytes_in, &plain, &err), 0);
	bytes_u32(&pack, PERF_ATTACHMENT_MAGIC);
	bytes_u32(&pack, strlen(attachment) + 1);
	bytes_string(&pack, attachment);

	size_t start = pack.count, room = ZSTD_compressBound(plain.count);

	bytes_zeros(&pack, room);
	pack.count = start + ZSTD_compress(pack.items + start, room, plain.items, plain.count, 1);
	bytes_fini(&plain);
	return pack;
}

static void copy_of_any_capture_opens_after_its_attachment(void **state)
{
	emit_waits(*state);

	struct bytes pack = packed(scenario_save(*state), "symbols");

	write_file("cut.zst", pack.items, 12);
	assert_refusal("cut.zst", "ends inside its first zstd frame");

	const struct reader_stats *stats = read_capture(saved(pack));

	assert_false(stats->damaged);
	assert_int_equal(stats->samples.items[0], 20);
	assert_string_equal((const char *)perf_reader_meta(reader)->attachment.bytes, "symbols");
}

static void file_missing_from_a_directory_is_damage_in_its_copy_too(void **state)
{
	struct scenario *s = *state;

	s->layout.container = CONTAINER_DIRECTORY;
	emit_waits(s);

	const char *path = scenario_save(s);

	assert_refusal(textf("%s/data", path), "give the directory");
	assert_int_equal(unlink(textf("%s/data.1", path)), 0);
	assert_warns(read_capture(path), "data.1 is missing");
	assert_warns(read_capture(saved(packed(path, ""))), "data.1 is missing");
	assert_int_equal(perf_reader_stats(reader)->samples.items[0], 15);
}

static void stream_can_be_rewound_only_if_it_holds_hardware_trace(void **state)
{
	struct scenario *s = *state;

	s->layout.container = CONTAINER_PIPE;
	emit_waits(s);
	read_capture(saved(packed(scenario_save(s), "")));
	assert_int_equal(perf_reader_rewind(reader, &err), -1);

	emit_record(s, 0, PERF_RECORD_AUXTRACE_INFO, 0);
	put_u64(s, 3);
	emit_auxtrace(s, 5000, 0, "trace!!", 8);
	read_capture(saved(packed(scenario_save(s), "")));
	assert_int_equal(perf_reader_rewind(reader, &err), 0);

	char trace[8] = "";
	struct perf_batch batch;
	size_t got = 0;

	while (perf_reader_next(reader, &batch, &err) > 0)
		for (const struct perf_record *at; batch.count-- && (at = batch.items++->record);)
			if (at->type == PERF_RECORD_AUXTRACE)
				perf_reader_read_aux(
					reader,
					perf_auxtrace_of(perf_reader_meta(reader), at).payload,
					trace, sizeof(trace), &got, &err);
	assert_int_equal(got, sizeof(trace));
	assert_string_equal(trace, "trace!!");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_no_capture_is_named_with_a_remedy),
		scenario_test(counts_in_the_header_are_checked_before_they_are_used),
		cmocka_unit_test(zstd_window_above_the_limit_is_refused),
		layout_tests(newer_things_are_counted_and_are_no_damage),
		layout_tests(each_loss_is_counted_once),
		scenario_test(sample_without_a_cpu_gets_that_of_its_id),
		scenario_test(sample_whose_chain_overruns_it_is_stepped_over),
		scenario_test(fields_keep_their_kind_and_odd_ones_cost_only_themselves),
		layout_tests(killed_capture_has_its_lock_events_inferred),
		scenario_test(look_alikes_with_other_numbers_are_not_taken_for_locks),
		scenario_test(look_alikes_with_other_addresses_are_not_taken_for_locks),
		scenario_test(two_readings_are_no_better_than_none),
		scenario_test(release_is_inferred_only_if_it_names_a_contended_lock),
		scenario_test(formats_are_borrowed_only_if_they_fit),
		layout_tests(copy_of_any_capture_opens_after_its_attachment),
		scenario_test(file_missing_from_a_directory_is_damage_in_its_copy_too),
		scenario_test(stream_can_be_rewound_only_if_it_holds_hardware_trace),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	perf_reader_free(reader);
	return failed;
}
