# shellcheck shell=sh
# Time and memory at ten times the size. cat shows what the disk costs.
free_gb=$(df -Pk "$BENCH_DIR" | awk 'NR == 2 { print int($4 / 1e6) }')

heading 'postgres, from 1 GB to 10 GB'
if [ "$free_gb" -lt 20 ] && [ ! -d "$BENCH_DIR/postgres-10G" ]; then
	skipped '10 GB' "it wants 20 GB free in $BENCH_DIR, which has $free_gb"
elif small=$(recorded postgres 1G) && large=$(recorded postgres 10G); then
	measure 'plockan report, 1 GB' "$PLOCKAN" report "$small"
	measure 'plockan report, 10 GB' "$PLOCKAN" report "$large"
	measure 'cat, 1 GB' cat "$small"
	measure 'cat, 10 GB' cat "$large"
else
	skipped postgres 'it could not be recorded'
fi
