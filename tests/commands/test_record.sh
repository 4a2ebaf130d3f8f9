#!/bin/sh
# plockan record, on a made-up system with a mock perf, and live on a command of its own.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

sample=$PLOCKAN_SOURCE/testdata/x86-6.1
events=sys/kernel/tracing/events
etm=sys/bus/event_source/devices/cs_etm
stack='call-graph=fp,max-stack=32'

add_tracepoints() {
	for tracepoint; do
		mkdir -p "$events/$tracepoint"
		echo 1 >"$events/$tracepoint/id"
	done
}

# A 6.1 kernel, seen by root. The mock notes its arguments and writes a real capture.
make_system() {
	needs zstd
	add_tracepoints lock/contention_begin lock/contention_end sched/sched_waking
	mkdir -p proc/self proc/sys/kernel bin
	printf 'Name:\tx\nCapEff:\t000001ffffffffff\n' >proc/self/status
	echo 2 >proc/sys/kernel/perf_event_paranoid
	echo 'ffffffff81000000 T _text' >proc/kallsyms
	if [ -f "$sample/mmap.data" ]; then cp "$sample/mmap.data" sample; else zstd -qd "$sample/mmap.data.zst" -o sample; fi
	# shellcheck disable=SC2016 # the mock expands them
	mock 'echo "$*" >arguments; cp sample "$3"'
	export SYSFS_PATH="$PWD/sys" PROC_PATH="$PWD/proc" PATH="$PWD/bin:$PATH"
	unset TRACEFS_PATH
}

mock() {
	printf '#!/bin/sh\n%s\n' "$1" >bin/perf
	chmod +x bin/perf
}

expect_in() {
	case $1 in *"$2"*) return ;; esac
	printf 'got:      %s\nexpected: ...%s...\n' "$1" "$2"
	exit 1
}

# The register that holds a first argument depends on the machine.
plan() {
	line=$("$PLOCKAN" record --dry-run "$@") || return
	printf '%s\n' "$line" | sed 's/ --user-regs=[a-z0-9]*//'
}

# refused MESSAGE ARGUMENT...
refused() {
	message=$1 status=0
	shift
	"$PLOCKAN" record "$@" >out 2>err || status=$?
	expect_equal "$status $(cat out)" '2 '
	expect_in "$(tail -n 1 err)" "$message"
}

older_kernels_are_asked_for_wakeups_with_stacks() {
	make_system
	expect_equal "$(plan -- make "it's")" "perf record -o perf.data \
-e lock:contention_begin/$stack/ -e lock:contention_end -e sched:sched_waking/$stack/ \
--switch-events --sample-cpu --buildid-mmap -k CLOCK_MONOTONIC -m 8M -- make 'it'\\''s'"
	[ ! -e arguments ]
}

newer_kernels_are_asked_for_releases_and_cgroups() {
	make_system
	add_tracepoints lock/contended_release
	printf '#subsys_name\nperf_event\t0\t1\t1\n' >proc/cgroups
	expect_in "$(plan)" "-e lock:contended_release/$stack/ -e sched:sched_waking --switch-events"
	expect_in "$(plan)" --all-cgroups
}

a_command_is_recorded_alone_unless_all_is_asked() {
	make_system
	expect_in "$(plan true -a)" '-m 8M -- true -a'
	expect_in "$(plan -a true)" '-m 8M -a -- true'
	expect_in "$(plan)" '-m 8M -a'
	expect_equal "$(plan -p 12 | sed 's/.*-m 8M//')" ' -p 12'
	expect_in "$(plan -C 1 -m 64 --perf-option=-z)" '-m 64 -C 1 -z'
	refused '--pid does not go with' -n -a -p 12
	refused '--output needs a file' -n -o -
}

stack_depth_keeps_to_the_kernels_limit() {
	make_system
	echo 20 >proc/sys/kernel/perf_event_max_stack
	expect_in "$(plan --call-graph dwarf)" 'begin/call-graph=dwarf,stack-size=4096,max-stack=20/'
	refused 'sysctl kernel.perf_event_max_stack=21' -n --max-stack 21
}

futex_needs_system_call_tracepoints() {
	make_system
	refused CONFIG_FTRACE_SYSCALLS -n --futex
	add_tracepoints syscalls/sys_enter_futex syscalls/sys_exit_futex
	expect_in "$(plan --futex --call-graph fp)" "sys_enter_futex/$stack/ -e syscalls:sys_exit_futex -e sched"
}

futex_calls_alone_copy_the_stack() {
	case $(uname -m) in x86_64 | aarch64) ;; *) skip 'stack copies are not unwound here' ;; esac
	make_system
	for call in futex futex_wait futex_waitv futex_wake restart_syscall; do
		add_tracepoints "syscalls/sys_enter_$call" "syscalls/sys_exit_$call"
	done
	for call in futex futex_wait futex_waitv futex_wake; do
		expect_in "$(plan --futex)" "sys_enter_$call/call-graph=dwarf,"
	done
	expect_in "$(plan --futex)" "contention_begin/$stack/"
	expect_in "$(plan --futex)" 'sys_enter_restart_syscall -e syscalls:sys_exit_restart_syscall'
}

