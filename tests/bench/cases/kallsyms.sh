# shellcheck shell=sh
# Starting up: a small capture, where reading the symbols is most of the work.

# Linux 6.1's kallsyms, filled to the size of a recent one with a generated module's functions.
make_long_kallsyms() {
	cp "$PLOCKAN_SOURCE/testdata/x86-6.1/mmap.data" "$1/perf.data" &&
		zstd -qdc "$PLOCKAN_SOURCE/testdata/x86-6.1/kallsyms.zst" | awk '
		{ print; size += length + 1 }
		END {
			for (i = 0; size < 1e7; i++) {
				line = sprintf("ffffffffd%07x t generated_function_%d\t[generated]", i * 64, i)
				print line
				size += length(line) + 1
			}
		}' >"$1/kallsyms"
}

made=$(cached long-kallsyms make_long_kallsyms)

heading 'A capture of 0.8 MB, a kallsyms of 10 MB'
measure 'plockan report' "$PLOCKAN" report "$made/perf.data"
measure_perf perf "$made/perf.data"
measure_perf perf7 "$made/perf.data"
