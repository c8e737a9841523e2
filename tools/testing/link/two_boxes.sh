# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets the variables
# Two boxes, as their operator sees them.
#
# The first test takes its commands from Documentation/two-boxes.rst, with the listener and the rule
# that Vyoma ships. This host is the hub: only its folders, its port and its init system differ.

# commands STEP
commands() {
	sed -n "/^\.\. step: $1\$/,/^[^ .]/s/^    //p" "$top/Documentation/two-boxes.rst"
}

# The broker listens on loopback alone, and has what Debian's own mosquitto.conf would give it.
restart_hub() {
	sed "s|/etc/mosquitto|$work/hub|; s/^listener 8883/listener $(broker_port) 127.0.0.1/" \
		hub/conf.d/vyoma.conf >hub/mosquitto.conf
	printf '%s\n' "user $(id -un)" 'persistence true' "persistence_location $work/hub/" >>hub/mosquitto.conf
	broker_stop
	"$top/build/tools/testing/servers/mosquitto" -c hub/mosquitto.conf &>>broker.log &
	echo $! >broker.pid
	disown
	eventually listening "$(broker_port)"
}

on_hub() {
	eval "$(commands "$1" | sed "s|/etc/mosquitto|hub|; s|/usr/share/vyoma|$top/packaging|
		s/ -o mosquitto//; s/^systemctl restart mosquitto/restart_hub/
		s/-p 8883/-p $(broker_port)/; s/^mosquitto_sub/& -W $patience/")"
}

run_step() {
	eval "$(commands "$1")"
}

# The box as its packages leave it, with a name server's part played by /etc/hosts.
install_box() {
	echo "${broker_address%:*} hub.example.org" >/run/hosts
	chmod 644 /run/hosts
	mount --bind /run/hosts /etc/hosts
	ln -s /etc/vyoma etc
	cp "$top/packaging/boot.toml" /mnt/share/{ca.crt,"$box.crt","$box.key"} /etc/vyoma/
	box_start
}

# hub_client NAME PROGRAM ARG...: with a certificate and a function of the page.
hub_client() {
	# shellcheck disable=SC2046 # a word for each option
	"$2" $(as "$1") -V 5 "${@:3}"
}

# refused NAME TOPIC
refused() {
	has 'Not authorized' "$(hub_client "$1" mosquitto_pub -t "$2" -m x 2>&1)"
}

test_from_nothing_to_two_boxes() {
	local name

	mkdir -p hub/{certs,conf.d}
	boxes plant-7 plant-8
	on_hub certificates
	on_hub broker
	for name in plant-7 plant-8; do
		on $name install_box
		on $name run_step $name
		on $name eventually link_is_up
	done
	on_hub subscribe
	on plant-7 run_step publish
	on plant-7 eventually says 1 field link .link.counts.sent
	# With the collector's client id, this would wipe the collector's session.
	hub_client office mosquitto_pub -i collector -t vyoma/office/hello -m x
	prints 'vyoma/plant-7/meter/1/power 12' on_hub collect

	broker_stop
	on plant-7 eventually says false link_status .up
	on plant-7 run_step publish
	on plant-7 eventually says 1 field link .link.waiting
	restart_hub
	prints 'vyoma/plant-7/meter/1/power 12' on_hub collect

	on plant-8 eventually link_is_up
	prints 'ringing for fire' on plant-7 run_step call
	on plant-7 vyomactl send alarm@plant-8 smoke
	on plant-7 eventually says 0 field link .link.waiting
	on_hub order
	on plant-8 logged alarm 'heard VYOMA_TOPIC:office/orders/new:close valve 3$'
	for name in plant-7 plant-8; do
		prints 'true null' on $name field link '.link | "\(.up) \(.cause)"'
	done

	vyomactl keygen ops --no-password
	printf '%s\n' "broker = 'mqtts://localhost:$(broker_port)'" 'ca = "ca.crt"' 'cert = "operator.crt"' \
		'key = "operator.key"' 'fleet_key = "ops.key"' 'boxes = ["plant-7"]' >fleet.toml
	on plant-7 eval 'echo "fleet_key = \"/mnt/share/ops.pub\"" >>etc/boot.toml; vyomactl reload'
	eventually vyomactl fleet status plant-7 --config fleet.toml
	has ' connected' "$(vyomactl fleet logs plant-7 link --config fleet.toml)"

	has 'Not authorized' "$(on_hub forge 2>&1)"
	refused collector 'vyoma/$fleet/to/plant-7/ping'
	refused operator vyoma/plant-7/meter/1/power
	hub_client operator mosquitto_pub -r -t 'vyoma/operator/$to/plant-8' -m private
	hub_client operator mosquitto_pub -r -t vyoma/operator/reading -m public
	exits 27 hub_client collector mosquitto_sub -t 'vyoma/operator/#' -W 1
	is public "$out"
	exits 27 hub_client office mosquitto_sub -t 'vyoma/operator/#' -W 1
	is '' "$out"
}

set_up_caller() {
	mkdir etc
	echo 'audit = true' >etc/boot.toml
	link_section
	box_start
}

set_up_callee() {
	keeper alarm
	keeper door
	link_section 'expose = ["alarm", "absent"]'
	box_start
	vyomactl monitor link >seen &
	asleep $!
}

test_the_tools_name_apps_on_other_boxes() {
	broker_start
	boxes plant-7 plant-8
	on plant-7 set_up_caller
	on plant-8 set_up_callee
	on plant-7 eventually link_is_up
	on plant-8 eventually link_is_up
	prints ring on plant-7 tell Alarm@Plant_8 'echo ring'
	on plant-7 refuses 1 'add it to expose' tell door@plant-8 'echo ring'
	on plant-7 refuses 1 'absent@plant-8 is not running' tell absent@plant-8 'echo ring'
	on plant-7 refuses 1 "has not answered: see 'vyomactl status link'" \
		vyomactl call alarm@plant-9 ring --timeout 1
	on plant-8 eventually grep -E '^vyomactl/[0-9]+@plant-7 -> alarm .*: echo ring$' seen
	on plant-7 eventually eval 'vyomactl logs --audit | grep -E "vyomactl/[0-9]+ -> alarm@plant-8 .*: echo ring$"'
	has $'\nvyoma_link_up 1\n' "$(on plant-7 vyomactl metrics | tee scrape)"
	"$top/build/tools/testing/servers/promtool" check metrics <scrape
	is true "$(on plant-7 vyomactl top --json | jq .link.up)"
}
