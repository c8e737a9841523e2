# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# vyomad: starts, restarts, stops and reloads.

echo_app() {
	manifest "$1" "$examples/pong.wasm" '' "${@:2}"
}

order() {
	events | awk -v kind="$1" '$1 == kind { printf "%s ", $2 }'
}

test_apps_start_in_order_of_readiness() {
	echo_app web
	shell_app db 'echo "@supervisor: ping"; sleep 1; echo warm; echo "@supervisor: ready"; cat'
	sed -i 's/^\[app\]$/&\nready = "notify"/' etc/db/vyoma.toml
	shell_app late 'echo started; cat'
	# On a busy machine SIGTERM could come before they have got round to exiting.
	sed -i "1i trap '' TERM" etc/{db,late}/app.sh
	row web 'after = ["late"]'
	row late 'after = ["DB"]'
	row db
	boot
	is 'db late web ' "$(order spawn)"
	is $'warm\nstarted' "$(vyomactl logs --json | jq -r .text | grep -E 'warm|started')"
	prints 'pong to hi' vyomactl call web hi

	vyomactl shutdown
	wait "$daemon"
	is 'web late db ' "$(order death)"
	is 3 "$(events | grep -c 'how=exited status=0')"
}

test_an_app_that_never_gets_ready_holds_others_up_only_so_long() {
	manifest sleeper /bin/sleep '"1000"'
	echo_app web
	row sleeper 'ready_secs = 1'
	row web 'after = ["sleeper"]'
	boot
	ready web
	exits 1 vyomactl restart sleeper
	has 'not ready after 1 s' "$err"
}

test_a_line_waits_for_an_app_that_boots_later() {
	shell_app early 'sleep 0.2; echo "@late: from before"; sleep 0.5; cat'
	shell_app late cat
	row early
	row late 'after = ["early"]'
	sed -i 's/^\[app\]$/&\nready = "notify"/' etc/early/vyoma.toml
	sed -i 's/; cat/; echo "@supervisor: ready"&/' etc/early/app.sh
	boot
	logged late 'from before'
	lacks drop "$(events)"
}

test_restart_policies() {
	for policy in always on-failure never; do
		for status in 0 1; do
			shell_app "$policy-$status" "read -r line; exit $status"
			row "$policy-$status" "restart = \"$policy\""
		done
	done
	echo_app manual
	row manual 'autostart = false'
	boot
	for name in $(vyomactl managed); do
		vyomactl send "$name" go
		logged "$name" 'ended: how=exited'
	done
	prints $'always-0\nalways-1\non-failure-1' vyomactl managed
	ready always-0 always-1 on-failure-1
	is 1 "$(field always-0 .restarts)"
	exits 3 vyomactl status manual
	has 'manual: stopped' "$out"
	vyomactl start manual
	refuses 1 'running already' vyomactl start manual
	refuses 1 'no app called nobody' vyomactl start nobody
}

test_a_crash_loop_backs_off_and_recovers_unaided() {
	mkdir flags
	shell_app crasher '[ -e /flags/mended ] && exec cat; echo "error: no flag"; exit 3'
	row crasher "dirs = [{ host = \"$PWD/flags\", guest = \"/flags\", read_only = true }]"
	boot
	eventually says 6 grep -m 6 -c 'death crasher' /sys/kernel/vyoma/events
	eventually eval '! vyomactl status crasher >status'
	out=$(<status)
	has 'how=exited status=3' "$out"
	has 'error: no flag' "$out"
	touch flags/mended
	ready crasher
	# The wait before each start is at least 0, 100, 200, 400, 800 and 1,600 ms.
	awk '$3 == "death" { died = $2 }
		$3 == "spawn" && died { if ($2 - died < wait) exit 1; wait = wait ? 2 * wait : 0.1 }
		END { exit wait < 3 }' /sys/kernel/vyoma/events
}

