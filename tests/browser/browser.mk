# The checks of the HTML report. They need the Debian packages in .ci/packages/html, and then
# `make html-deps` for npm and its packages. Building plockan needs neither.

NODE_TOOLS = tests/browser/node_modules/.bin
WEB_FILES = analyzer/render/html/page 'tests/browser/*.js' tests/browser/tsconfig.json
PRETTIER = $(NODE_TOOLS)/prettier --print-width 100 --log-level warn

.PHONY: html-deps lint-html format-html

# npm is not in the list of packages, as Debian's conflicts with other builds of Node.js.
html-deps:
	command -v npm >/dev/null || $$([ "$$(id -u)" = 0 ] || echo sudo) \
		env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
		npm >/dev/null
	cd $(srcdir)/tests/browser && npm ci --ignore-scripts --no-audit --no-fund

lint-html:
	@cd $(srcdir) && $(PRETTIER) --check $(WEB_FILES)
	@cd $(srcdir) && $(NODE_TOOLS)/eslint -c tests/browser/eslint.config.js \
		analyzer/render/html/page tests/browser
	@cd $(srcdir) && $(NODE_TOOLS)/tsc -p tests/browser

format-html:
	cd $(srcdir) && $(PRETTIER) --write $(WEB_FILES)

build/tests/browser/stories: build/tests/browser/stories.o \
		$(call objects,$(call find,tests/support/writer,*.c) tests/support/bytes.c) \
		build/libplockan.a
	$(call say,LINK) $(LINK) -o $@ $^ $(LIBS)

build/tests/browser/test_page.log: build/tests/browser/stories
