# shellcheck shell=sh
# What the other questions cost. Some keep a cell for each thread, and `show` reads twice.
capture=$(lengthened x86-6.1/messaging.data 1G)

heading 'Other commands, 1 GB'
measure report "$PLOCKAN" report "$capture"
measure 'report --by stack' "$PLOCKAN" report --by stack "$capture"
measure 'report --worst 5' "$PLOCKAN" report --worst 5 "$capture"
measure 'report --by thread' "$PLOCKAN" report --by thread "$capture"
measure 'report --save' "$PLOCKAN" report --save - "$capture"
measure 'show 1' "$PLOCKAN" show 1 "$capture"
measure 'report --format html' "$PLOCKAN" report --format html "$capture"
measure 'diff, against itself' "$PLOCKAN" diff "$capture" "$capture"
