# `make fuzz` builds with clang's libFuzzer and sanitizers in build-fuzz, and runs each target, or
# those in FUZZ='container records', for FUZZ_SECONDS. The corpus there grows from run to run. Once
# a fault is fixed, its input goes to tests/fuzz/findings/TARGET, and `make check` replays it.

FUZZ_SECONDS = 600
FUZZ_CC = clang
FUZZ_CFLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_OBJECTS := $(call objects,$(filter-out %/fuzzer.c tests/fuzz/test_%,$(call find,tests/fuzz,*.c)))
FUZZ_TESTS := $(filter build/tests/fuzz/%,$(TEST_PROGRAMS))

build/libfuzz.a: $(FUZZ_OBJECTS)
	$(call say,AR) rm -f $@ && $(AR) rcs $@ $^

$(FUZZ_TESTS): build/libfuzz.a
$(FUZZ_TESTS): TEST_LIBS := build/libsupport.a build/libplockan.a $(TEST_LIBS)

fuzzer: build/tests/fuzz/fuzzer.o build/libfuzz.a build/libsupport.a build/libplockan.a
	$(call say,LINK) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

build-fuzz/Makefile:
	mkdir -p $(@D)
	cd $(@D) && $(abspath $(srcdir))/configure CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)'

.PHONY: fuzz
fuzz: build-fuzz/Makefile
	$(MAKE) -C build-fuzz fuzzer
	@cd build-fuzz && PLOCKAN_SOURCE='$(abspath $(srcdir))' \
		sh $(abspath $(srcdir))/tests/fuzz/fuzz.sh $(FUZZ_SECONDS) $(FUZZ)
