# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# Linux programs in vyoma-run --native.

test_printf_with_no_flush_is_delivered() {
	start server --native "$apps/probe1" prefix '@reply: '
	exits 0 vyoma-run --native "$apps/probe1" client me 10
	exits 0 vyoma-run --name wasi "$apps/probe1.wasm" client me 10
}

test_python_and_shell_need_no_flush_either() {
	start server --native sh -c 'while read -r line; do echo "@reply: sh $line"; done'
	prints 'sh hi' vyoma-run --native /usr/bin/python3 -S -c \
		'import sys; print("@server: hi"); print(sys.stdin.readline())'
}

test_plain_output_is_whole_and_in_order() {
	is "$(seq 100000 | md5sum)" "$(vyoma-run --native seq 100000 | (sleep 1 && md5sum))"
	prints $'a\n@b' vyoma-run --native printf 'a\n@nobody: x\n@b'
	vyoma-run --native printf '@nobody: x'
	event 'drop printf to=nobody reason=unterminated count=1'
}

test_stdin_and_the_environment() {
	prints $'one\ntwo' vyoma-run --native cat <<<$'one\ntwo'
	prints 'dumb 1 2' env B=2 vyoma-run --env A=1 --native sh -c 'echo $TERM $A $B'
	exits 1 vyoma-run --native --memory 16M "$apps/probe1" allocate 20
}

test_the_apps_end_is_the_runners() {
	exits 7 vyoma-run --native sh -c 'exit 7'
	exits 139 vyoma-run --native "$apps/probe1" wild 1230
	event 'death probe1 how=fault kind=memory addr=0x1230'
	exits 0 vyoma-run --native sh -c 'echo $$; sleep 100 &'
	event "spawn sh pid=$out"
}

test_signals_to_the_runner_reach_the_app() {
	start polite --native sh -c 'trap "echo bye; exit 4" TERM; read -r line'
	kill $!
	exits 4 wait $!
	is bye "$(<polite.out)"

	start orphan --native cat
	kill -KILL $!
	event 'death orphan how=killed signal=9 by=vyoma-run'
}

test_a_closed_stdout_ends_the_app() {
	is y "$(vyoma-run --native yes | head -n 1)"
	event 'death yes how=killed signal=13 .*'
}
