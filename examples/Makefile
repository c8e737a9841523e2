# SPDX-License-Identifier: MIT
# Included by the Makefile at the top. A folder is built into one that runs as it is.

.PHONY: examples-all

BOXES := examples/cold-room examples/gateway
QUICK := examples/words/c examples/words/rust \
	$(patsubst %/vyoma.toml,%,$(wildcard $(BOXES:%=%/*/vyoma.toml)))
SLOW := examples/words/go examples/words/python

examples: $(foreach dir,$(QUICK),$(call wasm,$(dir))) $(QUICK:%=$(O)/%/vyoma.toml) \
	$(BOXES:%=$(O)/%/boot.toml) $(O)/examples/gateway/simulator

examples-all: $(SLOW:%=$(O)/%/words.wasm) $(SLOW:%=$(O)/%/vyoma.toml)

$(O)/%/boot.toml: %/boot.toml
	@mkdir -p $(@D)
	cp $< $@

$(O)/examples/gateway/simulator: $(O)/examples/gateway/simulator.o
	$(CC) $(SYSROOT_FLAG) $(CFLAGS) $(LDFLAGS) -o $@ $< $(call libs,libmodbus)

build/%.wasm: %.go
	@mkdir -p $(@D)
	root=$$(scripts/fetch-go) && GOROOT=$$root GOOS=wasip1 GOARCH=wasm $$root/bin/go build -o $@ $<

# From copies, since Python leaves its bytecode beside the source.
build/examples/words/python/words.wasm: $(addprefix examples/words/python/,words.py component.py command.wit)
	@mkdir -p $(@D)
	cp $^ $(@D)
	scripts/componentize-py --quiet -d $(@D)/command.wit componentize -p $(@D) component -o $@
