# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2034 # the harness sets variables, and eval uses ours
# Lines between two boxes: each once and in order, whatever happens to the broker and to the boxes.

# shellcheck source=tools/testing/link/talk.sh
. "$top/tools/testing/link/talk.sh"

patience=300

# sender_and_sink SINK [ACTOR-LINE [LINK-LINE]]: "source" on box one may send to "sink" on box two.
sender_and_sink() {
	boxes one two
	on one site "actor source 'peers = [\"sink@two\"]' '${2:-}'" "${3:-}"
	on two site "$1 sink" 'expose = ["sink"]'
}

# with_link_stopped COMMAND
with_link_stopped() {
	vyomactl stop link
	spool=$(dirname "$(find state -name 'spool*' -type f -print -quit)")
	eval "$1"
	vyomactl start link
}

# overhear: all messages between boxes go to "traffic", each as its topic and its first line.
overhear() {
	certify office
	client office mosquitto_sub -t 'vyoma/+/$to/+' -t vyoma/office/sync -v |
		grep --line-buffered ^vyoma/ >traffic &
	eventually eval 'client office mosquitto_pub -t vyoma/office/sync -m 1; grep -q sync traffic'
}

# says_to_two BOX PAYLOAD: as a box of that name, with its own certificate.
says_to_two() {
	printf '%b' "$2" | client "$1" mosquitto_pub -q 1 -t "vyoma/$1/\$to/two" -s
}

test_each_comes_once_and_in_order_while_the_broker_is_killed_and_loses_its_state() {
	local name sent

	broker_start
	boxes one two
	on one site 'actor source "peers = [\"sink@two\"]" "[limits]" "rate = 500"; sink sink' 'expose = ["sink"]'
	on two site 'actor source "peers = [\"sink@one\"]" "[limits]" "rate = 500"; sink sink' 'expose = ["sink"]'
	for sent in {0..21000..3000}; do
		on one counts source sink@two $((sent + 1)) $((sent + 3000))
		on two counts source sink@one $((sent + 1)) $((sent + 3000))
		on one eventually has_at_least sink $((sent + 1))
		# A broker that has hung for a moment has lines and acks in it when it dies.
		broker_signal STOP
		sleep "0.$((RANDOM % 10))"
		broker_kill
		broker_wipe
		broker_start
	done
	for name in one two; do
		on $name has_counted sink 1-24000
		on $name link_shows '.waiting == 0 and .counts.gaps == null and .dropped == {}'
	done
	on two link_shows '.counts.resends > 0'
}

test_each_comes_once_and_in_order_through_restarts_and_reboots_of_either_box() {
	local step seen

	sender_and_sink slow_sink
	on one counts source sink@two 1 6000 40
	on one link_shows '.waiting == 6000'
	broker_start
	for step in 'on two link_restart' 'on one link_restart' 'on two vyomactl restart sink' \
		'reboot_box two' 'reboot_box one' 'on two link_restart'; do
		seen=$(on two got sink | wc -l)
		((seen > 5800)) || on two eventually has_at_least sink $((seen + 100))
		$step
	done
	on one counts source sink@two 6001 6100 40
	on two has_counted sink 1-6100
	on one link_shows '.waiting == 0'
	on two link_shows '.counts.gaps == null and .counts."unclean-ends" == null'
}

test_lines_go_on_when_either_box_has_lost_its_spool_or_got_an_old_one_back() {
	broker_start
	sender_and_sink sink
	on one counts source sink@two 1 100
	on two has_counted sink 1-100
	on one link_shows '.counts."lines-out" == 100'
	on two with_link_stopped 'rm "$spool"/spool*'
	on one counts source sink@two 101 200
	on two has_counted sink 1-200
	on one link_shows '.counts."lines-out" == 200'
	on one with_link_stopped 'rm "$spool"/spool*'
	on one counts source sink@two 201 210
	on two has_counted sink 1-210
	on two logged link 'one has begun a new series of lines for sink'
	on one link_shows '.counts."lines-out" == 10'
	on one with_link_stopped 'cp -a "$spool" old'
	on one counts source sink@two 211 300
	on one link_shows '.counts."lines-out" == 90'
	on one with_link_stopped 'rm "$spool"/spool*; cp -a old/spool* "$spool"'
	on one counts source sink@two 301 310
	on two has_counted sink 1-310
	on one logged link 'may be an old copy'
}

