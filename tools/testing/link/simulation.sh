# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2034 # e2e/harness.sh sets some variables, and the tests read others
# An operator, Mosquitto with its default limits on this host's loopback, and simulated boxes.

# shellcheck source=tools/testing/e2e/counter.sh
. "$top/tools/testing/e2e/counter.sh"
# shellcheck source=tools/testing/link/broker.sh
. "$top/tools/testing/link/broker.sh"

# office BOX...: the broker, the keys, and a fleet.toml that names these boxes.
office() {
	work=$PWD
	port=$(broker_port)
	printf '%s\n' "listener $port 127.0.0.1" 'allow_anonymous true' 'set_tcp_nodelay true' >broker.conf
	trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT
	plain_broker
	publisher 'trial_secs = 1'
	vyomactl keygen ops --no-password >/dev/null
	printf '%s\n' "broker = \"mqtt://127.0.0.1:$port\"" 'fleet_key = "ops.key"' \
		"boxes = [$(printf '"%s", ' "$@")]" >fleet.toml
	export VYOMA_FLEET=$PWD/fleet.toml
}

plain_broker() {
	(ulimit -n "$(ulimit -Hn)" && exec "$top/build/tools/testing/servers/mosquitto" -c broker.conf) 2>>broker.log &
	broker=$!
	eventually listening "$port"
}

# simulate BOX[:FAULT]...: each has version 1. Leaves their pid in $simulation, and what they say
# in simulated.log.
simulate() {
	local before

	before=$(grep -cs ' is up$' simulated.log || true)
	"$top/build/tools/testing/link/simulated" "$port" ops.pub "$app" 1 "$@" >>simulated.log &
	simulation=$!
	eventually says $((before + $#)) grep -c ' is up$' simulated.log
}

# took VERSION: the boxes that have begun to install it.
took() {
	sed -n "s/ took $1\$//p" simulated.log | sort | xargs
}

# padded VERSION BYTES: makes VERSION.vpk, with that much more in it that cannot be compressed.
padded() {
	mkdir -p "v$1"
	head -c "$2" /dev/urandom >"v$1/padding"
	package "$1"
}