test_start_fails_with_the_cause_and_the_last_output() {
	shell_app broken 'echo "cannot find the port" >&2; exit 9'
	echo damaged >etc/bad.wasm
	manifest damaged ../bad.wasm ''
	row broken 'autostart = false' 'restart = "never"'
	manifest mute vyoma.toml ''
	sed -i '/stdio/d' etc/mute/vyoma.toml
	row mute 'autostart = false' 'restart = "never"'
	row damaged 'autostart = false' 'restart = "never"'
	boot
	exits 1 vyomactl start broken
	has 'died before it was ready: how=exited status=9' "$err"
	has 'cannot find the port' "$err"
	exits 1 vyomactl start damaged
	has 'is not WebAssembly' "$err"
	exits 1 vyomactl start mute
	has 'Permission denied' "$err"
}

test_four_killers_get_four_true_answers() {
	shell_app hog 'read -r line; exec tail /dev/zero' '[limits]' 'memory = "16M"'
	shell_app hung 'read -r line; sleep 1000' 'watchdog_secs = 4'
	echo_app target
	shell_app boss 'read -r line; echo "@supervisor: kill target"; cat' 'shell = true'
	for name in hog hung target boss; do
		row $name
	done
	boot
	ready target
	kill -TERM "$(pid_of target)"
	event 'death target how=killed signal=15 by=bash'
	logged target 'ended: how=killed signal=15 by=bash'
	ready target hog hung
	for name in hog hung boss; do
		vyomactl send $name go
	done
	event 'death hog how=killed signal=9 by=oom-killer'
	event 'death hung how=killed signal=9 by=watchdog'
	event 'death target how=killed signal=9 by=boss'
	has 'how=killed by=watchdog' "$(vyomactl death hung)"
	is oom-killer "$(vyomactl death hog --json | jq -r .last_death.by)"
}

test_the_watchdog_spares_those_that_wait_or_write() {
	manifest reader "$apps/probe1.wasm" '"prefix", ""' 'watchdog_secs = 4'
	manifest poller "$apps/probe2.wasm" '"poll", "600000"' 'watchdog_secs = 4'
	shell_app writer 'while sleep 0.1; do echo . >&2; done' "watchdog_secs = $((4 * VYOMA_SLOWDOWN))"
	manifest sleeper "$apps/probe2.wasm" '"sleep", "600000"' "watchdog_secs = $((8 * VYOMA_SLOWDOWN))"
	for name in reader poller writer sleeper; do
		row $name 'restart = "never"'
	done
	boot
	event 'death sleeper how=killed signal=9 by=watchdog'
	is 'sleeper ' "$(order death)"
}

test_a_stop_drains_the_inbox_and_leaves_no_process() {
	shell_app slow 'trap "" TERM; while read -r line; do sleep 0.1; echo "$line"; done; echo flushed'
	shell_app forker 'trap "" TERM; setsid sleep 12345 & echo "@supervisor: ready"; sleep 12345'
	manifest deaf /bin/sleep '"1000"'
	manifest wasi "$apps/probe2.wasm" '"prefix", ""'
	row slow "stop_secs = $patience"
	row forker 'stop_secs = 1'
	row deaf
	row wasi
	boot
	ready slow forker wasi
	vyoma-run --native --name sender sh -c 'seq -f "@slow: %g" 10'
	for name in slow forker deaf wasi; do
		vyomactl stop $name
	done
	is "$(seq 10 && echo flushed)" "$(output slow)"
	has 'death forker how=killed signal=9 by=vyomad' "$(events)"
	has 'death deaf how=killed signal=15 by=vyomad' "$(events)"
	has 'death wasi how=exited status=0' "$(events)"
	lacks 'sleep 12345' "$(cat /proc/[0-9]*/cmdline | tr '\0' ' ')"
	prints '' vyomactl managed
}

test_a_held_inbox_outlives_a_restart() {
	shell_app keeper 'read -r line; echo "$line"; kill -9 $$'
	row keeper 'hold = true'
	manifest worker "$apps/probe1.wasm" '"prefix", ""'
	row worker 'hold = true'
	boot
	vyoma-run --native --name sender sh -c 'seq -f "@keeper: %g" 4'
	eventually says "$(seq 4)" output keeper

	vyoma-run --native --name sender sh -c \
		'i=0; while [ ! -e done ]; do i=$((i + 1)); echo "@worker: $i"; sleep 0.01; done; echo $i' >sent &
	for _ in 1 2 3; do
		vyomactl restart worker
	done
	touch 'done'
	wait $!
	eventually says "$(seq "$(<sent)")" output worker
	lacks drop "$(events)"
}

