#!/bin/sh
# join.sh DIRECTORY MODULE...: prints page.html with the style and the script in it, and with their
# hashes in its Content-Security-Policy.
set -eu
cd "$1"
shift

# An inline module has nowhere to import from, so the modules become one, without their imports.
# No two of them may therefore use one name at the top level.
script() {
	for module; do
		awk '/^import / { skips = 1 } !skips { print } /;$/ { skips = 0 }' "$module.js"
	done
}

hash_of_input() {
	sha256sum | cut -c 1-64 | tr a-f A-F | basenc --base16 -d | base64
}

script_hash=$(script "$@" | hash_of_input)
style_hash=$(hash_of_input <page.css)

sed "s|@SCRIPT_DIGEST@|$script_hash|; s|@STYLE_DIGEST@|$style_hash|" page.html |
	while IFS= read -r line; do
		case $line in
		*'/* @STYLE@ */'*) printf %s "${line%%/\**}" && cat page.css && echo "${line##*\*/}" ;;
		*'/* @SCRIPT@ */'*) printf %s "${line%%/\**}" && script "$@" && echo "${line##*\*/}" ;;
		*) printf '%s\n' "$line" ;;
		esac
	done
