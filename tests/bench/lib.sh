# shellcheck shell=sh
# What benchmark cases share. A case is a file in cases/, sourced under `set -e`:
#
#   capture=$(lengthened x86-6.1/messaging.data 1G)
#   heading 'The default report, 1 GB'
#   measure plockan "$PLOCKAN" report "$capture"
#   measure cat cat "$capture"

tools=$PLOCKAN_BUILD/build/tests/bench
testdata=$PLOCKAN_SOURCE/testdata

installed() {
	command -v "$1" >/dev/null 2>&1
}

# cached NAME COMMAND...: prints the path of a directory in BENCH_DIR. If it is not there yet, the
# command is run to fill it, with an empty directory as its last argument.
cached() {
	directory=$BENCH_DIR/$1
	shift
	if [ ! -d "$directory" ]; then
		partial=$(mktemp -d "$BENCH_DIR/partial.XXXXXX")
		if ! "$@" "$partial" >&2; then
			rm -rf "$partial"
			return 1
		fi
		sync "$partial"/* # so that no run competes with the write-back
		mv "$partial" "$directory"
	fi
	echo "$directory"
}

# unpack FILE OUTPUT: copies FILE, or FILE.zst.
unpack() {
	if [ -f "$1" ]; then cat "$1" >"$2"; else zstd -qdc "$1.zst" >"$2"; fi
}

# perf reads only a plain kallsyms, so that is what every program gets.
make_lengthened() {
	unpack "$(dirname "$1")/kallsyms" "$4/kallsyms" && unpack "$1" "$4/original" &&
		"$tools/lengthen" "$4/original" "$4/perf.data" "$2" "$3" && rm "$4/original"
}

# lengthened CAPTURE SIZE [FORM]: prints the path of a capture from testdata/, repeated as
# lengthen.c describes. Its kallsyms lies beside it.
lengthened() {
	made=$(cached "$(echo "${1%.data}" | tr / -)-$2-${3:-file}" \
		make_lengthened "$testdata/$1" "$2" "${3:-file}") && echo "$made/perf.data"
}

make_recording() {
	if ! (cd "$2" && "$PLOCKAN" record -- sh "$PLOCKAN_SOURCE/tests/bench/load.sh" "$1" 5) \
		>"$BENCH_DIR/errors" 2>&1; then
		echo "bench: $1 cannot be recorded here: $(tail -n 1 "$BENCH_DIR/errors")"
		return 1
	fi
}

# recorded APPLICATION SIZE: the same for 5 seconds of load.sh under `plockan record`. It fails where
# the application is not installed, or cannot be recorded.
recorded() {
	original=$(cached "$1" make_recording "$1") &&
		made=$(cached "$1-$2" make_lengthened "$original/perf.data" "$2" file) && echo "$made/perf.data"
}

# generated SHAPE COUNT: prints the path of a capture as generate.c describes.
generated() {
	made=$(cached "generated-$1-$2" "$tools/generate" "$1" "$2") && echo "$made/perf.data"
}

# heading TEXT: starts a table.
heading() {
	base=
	printf '\n%-52s %9s %9s %9s %9s\n' "$1" seconds CPU 'peak MB' ratio
}

skipped() {
	printf '  %-50s skipped: %s\n' "$1" "$2"
}

# measure LABEL COMMAND...: adds a line to the table. A peer that is missing or fails is said to,
# and a failure of plockan ends the case.
measure() {
	label=$1
	shift
	if ! installed "$1"; then
		skipped "$label" "$1 is not installed"
	elif cost=$("$tools/measure" "$@" 2>"$BENCH_DIR/errors"); then
		base=${base:-${cost%% *}}
		echo "$cost" | awk -v label="$label" -v base="$base" '{
			printf "  %-50s %9.3f %9.3f %9.1f %9.2f\n", label, $1, $2, $3 * 1024 / 1e6, $1 / base }'
	else
		printf '  %-50s failed: %s\n' "$label" "$(tail -n 1 "$BENCH_DIR/errors")"
		case $* in *"$PLOCKAN"*) return 1 ;; esac
	fi
}

# measure_perf PROGRAM CAPTURE [OPTION...]: perf lock contention, with the kallsyms beside the capture.
measure_perf() {
	program=$1 file=$2
	shift 2
	measure "$program lock contention $*" \
		"$program" lock contention -i "$file" --kallsyms "$(dirname "$file")/kallsyms" "$@"
}

# measure_commands TITLE CAPTURE
measure_commands() {
	heading "$1"
	measure cat cat "$2"
	measure report "$PLOCKAN" report "$2"
	measure 'report -j 1' "$PLOCKAN" report -j 1 "$2"
	measure 'report --worst 10' "$PLOCKAN" report --worst 10 "$2"
	measure 'report --by thread' "$PLOCKAN" report --by thread "$2"
	measure 'report --save' "$PLOCKAN" report --save - "$2"
	measure 'report --format html' "$PLOCKAN" report --format html "$2"
	measure 'show 1' "$PLOCKAN" show 1 "$2"
	measure 'diff, against itself' "$PLOCKAN" diff "$2" "$2"
	measure_perf perf7 "$2"
}
