# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets the variables; $fleet is a topic's level
# "vyomactl fleet" on the operator's machine. The broker is real, and the boxes are simulated.

# shellcheck source=tools/testing/link/simulation.sh
. "$top/tools/testing/link/simulation.sh"

# kept FILTER: the topics of the broker's retained messages.
kept() {
	mosquitto_sub -V 5 -p "$port" -t "vyoma/$1" -F %t --retained-only -W 1 2>/dev/null | sort | xargs || true
}

# Ends the last simulated boxes, and waits until the broker has seen that of BOX.
pull() {
	kill "$simulation"
	eventually eval "vyomactl fleet status $1 --json | grep -q offline"
}

test_waves_grow_from_one_box_and_leave_nothing_on_the_broker() {
	office a b c d e f g h i
	simulate a b c d e f g h i
	padded 2 100000
	exits 0 vyomactl fleet upgrade 2.vpk --wave 3 --except I
	is $'wave 1: a\nwave 2: b c\nwave 3: d e f\nwave 4: g h' "$(grep ^wave <<<"$out")"
	is 1 "$(grep -c ^sending <<<"$out")"
	has "8 of 8 boxes have $app 2" "$out"
	is '' "$(kept '$fleet/#')"
	exits 0 vyomactl fleet upgrade 2.vpk
	is 'wave 1: i' "$(grep ^wave <<<"$out")"
	is 'a b c d e f g h i' "$(took 2)"

	package 1
	exits 1 vyomactl fleet upgrade 1.vpk
	has 'a: left out, since it has a newer version' "$out"
	exits 0 vyomactl fleet upgrade 1.vpk --allow-downgrade --box c
	is c "$(took 1)"
}

test_a_failure_stops_the_rest_until_it_is_retried() {
	office a b c d away
	simulate a b:fail c d
	package 2
	exits 1 vyomactl fleet upgrade 2.vpk --wave 1
	has 'b: failed' "$out"
	has 'stopped at b' "$err"
	is '' "$(kept '$fleet/#')"
	exits 1 vyomactl fleet upgrade 2.vpk --box d
	has 'say --retry' "$err"
	is 'a b' "$(took 2)"
	exits 1 vyomactl fleet upgrade 2.vpk --retry
	is 'a b b' "$(took 2)"
	exits 3 vyomactl fleet upgrade 2.vpk --retry --except b
	is 'a b b c d' "$(took 2)"
}

test_a_box_that_hangs_ends_the_command_and_the_file_is_not_sent_twice() {
	office a b
	simulate a:hang b
	package 2
	exits 1 vyomactl fleet upgrade 2.vpk --timeout 3
	has 'a: has been installing for 3 s' "$out"
	is a "$(took 2)"
	exits 0 vyomactl fleet upgrade 2.vpk --except a
	lacks sending "$out"
}

test_an_upload_resumes_from_its_note() {
	local hash

	office a
	padded 2 3000000
	hash=$(sha256sum <2.vpk | cut -c -64)
	exits 3 vyomactl fleet upgrade 2.vpk
	mosquitto_pub -p "$port" -q 1 -r -t "vyoma/\$fleet/package/$hash/80" -n
	mosquitto_pub -p "$port" -q 1 -r -t "vyoma/\$fleet/package/$hash/sent" \
		-m "{\"version\":1,\"package\":\"$app\",\"pieces\":93,\"sent\":64}"
	exits 3 vyomactl fleet upgrade 2.vpk
	[[ $out =~ sending\ [89][0-9]{2}K\ of\ 2.9M ]] || fail "it did not resume: $out"
	simulate a
	eventually says a took 2
}

test_only_one_offline_box_gets_a_version_that_has_passed_nowhere() {
	office a b
	package 2
	exits 3 vyomactl fleet upgrade 2.vpk
	has 'b: not online; run the command again' "$out"
	is "vyoma/\$fleet/to/a/upgrade/$app" "$(kept '$fleet/to/#')"
}

# The roll-out in the command that waits for BOX.
rollout_of() {
	mosquitto_sub -p "$port" -t "vyoma/\$fleet/to/$1/upgrade/$app" -C 1 -W 10 | sed -n 1p | jq -er .rollout
}

