#!/bin/sh
# The installed tree, and reducers that are built against nothing else.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

root=$PWD/root
full=$PLOCKAN_SOURCE/testdata/x86-7.3-full/full.data.zst

# -o: the program is built already, and other tests are running it.
in_build() {
	MAKEFLAGS='' make -s -C "$PLOCKAN_BUILD" -o plockan "$@" prefix=/usr
}

plockan() {
	"$root/usr/bin/plockan" "$@"
}

# build_example FILE [SED-SCRIPT]
build_example() {
	sed "${2:-}" "$root/usr/share/doc/plockan/by_cpu.c" >reducer.c
	$CC -std=c11 -Wall -Werror -shared -fPIC -fvisibility=hidden -I"$root/usr/include" -o "$1" reducer.c
}

# refused TEXT ARGUMENT...
refused() {
	text=$1
	shift
	status=0
	plockan "$@" >out 2>error || status=$?
	expect_equal "$status $(cat out)" "2 "
	grep -q "$text" error
}

install_puts_everything_in_place() {
	in_build install DESTDIR="$root"
	for file in bin/plockan include/plockan/reducer.h share/plockan/plockan.schema.json \
		share/man/man1/plockan-report.1 share/man/man7/plockan-waits.7 \
		share/bash-completion/completions/plockan share/zsh/site-functions/_plockan; do
		test -s "$root/usr/$file"
	done
	plockan report "$full" | grep -q mmap_lock
}

example_reducer_sees_the_samples_and_the_waits() {
	needs jq
	build_example by_cpu.so
	plockan report --reducer by_cpu.so --by cpu --format json "$full" >report.json
	expect_equal "$(jq -c '[.reducers[0].rows[] | [.cpu, .waits, .wait_ns]]' report.json)" \
		"$(jq -c '[.rows[] | [.cpu, .contended, .wait_total_ns]] | sort' report.json)"
	expect_equal "$(jq '[.reducers[0].rows[].wakeups] | add' report.json)" \
		"$(plockan dump "$full" | grep -c sched:sched_waking)"
	plockan report --reducer by_cpu.so --pid 138 --format json "$full" >report.json
	expect_equal "$(jq '[.reducers[0].rows[].wait_ns] | add' report.json)" "$(jq .total.wait_total_ns report.json)"
	plockan report --reducer by_cpu.so "$full" | grep -q '^cpu  *waits  *wait_ns  *wakeups$'
}

unusable_reducers_are_refused_by_name() {
	build_example later.so 's/= PLOCKAN_REDUCER_VERSION/= 3/'
	refused 'later.so: was built for version 3 .* has version 2' report --reducer later.so "$full"
	build_example other.so 's/plockan_reducer plockan_reducer/plockan_reducer other/'
	refused 'other.so: defines no plockan_reducer' report --reducer other.so "$full"
	build_example failing.so 's/return NULL;/return "no luck";/'
	refused "failing.so: the reducer 'by_cpu' failed: no luck" report --reducer failing.so "$full"
	refused 'reducer.c: not a reducer' report --reducer reducer.c "$full"
}

uninstall_leaves_no_file() {
	test -n "$(find "$root" -type f)"
	in_build uninstall DESTDIR="$root"
	expect_equal "$(find "$root" -type f)" ""
}

run_tests install_puts_everything_in_place example_reducer_sees_the_samples_and_the_waits \
	unusable_reducers_are_refused_by_name uninstall_leaves_no_file
