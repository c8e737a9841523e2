# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets the variables
# What the other tests of this folder take for granted.

publish_from_box() {
	mosquitto_pub -V 5 -h "${broker_address%:*}" -p "${broker_address#*:}" --cafile /mnt/share/certs/ca.crt \
		--cert "/mnt/share/certs/$box.crt" --key "/mnt/share/certs/$box.key" -q 1 -r "$@"
}

test_the_broker_keeps_each_box_under_its_own_name() {
	broker_start
	boxes one
	on one publish_from_box -t vyoma/two/reading -m forged || true
	on one publish_from_box -t vyoma/one/reading -m real
	exits 27 client office mosquitto_sub -t 'vyoma/+/reading' -v -W 2
	is 'vyoma/one/reading real' "$out"
	broker_kill
	broker_wipe
	broker_start
	exits 27 client office mosquitto_sub -t 'vyoma/+/reading' -v -W 1
	is '' "$out"
}

# 10.0.2.2 is QEMU's name for the host's loopback, so the broker is there for all but the rule.
test_a_box_reaches_the_broker_by_one_port_and_has_no_other_route() {
	broker_start
	boxes one
	on one socat -u /dev/null "TCP:$broker_address"
	is 'eth0 0002000A' "$(on one awk 'NR > 1 { print $1, $2 }' /proc/net/route)"
	for address in 10.0.2.2 "${broker_address%:*}"; do
		exits 1 on one socat -u /dev/null "TCP:$address:$(broker_port),connect-timeout=3"
	done
}

test_a_disk_outlives_a_reboot_and_a_power_cut() {
	boxes one
	on one eval 'echo first >file'
	power_off one
	power_on one
	on one eval 'echo second >>file; sync file'
	power_cut one
	power_on one
	prints $'first\nsecond' on one cat file
}
