#!/bin/sh
# The benchmarks mean something only if their inputs hold what they claim to.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"
BENCH_DIR=$PWD
# shellcheck source=tests/bench/lib.sh
. "$PLOCKAN_SOURCE/tests/bench/lib.sh"

FORMS='file pipe directory compressed no-rounds overwrite'

# 2 MB takes three copies of the capture, which has 2472 waits.
perf_reads_each_lengthened_form() {
	needs perf zstd
	for form in $FORMS; do
		capture=$(lengthened x86-6.1/messaging.data 2M "$form")
		expect_equal "$(perf script -i "$capture" -F event | grep -c lock:contention_end)" 7416
	done
	zstd -qt "$(lengthened x86-6.1/messaging.data 2M stream)"
}

each_copy_has_the_original_waits() {
	needs jq zstd
	total=$(awk '/^0x/ { sum += $3 } END { printf "%.0f", 3 * sum }' \
		"$testdata/x86-6.1/messaging.waits.tsv")
	for form in $FORMS; do
		"$PLOCKAN" report --format json "$(lengthened x86-6.1/messaging.data 2M "$form")" >report.json
		expect_equal "$(jq -r '"\(.waits.completed) \([.rows[].wait_total_ns] | add)"' report.json)" \
			"7416 $total"
	done
}

each_shape_has_as_many_as_asked() {
	needs jq
	for pair in cpus:cpu threads:thread locks:lock stacks:stack waiters:thread; do
		"$PLOCKAN" report --by "${pair#*:}" --format json "$(generated "${pair%:*}" 20)" >report.json
		expect_equal "$pair $(jq -r '"\(.rows | length) \(.waits.unmatched_end)"' report.json)" "$pair 20 0"
	done
}

a_missing_peer_is_skipped_and_our_failure_is_not() {
	heading table >out
	measure peer no-such-peer >>out
	grep -q 'peer .*skipped: no-such-peer is not installed' out
	if measure ours "$PLOCKAN" report absent.data >>out; then exit 1; fi
	grep -q 'ours .*failed: .*absent.data' out
}

run_tests perf_reads_each_lengthened_form each_copy_has_the_original_waits \
	each_shape_has_as_many_as_asked a_missing_peer_is_skipped_and_our_failure_is_not
