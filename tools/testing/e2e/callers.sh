# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; inner shells expand their own
# A row's callers: users who may send to its app and call it without root.

# shellcheck source=tools/testing/e2e/counter.sh
. "$top/tools/testing/e2e/counter.sh"

# Debian gives these groups the same ids everywhere: dialout is 20, and plugdev is 46.
member=(setpriv --reuid 1000 --regid 1000 --groups '7,20')
primary=(setpriv --reuid 1001 --regid 20 --clear-groups)
plugger=(setpriv --reuid 1002 --regid 1002 --groups 46)
dialout='callers = ["dialout"]'

# Other users may have no way into the checkout.
boot_for_callers() {
	cp "$build/bin/vyomactl" "$top/build/tools/testing/e2e/caller" .
	boot
}

# recorder NAME [ROW-LINE...]: an app that logs each line with its sender, and never answers.
recorder() {
	shell_app "$1" 'while read -r line; do echo "got $line"; done'
	sed -i '1a show_sender = true' "etc/$1/vyoma.toml"
	row "$@"
}

pong() {
	manifest pong "$examples/pong.wasm" ''
	row pong "$@"
}

relays() {
	pgrep -x -r R,S,D,T vyoma-relay || true
}

lines_in() {
	field "$1" .lines_in
}

test_a_member_reaches_the_app_and_nothing_else() {
	local word socket

	pong "$dialout"
	recorder log 'callers = ["plugdev", "dialout"]'
	recorder other
	mkdir -m 700 /run/vyoma
	boot_for_callers
	is 2 "$(relays | wc -l)"
	prints 'pong to a' "${member[@]}" ./vyomactl call PONG a
	prints 'pong to b' "${primary[@]}" ./vyomactl call pong b
	"${member[@]}" ./caller library pong
	"${plugger[@]}" ./vyomactl send log '@pong: hello'
	logged log 'got @vyomactl/[0-9]+: @pong: hello$'
	refuses 1 'log has not answered' "${member[@]}" ./vyomactl call log x --timeout 0.1

	refuses 1 'callers of pong: join the group dialout and' "${plugger[@]}" ./vyomactl call pong x
	refuses 1 'join the group dialout or plugdev and' \
		setpriv --reuid 20 --regid 1000 --clear-groups ./vyomactl send log x
	refuses 1 'add callers = ["GROUP"] to its row' "${member[@]}" ./vyomactl send other x
	for word in 'send broadcast x' 'call supervisor list' 'status pong' 'kill pong' 'logs pong'; do
		# shellcheck disable=SC2086 # it is several words
		exits 1 "${member[@]}" ./vyomactl $word
		is '' "$out"
	done
	socket=$(echo /run/vyoma/callers/log/20.*)
	is "$socket"$'\n'"$(echo /run/vyoma/callers/pong/20.*)" "$("${member[@]}" find /run/vyoma \
		! -type l \( -writable -o -type f -readable \) 2>/dev/null | sort)"

	exits 0 "${member[@]}" ./caller noise "$socket" 200
	((out > 20)) || fail "only $out requests were sound"
	is $((out + 2)) "$(lines_in log)"
	is 0 "$(lines_in other)"

	vyomactl stop pong
	refuses 1 'pong is not running' "${member[@]}" ./vyomactl call pong x
	vyomactl shutdown
	eventually says '' relays
}

test_callers_outlast_the_daemon_and_restarts() {
	local relay

	mkdir bin
	cp "$(command -v vyomad)" "$(command -v vyoma-run)" bin/
	PATH=$PWD/bin:$PATH
	pong "$dialout" 'limits = { cpu = "50%" }'
	recorder log "$dialout" 'hold = true'
	boot_for_callers

	"${member[@]}" ./caller send log >sent &
	logged log ': 1$'
	vyomactl restart log
	cp bin/vyoma-run new && mv new bin/vyoma-run
	vyomactl restart log
	touch stop
	wait $!
	logged log ": $(<sent)\$"
	is "$(seq "$(<sent)")" "$(output log | cut -d ' ' -f 3)"

	bounce pong
	prints 'pong to a' "${member[@]}" ./vyomactl call pong a
	kill_daemon
	prints 'pong to b' "${member[@]}" ./vyomactl call pong b
	for relay in $(relays); do
		kill -KILL "$relay"
		eventually eval "[[ \$(relays) != *$relay* ]]"
	done
	prints 'pong to c' "${member[@]}" ./vyomactl call pong c

	boot
	relay=$(pid_of pong)
	kill -KILL "$(runner_of pong)"
	replaced pong "$relay"
	prints 'pong to d' "${member[@]}" ./vyomactl call pong d
	is 1 "$(find /run/vyoma/callers/pong -type s | wc -l)"
}

