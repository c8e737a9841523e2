# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# Topics with real apps: by hand, under the daemon, in packages and in drivers.

# shellcheck source=tools/testing/e2e/puppet.sh
. "$top/tools/testing/e2e/puppet.sh"

T=VYOMA_TOPIC

# printed NAME LINE...: as "heard", for an app that is run by hand.
printed() {
	eventually grep -Fx -- "${*: -1}" "$1.out"
	is "$(printf '%s\n' "${@:2}")" "$(sed 's/^error: .*/error/' "$1.out")"
}

test_by_hand_any_topic_is_allowed_until_a_peer_or_a_manifest_is_given() {
	start free --subscribe 'Meter/+/Power' --retain 'kept/#' "$apps/probe1.wasm" prefix ''
	start bound --peer free --subscribe 'meter/#' --subscribe '+/1/+' --publish meter/2/power \
		"$apps/probe2.wasm" prefix ''
	echo_manifest listed native 'subscribe = ["door"]' 'publish = ["meter/3/#"]'
	start listed --subscribe meter/1/power etc/listed
	for name in free bound listed; do
		vyomactl send $name '@supervisor: subscribe secret'
	done
	eventually grep error: bound.out
	eventually grep error: listed.out

	vyomactl send free '@/kept/a: stays'
	vyomactl send free '@/METER/1/power: 1'
	eventually grep power:1 bound.out
	vyomactl send bound '@/door: denied'
	vyomactl send bound '@/meter/2/power: 2'
	event 'drop bound to=/door reason=denied count=1'
	eventually grep power:2 free.out
	vyomactl send listed '@/meter/2/power: denied'
	vyomactl send listed '@/meter/3/power: 3'
	event 'drop listed to=/meter/2/power reason=denied count=1'
	eventually grep power:3 free.out
	vyoma-run --native printf '@/%s: 4\n' secret door meter/1/power </dev/null

	powers=("$T:meter/"{1/power:1,2/power:2,3/power:3})
	printed free "${powers[@]}" $T:secret:4 $T:meter/1/power:4
	printed bound error "${powers[@]}" $T:meter/1/power:4
	printed listed error "${powers[0]}" $T:door:4 $T:meter/1/power:4
	prints $T:kept/a:stays vyoma-run --native --subscribe '#' head -n 1 </dev/null
}

test_a_wrong_pattern_is_refused_and_standalone_passes_all() {
	pong=$examples/pong.wasm
	refuses 125 "--subscribe: 'a/#/b' is not a pattern: '#' must be" vyoma-run --subscribe 'a/#/b' "$pong"
	refuses 125 "--retain has 'a', where the app may not publish" vyoma-run --peer b --retain a "$pong"
	manifest a "$pong" '' 'publish = ["a",' '"/b"]'
	refuses 1 "etc/a/vyoma.toml:8: '/b' is not a pattern" vyomactl check etc/a
	manifest a "$pong" '' && row a 'subscribe = ["#"]'
	refuses 1 'boot.toml:3: only a package gets grants from its row: move subscribe' vyomactl check etc
	sed -i /stdio/d etc/a/vyoma.toml
	refuses 125 '--subscribe needs stdio' vyoma-run --subscribe a etc/a

	text=$(printf '%s\n' '@/a/b: 1' $T:a/b:2 '@b?7: 3' VYOMA_ANSWER:7:4 '@supervisor: every 1 t' VYOMA_TIMER:t)
	prints "$text" vyoma-run --standalone --subscribe 'a/#' "$apps/probe1.wasm" prefix '' <<<"$text"
}

