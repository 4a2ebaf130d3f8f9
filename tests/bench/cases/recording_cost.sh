# shellcheck shell=sh
# What recording costs an application: its throughput, and the capture's growth.
rounds=${BENCH_ROUNDS:-5}
seconds=4

# Prints operations a second, and then MB of capture a second.
run_load() {
	application=$1
	shift
	: >"$BENCH_DIR/cost.data"
	"$@" sh "$PLOCKAN_SOURCE/tests/bench/load.sh" "$application" $seconds 2>/dev/null | awk '
		/^Requests\/sec/ { rate = $2 }
		/^tps/ { rate = $3 }
		/issued rwts/ { split($3, counts, /[=,]/); rate += (counts[2] + counts[3]) / '$seconds' }
		END { printf "%.0f ", rate }'
	echo $(($(wc -c <"$BENCH_DIR/cost.data") / seconds / 1000))
}

median() {
	cut -d ' ' -f "$1" "$2" | sort -n | sed -n "$(((rounds + 1) / 2))p"
}

for application in nginx postgres fio; do
	printf '\nRecording %s: medians of %s runs\n' "$application" "$rounds"
	rm -f "$BENCH_DIR"/cost.*.runs
	for _ in $(seq "$rounds"); do
		run_load "$application" env >>"$BENCH_DIR/cost.none.runs"
		run_load "$application" "$PLOCKAN" record -o "$BENCH_DIR/cost.data" -- >>"$BENCH_DIR/cost.plain.runs"
		run_load "$application" "$PLOCKAN" record --deep -o "$BENCH_DIR/cost.data" -- >>"$BENCH_DIR/cost.deep.runs"
	done
	for way in none plain deep; do
		runs=$BENCH_DIR/cost.$way.runs
		if [ "$(median 1 "$runs")" = 0 ]; then
			skipped $way 'it could not be run'
		else
			printf '  %-6s %8s operations a second, %6s kB a second\n' $way "$(median 1 "$runs")" "$(median 2 "$runs")"
		fi
	done
done
rm -f "$BENCH_DIR"/cost.*
