# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# Topics, calls and timers, as vyomactl and libvyoma use them and report them.

library=$build/tools/testing/e2e/library

# puppet NAME OPTION...: an app that prints, with printf's escapes, each "say" line that it is sent.
puppet() {
	start "$@" --native sh -c 'while read -r word rest; do
		[ "$word" != say ] || printf "$rest\n"
		[ "$word" != sync ] || echo "@reply: ok"; done'
}

# say NAME LINE...: returns once the puppet has printed them.
say() {
	local IFS=$'\n' lines

	lines="${*:2}"
	vyomactl send "$1" say "${lines//$'\n'/\\n}"
	prints ok vyomactl call "$1" sync --timeout "$patience"
}

test_sub_prints_kept_lines_then_new_ones() {
	local line

	puppet meter --retain 'meter/#'
	say meter '@/meter/1: old' '@/meter/1: \033[2J: 5' '@/other: x'
	mkfifo lines
	vyomactl sub 'METER/#' +/2 --count 3 >lines &
	exec {lines}<lines
	read -r -t "$patience" -u "$lines" line
	is $'meter/1 \e[2J: 5' "$line"
	vyomactl pub nobody/hears x
	vyomactl pub Meter/2 once -5
	vyomactl pub meter ''
	wait $!
	is $'meter/2 once -5\nmeter ' "$(cat <&"$lines")"

	has 'meter/1 \x1b[2J: 5' "$(script -qec 'vyomactl sub meter/1 --timeout 0' /dev/null </dev/null)"
	refuses 1 'only 1 of 2 lines came' vyomactl sub meter/+ --json --count 2 --timeout 0.5
	is '{"topic":"meter/1","text":"\u001B[2J: 5"}' "$out"
	exits 0 timeout "$patience" bash -o pipefail -c 'vyomactl sub "#" | head -c 7'
	is 'meter/1|' "$out|$err"
	refuses 1 'cannot write the output' sh -c 'vyomactl sub "#" >/dev/full'
}

test_pub_and_sub_say_what_is_wrong() {
	refuses 2 'wildcard, which is only for subscribing' vyomactl pub meter/+ x
	refuses 2 "does not begin with '/', so leave that out" vyomactl pub /meter x
	refuses 2 "'a\x1bb' is not a pattern" vyomactl sub $'a\eb'
	refuses 2 "'#' must be the whole last level" vyomactl topics 'meter#'
	refuses 1 'one line' vyomactl pub meter $'x\n@other: y'
	start deaf --subscribe big --native sh -c 'echo "@supervisor: ready"; exec sleep 1000'
	for _ in 1 2 3; do
		vyomactl pub big "$(printf %065536d 0)"
	done
	refuses 1 "a subscriber's inbox is full" vyomactl pub big "$(printf %065536d 0)" --timeout 0.1
}

test_reports_show_topics_calls_and_timers() {
	local usage='[.subscriptions, .published, .unheard, .kept, .calls_made, .calls_failed,
		.calls_pending, .calls_answered, .timers] | tojson'

	start plain --native sh -c 'cat >/dev/null'
	lacks SUBS "$(vyomactl top)"
	puppet logger --subscribe 'meter/+/power' --subscribe alarm
	puppet meter --retain 'meter/#'
	say meter '@supervisor: deadline 4000000' '@supervisor: after 4000000 t' '@nobody?a: x' \
		'@logger?b: sync' '@plain?c: x' '@/meter/1/power: 1\t\033' '@/meter/1/volts: 2' '@/x: 3'
	eventually says 1 field logger .calls_answered

	exits 0 vyomactl topics
	is 'TOPIC PUBLISHER AGE KEPT LINE
meter/1/power meter 0s 1 \x1b
meter/1/volts meter 0s 2

SUBSCRIBER PATTERN
logger alarm
logger meter/+/power' "$(sed -E 's/ +/ /g; s/ [0-9ms]+s / 0s /' <<<"$out")"
	is 'meter/1/power meter/+/power' "$(vyomactl topics +/1/power --json |
		jq -r '[.kept[].topic, .subscriptions[].pattern] | join(" ")')"

	exits 0 vyomactl status
	has '  subscribes  alarm
              meter/+/power
  calls in    1 answered' "$out"
	has '  published  3, 2 unheard, 2 kept
  calls out  3, 1 failed, 1 under way
  timers     1' "$out"
	[[ $out == *'lines out  0, dropped 0' ]] || fail "the last, plain, has more: $out"
	is '[[],3,2,2,3,1,1,0,1]' "$(field meter "$usage")"
	is '[["alarm","meter/+/power"],0,0,0,0,0,0,1,0]
[[],3,2,2,3,1,1,0,1]
[null,null,null,null,null,null,null,null,null]' "$(vyomactl top --json | jq -r ".apps[] | $usage")"
	[[ $(vyomactl top) =~ 'INBOX  SUBS  KEPT  CALLS  TIMERS'.*meter\ .*%\ +0\ +2\ +1\ +1$'\n' ]]
}

test_monitor_shows_topics_and_calls() {
	local file

	start pong "$examples/pong.wasm"
	puppet logger --subscribe 'meter/#'
	puppet a
	vyomactl monitor a >by-sender &
	vyomactl monitor logger /Lamp/+ --json >by-topic &
	for file in by-sender by-topic; do
		eventually eval "vyomactl send a probe; vyomactl pub meter probe; grep probe $file"
	done
	say a '@/other: 0' '@/meter/1: 1' '@nobody?T_1: x' '@pong?7: hello' '@/lamp/2: 2' '@logger?8: end'
	eventually grep 'answer 7' by-sender
	eventually grep '"end"' by-topic
	has 'a -> /meter/1: 1' "$(<by-sender)"
	has 'supervisor -> a (failure T_1): not-running' "$(<by-sender)"
	has 'a -> pong (call 7): hello' "$(<by-sender)"
	has 'pong -> a (answer 7): pong to hello' "$(<by-sender)"
	is '{"type":"message","name":"a","to":"/meter/1","text":"1"}
{"type":"message","name":"a","to":"/lamp/2","text":"2"}
{"type":"message","name":"a","to":"logger","step":"call","tag":"8","text":"end"}' \
		"$(grep -v probe by-topic | head -n 3)"
}

test_the_library_publishes_and_subscribes() {
	puppet meter --retain 'meter/#'
	say meter '@/meter/1: a:b'
	"$library" topics
}

test_the_library_makes_calls() {
	local pid

	shell_app counter 'while read -r line && [ "$line" != die ]; do echo "@reply: $((n += 1))"; done
		exit 1' '[limits]' 'inbox = "4K"'
	shell_app deaf 'echo "@supervisor: ready"; exec sleep 1000'
	row counter 'hold = true'
	row deaf
	boot
	start pong "$examples/pong.wasm"
	start later --show-sender --native sh -c 'read -r a; read -r b; echo "$b"; echo "$a"'
	ready counter deaf
	pid=$(pid_of counter)
	kill -STOP "$pid"
	eventually grep '^State:.T' "/proc/$pid/status"
	"$library" calls "$pid"
	is null "$(field pong .dropped_out.stuck)"
	is 3 "$(field counter .dropped_in.timeout)"
}
