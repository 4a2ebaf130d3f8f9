#!/bin/sh
# bench.sh [CASE...]: runs the named cases, or all. `make bench` sets its environment.
set -u

cases=$PLOCKAN_SOURCE/tests/bench/cases
# shellcheck source=tests/bench/lib.sh
. "$PLOCKAN_SOURCE/tests/bench/lib.sh"

if [ $# = 0 ]; then
	for file in "$cases"/*.sh; do
		set -- "$@" "$(basename "$file" .sh)"
	done
fi
for name; do
	[ -f "$cases/$name.sh" ] && continue
	echo "bench: there is no case called $name in $cases" >&2
	exit 2
done

mkdir -p "$BENCH_DIR"
echo "$(nproc) CPUs:$(sed -n '/^model name/ { s/[^:]*://p; q; }' /proc/cpuinfo)"
echo "$("$PLOCKAN" --version), built with $CC $CFLAGS"
for peer in perf perf7; do
	! installed $peer || echo "$peer is $($peer --version)"
done
echo 'Each line is the quickest of at least 3 runs. Its ratio is its time over the first line of its table.'

status=0
for name; do
	# A subshell in a list would ignore set -e, so its status is read afterwards.
	(
		set -e
		# shellcheck source=/dev/null
		. "$cases/$name.sh"
	)
	ended=$?
	[ $ended = 0 ] || status=1
done
exit $status