test_a_subscriber_hears_from_when_its_name_is_reserved() {
	# This name cannot be reserved, and its topics must not go to the next that is.
	start taken --native cat
	echo_manifest taken native 'subscribe = ["#"]' && row taken 'restart = "never"'
	echo_manifest plain native && row plain 'after = ["gate"]'
	for kind in "${kinds[@]}"; do
		echo_manifest "$kind" "$kind" 'subscribe = ["a/+", "old"]'
		row "$kind" 'after = ["gate"]'
	done
	echo_manifest gate native && row gate "ready_secs = $((3 * patience))"
	sed -i 's/^\[app\]$/&\nready = "notify"/' etc/gate/vyoma.toml
	# "boot" would wait for the gate to open, and so would "vyomactl reload".
	vyomad --config etc --state state --logs logs 2>daemon.err &
	daemon=$!
	vyomactl wait gate --timeout "$patience"
	vyoma-run --native printf '@/%s: early\n' a/1 b old new </dev/null

	sed -i 's/"old"/"new"/' etc/native/vyoma.toml
	echo_manifest added native && row added
	kill -HUP "$daemon"
	ready added
	is waiting "$(field native .state)"
	vyoma-run --native printf '@/%s: later\n' old new a/2 </dev/null
	vyomactl send gate '@supervisor: ready'
	heard native $T:a/1:early $T:new:later $T:a/2:later
	heard preview1 $T:a/1:early $T:old:early $T:old:later $T:a/2:later
	heard preview2 $T:a/1:early $T:old:early $T:old:later $T:a/2:later
	vyomactl send plain last
	heard plain last
	is '{}' "$(field plain '.dropped_in | tojson')"
}

test_a_kept_line_greets_each_instance_and_goes_with_its_publisher() {
	echo_manifest meter preview2 'publish = ["m/#"]' 'retain = ["m/kept"]' && row meter
	echo_manifest reader preview1 'subscribe = ["m/#"]' && row reader
	boot
	ready meter reader
	for line in 'm/kept: 1' 'm/kept: 2' 'm/other: 3'; do
		vyomactl send meter "@/$line"
	done
	seen=("$T:m/"{kept:1,kept:2,other:3})
	heard reader "${seen[@]}"
	bounce reader

	# A changed list is a change of that app alone. An instance's peers leave its topics alone.
	pid=$(pid_of meter)
	sed -i 's,"m/#","m/kept"\, "end",' etc/reader/vyoma.toml
	vyomactl reload
	ready reader
	is "$pid" "$(pid_of meter)"
	vyomactl send meter '@/m/other: 4'
	vyomactl restart meter --peer nobody
	vyomactl restart reader
	vyomactl send meter '@/m/kept: 5'
	heard reader "${seen[@]}" $T:m/kept:2 $T:m/kept:2 $T:m/kept:5
}

test_a_package_gets_the_topics_that_it_asks_for_and_is_allowed() {
	publisher
	puppet 1 '' 'peers = []' 'publish = ["meter/+/power"]' 'retain = ["meter/#"]' 'subscribe = ["set/#", "keys"]'
	boot
	exits 0 vyomactl install 1.vpk
	has "$(printf 'not granted: %s\n' 'publish: meter/+/power' 'subscribe: keys' 'subscribe: set/#')" "$out"
	vyomactl send $app 'do @/meter/1/power: 0'
	event "drop $app to=/meter/1/power reason=denied count=1"
	vyomactl pub set/1/max 0

	mkdir -p etc/grants/acme
	printf '%s\n' 'publish = ["meter/1/#"]' 'subscribe = ["+/1/max"]' >etc/grants/acme/counter.toml
	vyomactl reload
	is "$(printf '%s\n' 'publish: meter/+/power, given meter/1/power' 'subscribe: keys' \
		'subscribe: set/#, given set/1/max')" "$(vyomactl installed --json | jq -r '.[].not_granted[]')"
	for topic in 2/power 1/volts 1/power; do
		vyomactl send $app "do @/meter/$topic: 1"
	done
	prints 'meter/1/power 1' vyomactl sub '#' --count 1
	vyomactl send $app 'do @supervisor: subscribe set/#'
	logged $log 'v1 error: '
	vyoma-run --native printf '@/%s: 2\n' keys set/2/max get/1/max set/1/max </dev/null
	logged $log set/1/max:2
	is "v1 $T:set/1/max:2" "$(output $app | grep $T)"

	# However much is withheld, the answer about it must fit in a reply.
	puppet 2 '' "subscribe = [$(seq -f '"%0128g",' 1024)]"
	exits 0 vyomactl install 2.vpk
	has $' more\nto grant that' "$out"
}

