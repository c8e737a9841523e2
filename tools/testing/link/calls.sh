# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets the variables
# Calls between two boxes: one outcome, with the real reason; never twice, and never late.

# shellcheck source=tools/testing/link/talk.sh
. "$top/tools/testing/link/talk.sh"

patience=300

callees() {
	pong pong
	pong private
	actor desk
	actor clerk
	setting clerk 'show_sender = true'
	actor off
}

# "caller" on box one has made a first call to box two.
caller_and_callees() {
	local peers=(pong private desk clerk off gone)

	broker_start
	boxes one two
	on one site "actor caller 'peers = [$(printf '"%s@two", ' "${peers[@]}") \"pong@three\"]'"
	on two site callees 'expose = ["pong", "desk", "clerk", "off", "gone"]'
	on one prints_lines caller '@supervisor: deadline 60000' '@pong@two?first: a'
	on one has_got caller 'VYOMA_ANSWER:first:pong to a'
}

# fails REASON CALL
fails() {
	prints_lines caller "$2"
	has_got caller "VYOMA_FAILED:t:$1"
}

test_answers_come_back_in_any_order_and_whatever_the_date() {
	local ids

	caller_and_callees
	on two date -s 1970-01-02 >/dev/null
	on one prints_lines caller '@clerk@two?A: one' '@clerk@two?b: two'
	on two eventually has_at_least clerk 2
	mapfile -t ids < <(on two got clerk | sed -n 's/^\(@caller@one#[0-9]*\): \(one\|two\)$/\1/p')
	on two prints_lines clerk "${ids[1]}: 2" "${ids[0]}: 1"
	on one has_got caller VYOMA_ANSWER:b:2 VYOMA_ANSWER:A:1
	prints 'pong to tool' on one vyomactl call pong@two tool --timeout "$patience"
	on one act caller 'seq -f "@pong@two?%.0f: x" 400'
	on one has_got caller "$(seq -f 'VYOMA_ANSWER:%.0f:pong to x' 399)" 'VYOMA_ANSWER:400:pong to x'
	on one act caller 'printf "@pong@two?big: %65000s\n" end'
	on one has_got caller "$(printf 'VYOMA_ANSWER:big:pong to %65000s' end)"
	on two date -s "@$EPOCHSECONDS" >/dev/null
}

test_a_failure_has_its_real_reason() {
	caller_and_callees
	on two vyomactl stop off
	on one fails denied '@unlisted@two?t: a'
	on one fails denied '@private@two?t: a'
	on one fails not-running '@gone@two?t: a'
	on one fails not-running '@off@two?t: a'
	on one fails died '@clerk@two?t: do: exit 1'
	on one fails stray-cr '@desk@two?t: do: printf "@reply: a\rb\n"'
	on one fails forged '@desk@two?t: do: echo @reply: VYOMA_TIMER:x'
	on one fails too-long '@desk@two?t: do: printf "@reply: %70000s\n" x'
	on two freeze pong
	on one prints_lines caller '@pong@two?t: a'
	on two link_shows '.counts."calls-in" == 6'
	on two eval 'kill -KILL "$(pid_of pong)"'
	on one has_got caller VYOMA_FAILED:t:unread
	on one prints_lines caller '@supervisor: deadline 1000'
	on one fails timeout '@desk@two?t: no answer'
	on one fails timeout '@pong@three?t: no box'
	on one prints_lines caller '@supervisor: deadline 600000'
	on two freeze desk
	on one act caller 'seq -f "@desk@two?%.0f: x" 513'
	on one has_got caller VYOMA_FAILED:513:too-many
}

test_a_call_never_starts_after_its_caller_has_timed_out() {
	caller_and_callees
	on one prints_lines caller '@supervisor: deadline 2000'
	# It is held up in the broker, before the far link, in the far inbox, and behind a full one.
	broker_signal STOP
	on one fails timeout '@desk@two?t: in the broker'
	broker_signal CONT
	on one prints_lines caller '@desk@two: 1'
	on two has_got desk 1
	on two freeze link
	on one fails timeout '@desk@two?t: before the link'
	on two thaw link
	on one prints_lines caller '@desk@two: 2'
	on two has_got desk 2
	on two freeze desk
	on one fails timeout '@desk@two?t: in the inbox'
	on one act caller 'printf "@desk@two: do: : %60000s\n" 1 2 3 4 5'
	on one fails timeout '@desk@two?t: behind a full inbox'
	on two thaw desk
	on one prints_lines caller '@desk@two: 3'
	on two has_got desk 3
	# Nor is it kept for a broker that is away.
	broker_kill
	on one fails timeout '@desk@two?t: with no broker'
	broker_start
	on one prints_lines caller '@desk@two: 4'
	on two has_got desk 4
}

test_a_call_runs_once_though_it_or_its_answer_is_lost() {
	caller_and_callees
	broker_signal STOP
	on one prints_lines caller '@clerk@two?t: lost'
	on one link_shows '.counts."calls-out" == 2'
	broker_kill
	broker_wipe
	broker_start
	on two eventually has_at_least clerk 1
	# Meanwhile the caller's link sends copies, since it hears no outcome.
	sleep 4
	broker_signal STOP
	on two prints_lines clerk "$(on two got clerk | cut -d : -f 1): found"
	sleep 1
	broker_kill
	broker_wipe
	broker_start
	on one has_got caller VYOMA_ANSWER:t:found
	is 1 "$(on two got clerk | wc -l)"
	on two link_shows '.counts."calls-in" == 2'
}

test_a_call_is_not_run_again_by_the_next_link_and_the_next_call_works() {
	caller_and_callees
	on one prints_lines caller '@supervisor: deadline 15000' '@desk@two?t: once'
	on two has_got desk once
	on two bounce link
	on one has_got caller VYOMA_FAILED:t:timeout
	is '' "$(on two got desk)"
	# The caller's link has not heard of this restart.
	on one prints_lines caller '@supervisor: deadline 60000' '@pong@two?t: b'
	on one has_got caller 'VYOMA_ANSWER:t:pong to b'
	on two link_restart
	on two eventually link_is_up
	on one prints_lines caller '@pong@two?t: c'
	on one has_got caller 'VYOMA_ANSWER:t:pong to c'
}

test_calls_that_time_out_behind_a_waiting_line_take_no_room() {
	local round

	caller_and_callees
	on one prints_lines caller '@gone@two: waits' '@supervisor: deadline 5000'
	for round in {1..4}; do
		on one act caller "printf '@gone@two?%s: %60000s\n' $(printf "$round%s x " {1..7})"
		on one has_got caller "$(seq -f "VYOMA_FAILED:$round%.0f:timeout" 6)" "VYOMA_FAILED:${round}7:timeout"
	done
}

test_a_call_keeps_its_place_among_lines() {
	caller_and_callees
	broker_kill
	on one link_shows '.up == false'
	on one act caller 'for n in 1 2 3; do seq -f "@desk@two: %100.0f" ${n}001 ${n}999; echo "@desk@two?t: $((n + 1))000"; done'
	on one link_shows '.counts."calls-out" == 4'
	broker_start
	on two has_counted desk 1001-4000
}
