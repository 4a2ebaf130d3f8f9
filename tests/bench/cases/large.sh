# shellcheck shell=sh
# Time and memory at ten times the size. cat shows what the disk costs.
small=$(lengthened x86-6.1/messaging.data 1G)
free_gb=$(df -Pk "$BENCH_DIR" | awk 'NR == 2 { print int($4 / 1e6) }')

heading 'From 1 GB to 10 GB'
if [ "$free_gb" -lt 20 ] && [ ! -d "$BENCH_DIR/x86-6.1-messaging-10G-file" ]; then
	skipped '10 GB' "it wants 20 GB free in $BENCH_DIR, which has $free_gb"
else
	large=$(lengthened x86-6.1/messaging.data 10G)
	measure 'plockan report, 1 GB' "$PLOCKAN" report "$small"
	measure 'plockan report, 10 GB' "$PLOCKAN" report "$large"
	measure 'cat, 1 GB' cat "$small"
	measure 'cat, 10 GB' cat "$large"
fi
