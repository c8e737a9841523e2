# SPDX-License-Identifier: MIT
# Included by the Makefile at the top.

TESTING := build/tools/testing

.PHONY: chaos-programs test-programs

chaos-programs: $(addprefix $(TESTING)/chaos/,referee talker)
$(TESTING)/chaos/referee: $(TESTING)/chaos/books.o build/libvyoma.a

UNIT_TESTS := $(patsubst %.c,build/%,$(wildcard tools/testing/unit/*_test.c))
SELFTESTS := $(patsubst %.c,build/%,$(wildcard tools/testing/selftests/vyoma/*_test.c))

test-programs: $(UNIT_TESTS) $(SELFTESTS) $(call wasm,tools/testing/apps) $(TESTING)/apps/probe1 \
	$(TESTING)/apps/uploader.wasm $(TESTING)/e2e/library $(TESTING)/e2e/crowd $(TESTING)/host/store \
	$(TESTING)/e2e/slow_file $(TESTING)/e2e/caller \
	$(TESTING)/bench/plug $(TESTING)/bench/callers $(TESTING)/selftests/vyoma/abi32_test

test-programs: $(TESTING)/tutorial/steps $(TESTING)/apps/crashing
test-programs: $(patsubst %.go,build/%.wasm,$(wildcard tools/testing/apps/*.go))

test-programs: $(TESTING)/servers

$(TESTING)/servers:
	@mkdir -p $(@D)
	folder=$$(scripts/fetch-servers) && ln -sfn "$$folder" $@

$(TESTING)/tutorial/steps: tools/testing/read-tutorial Documentation/tutorial.rst
	rm -rf $(@D) && mkdir -p $(@D)
	$^ $(@D) >$@

# The harness compares values of any two types, shadows its own variables, and declares little.
HARNESS_FLAGS = -isystem $(KERNEL_TOOLS)/tools/testing/selftests \
	-Wno-sign-compare -Wno-shadow -Wno-missing-prototypes
$(TESTING)/%_test.o: CPPFLAGS += $(HARNESS_FLAGS)

# The tests of the ABI once more, as a 32-bit program.
$(TESTING)/selftests/vyoma/abi32_test: $(addprefix tools/testing/selftests/vyoma/,abi_test.c helpers.c) \
		$(TESTING)/selftests/vyoma/abi_test
	$(CC) -m32 -idirafter /usr/include/x86_64-linux-gnu $(C_FLAGS) $(HARNESS_FLAGS) $(CFLAGS) \
		-o $@ $(filter %.c,$^) -pthread

$(TESTING)/apps/uploader.wasm: $(wildcard tools/testing/apps/uploader/*.* tools/testing/apps/uploader/src/*)
	MAKEFLAGS= $(dir $(RUSTC))cargo build --quiet --release --locked --target wasm32-wasip2 \
		--manifest-path tools/testing/apps/uploader/Cargo.toml --target-dir build/cargo/uploader
	cp build/cargo/uploader/wasm32-wasip2/release/uploader.wasm $@

$(TESTING)/unit/life_test: build/userspace/daemon/unit/life.o
$(TESTING)/unit/frame_test: build/userspace/run/device/frame.o
$(TESTING)/unit/when_test: build/userspace/ctl/view/when.o
$(TESTING)/unit/logfile_test: build/userspace/ctl/view/logfile.o
$(UNIT_TESTS) $(TESTING)/e2e/library $(TESTING)/e2e/crowd $(TESTING)/host/store: build/libvyoma.a
$(TESTING)/e2e/caller: build/libvyoma.a
$(SELFTESTS): $(TESTING)/selftests/vyoma/helpers.o
$(TESTING)/selftests/vyoma/model_test: $(call objects,tools/testing/selftests/vyoma/model)
$(TESTING)/selftests/vyoma/fault_test: $(TESTING)/selftests/vyoma/injection.o

# The store runs the vyoma-pack that lies beside its caller.
$(TESTING)/unit/store_test: | $(TESTING)/unit/vyoma-pack
$(TESTING)/host/store: | $(TESTING)/host/vyoma-pack
$(TESTING)/unit/vyoma-pack $(TESTING)/host/vyoma-pack: build/bin/vyoma-pack
	@mkdir -p $(@D)
	ln -sfr $< $@

$(TESTING)/%: $(TESTING)/%.o
	$(LINK) -lsodium

include tools/testing/bench/Makefile
include tools/testing/fuzz/Makefile
include tools/testing/sanitize/Makefile
