# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # run sets $work and $BROKER, and e2e/harness.sh the others
# What the tests of the link are written in, beside e2e/harness.sh. They run on the host, in $work,
# which each box sees as /mnt/share. A box is a guest, which is booted when a test first asks for it
# and then serves the rest of the file. The broker is stopped and wiped before each test.
#
#   test_a_reading_goes_up() {
#       broker_start
#       boxes one
#       on one link_section 'export = ["meter/#"]'
#       on one box_start
#       on one eventually link_is_up
#       ...
#
# A line of a test's output that begins "# " is shown even if the test passes.

# shellcheck source=tools/testing/e2e/harness.sh
. tools/testing/e2e/harness.sh
# shellcheck source=tools/testing/link/broker.sh
. tools/testing/link/broker.sh
# shellcheck source=tools/testing/link/box.sh
. tools/testing/link/box.sh

vm_options=() # for scripts/vm, at the next power_on

is_on() {
	[ -e "$work/$1.box/pid" ] && alive "$(<"$work/$1.box/pid")"
}

# Each connection to $broker_address becomes one to the broker's port, and QEMU drops all else.
launch_guest() {
	local box=$work/$1.box forward

	forward="tcp:$broker_address-cmd:socat -lf/dev/null STDIO TCP:127.0.0.1:$(broker_port),,nodelay"
	mkdir -p "$box"
	certify "$1"
	[ -e "$box/disk" ] || mkfs.ext4 -q "$box/disk" 512M >/dev/null
	rm -f "$box"/{commands,statuses,qemu.pid}
	mkfifo "$box"/{commands,statuses}
	"$top/scripts/vm" --cpus 1 --share "$work" --qemu -pidfile --qemu "$box/qemu.pid" \
		--qemu -drive --qemu "file=$box/disk,format=raw,if=virtio,cache=unsafe" \
		--qemu -netdev --qemu "user,id=net,restrict=on,ipv6=off,guestfwd=$forward" \
		--qemu -device --qemu virtio-net-pci,netdev=net,romfile= "${vm_options[@]}" \
		-- tools/testing/link/agent "$1" "$0" 0<>"$box/commands" 1<>"$box/statuses" 2>"$box/errors" &
	echo $! >"$box/pid"
}

# power_on BOX...: boots those that are off, with their disks as they were left. Nothing runs yet.
power_on() {
	local name

	for name; do
		is_on "$name" || launch_guest "$name"
	done
	for name; do
		on "$name" true
	done
}

# boxes BOX...: each is on, with an empty disk and the module newly loaded.
boxes() {
	local name

	power_on "$@"
	for name; do
		on "$name" box_wipe
	done
}

# on BOX COMMAND...: runs it there, in the top folder of its disk, and passes on its output and
# status. It can be a function of either harness or of the test's own file. What it starts in the
# background goes on running. A box runs one command at a time.
on() {
	local box=$work/$1.box job commands statuses status

	job=$(mktemp -p "$box" job.XXXXXX)
	printf '%q ' "${@:2}" >"$job"
	exec {commands}<>"$box/commands" {statuses}<>"$box/statuses"
	flock "$commands"
	echo "${job##*/} $patience" >&"$commands"
	# A read that times out can lose what it has read, so the line only ends the wait early.
	until [ -s "$job.status" ]; do
		read -rt 1 -u "$statuses" || is_on "$1" || fail "$1 is off: $(<"$box/errors")"
	done
	status=$(<"$job.status")
	exec {commands}>&- {statuses}>&-
	cat "$job.out"
	cat "$job.err" >&2
	rm -f "$job"{,.out,.err,.status}
	return "$status"
}

# power_off BOX: in good order.
power_off() {
	local box=$work/$1.box

	on "$1" box_stop
	echo end 1<>"$box/commands"
	await_end "$(<"$box/pid")"
	! grep -q '^vm: ' "$box/errors" || fail "$1: $(<"$box/errors")"
}

# power_cut BOX: what its kernel had not yet written to the disk is lost.
power_cut() {
	kill -KILL "$(<"$work/$1.box/qemu.pid")"
	await_end "$(<"$work/$1.box/pid")"
}

# reboot_box BOX: in good order, and starts its daemon again.
reboot_box() {
	power_off "$1"
	power_on "$1"
	on "$1" box_start
}

running_boxes() {
	local box

	for box in "$work"/*.box; do
		box=$(basename "$box" .box)
		! is_on "$box" || echo "$box"
	done
}

begin_test() {
	local name

	for name in $(running_boxes); do
		on "$name" box_kill
		# A test that has failed may have left the clock at 1970.
		on "$name" date -s "@$EPOCHSECONDS" >/dev/null
	done
	end_clients
	broker_kill
	broker_wipe
}

show_logs() {
	local name

	[ ! -e broker.log ] || tail -v -n 15 broker.log
	for name in $(running_boxes); do
		echo "==== $name"
		on "$name" box_logs || true
	done
}

power_off_all() {
	local name

	for name in $(running_boxes); do
		on "$name" box_kill
		power_off "$name"
	done
}

kill_all() {
	local name

	end_clients
	broker_kill
	for name in $(running_boxes); do
		kill "$(<"$work/$name.box/pid")"
	done
}
