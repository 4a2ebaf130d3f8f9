# shellcheck shell=sh
# The main job, beside perf and beside merely reading the file.
capture=$(lengthened x86-6.1/messaging.data 1G)

heading 'The default report, 1 GB'
measure 'plockan report' "$PLOCKAN" report "$capture"
measure 'plockan report -j 1' "$PLOCKAN" report -j 1 "$capture"
measure cat cat "$capture"
measure_perf perf "$capture"
measure_perf perf7 "$capture"

heading 'By lock, 1 GB'
measure 'plockan report --by lock' "$PLOCKAN" report --by lock "$capture"
measure_perf perf7 "$capture" -l
