# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# vyomactl start --wait.

# job NAME SCRIPT [ROW-LINE...]
job() {
	shell_app "$1" "$2" 'filesystem = true'
	row "$1" 'autostart = false' "${@:3}"
}

# Runs a job in the background, and leaves the pid of vyomactl in $waiter.
begin() {
	vyomactl start "$1" --wait 2>waiter.err &
	waiter=$!
	vyomactl wait "$1" --timeout "$patience"
}

awaits_the_daemon() {
	eventually grep -E 'vyoma_command_call|await|completion' "/proc/$waiter/stack"
}

# suspended ARG...: runs vyomactl, and stops and continues it, as Ctrl-Z and fg do, before the
# daemon can answer.
suspended() {
	kill -STOP "$daemon"
	vyomactl "$@" >waiter.out 2>waiter.err &
	waiter=$!
	awaits_the_daemon
	kill -STOP "$waiter"
	eventually grep stopped "/proc/$waiter/status"
	kill -CONT "$daemon" "$waiter"
}

test_the_status_is_the_jobs() {
	job good 'echo backed up'
	job bad 'seq 20; echo "error: no disk" >&2; exit 3' 'restart = "never"'
	job killed 'kill -TERM $$' 'restart = "never"'
	manifest trap "$apps/probe1.wasm" '"trap"'
	row trap 'autostart = false' 'restart = "never"'
	manifest wild "$apps/probe1" '"wild", "10"'
	row wild 'autostart = false' 'restart = "never"'
	cp "$apps/probe1.wasm" lost.wasm
	manifest lost "$PWD/lost.wasm" ''
	row lost 'autostart = false' 'restart = "never"'
	boot

	for _ in 1 2; do
		prints '' vyomactl start good --wait
		is '' "$err"
	done
	is 2 "$(grep -c 'backed up' logs/good.log)"
	exits 3 vyomactl start BAD --wait
	is 'vyomactl: bad failed: how=exited status=3' "${err%%$'\n'*}"
	has '  error error: no disk' "$err"
	is 11 "$(wc -l <<<"$err")"
	exits 143 vyomactl start killed --wait
	has 'how=killed signal=15' "$err"
	exits 134 vyomactl start trap --wait
	has 'how=fault kind=illegal' "$err"
	exits 139 vyomactl start wild --wait
	rm lost.wasm
	exits 125 vyomactl start lost --wait
	has lost.wasm "$err"
	refuses 125 'no app called nobody' vyomactl start nobody --wait
	refuses 2 'does not take --wait' vyomactl stop good --wait
}

test_a_restart_does_not_hide_the_failure() {
	job flaky 'if [ -e /data/tried ]; then echo again; exit; fi; touch /data/tried; read -r _; exit 7'
	boot
	begin flaky
	kill -STOP "$waiter"
	vyomactl send flaky go
	logged flaky 'ended: how=exited status=0'
	kill -CONT "$waiter"
	exits 7 wait "$waiter"
	has 'put restart = "never"' "$(<waiter.err)"
	lacks again "$(<waiter.err)"
}

test_a_suspended_question_is_asked_again() {
	job idle true
	boot
	suspended wait supervisor --timeout "$patience"
	exits 0 wait "$waiter"
}

test_a_suspended_order_is_not_given_twice() {
	job once 'echo ran'
	boot
	suspended start once --wait
	exits 125 wait "$waiter"
	has 'once has not started, but may yet: a signal ended the wait' "$(<waiter.err)"
	lacks 'spawn once' "$(events)"
}

test_a_long_job_runs_once_at_a_time() {
	job long 'exec sleep 1000' 'ready_secs = 0.001' 'restart = "never"' 'stop_secs = 1'
	boot
	begin long
	refuses 125 'long is running already' vyomactl start long --wait
	kill -0 "$waiter"
	vyomactl stop long
	exits 143 wait "$waiter"
	refuses 124 'long has not' vyomactl start long --wait --timeout 0.5
	vyomactl wait long --timeout "$patience"
}

test_the_job_is_heard_out_when_the_daemon_dies() {
	job slow 'echo began; read -r status; echo "ends with $status"; exit "$status"' 'restart = "never"'
	boot
	begin slow
	kill_daemon
	vyomactl send slow 5
	exits 5 wait "$waiter"
	has 'ends with 5' "$(<waiter.err)"
	refuses 125 'vyomad is not running' vyomactl start slow --wait

	boot
	begin slow
	kill_daemon
	boot
	vyomactl send slow 0
	wait "$waiter"
	is 2 "$(grep -c began logs/slow.log)"

	kill -STOP "$daemon"
	vyomactl start slow --wait 2>waiter.err &
	waiter=$!
	awaits_the_daemon
	kill_daemon
	exits 125 wait "$waiter"
	has 'vyomad ended before it answered' "$(<waiter.err)"
}
