# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# WASI apps in vyoma-run, under both previews.

test_the_three_commands() {
	vyoma-run "$examples/pong.wasm" &
	prints "$(printf 'ping got: pong to ping %s\n' 1 2 3)" vyoma-run "$examples/ping.wasm"
	has "spawn pong pid=$!" "$(events)"
	has 'death ping how=exited status=0' "$(events)"
}

test_arguments_and_only_the_given_variables() {
	for app in "${previews[@]}"; do
		prints $'[a b]\n[]\n[--name]\n[é]' vyoma-run "$app" args 'a b' '' --name é
		prints '' vyoma-run "$app" env
		prints $'[A=x=y]\n[B=]' vyoma-run --env A=1 --env B= --env A=x=y "$app" env
	done
}

test_only_the_given_folders() {
	mkdir data
	echo kept >data/in
	echo secret >outside
	for app in "${previews[@]}"; do
		exits 0 vyoma-run --dir data::/data "$app" copy /data/in /data/out
		is kept "$(<data/out)"
		exits 0 vyoma-run --dir "$PWD/data" "$app" copy "$PWD/data/in" "$PWD/data/out"
		rm data/out
		exits 1 vyoma-run "$app" copy "$PWD/data/in" "$PWD/data/out"
		exits 1 vyoma-run --dir data::/data "$app" copy /data/../outside /data/out
	done
}

# lands_in FOLDER: what both apps do in their /card happens there.
lands_in() {
	local name

	for name in probe1 probe2; do
		prints ok vyomactl call $name go --timeout "$patience"
		rm "$1/kept"
	done
}

# cannot_use_card PART: both apps get that error.
cannot_use_card() {
	has "$1" "$(vyomactl call probe1 go --timeout "$patience")"
	has "$1" "$(vyomactl call probe2 go --timeout "$patience")"
}

# The apps have been granted media/card.
follows_the_host() {
	trap 'umount -lq media/card media || true' EXIT
	lands_in media/card
	mount -t tmpfs card media/card
	lands_in media/card
	umount media/card

	mount -t tmpfs -o mode=700 disk media
	cannot_use_card 'No such file'
	mkdir -m 777 media/card
	lands_in media/card
	umount media

	mv media/card media/old
	mkdir -m 777 media/card
	lands_in media/card
	rmdir media/card
	ln -s old media/card
	lands_in media/old

	# Any user who can write to media could have made this one.
	chown -h 1000 media/card
	cannot_use_card 'ymbolic link'
}

test_a_folder_follows_the_host() {
	mkdir -p media/card
	start probe1 --dir media/card::/card "$apps/probe1.wasm" card
	start probe2 --dir media/card::/card "$apps/probe2.wasm" card
	follows_the_host
}

test_a_folder_follows_the_host_where_the_apps_user_cannot() {
	mkdir -m 700 media
	mkdir -m 777 media/card
	for name in probe1 probe2; do
		manifest $name "$apps/$name.wasm" '"card"'
		row $name "dirs = [\"$PWD/media/card::/card\"]"
	done
	boot
	ready probe1 probe2
	follows_the_host
}

test_a_link_in_one_granted_folder_does_not_move_another() {
	mkdir -p all/card secret
	for name in probe1 probe2; do
		start $name --dir all::/all --dir all/card::/card "$apps/$name.wasm" card
	done
	rmdir all/card
	ln -s ../secret all/card
	cannot_use_card 'ymbolic link'
	is '' "$(ls secret)"
}

test_stdout_that_the_app_redirects_goes_to_the_file() {
	prints '' vyoma-run --dir .::/ "$apps/probe1.wasm" redirect /log
	is '@nobody: to the file' "$(<log)"
}

test_clocks() {
	for app in "${previews[@]}"; do
		before=$EPOCHSECONDS
		now=$(vyoma-run "$app" time)
		((before <= now && now <= EPOCHSECONDS + 1)) || fail "$now is not the time"
		vyoma-run "$app" sleep 2000
		((EPOCHSECONDS - now >= 2)) || fail "it did not sleep"
	done
}

test_poll_times_out_or_sees_a_line() {
	for app in "${previews[@]}"; do
		prints timeout vyoma-run "$app" poll 300
		start poller "$app" poll 60000
		vyomactl send poller hello
		wait $!
		is 'got hello' "$(<poller.out)"
		prints 'got the end' vyoma-run "$app" poll 60000 < <(sleep 1)
	done
}

