# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# Whatever hangs, the daemon goes on restarting apps, and they go on running.

# shellcheck source=tools/testing/e2e/counter.sh
. "$top/tools/testing/e2e/counter.sh"

# Mounts a disk that can be frozen.
freezable() {
	modprobe -a loop ext4
	mkfs.ext4 -q -O ^has_journal image 64M >/dev/null
	mkdir "$1"
	mount -o loop image "$1"
	frozen=$PWD/$1
	trap 'fsfreeze -u "$frozen" 2>/dev/null || true; umount -l "$frozen"' EXIT
}

test_a_frozen_logs_disk_costs_only_a_gap() {
	freezable logs
	shell_app talker 'while read -r n; do seq -f %01000.0f "$n"; echo "@reply: said"; done' \
		"watchdog_secs = $((4 * VYOMA_SLOWDOWN))"
	row talker
	keeper victim
	boot
	ready talker victim
	pid=$(pid_of talker)

	fsfreeze -f logs
	is said "$(tell talker 3000)"
	bounce victim
	vyomactl restart victim --timeout "$patience"
	is alive "$(tell victim 'echo alive')"
	fsfreeze -u logs

	is said "$(tell talker 1)"
	logged talker 'gap: [0-9]+ lines were lost'
	lost=$(sed -En 's/.*gap: ([0-9]+) lines.*/\1/p' logs/talker.log*)
	eventually says $((3001 - (${lost//$'\n'/+}))) eval 'output talker | wc -l'
	is "$pid" "$(pid_of talker)"
	logged victim 'ended: .*signal=9'
}

test_a_frozen_state_disk_holds_no_restart_up() {
	freezable state
	manifest victim /bin/cat ''
	manifest other /bin/cat ''
	row victim && row other
	boot
	ready victim other
	fsfreeze -f state
	vyomactl stop other --timeout "$patience" &
	eventually grep '^State:.D' "/proc/$daemon/status"
	bounce victim

	# A restart does not overtake a stop that has to wait.
	pid=$(pid_of victim)
	refuses 1 'in time' vyomactl stop victim --timeout 2
	refuses 1 'in time' vyomactl restart victim --timeout 5
	fsfreeze -u state
	wait $!
	replaced victim "$pid"
}

test_a_stopped_runner_or_a_locked_log_holds_nobody_up() {
	shell_app a 'echo begun; exec cat'
	shell_app victim 'echo begun; exec cat'
	row a && row victim
	boot
	ready a victim
	logged a begun && logged victim begun
	kill -STOP "$(runner_of a)"
	exec {a}<logs/a.log {victim}<logs/victim.log
	flock "$a" && flock "$victim"
	bounce victim
	bounce a
	eventually eval '[[ $(vyomactl status victim) == *"keeps $PWD/logs/victim.log locked"* ]]'
	kill -STOP "$(loader_of a)"
	bounce a
	exec {a}<&- {victim}<&-
	logged a 'gap: [0-9]+ lines were lost'
	logged victim 'gap: [0-9]+ lines were lost'
}

# while_hashing VERSION COMMAND...: an app is restarted while the command's daemon reads a package.
while_hashing() {
	local slow command

	"$top/build/tools/testing/e2e/slow_file" "state/packages/acme+counter/$1/large" "$daemon" >said &
	slow=$!
	eventually grep watching said
	"${@:2}" >/dev/null &
	command=$!
	eventually grep held said
	bounce victim
	kill "$slow"
	rm said
	wait "$command"
}

test_hashing_a_package_holds_no_restart_up() {
	publisher 'trial_secs = 0'
	mkdir v1 v2 && head -c 100K /dev/urandom | tee v1/large >v2/large
	package 1 && package 2
	keeper victim
	boot
	vyomactl install 1.vpk
	vyomactl upgrade 2.vpk
	ready victim
	while_hashing 2 vyomactl installed --timeout "$patience"
	while_hashing 2 vyomactl reload --timeout "$patience"
	while_hashing 1 vyomactl rollback "$app" --timeout "$patience"
}
