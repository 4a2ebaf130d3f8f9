# The tools of the benchmark case called etm.

ETM_BENCH_TOOLS = $(addprefix build/tests/bench/,etm_repeat etm_peer etm_switches etm_traced)
OPENCSD_LIBS = $(shell grep -q 'HAVE_OPENCSD 1' config.h && echo -lopencsd_c_api -lopencsd)

build/tests/bench/etm_traced: build/tests/support/traced.o
$(filter-out %/etm_peer,$(ETM_BENCH_TOOLS)): \
	$(call objects,$(call find,tests/support/writer,*.c) tests/support/etm.c)
build/tests/bench/etm_peer: TOOL_LIBS = $(OPENCSD_LIBS)

$(ETM_BENCH_TOOLS): %: %.o build/tests/support/bytes.o build/libplockan.a
	$(call say,LINK) $(LINK) -o $@ $(filter %.o,$^) build/libplockan.a $(TOOL_LIBS) $(LIBS)

bench: $(ETM_BENCH_TOOLS)
