#!/bin/sh
# Follows plockan-tutorial(7): runs the commands on the page, and checks the output shown there.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

page=$PLOCKAN_SOURCE/man/plockan-tutorial.7

# extract SECTION RECORDS: writes the commands of the page's DESCRIPTION and of one more section as
# steps/NN.command, each with NN.shown and NN.status. The status is what `echo $?` shows next, or
# else 0. RECORDS is 1 for the section's blocks that record, and 0 for its others.
extract() {
	mkdir steps
	awk -v wanted="$1" -v wants_records="$2" '
		function put(kind, text,    file) {
			file = sprintf("steps/%02d.%s", step, kind)
			print text >>file
			close(file)
		}
		/^\.Sh / { section = substr($0, 5) }
		/^\.\\" records$/ { records = 1 }
		/^\.Ed/ { inside = records = 0 }
		/^\.Bd/ {
			inside = section == "DESCRIPTION" ||
				(section == wanted && records + 0 == wants_records)
			next
		}
		!inside || $0 == "" || $0 == "\\&..." { next }
		$0 == "$ echo $?" { getline; put("status", $0); next }
		/^\$ / {
			step++
			command = substr($0, 3)
			while (sub(/\\e$/, "", command) && (getline) > 0)
				command = command $0
			put("command", command)
			next
		}
		{ put("shown", $0) }
	' "$page"
}

# expect_lines SHOWN OUTPUT: every line of the first file is in the second, in the same order.
expect_lines() {
	awk '
		NR == FNR { shown[++count] = $0; next }
		found < count && $0 == shown[found + 1] { found++ }
		END { if (found < count) { print "the output lacks: " shown[found + 1]; exit 1 } }
	' "$1" "$2"
}

# follow SECTION RECORDS: runs those commands in a stand-in for the source tree.
follow() {
	extract "$1" "$2"
	steps=$PWD/steps
	grep -q '\./plockan ' "$steps"/*.command || { echo "no commands in $1" && exit 1; }
	ln -s "$PLOCKAN" plockan
	ln -s "$PLOCKAN_SOURCE/man" "$PLOCKAN_SOURCE/testdata" .
	for file in "$steps"/*.command; do
		step=${file%.command} status=0 expected=0
		eval "$(cat "$file")" >"$step.output" 2>&1 || status=$?
		cat "$file" "$step.output"
		[ ! -e "$step.status" ] || expected=$(cat "$step.status")
		expect_equal "status $status" "status $expected"
		[ ! -e "$step.shown" ] || expect_lines "$step.shown" "$step.output"
	done
}

# record SECTION: follows the section's recording steps, without the packs that come with the source.
record() {
	needs perf cc c++
	[ -z "$EMULATOR" ] || skip 'an emulated plockan does not record'
	perf record -q -N -o probe.data -e lock:contention_begin,syscalls:sys_enter_futex -- true \
		>/dev/null 2>&1 || skip 'this kernel does not let perf record locks'
	HOME=$PWD USER=$(id -un)
	# shellcheck disable=SC2317 # The page's commands call these.
	sudo() { "$@"; }
	# shellcheck disable=SC2317
	cp() { command cp "$@" && rm build/tutorial/*.pack; }
	follow "$1" 1
}

needs_demangler() {
	grep -q 'HAVE_LIBIBERTY 1' "$PLOCKAN_BUILD/config.h" || skip 'built without libiberty'
}

spike_is_as_shown() {
	follow 'A LATENCY SPIKE' 0
}

mutex_is_as_shown() {
	needs_demangler
	follow "A C++ SERVICE'S MUTEX" 0
}

gate_is_as_shown() {
	follow 'A CI GATE' 0
	grep -q '^| worse | mmap' comment.md
}

# Whether a worker runs into the fork depends on the machine's speed, so only the run is checked.
spike_can_be_recorded() {
	record 'A LATENCY SPIKE'
	./plockan report spike.pack | grep '^Command  *\./server fork$'
}

mutex_can_be_recorded() {
	needs_demangler
	record "A C++ SERVICE'S MUTEX"
	./plockan report --by caller,holder bank.pack | grep 'Ledger::post .* auditor/.*Ledger::audit'
}

# Six real runs would take half a minute, so the server is one that exits at once.
gate_can_be_recorded() {
	# shellcheck disable=SC2317 # The page's commands call it.
	cc() { echo '#!/bin/sh' >server && chmod +x server; }
	record 'A CI GATE'
	expect_equal "$(echo ./*.pack)" "$(cd "$PLOCKAN_SOURCE/testdata/tutorial" && echo ./*-?.pack)"
}

every_section_with_commands_is_followed() {
	sections=$(awk '/^\.Sh / { name = substr($0, 5) } /^\$ / { print name }' "$page" | uniq)
	expect_equal "$(echo "$sections" | tr '\n' ,)" \
		"DESCRIPTION,A LATENCY SPIKE,A C++ SERVICE'S MUTEX,A CI GATE,"
}

run_tests spike_is_as_shown mutex_is_as_shown gate_is_as_shown spike_can_be_recorded \
	mutex_can_be_recorded gate_can_be_recorded every_section_with_commands_is_followed
