# Installing and packaging: install, uninstall, dist, distcheck and deb.

bindir = $(prefix)/bin
includedir = $(prefix)/include
datadir = $(prefix)/share
mandir = $(datadir)/man
docdir = $(datadir)/doc/plockan
bashdir = $(datadir)/bash-completion/completions
zshdir = $(datadir)/zsh/site-functions

build/completion.%: $(RUN_PLOCKAN)
	$(call say,GEN) ./$< completion $* --output $@

# $(call each_installed,FUNCTION) calls it with the mode, source and destination of every file.
define each_installed
$(call $(1),755,plockan,$(bindir)/plockan)
$(call $(1),644,$(srcdir)/analyzer/modules/plugins/plockan/reducer.h,$(includedir)/plockan/reducer.h)
$(call $(1),644,$(srcdir)/man/plockan.schema.json,$(datadir)/plockan/plockan.schema.json)
$(call $(1),644,$(srcdir)/analyzer/naming/builtin.rules,$(docdir)/builtin.rules)
$(call $(1),644,$(srcdir)/analyzer/naming/user.rules,$(docdir)/user.rules)
$(call $(1),644,$(srcdir)/man/examples/by_cpu.c,$(docdir)/by_cpu.c)
$(call $(1),644,$(srcdir)/man/examples/by_thread.c,$(docdir)/by_thread.c)
$(call $(1),644,$(srcdir)/man/examples/fleet.py,$(docdir)/fleet.py)
$(call $(1),644,$(srcdir)/man/examples/server.c,$(docdir)/server.c)
$(call $(1),644,$(srcdir)/man/examples/bank.cpp,$(docdir)/bank.cpp)
$(call $(1),644,$(srcdir)/README.md,$(docdir)/README.md)
$(call $(1),644,$(srcdir)/LICENSE,$(docdir)/copyright)
$(call $(1),644,build/completion.bash,$(bashdir)/plockan)
$(call $(1),644,build/completion.zsh,$(zshdir)/_plockan)
$(foreach page,$(call find,man,*.[157]),
$(call $(1),644,$(srcdir)/$(page),$(mandir)/man$(subst .,,$(suffix $(page)))/$(notdir $(page))))
endef

install_file = @install -D -m $(1) $(2) '$(DESTDIR)$(3)'
remove_file = @rm -f '$(DESTDIR)$(3)'

.PHONY: install uninstall dist distcheck deb

install: plockan build/completion.bash build/completion.zsh
	$(call each_installed,install_file)
	@echo 'Installed $(DESTDIR)$(bindir)/plockan'

uninstall:
	$(call each_installed,remove_file)
	@for dir in '$(includedir)/plockan' '$(datadir)/plockan' '$(docdir)'; do \
		rmdir '$(DESTDIR)'"$$dir" 2>/dev/null || :; done

DIST = plockan-$(VERSION)
DIST_FILES = configure Makefile.in README.md HACKING.md LICENSE .ci .clang-format .clang-tidy \
	.gitignore formats decoders analyzer tests testdata man

dist:
	@mkdir -p build
	tar -C $(srcdir) --exclude node_modules --sort name --owner 0 --group 0 --numeric-owner \
		--transform 's,^,$(DIST)/,S' -czf build/$(DIST).tar.gz $(DIST_FILES)
	@mv build/$(DIST).tar.gz .

# The tarball builds out of its tree, passes its tests with no further captures, and installs.
distcheck: dist
	rm -rf build/distcheck && mkdir -p build/distcheck/objects
	tar -C build/distcheck -xzf $(DIST).tar.gz
	cd build/distcheck/objects && ../$(DIST)/configure CC='$(CC)' CFLAGS='$(CFLAGS)'
	$(MAKE) -C build/distcheck/objects check
	$(MAKE) -C build/distcheck/objects dist
	rm -rf build/distcheck
	@echo '$(DIST).tar.gz is ready'

deb: plockan build/completion.bash build/completion.zsh
	rm -rf build/deb
	$(MAKE) install DESTDIR=build/deb/debian/plockan prefix=/usr \
		zshdir=/usr/share/zsh/vendor-completions
	$(srcdir)/.ci/deb.sh build/deb $(VERSION)
