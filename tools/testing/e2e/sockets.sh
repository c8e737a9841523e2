# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# Which sockets a native app can make, reach and listen on. "host" is an app with no sandbox.

# shellcheck source=tools/testing/e2e/agent.sh
. "$top/tools/testing/e2e/agent.sh"

# /srv is a folder of the host's that every app sees.
set_up() {
	mount -t tmpfs -o mode=755 disk /srv
	trap 'umount -l /srv; rm -rf /run/bus /dev/log' EXIT
	start host --native python3 -S "$top/tools/testing/e2e/sockets.py"
}

refused() {
	logged "$1" "vyoma the sandbox refused to $2"
	is 1 "$(grep -cE "refused to $2" "logs/$1.log")"
}

test_an_app_reaches_its_own_unix_sockets_and_no_others() {
	set_up
	mkdir -m 777 /srv/shared /run/bus
	gets ok host 'open_to_all("/srv/stream"); open_to_all("/run/bus/socket"); serve("\0abstract")'
	gets ok host 'mail = open_to_all("/srv/mail", s.SOCK_DGRAM); mail.setblocking(False)'
	python_agent bare
	python_agent online 'network = true'
	row bare 'dirs = ["/srv/shared"]' && row online 'dirs = ["/srv/shared"]'
	boot
	for app in bare online; do
		gets ok $app 'a = serve("/tmp/own"); b = unix(); b.connect("/tmp/own"); b.send(b"x")'
		gets ok $app 'assert os.read(a._accept()[0], 9) == b"x" and peer(b) == os.getuid()'
		gets ok $app 'a = serve("\0mine"); unix().connect("\0mine"); unix().connect(a.getsockname())'
		gets ok $app 'a = serve("/tmp/mail", s.SOCK_DGRAM); b = serve("", s.SOCK_DGRAM)'
		gets ok $app 'b.sendto(b"q", "/tmp/mail"); a.sendto(b"r", a.recvfrom(9)[1]); assert b.recv(9) == b"r"'
		gets ok $app 'a, b = s.socketpair(s.AF_UNIX, s.SOCK_DGRAM); a.send(b"x"); assert b.recv(9) == b"x"'
		gets ok $app 'assert peer(a) == os.getuid()'
		gets ok $app "open_to_all('/srv/shared/$app'); serve('\0of-$app')"

		gets EACCES $app 'a.sendto(b"x", "/srv/mail")'
		gets EACCES $app 'unix(s.SOCK_DGRAM).sendmsg([b"x"], [], 0, "/srv/mail")'
		gets EACCES $app 'unix().connect("/srv/stream")'
		gets EACCES $app 'unix().connect("/srv/stream")'
		gets EACCES $app 'os.symlink("/srv/stream", "/tmp/sly"); unix().connect("/tmp/sly")'
		gets ENOENT $app 'unix().connect("/run/bus/socket")'
		gets ENOENT $app 'unix().connect("/run/nowhere")'
		gets ECONNREFUSED $app 'unix().connect("\0abstract")'
		refused $app 'connect to the abstract socket @abstract: no grant'
		refused $app 'connect to the socket /srv/stream: to allow it, add sockets = \["/srv/stream"\]'
		refused $app 'connect to the socket /run/bus/socket'
		lacks nowhere "$(<logs/$app.log)"
	done
	gets EACCES bare 'unix().connect("/srv/shared/online")'
	gets ECONNREFUSED bare "unix().connect('\0of-online')"
	gets ECONNREFUSED bare "unix().connect('\0vyoma-$(field online .uid)/of-online')"
	gets ok bare 'race("/tmp/mail", "/srv/mail")'
	gets EAGAIN host 'mail.recv(9)'
}

test_a_row_grants_sockets_of_the_host() {
	set_up
	mkdir -m 700 /run/bus
	mkdir -m 777 /srv/shared
	ln -s /run/bus/log /dev/log
	gets ok host 'bus = serve("/run/bus/socket"); open_to_all("/run/bus/other"); serve("/srv/shared/db")'
	gets ok host 'log = serve("/run/bus/log", s.SOCK_DGRAM)'
	python_agent a
	row a 'sockets = ["/run/bus/socket", "/dev/log", "/srv/late", "/srv/shared/db"]' \
		'dirs = ["/srv/shared::/shared"]'
	boot
	gets ok a 'unix().connect("/var/run/bus/socket"); unix().connect("/shared/db")'
	gets ok host "assert peer(s.socket(fileno=bus._accept()[0])) == $(field a .uid)"
	gets ok a 'unix(s.SOCK_DGRAM).sendto(b"hello", "/dev/log")'
	gets ok host 'assert log.recv(9) == b"hello"'
	gets ENOENT a 'unix().connect("/run/bus/other")'

	# One service starts after the app, and the other restarts.
	gets ok host 'serve("/srv/late"); bus.close(); os.unlink("/run/bus/socket"); serve("/run/bus/socket")'
	eventually says ok ask a 'unix().connect("/srv/late"); unix().connect("/run/bus/socket")'
	gets ok host 'os.unlink("/srv/late"); serve("/srv/late")'
	eventually says ok ask a 'unix().connect("/srv/late")'
}

