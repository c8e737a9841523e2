# SPDX-License-Identifier: MIT

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= 6.12
SECONDS ?= 600
CFLAGS ?= -O2 -g
WASM_CC ?= clang --target=wasm32-wasi
RUSTC ?= $(firstword $(shell command -v rustc) $(HOME)/.cargo/bin/rustc)

# Callbacks must take what their callers pass, and tables leave out what is zero.
C_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude -Iinclude/uapi -Iuserspace \
	-isystem /usr/include/libnl3 -isystem /usr/include/libevdev-1.0 \
	-Wall -Wextra -Werror -Wno-unused-parameter \
	-Wno-missing-field-initializers -Wmissing-prototypes -Wshadow
CXX_FLAGS := -std=c++17 -Iuserspace -Wall -Wextra -Werror -fno-exceptions
HARDEN := -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fPIC -ffunction-sections -fdata-sections
# libstdc++, which only the TOML parser uses, would double the memory of an idle daemon.
LINK = $(CXX) $(CFLAGS) $(LDFLAGS) -static-libstdc++ -static-libgcc \
	-Wl,--gc-sections,--as-needed,-z,relro,-z,now,-z,pack-relative-relocs -o $@ $^ -pthread -ljansson -lnl-genl-3 -lnl-3

objects = $(patsubst %.c,build/%.o,$(wildcard $(1)/*.c $(1)/*/*.c))
LIB_OBJECTS := $(addsuffix .o,$(basename $(wildcard userspace/lib/*/*.c userspace/lib/*/*.cpp)))
wasm = $(patsubst %,build/%.wasm,$(basename $(wildcard $(1)/*.c $(1)/*.rs)))

.PHONY: all module module-arm64 module-oldest programs objects examples demo test test-all fuzz chaos coverage lint format bench clean help
.DELETE_ON_ERROR:
.SECONDARY:

all: module programs ## build vyoma.ko for the running kernel or KDIR, and build/bin/

module: ## build vyoma.ko alone
	@scripts/build-module '$(KDIR)' build/module/host
	cp build/module/host/vyoma.ko vyoma.ko

module_for = linux=$$(scripts/fetch-kernel $(1)) && \
	scripts/build-module "$$linux/build" build/module/$(1) KCFLAGS=-Werror

module-arm64: ## cross-compile build/module/arm64/vyoma.ko for Debian's Linux 6.12
	@$(call module_for,arm64)

module-oldest: ## compile build/module/6.1.170/vyoma.ko for the oldest Linux that is supported
	@$(call module_for,6.1.170)

programs: $(addprefix build/bin/,vyoma-run vyoma-compile vyomactl vyomad vyoma-pack) ## build the programs alone

objects: $(foreach part,run ctl daemon,$(call objects,userspace/$(part))) $(LIB_OBJECTS:%=build/%)

COUNTERS := $(wildcard examples/counter-*)

examples: $(foreach dir,examples $(COUNTERS),$(call wasm,$(dir))) $(COUNTERS:%=build/%/vyoma.toml) ## build the example apps into build/examples/

examples-all: examples ## the same, and the slow ones in Go and Python, for which it fetches the tools

include examples/Makefile

demo: ## set everything up, and show Vyoma at work in a virtual machine
	@scripts/vm --hotplug -- scripts/demo </dev/null

test: ## set everything up, and run the tests; T=PATTERN picks some, KERNEL= the kernel, SANITIZE=1 adds ASan and UBSan
	@tools/testing/run '$(T)' $(if $(filter-out 0,$(SANITIZE)),sanitize,$(KERNEL))

test-all: ## run the tests on 6.12, debug, 6.1 and latest and under the sanitizers, build for arm64 and 6.1.170, and test the Debian packages
	@tools/testing/run '$(T)' 6.12 debug 6.1 latest sanitize arm64 oldest deb

fuzz: ## fuzz the parsers on the host, then the ioctls in a guest, each for SECONDS
	@scripts/setup build vm test
	@$(MAKE) -s fuzz-programs
	@tools/testing/fuzz/run '' '$(SECONDS)'
	@tools/testing/fuzz/guest '$(SECONDS)'

chaos: ## kill apps, the daemon and devices at random, and account for every line; takes KERNEL=
	@tools/testing/chaos/run $(KERNEL)

coverage: ## show which lines of the module the tests reach; T=PATTERN picks some
	@tools/testing/coverage '$(T)'

bench: ## measure Vyoma beside its peers, in guests; with HERE=1, on this box and its loaded module
	@tools/testing/bench/run $(if $(filter-out 0,$(HERE)),--here)

lint: ## run the linters and static checkers
	@scripts/lint $(C_FLAGS)

format: ## lay out the C and Rust sources
	@scripts/lint --format

clean: ## remove what was built, except the cache
	rm -rf build vyoma.ko

help: ## list the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile */Makefile | expand -t 18

build/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(HARDEN) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) $(HARDEN) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/libvyoma.a: $(LIB_OBJECTS:%=build/%)
	rm -f $@
	$(AR) rcs $@ $^

build/libvyoma_wasmtime.a: $(wildcard userspace/run/wasmtime/*.* userspace/run/wasmtime/*/*.toml userspace/run/wasmtime/src/*)
	@mkdir -p $(@D)
	scripts/cargo build $@

build/libvyoma_compiler.a: $(addprefix userspace/run/wasmtime/,Cargo.lock Cargo.toml build.rs \
		src/engine.rs compiler/Cargo.toml compiler/src/lib.rs)
	@mkdir -p $(@D)
	scripts/cargo compiler $@

COMPILE_OBJECTS := $(addprefix userspace/,compile/main.o run/sandbox/filter.o run/sandbox/user.o)

build/bin/vyoma-compile: $(COMPILE_OBJECTS:%=build/%) build/libvyoma_compiler.a build/libvyoma.a
	@mkdir -p $(@D)
	$(LINK) -lseccomp -lm

build/bin/vyoma-run: $(call objects,userspace/run) build/libvyoma_wasmtime.a build/libvyoma.a
	@mkdir -p $(@D)
	$(LINK) -lsodium -lseccomp -lm

build/bin/vyomactl: $(call objects,userspace/ctl) build/libvyoma.a
	@mkdir -p $(@D)
	$(LINK) -ltermkey -lncursesw -ltinfo -lsodium

build/bin/vyomad: $(call objects,userspace/daemon) build/libvyoma.a
	@mkdir -p $(@D)
	$(LINK) -levdev -lxkbcommon -lsodium

build/bin/vyoma-pack: $(call objects,userspace/pack) build/libvyoma.a
	@mkdir -p $(@D)
	$(LINK) -larchive -lz -lsodium

build/%/vyoma.toml: %/vyoma.toml
	@mkdir -p $(@D)
	cp $< $@

# C apps are Preview 1 modules, and Rust apps Preview 2 components.
build/%.wasm: %.c
	@mkdir -p $(@D)
	$(WASM_CC) -O2 -Wall -Wextra -Werror -Wl,--strip-debug -o $@ $<

build/%.wasm: %.rs
	@mkdir -p $(@D)
	MAKEFLAGS= $(RUSTC) --edition 2024 --target wasm32-wasip2 -O -C strip=debuginfo -D warnings -o $@ $<

include Documentation/Makefile
include packaging/Makefile
-include tools/testing/Makefile
-include $(shell find build -name module -prune -o -name '*.d' -print 2>/dev/null)
