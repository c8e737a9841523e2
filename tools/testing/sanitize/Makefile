# SPDX-License-Identifier: MIT
# Included by the Makefile above. The programs and their tests once more, in build/sanitize/.

SAN := build/sanitize
SAN_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all

SAN_PROGRAMS := $(addprefix $(SAN)/bin/,vyoma-run vyoma-compile vyomactl vyomad vyoma-pack)
SAN_TESTS := $(patsubst build/%,$(SAN)/%,$(UNIT_TESTS) $(TESTING)/e2e/library $(TESTING)/host/store \
	$(TESTING)/sanitize/faulty)
SAN_PACKS := $(SAN)/tools/testing/unit/vyoma-pack $(SAN)/tools/testing/host/vyoma-pack
san_objects = $(patsubst build/%,$(SAN)/%,$(call objects,$(1)))

.PHONY: sanitize-programs
sanitize-programs: $(SAN_PROGRAMS) $(SAN_TESTS) $(SAN_PACKS)

# The checks that gcc adds make it warn of paths that cannot be taken.
$(SAN)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(CPPFLAGS) $(SAN_FLAGS) -w -MMD -MP -c -o $@ $<

$(SAN)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) $(SAN_FLAGS) -w -MMD -MP -c -o $@ $<

$(SAN)/%_test.o: CPPFLAGS += $(HARNESS_FLAGS)

$(SAN)/libvyoma.a: $(LIB_OBJECTS:%=$(SAN)/%)
	rm -f $@
	$(AR) rcs $@ $^

$(SAN)/bin/vyoma-run: $(call san_objects,userspace/run) build/libvyoma_wasmtime.a
$(SAN)/bin/vyoma-compile: $(COMPILE_OBJECTS:%=$(SAN)/%) build/libvyoma_compiler.a
$(SAN)/bin/vyomactl: $(call san_objects,userspace/ctl)
$(SAN)/bin/vyomad: $(call san_objects,userspace/daemon)
$(SAN)/bin/vyoma-pack: $(call san_objects,userspace/pack)
$(SAN)/tools/testing/unit/life_test: $(SAN)/userspace/daemon/unit/life.o
$(SAN)/tools/testing/unit/frame_test: $(SAN)/userspace/run/device/frame.o
$(SAN)/tools/testing/unit/when_test: $(SAN)/userspace/ctl/view/when.o
$(SAN)/tools/testing/unit/logfile_test: $(SAN)/userspace/ctl/view/logfile.o
$(SAN_TESTS): %: %.o

# Shared, the two runtimes would not call the hooks of report.c. A fixed address keeps the
# program out of ASan's heap, where a kernel with much randomness would put it.
$(SAN_PROGRAMS) $(SAN_TESTS): $(SAN)/tools/testing/sanitize/report.o $(SAN)/libvyoma.a
	@mkdir -p $(@D)
	$(CXX) $(SAN_FLAGS) -no-pie -static-libasan -static-libubsan -static-libstdc++ -static-libgcc \
		-Wl,--gc-sections,--as-needed -o $@ $(filter %.o,$^) $(filter %.a,$^) -pthread \
		-ljansson -lnl-genl-3 -lnl-3 -lsodium -lseccomp -ltermkey -lncursesw -ltinfo \
		-levdev -lxkbcommon -larchive -lz

$(SAN_PACKS): $(SAN)/bin/vyoma-pack
	@mkdir -p $(@D)
	ln -sfr $< $@
