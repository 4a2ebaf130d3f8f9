#!/bin/sh
# man/plockan.schema.json describes every JSON output, and every key in it.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

schema=$PLOCKAN_SOURCE/man/plockan.schema.json
validator=/usr/bin/jsonschema
data=$PLOCKAN_SOURCE/testdata
mmap=$data/x86-6.1/mmap.data
full=$data/x86-7.3-full/full.data.zst
midrun=$data/x86-7.3-e/midrun.data.zst
switch=$data/x86-7.3-c/switch.data.zst
etm=$data/etm-generated/wrong-ids.data.zst
before=$data/x86-7.3-d/sysfs-before.data
after=$data/x86-7.3-d/sysfs-after.data

# The schema with its objects closed: each may have only its own keys and those of its allOf.
strict_schema() {
	jq '."$defs" as $defs
		| def known: (.properties // {} | keys[]),
			(.allOf[]?."$ref" // empty | $defs[ltrimstr("#/$defs/")] | known);
		def is_object: [.type] | flatten | index("object");
		."$defs" |= walk(if type == "object" and is_object and (has("additionalProperties") | not)
			then .propertyNames = { enum: [known] } else . end)' "$schema"
}

# output NAME COMMAND...: writes NAME.json. The validator is slow, so of the objects in an array
# that have the same keys and types, only one is kept.
output() {
	name=$1
	shift
	case " $* " in
	*" --format "*) "$PLOCKAN" "$@" -q ;;
	*) "$PLOCKAN" "$@" -q --format json ;;
	esac >whole
	jq -c 'def thin: if type == "object" then map_values(if type == "array" or type == "object"
				then thin else . end)
			elif type == "array" and (.[0] | type) == "object"
			then unique_by([keys_unsorted, map(type), .cat, .type]) | map(thin)
			else . end;
		thin' whole >"$name.json"
}

all_are_valid() {
	strict_schema >strict
	set --
	for file in *.json; do
		set -- "$@" -i "$file"
	done
	"$validator" --output pretty "$@" strict
}

# has NAME KEY...: NAME.json has something under each key, so its part of the schema is put to use.
has() {
	name=$1
	shift
	for key; do
		expect_equal "$name $key $(jq ".$key | length > 0" "$name.json")" "$name $key true"
	done
}

reports_are_described() {
	needs jq "$validator"
	output full report "$full"
	has full rows blame.holders blame.chains context.threads
	output midrun report "$midrun"
	has midrun open_waits
	output futex report "$data/x86-7.3-c/futex.data.zst"
	has futex futex_roles
	output lockdep report "$data/x86-7.3-lockdep/lockdep-all-zstd.data"
	has lockdep lockdep_names lockdep_locks
	output etm report "$etm"
	has etm etm.threads
	output bursts report "$data/x86-7.3-a/dirpipe.data.zst"
	has bursts bursts
	output bare report "$data/x86-7.3-b/nocallchain.data.zst" --by stack,host
	output grouped report "$midrun" -v -E 3 --by class,type,thread,cpu,cgroup
	output holders report "$full" -E 20 --by holder,process,caller
	output figures report "$mmap" -F max --by comm
	output merged report "$data/summaries/version-1.summary" "$mmap"
	output list report "$midrun" --list -v --budget max=1ms,total=100s
	has list list 'budgets[0].waits'
	output buckets report "$mmap" --by time
	output worst report "$full" --worst 20
	has worst worst
	output at report "$full" --at "$(jq '.worst[0] | (.begin_ns + .wait_ns / 2 | floor) / 1e9' worst.json)"
	has at waiting running
	output trace report "$full" --format trace -v --min-wait 20ms -C 0
	has trace traceEvents
	all_are_valid
}

reducers_are_described() {
	needs jq "$validator"
	$CC -shared -fPIC -I "$PLOCKAN_SOURCE/analyzer/modules/plugins" -o by_cpu.so \
		"$PLOCKAN_SOURCE/man/examples/by_cpu.c"
	output reducer report "$mmap" --reducer ./by_cpu.so --by cpu
	has reducer 'reducers[0].rows'
	all_are_valid
}

functions_are_described() {
	needs jq "$validator"
	"$PLOCKAN" etm -q --functions "$etm" 2>&1 | grep -qi opencsd && skip "there is no libopencsd"
	output functions etm "$etm" --functions
	output calls etm "$etm" --calls --last 3
	output modules etm "$etm" --modules
	has functions missing_code
	all_are_valid
}

other_commands_are_described() {
	needs jq "$validator"
	output show show 1 "$midrun"
	has show histogram timeline locks worst
	output diff diff "$before" "$after"
	output diff_stacks diff "$before" "$after" --by stack -E 5
	output diff_holders diff "$after" "$before" --by holder -E 5 --budget max=1us
	has diff rows
	output context context "$switch"
	output slices context "$switch" --list -C 0
	output moments context "$switch" --at 0@0.001 --at "0@$(jq '.slices[0].end_ns / 1e9' slices.json)"
	output etm etm "$etm" --list
	has etm contexts unattributed
	output packets etm "$etm" --packets --time 0%-1%
	has packets packet_list
	output info info "$data/x86-7.3-c/lost.data.zst"
	has info loss events symbol_sources questions
	output killed info "$data/x86-7.3-b/killed.data"
	output dump dump "$mmap" --hex -v -E 1500
	all_are_valid
}

# Each line of the table spoils a valid report in one way.
wrong_documents_are_rejected() {
	needs jq "$validator"
	output right report "$mmap" --by lock -E 1
	set --
	while read -r name change; do
		jq "$change" right.json >"$name"
		set -- "$@" -i "$name"
	done <<-'END'
		address .rows[0].address = "0xFFFF"
		command .command = "repot"
		count .waits.open = null
		grouping del(.rows[0].name_evidence)
		later .rows[0].novelty = 1
		time .rows[0].wait_max_ns = 1.5
		type .rows[0].type = "latch"
		version .schema = 2
		waits del(.waits)
	END
	strict_schema >strict
	expect_equal "$(rejected "$@" "$schema")" "address command count grouping time type version waits"
	expect_equal "$(rejected -i right.json -i later strict)" later
}

rejected() {
	"$validator" --output pretty "$@" 2>&1 |
		sed -n 's/^===\[ValidationError\]===(\(.*\))===$/\1/p' | uniq | paste -s -d ' '
}

run_tests reports_are_described reducers_are_described functions_are_described \
	other_commands_are_described wrong_documents_are_rejected
