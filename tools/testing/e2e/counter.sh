# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# The package that tests and benchmarks upgrade: acme/counter, made of versions.c.

app=acme/counter

# publisher [LINE...]: trusts a new key, and gives the package a row with a short trial.
publisher() {
	mkdir -p etc/keys
	vyomactl keygen acme --no-password >/dev/null
	cp acme.pub etc/keys/
	printf '%s\n' '[[apps]]' "package = \"$app\"" "$@" >etc/boot.toml
	grep -q handover_secs etc/boot.toml || echo "handover_secs = $patience" >>etc/boot.toml
	grep -q trial_secs etc/boot.toml || echo 'trial_secs = 0' >>etc/boot.toml
}

# package VERSION [FAULT [LINE...]]: makes VERSION.vpk. The lines replace "handover = true".
package() {
	local lines=("${@:3}")

	mkdir -p "v$1"
	cp "$apps/versions.wasm" "v$1/"
	printf '%s\n' '[app]' "name = \"$app\"" "version = \"$1\"" 'wasm = "versions.wasm"' \
		"args = [\"$1\", \"${2:-}\"]" '[capabilities]' 'stdio = true' \
		"${lines[@]:-handover = true}" >"v$1/vyoma.toml"
	vyomactl pack "v$1" --key acme.key --out "$1.vpk" >/dev/null
}

# Its version and count.
state() {
	vyomactl call $app state --timeout "$patience"
}

# The versions in the store.
stored() {
	find state/packages/acme+counter -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | sort | xargs
}
