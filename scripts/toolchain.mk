# SPDX-License-Identifier: MIT
# Included by the Makefile at the top: the compilers, and where they find libraries.

# A tool that is named on the command line or in the environment wins over the prefix.
ifneq ($(CROSS_COMPILE),)
tool = $(if $(filter default undefined,$(origin $(1))),$(eval $(1) := $(CROSS_COMPILE)$(2)))
$(call tool,CC,gcc)
$(call tool,CXX,g++)
$(call tool,AR,ar)
endif

MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
CPU := $(firstword $(subst -, ,$(MACHINE)))
KERNEL_ARCH := $(or $(ARCH),$(patsubst aarch64,arm64,$(CPU:riscv64=riscv)))
RUST_TARGET ?= $(CPU:riscv64=riscv64gc)-unknown-linux-$(if $(findstring musl,$(MACHINE)),musl,gnu)

# Plain pkg-config would answer with this machine's libraries, unless it is told of a sysroot.
PKG_CONFIG ?= $(if $(SYSROOT)$(PKG_CONFIG_SYSROOT_DIR)$(PKG_CONFIG_LIBDIR),,$(CROSS_COMPILE))pkg-config

ifneq ($(SYSROOT),)
SYSROOT_FLAG := --sysroot=$(SYSROOT)
PKG_CONFIG_LIBDIR ?= $(subst $() ,:,$(foreach dir,lib/$(MACHINE) lib64 lib share,$(SYSROOT)/usr/$(dir)/pkgconfig))
PKG_CONFIG_ENV := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(PKG_CONFIG_LIBDIR)
endif

# $(call cflags,LIBRARIES) and $(call libs,LIBRARIES), by their names in pkg-config. Use them
# only in recipes: "make test" reads this file before it has installed anything.
pkg_config = $(shell $(PKG_CONFIG_ENV) $(PKG_CONFIG) $(1) $(2))$(if $(filter-out 0,$(.SHELLSTATUS)), \
	$(error $(PKG_CONFIG) cannot find all of $(strip $(2)): see Documentation/install.rst))
cflags = $(patsubst -I%,-isystem %,$(call pkg_config,--cflags-only-I,$(1)))
libs = $(call pkg_config,--libs,$(1))

# It saves each process some memory. On arm64 it takes binutils 2.43.
PACK_RELOCS = $(if $(shell $(CC) -Wl,--help 2>/dev/null | grep -e '-z pack-relative-relocs'),-z pack-relative-relocs)

CARGO = CC='$(strip $(CC))' AR='$(AR)' SYSROOT='$(SYSROOT)' RUST_TARGET='$(RUST_TARGET)' scripts/cargo
