# shellcheck shell=sh disable=SC2154
# A fleet: 1,000 summaries, of five captures in turn.
make_fleet() {
	number=0
	for name in x86-6.1/messaging.data x86-6.1/mmap.data x86-7.3-d/sysfs-before.data \
		arm64-6.12/messaging.data.zst x86-7.3-e/midrun.data.zst; do
		"$PLOCKAN" report -q --save "$1/one" "$testdata/$name" || return
		for copy in $(seq 200); do
			cp "$1/one" "$1/$((copy * 5 + number)).summary"
		done
		number=$((number + 1))
	done
}

fleet=$(cached summaries-1000 make_fleet)

heading '1,000 summaries'
measure 'plockan report' "$PLOCKAN" report -q "$fleet"/*.summary
measure 'plockan report --by host,class' "$PLOCKAN" report -q --by host,class "$fleet"/*.summary
measure 'plockan report --save' "$PLOCKAN" report -q --save "$fleet/merged" "$fleet"/*.summary
measure 'plockan diff, 500 a side' "$PLOCKAN" diff -q "$fleet"/*[0-4].summary --vs "$fleet"/*[5-9].summary
