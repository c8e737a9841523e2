# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154 # the caller sets $top, and uses $every_part
# The smallest build, for its test and its benchmark.

every_part=keyboard,terminal,link,compiler

# start_build FOLDER: with what build/ has compiled, so that make does only what the options change.
start_build() {
	mkdir -p "$1"
	cp -a "$top"/build/{built-for,bin,userspace,libvyoma*.a} "$1/"
}

# make_in FOLDER ARG...
make_in() {
	MAKEFLAGS='' make -s -C "$top" -j"$(nproc)" O="$1" "${@:2}" >&2
}
