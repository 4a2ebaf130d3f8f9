#!/bin/sh
# Opens the HTML report in headless Chromium. page_tests.js lists the tests.
# shellcheck source=tests/support/tap.sh
. "$PLOCKAN_SOURCE/tests/support/tap.sh"

here=$PLOCKAN_SOURCE/tests/browser

browser_tests() {
	needs node chromium
	[ -d "$here/node_modules/playwright-core" ] ||
		skip "playwright-core is not installed; run make html-deps"
}

if ! (browser_tests) >/dev/null; then
	run_tests browser_tests
	exit
fi

"$PLOCKAN_BUILD/build/tests/browser/stories" || exit
CHROMIUM=$(command -v chromium) exec node --test-reporter=tap "$here/page_tests.js"
