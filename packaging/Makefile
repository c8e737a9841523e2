# SPDX-License-Identifier: MIT
# Included by the Makefile at the top.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
UNITDIR ?= $(PREFIX)/lib/systemd/system
VERSION = $(shell sed -n 's/.*define VYOMA_RELEASE "\(.*\)"/\1/p' include/uapi/linux/vyoma.h)
RELEASE = $(or $(firstword $(shell PATH="$$PATH:/sbin" modinfo -F vermagic vyoma.ko)), \
	$(error cannot tell which kernel vyoma.ko is for: install kmod, or give RELEASE=))

# $(call put,MODE,FILE,PATH) and $(call fill,TEMPLATE,PATH). "make uninstall" runs the same
# recipes with other meanings for these, so that the two cannot drift apart.
put = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
fill = sed -e 's|@PREFIX@|$(PREFIX)|; s|@BINDIR@|$(BINDIR)|; s|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@VERSION@|$(VERSION)|' $(1) | $(call put,644,/dev/stdin,$(2))
uninstall: put = rm -f "$(DESTDIR)$(3)"
uninstall: fill = rm -f "$(DESTDIR)$(2)"

# The programs find each other in their own folder, so there is no sbin or libexec.
define program_files
for name in $(PROGRAMS); do \
	$(call put,755,$(O)/bin/$$name,$(BINDIR)/$$name) || exit; done
endef

define other_files
for name in vyomad.service vyoma-apps.service; do \
	$(call fill,packaging/$$name.in,$(UNITDIR)/$$name) || exit; done
$(call put,644,packaging/modules-load.conf,$(PREFIX)/lib/modules-load.d/vyoma.conf)
for name in vyoma-run vyomactl vyomad; do \
	$(call put,644,packaging/completion.bash,$(PREFIX)/share/bash-completion/completions/$$name) || exit; done
for page in build/man/*.[1-8]; do \
	$(call put,644,$$page,$(PREFIX)/share/man/man$${page##*.}/$${page##*/}) || exit; done
for name in mosquitto.conf mosquitto.acl; do \
	$(call put,644,packaging/$$name,$(PREFIX)/share/vyoma/$$name) || exit; done
$(call put,644,include/vyoma.h,$(PREFIX)/include/vyoma.h)
for header in include/uapi/linux/*.h; do \
	$(call put,644,$$header,$(PREFIX)/include/linux/$${header##*/}) || exit; done
$(call put,644,$(O)/libvyoma.a,$(LIBDIR)/libvyoma.a)
$(call fill,packaging/vyoma.pc.in,$(LIBDIR)/pkgconfig/vyoma.pc)
endef

.PHONY: install install-programs install-module uninstall deb test-deb

install: install-programs man ## install all but the module under PREFIX (/usr/local), in DESTDIR
	$(other_files)

install-programs: programs ## install the programs alone
	$(program_files)

install-module: module ## install vyoma.ko for the running kernel or KDIR, in DESTDIR
	$(call put,644,vyoma.ko,/lib/modules/$(RELEASE)/updates/vyoma.ko)
	$(if $(DESTDIR),,/sbin/depmod $(RELEASE))

uninstall: man ## remove what "make install" put there
	$(program_files)
	$(other_files)

deb: ## set everything up, and build the Debian packages into build/deb/; with ARCH=arm64, into build/arm64/deb/
	@scripts/build-deb '$(VERSION)' '$(ARCH)'

test-deb: ## install, run, upgrade and remove those packages in a fresh Debian guest; takes ARCH=arm64
	@tools/testing/deb/$(if $(filter arm64 aarch64,$(ARCH)),arm64,run)
