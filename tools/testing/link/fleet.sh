# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets the variables; $fleet is a topic's level
# "vyomactl fleet" on this host, and guests as the boxes.

# shellcheck source=tools/testing/e2e/counter.sh
. "$top/tools/testing/e2e/counter.sh"

export VYOMA_FLEET=fleet.toml BROKER_RULES=$top/packaging/mosquitto.acl
upgrade=upgrade/$app

# office BOX...: the broker, new keys, version 1, and a fleet.toml that names these boxes.
office() {
	rm -rf acme.* ops.* v[0-9]* ./*.vpk
	broker_start
	certify operator
	publisher 'trial_secs = 1'
	vyomactl keygen ops --no-password >/dev/null
	package 1
	printf '%s\n' "broker = \"mqtts://127.0.0.1:$(broker_port)\"" 'ca = "certs/ca.crt"' 'fleet_key = "ops.key"' \
		'cert = "certs/operator.crt"' 'key = "certs/operator.key"' "boxes = [$(printf '"%s", ' "$@")]" >fleet.toml
}

# On a box: runs version 1, with a trial of that many seconds.
enlist() {
	mkdir -p etc/keys
	cp /mnt/share/{acme,ops}.pub etc/keys/
	printf '%s\n' '[[apps]]' "package = \"$app\"" "trial_secs = ${1:-2}" "handover_secs = $patience" >etc/boot.toml
	link_section 'fleet_key = "keys/ops.pub"'
	box_start
	vyomactl install /mnt/share/1.vpk >/dev/null
}

fleet_of() {
	local name

	office "$@"
	boxes "$@"
	for name; do
		on "$name" enlist
	done
	eventually vyomactl fleet status "$@"
}

# of BOX FILTER: a part of what "fleet status" says.
of() {
	{ vyomactl fleet status "$1" --json --timeout "$patience" || true; } | jq -r ".[0] | $2"
}

version_of() {
	of "$1" ".packages[\"$app\"]"
}

go_offline() {
	on "$1" vyomactl stop link
	eventually says offline of "$1" .state
}

come_online() {
	on "$1" vyomactl start link
}

# to BOX LEVELS OPTION...: publishes as the operator.
to() {
	client operator mosquitto_pub -q 1 -t "vyoma/\$fleet/to/$1/$2" "${@:3}"
}

# kept TOPIC: a retained message.
kept() {
	client operator mosquitto_sub -t "vyoma/$1" -N -C 1 -W 3
}

# refused BOX FILE LEVELS WORD TEXT: the box refuses it for that reason, and logs that.
refused() {
	local answer

	client operator mosquitto_sub -t "vyoma/$1/\$fleet/answer" -t "vyoma/$1/\$fleet/online" \
		-C 2 -W "$patience" >answers &
	eventually grep online answers
	to "$1" "$3" -f "$2"
	wait $!
	answer=$(tail -n 1 answers)
	is "$4" "$(jq -r .refused <<<"$answer")"
	on "$1" logged link "fleet: refused command $(jq -r .command <<<"$answer"): $5"
	rm answers
}

# overhear BOX LEVELS FILE COMMAND...: runs it, and saves the command that it sends to that box.
overhear() {
	client operator mosquitto_sub -t "vyoma/$1/\$fleet/online" -t "vyoma/\$fleet/to/$1/$2" -N -C 2 \
		-W "$patience" >overheard &
	eventually grep online overheard
	"${@:4}"
	wait $!
	sed '1s/^[^}]*}//' overheard >"$3"
	rm overheard
}

has_no_agent() {
	! pgrep -x vyoma-fleet
}

test_status_and_logs_show_each_box_also_when_it_is_offline() {
	local before since

	fleet_of one two
	on one vyomactl call $app $'VYOMA_\e[2Jword' --timeout 1 2>/dev/null || true
	exits 0 vyomactl fleet logs one $app
	has '1 starts' "$out"
	has 'VYOMA_\x1b[2Jword' "$out"
	exits 0 vyomactl fleet logs ONE $app --json -n 1
	has word "$(jq -r .text <<<"$out")"
	refuses 1 'one: there is no log of nothing' vyomactl fleet logs one nothing

	# Two operators at once take turns with the box's ticket.
	vyomactl fleet logs one $app >first &
	vyomactl fleet logs one $app >second
	wait $!
	cmp first second

	on two date -s 1970-01-02
	before=$EPOCHSECONDS
	go_offline two
	sleep 5
	if [ "$BROKER" = mochi ]; then
		is 'null null' "$(of one .since) $(of two .since)"
	else
		since=$(of two '.since | fromdate')
		((since >= before - 1 && since <= EPOCHSECONDS - 4)) || fail "it left after $before, and not at $since"
	fi
	on two date -s "@$EPOCHSECONDS"
	exits 0 vyomactl fleet status
	[[ $out =~ one\ +online.*two\ +offline\ .*$app\ 1 ]] || fail "$out"
	refuses 3 'two is not online' vyomactl fleet logs two $app
	on one eventually has_no_agent
}

test_a_command_that_is_unsigned_altered_replayed_or_for_another_box_is_refused_and_logged() {
	fleet_of one two
	package 2
	overhear one logs logs.command vyomactl fleet logs one $app
	overhear one $upgrade upgrade.command vyomactl fleet upgrade 2.vpk --box one
	on one vyomactl rollback $app

	head -n 1 upgrade.command >unsigned
	refused one unsigned $upgrade signature 'it is not signed'
	sed '1s/"one"/"two"/' upgrade.command >altered
	refused two altered $upgrade signature 'it has been altered'
	refused two upgrade.command $upgrade box 'it is meant for one, and this is two'
	refused one logs.command logs ticket 'it is replayed'
	refused one upgrade.command $upgrade ticket 'it is replayed'
	sed s/ops.key/acme.key/ fleet.toml >wrong.toml
	refuses 1 'two refuses the command: it has been altered, or signed with another key' \
		vyomactl fleet logs two $app --config wrong.toml
	exits 1 vyomactl fleet upgrade 2.vpk --box two --config wrong.toml
	has 'two: refuses the command' "$out"
	is 4 "$(of two .refused)"

	reboot_box one
	on one eventually link_is_up
	on one date -s 1970-01-02
	refused one logs.command logs ticket 'it is replayed'
	refused one upgrade.command $upgrade ticket 'it is replayed'
	exits 0 vyomactl fleet logs one $app
	on one eventually has_no_agent
	on one truncate -s 20 state/fleet/ledger.json
	refused one upgrade.command $upgrade ticket 'it is replayed'
	on one logged link 'ledger.json was damaged'
	is '1 1' "$(version_of one) $(version_of two)"
	exits 0 vyomactl fleet upgrade 2.vpk
	is '2 0' "$(on one state)"
	on one date -s "@$EPOCHSECONDS"
}

test_a_bad_version_stops_at_the_first_box_and_a_good_one_reaches_all() {
	fleet_of one two
	on one vyomactl call $app add x
	package 2 die-at-done && package 3
	exits 1 vyomactl fleet upgrade 2.vpk
	has "one: failed: $app 2 " "$out"
	has 'so 1 stays installed' "$out"
	has 'stopped at one' "$err"
	is '1 1' "$(on one state)"
	go_offline two
	come_online two
	exits 1 vyomactl fleet upgrade 2.vpk --box two
	has "one: upgrade to $app 2 failed" "$(vyomactl fleet status)"
	lacks fleet: "$(on two cat logs/link.log)"

	exits 0 vyomactl fleet upgrade 3.vpk
	is $'wave 1: one\none: upgraded\nwave 2: two\ntwo: upgraded' "$(grep -E '^(wave|one|two)' <<<"$out")"
	is '3 1' "$(on one state)"
	lacks '2 starts' "$(on two output $app)"
	is '' "$(on two find state -name '*.part' -o -name '*.vpk')"

	# The fleet key does not stand in for the publisher's.
	mkdir v4 && cp v3/* v4 && sed -i 's/^version.*/version = "4"/' v4/vyoma.toml
	vyomactl pack v4 --key ops.key --out 4.vpk >/dev/null
	exits 1 vyomactl fleet upgrade 4.vpk
	has 'ask the publisher which is right' "$out"
}

