# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2119 # harness.sh sets the variables; the broker needs no settings
# The link where only a guest will do: with the module, a disk that is full, a clock that is wrong
# and no network. host/uplink.sh has what needs none of these, and link/readings.sh the long forms.

# shellcheck source=tools/testing/link/piped.sh
. "$top/tools/testing/link/piped.sh"

publish() {
	vyoma-run --native --name meter seq -f '@/meter/1: %01000.0f' "$1" "$2"
}

uptime_secs() {
	cut -d . -f 1 /proc/uptime
}

set_clock() {
	date -s "@$((booted + $(uptime_secs)))" >/dev/null
}

test_readings_outlive_a_clock_at_1970_a_kill_and_a_full_disk() {
	local began=$EPOCHSECONDS dropped time

	booted=$((EPOCHSECONDS - $(uptime_secs)))
	piped_begin
	mosquitto_with
	listen
	mkdir etc state
	mount -t tmpfs -o size=600K state state
	trap 'piped_end; set_clock; umount -l state' EXIT
	rmdir run
	ln -s /run/vyoma/link run
	printf '%s\n' '[link]' 'box = "one"' "broker = \"mqtts://127.0.0.1:$(broker_port)\"" \
		'ca = "../certs/ca.crt"' 'cert = "../certs/one.crt"' 'key = "../certs/one.key"' \
		'export = ["meter/#"]' 'import = ["office/#"]' >etc/boot.toml
	date -s 1970-01-02 >/dev/null
	boot
	publish 1 10
	eventually grep -rq 0010 state/data/@link
	eventually grep '"clock".*says 1970-01-02' run/status.json
	kill -KILL "$(pid_of link)"
	event 'death link.*'
	publish 11 20
	eventually grep -rq 0020 state/data/@link
	cat /dev/zero >state/filler 2>/dev/null || true
	publish 21 200
	eventually grep '"dropped":{"disk-full":.*"spool_cause":"disk-full"' run/status.json
	# A commit that needs no room must not end the warning.
	sleep 3
	prints '"disk-full"' status .spool_cause

	set_clock
	vyomactl sub 'office/#' --count 1 >down &
	vyomactl stop link
	dropped=$(status '.dropped["disk-full"]')
	vyomactl start link
	heard 200
	is "$((dropped + 1))-200" "$(runs)"
	is '' "$(awk 'substr($3, 5) - $2 != 10000000 - 10' heard)"
	time=$(sed -n '1s/.*time:\([0-9]*\)[0-9]\{3\} .*/\1/p' heard)
	((began - 2 <= time && time <= EPOCHSECONDS))

	printf '%s\n' $'a\r@supervisor: kill link' VYOMA_SYSTEM:x real | office_says orders -l
	wait $!
	is 'office/orders real' "$(<down)"
	eventually grep '"stray-cr":1,"forged":1' run/status.json
}

test_a_name_that_does_not_resolve_is_the_cause() {
	work=$PWD
	mkdir run
	link_start 'host: "hub.invalid"'
	eventually grep '"cause":"dns".*hub.invalid' run/status.json
}