build_ids_come_from_the_kernel_where_they_can() {
	make_system
	echo 6.1.0-50-amd64 >proc/sys/kernel/osrelease
	expect_in "$(plan)" --buildid-mmap
	echo 5.4.0 >proc/sys/kernel/osrelease
	expect_in "$(plan)" --buildid-all
}

some_cpus_pin_the_command_or_give_a_warning() {
	make_system
	expect_in "$(plan -C 0,2 make 2>err)" '-C 0,2 -- taskset -c 0,2 make'
	expect_equal "$(cat err)" ''
	expect_in "$(plan -C 0,2 2>&1)" 'may wake on a CPU that is not recorded'
}

the_commands_status_is_passed_on_if_asked() {
	make_system
	refused '--exit-status needs a command' --exit-status
	# shellcheck disable=SC2016 # the mock expands it
	for case in 'exit 0:0' 'exit 7:7' 'kill -USR2 $$:140'; do
		mock "cp sample perf.data; ${case%:*}"
		status=0
		"$PLOCKAN" record --exit-status true || status=$?
		expect_equal $status "${case#*:}"
	done
}

# Until it finishes, perf leaves the size of the data 0.
a_capture_that_perf_did_not_finish_is_a_failure() {
	make_system
	dd if=/dev/zero of=sample bs=1 seek=48 count=8 conv=notrunc 2>/dev/null
	for signal in HUP XFSZ KILL; do
		mock "cp sample perf.data; exec env --default-signal sh -c 'kill -$signal \$\$'"
		refused 'the capture is unfinished, as perf was ended by signal' true
	done
	[ -s kallsyms.zst ]
	mock 'cp sample perf.data; exit 255'
	refused 'the capture is unfinished' --exit-status true
}

etm_finds_its_pmu_and_sink() {
	make_system
	refused 'modprobe coresight-etm4x' -n --etm
	mkdir -p $etm/cpu0 $etm/sinks
	echo 9 >$etm/type
	refused 'modprobe coresight-tmc' -n --etm
	touch $etm/sinks/tmc_etf0 $etm/sinks/tmc_etr0
	expect_in "$(plan --etm)" '-e cs_etm/@tmc_etr0/ --switch-events --sample-cpu -m'
	expect_in "$(plan --etm --sink tmc_etf0)" '-e cs_etm/@tmc_etf0/'
	refused 'this machine has tmc_etf0, tmc_etr0' -n --etm --sink other
	refused '--sink needs --etm' -n --sink tmc_etf0
	touch $etm/sinks/trbe0
	expect_in "$(plan --etm)" '-e cs_etm// '
	mkdir $etm/cpu0/mgmt
	echo 0x34c01ac2 >$etm/cpu0/mgmt/etmccer
	expect_in "$(plan --etm)" '-e cs_etm/timestamp=0,contextid=0/ '
	expect_in "$(plan --etm --sink tmc_etf0)" '-e cs_etm/@tmc_etf0,timestamp=0,contextid=0/ '
}

lockdep_stands_in_for_missing_tracepoints() {
	make_system
	rm -r $events/lock
	refused 'Linux 5.19 or later' true
	add_tracepoints lock/lock_acquire lock/lock_contended lock/lock_acquired lock/lock_release
	expect_in "$(plan)" "-e lock:lock_acquire -e lock:lock_contended/$stack/ -e lock:lock_acquired"
}

tracefs_is_found_in_its_other_places() {
	make_system
	mkdir sys/kernel/debug
	mv sys/kernel/tracing sys/kernel/debug
	expect_equal "$(plan 2>&1 >/dev/null)" ''
	mv sys/kernel/debug/tracing elsewhere
	expect_equal "$(TRACEFS_PATH=elsewhere plan 2>&1 >/dev/null)" ''
	refused 'mount -t tracefs' true
	expect_in "$(plan 2>&1)" 'the events are a guess'
}

perf_may_mount_tracefs() {
	make_system
	mv sys/kernel/tracing unmounted
	# shellcheck disable=SC2016 # the mock expands them
	mock 'if [ "$1" = list ]; then mv unmounted sys/kernel/tracing; else cp sample "$3"; fi'
	"$PLOCKAN" record true
	[ -s perf.data ]
}

unreadable_tracefs_has_its_remedy() {
	make_system
	chmod 0 sys/kernel/tracing
	unprivileged=
	if [ -x sys/kernel/tracing ]; then
		needs setpriv
		unprivileged='setpriv --bounding-set -all --inh-caps -all'
		$unprivileged sh -c '! cd sys/kernel/tracing' || skip 'cannot give up privileges'
	fi
	expect_in "$($unprivileged "$PLOCKAN" record true 2>&1)" 'no permission to read the tracepoints'
}

missing_programs_are_named() {
	make_system
	refused 'apt install linux-perf' --perf ./absent true
	refused 'cannot find the command absent' absent
}

