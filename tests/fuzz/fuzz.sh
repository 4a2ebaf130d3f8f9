#!/bin/sh
# fuzz.sh SECONDS [TARGET...]: runs ./fuzzer on each target in turn, and fails if one finds a fault.
set -eu

seconds=$1
shift
targets=$(./fuzzer)
[ $# = 0 ] || targets=$*
status=0
# Whole commands reach so much code that the entropic schedule's bookkeeping would take half the time.
for target in $targets; do
	mkdir -p "corpus/$target" "findings/$target"
	if FUZZ_TARGET=$target ./fuzzer "corpus/$target" "seeds/$target" -max_total_time="$seconds" \
		-entropic=0 -max_len=50000 -timeout=25 -rss_limit_mb=2000 -malloc_limit_mb=1000 \
		-artifact_prefix="findings/$target/" -print_final_stats=1 2>"$target.log"; then
		verdict='no fault'
	else
		verdict="FAULT: see $PWD/$target.log"
		status=1
	fi
	echo "$target: $(sed -n 's/^stat::number_of_executed_units: *//p' "$target.log") executions, $verdict"
done
exit $status
