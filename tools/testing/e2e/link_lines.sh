# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# Lines and calls between boxes, as far as one box shows them. tools/testing/link/ has two.

# shellcheck source=tools/testing/link/talk.sh
. "$top/tools/testing/link/talk.sh"

link_status() {
	field link ".link | $1"
}

far_box_says() {
	printf '%b' "$1" | mosquitto_pub -h 127.0.0.1 -q 1 -t 'vyoma/far/$to/near' -s
}

test_a_box_talks_to_itself_and_to_a_client_that_keeps_to_the_format() {
	"$top/build/tools/testing/servers/mosquitto" -c <(printf '%s\n' 'user root' \
		'listener 1883 127.0.0.1' 'allow_anonymous true' 'log_type all') &>broker.log &
	actor asker 'peers = ["pong@near", "asker@near"]'
	setting asker 'show_sender = true'
	pong pong
	printf '%s\n' '[link]' 'box = "near"' 'broker = "mqtt://127.0.0.1"' 'expose = ["pong"]' >>etc/boot.toml
	boot
	prints_lines asker '@supervisor: deadline 60000' '@pong@near: a'
	has_got asker '@pong@near: pong to a'
	prints_lines asker '@asker@near?1: b' '@pong@near?2: c'
	has_got asker VYOMA_FAILED:1:denied 'VYOMA_ANSWER:2:pong to c'

	link_shows .up
	mosquitto_sub -h 127.0.0.1 -t 'vyoma/near/$to/far' -i far >heard &
	eventually grep ': far 0 vyoma/near/' broker.log
	far_box_says '1 lines pong 7 1 1 1\nL ping pong\n d\n'
	far_box_says '1 lines pong 7 1 1 1\nL ping pong\n d\n e\n'
	far_box_says '1 lines asker 7 1 1 1\nR pong asker\n not from there\nL pong asker\n private\n'
	eventually grep '^1 lines ping ' heard
	far_box_says "$(awk '/^1 lines ping / { print "1 ack 1 1 ping", $4, $5, $5, 0; exit }' heard)\n"
	eventually grep -x ' pong to e' heard
	is $' pong to d\n pong to e' "$(grep '^ ' heard)"
	eventually grep -E '^1 ack [0-9]+ [0-9]+ pong 7 3 3 0$' heard
	link_shows '.dropped == {"not-asked": 1, "not-exposed": 2} and .waiting == 2'
}
