#!/bin/sh
# Records the programs of testdata/programs, whose contention is known.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

programs=$PLOCKAN_SOURCE/testdata/programs
futex_events='syscalls:sys_enter_futex,syscalls:sys_exit_futex'

needs_recording() {
	needs perf jq "$@"
	[ -z "$EMULATOR" ] || skip 'an emulated plockan does not record'
	perf record -q -N -o probe.data -e $futex_events -- true >/dev/null 2>&1 ||
		skip 'this kernel does not let perf record futex calls'
	export HOME="$PWD" # for perf's cache
}

needs_demangler() {
	grep -q 'HAVE_LIBIBERTY 1' "$PLOCKAN_BUILD/config.h" || skip 'built without libiberty'
}

# record CAPTURE COMMAND...
record() {
	capture=$1
	shift
	"$PLOCKAN" record --futex --exit-status -o "$capture" -- "$@"
}

# ask CAPTURE FILTER OPTION...
ask() {
	capture=$1 filter=$2
	shift 2
	"$PLOCKAN" report --format json "$@" "$capture" | jq -r "$filter"
}

# holder_of CAPTURE CALLER
holder_of() {
	ask "$1" "[.rows[] | select(.caller == \"$2\" and .holder_caller)][0].holder_caller" \
		--by caller,holder -Y futex
}

first_row() {
	"$PLOCKAN" report -Y futex "$1" | sed -n 's/^1  \(.*[^ ]\)  *futex  .*/\1/p'
}

build_waits() {
	cc -O2 -g -pthread -DMUTEX="$1" "$programs/waits.c" -o "$2"
}

cxx_callers_and_holders_are_the_programs_own() {
	needs_demangler
	needs_recording g++ strip
	g++ -std=c++17 -O2 -g -pthread "$programs/shop.cpp" -o shop
	record perf.data ./shop
	expect_equal "$(first_row perf.data)" shop::ledger.mutex
	"$PLOCKAN" pack perf.data -o shop.pack
	strip -g shop
	for capture in perf.data shop.pack; do
		expect_equal "$(holder_of $capture shop::Ledger::post)" shop::Ledger::audit
		expect_equal "$(holder_of $capture shop::Catalog::lookup)" shop::Catalog::reload
		expect_equal "$(ask $capture '[.rows[].class] | sort | join(", ")' --by class \
			-Y futex:mutex,futex:rwlock -S Cache::,Log::,Catalog::)" \
			'mutex in shop::Cache::get, mutex in shop::Log::append, rwlock in shop::Catalog::lookup'
		expect_equal "$(ask $capture '.rows[0].role' -S shop::Queue::pop)" 'condition wait'
	done
	expect_equal "$(ask perf.data '.rows[0].class' -L _ZN4shop6ledgerE)" shop::ledger
}

rust_builds_have_the_same_names() {
	needs_demangler
	# Tests have a HOME of their own, where rustup would find no compiler.
	: "${RUSTUP_HOME:=$(dirname "$(command -v rustc)")/../../.rustup}"
	[ ! -d "$RUSTUP_HOME" ] || export RUSTUP_HOME
	rustc --version || skip 'rustc is not installed'
	rustc -O -g -C metadata=a "$programs/store.rs" -o a
	rustc -O -g -C metadata=b -C symbol-mangling-version=v0 "$programs/store.rs" -o b
	needs_recording
	for build in a b; do
		record $build.data ./$build
		expect_equal "$(first_row $build.data)" store::TABLE
		expect_equal "$(holder_of $build.data store::put)" store::compact
		expect_equal "$(holder_of $build.data store::get)" store::reload
	done
	expect_equal "$("$PLOCKAN" diff --format json -S store::put,store::get -Y futex a.data b.data |
		jq -r '[.rows[] | .presence // .class] | sort | join(", ")')" \
		'rwlock in store::get, store::TABLE'
}