test_stdin_can_be_non_blocking_and_blocking_again() {
	start reader "$apps/probe1.wasm" nonblocking
	eventually says blocking cat reader.out
	vyomactl send reader hello
	eventually says $'blocking\nhello' cat reader.out
}

test_a_go_app_ticks_and_gives_each_caller_its_own_answer() {
	start server "$apps/ticker.wasm"
	eventually says $'tick\ntick\ntick' cat server.out
	kill -STOP $!
	clients=()
	for i in 1 2 3; do
		timeout "$patience" vyoma-run --name "c$i" "$apps/probe1.wasm" client "c$i" 20 &
		clients+=($!)
	done
	eventually says 3 field server .lines_in
	kill -CONT "$(pid_of server)"
	for pid in "${clients[@]}"; do
		wait "$pid"
	done
	exits 0 vyoma-run --name other "$apps/ticker.wasm" set-nonblock < <(true)
}

test_a_go_app_that_waits_for_signals_still_reads() {
	start server "$apps/signals.wasm"
	prints one vyomactl call server one --timeout "$patience"
	prints two vyomactl call server two --timeout "$patience"
}

test_exit_statuses() {
	for status in 0 3 200; do
		exits $status vyoma-run "$apps/probe1.wasm" exit $status
		event "death probe1 how=exited status=$status"
	done
	exits 1 vyoma-run "$apps/probe2.wasm" exit 1
	event 'death probe2 how=exited status=1'
}

test_a_trap_is_a_fault_with_a_backtrace() {
	for app in "${previews[@]}"; do
		exits 134 vyoma-run --name crasher "$app" wild 7ffffff0
		has 'out of bounds memory access' "$err"
		has main "$err"
		is 'death crasher how=fault kind=memory addr=0x7ffffff0' "$(events | tail -n 1)"
		exits 134 vyoma-run --name crasher "$app" unreachable
		is 'death crasher how=fault kind=illegal addr=0x0' "$(events | tail -n 1)"
	done
}

test_a_backtrace_cannot_drive_the_terminal() {
	# shellcheck disable=SC2016 # this is WebAssembly
	wat2wasm --debug-names -o evil.wasm - <<<'(module (func $XXXX (export "_start") unreachable))'
	sed -i 's/XXXX/\x1b[2J/' evil.wasm
	exits 134 vyoma-run evil.wasm
	has '\x1b[2J' "$err"
}

test_plain_output_and_stderr_pass_byte_for_byte() {
	for app in "${previews[@]}"; do
		vyoma-run "$app" print $'one\r\n@nobody: x\n\n@not a name: \e[m\n@last' $'@b: e\n' >out 2>err
		cmp out <(printf 'one\r\n\n@not a name: \e[m\n@last')
		cmp err <(echo '@b: e')
		is 1000003 "$(vyoma-run "$app" long '' 1000000 x | wc -c)"
	done
}

test_a_last_message_with_no_newline_is_dropped() {
	start sink "$apps/probe1.wasm" prefix ''
	for app in "${previews[@]}"; do
		vyoma-run --name sender "$app" print $'@sink: whole\n@sink: hal'
	done
	is 2 "$(events | grep -c 'drop sender to=sink reason=unterminated count=1')"
	eventually says $'whole\nwhole' cat sink.out
}

test_a_10_mb_line_is_dropped_and_the_next_arrives() {
	start sink "$apps/probe1.wasm" prefix ''
	for app in "${previews[@]}"; do
		vyoma-run --name sender "$app" long '@sink: ' 10000000 '@sink: next'
	done
	is 2 "$(events | grep -c 'drop sender to=sink reason=too-long count=1')"
	eventually says $'next\nnext' cat sink.out
}

test_50_clients_each_get_their_own_answers() {
	local before=0

	for server in "${previews[@]}"; do
		start server "$server" prefix '@reply: '
		kill -STOP $!
		clients=()
		for i in {1..50}; do
			vyoma-run --name "c$i" "${previews[i % 2]}" client "c$i" 100 &
			clients+=($!)
		done
		eventually says $((before + 50)) field server .lines_in
		kill -CONT "$(pid_of server)"
		for pid in "${clients[@]}"; do
			wait "$pid"
		done
		before=$((before + 5000))
		is $before "$(field server .lines_out)"
		vyomactl kill server
	done
	lacks drop "$(events)"
}

