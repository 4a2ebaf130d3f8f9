#!/bin/sh
# Output is the same, byte for byte, with any number of threads. The reader starts its threads only
# for a capture of some megabytes, so these are longer than those in testdata/.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"
BENCH_DIR=$PWD
# shellcheck source=tests/bench/lib.sh
. "$PLOCKAN_SOURCE/tests/bench/lib.sh"

# same_for_any_jobs INPUT ARGUMENT...: INPUT is piped in, for a capture named "-".
# shellcheck disable=SC2002 # a pipe is read differently from a file
same_for_any_jobs() {
	input=$1
	shift
	for jobs in 1 2 8; do
		cat "$input" | "$PLOCKAN" "$@" -j $jobs >"out.$jobs"
		test -s "out.$jobs"
		cmp out.1 "out.$jobs"
	done
}

every_form_gives_one_report() {
	needs zstd
	for form in file directory compressed no-rounds overwrite; do
		same_for_any_jobs /dev/null report --by lock,caller,thread --format json \
			"$(lengthened x86-6.1/messaging.data 16M $form)"
	done
}

a_pipe_gives_one_report() {
	needs zstd
	capture=$(lengthened x86-6.1/messaging.data 16M pipe)
	same_for_any_jobs "$capture" report --kallsyms "${capture%/*}/kallsyms" -
}

holders_and_context_are_the_same() {
	needs zstd
	capture=$(lengthened x86-7.3-full/full.data 16M)
	same_for_any_jobs /dev/null report "$capture"
	same_for_any_jobs /dev/null report --by holder --format json "$capture"
	same_for_any_jobs /dev/null context "$capture"
}

# These are all told of single waits by whichever thread counts them.
single_waits_are_the_same() {
	needs zstd
	capture=$(lengthened x86-7.3-c/release.data 8M)
	same_for_any_jobs /dev/null report --worst 5 "$capture"
	same_for_any_jobs /dev/null report --list "$capture"
	same_for_any_jobs /dev/null report --format trace "$capture"
	same_for_any_jobs /dev/null report --format html "$capture"
	same_for_any_jobs /dev/null show 1 "$capture"
}

a_deep_queue_is_blamed_alike() {
	same_for_any_jobs /dev/null report --by holder --format json "$(generated waiters 200)"
}

a_cut_capture_is_salvaged_alike() {
	needs zstd
	head -c 12345678 "$(lengthened x86-6.1/messaging.data 16M pipe)" >cut.data
	same_for_any_jobs /dev/null report --by lock --format json cut.data
}

run_tests every_form_gives_one_report a_pipe_gives_one_report holders_and_context_are_the_same \
	single_waits_are_the_same a_deep_queue_is_blamed_alike a_cut_capture_is_salvaged_alike