sockets() {
	find /run/vyoma/callers -type s "$@"
}

test_callers_lose_no_call_in_an_upgrade() {
	local old new pid upgrade caller

	publisher "$dialout"
	package 1 && package 2 hang-at-start && package 3
	boot_for_callers
	vyomactl install 1.vpk >/dev/null
	old=$(sockets) pid=$(pid_of $app)

	# A call goes through the new version's relay, and is answered after that runner has left.
	vyomactl upgrade 2.vpk 2>/dev/null &
	upgrade=$!
	logged acme+counter '2 starts'
	new=$(sockets ! -path "$old")
	chmod g= "$old"
	kill -STOP "$pid"
	"${member[@]}" ./vyomactl call $app state --timeout "$patience" >reply &
	caller=$!
	eventually says 1 lines_in $app
	kill "${new##*.}"
	exits 1 wait $upgrade
	eventually says "$old" sockets
	chmod g=rw "$old"
	kill -CONT "$pid"
	wait $caller
	is '1 0' "$(<reply)"

	"${member[@]}" ./caller count $app >calls &
	caller=$!
	prints 'handed over' vyomactl upgrade 3.vpk
	touch stop
	wait $caller
	prints "3 $(<calls)" "${member[@]}" ./vyomactl call $app state --timeout "$patience"
	eventually eval '[ "$(relays | wc -l)" = 1 ]'
	is 1 "$(sockets | wc -l)"
}

connections_wait() {
	[ "$(grep -c "^.* 0005 02 .* /proc/self/fd/[0-9]*/\.$1\$" /proc/net/unix)" = "$2" ]
}

test_a_reload_ends_a_groups_access() {
	local relay runner removed kept

	recorder log 'callers = ["plugdev", "dialout"]'
	boot_for_callers
	relay=$(relays) runner=$(runner_of log)
	kill -STOP "$relay"
	refuses 1 'relay of log has not answered' "${plugger[@]}" ./vyomactl send log late --timeout 0
	kill -CONT "$relay"
	eventually connections_wait "$runner" 0

	kill -STOP "$relay"
	"${member[@]}" ./vyomactl send log removed --timeout "$patience" 2>refusal &
	removed=$!
	"${plugger[@]}" ./vyomactl send log kept --timeout "$patience" &
	kept=$!
	eventually connections_wait "$runner" 2
	sed -i 's/, "dialout"//' etc/boot.toml
	vyomactl reload
	refuses 1 'join the group plugdev and' "${member[@]}" ./vyomactl send log removed
	kill -CONT "$relay"
	wait $kept
	exits 1 wait $removed
	has 'join the group plugdev and' "$(<refusal)"
	logged log kept
	is 1 "$(lines_in log)"

	sed -i /callers/d etc/boot.toml
	vyomactl reload
	refuses 1 'add callers' "${plugger[@]}" ./vyomactl send log x
	eventually says '' relays
}

test_callers_that_hang_are_bounded() {
	local first idle

	recorder log 'callers = ["plugdev", "dialout"]'
	pong "$dialout"
	boot_for_callers
	"${member[@]}" ./caller idle /run/vyoma/callers/pong/20.* &
	idle=$!
	"${member[@]}" ./caller hold log 64 &
	first=$!
	eventually says 64 lines_in log
	refuses 1 'you have 64 requests to log under way' "${member[@]}" ./vyomactl send log x
	prints 'pong to a' "${member[@]}" ./vyomactl call pong a
	"${primary[@]}" ./caller hold log 64 2>told &
	eventually says 128 lines_in log
	refuses 1 'log has 128 requests of callers' "${plugger[@]}" ./vyomactl send log x
	kill $first
	eventually "${member[@]}" ./vyomactl send log x
	vyomactl kill log
	exits 1 wait $!
	has 'log died before it answered' "$(<told)"
	wait $idle

	# This stands for the other relays of a busy box: it takes all of their slots but one.
	python3 -c 'import fcntl, os, signal
fcntl.lockf(os.open("/run/vyoma/locks/callers", os.O_RDWR), fcntl.LOCK_EX, 4095)
os.mkdir("locked")
signal.pause()' &
	eventually test -d locked
	prints 'pong to b' "${member[@]}" ./vyomactl call pong b
	"${member[@]}" ./caller hold log 1 &
	eventually says 130 lines_in log
	refuses 1 'this box has 4096 requests' "${member[@]}" ./vyomactl call pong c
}
