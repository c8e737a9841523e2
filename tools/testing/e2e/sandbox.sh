# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# What an app of the daemon is refused, and what its grants allow.

# shellcheck source=tools/testing/e2e/agent.sh
. "$top/tools/testing/e2e/agent.sh"

test_each_app_has_its_own_user_cgroup_and_filter() {
	agent native '[limits]' 'memory = "64M"' 'cpu = "25%"'
	manifest wasi "$examples/pong.wasm" ''
	row native
	row wasi
	boot
	ready native wasi
	for name in native wasi; do
		status=$(<"/proc/$(pid_of $name)/status")
		has "Uid:	$(field $name .uid)	" "$status"
		has $'CapEff:\t0000000000000000' "$status"
		has $'NoNewPrivs:\t1\nSeccomp:\t2' "$status"
		(($(field $name .memory) > 0)) || fail "status shows no memory for $name"
	done
	is 0::/vyoma/native/app "$(<"/proc/$(pid_of native)/cgroup")"
	is 0::/vyoma/wasi "$(<"/proc/$(pid_of wasi)/cgroup")"
	is '25000 100000 native ' "$(ask native 'cd /sys/fs/cgroup/vyoma; cat native/cpu.max; ls')"
	[ "$(field native .uid)" != "$(field wasi .uid)" ] || fail "they share a user"
	is '67108864 25000 100000 536870912' \
		"$(cd /sys/fs/cgroup/vyoma && cat native/{app/memory,cpu}.max wasi/memory.max | xargs)"
}

test_a_native_app_cannot_step_outside() {
	agent a 'filesystem = true'
	agent b 'filesystem = true'
	agent bare
	row a
	row b
	row bare
	mkdir -m 777 open
	boot
	is 'secret ' "$(ask b 'echo secret | tee /data/file /tmp/file')"
	has 'No such file' "$(ask a 'cat /data/file')"
	has 'No such file' "$(ask a 'cat /tmp/file')"
	has 'No such file' "$(ask bare 'ls /data')"
	has 'denied' "$(ask a "cat $PWD/state/data/b/file")"
	has 'denied' "$(ask a "ls $PWD/logs")"
	has 'Read-only' "$(ask a "touch $PWD/open/x")"
	has 'No such file' "$(ask a 'ls /dev/vyoma')"
	has 'not permitted' "$(ask a "/bin/kill $(pid_of b)")"
	has 'No such file' "$(ask a "ls /proc/$(pid_of b)")"
	has 'not permitted' "$(ask a 'unshare -U true')"
	logged a 'vyoma the sandbox refused to call unshare\(\): no grant allows that$'

	vyomactl restart b
	is 'secret ' "$(ask b 'cat /data/file')"
}

test_ordinary_programs_run_from_a_private_folder() {
	manifest py /usr/bin/python3 '"-S", "app.py"' 'filesystem = true'
	cat >etc/py/app.py <<-'EOF'
		import os, sys, _thread
		_thread.start_new_thread(os.getpid, ())
		open("/tmp/scratch", "w").close()
		for line in sys.stdin:
		    open("/data/last", "w").write(line)
		    print("@reply:", os.popen("cat /data/last").read().strip(), os.environ["VYOMA_NAME"])
	EOF
	shell_app sh 'echo fine >/dev/stderr; cat'
	row py
	row sh
	chmod 700 . etc/py
	boot
	is 'hello py' "$(ask py hello)"
	logged sh fine
}

