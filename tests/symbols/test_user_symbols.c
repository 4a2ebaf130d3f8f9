/* Programs and libraries: which file is believed, and what was mapped where, and when. */
#include <sys/utsname.h>
#include <unistd.h>

#include "config.h"
#include "tests/support/symbols.h"

#define BIAS UINT64_C(0x555500000000)
#define PATH "/opt/plockan-test/server"
#define MAIN "main+0x0[server]"
#define NO_OPTIONS ((struct symbol_options){ 0 })

static void compile(const char *flags)
{
	needs_program("cc");
	needs_program("readelf");
	output_of("rm -rf run .debug; mkdir -p run/symfs/opt/plockan-test; cp %s program.c && "
		  "cc -O1 -g -Wl,--build-id %s program.c -o server",
		  testdata("symbols/program.c"), flags);
}

/* Process 100 maps the program at time 10. */
static void start_server(struct scenario *s)
{
	compile("-fPIE -pie");
	declare_lock_events(s);
	emit_code_of(s, 10, "server", PATH, BIAS, true);
}

static void read_run(struct scenario *s, struct symbol_options options)
{
	scenario_save_as(s, "run", "perf.data");
	assert_string_equal(read_symbols("run/perf.data", options), "");
}

static struct place place_of(const char *symbol, uint64_t offset)
{
	return user_place(100, BIAS + address_in("server", symbol) + offset, 50);
}

static void frames_and_globals_of_a_pie_are_named(void **state)
{
	const uint8_t *bytes;

	start_server(*state);
	output_of("cp server run/symfs" PATH);
	read_run(*state, NO_OPTIONS);
	assert_contains(code_at(place_of("inside", 0)), "enter@program.c:9 < main+0x");
	assert_contains(code_at(place_of("inside", 0)), "[server]@program.c:14");
	assert_string_equal(data_at(place_of("global_mutex", 0)), "global_mutex+0x0");
	assert_string_equal(data_at(place_of("server", 8192)), "server+0x2000:queue_lock");
	assert_string_equal(data_at(place_of("server", 1 << 20)), "?");
	assert_string_equal(data_at(place_of("main", 0)), "?");

	struct place entry = place_of("main", 0);

	assert_in_range(symbolizer_code(symbols(), &entry, &bytes), 1, 4096);
}

static void a_fixed_address_program_is_named(void **state)
{
	compile("-fno-PIE -no-pie");
	declare_lock_events(*state);
	emit_code_of(*state, 10, "server", PATH, 0, true);
	output_of("cp server run/symfs" PATH);
	read_run(*state, NO_OPTIONS);
	assert_string_equal(data_at(user_place(100, address_in("server", "global_mutex"), 50)),
			    "global_mutex+0x0");
}

static void mappings_follow_fork_exec_and_reuse(void **state)
{
	struct scenario *s = *state;

	start_server(s);
	output_of("cp server run/symfs" PATH);

	struct place place = place_of("main", 0);

	emit_fork(s, 20, 200, 200);
	emit_fork(s, 21, 100, 101);
	emit_mmap(s, 30, (struct scenario_map){ BIAS, 1 << 20, .path = "//anon" });
	as_task(s, 200, 200);
	emit_fork(s, 35, 300, 300);
	emit_exec(s, 40, "other");
	read_run(s, NO_OPTIONS);
	assert_string_equal(code_at(user_place(100, place.address, 5)), "?");
	assert_contains(code_at(user_place(100, place.address, 25)), MAIN);
	assert_string_equal(code_at(user_place(100, place.address, 31)), "?");
	assert_contains(code_at(user_place(200, place.address, 31)), MAIN);
	assert_string_equal(code_at(user_place(200, place.address, 41)), "?");
	assert_contains(code_at(user_place(300, place.address, 41)), MAIN);
	assert_string_equal(code_at(user_place(400, place.address, 25)), "?");
	place.first_ns = 25;
	assert_string_equal(code_at(place), "?");
}

