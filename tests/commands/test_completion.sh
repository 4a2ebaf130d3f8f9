#!/bin/sh
# The completion scripts, run by their shells.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

# The words of a command line, the last at the cursor.
bash_offers() {
	# shellcheck disable=SC2016 # for bash to expand
	bash -c '. ./script; COMP_WORDS=(plockan "$@"); COMP_CWORD=$#; _plockan; echo "${COMPREPLY[*]}"' - "$@"
}

bash_completes_commands_options_and_values() {
	needs bash
	"$PLOCKAN" completion bash --output script
	expect_equal "$(bash_offers re)" "report record"
	expect_equal "$(bash_offers report --min)" "--min-wait"
	expect_equal "$(bash_offers report --by lock,c)" "lock,class lock,caller lock,comm lock,cpu lock,cgroup"
	expect_equal "$(bash_offers report --format = p)" "pprof"
	expect_equal "$(bash_offers contention -k wait_m)" "wait_max wait_min"
	expect_equal "$(bash_offers report --kallsyms '')" ""
}

# zsh completes only on a terminal, so this types into one and prints the line that results.
zsh_completes() {
	cat >drive.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($PWD \$fpath); autoload -U compinit; compinit -u -D"
zpty -w shell "plockan() { print -r -- \$@ >line; exit; }"
zpty -w shell "plockan $1"$'\t'
zpty -r shell >/dev/null
END
	timeout 60 zsh -f drive.zsh "$1"
	cat line
}

zsh_completes_commands_options_and_values() {
	needs zsh timeout
	"$PLOCKAN" completion zsh --output _plockan
	expect_equal "$(zsh_completes rep)" "report"
	expect_equal "$(zsh_completes 'report --format pp')" "report --format pprof"
	expect_equal "$(zsh_completes 'diff --chec')" "diff --check"
}

run_tests bash_completes_commands_options_and_values zsh_completes_commands_options_and_values
