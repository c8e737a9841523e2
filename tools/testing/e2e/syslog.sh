# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# syslog = true, with BusyBox's syslogd and the shortest queue that boxes have.

start_syslogd() {
	echo 10 >/proc/sys/net/unix/max_dgram_qlen
	rm -f /dev/log
	busybox syslogd -n -O "$PWD/messages" &
	syslogd=$!
	trap 'rm -f /dev/log' EXIT
	eventually test -S /dev/log
}

# talker NAME: runs each line that it is sent.
talker() {
	shell_app "$1" 'while read -r line; do eval "$line"; echo "@reply: done"; done'
	row "$1" 'restart = "always"'
}

heard() {
	eventually grep -E -- "$1" messages
}

# How many lines of this app syslog has got, or has been told of in a gap.
accounted() {
	awk -v tag="$1:" '$6 == tag { n += $8 == "gap:" ? $9 : 1 } END { print n }' messages
}

problems() {
	field "$1" '.problems | join("; ")'
}

test_lines_come_with_name_and_level_from_a_reload_on() {
	start_syslogd
	talker acme/a
	boot
	tell acme/a 'echo before'
	logged acme+a before
	pid=$(pid_of acme/a)
	sed -i '1i syslog = true\naudit = true' etc/boot.toml
	vyomactl reload
	is "$pid" "$(pid_of acme/a)"
	tell acme/a 'printf "error: e\n[warn] w\n<0>%%s\033[2J\rb: x\n"'
	heard 'daemon.err acme/a: error: e$'
	heard 'daemon.warn acme/a: \[warn\] w$'
	heard 'daemon.info acme/a: <0>%s\\x1b\[2J\\x0db: x$'
	bounce acme/a
	heard 'daemon.notice acme/a: vyoma: ended: how=killed'

	# A pause in the middle of a burst loses nothing.
	kill -STOP "$syslogd"
	tell acme/a 'seq 1000'
	kill -CONT "$syslogd"
	heard ': 1000$'
	is "$(seq 1000)" "$(awk '$7 ~ /^[0-9]+$/ { print $7 }' messages)"

	sed -i 1d etc/boot.toml
	vyomactl reload
	tell acme/a 'echo after'
	vyomactl stop acme/a
	logged acme+a after
	is '' "$(grep -E 'before|after$|audit' messages || true)"
}

test_a_stalled_or_absent_daemon_holds_up_nothing_and_learns_of_the_gap() {
	mkdir etc
	printf '%s\n' 'syslog = true' 'log_size = "64M"' >etc/boot.toml
	talker a
	talker b
	boot
	tell a 'echo early'
	eventually eval '[[ $(problems a) == *"cannot send to /dev/log: No such file"* ]]'
	start_syslogd
	heard 'a: early$'
	eventually says '' problems a

	# Each of these lines is one datagram, and the queue holds about 260.
	kill -STOP "$syslogd"
	tell a 'seq -f %04000g 400'
	logged a '0400$'
	bounce a
	tell b 'seq 20'
	vyomactl stop b
	[[ $(problems a) =~ ^[1-9][0-9]+\ lines.*missed\ syslog ]] || fail "$(problems a)"
	has 'missed syslog' "$(problems b)"
	kill -CONT "$syslogd"
	for name in a b; do
		eventually says "$(wc -l <logs/$name.log)" accounted $name
		eventually says '' problems $name
	done

	kill "$syslogd"
	wait "$syslogd" || true
	tell a 'echo meanwhile'
	start_syslogd
	heard 'a: meanwhile$'
}
