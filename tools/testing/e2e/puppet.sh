# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2034 # harness.sh sets variables, and the tests use ours
# Apps that print what a test tells them to, and log what they read.

# shellcheck source=tools/testing/e2e/counter.sh
. "$top/tools/testing/e2e/counter.sh"

log=acme+counter

# Each of these prints the lines that it reads: so a message can be a line for it to send.
kinds=(native preview1 preview2)

# echo_manifest NAME KIND [LINE...]
echo_manifest() {
	if [ "$2" = native ]; then
		manifest "$1" /bin/cat '' "${@:3}"
	else
		manifest "$1" "$apps/probe${2#preview}.wasm" '"prefix", ""' "${@:3}"
	fi
}

# puppet VERSION ARGS [LINE...]: makes VERSION.vpk of puppet.c. ARGS is the inside of a TOML list.
# The lines follow "stdio = true".
puppet() {
	mkdir -p "v$1"
	cp "$apps/puppet.wasm" "v$1/"
	printf '%s\n' '[app]' "name = \"$app\"" "version = \"$1\"" 'wasm = "puppet.wasm"' \
		"args = [\"v$1\", $2]" 'show_sender = true' '[capabilities]' 'stdio = true' "${@:3}" \
		>"v$1/vyoma.toml"
	vyomactl pack "v$1" --key acme.key --out "$1.vpk" >/dev/null
}

# heard NAME LINE...: waits for the last line. The app's whole output must then be these lines.
heard() {
	eventually grep -F -- " ${*: -1}" "logs/${1/\//+}.log"
	is "$(printf '%s\n' "${@:2}")" "$(output "$1")"
}