test_commands_of_two_runs_share_a_rollout_unless_it_has_failed() {
	local first second

	office a b c
	simulate a
	package 2
	exits 3 vyomactl fleet upgrade 2.vpk --except c
	first=$(rollout_of b)
	exits 3 vyomactl fleet upgrade 2.vpk --box c
	is "$first" "$(rollout_of c)"
	mosquitto_pub -p "$port" -q 1 -r -t "vyoma/b/\$fleet/stop/$first" -m '{"version":1}'
	exits 3 vyomactl fleet upgrade 2.vpk --box c
	second=$(rollout_of c)
	lacks "$first" "$second"
	exits 3 vyomactl fleet upgrade 2.vpk --box c --retry
	lacks "$second" "$(rollout_of c)"
}

test_going_back_withdraws_what_waits_for_an_offline_box() {
	office a b
	simulate a
	simulate b
	pull b
	package 1 && package 2
	exits 3 vyomactl fleet upgrade 2.vpk
	has 'b: not online, and will catch up' "$out"
	exits 0 vyomactl fleet upgrade 1.vpk --allow-downgrade
	is '' "$(kept '$fleet/#')"
}

test_status_tells_each_state_and_keeps_text_as_text() {
	local id=00000000000000000000000000000000

	office a gone mute new later
	simulate a
	simulate gone
	pull gone
	mosquitto_pub -p "$port" -q 1 -r -t 'vyoma/mute/$fleet/online' -m '{"version":1,"online":true}'
	jq -cn --arg id $id --arg text $'\e[2J\nplant-1 online' '{version: 1, logs_ticket: $id, release: "1",
		upgrade_ticket: $id, running: 1, down: [$text], problems: [$text], packages: {}, upgrades: {},
		refused: 1, last_refusal: $text}' | mosquitto_pub -p "$port" -q 1 -r -t 'vyoma/mute/$fleet/status' -s
	mosquitto_pub -p "$port" -q 1 -r -t 'vyoma/later/$fleet/status' -m '{"version":2}'
	exits 0 vyomactl --json fleet status --timeout 3
	is 'online offline silent unknown unknown' "$(jq -r '.[].state' <<<"$out" | xargs)"
	is 1 "$(jq -r ".[1].packages[\"$app\"]" <<<"$out")"
	exits 3 vyomactl fleet status MUTE later --timeout 3
	has 'mute: \x1b[2J\x0aplant-1 online is not running' "$out"
	has 'later: its status cannot be read: it has format 2' "$out"
	lacks $'\e' "$out"
	refuses 3 'gone is not online' vyomactl fleet logs gone app
}

test_mistakes_name_the_next_step() {
	office a
	refuses 2 'status, logs or upgrade' vyomactl fleet
	refuses 2 'does not take --retry' vyomactl fleet status --retry
	refuses 2 "is not a box's name" vyomactl fleet status 'a/#'
	refuses 1 'this is not a package' vyomactl fleet upgrade fleet.toml
	package 2
	refuses 2 'b is not among the boxes' vyomactl fleet upgrade 2.vpk --box b
	refuses 1 'nowhere/.config/vyoma/fleet.toml' env -u VYOMA_FLEET -u XDG_CONFIG_HOME HOME=nowhere vyomactl fleet status
	sed s/ops.key/ops.pub/ fleet.toml >public.toml
	refuses 1 'is a public key' vyomactl fleet logs a app --config public.toml
	sed s/boxes/boxs/ fleet.toml >typo.toml
	refuses 1 'typo.toml:3: ' vyomactl fleet status --config typo.toml
	sed s/127.0.0.1/plain.invalid/ fleet.toml >plain.toml
	refuses 1 'insecure' vyomactl fleet status --config plain.toml
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/; s/"a"/"A", "a"/' fleet.toml; } >windows.toml
	prints a eval 'vyomactl fleet status --config windows.toml --json | jq -r ".[].box"'
	kill "$broker"
	await_end "$broker"
	refuses 1 "cannot reach the broker at 127.0.0.1, port $port" vyomactl fleet status
}
