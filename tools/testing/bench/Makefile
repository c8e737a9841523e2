# SPDX-License-Identifier: MIT
# Included by the Makefile above.

BENCH := $(TESTING)/bench

ICEORYX_FLAGS = $(addprefix -isystem ,$(wildcard /usr/include/iceoryx/v*))

.PHONY: bench-programs
bench-programs: $(addprefix $(BENCH)/,bench bus forks plug callers printer talker riser large.wasm dbus-broker \
	$(foreach app,talker talker2 riser,$(app).wasm $(app).cwasm)) $(TESTING)/apps/versions.wasm
bench-programs: $(addprefix $(BENCH)/,request iceoryx mosquitto nats-server \
	$(if $(shell command -v micromamba),zenoh))

$(BENCH)/bench: $(patsubst %,$(BENCH)/%.o,bench broker contention cpus crowd daemon pair process \
		nats pubsub_mqtt pubsub_nats pubsub_vyoma relay servers tally threads topics) \
		$(O)/libvyoma.a
	$(LINK) $(call libs,libmosquitto libnats)

$(BENCH)/readings: $(patsubst %,$(BENCH)/%.o,readings process pubsub_mqtt pubsub_vyoma) $(O)/libvyoma.a
	$(LINK) $(call libs,libmosquitto)

$(BENCH)/request: $(BENCH)/request.o $(BENCH)/nats.o
	$(LINK) $(call libs,libnats)

$(BENCH)/iceoryx.o: CPPFLAGS += $(ICEORYX_FLAGS)
$(BENCH)/iceoryx: $(BENCH)/iceoryx.o
	$(LINK) -liceoryx_binding_c

# Copies, since the guest puts this folder in memory.
$(BENCH)/mosquitto $(BENCH)/nats-server:
	@mkdir -p $(@D)
	folder=$$(scripts/fetch-peers servers) && cp "$$folder/$(@F)" $@

$(BENCH)/zenoh: tools/testing/bench/zenoh.c tools/testing/bench/lines.h
	@mkdir -p $(@D)
	folder=$$(scripts/fetch-peers zenoh) && cp "$$folder/lib/libzenohc.so" $(@D) && \
		$(CC) $(C_FLAGS) $(CFLAGS) -isystem "$$folder/include" -o $@ $< \
		-L$(@D) -lzenohc -Wl,-rpath,'$$ORIGIN'

bench-programs: $(BENCH)/library
$(BENCH)/library: $(O)/libvyoma.a

$(BENCH)/bus: $(BENCH)/bus.o
	$(LINK) $(call libs,libsystemd)

$(BENCH)/plug $(BENCH)/callers: $(O)/libvyoma.a
build/tools/testing/bench/talker.wasm: tools/testing/bench/lines.h

$(BENCH)/stock: $(addprefix userspace/run/wasmtime/,Cargo.lock examples/stock.rs)
	@mkdir -p $(@D)
	$(CARGO) stock $@

$(BENCH)/%.cwasm: $(BENCH)/%.wasm $(BENCH)/stock
	$(BENCH)/stock --compile $< $@

# Installed, it would become the host's system bus.
$(BENCH)/dbus-broker:
	mkdir -p $@.new
	cd $@.new && apt-get -qq -o APT::Sandbox::User=$$(id -un) download dbus-broker && dpkg-deb -x ./*.deb .
	mv $@.new $@