test_stdin_reaches_the_app_however_it_was_saved() {
	printf '\xef\xbb\xbfone\r\n\r\n@b: two' >saved
	for app in "${previews[@]}"; do
		prints $'>one\n>\n>@b: two' vyoma-run "$app" prefix '>' <saved
		is "$(seq 50000 | md5sum)" "$(seq 50000 | vyoma-run "$app" prefix '' | md5sum)"
	done
	exits 0 vyoma-run "$app" prefix '' <<<'VYOMA_INPUT:key:a'
	has 'dropped: forged' "$err"
}

test_answers_still_arrive_after_stdin_has_ended() {
	start server "$apps/probe1.wasm" prefix '@asker: '
	kill -STOP $!
	(sleep 1 && kill -CONT $!) &
	vyoma-run --name asker --native sh -c 'echo "@server: late"; cat' >out < <(true)
	is late "$(<out)"
}

test_the_foreground_terminal_is_read() {
	(sleep 2 && printf 'typed\n\4' && sleep 2) |
		script -qec "vyoma-run $apps/probe1.wasm prefix '>'" /dev/null >out
	has '>typed' "$(<out)"
}

test_grants_from_the_command_line() {
	start friend --show-sender "$apps/probe1.wasm" prefix '>'
	start other "$apps/probe2.wasm" prefix ''
	vyoma-run --name a --peer Friend "$apps/probe1.wasm" print $'@other: 1\n@friend: 2\n'
	event 'drop a to=other reason=denied count=1'
	eventually says '>@a: 2' cat friend.out

	exits 1 vyoma-run "$examples/killer.wasm" other
	has 'kill needs the shell grant' "$out"
	exits 0 vyoma-run --shell "$examples/killer.wasm" other
	event 'death other how=killed signal=9 by=killer'
	exits 137 wait $!
}

test_memory_and_core() {
	for app in "${previews[@]}"; do
		exits 0 vyoma-run --memory 16M "$app" allocate 8
		exits 1 vyoma-run --memory 16M "$app" allocate 20
		refuses 125 'more memory than its limit' vyoma-run --memory 4K "$app" exit 0
	done
	start pinned --core 1 "$app" prefix ''
	has $'Cpus_allowed_list:\t1\n' "$(</proc/$!/status)"
}

test_the_network_only_when_granted() {
	busybox nc -ll -p 7000 -e echo hello &
	eventually says hello busybox nc 127.0.0.1 7000
	prints hello vyoma-run --net "$apps/probe2.wasm" connect localhost:7000
	exits 1 vyoma-run "$apps/probe2.wasm" connect 127.0.0.1:7000
	has PermissionDenied "$err"
	has 'refused to connect to 127.0.0.1: to allow it, add --net to the command' "$err"
	exits 1 vyoma-run --net "$apps/probe2.wasm" listen 127.0.0.1:7001
	has PermissionDenied "$err"
	has 'refused to listen on port 7001: to allow it, add 7001 to network_port in a manifest' "$err"
}

# trier NAME STEPS [LINE...]: a job that takes those steps of probe2's "try".
trier() {
	manifest "$1" "$apps/probe2.wasm" "\"try\", $2" "${@:3}"
	row "$1" 'restart = "never"'
}

# refusals NAME COUNT: what the sandbox has told that app, once it has printed so many lines.
refusals() {
	eventually awk "/ (ok|failed)\$/ { n++ } END { exit n != $2 }" "logs/$1.log"
	sed -n 's/.* vyoma-run: the sandbox refused to //p' "logs/$1.log" | sed 's/: to allow it,/:/'
}

