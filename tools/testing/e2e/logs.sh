# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# Logs, the audit and the monitor.

test_levels() {
	shell_app a 'say() { echo "error: e$1"; echo "[WARN] w$1"; echo "errors i$1"; echo "[debug] d$1"; }
		say 1; echo "@supervisor: loglevel warn"; say 2
		echo "@supervisor: loglevel debug"; say 3
		while read -r line; do say 4; echo "@reply: answer"; done'
	row a
	boot
	logged a d3
	is 'e1 w1 i1 e2 w2 e3 w3 i3 d3 ' "$(output a | awk '{ printf "%s ", $2 }')"
	is 'error warn info ' "$(vyomactl logs a --json | jq -j '.level + " "' | cut -c 1-16)"
	vyomactl call a question
	logged a 'debug <@vyomactl/[0-9]+: question$'
	logged a 'debug >@vyomactl/[0-9]+: answer$'
	vyomactl loglevel a ERROR
	vyomactl call a again
	eventually says 2 grep -c e4 logs/a.log
	is 1 "$(grep -c w4 logs/a.log)"
}

test_output_stays_text_and_a_last_line_is_kept() {
	manifest a "$apps/probe1.wasm" '"print", "\u001b[2Jone\r\n@last", "on stderr"'
	row a
	boot
	logged a ended
	is $'@last\n\\x1b[2Jone\non stderr' "$(output a | LC_ALL=C sort)"
	refuses 1 'no log of nobody' vyomactl logs nobody
	refuses 0 'no log of nobody' vyomactl logs nobody -f --timeout 0.1
	refuses 1 'put audit = true' vyomactl logs --audit
}

test_colour_codes_are_removed_before_the_level_is_read() {
	shell_app a 'jq -nc "{a: 1}"; echo a match | grep --color=always match
		printf "\033[1;31merror\033[0m: red\033[2J\n" >&2'
	row a
	boot
	logged a ended
	is $'a match\nerror: red\\x1b[2J\n{"a":1}' "$(output a | LC_ALL=C sort)"
	logged a 'Z error error: red'
}

test_a_trap_is_logged_as_an_error() {
	manifest b "$apps/probe1.wasm" '"trap"'
	row b 'restart = "never"'
	boot
	logged b 'error vyoma-run: b trapped'
	logged b 'error vyoma-run: .*main'
}

test_a_log_is_capped_and_rotated() {
	mkdir etc
	echo 'log_size = "16K"' >etc/boot.toml
	shell_app a 'seq 5000; printf "%030000d\n" 0; seq 100; echo last; read -r line'
	row a
	boot
	logged a 'last$'
	(($(cat logs/* | wc -c) <= 16384)) || fail "the log is too large"
	is "$(seq 100 && echo last)" "$(output a | tail -n 101)"
}

test_follow_merges_and_goes_on_through_rotation() {
	mkdir etc
	echo 'log_size = "8K"' >etc/boot.toml
	shell_app a cat
	shell_app bb cat
	row a
	row bb
	boot
	vyomactl send a first
	vyomactl logs -f >followed &
	eventually grep first followed
	for i in {1..12}; do
		vyomactl send a "$i $(printf '%0900d' 0)"
		eventually grep "info  $i 0" followed
	done
	vyomactl send bb last
	eventually grep -E '^[0-9-]{10}T[0-9:.]{12}Z bb info  last$' followed
	is 14 "$(wc -l <followed)"
	has $'\e[' "$(script -qec 'vyomactl logs' /dev/null </dev/null)"
}

test_many_logs_merge_by_time_and_a_slow_reader_keeps_its_timeout() {
	mkdir -p logs /run/vyoma
	ln -s "$PWD/logs" /run/vyoma/logs
	awk 'BEGIN { for (n = 0; n < 20000; n++)
		printf "2026-01-01T00:00:%09.6fZ info %d\n", n / 1000, n >("logs/app-" int(rand() * 50) ".log") }'
	is "$(seq 0 19999 | cksum)" "$(vyomactl logs | awk '{ print $4 }' | cksum)"
	(($(vyomactl logs -f --timeout 0.1 | { read -r && sleep 1 && wc -l; }) < 10000))
}

test_a_full_disk_stops_no_app_and_the_gap_is_marked() {
	mkdir logs
	mount -t tmpfs -o size=64k full logs
	trap 'umount -l logs' EXIT
	shell_app a 'while read -r line; do seq "$line"; echo "@reply: done"; done'
	row a
	boot
	head -c 1M /dev/zero >logs/ballast || true
	prints 'done' vyomactl call a 20000
	asleep "$(parent_of "$(pid_of a)")"
	rm logs/ballast
	prints 'done' vyomactl call a 3
	logged a 'info 3$'
	is 20003 "$(awk '$3 == "gap:" { n += $4; next } { n++ } END { print n }' logs/a.log)"
}

test_the_audit_has_every_message_or_marks_a_gap() {
	mkdir etc
	printf '%s\n' 'audit = true' 'log_size = "64M"' >etc/boot.toml
	shell_app a 'echo "@supervisor: loglevel error"; read -r line; seq -f "@nobody: %g" 500; cat >/dev/null'
	row a
	boot
	vyomactl send a go
	logged @audit 'a -> nobody: 500$'
	is 500 "$(vyomactl logs --audit | grep -c 'a -> nobody')"
	has '-> a: go' "$(<logs/@audit.log)"

	kill -STOP "$daemon"
	vyoma-run --native --name flood sh -c 'yes "@a: $(printf %060000d 0)" | head -n 400'
	kill -CONT "$daemon"
	logged @audit 'gap: messages came faster'
	has 'gap: messages came faster' "$(tail -n 1 logs/@audit.log)"
	kill_daemon
	boot
	is 2 "$(grep -c 'gap: the audit begins' logs/@audit.log)"
}

test_a_monitor_says_when_it_cannot_hear() {
	refuses 1 "host's network namespace" unshare -n vyomactl monitor
	vyomactl monitor >seen 2>error &
	until [ -s seen ]; do vyoma-run --native true; done
	rmmod vyoma
	exits 1 wait $!
	has 'module was unloaded' "$(<error)"
}

test_monitor_shows_events_and_messages_by_app() {
	start pong "$examples/pong.wasm"
	vyomactl monitor >all &
	vyomactl monitor --json Other >other &
	cp "$build/bin/vyomactl" .
	refuses 1 'run as root' setpriv --reuid 1000 ./vyomactl monitor
	setpriv --reuid 1000 ./vyomactl monitor --events >public &
	until grep -qs 'other -> pong' all && [[ -s other && -s public ]]; do
		vyoma-run --name other --native sh -c 'printf "@pong: \033hi\n"; read -r line'
	done
	vyoma-run "$examples/ping.wasm"
	vyoma-run --name other --native sh -c 'printf "@nobody: %065536d\n" 0'
	eventually grep -x 'pong -> ping: pong to ping 3' all
	has 'other -> pong: \x1bhi' "$(<all)"
	eventually grep -F "$(grep 'death ping' /sys/kernel/vyoma/events)" public
	eventually says 65536 jq 'select(.type == "message" and .to == "nobody").text | length' other
	lacks ping "$(<other)"
	lacks '->' "$(<public)"
}

test_the_library() {
	start pong "$examples/pong.wasm"
	exits 0 "$build/tools/testing/e2e/library"
}
