# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2034 # the harness sets the variables, and reads $patience
# Readings on their way up from a box, through all that can happen to it.

# shellcheck source=tools/testing/link/heard.sh
. "$top/tools/testing/link/heard.sh"

begin() {
	rm -f heard
	broker_start
	[ "$BROKER" = mochi ] || office_keeps_listening 'vyoma/one/meter/#'
	boxes one
	on one link_section 'export = ["meter/#"]'
	on one box_start
	on one eventually link_is_up
}

publish() {
	vyoma-run --native --name meter seq -f '@/meter/1: %.0f' "$1" "$2"
}

# publish_long FIRST LAST: from the host. Each has 1,000 bytes.
publish_long() {
	on one vyoma-run --native --name meter seq -f '@/meter/1: %01000.0f' "$1" "$2"
}

has_heard() {
	grep -q "^[^ ]* 0*$1 " heard
}

test_100000_pass_outages_broker_restarts_and_reboots() {
	local patience=600 round

	begin
	for round in {0..9}; do
		# Each of these but the first comes while readings are on their way.
		case $((round % 5)) in
		1) broker_stop ;;
		2) broker_start ;;
		3) reboot_box one ;;
		4) broker_stop && reboot_box one && broker_start ;;
		esac
		on one publish $((round * 10000 + 1)) $((round * 10000 + 10000))
		((round % 5 == 1)) || eventually has_heard $((round * 10000 + 100))
	done
	eventually has_heard 100000
	is 1-100000 "$(runs)"
	is '' "$(awk '$3 != "seq:" $2' heard)"
	echo "# $(($(wc -l <heard) - 100000)) came twice"
}

# Publishes from FIRST on, about 50 a second, and notes each on the host with the box's uptime.
tick() {
	local number=$1 never uptime

	mkfifo /run/never."$1"
	exec {never}<>/run/never."$1"
	while :; do
		echo "@/meter/1: $number"
		read -r uptime _ </proc/uptime
		echo "$((number++)) $uptime" >>"/mnt/share/ticks.$1"
		read -rt 0.02 -u "$never" || true
	done
}

start_ticking() {
	tick "$1" | vyoma-run --native --name "meter-$1" cat &>/dev/null &
	eventually test -s "/mnt/share/ticks.$1"
}

has_ticked() {
	(($(wc -l <"ticks.$1") >= $2))
}

# Wherever a reading is missing, the numbers must jump. 9000000 only marks the end.
the_numbers_show_each_loss() {
	numbers_are_unique
	is 1 "$(cut -d ' ' -f 5 heard | sort -u | wc -l)"
	is '' "$(awk '$2 != 9000000 && !seen[$2]++ {
		seq = substr($3, 5) + 0
		if (last && ($2 <= text || seq <= last || ($2 != text + 1 && seq == last + 1))) print
		text = $2; last = seq
	}' heard)"
}

# longest_loss FIRST...: in milliseconds of the box, for how long readings in a row were lost.
longest_loss() {
	awk 'FILENAME == "heard" { heard[$2]; next }
		FNR == 1 || $1 in heard { since = "" }
		NF == 2 && !($1 in heard) { if (since == "") since = $2; if ($2 - since > most) most = $2 - since }
		END { printf "%d\n", most * 1000 }' heard "${@/#/ticks.}"
}

test_a_power_cut_loses_at_most_the_last_second() {
	local patience=300 cut firsts=() loss

	begin
	for cut in {1..3}; do
		firsts+=($((cut * 100000)))
		# With no broker, all must come from the disk. With one, the cut falls into a backlog.
		((cut != 1)) || broker_stop
		((cut != 3)) || broker_start
		on one start_ticking "${firsts[-1]}"
		eventually has_ticked "${firsts[-1]}" 100
		sleep "0.$((RANDOM % 10))"
		power_cut one
		power_on one
		on one box_start
	done
	on one publish 9000000 9000000
	eventually has_heard 9000000
	the_numbers_show_each_loss
	is '' "$(on one find state -name '*.damaged')"
	loss=$(longest_loss "${firsts[@]}")
	echo "# the longest loss was $loss ms"
	# The second is 900 ms and a sync, which can be slow on an emulated disk.
	((loss < 1500))
}

test_a_kill_loses_at_most_the_last_second() {
	local patience=300 round loss

	begin
	on one start_ticking 1
	for round in {1..5}; do
		((round != 2)) || broker_stop
		((round != 5)) || broker_start
		eventually has_ticked 1 $(($(wc -l <ticks.1) + 50 + RANDOM % 50))
		on one bounce link
	done
	on one vyomactl kill meter-1
	on one publish 9000000 9000000
	eventually has_heard 9000000
	the_numbers_show_each_loss
	loss=$(longest_loss 1)
	echo "# the longest loss was $loss ms"
	((loss < 1500))
}

shows_on_box() {
	eventually says true link_status "$1"
}

test_a_disk_that_hangs_holds_up_no_app() {
	local patience=300 dropped

	begin
	broker_stop
	on one eval 'fsfreeze -f .
		trap "fsfreeze -u ." EXIT
		vyoma-run --native --name meter seq -f "@/meter/1: %01000.0f" 1 10000
		cd /run
		shows_on_box ".waiting + .dropped[\"disk-stalled\"] == 10000"
		cd /run/box'
	dropped=$(on one link_status '.dropped["disk-stalled"]')
	broker_start
	eventually has_heard 10000
	is $((10000 - dropped)) "$(cut -d ' ' -f 2 heard | sort -u | wc -l)"
	is '' "$(awk 'substr($3, 5) != $2 + 0' heard)"
}

test_a_full_ext4_disk_drops_the_oldest_and_recovers() {
	local patience=300 dropped

	begin
	broker_stop
	publish_long 1 200
	on one eval 'sleep 2; fallocate -l 1G filler || cat /dev/zero >>filler || true' 2>/dev/null
	publish_long 201 800
	on one eval 'cd /run; shows_on_box ".waiting + .dropped[\"disk-full\"] == 800"; sleep 3'
	dropped=$(on one link_status '.dropped["disk-full"]')
	((dropped > 0))
	on one rm filler
	publish_long 801 1500
	on one eval 'cd /run; shows_on_box ".spool_cause == null"'
	reboot_box one
	broker_start
	eventually has_heard 1500
	is "$((dropped + 1))-1500" "$(runs)"
}

test_a_half_open_connection_is_named_and_ended() {
	local patience=300

	begin
	broker_signal STOP
	on one publish 1 100
	on one shows_on_box '.cause == "timeout" and .waiting == 100'
	broker_signal CONT
	eventually has_heard 100
	is 1-100 "$(runs)"
}

boot_in_1970() {
	date -s 1970-01-02 >/dev/null
	box_start
}

test_a_reading_from_1970_leaves_with_its_true_time_after_a_reboot() {
	local patience=300 began=$EPOCHSECONDS set time

	begin
	on one box_stop
	broker_stop
	on one boot_in_1970
	on one publish 1 1
	on one shows_on_box '.waiting == 1'
	set=$EPOCHSECONDS
	on one date -s "@$set" >/dev/null
	reboot_box one
	broker_start
	eventually has_heard 1
	time=$(sed -n '1s/.*time:\([0-9]*\)[0-9]\{3\} .*/\1/p' heard)
	((began - 60 <= time && time <= set))
}
