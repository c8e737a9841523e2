# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# Building and precompiling for another machine. tools/testing/deb/arm64 runs the results.

# precompile FOLDER [OPTION...]: prints the name of the entry.
precompile() {
	VYOMA_CACHE=$PWD/$1 vyoma-run --precompile "${@:2}" "$examples/pong.wasm"
	ls "$1"
}

# plan ARG...: what make would run to build vyomad and the runner's binding from nothing.
plan() {
	MAKEFLAGS='' make -n -C "$top" O="$PWD/out" "$@" "$PWD"/out/{bin/vyomad,libvyoma_wasmtime.a}
}

# fake_gcc PATH MACHINE: "make -n" asks a compiler only for its target.
fake_gcc() {
	printf '#!/bin/sh\necho %s\n' "$2" >"$1"
	chmod +x "$1"
}

test_an_image_builder_may_choose_the_level_of_fortification() {
	MAKEFLAGS='' make -s -C "$top" O="$PWD/out" CFLAGS='-O2 -D_FORTIFY_SOURCE=1' "$PWD/out/userspace/lib/base/util.o"
	has -D_FORTIFY_SOURCE=2 "$(plan CFLAGS=-O2)"
}

test_code_for_arm64_fits_pages_of_64_kib() {
	local entry offset

	entry=arm/$(precompile arm --target arm64)
	has AArch64 "$(readelf -h "$entry")"
	offset=$(readelf -SW "$entry" | sed -En 's/.* \.text +PROGBITS +[0-9a-f]+ ([0-9a-f]+) .*/\1/p')
	((0x$offset > 0 && 0x$offset % 65536 == 0))
}

test_each_name_of_a_target_gives_the_same_entry() {
	local arm own name

	arm=$(precompile arm --target arm64)
	for name in ARM64 aarch64 aarch64-linux-gnu aarch64-poky-linux aarch64-unknown-linux-musl; do
		is "$arm" "$(precompile arm --target $name)"
	done
	own=$(precompile own)
	is "$own" "$(precompile own --target amd64)"
	[ "$own" != "$arm" ]
}

test_other_targets_are_refused() {
	local name

	for name in '' arm armv7-linux-gnueabihf aarch64_be-linux-gnu aarch64-apple-darwin riscv64; do
		refuses 125 "cannot compile for '$name' here: give arm64 or" \
			vyoma-run --precompile --target "$name" "$examples/pong.wasm"
	done
	refuses 125 'add --precompile' vyoma-run --standalone --target arm64 "$examples/pong.wasm"
}

test_code_for_another_target_is_never_run() {
	local arm own

	arm=$(precompile arm --target arm64)
	own=$(precompile own)
	cp "arm/$arm" "arm/$own"
	prints '@reply: pong to a' env VYOMA_CACHE="$PWD/arm" vyoma-run --standalone "$examples/pong.wasm" <<<a
	cmp {arm,own}/"$own"
}

test_make_uses_the_prefix_and_the_sysroot() {
	local name

	fake_gcc box-gcc aarch64-buildroot-linux-gnu
	mkdir -p root/usr/lib/pkgconfig
	for name in jansson libnl-genl-3.0 libsodium libseccomp libarchive zlib; do
		printf '%s\n' "Name: $name" 'Description: -' 'Version: 1' "Cflags: -I/opt/$name" \
			"Libs: -lbox-$name" >root/usr/lib/pkgconfig/$name.pc
	done
	exits 2 plan CROSS_COMPILE="$PWD/box-" SYSROOT="$PWD/root"
	has 'cannot find all of' "$err"
	has libevdev "$err"

	exits 0 plan CROSS_COMPILE="$PWD/box-" SYSROOT="$PWD/root" WITHOUT=keyboard,terminal,link
	has "$PWD/box-gcc --sysroot=$PWD/root " "$out"
	has "$PWD/box-g++ --sysroot=$PWD/root " "$out"
	has "$PWD/box-ar rcs" "$out"
	has "-isystem $PWD/root/opt/jansson" "$out"
	has -lbox-libsodium "$out"
	has "RUST_TARGET='aarch64-unknown-linux-gnu'" "$out"
	lacks /usr/include "$out"
}

test_make_takes_the_target_from_a_compiler_with_flags() {
	fake_gcc poky-gcc aarch64-poky-linux
	CC="$PWD/poky-gcc --sysroot=/sdk" CFLAGS=-Os exits 0 plan
	has "CC='$PWD/poky-gcc --sysroot=/sdk' " "$out"
	has "RUST_TARGET='aarch64-unknown-linux-gnu'" "$out"
	has ' -Os ' "$out"
}

test_make_does_not_mix_two_targets_in_a_folder() {
	fake_gcc box-gcc aarch64-linux-gnu
	MAKEFLAGS='' make -s -C "$top" O="$PWD/out" CC="$PWD/box-gcc" "$PWD/out/built-for"
	exits 2 plan
	has 'is built for aarch64-unknown-linux-gnu, not' "$err"
}
