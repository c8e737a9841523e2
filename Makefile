# SPDX-License-Identifier: MIT

O := build
KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= 6.12
SECONDS ?= 600
CFLAGS ?= -O2 -g
WASM_CC ?= clang --target=wasm32-wasi
RUSTC ?= $(firstword $(shell command -v rustc) $(HOME)/.cargo/bin/rustc)

include scripts/toolchain.mk

# What a small image can do without. FILE_absent.c then takes the place of FILE.c.
PARTS := keyboard terminal link compiler
keyboard.files := userspace/daemon/control/keyboard.c
terminal.files := userspace/ctl/commands/attach.c userspace/ctl/top/screen.c
link.programs := vyoma-link vyoma-fleet
compiler.programs := vyoma-compile
comma := ,
LEFT_OUT := $(sort $(subst $(comma), ,$(WITHOUT)))
$(foreach part,$(filter-out $(PARTS),$(LEFT_OUT)),$(error WITHOUT=$(part) is unknown: choose from $(PARTS)))
UNUSED := $(foreach part,$(PARTS),$(if $(filter $(part),$(LEFT_OUT)),$($(part).files),$($(part).files:.c=_absent.c)))
UNWANTED := $(foreach part,$(LEFT_OUT),$($(part).programs))
# $(call with,PART,TEXT)
with = $(if $(filter $(1),$(LEFT_OUT)),,$(2))

