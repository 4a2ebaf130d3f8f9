#!/bin/sh
# Checks that includes point one way: a file may include its own folder and those listed before it.
set -eu
cd "$(dirname "$0")/.."

folders='
	formats/base formats/output
	formats/perf/records formats/perf/container formats/perf/sorting formats/perf/recovery
	formats/perf formats/symbols
	decoders
	analyzer/model analyzer/symbols analyzer/engine
	analyzer/modules/contention analyzer/modules/scheduler analyzer/modules/holders
	analyzer/modules/futex analyzer/modules/lockdep analyzer/modules/mmap_lock
	analyzer/modules/etm analyzer/modules/inventory analyzer/modules/plugins
	analyzer/naming analyzer/query analyzer/summary analyzer/diff
	analyzer/analysis analyzer/render analyzer/cli'

# shellcheck disable=SC2016 # an awk program
find formats decoders analyzer -name '*.[ch]' -exec awk -v folders="$folders" '
	function rank_of(path) {
		while (sub("/[^/]*$", "", path))
			if (path in rank)
				return rank[path]
		return 0
	}
	function refuse(why) {
		print FILENAME ":" FNR ": " why >"/dev/stderr"
		status = 1
	}
	BEGIN { for (i = split(folders, list); i; i--) rank[list[i]] = i }
	FNR == 1 && !rank_of(FILENAME) { refuse("its folder is not listed in .ci/includes.sh") }
	/^#include "/ {
		split($0, parts, "\"")
		if (rank_of(parts[2]) > rank_of(FILENAME))
			refuse("includes " parts[2] ", which is in a later folder")
	}
	END { exit status }' {} +