test_an_offline_box_catches_up_but_not_with_what_was_stopped_or_superseded() {
	fleet_of one two
	go_offline two
	package 2 && package 3 && package 4 die-at-done
	exits 3 vyomactl fleet upgrade 2.vpk
	has 'two: not online, and will catch up' "$out"
	exits 3 vyomactl fleet upgrade 3.vpk
	exits 1 vyomactl fleet upgrade 4.vpk
	come_online two
	eventually says 3 version_of two
	is $'1 starts\n3 starts as heir' "$(on two output $app | grep starts)"

	# The command is still on the broker, and that is no replay.
	on two vyomactl rollback $app
	go_offline two
	come_online two
	eventually says online of two .state
	on two eventually has_no_agent
	is '1 0' "$(of two "\"\(.packages[\"$app\"]) \(.refused)\"")"
}

test_a_box_that_fails_as_it_catches_up_stops_those_that_come_later() {
	office proof one two
	boxes one two
	package 2 die-at-done
	# It has passed elsewhere, says the broker, and has never heard of these two.
	jq -cn --arg id 00000000000000000000000000000000 --arg app $app '{version: 1, logs_ticket: $id, release: "1",
		upgrade_ticket: $id, running: 1, down: [], problems: [], packages: {($app): "2"}, upgrades: {},
		refused: 0, last_refusal: ""}' | client proof mosquitto_pub -q 1 -r -t 'vyoma/proof/$fleet/status' -s
	exits 3 vyomactl fleet upgrade 2.vpk
	broker_stop
	on one enlist
	on two enlist
	on two vyomactl stop link
	broker_start
	eventually says failed of one ".upgrades[\"$app\"].state"
	come_online two
	eventually says stopped of two ".upgrades[\"$app\"].state"
	lacks '2 starts' "$(on two output $app)"
}

