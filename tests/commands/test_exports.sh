#!/bin/sh
# Each export, read back by the program that it is for, has the report's total.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

data=$PLOCKAN_SOURCE/testdata
mmap=$data/x86-6.1/mmap.data
release=$data/x86-7.3-c/release.data.zst
flamegraph=$(command -v flamegraph.pl || echo /usr/share/perl5/Devel/NYTProf/flamegraph.pl)
pprof_schema=/usr/share/gocode/src/github.com/google/pprof/proto

# total KEY OPTION...: a figure of the report itself.
total() {
	key=$1
	shift
	"$PLOCKAN" report -q --format json "$@" | jq ".total.$key"
}

flame_total() {
	"$PLOCKAN" report -q --format folded "$@" >stacks.txt
	perl "$flamegraph" --countname ns stacks.txt >graph.svg 2>complaints
	expect_equal "$(cat complaints)" ""
	sed -n 's/.*<title>all (\([0-9,]*\) ns.*/\1/p' graph.svg | tr -d ,
}

flamegraph_has_the_total() {
	needs jq perl
	[ -f "$flamegraph" ] || skip "flamegraph.pl is not installed"
	expect_equal "$(flame_total "$mmap")" "$(total wait_total_ns "$mmap")"
	grep -q 'do_user_addr_fault;lock_mm_and_find_vma;down_read_killable;rwsem_down_read_slowpath ' stacks.txt
	expect_equal "$(flame_total "$mmap" -Y spinlock --by lock,thread)" "$(total wait_total_ns "$mmap" -Y spinlock)"
	grep -q '^rq_lock_of_CPU_0;swapper/0;' stacks.txt
	expect_equal "$(flame_total "$release" -o)" "$(total wait_total_ns "$release")"
	grep -q '^signal/308;.*kill_something_info' stacks.txt
	bare=$data/x86-7.3-b/nocallchain.data.zst
	expect_equal "$(flame_total "$bare")" "$(total wait_total_ns "$bare")"
}

# Prints the sums of the samples' two values.
pprof_totals() {
	"$PLOCKAN" report -q --format pprof --output profile.gz "$@"
	gzip -dcf <profile.gz |
		protoc --decode perftools.profiles.Profile -I "$pprof_schema" profile.proto >profile
	awk '$1 == "value:" { sum[n++ % 2] += $2 } END { printf "%.0f %.0f\n", sum[0], sum[1] }' profile
}

pprof_has_the_total() {
	needs jq protoc gzip
	[ -d "$pprof_schema" ] || skip "pprof's profile.proto is not installed"
	expect_equal "$(pprof_totals "$mmap")" "$(total contended "$mmap") $(total wait_total_ns "$mmap")"
	for text in contentions delay nanoseconds lock thread 'mmap_lock of mm-alpha/216' vm_mmap_pgoff; do
		grep -qx "string_table: \"$text\"" profile
	done
	expect_equal "$(grep -m1 string_table profile)" 'string_table: ""'
	expect_equal "$(grep -c '^location {' profile)" "$(grep location_id: profile | sort -u | wc -l)"
	expect_equal "$(pprof_totals "$release" -o | cut -d' ' -f2)" "$(total wait_total_ns "$release")"
}

trace_has_the_total_and_its_arrows_land_on_slices() {
	needs jq
	set -- "$release" -L siglock --min-wait 5ms
	"$PLOCKAN" report -q --format trace - -L siglock --min-wait 5ms \
		--kallsyms "$data/x86-7.3-c/kallsyms.zst" <"$release" >trace.json
	expect_equal "$(jq '[.traceEvents[] | select(.cat == "wait") | .dur * 1000 | round] | add' trace.json)" \
		"$(total wait_total_ns "$@")"
	expect_equal "$(jq -c '[.traceEvents[] | select(.cat == "cpu") | .tid] | unique | length' trace.json)" 4
	expect_equal "$(jq '.traceEvents as $all
		| [$all[] | select(.cat == "wait")] as $waits
		| [$all[] | select(.ph == "f")][:40]
		| map(. as $f | any($waits[]; .tid == $f.tid and .ts <= $f.ts and $f.ts < .ts + .dur))
		| length == 40 and all' trace.json)" true
}

trace_has_the_coresight_contexts() {
	needs jq
	capture=$data/etm-generated/wrong-ids.data.zst
	expect_equal "$("$PLOCKAN" report -q --format trace "$capture" |
		jq '[.traceEvents[] | select(.cat == "coresight")] | length')" \
		"$("$PLOCKAN" etm -q --list --format json "$capture" |
			jq '[.contexts[] | select(.time_ns)] | length')"
}

names_stay_one_frame() {
	zstd -dc "$data/x86-6.1/kallsyms.zst" | sed 's/ vm_mmap_pgoff$/ vm;mmap/' >kallsyms
	LC_ALL=C sed 's/mm-alpha/mm; al 7/g' "$mmap" >perf.data
	"$PLOCKAN" report -q --format folded --by comm >stacks.txt
	grep -q '^mm:_al_7;.*;vm:mmap;' stacks.txt
	expect_equal "$(grep -vc '^[^ ]* [0-9]*$' stacks.txt)" 0
}

run_tests flamegraph_has_the_total pprof_has_the_total \
	trace_has_the_total_and_its_arrows_land_on_slices trace_has_the_coresight_contexts \
	names_stay_one_frame
