# shellcheck shell=sh
# The default report of captures that are not mostly spinlocks: rwsems, mutexes and switches.
for source in x86-6.1/mmap.data x86-7.3-d/sysfs-before.data x86-7.3-rt/mmap.data \
	x86-7.3-full/full.data arm64-6.12/messaging.data; do
	capture=$(lengthened $source 200M)

	heading "The default report, 200 MB of $source"
	measure 'plockan report' "$PLOCKAN" report "$capture"
	measure_perf perf7 "$capture"
done
