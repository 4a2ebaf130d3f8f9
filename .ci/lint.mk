# Static checks. `make lint` runs them all; FILES='a.c b.h' limits the C checks to those files.

FILES = $(call find,formats decoders analyzer tests man,*.[ch])
SHELL_FILES = configure .ci/run tests/run $(call find,.ci analyzer tests,*.sh)
MAN_PAGES := $(call find,man,*.[157])

.PHONY: lint lint-includes lint-format lint-tidy lint-shell lint-man format
lint: lint-includes lint-format lint-tidy lint-shell lint-man

format:
	cd $(srcdir) && clang-format -i $(FILES)

lint-includes:
	@$(srcdir)/.ci/includes.sh

lint-format:
	@cd $(srcdir) && clang-format --dry-run -Werror $(FILES)

lint-tidy: $(patsubst %.c,build/%.tidy,$(filter %.c,$(FILES)))

# The static analyzer gives up on a function after this many steps. Its own default, 225000, takes
# six times as long.
TIDY_STEPS = 20000

# The object stands for the file and everything that it includes.
build/%.tidy: build/%.o $(srcdir)/.clang-tidy
	$(call say,TIDY) clang-tidy --quiet $(srcdir)/$*.c -- $(SOURCE_FLAGS) $(TEST_CFLAGS) \
		$(WARNINGS) -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS) \
		>$@ 2>&1 || { cat $@; exit 1; }

build/man/%: SOURCE_FLAGS += -I$(srcdir)/analyzer/modules/plugins

lint-shell:
	@cd $(srcdir) && shellcheck -x $(SHELL_FILES)

# Style remarks are left out: they include references to pages that are not installed yet.
lint-man:
	@cd $(srcdir) && mandoc -Tlint -Wwarning $(MAN_PAGES)
