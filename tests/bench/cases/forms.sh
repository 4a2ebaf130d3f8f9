# shellcheck shell=sh
# The same records in each container.
file=$(lengthened x86-6.1/messaging.data 1G)
pipe=$(lengthened x86-6.1/messaging.data 1G pipe)
directory=$(lengthened x86-6.1/messaging.data 1G directory)
no_rounds=$(lengthened x86-6.1/messaging.data 1G no-rounds)
overwrite=$(lengthened x86-6.1/messaging.data 1G overwrite)
compressed=$(lengthened x86-6.1/messaging.data 1G compressed)
stream=$(lengthened x86-6.1/messaging.data 1G stream)

heading 'The default report, 1 GB in each form'
measure file "$PLOCKAN" report "$file"
measure 'pipe form, saved' "$PLOCKAN" report "$pipe"
# shellcheck disable=SC2016 # the inner shell expands these
measure 'pipe form, from cat' sh -c 'cat "$1" | "$0" report --kallsyms "$2" -' \
	"$PLOCKAN" "$pipe" "$(dirname "$pipe")/kallsyms"
measure directory "$PLOCKAN" report "$directory"
measure 'no rounds' "$PLOCKAN" report "$no_rounds"
measure 'overwrite rings' "$PLOCKAN" report "$overwrite"

heading 'Compressed, 1 GB when unpacked'
measure 'zstd -t on its stream' zstd -qt "$stream"
measure 'plockan report' "$PLOCKAN" report "$compressed"
measure_perf perf "$compressed"
