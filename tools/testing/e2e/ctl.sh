# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# vyomactl, with no daemon.

test_list_and_status() {
	start zebra "$examples/pong.wasm"
	start ant --native cat
	vyoma-run --name gone "$apps/probe1.wasm" print $'@nobody: x\n'
	exits 0 vyomactl list
	is $'NAME\nant\nzebra' "$(cut -d ' ' -f 1 <<<"$out")"
	is 'ant zebra' "$(vyomactl list --json | jq -r 'map(.name) | join(" ")')"

	exits 0 vyomactl status ZEBRA
	has 'zebra: running' "$out"
	exits 3 vyomactl status gone
	has 'not-running=1' "$out"
	has 'how=exited status=0' "$out"
	is 1 "$(field gone '.dropped_out["not-running"]')"
	refuses 4 'no app is called nobody' vyomactl status nobody
	has 'not-running=1' "$(vyomactl status)"
}

test_call_prints_the_one_reply() {
	start pong "$examples/pong.wasm"
	prints 'pong to hello -5 --x' vyomactl call pong hello -5 -- --x
	prints pong vyomactl call supervisor list
	prints '' vyomactl call supervisor ready
	is $'pong to \e"' "$(vyomactl call --json pong $'\e"' | jq -r .reply)"
	is 'pong to \xff' "$(vyomactl call --json pong $'\xff' | jq -r .reply)"
	has 'pong to \x1b[2J' "$(script -qec $'vyomactl call pong "\e[2J"' /dev/null </dev/null)"
	vyomactl send pong unheard
	is 1 "$(events | wc -l)"
}

test_an_app_that_shows_senders_answers_by_name() {
	start later --show-sender --native sh -c 'read -r from text; echo "$from got $text"'
	prints 'got it' vyomactl call later it
}

test_send_and_call_fail_unless_it_happened() {
	refuses 1 'nobody is not running' vyomactl send nobody x
	refuses 1 'nobody is not running' vyomactl call nobody x
	refuses 1 'unknown command dance' vyomactl call supervisor dance
	start deaf --native sh -c 'echo "@supervisor: ready"; exec sleep 1000'
	refuses 1 'has not answered' vyomactl call deaf x --timeout 0.3
	refuses 1 'one line' vyomactl send deaf $'x\n@other: y'
	refuses 1 'only Vyoma' vyomactl send deaf VYOMA_INPUT:key:a
	for _ in 1 2 3; do
		vyomactl send deaf "$(printf '%065536d' 0)"
	done
	refuses 1 'inbox of deaf is full' vyomactl send deaf "$(printf '%065536d' 0)" --timeout 0.3
	start fragile --native sh -c 'read -r line; exit 9'
	refuses 1 'died before it answered: how=exited status=9' vyomactl call fragile x --timeout 600
}

test_wait_and_kill() {
	refuses 1 'not running yet' vyomactl wait slow --timeout 0.2
	vyoma-run --name slow "$apps/probe1.wasm" sleep 1000000 &
	vyomactl wait slow --timeout 60
	refuses 1 'not ready yet' vyomactl wait slow --ready --timeout 0.2
	refuses 1 'not gone yet' vyomactl wait slow --gone --timeout 0.2
	vyomactl kill slow
	has 'death slow how=killed signal=9 by=vyomactl' "$(events)"
	vyomactl wait slow --gone --timeout 0
	refuses 1 'slow is not running' vyomactl kill slow
}

test_usage() {
	refuses 2 "unknown command 'lsit'" vyomactl lsit
	refuses 2 'send takes NAME TEXT' vyomactl send pong
	refuses 2 'does not take --ready' vyomactl list --ready
	refuses 2 'is not a time' vyomactl wait pong --timeout soon
	exits 0 vyomactl wait --help
	has 'Example: vyomactl wait' "$out"
}