test_a_killed_link_loses_no_more_than_its_last_second_and_that_shows() {
	local runs

	broker_start
	sender_and_sink sink $'[limits]\nrate = 200'
	on one counts source sink@two 1 4000
	on two eventually has_at_least sink 300
	on two bounce link
	on two eventually has_at_least sink 1200
	broker_kill
	sleep 3
	on one bounce link
	broker_start
	on two eventually grep -x 4000 state/data/sink/got
	on two logged link 'the lines from one for sink jump from number'
	on two link_shows '.counts.gaps > 0 and .counts."unclean-ends" == 1'
	runs=$(on two runs_of sink)
	echo "# $runs"
	# Each of the two kills may make one break, of a second's lines. The disk of a busy guest is slow.
	[[ $runs =~ ^1-([0-9]+\ [0-9]+-){0,2}4000$ ]] || fail "$runs"
	is '' "$(grep -oE '[0-9]+ [0-9]+' <<<"$runs" | awk '$2 - $1 > 400 || $1 - $2 > 400')"
}

test_lines_wait_for_an_exposed_app_that_has_never_run() {
	broker_start
	boxes one two
	on one site 'actor source "peers = [\"sink@two\"]"'
	on two site 'sink other' 'expose = ["sink"]'
	on two eventually link_is_up
	on one counts source sink@two 1 100
	on one link_shows '.up and .waiting == 100'
	sleep 5
	on two eval 'sink sink; vyomactl reload'
	on two has_counted sink 1-100
	on two link_shows '.dropped == {}'
}

test_a_full_spool_drops_its_oldest_lines_and_the_rest_come() {
	local dropped

	broker_start
	sender_and_sink sink '' 'spool = "1M"'
	on one counts source sink@two 1 10
	on two has_counted sink 1-10
	on one link_shows '.counts."lines-out" == 10'
	on two vyomactl stop link
	on one counts source sink@two 11 20000 200
	on one link_shows '.waiting + (.dropped | add) == 19990'
	sleep 3
	dropped=$(on one link_status '.dropped | add')
	on two vyomactl start link
	on two eventually grep -x ' *20000' state/data/sink/got
	on two sort -cnu state/data/sink/got
	is $((20000 - dropped)) "$(on two got sink | wc -l)"
	on two link_shows '.counts.gaps > 0'
	on one link_shows '.waiting == 0'
}

test_a_full_inbox_a_stopped_app_and_an_absent_box_hold_up_no_other() {
	broker_start
	boxes one two
	on one site 'actor source "peers = [\"stuck@two\", \"off@two\", \"sink@two\", \"sink@three\"]"'
	on two site 'sink stuck; sink off; sink sink' 'expose = ["stuck", "off", "sink"]'
	on two freeze stuck
	on two vyomactl stop off
	on one counts source stuck@two 1 10000 100
	on one counts source off@two 1 2000 100
	on one counts source sink@three 1 2000 100
	on one counts source sink@two 1 2000 100
	on two has_counted sink 1-2000
	on one link_shows '.waiting > 10000 and .waiting < 14000'
	on two thaw stuck
	on two vyomactl start off
	on two has_counted stuck 1-10000
	on two has_counted off 1-2000
	on one link_shows '.waiting == 2000 and .dropped == {}'
}

test_an_absent_box_is_asked_ever_more_rarely_and_served_when_it_returns() {
	local before

	broker_start
	overhear
	sender_and_sink sink
	on two vyomactl stop link
	on one eventually link_is_up
	on one counts source sink@two 1 10
	eventually grep knock traffic
	on one link_shows '.waiting == 10'
	sleep 40
	before=$(grep -c knock traffic)
	((before <= 6)) || fail "$before knocks"
	is 1 "$(grep -c '1 lines sink [0-9]* 1 1 ' traffic)"
	# The next knock is as far off as all before it, and is not waited for.
	eventually eval '(($(grep -c knock traffic) > before))'
	on two vyomactl start link
	on two has_counted sink 1-10
	is $((before + 1)) "$(grep -c knock traffic)"
	# Then nothing is left with the broker, nothing is sent, and neither link wakes.
	eventually grep -F '$to/two (null)' traffic
	exits 27 client office mosquitto_sub -t 'vyoma/+/$to/+' -W 2
	is '' "$out"
	before=$(wc -l <traffic)
	on one eval 'grep -h ^voluntary "/proc/$(pid_of link)/status" >before; sleep 10
		(($(grep -h ^voluntary "/proc/$(pid_of link)/status" | cut -f 2) - $(cut -f 2 before) <= 2))'
	is "$before" "$(wc -l <traffic)"
}

talkers() {
	actor asker "peers = [\"pong@$1\", \"desk@$1\"]"
	setting asker 'show_sender = true'
	actor desk
	setting desk 'show_sender = true'
	actor plain "peers = [\"pong@$1\"]"
	pong pong
}

