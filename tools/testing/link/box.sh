# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # agent sets $box, and e2e/harness.sh $patience
# What the tests of the link run inside a box, with "on BOX". The current folder is the box's disk,
# and holds etc/, state/ and logs/, as in the tests of e2e/.

broker_address=10.0.2.100:8883 # as a box sees it

# link_section [LINE...]: adds [link] to boot.toml, with this box's name and certificate.
link_section() {
	mkdir -p etc
	cp /mnt/share/certs/{ca.crt,"$box.crt","$box.key"} etc/
	printf '%s\n' '[link]' "box = \"$box\"" "broker = \"mqtts://$broker_address\"" 'ca = "ca.crt"' \
		"cert = \"$box.crt\"" "key = \"$box.key\"" "$@" >>etc/boot.toml
}

box_start() {
	# A power cut is not to take the config and the keys that the test has just written.
	sync -f .
	boot
	echo "$daemon" >/run/daemon.pid
}

# Shuts the daemon and its apps down in good order.
box_stop() {
	[ -e /run/daemon.pid ] || return 0
	kill -USR1 "$(</run/daemon.pid)"
	eventually test ! -e "/proc/$(</run/daemon.pid)"
	rm /run/daemon.pid
}

# Kills all that commands have left running, and loads the module anew.
box_kill() {
	local group

	echo 0 >/sys/fs/cgroup/cgroup.procs
	for group in /sys/fs/cgroup/{test,vyoma}; do
		echo 1 >"$group/cgroup.kill"
		eventually grep 'populated 0' "$group/cgroup.events"
	done
	rm -rf /run/vyoma /run/daemon.pid
	eventually rmmod vyoma
	insmod "$top/vyoma.ko"
}

box_wipe() {
	find . -mindepth 1 -delete
}

# link_status FILTER: a part of what the link last said of itself.
link_status() {
	jq -r "$1" "$(find /run/vyoma -name status.json -print -quit)"
}

link_is_up() {
	says true link_status .up
}

box_logs() {
	link_status tojson || true
	tail -v -n 15 daemon.err logs/link.log /sys/kernel/vyoma/events
}
