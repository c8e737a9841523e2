# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # run sets $work and $BROKER
# The broker of the link's tests, on this host's loopback, and the certificates of its clients.
# A client's name is that of its certificate, and it may publish only under vyoma/NAME/.

# A process that has ended may wait long to be reaped, in a container.
alive() {
	grep -qs '^State:.[^Z]' "/proc/$1/status"
}

await_end() {
	while alive "$1"; do sleep 0.1; done
}

# certify NAME [OPTION...]: makes certs/NAME.crt and .key, unless they are there. The options are
# for "openssl x509".
certify() {
	local certs=$work/certs key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)

	mkdir -p "$certs"
	[ -e "$certs/ca.crt" ] || openssl req -x509 "${key[@]}" -subj '/CN=test authority' -days 30 \
		-keyout "$certs/ca.key" -out "$certs/ca.crt" 2>/dev/null
	[ -e "$certs/$1.crt" ] || openssl req "${key[@]}" -subj "/CN=$1" -keyout "$certs/$1.key" 2>/dev/null |
		openssl x509 -req -CA "$certs/ca.crt" -CAkey "$certs/ca.key" -days 30 -out "$certs/$1.crt" \
			-extfile <(echo "subjectAltName=IP:127.0.0.1,IP:${broker_address%:*}") "${@:2}" 2>/dev/null
}

listening() {
	grep -q ":$(printf %04X "$1") 0*:0000 0A " /proc/net/tcp
}

# It lies below the ports that the kernel hands out, and so stays free while the broker is down.
broker_port() {
	local port

	until [ -e "$work/port" ]; do
		port=$((20000 + SRANDOM % 10000))
		listening $port || echo $port >"$work/port"
	done
	cat "$work/port"
}

# Its state is in broker/, and its log is broker.log.
broker_start() {
	local port

	port=$(broker_port)
	certify broker
	mkdir -p "$work/broker"
	(cd "$work/broker" && exec "$top/tools/testing/link/brokers/$BROKER" "$port" "$work/certs") \
		&>>"$work/broker.log" &
	echo $! >"$work/broker.pid"
	disown
	eventually listening "$port"
}

broker_signal() {
	kill "-$1" "$(<"$work/broker.pid")"
}

end_broker() {
	[ -e "$work/broker.pid" ] || return 0
	broker_signal "$1" || true
	await_end "$(<"$work/broker.pid")"
	rm "$work/broker.pid"
}

# In good order: it saves its sessions.
broker_stop() {
	end_broker TERM
}

broker_kill() {
	end_broker KILL
}

broker_wipe() {
	rm -rf "$work/broker"
}

# client NAME mosquitto_pub|mosquitto_sub ARG...: on the host, with the certificate of NAME.
# One that is left in the background is ended before the next test.
client() {
	certify "$1"
	(
		echo $BASHPID >>"$work/clients"
		exec "$2" -V 5 -h 127.0.0.1 -p "$(broker_port)" --cafile "$work/certs/ca.crt" \
			--cert "$work/certs/$1.crt" --key "$work/certs/$1.key" "${@:3}"
	)
}

# office_keeps_listening PATTERN: in the background, into "heard". Its session outlasts the broker.
office_keeps_listening() {
	local session=(mosquitto_sub -i office -c -x 86400 -q 1 -t "$1" -F '%t %p %P')

	client office "${session[@]}" -E
	: >>heard
	# mosquitto_sub gives up if a broker that goes down breaks off its TLS.
	while client office "${session[@]}" >>heard || (($? < 128)); do
		sleep 0.2
		[ -e "$work/clients" ] || break
	done &
	disown
}

end_clients() {
	local pid

	[ -e "$work/clients" ] || return 0
	while read -r pid; do
		# The number of one that has ended may be another process's by now.
		! grep -qsF "$work/certs/" "/proc/$pid/cmdline" || kill -KILL "$pid" || true
	done <"$work/clients"
	rm "$work/clients"
}
