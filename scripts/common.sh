# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What every script needs: where things are, and how to speak.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${VYOMA_BUILD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vyoma}
PATH=$PATH:/usr/sbin:/sbin:${CARGO_HOME:-$HOME/.cargo}/bin
export top cache

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$*"
	exit 125
}

# Holds the named lock in the cache until this shell ends.
lock() {
	local fd

	mkdir -p "$cache"
	exec {fd}>"$cache/$1.lock"
	flock "$fd"
}

# Keeps two builds out of one checkout, and lets those of other checkouts run.
lock_checkout() {
	local fd

	exec {fd}<"$top"
	flock "$fd"
}

# The folder of the checkout that holds the programs for a kernel of scripts/vm, or for "host".
build_of() {
	if [[ $1 == arm64* ]]; then echo build/arm64; else echo build; fi
}

# make_for KERNEL TARGET...
make_for() {
	local cross=() root

	if [[ $1 == arm64* ]]; then
		root=$("$top/scripts/fetch-root" arm64) || return
		cross=("O=$(build_of "$1")" CROSS_COMPILE=aarch64-linux-gnu- "SYSROOT=$root"
			"WITHOUT=${VYOMA_ARM64_WITHOUT:-}")
	fi
	MAKEFLAGS='' make -s -C "$top" -j"$(nproc)" "${cross[@]}" "${@:2}" >&2
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		sudo "$@"
	fi
}

debian_mirror() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p | grep . ||
		die "apt knows no mirror of Debian: run 'apt-get update'"
}
