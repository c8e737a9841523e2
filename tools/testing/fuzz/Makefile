# SPDX-License-Identifier: MIT
# Included by the Makefile above. libFuzzer needs clang, so its objects are apart in build/fuzz/.

FUZZ_CC ?= clang
FUZZ_CXX ?= clang++
FUZZ_FLAGS := -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all

FUZZERS := $(patsubst tools/testing/fuzz/%_fuzz.c,build/fuzz/%,$(wildcard tools/testing/fuzz/*_fuzz.c))

.PHONY: fuzz-programs
fuzz-programs: $(FUZZERS)

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(C_FLAGS) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

build/fuzz/%.o: %.cpp
	@mkdir -p $(@D)
	$(FUZZ_CXX) $(CXX_FLAGS) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

build/fuzz/libvyoma.a: $(LIB_OBJECTS:%=build/fuzz/%)
	rm -f $@
	$(AR) rcs $@ $^

build/fuzz/frame: build/fuzz/userspace/run/device/frame.o
build/fuzz/fleet: $(FLEET_FORMAT:$(O)/%=build/fuzz/%)
build/fuzz/batch: $(addprefix build/fuzz/userspace/link/,base/buffer.o spool/batch.o)
build/fuzz/downlink: $(LINK_DOWN:$(O)/%=build/fuzz/%)
build/fuzz/package: $(addprefix build/fuzz/userspace/pack/,unpack.o secret.o)

# At a fixed address, a seed gives the same run each time.
$(FUZZERS): build/fuzz/%: build/fuzz/tools/testing/fuzz/%_fuzz.o \
		build/fuzz/tools/testing/fuzz/target.o build/fuzz/libvyoma.a
	$(FUZZ_CXX) $(FUZZ_FLAGS) -no-pie -Wl,--as-needed -o $@ $(filter %.o,$^) $(filter %.a,$^) \
		$(call libs,jansson libsodium libarchive zlib libmosquitto)
