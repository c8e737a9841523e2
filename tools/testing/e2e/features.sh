# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# A feature of the kernel is withheld. Those that only a boot option takes away are in lean.sh.

without=$top/build/tools/testing/e2e/without

# boot_as COMMAND...: as boot, for another command line.
boot_as() {
	"$@" --config etc --state state --logs logs 2>>daemon.err &
	daemon=$!
	vyomactl wait supervisor --timeout "$patience" || fail "vyomad did not boot: $(<daemon.err)"
}

# no_namespaces KIND: until the test ends.
no_namespaces() {
	local limit=/proc/sys/user/max_$1_namespaces

	# shellcheck disable=SC2064 # the value is the one from before
	trap "echo $(<"$limit") >$limit" EXIT
	echo 0 >"$limit"
}

test_what_would_be_unsafe_is_refused_by_the_options_name() {
	local vyomad=(vyomad --config etc --state state --logs logs) lack

	shell_app native 'echo ran'
	row native
	for lack in seccomp:SECCOMP_FILTER getgroups:MULTIUSER socket:UNIX epoll_create1:EPOLL \
		signalfd4:SIGNALFD eventfd2:EVENTFD memfd_create:MEMFD_CREATE flock:FILE_LOCKING; do
		refuses 1 "CONFIG_${lack#*:}" "$without" "${lack%:*}" "${vyomad[@]}"
	done
	refuses 1 'without clone3(): let it through' "$without" clone3 "${vyomad[@]}"
	refuses 1 systemd.unified_cgroup_hierarchy=1 \
		unshare -m sh -c 'mount -t tmpfs v1 /sys/fs/cgroup && exec "$@"' sh "${vyomad[@]}"
	[ ! -e logs ]
	refuses 125 CONFIG_SECCOMP_FILTER "$without" seccomp vyoma-run etc/native/vyoma.toml
	is '' "$out"

	exits 1 "$without" seccomp vyomactl check --box --json
	is seccomp "$(jq -r '.[] | select(.severity == "fatal").feature' <<<"$out")"
	rmmod vyoma
	exits 1 setpriv --reuid 65534 vyomactl check --box
	is $'module\nnot' "$(awk '$1 == "fatal" { print $2 } END { print $3 }' <<<"$out")"
	refuses 2 'takes no path' vyomactl check --box etc
}

test_calls_that_only_some_apps_need_are_named() {
	exits 0 "$without" timerfd_create vyomactl check --box
	has CONFIG_TIMERFD "$out"
	if [ "$HOSTTYPE" = aarch64 ]; then
		refuses 125 CONFIG_MEMBARRIER "$without" membarrier vyoma-run "$apps/probe1.wasm" allocate 1
		exits 3 "$without" membarrier vyomactl check --box
	else
		"$without" membarrier vyoma-run "$apps/probe1.wasm" allocate 1
		exits 0 "$without" membarrier vyomactl check --box
	fi
}

test_check_tells_a_device_that_is_not_this_versions() {
	exits 1 unshare -m sh -c 'mount --bind /dev/null /dev/vyoma && exec vyomactl check --box'
	has 'the loaded module is not that of Vyoma' "$out"
}

test_a_controller_that_is_not_delegated_is_told_of() {
	local above=/sys/fs/cgroup/vyoma/@above

	mkdir -p $above/apps
	echo +memory +cpu +pids | tee /sys/fs/cgroup/{,vyoma/}cgroup.subtree_control
	echo +cpu +pids >$above/cgroup.subtree_control
	keeper shell
	refuses 1 'has a process of its own' vyomad --config etc --state state --logs logs \
		--cgroup /sys/fs/cgroup/test
	boot_as vyomad --cgroup $above/apps
	is 'hello' "$(tell shell 'echo hello')"
	has "linear memory: give $above/apps the controller, with Delegate=memory" "$(field shell '.problems[]')"
	exits 3 vyomactl check --box
	has Delegate=memory "$out"
	lacks cpu "$out"

	# The app that runs on has no limit yet, so the problem ends only with it.
	kill_daemon
	echo +memory >$above/cgroup.subtree_control
	boot_as vyomad --cgroup $above/apps
	has "started without the kernel's memory feature" "$(field shell '.problems[]')"
	vyomactl shutdown --timeout "$patience"
	wait "$daemon"
	boot_as vyomad --cgroup $above/apps
	ready shell
	is '[]' "$(field shell .problems)"
	is $((512 << 20)) "$(<$above/apps/shell/memory.max)"
}

test_with_no_ipc_namespace_an_app_cannot_reach_the_hosts_objects() {
	no_namespaces ipc
	keeper shell
	boot
	has 'not permitted' "$(tell shell 'ipcmk -Q')"
	logged shell 'refused to call msgget'
	is 1 "$(wc -l </proc/sysvipc/msg)"
	has 'refused System V IPC and message queues: raise the sysctl user.max_ipc_namespaces' "$(<daemon.err)"
}

test_with_no_mount_namespace_only_wasi_apps_run() {
	no_namespaces mnt
	shell_app native 'echo ran'
	row native 'restart = "never"'
	manifest pong "$examples/pong.wasm" ''
	row pong
	boot
	is 'pong to x' "$(tell pong x)"
	logged native 'does not start without a mount namespace: raise the sysctl user.max_mnt_namespaces'
	lacks 'info ran' "$(<logs/native.log)"
}

test_with_no_inotify_a_late_device_still_gets_its_driver() {
	shell_app meter 'exec cat'
	printf '%s\n' '[[hardware]]' 'device = "/dev/late"' 'mode = "node"' 'manifest = "meter/vyoma.toml"' >etc/boot.toml
	boot_as "$without" inotify_init1 vyomad
	trap 'rm -f /dev/late' EXIT
	mknod /dev/late c 1 3
	# Not by vyomactl, whose command could be what makes the daemon look.
	event 'spawn meter .*'
	has 'seen seconds late, and logs cannot be followed: build the kernel with CONFIG_INOTIFY_USER' \
		"$(field meter '.problems[]')"
	lacks 'raise the limits' "$(vyomactl status)"
	refuses 1 CONFIG_INOTIFY_USER "$without" inotify_init1 vyomactl logs -f meter
}