test_the_first_refusal_of_each_kind_names_its_grant() {
	local shelf="dirs = [{ host = \"$PWD/shelf\", guest = \"/shelf\", read_only = true }]"

	mkdir shelf
	touch shelf/in
	trier none '"connect=localhost:7", "connect=127.0.0.1:7", "listen=127.0.0.1:7", "udp=127.0.0.1:7"'
	trier some '"connect=\u001b[2J:7", "connect=127.0.0.2:7", "connect=127.0.0.3:7", "listen=127.0.0.1:0",
		"listen=127.0.0.1:7001", "listen=0.0.0.0:0", "listen=127.0.0.1:7000"' \
		'network = true' 'hosts = ["127.0.0.9"]' 'network_port = 7000'
	trier reader '"read=/shelf/in", "read=/shelf/../out"'
	echo "$shelf" >>etc/boot.toml
	trier writer '"write=/shelf/a", "write=/shelf/b"'
	echo "$shelf" >>etc/boot.toml
	manifest copier "$apps/probe1.wasm" '"copy", "/shelf/in", "/shelf/out"'
	row copier 'restart = "never"' "$shelf"
	manifest http "$apps/uploader.wasm" ''
	row http
	boot

	is 'look up localhost: add network = true to the manifest
make a TCP socket: add network = true or network_port to the manifest
make a UDP socket: add network = true to the manifest' "$(refusals none 4)"
	is 'look up \x1b[2J: add "\x1b[2J" to hosts in the manifest
connect to 127.0.0.2: add "127.0.0.2" to hosts in the manifest
listen on a port that the kernel picks at 127.0.0.1: add "127.0.0.1" to hosts in the manifest
listen on port 7001: add 7001 to network_port in the manifest
listen on a port that the kernel picks: add a port to network_port in the manifest, and bind that' "$(refusals some 7)"
	is 1 "$(grep -c ' ok$' logs/some.log)"
	is '' "$(refusals reader 2)"
	is 'write to /shelf: add the folder to the dirs of its row without read_only' "$(refusals writer 2)"
	logged copier 'refused to write to /shelf: to allow it'
	has HttpRequestDenied "$(tell http 'localhost:7 x')"
	logged http 'refused to send an HTTP request to localhost: to allow it, add network = true to'
}

test_a_package_is_told_of_its_grant_file() {
	mkdir -p pack etc/keys
	cp "$apps/probe2.wasm" pack
	echo text >pack/asset
	printf '%s\n' '[app]' 'name = "acme/job"' 'version = "1.0.0"' 'wasm = "probe2.wasm"' \
		'args = ["try", "connect=localhost:7", "write=/package/a"]' \
		'[capabilities]' 'network = true' >pack/vyoma.toml
	vyomactl keygen acme --no-password
	cp acme.pub etc/keys
	vyomactl pack pack --key acme.key --out job.vpk
	touch etc/boot.toml
	boot
	vyomactl install job.vpk
	is 'look up localhost: add network = true to its manifest and its grant file
write to /package: no grant allows that' "$(refusals acme+job 2)"
}

test_a_server_that_never_reads_is_ready_once_it_listens() {
	manifest web "$apps/probe2.wasm" '"serve", "127.0.0.1:7000", "127.0.0.1:7001"' \
		'network_port = [7001, 7000]'
	manifest udp "$apps/probe2.wasm" '"serve-udp", "127.0.0.1:7002"' 'network = true' 'network_port = 7002'
	manifest notifier "$apps/probe2.wasm" '"serve", "127.0.0.1:7003", "127.0.0.1:7004"' \
		'network_port = [7003, 7004]'
	sed -i 's/^args/ready = "notify"\n&/' etc/notifier/vyoma.toml
	for name in web udp notifier; do
		row $name
	done
	boot
	ready web udp
	vyomactl restart web
	eventually says 'served 7000' busybox nc 127.0.0.1 7000
	prints 'served 7001' busybox nc 127.0.0.1 7001
	eventually says 'served 7003' busybox nc 127.0.0.1 7003
	is false "$(field notifier .ready)"
}

test_port_0_works_with_network_whatever_else_is_granted() {
	manifest plain "$apps/probe2.wasm" '"pair", "127.0.0.1:0"' 'network = true'
	manifest more "$apps/probe2.wasm" '"pair", "127.0.0.1:0"' 'network = true' 'network_port = [7000, 7001]'
	trier udp '"udp=127.0.0.1:0"' 'network = true' 'network_port = 7002'
	row plain 'restart = "never"'
	row more 'restart = "never"'
	boot
	for name in plain more; do
		event "death $name how=exited status=0"
		eventually says $'drained\ndrained' output $name
	done
	eventually says ok output udp

	# Such a port is no service, and so does not make the app ready.
	vyoma-run --name idle --net "$apps/probe2.wasm" serve 127.0.0.1:0 </dev/null &
	eventually grep ' 0A ' /proc/net/tcp
	asleep $!
	is false "$(field idle .ready)"
}

test_a_read_of_nothing_returns_at_once() {
	vyoma-run "$apps/probe1.wasm" read-nothing </dev/null
}

test_an_idle_app_has_one_thread_and_never_wakes() {
	for app in "${previews[@]}"; do
		start idle "$app" prefix ''
		asleep $!
		sleep 0.5
		before=$(grep -E 'Threads|ctxt' /proc/$!/status)
		has $'Threads:\t1\n' "$before"
		sleep 1
		is "$before" "$(grep -E 'Threads|ctxt' /proc/$!/status)"
		vyomactl kill idle
	done
}
