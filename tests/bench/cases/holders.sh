# shellcheck shell=sh
# What blame adds to a report: where there are only hand-offs, and where there is everything.
for source in x86-6.1/mmap.data x86-7.3-full/full.data; do
	capture=$(lengthened $source 200M)

	heading "Holders, 200 MB of $source"
	measure 'report --by lock' "$PLOCKAN" report --by lock "$capture"
	measure 'report --by holder' "$PLOCKAN" report --by holder "$capture"
	measure 'report --worst 10' "$PLOCKAN" report --worst 10 "$capture"
	measure 'show 1' "$PLOCKAN" show 1 "$capture"
done
