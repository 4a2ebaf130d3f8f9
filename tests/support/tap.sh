# shellcheck shell=sh
# What test scripts share. Each test is a function, run under `set -e` in a directory of its own:
#
#   . "$PLOCKAN_SOURCE/tests/support/tap.sh"
#   totals_agree() { needs flamegraph.pl; ...; expect_equal "$got" 42; }
#   run_tests totals_agree

SKIP_STATUS=77

# skip REASON: ends the test as skipped.
skip() {
	echo "skipped: $*"
	exit $SKIP_STATUS
}

# needs COMMAND...: skips the test unless all are installed.
needs() {
	for tool; do
		command -v "$tool" >/dev/null 2>&1 || skip "$tool is not installed"
	done
}

expect_equal() {
	[ "$1" = "$2" ] && return
	printf 'got:      %s\nexpected: %s\n' "$1" "$2"
	exit 1
}

run_tests() {
	set +e
	echo "1..$#"
	number=0
	for name; do
		number=$((number + 1))
		mkdir "$name"
		(
			set -e
			cd "$name"
			"$name"
		) >"$name.out" 2>&1
		case $? in
		0) echo "ok $number - $name" && continue ;;
		"$SKIP_STATUS") echo "ok $number - $name # SKIP" ;;
		*) echo "not ok $number - $name" ;;
		esac
		sed 's/^/# /' "$name.out"
	done
}