static void another_build_gives_way_to_the_cache(void **state)
{
	start_server(*state);
	output_of("cc -O0 -Wl,--build-id program.c -o run/symfs" PATH);
	read_run(*state, NO_OPTIONS);
	assert_string_equal(code_at(place_of("main", 0)), "?[server]");
	assert_contains(sources_tried(),
			"warning: run/symfs" PATH " is not used: it is another build");

	const char *id = build_id_in("server");

	output_of("d=cache/.build-id/%.2s/%s; mkdir -p $d; cp server $d/elf", id, id + 2);
	read_run(*state, (struct symbol_options){ .buildid_dir = "cache" });
	assert_contains(code_at(place_of("main", 0)), MAIN);
}

static void a_stripped_file_has_its_debug_file_found(void **state)
{
	needs_program("objcopy");
	start_server(*state);

	const char *id = build_id_in("server");
	const char *places[] = { textf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2),
				 "/opt/plockan-test/.debug/server.dbg" };

	output_of("objcopy --only-keep-debug server server.dbg && "
		  "objcopy --strip-all --add-gnu-debuglink=server.dbg server run/symfs" PATH);
	read_run(*state, NO_OPTIONS);
	assert_string_equal(code_at(place_of("main", 0)), "?[server]");
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		output_of("f=run/symfs%s; mkdir -p $(dirname $f); cp server.dbg $f", places[i]);
		read_run(*state, NO_OPTIONS);
		assert_contains(code_at(place_of("inside", 0)), "enter@program.c:9 < main");
		output_of("rm run/symfs%s", places[i]);
	}
}

static void without_a_build_id_only_the_recording_machine_is_believed(void **state)
{
	struct scenario *s = *state;
	static struct utsname host;

	compile("-fPIE -pie");
	declare_lock_events(s);
	emit_code_of(s, 10, "server", textf("%s/server", output_of("pwd")), BIAS, false);
	read_run(s, NO_OPTIONS);
	assert_string_equal(code_at(place_of("main", 0)), "?[server]");
	assert_contains(sources_tried(), "recorded on another machine");

	assert_int_equal(uname(&host), 0);
	s->hostname = host.nodename;
	s->os_release = host.release;
	read_run(s, NO_OPTIONS);
	assert_contains(code_at(place_of("main", 0)), MAIN);

	output_of("touch -t 200001010000 run/perf.data");
	read_symbols("run/perf.data", NO_OPTIONS);
	assert_string_equal(code_at(place_of("main", 0)), "?[server]");
	assert_contains(sources_tried(), "has changed since");
}

/* The server is a directory of this test's own. */
static void debuginfod_is_asked_only_on_request(void **state)
{
	const char *here = output_of("pwd");

	if (!HAVE_DEBUGINFOD)
		skip_because("built without libdebuginfod");
	start_server(*state);
	output_of("d=served/buildid/%s; mkdir -p $d; cp server $d/executable",
		  build_id_in("server"));
	in_stack(*state, textf("__mutex_lock | 0x%" PRIx64, place_of("inside", 0).address));
	emit_wait(*state, 100, 200, LOCK_A, F_MUTEX);
	scenario_save_as(*state, "run", "perf.data");

	const char *report =
		textf("DEBUGINFOD_URLS=file://%s/served DEBUGINFOD_CACHE_PATH=%s/fetched "
		      "\"$PLOCKAN\" report -v run/perf.data",
		      here, here);

	assert_lacks(output_of("%s", report), "program.c:9");
	assert_int_equal(access("fetched", F_OK), -1);
	assert_contains(output_of("%s --debuginfod", report), "program.c:9");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(frames_and_globals_of_a_pie_are_named),
		scenario_test(a_fixed_address_program_is_named),
		scenario_test(mappings_follow_fork_exec_and_reuse),
		scenario_test(another_build_gives_way_to_the_cache),
		scenario_test(a_stripped_file_has_its_debug_file_found),
		scenario_test(without_a_build_id_only_the_recording_machine_is_believed),
		scenario_test(debuginfod_is_asked_only_on_request),
	};

	return cmocka_run_group_tests(tests, NULL, forget_symbols);
}
