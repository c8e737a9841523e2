# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# Bad input gets one sentence from vyoma-run, and status 125.

test_no_module() {
	rmmod vyoma
	refuses 125 "load the module with 'insmod vyoma.ko'" vyoma-run "$examples/pong.wasm"
	has "use 'vyoma-run --standalone'" "$err"
	refuses 1 "load the module with 'insmod vyoma.ko'" vyomactl list
}

test_no_permission() {
	cp "$build/bin/vyoma-run" "$examples/pong.wasm" .
	refuses 125 'run as root' setpriv --reuid 1000 ./vyoma-run pong.wasm
	refuses 125 'run as root' setpriv --bounding-set -sys_admin ./vyoma-run pong.wasm
}

test_names() {
	cp "$examples/pong.wasm" My_App.WASM
	vyoma-run My_App.WASM &
	vyomactl wait my-app --timeout 60
	refuses 125 'my-app is in use' vyoma-run My_App.WASM
	refuses 125 'my-app is in use' vyoma-run --name MY-APP --native true
	refuses 125 'reserved' vyoma-run --name Supervisor My_App.WASM
	refuses 125 "'a\\x1bb' is not a name" vyoma-run --name $'a\eb' My_App.WASM
	refuses 125 'too long' vyoma-run --name "$(printf '%0129d' 0)" My_App.WASM
	cp My_App.WASM reply.wasm
	refuses 125 'reserved' vyoma-run reply.wasm
	cp My_App.WASM 'v1.2 (copy).wasm'
	refuses 125 'with --name' vyoma-run 'v1.2 (copy).wasm'
	is 1 "$(events | wc -l)"
}

test_files_that_are_no_app() {
	refuses 125 'No such file' vyoma-run missing.wasm
	refuses 125 'No such file' vyoma-run --native ./missing
	echo text >text.wasm
	refuses 125 'is not WebAssembly' vyoma-run text.wasm
	refuses 125 'with --native' vyoma-run /bin/true
	mkfifo fifo.wasm
	refuses 125 'is not a file' vyoma-run fifo.wasm
	: >cut.wasm
	refuses 125 'is empty' vyoma-run cut.wasm
	for app in "${previews[@]}"; do
		for size in 5 300; do
			head -c $size "$app" >cut.wasm
			refuses 125 'is truncated' vyoma-run cut.wasm
		done
	done
	printf '\0asm\1\0\0\0\x7f\0' >damaged.wasm
	refuses 125 'not WebAssembly that we can run' vyoma-run damaged.wasm
}

test_modules_that_do_not_fit() {
	wat2wasm -o needy.wasm - <<<'(module (import "env" "blink" (func)) (func (export "_start")))'
	refuses 125 'env::blink' vyoma-run needy.wasm
	wat2wasm -o library.wasm - <<<'(module (func (export "add")))'
	refuses 125 '_start' vyoma-run library.wasm
}

test_options() {
	pong=$examples/pong.wasm
	refuses 125 'no app given' vyoma-run
	refuses 125 'unknown option --nmae' vyoma-run --nmae x "$pong"
	refuses 125 '--name needs a value' vyoma-run --name
	refuses 125 'is not a size' vyoma-run --memory lots "$pong"
	refuses 125 'KEY=VALUE' vyoma-run --env KEY "$pong"
	refuses 125 'is not a folder' vyoma-run --dir missing "$pong"
	refuses 125 'CPU 99 is not available' vyoma-run --core 99 "$pong"
	refuses 125 'not UTF-8' vyoma-run "$pong" $'\xff'
	exits 0 vyoma-run --help
	has --show-sender "$out"
}
