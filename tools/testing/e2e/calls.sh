# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# Calls and timers with real apps, through all that the runner and the daemon do to an app.

# shellcheck source=tools/testing/e2e/puppet.sh
. "$top/tools/testing/e2e/puppet.sh"

patient="@supervisor: deadline $((patience * 3000))"

# Without these, an app's input would end 2 s after its last line.
test_input_stays_open_for_a_call_or_a_timer() {
	start slow --native sh -c 'while read -r line; do [ -e go ] || sleep 3; >go; echo "@reply: re $line"; done'
	runs=()
	for kind in "${kinds[@]}"; do
		echo_manifest "$kind" "$kind"
		printf '%s\n' "$patient" "@slow?Q_1: $kind" '@nobody?2: x' |
			vyoma-run --name "calls-$kind" "etc/$kind" >"$kind.calls" &
		runs+=($!)
		printf '@supervisor: %s\n' 'after 3000 late' 'every 2000 never' 'cancel never' |
			vyoma-run --name "waits-$kind" "etc/$kind" >"$kind.timers" &
		runs+=($!)
	done
	for run in "${runs[@]}"; do
		wait "$run"
	done
	for kind in "${kinds[@]}"; do
		is "VYOMA_ANSWER:Q_1:re $kind"$'\nVYOMA_FAILED:2:not-running' "$(sort "$kind.calls")"
		is VYOMA_TIMER:late "$(<"$kind.timers")"
	done
}

test_a_call_waits_in_a_held_inbox_and_fails_if_its_reader_dies() {
	echo_manifest caller preview2 'peers = ["callee"]' && row caller
	echo_manifest callee preview1 'peers = []' && row callee 'hold = true'
	boot
	ready caller callee
	vyomactl send caller "$patient"
	vyomactl send caller '@other?denied: x'
	vyomactl send caller '@callee?read: no answer'
	logged callee 'no answer'
	pid=$(pid_of callee)
	kill -STOP "$pid"
	eventually grep '^State:.T' "/proc/$pid/status"
	vyomactl send caller '@callee?held: @reply: from the next'
	vyomactl send caller '@supervisor: deadline 1'
	vyomactl send caller '@callee?brief: withdrawn'
	logged caller brief:timeout
	bounce callee
	heard caller VYOMA_FAILED:{denied:denied,brief:timeout,read:died} 'VYOMA_ANSWER:held:from the next'
	vyomactl send callee last
	heard callee 'no answer' last
}

test_calls_pass_to_the_heir_and_timers_do_not() {
	publisher 'peers = ["other"]'
	puppet 1 "\"$patient\", \"@supervisor: every 100 old\"" 'handover = true'
	puppet 2 '"@supervisor: every 100 new"' 'handover = true'
	manifest other "$apps/puppet.wasm" "\"other\", \"$patient\"" && row other
	sed -i 's/^\[app\]$/&\nshow_sender = true/' etc/other/vyoma.toml
	boot
	vyomactl install 1.vpk
	vyomactl send $app 'do @other?out: question'
	vyomactl send other "do @$app?in: question"
	logged other question
	logged $log question
	logged $log 'v1 VYOMA_TIMER:old'

	prints 'handed over' vyomactl upgrade 2.vpk
	vyomactl send other "do $(output other | grep -o "@$app#[0-9]*"): for the heir"
	vyomactl send $app "do $(output $app | grep -o '@other#[0-9]*'): from the heir"
	logged $log 'v2 VYOMA_ANSWER:out:for the heir$'
	logged other 'VYOMA_ANSWER:in:from the heir$'
	logged $log 'v2 VYOMA_TIMER:new'
	lacks 'v2 VYOMA_TIMER:old' "$(output $app)"
	lacks VYOMA_FAILED "$(output $app && output other)"
}

test_a_native_app_is_not_terminated_while_it_has_lines_or_outcomes_to_come() {
	manifest deaf /bin/sleep '"1000"'
	shell_app caller "echo '$patient'; echo '@deaf?1: save'; exec cat"
	# On a busy machine, the SIGTERM that follows the end of input could come before the last line.
	shell_app reader 'read -r go <fifo; sleep 0.7; trap "" TERM; cat; echo finished' 'subscribe = ["n"]'
	mkfifo -m 666 etc/reader/fifo
	shell_app ticker 'trap "" TERM; echo "@supervisor: every 10 t"; cat >/dev/null; echo finished'
	for name in deaf caller reader ticker; do
		row $name "stop_secs = $patience"
	done
	boot
	ready caller ticker
	vyomactl pub n 1

	began=${EPOCHREALTIME/./}
	vyomactl stop caller
	((${EPOCHREALTIME/./} - began > 1900000)) || fail "the caller did not get 2 s for its outcome"
	vyomactl stop reader &
	eventually says stopping field reader .state
	echo go >etc/reader/fifo
	wait $!
	heard reader VYOMA_TOPIC:n:1 finished
	vyomactl stop ticker
	heard ticker finished
}

test_a_timer_does_not_hide_a_hang_from_the_watchdog_or_a_trial() {
	publisher 'trial_secs = 0.5' "ready_secs = $((6 * VYOMA_SLOWDOWN))"
	puppet 1 '"@supervisor: every 100 t"'
	puppet 2 '"@supervisor: every 100 t"'
	puppet 3 '"@supervisor: every 100 t", "@supervisor: ready", "hang"'
	shell_app waits 'echo "@supervisor: after 4000 t"; while read -r line; do echo "$line"; done' \
		'watchdog_secs = 2'
	shell_app hangs 'echo "@supervisor: every 10 t"; exec sleep 1000' 'watchdog_secs = 1'
	shell_app speaks 'echo "@/a: 1"; exec sleep 1000' 'publish = ["a"]'
	row waits 'restart = "never"' && row hangs 'restart = "never"' && row speaks
	boot
	ready speaks
	vyomactl install 1.vpk
	prints restarted vyomactl upgrade 2.vpk
	refuses 1 'hung, and left its lines unread' vyomactl upgrade 3.vpk
	heard waits VYOMA_TIMER:t
	is watchdog "$(field hangs .last_death.by)"
}
