# `make bench` runs every case in tests/bench/cases, or those in BENCH='applications forms'. Inputs are
# made once and kept in BENCH_DIR: about 15 GB, and 10 GB more for the case called large.

BENCH_DIR ?= build/bench
BENCH_TOOLS = $(addprefix build/tests/bench/,lengthen generate measure)

build/tests/bench/lengthen: $(call objects,tests/bench/original.c tests/support/bytes.c)
build/tests/bench/generate: $(call objects,$(call find,tests/support/writer,*.c) tests/support/bytes.c)

$(BENCH_TOOLS): %: %.o build/libplockan.a
	$(call say,LINK) $(LINK) -o $@ $(filter %.o,$^) build/libplockan.a $(LIBS)

build/tests/bench/test_tools.log: $(BENCH_TOOLS)

.PHONY: bench
bench: plockan $(BENCH_TOOLS)
	@$(TEST_ENV) BENCH_DIR='$(abspath $(BENCH_DIR))' sh $(srcdir)/tests/bench/bench.sh $(BENCH)