test_the_lines_that_died_with_an_instance_stay_counted() {
	shell_app deaf 'exec sleep 1000'
	row deaf 'ready_secs = 0'
	boot
	vyomactl wait deaf --timeout "$patience"
	vyoma-run --native --name sender sh -c 'seq -f "@deaf: %g" 50'
	vyomactl kill deaf
	eventually says 2 grep -c 'spawn deaf' /sys/kernel/vyoma/events
	is 50 "$(field deaf '.dropped_in | add')"
}

test_other_deaths_do_not_make_a_finished_job_run_again() {
	shell_app job 'echo ran'
	row job 'restart = "never"'
	boot
	logged job 'ended: how=exited'
	(ulimit -n 5000 && "$top/build/tools/testing/e2e/crowd" 4500 </dev/null)
	kill_daemon
	boot
	is '0 ran' "$(field job .restarts) $(output job)"
}

test_apps_outlive_the_daemon_and_the_next_adopts_them() {
	shell_app counter 'i=0; while [ $i -lt 100000 ] && read -r line; do i=$((i + 1)); echo $i; done'
	echo_app victim
	echo_app stopped
	shell_app job 'exit 0'
	for name in counter victim stopped job; do
		row $name
	done
	boot
	ready counter victim
	vyomactl stop stopped
	pid=$(pid_of counter)

	vyoma-run --native --name sender sh -c 'seq -f "@counter: %g" 3000' &
	kill_daemon
	wait $!
	vyomactl kill victim
	refuses 1 'vyomad is not running' vyomactl managed
	eventually says "$(seq 3000)" output counter

	boot
	ready victim
	is "$pid" "$(pid_of counter)"
	prints $'counter\nvictim' vyomactl managed
	is 1 "$(events | grep -c 'spawn job')"
	vyomactl kill counter
	eventually says true field counter .ready

	vyomactl shutdown
	wait "$daemon"
	boot
	event 'spawn job .*'
	is 2 "$(events | grep -c 'spawn job')"
	exits 3 vyomactl status stopped
}

test_the_next_daemon_finishes_a_restart_and_applies_edits() {
	shell_app stubborn 'trap "" TERM; cat; sleep 1000'
	shell_app edited cat 'shell = true'
	row stubborn 'stop_secs = 600'
	row edited
	boot
	ready stubborn edited
	vyomactl restart stubborn &
	eventually says stopping field stubborn .state
	kill_daemon
	exits 1 wait $!

	sed -i 's/600/1/' etc/boot.toml
	sed -i '/^shell/d' etc/edited/vyoma.toml
	boot
	is 'edited stubborn ' "$(order death | xargs -n 1 | sort | tr '\n' ' ')"
	ready stubborn edited
}

test_only_one_daemon_runs() {
	mkdir etc
	: >etc/boot.toml
	boot
	refuses 1 'another vyomad is running' vyomad --config etc --state state --logs logs
	kill "$daemon"
	wait "$daemon"
	vyomactl wait supervisor --gone --timeout 5
}

test_reload_acts_on_what_has_changed_or_on_nothing() {
	for name in same changed removed added; do
		shell_app $name 'echo "$VYOMA_NAME $A $*"; cat'
	done
	row same
	row changed
	row removed
	boot
	pid=$(pid_of same)
	rm etc/boot.toml
	row same 'restart = "always"'
	row changed 'env = { A = "site" }' 'args = ["app.sh", "x"]'
	row added 'name = "acme/Renamed"'

	cp etc/same/vyoma.toml good
	echo 'shel = true' >>etc/same/vyoma.toml
	refuses 1 "same/vyoma.toml:7: unknown key 'shel': did you mean 'shell'?" vyomactl reload
	prints $'same\nchanged\nremoved' vyomactl managed
	vyomactl restart same
	pid=$(pid_of same)

	cp good etc/same/vyoma.toml
	vyomactl reload
	prints $'same\nchanged\nacme/renamed' vyomactl managed
	logged changed 'changed site x'
	logged acme+renamed 'acme/renamed'
	vyomactl wait removed --gone --timeout 30
	is "$pid" "$(pid_of same)"
}