a_failure_does_not_pass_off_an_old_capture() {
	make_system
	cp sample perf.data
	mock 'exit 255'
	refused 'its messages say why' true
	echo 'CapEff: 0' >proc/self/status
	mock ': >perf.data; exit 255'
	refused 'kernel.perf_event_paranoid=-1' true
	[ ! -e kallsyms.zst ]
}

a_failing_command_still_gives_its_capture() {
	make_system
	mock 'cp sample perf.data; exit 3'
	expect_in "$("$PLOCKAN" record true 2>&1)" 'exited with status 3'
	[ -s kallsyms.zst ]
}

symbols_are_left_where_report_finds_them() {
	make_system
	zstd -qdcf "$sample/kallsyms.zst" >proc/kallsyms
	mkdir -p sys/kernel/btf to
	echo types >sys/kernel/btf/vmlinux
	"$PLOCKAN" record -o to/a.data true
	expect_in "$(cat arguments)" 'record -o to/a.data -e lock:contention_begin'
	expect_equal "$(zstd -qdc to/vmlinux.btf.zst)" types
	expect_equal "$(find to -name '*.zst' ! -name '*.descriptors.zst' -perm 600 | wc -l)" 2
	expect_in "$("$PLOCKAN" report to/a.data)" vm_mmap_pgoff
}

another_boots_symbols_are_kept() {
	make_system
	"$PLOCKAN" record -o a.data true
	"$PLOCKAN" record -o b.data true
	expect_equal "$(echo ./*kallsyms.zst)" ./kallsyms.zst
	cp proc/kallsyms first
	zstd -qdcf "$sample/kallsyms.zst" >proc/kallsyms
	"$PLOCKAN" record -o b.data true
	zstd -qdc kallsyms.zst | cmp - first
	expect_in "$("$PLOCKAN" report b.data)" vm_mmap_pgoff
	cp first proc/kallsyms
	"$PLOCKAN" record -o b.data true
	zstd -qdc b.data.kallsyms.zst | cmp - first
}

hidden_addresses_are_not_saved() {
	make_system
	printf '0000000000000000 T _text\n0000000000000000 t abc\n' >proc/kallsyms
	expect_in "$("$PLOCKAN" record true 2>&1)" kernel.kptr_restrict
	[ ! -e kallsyms.zst ]
}

a_signal_stops_perf_and_the_symbols_follow() {
	make_system
	# shellcheck disable=SC2016 # the mock expands it
	mock 'trap "cp sample perf.data; exit" TERM; kill -TERM $PPID; for i in $(seq 300); do sleep 0.1; done'
	"$PLOCKAN" record true
	[ -s kallsyms.zst ]
}

deep_asks_for_samples_and_the_stacks_of_sleeps() {
	make_system
	expect_in "$(plan --deep)" "-e cpu-clock/freq=997,$stack/ -e sched:sched_switch/$stack/ --filter 'prev_state & 3'"
}

open_files_are_noted_while_perf_runs() {
	make_system
	"$PLOCKAN" record --dry-run | grep -q -e --user-regs || skip 'no descriptors are recorded on this architecture'
	# shellcheck disable=SC2016 # the mock expands it
	mock 'sleep 1 7>held.log; cp sample "$3"'
	"$PLOCKAN" record true
	expect_in "$(zstd -qdc perf.data.descriptors.zst | grep held.log | cut -d ' ' -f 2,5)" "7 $(pwd -P)/held.log"
}

a_live_command_is_recorded() {
	needs perf
	perf record -q -N -o probe.data -e lock:contention_begin -- true >/dev/null 2>&1 ||
		skip 'this kernel does not let perf record lock events'
	"$PLOCKAN" record -m 256 -- sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 0.01 & done; wait'
	expect_in "$("$PLOCKAN" report --format json)" '"waits"'
	expect_in "$("$PLOCKAN" info)" lock:contention_end
}

run_tests older_kernels_are_asked_for_wakeups_with_stacks \
	newer_kernels_are_asked_for_releases_and_cgroups \
	a_command_is_recorded_alone_unless_all_is_asked \
	stack_depth_keeps_to_the_kernels_limit \
	futex_needs_system_call_tracepoints \
	futex_calls_alone_copy_the_stack \
	build_ids_come_from_the_kernel_where_they_can \
	some_cpus_pin_the_command_or_give_a_warning \
	the_commands_status_is_passed_on_if_asked \
	a_capture_that_perf_did_not_finish_is_a_failure \
	etm_finds_its_pmu_and_sink \
	lockdep_stands_in_for_missing_tracepoints \
	tracefs_is_found_in_its_other_places \
	perf_may_mount_tracefs \
	unreadable_tracefs_has_its_remedy \
	missing_programs_are_named \
	a_failure_does_not_pass_off_an_old_capture \
	a_failing_command_still_gives_its_capture \
	symbols_are_left_where_report_finds_them \
	another_boots_symbols_are_kept \
	hidden_addresses_are_not_saved \
	a_signal_stops_perf_and_the_symbols_follow \
	deep_asks_for_samples_and_the_stacks_of_sleeps \
	open_files_are_noted_while_perf_runs \
	a_live_command_is_recorded