sources = $(filter-out $(UNUSED),$(wildcard $(1)/*.c $(1)/*/*.c))
objects = $(patsubst %.c,$(O)/%.o,$(call sources,$(1)))
wasm = $(patsubst %,$(O)/%.wasm,$(basename $(wildcard $(1)/*.c $(1)/*.rs)))

# Each program has sources, libraries by their names in pkg-config, and perhaps an archive of
# Rust. All get libvyoma and its libraries. A Makefile in a folder of userspace/ can add one.
PROGRAMS := vyoma-run vyoma-compile vyomactl vyomad vyoma-pack
vyoma-run.sources := $(call sources,userspace/run)
vyoma-run.libraries := libseccomp
vyoma-run.archive := $(O)/libvyoma_wasmtime.a
vyoma-compile.sources := $(addprefix userspace/,compile/main.c run/sandbox/filter.c run/sandbox/user.c)
vyoma-compile.libraries := libseccomp
vyoma-compile.archive := $(O)/libvyoma_compiler.a
vyomactl.sources := $(call sources,userspace/ctl)
vyomactl.libraries := $(call with,terminal,termkey ncursesw)
vyomad.sources := $(call sources,userspace/daemon)
vyomad.libraries := $(call with,keyboard,libevdev xkbcommon)
vyoma-pack.sources := $(call sources,userspace/pack)
vyoma-pack.libraries := libarchive zlib

LIB_OBJECTS := $(addsuffix .o,$(basename $(wildcard userspace/lib/*/*.c userspace/lib/*/*.cpp)))
LIBRARIES = $(sort jansson libnl-genl-3.0 libsodium $(foreach name,$(PROGRAMS),$($(name).libraries)))
# $(call parts,PROGRAM,FOLDER)
parts = $($(1).sources:%.c=$(2)/%.o) $($(1).archive)

# Callbacks must take what their callers pass, and tables leave out what is zero.
C_FLAGS = $(SYSROOT_FLAG) -std=gnu11 -D_GNU_SOURCE -Iinclude -Iinclude/uapi -Iuserspace \
	$(call cflags,$(LIBRARIES)) -DVYOMA_WITHOUT='"$(LEFT_OUT)"' \
	-Wall -Wextra -Werror -Wno-unused-parameter \
	-Wno-missing-field-initializers -Wmissing-prototypes -Wshadow
# toml++ is used as headers alone, which need no more than to be copied into a sysroot.
CXX_FLAGS = $(SYSROOT_FLAG) -std=c++17 -Iuserspace $(shell $(PKG_CONFIG_ENV) $(PKG_CONFIG) --silence-errors --cflags-only-I tomlplusplus) \
	-Wall -Wextra -Werror -fno-exceptions
# An image builder may choose another level, and a second definition would be an error.
FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CC) $(CPPFLAGS) $(CFLAGS)),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
HARDEN := $(FORTIFY) -fstack-protector-strong -fPIC -ffunction-sections -fdata-sections
# libstdc++, which only the TOML parser uses, would double the memory of an idle daemon.
LINK = $(CXX) $(SYSROOT_FLAG) $(CFLAGS) $(LDFLAGS) -static-libstdc++ -static-libgcc \
	-Wl,--gc-sections,--as-needed,-z,relro,-z,now $(PACK_RELOCS) -o $@ $^ -pthread \
	$(call libs,jansson libnl-genl-3.0)

.PHONY: all module module-arm64 module-oldest tools-to-build programs objects examples demo test test-all test-link fuzz chaos coverage lint format bench clean help FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: module programs ## build vyoma.ko for the running kernel or KDIR, and build/bin/

include $(wildcard userspace/*/Makefile)
PROGRAMS := $(filter-out $(UNWANTED),$(PROGRAMS))

module: ## build vyoma.ko alone
	@scripts/build-module '$(KDIR)' $(O)/module/host $(if $(CROSS_COMPILE),ARCH=$(KERNEL_ARCH))
	cp $(O)/module/host/vyoma.ko vyoma.ko

module_for = linux=$$(scripts/fetch-kernel $(1)) && \
	scripts/build-module "$$linux/build" build/module/$(1) KCFLAGS=-Werror

module-arm64: ## cross-compile build/module/arm64/vyoma.ko for Debian's Linux 6.12
	@$(call module_for,arm64)

module-oldest: ## compile build/module/6.1.170/vyoma.ko for the oldest Linux that is supported
	@$(call module_for,6.1.170)

programs: $(PROGRAMS:%=$(O)/bin/%) ## build the programs alone

objects: $(filter %.o,$(foreach name,$(PROGRAMS),$(call parts,$(name),$(O)))) $(LIB_OBJECTS:%=$(O)/%) \
	$(UNUSED:%.c=$(O)/%.o)

COUNTERS := $(wildcard examples/counter-*)

examples: $(foreach dir,examples $(COUNTERS),$(call wasm,$(dir))) $(COUNTERS:%=$(O)/%/vyoma.toml) ## build the example apps into build/examples/

examples-all: examples ## the same, and the slow ones in Go and Python, for which it fetches the tools

include examples/Makefile

demo: ## set everything up, and show Vyoma at work in a virtual machine; takes KERNEL=
	@scripts/setup vm && bash -ec '. scripts/common.sh; make_for $(KERNEL) $$(build_of $(KERNEL))/tools/testing/servers'
	@scripts/vm --kernel $(KERNEL) --hotplug -- scripts/demo </dev/null

test: ## set everything up, and run the tests; T=PATTERN picks some, KERNEL= the kernel, SANITIZE=1 adds ASan and UBSan
	@tools/testing/run '$(T)' $(if $(filter-out 0,$(SANITIZE)),sanitize,$(KERNEL))

test-all: ## run the tests on each kernel and under the sanitizers, build for 6.1.170, and test the link and the Debian packages
	@tools/testing/run '$(T)' 6.12 debug 6.1 latest rt rt-debug:module arm64 arm64-16k sanitize oldest litmus link deb

test-link: ## run the long tests of the link, with guests as boxes; takes T=, and BROKER= of tools/testing/link/brokers/
	@tools/testing/run '$(T)' link$(BROKER:%=:%)

fuzz: ## fuzz the parsers on the host, then the ioctls in a guest, each for SECONDS
	@scripts/setup build vm test
	@$(MAKE) -s fuzz-programs
	@tools/testing/fuzz/run '' '$(SECONDS)'
	@tools/testing/fuzz/guest '$(SECONDS)'

chaos: ## kill apps, the daemon and devices at random, and account for every line; takes KERNEL=
	@tools/testing/chaos/run $(KERNEL)

coverage: ## show which lines of the module the tests reach; T=PATTERN picks some
	@tools/testing/coverage '$(T)'

bench: ## measure Vyoma beside its peers, in guests; with HERE=1, on this box and its loaded module; with KERNEL=, only the round trip
	@tools/testing/bench/run $(if $(filter-out 0,$(HERE)),--here,$(if $(filter-out file,$(origin KERNEL)),--kernel $(KERNEL)))

tools-to-build:
	@scripts/setup build

lint: tools-to-build ## run the linters and static checkers
	@scripts/lint $(C_FLAGS)

format: ## lay out the C and Rust sources
	@scripts/lint --format

clean: ## remove what was built, except the cache
	$(if $(filter-out build,$(O)),$(error only build/ is cleaned: remove $(O) yourself))
	rm -rf build vyoma.ko

help: ## list the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile */Makefile | expand -t 18

# The file is written only when WITHOUT changes. Each program then gets a new library.
$(O)/userspace/lib/base/parts.o $(O)/sanitize/userspace/lib/base/parts.o: $(O)/built-for
$(O)/built-for: FORCE
	@mkdir -p $(@D)
	@echo $(RUST_TARGET) $(LEFT_OUT) | cmp -s - $@ || echo $(RUST_TARGET) $(LEFT_OUT) >$@
	@rm -f $(UNWANTED:%=$(O)/bin/%)

# Building again instead would let a forgotten CROSS_COMPILE put the wrong programs into an image.
BUILT_FOR := $(if $(filter clean,$(MAKECMDGOALS)),,$(firstword $(file <$(O)/built-for)))
ifneq ($(filter-out $(RUST_TARGET),$(BUILT_FOR)),)
$(error $(O) is built for $(BUILT_FOR), not $(RUST_TARGET): give the same compiler, or another folder with O=)
endif

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(HARDEN) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) $(HARDEN) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/libvyoma.a: $(LIB_OBJECTS:%=$(O)/%)
	rm -f $@
	$(AR) rcs $@ $^

$(O)/libvyoma_wasmtime.a: $(wildcard userspace/run/wasmtime/*.* userspace/run/wasmtime/*/*.toml userspace/run/wasmtime/src/*)
	@mkdir -p $(@D)
	$(CARGO) build $@

$(O)/libvyoma_compiler.a: $(addprefix userspace/run/wasmtime/,Cargo.lock Cargo.toml build.rs \
		src/engine.rs compiler/Cargo.toml compiler/src/lib.rs)
	@mkdir -p $(@D)
	$(CARGO) compiler $@

define program_rule
$(O)/bin/$(1): $(call parts,$(1),$(O)) $(O)/libvyoma.a
	@mkdir -p $$(@D)
	$$(LINK) $$(call libs,libsodium $($(1).libraries)) -lm
endef
$(foreach name,$(PROGRAMS),$(eval $(call program_rule,$(name))))

$(O)/%/vyoma.toml: %/vyoma.toml
	@mkdir -p $(@D)
	cp $< $@

# C apps are Preview 1 modules, and Rust apps Preview 2 components.
build/%.wasm: %.c
	@mkdir -p $(@D)
	$(WASM_CC) -O2 -Wall -Wextra -Werror -Wl,--strip-debug -o $@ $<

build/%.wasm: %.rs
	@mkdir -p $(@D)
	MAKEFLAGS= $(RUSTC) --edition 2024 --target wasm32-wasip2 -O -C strip=debuginfo -D warnings -o $@ $<

# WebAssembly is the same for every CPU, so it is built once.
ifneq ($(abspath $(O)),$(abspath build))
$(O)/%.wasm: build/%.wasm
	@mkdir -p $(@D)
	cp $< $@
endif

include Documentation/Makefile
include packaging/Makefile
-include tools/testing/Makefile
-include $(shell find $(O) -name module -prune -o -name '*.d' -print 2>/dev/null)
