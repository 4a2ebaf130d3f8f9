# shellcheck shell=sh disable=SC2154 # lib.sh sets tools and testdata
# plockan etm against libopencsd's packet processor, on the slices of one trace repeated.

# compare NAME INPUT DESCRIPTION
compare() {
	if [ ! -f "$2" ]; then
		heading "$3"
		skipped "$1" "there is no $2"
		return
	fi
	large=$(cached "etm-$1-200" "$tools/etm_repeat" "$2" 200)/perf.data
	small=$(cached "etm-$1-20" "$tools/etm_repeat" "$2" 20)/perf.data
	heading "$3"
	measure 'plockan etm, 200 MB' "$PLOCKAN" etm "$large"
	measure "libopencsd's packet processor, 200 MB" "$tools/etm_peer" "$large"
	measure 'plockan etm, 20 MB' "$PLOCKAN" etm "$small"

	theirs=$("$tools/etm_peer" "$small" 2>/dev/null) || return 0
	ours=$("$PLOCKAN" etm -q --format json "$small" | sed -n 's/^ *"packets": *\([0-9]*\).*/\1/p' | sed 1q)
	echo "  packets in 20 MB: $ours by plockan, $theirs by libopencsd"
}

real=$PLOCKAN_SHARED/public/coresight
compare pixel "$real/simpleperf/v0_perf_2019.data" 'CoreSight: a Pixel 3, user space'
compare n1 "$real/arm-n1sdp/sort_multi_thread.perf.data" 'CoreSight: a Neoverse N1, with timestamps'
compare juno "$real/opencsd/bugfix-exact-match/cstrace.bin" 'CoreSight: a Juno, CPUs interleaved'
compare generated "$testdata/etm-generated/wrong-ids.data.zst" 'CoreSight: generated, a switch every 60 bytes'

heading 'CoreSight: generated, an AUX record for each switch'
for clock in timed untimed; do
	for count in 250000 1000000; do
		made=$(cached "etm-$clock-$count" "$tools/etm_switches" $count $clock)
		measure "plockan etm, $count switches, $clock" "$PLOCKAN" etm "$made/perf.data"
	done
done

make_traced() {
	(cd "$1" && sh "$PLOCKAN_SOURCE/tests/support/traced.sh" 0 && "$tools/etm_traced" 1000)
}

heading 'CoreSight: the calls of a generated trace'
if traced=$(cached etm-traced make_traced); then
	measure 'plockan etm --calls' "$PLOCKAN" etm --calls --symfs "$traced" "$traced/perf.data"
	measure 'perf7 script --call-trace' perf7 script --call-trace --symfs "$traced" -i "$traced/perf.data"
else
	skipped 'plockan etm --calls' 'it takes clang, lld and qemu-user'
fi
