# shellcheck shell=sh
# The same on captures of other kinds: spinlocks only, rwsems, switches, releases, and all at once.
for source in x86-6.1/messaging.data x86-6.1/mmap.data arm64-6.12/messaging.data \
	x86-7.3-c/release.data x86-7.3-full/full.data; do
	capture=$(lengthened $source 1G)
	measure_commands "$source, 1 GB" "$capture"
done
