# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# Debian's own programs, unchanged, at their real work under the daemon, with the least grants.

servers=$top/build/tools/testing/servers

nothing_was_refused() {
	lacks 'the sandbox refused' "$(cat logs/*.log)"
}

test_mosquitto_has_two_listeners_and_serves_a_python_service() {
	manifest broker "$servers/mosquitto" '"-c", "mosquitto.conf"' 'network_port = [1883, 1884]' \
		'filesystem = true'
	printf '%s\n' 'listener 1883 127.0.0.1' 'listener 1884 127.0.0.1' 'allow_anonymous true' \
		'persistence true' 'persistence_location /data/' >etc/broker/mosquitto.conf
	manifest squares /usr/bin/python3 '"service.py"' 'network = true' 'filesystem = true'
	cp "$top/tools/testing/e2e/service.py" etc/squares/
	echo hunter2 >etc/password
	row broker
	row squares 'after = ["broker"]' 'secrets = { mqtt = "password" }' 'ready_secs = 0'
	boot
	ready broker
	mosquitto_pub -h 127.0.0.1 -p 1884 -t number -m 12 -r
	prints 144 mosquitto_sub -h 127.0.0.1 -p 1884 -t square -C 1 -W $((2 * patience))
	logged broker "u'squares'"
	vyomactl restart broker --timeout "$patience"
	prints 144 mosquitto_sub -h 127.0.0.1 -t square -C 1 -W "$patience"
	nothing_was_refused
}

test_nginx_serves_curl() {
	manifest web "$servers/nginx" '"-p", ".", "-c", "nginx.conf", "-e", "stderr"' 'network_port = 80'
	cat >etc/web/nginx.conf <<-'EOF'
		daemon off;
		pid /tmp/pid;
		events {}
		http {
			access_log /dev/stdout;
			client_body_temp_path /tmp; proxy_temp_path /tmp; fastcgi_temp_path /tmp;
			uwsgi_temp_path /tmp; scgi_temp_path /tmp;
			server { listen 127.0.0.1:80; location / { proxy_pass http://unix:/tmp/back; } }
			server { listen unix:/tmp/back; root .; }
		}
	EOF
	echo 'a page' >etc/web/index.html
	manifest fetch /usr/bin/curl '"-sS", "http://localhost/"' 'network = true'
	row web
	row fetch 'after = ["web"]'
	boot
	logged fetch 'info a page$'
	logged web '"GET / HTTP/1.1" 200'
	nothing_was_refused
}

test_redis_saves_and_socat_reaches_it_through_a_granted_socket() {
	mkdir -p etc/redis
	cp /usr/bin/redis-check-rdb etc/redis/redis-server # which is the same program
	manifest redis "$PWD/etc/redis/redis-server" \
		'"--port", "0", "--unixsocket", "/data/socket", "--dir", "/data"' 'filesystem = true'
	socket=$PWD/state/data/redis/socket
	manifest relay /usr/bin/socat "\"TCP-LISTEN:6379,bind=127.0.0.1,fork\", \"UNIX-CONNECT:$socket\"" \
		'network_port = 6379'
	row redis 'ready_secs = 0'
	row relay "sockets = [\"$socket\"]"
	boot
	eventually says OK redis-cli -h 127.0.0.1 set key value
	prints 'Background saving started' redis-cli -h 127.0.0.1 bgsave
	logged redis 'Background saving terminated with success'
	pid=$(pid_of redis)
	kill -KILL "$pid"
	eventually test ! -e "/proc/$pid"
	eventually says value redis-cli -h 127.0.0.1 get key
	nothing_was_refused
}

test_jq_colours_a_message_unless_it_is_told_not_to() {
	local filter='"--unbuffered", "\"@reply: \", {value: (.value * 2)}, \"\\n\""'

	manifest plain /usr/bin/jq "\"-Mcj\", $filter"
	manifest gaudy /usr/bin/jq "\"-cj\", $filter"
	row plain && row gaudy
	boot
	is '{"value":42}' "$(tell plain '{"value": 21}')"
	has '[1;39m' "$(tell gaudy '{"value": 21}')"
}
