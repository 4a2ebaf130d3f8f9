# shellcheck shell=sh
# Generated captures that are large in one direction, each at a tenth of its size and then whole.
# A ratio near 10 is linear, and n log n stays under 13 (under 17 for the CPUs).

# shape NAME COUNT KEY: the default report, and one that has a row for each of the many.
shape() {
	tenth=$((($2 + 5) / 10))
	small=$(generated "$1" $tenth)
	large=$(generated "$1" "$2")
	heading "Many $1: report"
	measure $tenth "$PLOCKAN" report "$small"
	measure "$2" "$PLOCKAN" report "$large"
	heading "Many $1: report --by $3 --format json"
	measure $tenth "$PLOCKAN" report --by "$3" --format json "$small"
	measure "$2" "$PLOCKAN" report --by "$3" --format json "$large"
}

shape cpus 256 cpu
shape threads 100000 thread
shape locks 1000000 lock
shape stacks 1000000 stack
shape waiters 2000 holder
