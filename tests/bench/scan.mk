# The program that tests/bench/cases/record.sh times.
build/tests/bench/scan: build/tests/bench/scan.o build/libplockan.a
	$(call say,LINK) $(LINK) -o $@ $^ $(LIBS)

bench: build/tests/bench/scan
