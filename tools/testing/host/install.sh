# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# "make install", and the completion. tools/testing/deb/ has what needs a Debian of its own.

# offers EXPECTED WORD...: the last word is the one being completed.
offers() {
	local COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)) function

	read -r function < <(complete -p "$2" | sed 's/.*-F //; s/ .*//')
	"$function" "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	is "$1" "${COMPREPLY[*]}"
}

test_make_install_honours_prefix_and_destdir() {
	local make=(env MAKEFLAGS= make -s -C "$top" -o man PREFIX=/opt/v "DESTDIR=$PWD/a stage")
	local prefix="$PWD/a stage/opt/v"

	"${make[@]}" install
	is 'a stage/opt/v' "$(echo */*/*)"
	has 'ExecStart=/opt/v/bin/vyomad ' "$(<"$prefix/lib/systemd/system/vyomad.service")"
	[ -s "$prefix/share/man/man8/vyomad.8" ]
	[ -s "$prefix/share/man/man8/vyoma-link.8" ]
	[ -s "$prefix/share/vyoma/mosquitto.acl" ]
	has 'fleet COMMAND' "$(PATH=/nowhere "$prefix/bin/vyomactl" fleet --help)"

	# This one runs the vyoma-pack beside it.
	PATH=/nowhere "$prefix/bin/vyomactl" keygen acme --no-password
	[ -s acme.pub ]

	ln -s "a stage/opt/v" v
	# shellcheck disable=SC2046 # a word for each flag
	cc -o client "$top/tools/testing/deb/client.c" \
		$(PKG_CONFIG_PATH=v/lib/pkgconfig pkg-config --cflags --libs vyoma | sed 's|/opt/||g')

	"${make[@]}" uninstall
	is '' "$(find 'a stage' -type f)"
}

test_completion_follows_the_help() {
	# shellcheck source=packaging/completion.bash
	. "$top/packaging/completion.bash"
	offers 'status start stop' vyomactl st
	offers '--gone --help --ready --timeout' vyomactl wait --
	offers 'status logs upgrade' vyomactl fleet ''
	offers debug vyomactl loglevel pong d
	offers '' vyomactl loglevel pong debug d
	offers '' vyomactl wait --timeout ''
	offers 'status logs upgrade' vyomactl fleet ''
	offers '--config --help --json --timeout' vyomactl fleet status --
	offers '--name --native --net' vyoma-run --n
	offers '--cgroup --config' vyomad --c
}
