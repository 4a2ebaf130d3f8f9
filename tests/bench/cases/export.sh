# shellcheck shell=sh
# Every table of `plockan export`, in each form. The outputs go to BENCH_DIR.
capture=$(lengthened x86-6.1/messaging.data 1G)
output=$BENCH_DIR/export

heading 'Exporting 1 GB'
measure csv "$PLOCKAN" export --format csv --output "$output" "$capture"
measure jsonl "$PLOCKAN" export --format jsonl --output "$output" "$capture"
if grep -q 'HAVE_ZLIB 1' "$PLOCKAN_BUILD/config.h"; then
	measure 'jsonl, compressed' "$PLOCKAN" export --format jsonl --compress --output "$output" "$capture"
else
	skipped 'jsonl, compressed' 'plockan was configured without zlib'
fi
if grep -q 'HAVE_SQLITE 1' "$PLOCKAN_BUILD/config.h"; then
	measure sqlite "$PLOCKAN" export --output "$output.db" "$capture"
else
	skipped sqlite 'plockan was configured without libsqlite3'
fi
rm -rf "$output" "$output.db"
