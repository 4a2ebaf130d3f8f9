/*
 * etm_traced RUNS
 *
 * In a directory where traced.sh has built variant 0: writes perf.data, with the generated trace of
 * so many runs of that program.
 */
#include "tests/support/traced.h"

#define PID 500

int main(int argc, char **argv)
{
	struct scenario *s = scenario_new(NULL);
	struct bytes trace = { 0 }, frames = { 0 }, file;
	struct traced program = { 0 };

	if (argc != 2)
		give_up("usage: etm_traced RUNS");
	traced_read(&program, 0);
	emit_coresight(s, (struct etm_setup){ .config = ETM_CONTEXT_ID, .per_task = true });
	emit_traced_process(s, 100, &program, PID);
	for (uint64_t runs = strtoull(argv[1], NULL, 10); runs; runs--) {
		etm_sync(&trace);
		traced_resume(&trace, &program, 0, PID);
		traced_run(&trace, &program, 0, program.ran.count);
		traced_interrupt(&trace, &program, program.ran.count);
	}
	etm_frames(&frames, ETM_ID_OF(0), &trace);
	emit_slice(s, NS_PER_S, &(uint64_t){ 0 }, &frames, 0);
	file = encode_indexed(s, &(size_t){ 0 });
	write_file("perf.data", file.items, file.count);
	bytes_fini(&file);
	traced_fini(&program);
	scenario_free(s);
	return 0;
}