test_one_bad_manifest_keeps_no_other_app_from_starting() {
	echo_app good
	echo_app bad 'netwrok = true'
	row bad
	row good 'after = ["bad"]'
	boot
	ready good
	has "bad/vyoma.toml:7: unknown key 'netwrok': did you mean 'network'?" "$(<daemon.err)"
}

test_a_shutdown_stops_every_app_and_starts_none() {
	echo_app a
	echo_app b
	row a 'restart = "always"'
	row b
	boot
	ready a b
	kill_daemon
	printf '%s\n' 'keyboard = true' 'keymap = "nowhere"' "$(<etc/boot.toml)" 'restrat = 1' >etc/boot.toml
	boot
	has "no keymap 'nowhere'" "$(<daemon.err)"
	vyomactl shutdown
	prints '' vyomactl call supervisor list

	sed -i '1,2d; $d' etc/boot.toml
	for damage in '' 'not TOML'; do
		boot
		ready a b
		kill_daemon
		vyomactl kill a
		echo "$damage" >>etc/boot.toml
		vyomad --config etc --state state --logs logs --shutdown
		prints '' vyomactl call supervisor list
	done
	is 3 "$(events | grep -c '^spawn a ')"
}

test_commands_are_the_documented_bytes() {
	echo_app a 'peers = ["b", "c"]'
	shell_app b 'read -r line; exit 7'
	row a 'autostart = false' 'why = "It answers."'
	row b 'restart = "never"'
	boot
	prints 00010162 vyomactl raw 014d
	prints 00 vyomactl raw 0153 01000000 61 0062
	has $'Cpus_allowed_list:\t1\n' "$(<"/proc/$(pid_of a)/status")"
	prints 000201610162 vyomactl raw 014d
	prints 00010162 vyomactl raw 014d01000000
	exits 1 vyomactl raw 0153ffffffff61
	has "01$(hex 'a is running')" "$out"
	prints 00 vyomactl raw 0152ffffffff61
	prints "00$(hex 'It answers.')" vyomactl raw 015761
	prints 'It answers.' vyomactl why a

	vyomactl send b go
	logged b ended
	exits 0 vyomactl raw 015862
	[[ $out == 00????????01000000????????4500070000000000000000 ]] || fail "$out"
	prints 00 vyomactl raw 0152ffffffff62
	for unknown in 0153ffffffff7a 015762 017a 0153ff 02 014d00; do
		exits 1 vyomactl raw $unknown
		is 02 "$out"
	done
}

test_a_commands_peers_narrow_one_instance() {
	shell_app a 'for to in b c d; do echo "@$to: x"; done; cat' 'peers = ["b", "c"]'
	row a 'autostart = false'
	boot
	vyomactl start a --peer c --peer d
	event 'drop a to=d reason=denied count=1'
	has $'to=b reason=denied count=1\ndrop a to=c reason=not-running' "$(events)"
	vyomactl restart a
	event 'drop a to=b reason=not-running count=1'
}

test_a_shell_app_spawns_and_restarts_others() {
	shell_app boss 'for c in "spawn a" "spawn nobody" "restart b"; do echo "@supervisor: $c"; done; cat' \
		'shell = true'
	echo_app a
	echo_app b
	row a 'autostart = false'
	row b
	row boss 'after = ["b"]'
	boot
	ready a
	logged boss 'error: vyomad has no app called nobody'
	event 'death b how=exited status=0'
	ready b
	refuses 1 'a is running already' vyomactl call supervisor spawn a
}

test_an_idle_daemon_never_wakes() {
	echo_app a 'watchdog_secs = 4'
	row a
	boot
	ready a
	asleep "$daemon"
	sleep 0.5
	before=$(grep ctxt "/proc/$daemon/status")
	vyomactl call a hello
	sleep 2
	is "$before" "$(grep ctxt "/proc/$daemon/status")"
}
