#!/bin/sh
# A reducer is given what the built-in commands show.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

data=$PLOCKAN_SOURCE/testdata
examples=$PLOCKAN_SOURCE/man/examples
full=$data/x86-7.3-full/full.data.zst

# build SOURCE [INCLUDE-DIRECTORY]
build() {
	needs jq
	$CC -std=c11 -Wall -Werror -shared -fPIC -I "${2:-$PLOCKAN_SOURCE/analyzer/modules/plugins}" \
		-o mine.so "$1"
}

# json FILTER COMMAND...
json() {
	filter=$1
	shift
	"$PLOCKAN" "$@" -q --format json | jq -c "$filter"
}

# mine FILTER OPTION...: the same, of the reducer's rows.
mine() {
	filter=$1
	shift
	json ".reducers[0].rows | $filter" report --by type --reducer mine.so "$@"
}

refused() {
	text=$1
	shift
	status=0
	"$PLOCKAN" "$@" >output 2>errors || status=$?
	expect_equal "$status $(wc -c <output)" '2 0'
	grep -q -e "$text" errors
}

example_has_stacks_and_slices() {
	build "$examples/by_thread.c"
	set -- --reducer-arg under=do_user_addr_fault "$full"
	expect_equal "$(mine 'map([.tid, .waits, .wait_ns, .longest_ns])' "$@")" \
		"$(json '.rows | map([.tid, .contended, .wait_total_ns, .wait_max_ns]) | sort' \
			report --by thread -S do_user_addr_fault "$full")"
	tid=$(mine 'max_by(.longest_ns).tid' "$@")
	expect_equal "$(mine 'max_by(.longest_ns) | [.class, .caller]' "$@")" \
		"$(json '.worst[0] | [.class, .caller]' report --worst 1 -S do_user_addr_fault "$full")"
	expect_equal "$(mine 'max_by(.longest_ns).run_ns' "$@")" \
		"$(json "[.slices[] | select(.tid == $tid) | .end_ns - .start_ns] | add" context --list "$full")"
}

arguments_go_to_their_reducer() {
	build "$examples/by_thread.c"
	expect_equal "$(json '.reducers | map(.rows | length > 0)' report --reducer mine.so \
		--reducer-arg under=nothing --reducer mine.so "$full")" '[false,true]'
	refused "refuses 'over': it takes only under" report --reducer mine.so --reducer-arg over "$full"
	refused 'after the --reducer' report --reducer-arg under=x --reducer mine.so "$full"
}

everything_arrives_in_time_order() {
	build "$data/reducers/counts.c"
	expect_equal "$(mine '.[0] | [.out_of_order, .samples, .slices, .held_ns, .duration_ns]' "$full")" \
		"[0,$("$PLOCKAN" dump "$full" | grep -c sched:sched_waking),$(
			json '.slices | length' context --list "$full"),$(
			json '[.rows[] | select(.holder_tid).wait_total_ns] | add' report --by holder "$full"),$(
			json '.recordings[0].duration_ns' report "$full")]"
	lost=$data/x86-7.3-c/lost.data.zst
	expect_equal "$(mine '.[0] | [.waits, .incomplete_waits, .blind_spots > 0]' "$lost")" \
		"$(json '.waits | [.completed, .suspect + .open, true]' report "$lost")"
	etm=$data/etm-generated/wrong-ids.data.zst
	expect_equal "$(mine '.[0].conflicts' "$etm")" \
		"$(json '[.contexts[] | select(.check == "conflicts")] | length' etm --list "$etm")"
}

samples_have_named_stacks_that_filters_go_by() {
	build "$data/reducers/counts.c"
	waking=$(mine '.[0].samples_in_wake_up' "$full")
	test "$waking" -gt 0
	expect_equal "$(mine '.[0].samples' -S rwsem_wake "$full")" "$waking"
	expect_equal "$(mine '.[0].samples' -G /nowhere "$full")" 0
}

version_1_runs_and_obeys_every_filter() {
	build "$examples/by_cpu.c" "$data/reducers/version-1"
	for filter in -j1 '-L mmap_lock' '-Y spinlock' '-S mmap' '-G /' '--min-wait 1ms -C 1'; do
		# shellcheck disable=SC2086 # several words
		set -- $filter "$full"
		expect_equal "$(mine 'map(.wait_ns) | add' "$@")" "$(json .total.wait_total_ns report "$@")"
	done
	expect_equal "$(mine 'map(.wakeups) | add' "$full")" "$("$PLOCKAN" dump "$full" | grep -c sched:sched_waking)"
	refused 'takes no arguments' report --reducer mine.so --reducer-arg x "$full"
}

version_2_gives_what_the_present_header_gives() {
	build "$examples/by_thread.c"
	present=$(mine . "$full")
	build "$examples/by_thread.c" "$data/reducers/version-2"
	expect_equal "$(mine . "$full")" "$present"
}

table_is_in_every_format() {
	build "$examples/by_cpu.c"
	rows=$(mine '.[] | [.cpu, .waits, .wait_ns, .wakeups]' "$full" | tr -d '[]')
	expect_equal "$("$PLOCKAN" report --reducer mine.so --format csv "$full")" "cpu,waits,wait_ns,wakeups
$rows"
	"$PLOCKAN" export --reducer mine.so --tables recordings --format csv --output tables "$full"
	expect_equal "$(sed 1d tables/reducer_by_cpu.csv | cut -d , -f 3-)" "$rows"
	refused 'takes one --reducer' report --reducer mine.so --reducer mine.so --format csv "$full"
	sed 's|"by_cpu"|"../by cpu"|' "$examples/by_cpu.c" >odd.c
	build odd.c
	refused 'cannot name a table' export --reducer mine.so --format csv --output tables "$full"
}

run_tests example_has_stacks_and_slices arguments_go_to_their_reducer everything_arrives_in_time_order \
	samples_have_named_stacks_that_filters_go_by version_1_runs_and_obeys_every_filter \
	version_2_gives_what_the_present_header_gives table_is_in_every_format