test_replies_and_show_sender_work_both_ways() {
	local here there

	broker_start
	boxes one two
	on one site 'talkers two' 'expose = ["pong", "desk"]'
	on two site 'talkers one' 'expose = ["pong", "desk"]'
	for here in one:two two:one; do
		there=${here#*:} here=${here%:*}
		on "$here" prints_lines plain "@pong@$there: a" "@Pong@${there^^}: " "@pong@$there:  b é "
		on "$here" has_got plain 'pong to a' 'pong to ' 'pong to  b é '
		on "$here" prints_lines asker "@pong@$there: c"
		on "$here" has_got asker "@pong@$there: pong to c"
		on "$here" prints_lines asker "@desk@$there: d"
		on "$there" has_got desk "@asker@$here: d"
		# A reply to a reply: each of the two has now sent to the other.
		on "$here" act asker "echo '@desk@$there: do: echo \"@reply: do: echo @reply: e\"'"
		on "$there" has_got desk "@asker@$here: e"
	done
	on one act plain 'printf "@pong@two: %65000s\n" end'
	on one has_got plain "$(printf 'pong to %65000s' end)"
}

test_a_reply_outlives_a_restart_of_the_box_that_asked() {
	broker_start
	boxes one two
	on one site 'talkers two'
	on two site 'talkers one' 'expose = ["pong"]'
	on two freeze pong
	on one prints_lines plain '@pong@two: a'
	on one link_shows '.counts."lines-out" == 1'
	on one eval 'box_stop; box_kill'
	on two thaw pong
	on two link_shows '.waiting == 1'
	on one box_start
	on one has_got plain 'pong to a'
}

test_a_line_for_an_app_that_is_not_exposed_is_dropped_and_counted() {
	broker_start
	boxes one two
	on one site 'actor source "peers = [\"private@two\", \"link@two\", \"sink@two\"]"'
	on two site 'sink sink; sink private "peers = [\"other@one\"]"' 'expose = ["sink"]'
	on one counts source private@two 1 5000 40
	on one prints_lines source '@link@two: a' '@unlisted@two: c' '@sink@two: d'
	on two has_got sink d
	on one link_shows '.waiting == 0 and .counts."lines-out" == 5002'
	on one event 'drop.*unlisted@two.*denied.*'
	says_to_two three '1 lines private 1 1 1 1\nR other private\n nobody asked\n'
	on two link_shows '.dropped == {"not-exposed": 5001, "not-asked": 1}'
	is '' "$(on two got private)"
}

test_one_box_cannot_pose_as_another() {
	local line='1 lines desk 1 1 1 1\nL asker desk\n open the door\n'

	broker_start
	overhear
	boxes two
	on two site 'talkers one' 'expose = ["desk"]'
	on two eventually link_is_up
	on two prints_lines asker '@pong@one: a'
	eventually grep '1 lines pong' traffic
	# Under the other's name, the broker refuses it.
	printf '%b' "$line" | client three mosquitto_pub -q 1 -t 'vyoma/one/$to/two' -s || true
	# Under its own, it cannot name a box, spell itself like one, or reply or acknowledge for one.
	says_to_two three "${line/asker/asker@one}"
	says_to_two One "$line"
	says_to_two three '1 lines asker 1 1 1 1\nR pong asker\n forged\n'
	says_to_two three "1 ack 1 1 pong $(awk '$3 == "lines" { print $5; exit }' traffic) 2 2 0\n"
	says_to_two three "$line"
	on two has_got desk '@asker@three: open the door'
	on two link_shows '.dropped == {"malformed": 2, "not-asked": 1} and .waiting == 1'
	is '' "$(on two got asker)"
}

test_what_is_no_message_is_dropped_and_counted() {
	broker_start
	boxes two
	on two site 'sink sink' 'expose = ["sink"]'
	on two eventually link_is_up
	says_to_two three 'hello'
	says_to_two three '1 lines sink 1 1 1 1\nL a sink\n no end'
	says_to_two three '2 lines sink 1 1 1 1\nL a sink\n from the future\n'
	says_to_two three "1 lines sink 1 1 1 1\nL a sink\n $(printf %110000s '')\n"
	head -c 10M /dev/zero | client three mosquitto_pub -q 1 -t 'vyoma/three/$to/two' -s
	says_to_two three "1 lines sink 1 1 1 1\nL $(printf 'a%.0s' {1..128}) sink\n no room for the box\n"
	says_to_two three '1 lines sink 1 1 2 1\nL a sink\n VYOMA_SYSTEM:down:x\n a\rb\n sound\n'
	says_to_two three '1 lines sink 1 1 4 1\nL a sink\n sound\n again\n'
	says_to_two three '1 lines sink 1 1 9 1\nL a sink\n too early\n'
	says_to_two three '1 lines sink 1 1 6 1\nL a sink\n last\n'
	on two has_got sink sound again last
	on two link_shows '.dropped == {"malformed": 2, "unknown-version": 1, "too-long": 3, "forged": 1, "stray-cr": 1}'
}