# put_piece VERSION N [FILE]: as it is in that file; or removes it.
put_piece() {
	local topic

	topic="vyoma/\$fleet/package/$(sha256sum <"$1.vpk" | cut -c -64)/$2"
	if [ "${3:-}" ]; then
		dd if="$3" bs=32K skip="$2" count=1 status=none | client operator mosquitto_pub -q 1 -r -t "$topic" -s
	else
		client operator mosquitto_pub -q 1 -r -t "$topic" -n
	fi
}

part() {
	find state -name '*.part' "$@"
}

# stall_at VERSION N: box one fetches that many pieces, and waits for the next.
stall_at() {
	go_offline one
	mkdir "v$1" && head -c 1000000 /dev/urandom >"v$1/padding"
	package "$1"
	exits 3 vyomactl fleet upgrade "$1.vpk"
	put_piece "$1" "$2"
	come_online one
	on one eventually says $(($2 << 15)) part -printf %s
}

test_a_broken_transfer_resumes_and_a_spoilt_one_is_fetched_again() {
	fleet_of one
	stall_at 2 20
	on one sync
	power_cut one
	put_piece 2 0 && put_piece 2 19 && put_piece 2 20 2.vpk
	power_on one
	on one box_start
	eventually says 2 version_of one
	on one logged link "resuming a package at $((20 << 15)) of"

	stall_at 3 5
	on one part -exec dd if=/dev/zero of={} bs=1K count=1 conv=notrunc status=none ';'
	put_piece 3 5 3.vpk
	eventually says 3 version_of one

	# Damage on the broker is told, and the next run mends it.
	stall_at 4 5
	put_piece 4 5 /dev/zero
	eventually eval 'vyomactl fleet status | grep "one: cannot fetch a package: its pieces on the broker are damaged"'
	exits 0 vyomactl fleet upgrade 4.vpk
}

