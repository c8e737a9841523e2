# SPDX-License-Identifier: MIT
# Included by the Makefile above.

BENCH := $(TESTING)/bench

.PHONY: bench-programs
bench-programs: $(addprefix $(BENCH)/,bench bus forks plug callers talker riser large.wasm dbus-broker \
	$(foreach app,talker talker2 riser,$(app).wasm $(app).cwasm)) $(TESTING)/apps/versions.wasm

$(BENCH)/bench: $(patsubst %,$(BENCH)/%.o,bench broker contention cpus crowd daemon pair process \
		pubsub_vyoma relay tally threads topics) build/libvyoma.a
	$(LINK)

$(BENCH)/bus: $(BENCH)/bus.o
	$(LINK) -lsystemd

$(BENCH)/plug $(BENCH)/callers: build/libvyoma.a
$(BENCH)/talker.wasm: tools/testing/bench/lines.h

$(BENCH)/stock: $(addprefix userspace/run/wasmtime/,Cargo.lock examples/stock.rs)
	@mkdir -p $(@D)
	scripts/cargo stock $@

$(BENCH)/%.cwasm: $(BENCH)/%.wasm $(BENCH)/stock
	$(BENCH)/stock --compile $< $@

# Installed, it would become the host's system bus.
$(BENCH)/dbus-broker:
	mkdir -p $@.new
	cd $@.new && apt-get -qq -o APT::Sandbox::User=$$(id -un) download dbus-broker && dpkg-deb -x ./*.deb .
	mv $@.new $@
