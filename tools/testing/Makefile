# SPDX-License-Identifier: MIT
# Included by the Makefile at the top.

TESTING := $(O)/tools/testing

.PHONY: chaos-programs test-programs

chaos-programs: $(addprefix $(TESTING)/chaos/,referee talker)
$(TESTING)/chaos/referee: $(TESTING)/chaos/books.o $(O)/libvyoma.a

UNIT_TESTS := $(patsubst %.c,$(O)/%,$(wildcard tools/testing/unit/*_test.c))
SELFTESTS := $(patsubst %.c,$(O)/%,$(wildcard tools/testing/selftests/vyoma/*_test.c))

test-programs: $(UNIT_TESTS) $(SELFTESTS) $(call wasm,tools/testing/apps) $(TESTING)/apps/probe1 \
	$(TESTING)/apps/uploader.wasm $(TESTING)/e2e/library $(TESTING)/e2e/crowd $(TESTING)/host/store \
	$(TESTING)/e2e/slow_file $(TESTING)/e2e/caller \
	$(TESTING)/bench/plug $(TESTING)/bench/callers

test-programs: $(TESTING)/tutorial/steps $(TESTING)/apps/crashing
test-programs: $(patsubst %.go,$(O)/%.wasm,$(wildcard tools/testing/apps/*.go))

test-programs: $(TESTING)/e2e/without
$(TESTING)/e2e/without: $(TESTING)/e2e/without.o
	$(LINK) -lseccomp

test-programs: $(TESTING)/servers

$(TESTING)/servers:
	@mkdir -p $(@D)
	folder=$$(scripts/fetch-servers $(if $(filter aarch64,$(CPU)),arm64)) && ln -sfn "$$folder" $@

$(TESTING)/link/mochi: $(wildcard tools/testing/link/mochi/*)
	root=$$(scripts/fetch-go) && GOROOT=$$root CGO_ENABLED=0 \
		$$root/bin/go build -C tools/testing/link/mochi -buildvcs=false -o $(CURDIR)/$@

$(TESTING)/tutorial/steps: tools/testing/read-tutorial Documentation/tutorial.rst
	rm -rf $(@D) && mkdir -p $(@D)
	$^ $(@D) >$@

# The harness compares values of any two types, shadows its own variables, and declares little.
HARNESS_FLAGS = -isystem $(KERNEL_TOOLS)/tools/testing/selftests \
	-Wno-sign-compare -Wno-shadow -Wno-missing-prototypes
$(TESTING)/%_test.o: CPPFLAGS += $(HARNESS_FLAGS)

# The tests of the ABI once more, as a 32-bit program.
CC32.x86_64 = $(CC) -m32 -idirafter /usr/include/x86_64-linux-gnu $(C_FLAGS)
CC32.aarch64 = arm-linux-gnueabihf-gcc -static -Wl,-z,max-page-size=65536 $(filter-out $(SYSROOT_FLAG),$(C_FLAGS))
test-programs: $(if $(value CC32.$(CPU)),$(TESTING)/selftests/vyoma/abi32_test)
$(TESTING)/selftests/vyoma/abi32_test: $(addprefix tools/testing/selftests/vyoma/,abi_test.c helpers.c) \
		tools/testing/slowdown.c $(TESTING)/selftests/vyoma/abi_test
	$(CC32.$(CPU)) $(HARNESS_FLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) -pthread

build/tools/testing/apps/uploader.wasm: $(wildcard tools/testing/apps/uploader/*.* tools/testing/apps/uploader/src/*)
	MAKEFLAGS= $(dir $(RUSTC))cargo build --quiet --release --locked --target wasm32-wasip2 \
		--manifest-path tools/testing/apps/uploader/Cargo.toml --target-dir build/cargo/uploader
	@mkdir -p $(@D)
	cp build/cargo/uploader/wasm32-wasip2/release/uploader.wasm $@

$(TESTING)/unit/life_test: $(O)/userspace/daemon/unit/life.o
$(TESTING)/unit/frame_test: $(O)/userspace/run/device/frame.o
LINK_SPOOL := $(call objects,userspace/link/base) $(call objects,userspace/link/spool)
LINK_DOWN := $(addprefix $(O)/userspace/link/,base/buffer.o base/counters.o broker/frames.o \
	broker/subscriptions.o topics/arrival.o)
$(TESTING)/unit/spool_test: $(LINK_SPOOL)
$(TESTING)/unit/downlink_test: $(LINK_DOWN)
$(TESTING)/unit/filter_test: $(O)/userspace/run/sandbox/filter.o
$(TESTING)/unit/when_test: $(O)/userspace/ctl/view/when.o
FLEET_FORMAT := $(call objects,userspace/fleet/format) $(O)/userspace/pack/secret.o
$(TESTING)/unit/fleet_test: $(FLEET_FORMAT)
test-programs bench-programs: $(TESTING)/link/simulated $(TESTING)/servers
$(TESTING)/link/simulated: $(TESTING)/link/simulated.o $(FLEET_FORMAT) $(O)/libvyoma.a
	$(LINK) $(call libs,libmosquitto libsodium)
$(TESTING)/unit/logfile_test: $(O)/userspace/ctl/view/logfile.o
$(TESTING)/unit/link_file_test: $(O)/userspace/ctl/view/link_file.o
$(UNIT_TESTS) $(TESTING)/e2e/library $(TESTING)/e2e/crowd $(TESTING)/host/store: $(O)/libvyoma.a
$(TESTING)/e2e/caller: $(O)/libvyoma.a
$(SELFTESTS): $(TESTING)/selftests/vyoma/helpers.o
$(SELFTESTS) $(UNIT_TESTS): $(TESTING)/slowdown.o
$(TESTING)/selftests/vyoma/model_test: $(call objects,tools/testing/selftests/vyoma/model)
$(TESTING)/selftests/vyoma/fault_test: $(TESTING)/selftests/vyoma/injection.o

# The store runs the vyoma-pack that lies beside its caller.
$(TESTING)/unit/store_test: | $(TESTING)/unit/vyoma-pack
$(TESTING)/host/store: | $(TESTING)/host/vyoma-pack
$(TESTING)/unit/vyoma-pack $(TESTING)/host/vyoma-pack: $(O)/bin/vyoma-pack
	@mkdir -p $(@D)
	ln -sfr $< $@

$(TESTING)/%: $(TESTING)/%.o
	$(LINK) $(call libs,libsodium libseccomp $(vyoma-link.libraries))

include tools/testing/bench/Makefile
include tools/testing/fuzz/Makefile
include tools/testing/sanitize/Makefile