# Publishes numbers on "n" until the file "enough" is there, and then leaves their count in "sent".
start_counting() {
	vyoma-run --native --name counter bash -c '
		exec {idle}<> <(:)
		until [ -e enough ]; do echo "@/n: $((++n))"; read -rt 0.02 -u $idle; done
		echo $n >sent' </dev/null &
}

test_no_line_is_lost_or_doubled_by_a_restart_an_upgrade_or_a_rollback() {
	topics=('subscribe = ["n"]' 'publish = ["state"]' 'retain = ["state"]')
	publisher "${topics[@]}"
	puppet 1 '' "${topics[@]}" 'handover = true'
	puppet 2 '' "${topics[@]}" 'handover = true'
	puppet 3 '' "${topics[@]}"
	puppet 4 '"exit"' "${topics[@]}"
	boot
	vyomactl install 1.vpk
	start_counting
	logged $log "v1 $T:n:1\$"
	vyomactl restart $app
	vyomactl send $app 'do @/state: on'
	prints 'handed over' vyomactl upgrade 2.vpk
	prints 'state on' vyomactl sub state --count 1
	prints 'handed over' vyomactl rollback $app
	has state "$(vyomactl topics)"
	prints restarted vyomactl upgrade 3.vpk
	lacks state "$(vyomactl topics)"
	refuses 1 'so 3 stays installed' vyomactl upgrade 4.vpk
	touch enough
	eventually test -s sent
	logged $log "v3 $T:n:$(<sent)\$"
	# Two versions write the log at once, so only each one's own lines are in order there.
	is "$(seq "$(<sent)")" "$(output $app | cut -d : -f 3 | sort -n)"
	is 'v1 v2 v1 v3' "$(output $app | sort -t : -k 3n | cut -c -2 | uniq | xargs)"
}

test_the_audit_has_topics_calls_and_what_was_denied() {
	echo_manifest a native 'publish = ["t"]' 'peers = ["b"]'
	echo_manifest b native
	echo 'audit = true' >etc/boot.toml
	row a && row b
	boot
	for line in '@/t: 1' '@/secret: 2' '@c: 3' '@b?7: @reply: 4'; do
		vyomactl send a "$line"
	done
	logged a VYOMA_ANSWER:7:4
	vyomactl send a '@c?8: 5'
	logged @audit 'supervisor -> a'
	is "$(printf '%s\n' 'info a -> /t: 1' 'vyoma denied: a -> /secret' 'vyoma denied: a -> c' \
		'info a -> b (call 7): @reply: 4' 'info b -> a (answer 7): 4' \
		'info supervisor -> a (failure 8): denied')" \
		"$(grep -v -e vyomactl/ -e gap: logs/@audit.log | cut -d ' ' -f 2-)"
}

test_a_driver_publishes_while_its_device_is_there() {
	modprobe -a xhci_pci ftdi_sio
	manifest meter "$apps/driver.wasm" '"/m/power"' 'publish = ["m/#"]' 'retain = ["m/#"]' 'subscribe = ["set"]'
	driver_row meter
	exec {wire}<>"$(usb wire a)"
	boot
	plug a usb-serial 1
	logged meter VYOMA_DEVICE:attached
	echo 12 >&"$wire"
	prints 'm/power meter 12' vyomactl sub 'm/#' --count 1
	vyomactl pub set 1
	logged meter $T:set:1
	has m/power "$(vyomactl topics)"
	usb unplug a
	eventually says absent field meter .state
	lacks m/power "$(vyomactl topics)"
}
