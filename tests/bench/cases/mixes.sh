# shellcheck shell=sh
# The default report of captures with other waits: rwsems, mutexes, releases and switches.
for source in x86-7.3-d/sysfs-before.data x86-7.3-rt/mmap.data x86-6.1/mmap.data \
	x86-7.3-c/release.data x86-7.3-full/full.data arm64-6.12/messaging.data; do
	capture=$(lengthened $source 1G)

	heading "report, 1 GB of $source"
	measure 'plockan report' "$PLOCKAN" report "$capture"
	measure_perf perf7 "$capture"
done