test_folders_of_the_site_and_private_data() {
	mkdir ro rw closed
	echo given >ro/in
	chgrp 1234 rw
	chmod g+w rw
	manifest wasi "$apps/probe1.wasm" '"copy", "/ro/in", "/data/out"' 'filesystem = true'
	dirs='dirs = ["../rw::/rw", { host = "../ro", guest = "/ro", read_only = true }]'
	row wasi "$dirs"
	row wasi "$dirs" 'name = "writer"' 'args = ["copy", "/ro/in", "/rw/out"]'
	row wasi "$dirs" 'name = "vandal"' 'args = ["copy", "/ro/in", "/ro/out"]' 'restart = "never"'
	row wasi 'name = "shut-out"' 'dirs = ["../closed::/closed"]' 'restart = "never"'
	row wasi 'name = "own"' 'dirs = ["../rw::/data", "../ro::/ro"]' 'args = ["copy", "/ro/in", "/data/own"]'
	shell_app astray cat
	row astray 'dirs = ["../ro::/var/nowhere"]' 'restart = "never"'
	chmod 777 ro
	boot
	event 'death wasi how=exited status=0'
	event 'death writer how=exited status=0'
	event 'death vandal how=exited status=1'
	event 'death own how=exited status=0'
	is $'given\ngiven\ngiven' "$(cat state/data/wasi/out rw/out rw/own)"
	logged astray 'cannot make /var/nowhere in the sandbox'
	logged shut-out "may not write to the folder that it sees as /closed: run 'chown"
}

test_an_app_run_by_hand_cannot_type_into_the_terminal() {
	local try='import fcntl; fcntl.ioctl(2, 0x5412, b"x"); print("typed")'

	[ ! -e /proc/sys/dev/tty/legacy_tiocsti ] || echo 1 >/proc/sys/dev/tty/legacy_tiocsti
	manifest typist /usr/bin/python3 "'-S', '-c', '$try'"
	script -qec 'vyoma-run etc/typist' /dev/null </dev/null >out || true
	has PermissionError "$(<out)"
}

test_a_child_that_outlives_the_loader_cannot_answer_its_own_calls() {
	manifest heir /usr/bin/python3 '"-S", "app.py"'
	cat >etc/heir/app.py <<-'EOF'
		import ctypes, errno, os, struct, sys
		libc = ctypes.CDLL(None, use_errno=True)
		if not os.fork():
		    while libc.socket(2, 1, 0) < 0 and ctypes.get_errno() != errno.ENOSYS:
		        pass
		    allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
		    seccomp = {"x86_64": 317, "aarch64": 277}[os.uname().machine]
		    libc.syscall(seccomp, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow)))
		    print(errno.errorcode[ctypes.get_errno()], file=sys.stderr)
	EOF
	vyoma-run etc/heir 2>said
	eventually grep -x 'E[A-Z]*' said
	has EBUSY "$(<said)"
}

test_the_kernel_enforces_a_manifests_grants() {
	shell_app mute 'echo "@sink: mute"; echo tried; sleep 1000'
	sed -i '/stdio/d' etc/mute/vyoma.toml
	shell_app narrow 'echo "@sink: narrow"; echo "@supervisor: kill sink"; cat' 'peers = []'
	shell_app paced 'date +%s; seq -f "@sink: %g" 40; date +%s; cat' '[limits]' 'rate = 10'
	shell_app sink cat
	for name in sink mute narrow paced; do
		row $name
	done
	boot
	event 'drop mute to=sink reason=denied count=1'
	event 'drop narrow to=sink reason=denied count=1'
	logged narrow 'kill needs the shell grant'
	eventually says "$(seq 40)" output sink
	eventually says 2 grep -c info logs/paced.log
	(($(output paced | tail -n 1) - $(output paced | head -n 1) >= 3)) || fail "it was not slowed"
}

test_a_native_app_has_a_name_and_can_open_its_stdio() {
	shell_app named 'whoami; id -gn; getent passwd root | cut -d : -f 1; echo "$USER" >/dev/stdout
		script -qec "tty >/dev/tty" /dev/null </dev/null
		head -n 1 /dev/stdin | sed "s/^/@reply: /" >>/dev/stdout; echo "$(echo inner >/dev/stdout)"; cat'
	row named
	boot
	is hello "$(ask named hello)"
	eventually says $'named\nnamed\nroot\nnamed\n/dev/pts/0\ninner' output named
	prints outside vyoma-run --native --name free sh -c 'echo outside >/dev/stdout'
}

