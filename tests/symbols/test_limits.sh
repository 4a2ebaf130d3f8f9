#!/bin/sh
# Symbols and packs within a process's limits on memory and open files.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

data=$PLOCKAN_SOURCE/testdata

# Whoever unpacks the whole file meets the damage at its end first.
magic_is_checked_before_unpacking() {
	needs zstd
	{ head -c 8000000 /dev/zero | zstd -q && echo damage; } >zeros.zst
	for case in '--vmlinux:not an ELF file' '--btf:not BTF'; do
		"$PLOCKAN" report "${case%:*}" zeros.zst "$data/x86-6.1/mmap.data" 2>err && exit 1
		grep "${case#*:}" err || expect_equal "$(cat err)" "${case#*:}"
	done
}

directory_of_half_the_file_limit_is_packed() {
	needs prlimit
	cp -R "$data/x86-7.3-b/threads.data" perf.data
	for ring in $(seq 4 510); do
		: >"perf.data/data.$ring"
	done
	prlimit --nofile=1024:1024 "$PLOCKAN" pack -o all.pack perf.data
	expect_equal "$("$PLOCKAN" report all.pack | grep ^Waits)" "$("$PLOCKAN" report | grep ^Waits)"
}

run_tests magic_is_checked_before_unpacking directory_of_half_the_file_limit_is_packed