test_network_lets_an_app_listen_only_on_its_ports() {
	set_up
	gets ok host 'serve(("127.0.0.1", 7000))'
	python_agent bare
	python_agent client 'network = true'
	python_agent both 'network = true' 'network_port = [80, 8883]'
	row bare && row client && row both
	boot
	gets EACCES bare 'new()'
	gets EACCES bare 'new()'
	refused bare 'make a TCP socket: to allow it, add network = true or network_port'
	for app in client both; do
		gets ok $app 'new().connect(("localhost", 7000))'
		gets ok $app 'a = serve(("127.0.0.1", 0)); new().connect(a.getsockname())'
		gets ok $app 'new().bind(("", 0)); a = new(); a.bind(("127.0.0.1", 0)); a.connect(("127.0.0.1", 7000))'
		gets EACCES $app 'serve(("127.0.0.1", 45678))'
		gets ok $app 'kept.pop().close()'
		refused $app 'listen on port 45678: to allow it, add 45678 to network_port'
		gets EPROTONOSUPPORT $app 'new(protocol=262)'
		gets EPROTONOSUPPORT $app 'new(kind=s.SOCK_SEQPACKET)'
		gets EAFNOSUPPORT $app 'new(s.AF_PACKET, s.SOCK_RAW)'
	done
	gets EACCES client 'new().listen()'
	gets ok both 'serve(("127.0.0.1", 80)); serve(("127.0.0.1", 8883))'
	gets ok host 'new().connect(("127.0.0.1", 80)); new().connect(("127.0.0.1", 8883))'
}

test_an_app_with_ports_alone_calls_nobody_or_does_not_start() {
	set_up
	gets ok host 'serve(("127.0.0.1", 7000))'
	python_agent server 'network_port = [80, 8883]'
	row server 'restart = "never"'
	boot
	if [[ $(uname -r) == 6.[1-6].* ]]; then
		logged server 'network_port needs Landlock .*knows no ports.*Linux 6.7'
		vyomactl wait server --gone --timeout 60
		return
	fi
	gets ok server 'serve(("127.0.0.1", 80)); serve(("127.0.0.1", 8883)); serve(("127.0.0.1", 0))'
	gets ok server 'serve("/tmp/own"); unix().connect("/tmp/own")'
	gets EACCES server 'new().bind(("", 7001))'
	gets EACCES server 'new().connect(("127.0.0.1", 7000))'
	gets EACCES server 'new().sendto(b"x", s.MSG_FASTOPEN, ("127.0.0.1", 7000))'
	gets EACCES server 'new(kind=s.SOCK_DGRAM)'
	refused server 'listen on port 7001'
	refused server 'connect over TCP: to allow it, add network = true'
	refused server 'make a UDP socket'
}

test_can_is_a_grant_of_its_own() {
	set_up
	modprobe -a vcan can_raw can_bcm
	busybox ip link add vcan0 type vcan
	trap 'busybox ip link delete vcan0; umount -l /srv' EXIT
	busybox ip link set vcan0 up
	python_agent car 'can = true'
	python_agent online 'network = true'
	row car && row online
	boot
	raw='bus = new(s.AF_CAN, s.SOCK_RAW, s.CAN_RAW); bus.bind(("vcan0",))'
	gets ok host "$raw"
	gets ok car "$raw; bus.send(b'\1\0\0\0\1\0\0\0hi......'); new(s.AF_CAN, s.SOCK_DGRAM, s.CAN_BCM).connect(('vcan0',))"
	gets ok host 'assert bus.recv(16)[8] == ord("h")'
	gets EACCES car 'new()'
	gets EAFNOSUPPORT online "$raw"
	refused online 'make a CAN socket: to allow it, add can = true'
}

test_an_app_that_is_run_by_hand_is_told_too() {
	manifest a /usr/bin/python3 "'-S', '-c', 'import _socket; _socket.socket()'"
	exits 1 vyoma-run etc/a
	has 'a: the sandbox refused to make a TCP socket' "$err"
}
