# make install, uninstall, dist and deb, and the test of all three ways to install.
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/ftally
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions
# Debian's zsh looks in site-functions under /usr/local, but in vendor-completions under /usr.
ZSHDIR ?= $(DATADIR)/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)

PROGRAMS = $(BUILD)/ftally $(RECORDER)
# The pages are made from the programs' own help, so the programs must be able to run here. Yocto and
# Buildroot name their compiler in CC, so CROSS_COMPILE alone does not tell. Use these only in a recipe,
# which is expanded after the programs have been built.
IS_FOREIGN = $(or $(CROSS_COMPILE),$(shell $(BUILD)/ftally --version >/dev/null 2>&1 || echo yes))
NO_MAN = $(if $(IS_FOREIGN),this is a cross build,$(if $(shell command -v scdoc),,scdoc is missing))
MANUAL_FOLDERS := docs/guide docs/reference docs
MANUAL_FILES := $(wildcard $(MANUAL_FOLDERS:%=%/*.*))

.PHONY: man install uninstall dist deb test-packages test-recipes
man: all
	$(Q)rm -rf $(BUILD)/man && mkdir $(BUILD)/man
	$(if $(NO_MAN),@echo "no man pages: $(NO_MAN)" >&2, \
		$(Q)tools/package/man.sh $(BUILD)/man $(VERSION) $(PROGRAMS))

install: all man
	$(Q)install -D -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	$(Q)install -D -t "$(DESTDIR)$(DATADIR)/ftally" tools/capture.sh
	$(Q)install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" README.md CHANGELOG.md
	$(Q)for file in $(MANUAL_FILES); do install -D -m 644 $$file "$(DESTDIR)$(DOCDIR)/$$file" || exit; done
	$(Q)install -D -m 644 tools/package/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/ftally"
	$(Q)ln -sf ftally "$(DESTDIR)$(COMPLETIONDIR)/ftally-record"
	$(Q)install -D -m 644 tools/package/completion.zsh "$(DESTDIR)$(ZSHDIR)/_ftally"
	$(if $(NO_MAN),,$(Q)install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(BUILD)/man/*.1)

uninstall:
	$(Q)rm -f "$(DESTDIR)$(BINDIR)"/ftally "$(DESTDIR)$(BINDIR)"/ftally-record \
		"$(DESTDIR)$(COMPLETIONDIR)"/ftally "$(DESTDIR)$(COMPLETIONDIR)"/ftally-record \
		"$(DESTDIR)$(ZSHDIR)"/_ftally \
		"$(DESTDIR)$(MANDIR)"/man1/ftally.1 "$(DESTDIR)$(MANDIR)"/man1/ftally-*.1 \
		"$(DESTDIR)$(DATADIR)"/ftally/capture.sh "$(DESTDIR)$(DOCDIR)"/README.md \
		"$(DESTDIR)$(DOCDIR)"/CHANGELOG.md \
		$(foreach page,$(MANUAL_FILES),"$(DESTDIR)$(DOCDIR)/$(page)")
	$(Q)rmdir "$(DESTDIR)$(DATADIR)/ftally" $(MANUAL_FOLDERS:%="$(DESTDIR)$(DOCDIR)/%") \
		"$(DESTDIR)$(DOCDIR)" 2>/dev/null || :

dist:
	@mkdir -p $(BUILD)
	$(Q)tools/package/dist.sh ftally-$(VERSION) $(BUILD)

deb: all
	$(if $(NO_MAN),$(error a package needs its man pages, but $(NO_MAN)))
	$(Q)rm -rf $(BUILD)/deb
	$(Q)umask 022 && $(MAKE) install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb
	$(Q)tools/package/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)

test-packages: all dist deb
	$(Q)$(RUN_TESTS) device.test_packages.Deb device.test_packages.Tarball device.test_packages.Clone

# The manual's recipes that need more than `make deps` installs.
test-recipes: all $(BUILD)/sysroot/armhf
	$(Q)$(RUN_TESTS) device.test_recipes