java_monitor_is_contention_and_fails_the_gate() {
	needs_demangler
	needs_recording java javac
	javac -d . "$programs/Workers.java"
	record free.data java Workers free
	record locked.data java Workers locked
	expect_equal "$(ask locked.data '.rows[0].caller' --by caller -Y futex:monitor)" \
		ObjectMonitor::enter
	status=0
	"$PLOCKAN" diff --check --totals free.data locked.data || status=$?
	expect_equal $status 1
}

java_methods_are_named_by_the_map_that_record_keeps() {
	needs_demangler
	needs_recording java javac
	set -- -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit
	javac -d . "$programs/Workers.java"
	record perf.data java "$@" -Xcomp -XX:CompileOnly=Workers::work Workers locked
	for kept in perf.data.perf-*.map.zst; do
		map=${kept#perf.data.}
		rm "/tmp/${map%.zst}"
	done
	expect_equal "$(holder_of perf.data Workers.work)" Workers.work
}

injected_code_is_named_and_unwound() {
	needs_recording node
	perf record -q -k mono --call-graph dwarf -e $futex_events -- node --perf-prof \
		--interpreted-frames-native-stack -e 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20)'
	perf inject --jit -i perf.data -o jit.data || skip 'this perf cannot inject generated code'
	"$PLOCKAN" report --format folded jit.data | grep 'node:internal/.*AtomicsWait'
}

a_wait_goes_on_after_a_stop_signal() {
	needs_recording cc
	build_waits the_mutex waits
	record perf.data ./waits stop
	expect_equal "$(ask perf.data '.rows[0] | [.contended, .failed, .wait_total_ns > 15e7] | @csv' \
		-L the_mutex)" 1,0,true
}

futex_wait_is_recorded() {
	needs_recording cc
	"$PLOCKAN" record --futex --dry-run | grep -q futex_wait/ || skip 'this kernel has no futex_wait'
	build_waits the_mutex waits
	record perf.data ./waits futex2
	expect_equal "$(ask perf.data '.rows[0].contended' -L word)" 1
	expect_equal "$(ask perf.data '.rows[0].holder_caller' -L word --by holder)" main
}

raw_system_calls_are_read() {
	needs_recording cc
	build_waits the_mutex waits
	perf record -q -m 1024 -e raw_syscalls:sys_enter,raw_syscalls:sys_exit -- sh -c './waits stop; exit'
	expect_equal "$(ask perf.data '.rows[0] | [.contended, .failed, .wait_total_ns > 15e7] | @csv' \
		-L the_mutex)" 1,0,true
}

a_new_link_keeps_the_names() {
	needs_recording cc
	build_waits the_mutex waits
	perf record -q -B -e $futex_events -- ./waits
	sleep 1.1
	ln waits link
	expect_equal "$(ask perf.data '.rows[0].name')" the_mutex
}

a_containers_program_does_not_get_anothers_names() {
	needs_recording cc unshare
	mkdir inside outside
	unshare -m mount --bind inside outside || skip 'cannot make a mount namespace'
	build_waits right_name inside/waits
	build_waits wrong_name outside/waits
	set -- unshare -m sh -c 'mount --bind inside outside && outside/waits'
	perf record -q -B --call-graph dwarf -e $futex_events -o 1.data -- "$@"
	perf record -q --buildid-all --call-graph dwarf -e $futex_events -o 2.data -- "$@"
	record 3.data "$@"
	for capture in 1.data 2.data 3.data; do
		name=$(ask $capture '.rows[0].name' -Y futex 2>warnings)
		[ "$name" = right_name ] || { expect_equal "$name" null && grep 'no names for' warnings; }
	done
}

run_tests cxx_callers_and_holders_are_the_programs_own \
	rust_builds_have_the_same_names \
	java_monitor_is_contention_and_fails_the_gate \
	java_methods_are_named_by_the_map_that_record_keeps \
	injected_code_is_named_and_unwound \
	a_wait_goes_on_after_a_stop_signal \
	futex_wait_is_recorded \
	raw_system_calls_are_read \
	a_new_link_keeps_the_names \
	a_containers_program_does_not_get_anothers_names