test_a_secret_is_for_its_app_alone_and_is_read_at_each_start() {
	mount -t tmpfs -o mode=755 open /srv
	trap 'umount -l /srv' EXIT
	echo hunter2 >/srv/password
	agent native
	printf 'k\0y' >etc/key
	chmod 600 etc/key
	agent other
	manifest wasi "$apps/probe2.wasm" '"copy", "/secrets/mqtt", "/data/copy"' 'filesystem = true'
	row native 'secrets = { mqtt = "/srv/password", "key.bin" = "key" }'
	row wasi 'secrets = { mqtt = "/srv/password" }'
	row other
	echo hunter2 >/srv/of-a-wrong-row
	row other 'name = "wrong"' 'restart = 1' 'secrets = { mqtt = "/srv/of-a-wrong-row" }'
	boot
	is 'hunter2 6b 00 79 ' "$(ask native 'cat /secrets/mqtt; od -An -tx1 /secrets/key.bin | cut -c 2-')"
	has 'Read-only' "$(ask native 'chmod 777 /secrets')"
	event 'death wasi how=exited status=0'
	is hunter2 "$(<state/data/wasi/copy)"
	lacks hunter2 "$(ask other 'cat /srv/* /secrets/* /run/vyoma/secrets/*/*')"
	lacks hunter2 "$(vyomactl status --json; cat logs/* state/state.json "/proc/$(pid_of native)/environ" | tr -d '\0')"

	echo changed >/srv/password
	is 'hunter2 ' "$(ask native 'cat /secrets/mqtt')"
	bounce native
	is 'changed ' "$(ask native 'cat /secrets/mqtt')"
	ln -sf /etc/shadow /srv/password
	chown -h "$(field other .uid)" /srv/password
	exits 1 vyomactl restart native --timeout "$patience"
	has "leads through a loop or an app's link" "$err"
	rm /srv/password
	exits 1 vyomactl restart native --timeout "$patience"
	has 'the secret mqtt: cannot open /srv/password: No such' "$err"
	vyomactl stop native
	eventually says '' ls /run/vyoma/secrets
}

test_sockets_go_on_while_a_component_waits_for_lines() {
	manifest server "$apps/probe2.wasm" '"check", "127.0.0.1:7002"' 'network_port = 7002'
	start server etc/server
	prints nobody vyomactl call server anyone
	exec 3<>/dev/tcp/127.0.0.1/7002
	eventually says 'a client' vyomactl call server anyone
	# A server that hangs up on a write raises SIGPIPE, which is signal 13.
	(($(awk '/SigIgn/ { print "0x" $2 }' /proc/$!/status) & 1 << 12))
}

test_a_component_listens_on_its_port_alone() {
	manifest server "$apps/probe2.wasm" '"listen", "0.0.0.0:8080"' 'network_port = 8080'
	row server
	row server 'name = "stray"' 'args = ["listen", "0.0.0.0:8081"]' 'restart = "never"'
	row server 'name = "caller"' 'args = ["connect", "127.0.0.1:8080"]' 'restart = "never"' \
		'after = ["server"]'
	boot
	logged stray PermissionDenied
	logged caller PermissionDenied
	prints served busybox nc 127.0.0.1 8080
}

test_a_component_uploads_over_https_by_host_name() {
	for name in trusted stranger; do
		openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=localhost \
			-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE \
			-keyout $name.key -out $name.pem 2>/dev/null
	done
	mount --bind trusted.pem /etc/ssl/certs/ca-certificates.crt
	trap 'umount /etc/ssl/certs/ca-certificates.crt' EXIT
	"$top/tools/testing/e2e/https-server" trusted 8443 stranger 8444 >uploads &
	eventually grep listening uploads

	manifest up "$apps/uploader.wasm" '' 'network = true' 'hosts = ["LocalHost"]'
	manifest offline "$apps/uploader.wasm" ''
	manifest raw "$apps/probe2.wasm" '"connect", "127.0.0.1:8443"' 'network = true' 'hosts = ["localhost"]'
	row up
	row offline
	row raw 'restart = "never"'
	boot
	is '201 stored' "$(ask up 'localhost:8443 21.5 degrees')"
	has 'PUT /readings 21.5 degrees' "$(<uploads)"
	has 'Tls' "$(ask up 'localhost:8444 x')"
	has 'HttpRequestDenied' "$(ask up '127.0.0.1:8443 x')"
	has 'HttpRequestDenied' "$(ask offline 'localhost:8443 x')"
	logged raw PermissionDenied
}
