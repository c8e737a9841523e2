# SPDX-License-Identifier: MIT
# Included by the Makefile above. The programs and their tests once more, in build/sanitize/.

SAN := $(O)/sanitize
SAN_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all

SAN_PROGRAMS := $(PROGRAMS:%=$(SAN)/bin/%)
SAN_TESTS := $(patsubst $(O)/%,$(SAN)/%,$(UNIT_TESTS) $(TESTING)/e2e/library $(TESTING)/host/store \
	$(TESTING)/sanitize/faulty)
SAN_PACKS := $(SAN)/tools/testing/unit/vyoma-pack $(SAN)/tools/testing/host/vyoma-pack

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

$(foreach name,$(PROGRAMS),$(eval $(SAN)/bin/$(name): $(call parts,$(name),$(SAN))))
$(SAN)/tools/testing/unit/life_test: $(SAN)/userspace/daemon/unit/life.o
$(SAN)/tools/testing/unit/frame_test: $(SAN)/userspace/run/device/frame.o
$(SAN)/tools/testing/unit/filter_test: $(SAN)/userspace/run/sandbox/filter.o
$(SAN)/tools/testing/unit/when_test: $(SAN)/userspace/ctl/view/when.o
$(SAN)/tools/testing/unit/logfile_test: $(SAN)/userspace/ctl/view/logfile.o
$(SAN)/tools/testing/unit/spool_test: $(LINK_SPOOL:$(O)/%=$(SAN)/%)
$(SAN)/tools/testing/unit/downlink_test: $(LINK_DOWN:$(O)/%=$(SAN)/%)
$(SAN_TESTS): %: %.o

# Shared, the two runtimes would not call the hooks of report.c. A fixed address keeps the
# program out of ASan's heap, where a kernel with much randomness would put it.
$(SAN_PROGRAMS) $(SAN_TESTS): $(SAN)/tools/testing/sanitize/report.o $(SAN)/libvyoma.a
	@mkdir -p $(@D)
	$(CXX) $(SAN_FLAGS) -no-pie -static-libasan -static-libubsan -static-libstdc++ -static-libgcc \
		-Wl,--gc-sections,--as-needed -o $@ $(filter %.o,$^) $(filter %.a,$^) -pthread \
		$(call libs,$(LIBRARIES))

$(SAN_PACKS): $(SAN)/bin/vyoma-pack
	@mkdir -p $(@D)
	ln -sfr $< $@