test_a_roll_out_goes_on_through_the_loss_of_the_broker_the_daemon_and_the_operator() {
	local operator

	office one two
	boxes one two
	on one enlist 15
	on two enlist 15
	eventually vyomactl fleet status one two
	package 2
	vyomactl fleet upgrade 2.vpk >first 2>&1 &
	operator=$!
	on one logged acme+counter 'offered'
	exits 0 vyomactl fleet logs one $app
	broker_kill
	broker_wipe
	broker_start
	on one eval 'kill -KILL $(</run/daemon.pid); eventually test ! -e /proc/$(</run/daemon.pid); box_start'
	patience=180 eventually grep '^one: upgraded' first
	kill "$operator" || true
	wait "$operator" || true
	eventually vyomactl fleet status one two
	exits 0 vyomactl fleet upgrade 2.vpk
	is '2 0 2 0' "$(on one state) $(on two state)"
	is 1 "$(on two output $app | grep -c '2 starts')"
}

test_a_power_cut_in_the_trial_stops_the_roll_out() {
	local operator

	office one two
	boxes one two
	on one enlist 600
	on two enlist
	eventually vyomactl fleet status one two
	package 2
	on one sync
	vyomactl fleet upgrade 2.vpk >said 2>&1 &
	operator=$!
	on one logged acme+counter 'offered'
	power_cut one
	power_on one
	on one box_start
	exits 1 wait "$operator"
	has 'one: failed: vyomad or the box stopped during the upgrade' "$(<said)"
	is '1 1' "$(version_of one) $(version_of two)"
}

# On a box, in the place of its link: verdict STEP FILE
verdict() {
	local folder

	folder=$(dirname "$(find /run/vyoma -name fleet-requests)")
	python3 -c 'import struct, sys
text = open(sys.argv[2], "rb").read()
sys.stdout.buffer.write(struct.pack("BcBBHH2040s", 1, sys.argv[1].encode(), 0, 0, 7, len(text), text))' \
		"$1" "/mnt/share/$2" >"$folder/fleet-requests"
	timeout "$patience" grep -m 1 '^verdict 7' "$folder/fleet-replies" | cut -d ' ' -f 3
}

test_the_agent_trusts_nothing_in_the_folders_of_the_link() {
	local part

	fleet_of one
	go_offline one
	package 2 && package 3
	exits 3 vyomactl fleet upgrade 2.vpk
	kept "\$fleet/to/one/$upgrade" >upgrade.command
	head -n 1 upgrade.command >unsigned
	part=$(on one dirname "$(on one find state -name 'spool*' -type f -print -quit)")/fleet-$(sha256sum <2.vpk | cut -c -64).part
	on one ln -s /mnt/share/2.vpk "$part"
	prints d on one verdict a upgrade.command
	on one eval "rm $part && mkfifo $part"
	prints d on one verdict a upgrade.command
	on one eval "rm $part && cp /mnt/share/3.vpk $part && truncate -r /mnt/share/2.vpk $part"
	prints d on one verdict a upgrade.command
	on one cp /mnt/share/2.vpk "$part"
	prints o on one verdict a unsigned
	is 1 "$(on one stored)"
	prints t on one verdict a upgrade.command
	on one cp /mnt/share/3.vpk "$part"
	on one eventually says '2 0' state
	prints o on one verdict a upgrade.command
}

test_a_flood_of_bad_commands_is_paced_and_wears_no_flash() {
	local ledger began=$SECONDS

	fleet_of one
	ledger=$(on one stat -c '%i %y' state/fleet/ledger.json)
	seq 2000 | to one logs -l
	eventually eval '(($(of one .refused) > 30))'
	exits 0 vyomactl fleet logs one $app
	(($(of one .refused) <= 30 + SECONDS - began)) || fail "it checked more than one a second"
	is 20 "$(on one grep -c 'fleet: refused' logs/link.log)"
	is "$ledger" "$(on one stat -c '%i %y' state/fleet/ledger.json)"
}

test_without_a_fleet_key_a_box_takes_no_command() {
	fleet_of one
	on one eval 'sed -i /^fleet_key/d etc/boot.toml && vyomactl reload'
	eventually says offline of one .state
	on one eventually link_is_up
	package 2
	exits 3 vyomactl fleet upgrade 2.vpk
	on one eventually has_no_agent
	sleep 5
	on one has_no_agent
	is 1 "$(on one stored)"

	on one eval 'echo "fleet_key = \"keys/ops.pub\"" >>etc/boot.toml && vyomactl reload'
	eventually says 2 version_of one
}
