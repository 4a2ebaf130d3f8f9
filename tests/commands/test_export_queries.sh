#!/bin/sh
# SQLite, DuckDB and Spark run the queries of plockan-export(1), and get the report's figures.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

data=$PLOCKAN_SOURCE/testdata
full=$data/x86-7.3-full/full.data.zst
etm=$data/etm-generated/wrong-ids.data.zst

needs_library() {
	grep -q "HAVE_$1 1" "$PLOCKAN_BUILD/config.h" || skip "plockan was configured without $1"
}

# example NAME: runs the block of the manual that is marked so.
example() {
	if [ ! -e bin ]; then
		mkdir bin
		ln -s "$PLOCKAN" bin/plockan
		ln -s "$data" "$PLOCKAN_SOURCE/man/examples/fleet.py" .
	fi
	sed -n "/test: $1\$/,/^\\.Ed/{/^\\./d; s/\\\\e/\\\\/; p;}" "$PLOCKAN_SOURCE/man/plockan-export.1" >"$1.sh"
	test -s "$1.sh"
	PATH=$PWD/bin:$PATH sh -e "$1.sh"
}

# from_json FILTER COMMAND...: the lines of an array of arrays, as sqlite3 prints them, sorted.
from_json() {
	filter=$1
	shift
	"$PLOCKAN" "$@" -q --format json | jq -r "$filter"' | map(. // "") | join("|")' | sort
}

classes() {
	from_json '.rows[] | [.class, .wait_total_ns]' report --by class "$@"
}

query() {
	sqlite3 locks.db "$1" | sort
}

sqlite_runs_the_manuals_queries() {
	needs jq sqlite3
	needs_library SQLITE
	expect_equal "$(example sqlite_classes | sort)" "$(classes "$full")"
	expect_equal "$(example sqlite_faults | sort)" "$(from_json '.rows | map(select(.holder_tid))
		| group_by(.holder_comm, .holder_caller)[]
		| [.[0].holder_comm, .[0].holder_caller, (map(.wait_total_ns) | add)]' \
		report --by holder -S do_user_addr_fault "$full")"
	expect_equal "$(example sqlite_meanwhile | awk -F '|' '{ sum += $2 } END { print sum }')" \
		"$(from_json '[.worst[0].wait_ns]' report --worst 1 "$full")"
}

every_capture_has_the_reports_totals_under_filters() {
	needs jq sqlite3
	needs_library SQLITE
	while read -r capture options; do
		# shellcheck disable=SC2086 # several words
		set -- $options "$data/$capture"
		"$PLOCKAN" export -q --output locks.db "$@"
		test -n "$(classes "$@")"
		expect_equal "$(query "SELECT class, sum(wait_ns) FROM waits
			WHERE state = 'completed' GROUP BY 1")" "$(classes "$@")"
	done <<-END
		arm64-6.12/messaging.data.zst
		x86-7.3-b/nocallchain.data.zst
		x86-7.3-b/threads.data
		x86-7.3-c/futex.data.zst
		x86-7.3-c/lost.data.zst
		x86-7.3-e/midrun.data.zst
		x86-7.3-lockdep/lockdep-all-zstd.data
		x86-7.3-rt/mmap.data.zst
		x86-7.3-full/full.data.zst -L mmap_lock --min-wait 1ms
		x86-7.3-full/full.data.zst -Y spinlock -C 1,2
		x86-7.3-full/full.data.zst --pid 138 --time 10%-90%
		x86-7.3-full/full.data.zst -S mmap -G /
	END
}

slices_contexts_and_stacks_are_those_of_the_other_commands() {
	needs jq sqlite3
	needs_library SQLITE
	"$PLOCKAN" export -q --output locks.db -C 1 "$full" "$etm"
	expect_equal "$(query "SELECT start_ns, end_ns, tid, comm FROM slices WHERE recording = '$full'")" \
		"$(from_json '.slices[] | [.start_ns, .end_ns, .tid, .comm]' context --list -C 1 "$full")"
	expect_equal "$(query 'SELECT time_ns, tid, comm, switch_check FROM contexts')" \
		"$(from_json '.contexts[] | [.time_ns, .tid, .comm, .check]' etm --list -C 1 "$etm")"
	expect_equal "$(query 'SELECT has_lock_events FROM recordings' | paste -s -d ' ')" '0 1'
	expect_equal "$(query 'SELECT DISTINCT stack_id FROM stacks')" "$(query 'SELECT stack_id FROM waits
		UNION SELECT holder_stack_id FROM holds WHERE holder_stack_id IS NOT NULL')"
	"$PLOCKAN" export -q --output locks.db "$full" "$data/x86-7.3-c/lost.data.zst"
	expect_equal "$(query "SELECT ifnull(blind_spots, 'none') FROM recordings" | paste -s -d ' ')" 'lost none'
}

duckdb_runs_the_manuals_queries() {
	needs jq duckdb
	needs_library ZLIB
	set -- "$data/x86-6.1/mmap.data" "$data/x86-6.1/messaging.data"
	expect_equal "$(example duckdb_classes | sort)" "$(classes "$@")"
	example duckdb_parquet
	"$PLOCKAN" export -q --format csv --compress --output tables "$@"
	for table in waits.parquet tables/waits.csv.gz; do
		expect_equal "$(duckdb -list -noheader -c "SELECT class, sum(wait_ns) FROM '$table'
			WHERE state = 'completed' GROUP BY 1" | sort)" "$(classes "$@")"
	done
}

# PLOCKAN_SPARK_MASTER='local-cluster[2,1,1024]' runs it on two workers.
spark_runs_the_manuals_job() {
	needs jq spark-submit
	needs_library ZLIB
	mkdir conf
	printf '%s\n' 'spark.ui.enabled false' 'spark.sql.shuffle.partitions 2' >conf/spark-defaults.conf
	export MASTER="${PLOCKAN_SPARK_MASTER:-local[2]}" SPARK_CONF_DIR="$PWD/conf" \
		SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost
	example spark_fleet
	expect_equal "$(sed 1d fleet/ranking.csv | cut -d , -f 1,2 | tr , '|' | sort)" \
		"$(classes "$data"/x86-6.1/*.data)"
}

run_tests sqlite_runs_the_manuals_queries every_capture_has_the_reports_totals_under_filters \
	slices_contexts_and_stacks_are_those_of_the_other_commands duckdb_runs_the_manuals_queries \
	spark_runs_the_manuals_job
