# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; $fleet is a topic's level
# A fleet of one real box, with the broker and the operator beside it. tools/testing/link/ has more.

# shellcheck source=tools/testing/link/simulation.sh
. "$top/tools/testing/link/simulation.sh"

test_a_box_upgrades_rolls_back_and_refuses_a_replay() {
	local topic="vyoma/\$fleet/to/one/upgrade/$app"

	office one away
	cp ops.pub etc/keys/
	printf '%s\n' '[link]' 'box = "one"' "$(head -n 1 fleet.toml)" 'fleet_key = "keys/ops.pub"' >>etc/boot.toml
	package 1 && package 2 && package 3 die-at-done
	mosquitto_sub -p "$port" -t "$topic" -C 1 -N >overheard &
	boot
	vyomactl install 1.vpk
	eventually vyomactl fleet status one
	exits 3 vyomactl fleet upgrade 2.vpk
	has 'one: upgraded' "$out"
	exits 1 vyomactl fleet upgrade 3.vpk
	has 'so 2 stays installed' "$out"
	is '2 0' "$(state)"

	mosquitto_pub -p "$port" -t "$topic" -f overheard
	logged link 'fleet: refused command [0-9a-f]+: it is replayed'
	exits 0 vyomactl fleet logs one $app
	has '3 starts as heir' "$out"
	eventually eval '! pgrep -x vyoma-fleet'
}
