# shellcheck shell=sh disable=SC2154 # lib.sh sets $tools
# The scan that `plockan record` makes of this machine, both ways. It only reads.
heading 'record: 3,000 scans on each CPU at once'
if [ -r /sys/kernel/tracing/events/lock/contention_begin/id ]; then
	measure 'from a directory descriptor' "$tools/scan" descriptor 3000
	measure 'by absolute path' "$tools/scan" absolute 3000
else
	skipped 'both ways' 'the lock tracepoints in /sys/kernel/tracing cannot be read'
fi
