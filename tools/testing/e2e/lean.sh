# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# A kernel that was booted with "cgroup_disable=memory,cpu,pids lsm=yama".

test_apps_run_without_the_controllers_and_all_say_so() {
	local no_memory='memory is not limited, except a WASI app'"'"'s linear memory: boot without cgroup_disable=memory, or on a Raspberry Pi add cgroup_enable=memory to /boot/firmware/cmdline.txt'
	local no_cpu='cpu limits are not enforced: boot without cgroup_disable=cpu'

	exits 3 vyomactl check --box
	has "degraded  memory    $no_memory" "$out"
	has "degraded  cpu       $no_cpu" "$out"
	has 'network = true: add landlock to the boot option lsm=' "$out"

	keeper shell 'limits = { memory = "4M", cpu = "50%" }'
	for mib in 8 20; do
		manifest takes-$mib "$apps/probe1.wasm" "\"allocate\", \"$mib\"" '[limits]' 'memory = "16M"'
		row takes-$mib 'restart = "never"'
	done
	shell_app server 'exec cat' 'network_port = 8080'
	row server 'restart = "never"'
	boot
	event 'death takes-8 how=exited status=0'
	event 'death takes-20 how=exited status=1'
	logged server 'network_port needs Landlock.*add landlock to the boot option lsm='
	is 4096 "$(tell shell 'ulimit -p')"
	has 'No space left' "$(tell shell 'head -c 5M /dev/zero >/tmp/large')"

	# Its memory is that of all its processes, and has no limit to show.
	tell shell '(dd if=/dev/zero bs=12M | { head -c 1; touch /run/full; sleep 600; }) >/dev/null 2>&1 &'
	eventually test -e "/proc/$(pid_of shell)/root/run/full"
	exits 0 vyomactl status shell --json
	jq -e '.memory > 12e6' <<<"$out"
	has "$no_memory" "$(jq -r '.problems[]' <<<"$out")"
	exits 0 vyomactl metrics
	has "vyoma_kernel_problem_info{kind=\"no-memory-limit\",text=\"$no_memory\"} 1" "$out"
	has 'vyoma_problem{kind="no-cpu-limit"} 1' "$out"
	lacks 'vyoma_app_memory_limit_bytes{' "$out"
	lacks 'vyoma_app_cpu_seconds_total{app="shell"} 0'$'\n' "$out"
	for text in "$(vyomactl status)" "$(<daemon.err)"; do
		has "$no_memory" "$text"
		has "$no_cpu" "$text"
	done
	has 'limited by RLIMIT_NPROC' "$(<daemon.err)"

	# What an instance has started still ends with it.
	child=$(pgrep -x sleep -u "$(tell shell 'id -u')")
	bounce shell
	eventually test ! -e "/proc/$child"
}

# Only a reboot undoes this, so it comes last. The debug kernel has no Yama.
test_an_app_that_root_may_not_reach_is_told_why() {
	if [ ! -e /proc/sys/kernel/yama ]; then
		lacks ptrace "$(vyomactl check --box)"
		return
	fi
	echo 3 >/proc/sys/kernel/yama/ptrace_scope
	exits 3 vyomactl check --box
	has kernel.yama.ptrace_scope "$out"
	manifest server /bin/busybox '"nc", "-l", "-p", "8080"' 'network = true' 'network_port = 8080'
	row server 'restart = "never"'
	boot
	logged server 'cannot listen .*kernel.yama.ptrace_scope below 3'
}
