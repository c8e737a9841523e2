# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # e2e/harness.sh sets $top; sh expands its own
# vyoma-link by itself, between a FIFO and a file, with a Mosquitto on loopback. It needs no module,
# so this works on the host and in a guest. The box is "one", and all lies in the current folder.

# shellcheck source=tools/testing/link/broker.sh
. "$top/tools/testing/link/broker.sh"
# shellcheck source=tools/testing/link/heard.sh
. "$top/tools/testing/link/heard.sh"

# The current folder becomes the test's, and what it leaves running is killed when it ends.
piped_begin() {
	work=$PWD broker_address=127.0.0.1:0
	mkdir -p run
	certify broker
	certify one
	allow 'pattern write vyoma/%u/#'
	trap piped_end EXIT
}

piped_end() {
	local status=$?

	((!status)) || tail -v -n 8 link.err run/status.json broker.log >&2 || true
	[ -z "${link:-}" ] || kill -KILL "$link" 2>/dev/null || true
	end_clients
	broker_kill
}

# allow RULE...: what clients may publish. A broker that runs takes it up at once.
allow() {
	printf '%s\n' "$@" 'pattern read vyoma/#' >rules
	[ ! -e broker.pid ] || broker_signal HUP
}

# serve COMMAND...: runs it as the broker, until it listens.
serve() {
	"$@" &>>broker.log {feed}>&- &
	echo $! >broker.pid
	disown
	soon listening "$(broker_port)"
}

# mosquitto_with [SETTING...]: a later setting of a key overrides an earlier one.
mosquitto_with() {
	printf '%s\n' "user $(id -un)" "listener $(broker_port) 127.0.0.1" 'cafile certs/ca.crt' \
		'certfile certs/broker.crt' 'keyfile certs/broker.key' 'require_certificate true' \
		'use_identity_as_username true' 'acl_file rules' 'persistence true' 'set_tcp_nodelay true' \
		'max_queued_messages 1000000' 'log_type information' 'log_type notice' 'log_type error' \
		'log_type subscribe' 'log_type unsubscribe' "$@" >mosquitto.conf
	serve "$top/build/tools/testing/servers/mosquitto" -c mosquitto.conf
}

# As "eventually", for what takes milliseconds.
soon() {
	poll_secs=0.05 eventually "$@"
}

odd_broker() {
	serve sh -c 'exec "$@" >heard' sh "$top/tools/testing/link/odd-broker" "$(broker_port)"
}

# link_settings [JSON-MEMBERS]: these override the defaults.
link_settings() {
	jq -cn --argjson port "$(broker_port)" "{box: \"one\", host: \"127.0.0.1\", \$port, tls: true,
		prefix: \"vyoma\", export: [\"#\"], import: [], expose: [], spool: 67108864, fleet: false,
		spool_dir: \"$PWD/spool\", run_dir: \"$PWD/run\", ca: \"certs/ca.crt\",
		cert: \"certs/one.crt\", key: \"certs/one.key\"} + {${1:-}} | del(..|nulls)"
}

exec {feed}</dev/null

# link_start [JSON-MEMBERS]: its stdin is $feed, its stdout link.out, and its pid $link.
link_start() {
	rm -f link.in run/status.json
	mkfifo link.in
	vyoma-link "$(link_settings "${1:-}")" <link.in >>link.out 2>>link.err &
	link=$!
	exec {feed}>link.in
	soon test -e run/status.json
}

# In good order. Clients in the background may have its stdin open, so it is told by a signal.
link_stop() {
	kill -TERM "$link"
	wait "$link"
	link=
}

link_kill() {
	kill -KILL "$link"
	wait "$link" 2>/dev/null || true
	link=
}

# reading_lines FIRST LAST [TOPIC]
reading_lines() {
	seq -f "VYOMA_TOPIC:${3:-meter/1}:%.0f" "$1" "$2"
}

readings() {
	reading_lines "$@" >&"$feed"
}

# spool_readings FIRST LAST [JSON-MEMBERS]: one whole life of the link, for when no broker runs.
spool_readings() {
	reading_lines "$1" "$2" | vyoma-link "$(link_settings "${3:-}")" 2>>link.err
}

status() {
	jq -c "$1" run/status.json
}

# shows FILTER: waits until the status makes it true.
shows() {
	soon jq -e "$1" run/status.json
}

# Writes all that the box publishes to "heard", as "TOPIC PAYLOAD seq:N time:N series:N".
listen() {
	local before

	before=$(grep -c 'office 1 vyoma/one/#' broker.log || true)
	(office_keeps_listening 'vyoma/one/#') {feed}>&-
	soon says $((before + 2)) grep -c 'office 1 vyoma/one/#' broker.log
}

# heard PAYLOAD: waits for it.
heard() {
	soon grep -q "^[^ ]* 0*$1 " heard
}

# office_says TOPIC ARG...: publishes under vyoma/office/.
office_says() {
	client office mosquitto_pub -q 1 -t "vyoma/office/$1" "${@:2}"
}
