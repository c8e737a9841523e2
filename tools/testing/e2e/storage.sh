# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# Disks that are damaged, read-only, late or full, and what a power cut leaves in our files.

# shellcheck source=tools/testing/e2e/counter.sh
. "$top/tools/testing/e2e/counter.sh"

problems() {
	field "$1" '.problems | join("; ")'
}

# troubled NAME PART: waits until status tells of such a problem.
troubled() {
	eventually eval "[[ \$(problems $1) == *'$2'* ]]"
}

# disk FOLDER SIZE
disk() {
	mkdir -p "$1"
	mount -t tmpfs -o "size=$2" disk "$1"
	disks+=("$PWD/$1")
	trap 'umount -l "${disks[@]}"' EXIT
}

# A reboot, as far as the daemon can tell: nothing of /run is left.
reboot_box() {
	vyomactl shutdown --timeout "$patience"
	wait "$daemon"
	rm -r /run/vyoma
	"$@"
	boot
}

test_a_damaged_state_keeps_no_app_down() {
	keeper a
	keeper b
	keeper off
	boot
	vyomactl stop off
	tell a 'echo of-a >/data/file'
	tell b 'echo of-b >/data/file'
	users=$(stat -c %u state/data/[ab])

	reboot_box truncate -s 40 state/state.json
	has 'state.json was damaged, and has been restored' "$(vyomactl status)"
	is 'of-a of-b stopped' "$(tell a 'cat /data/file') $(tell b 'cat /data/file') $(field off .state)"
	is 40 "$(stat -c %s state/state.json.damaged)"

	# One wrong digit makes a user of the host's, or two apps one user.
	reboot_box eval 'jq ".apps.a.uid = 1 | .apps.off.uid = .apps.b.uid" state/state.json.copy >state/state.json'
	is '' "$(problems a)"
	is "$users" "$(tell a 'id -u' && tell b 'id -u')"
	[ "$(field off .uid)" != "$(field b .uid)" ] || fail "two apps share a user"

	kill_daemon
	rm -r /run/vyoma
	head -c 200 /dev/zero | tee state/state.json >state/state.json.copy
	vyomad --config etc --state state --logs logs --shutdown
	prints '' vyomactl call supervisor list
	: >state/state.json && : >state/state.json.copy && rm -r /run/vyoma
	boot
	has 'so was its copy' "$(problems a)"
	is "$users of-b" "$(tell a 'id -u' && tell b 'id -u; cat /data/file')"
}

test_the_state_of_a_later_release_is_left_alone() {
	keeper a
	mkdir state
	echo '{"version": 2}' >state/state.json
	boot
	is hello "$(tell a 'echo hello')"
	has 'is not of format 1' "$(problems a)"
	is '{"version": 2}' "$(<state/state.json)"
}

test_no_two_apps_share_a_user_while_the_state_cannot_be_saved() {
	disk state 256k
	manifest first /bin/cat ''
	manifest second /bin/cat ''
	: >etc/boot.toml
	boot
	exits 1 cp /dev/zero state/filler
	row first
	vyomactl reload
	has 'kept in memory only' "$(problems first)"
	kill_daemon
	rm etc/boot.toml
	row second
	row first
	boot
	ready first second
	is 2 "$(grep -h ^Uid "/proc/$(pid_of first)/status" "/proc/$(pid_of second)/status" | sort -u | wc -l)"
	rm state/filler
	eventually grep second state/state.json
	eventually says '' problems first
}

test_apps_run_on_read_only_disks_and_recover() {
	disk disk 8M
	ln -s disk/state disk/logs .
	mkdir disk/state disk/logs
	keeper old
	boot
	tell old 'echo kept >/data/file'
	keeper new
	shell_app talker 'seq 3; cat'
	row talker
	reboot_box mount -o remount,ro disk

	is kept "$(tell old 'cat /data/file')"
	has Read-only "$(tell new 'touch /data/file')"
	has 'its /data is empty and read-only' "$(problems new)"
	has 'Read-only file system' "$(problems old)"
	troubled talker '3 lines of the log have been lost'

	mount -o remount,rw disk
	logged talker 'vyoma gap: 3 lines were lost'
	logged new 'ended'
	eventually says written tell new 'touch /data/file && echo written'
	is written "$(tell old 'touch /data/file && echo written')"
	eventually says '' eval 'problems talker && problems new'
	grep -q '"new"' state/state.json
}

test_a_state_disk_that_comes_late_is_taken_up() {
	disk card 8M
	mkdir state
	mount --bind card state
	publisher ''
	keeper a
	keeper off
	package 1
	boot
	vyomactl install 1.vpk
	vyomactl stop off
	tell a 'echo on-the-card >/data/file'
	reboot_box umount state
	is not-installed "$(field $app .state)"

	mount --bind card state
	disks+=("$PWD/state")
	eventually says '1 0' state
	eventually says on-the-card tell a 'cat /data/file'
	eventually says stopped field off .state
}

test_a_box_boots_by_the_last_config_that_could_be_read() {
	keeper a
	boot
	cp etc/boot.toml good
	pid=$(pid_of a)
	for blank in '' '\xef\xbb\xbf\r\n'; do
		printf %b "$blank" >etc/boot.toml
		refuses 1 "boot.toml is empty: restore it, or write 'apps = []'" vyomactl reload
	done
	is "$pid" "$(pid_of a)"

	for damage in 'truncate -s 0' 'fallocate -l 50' rm; do
		# shellcheck disable=SC2086 # a command and its options
		reboot_box $damage etc/boot.toml
		is hello "$(tell a 'echo hello')"
		has 'runs by the last boot.toml that could be read' "$(problems a)"
	done

	# A row whose manifest is not there yet starts once it is.
	cp good etc/boot.toml
	eventually says '' problems a
	keeper b
	reboot_box mv etc/b b
	has 'b/vyoma.toml' "$(problems a)"
	mv b etc/
	ready b
	is '' "$(problems a)"

	echo 'apps = []' >etc/boot.toml
	vyomactl reload
	prints '' vyomactl managed
}

test_a_damaged_store_is_mended() {
	publisher ''
	package 1 && package 2
	boot
	vyomactl install 1.vpk
	vyomactl upgrade 2.vpk
	vyomactl rollback $app
	reboot_box truncate -s 0 state/packages/{format,acme+counter/.record}
	is '1 0' "$(state)"
	has "record of $app was damaged" "$(problems $app)"
	prints 'handed over' vyomactl rollback $app
	is '2 0' "$(state)"

	echo >>state/packages/acme+counter/2/versions.wasm
	exits 1 vyomactl restart $app
	has "cannot start: the stored copy of $app 2" "$(problems $app)"
}

test_a_log_recovers_from_whatever_is_in_its_place() {
	mkdir etc logs logs/folder.log logs/torn.log.1
	echo 'log_size = "4K"' >etc/boot.toml
	mkfifo logs/fifo.log
	ln -s /dev/full logs/link.log
	printf '2026-01-01T00:00:00.000000Z info %b' 'whole\n' 'zeroed\0\0\0\n' '\e[2J\n' \
		'whole again\n' 'cut sho' >logs/torn.log
	for name in folder fifo link torn; do
		manifest $name /bin/cat ''
		row $name
	done
	boot
	for name in folder fifo link torn; do
		vyomactl send $name first
		eventually says first eval "output $name | tail -n 1"
	done
	is 'whole|gap: the log is damaged here|whole again|cut sho|gap: the log breaks off here, as after a power cut|first' \
		"$(vyomactl logs torn --json | jq -rs 'map(.text) | join("|")')"
	vyomactl send torn "$(printf %03000d 0)"
	vyomactl send torn rotated
	logged torn rotated

	rm -r logs
	vyomactl send link again
	logged link again
	is '' "$(problems link)"
}

test_logs_that_fill_their_disk_make_room() {
	disk logs 64k
	shell_app a 'while read -r line; do seq "$line"; echo "@reply: done"; done'
	row a
	boot
	for lines in 500 500 500 500; do
		tell a $lines
	done
	logged a 'gap: older lines were removed'
	tell a 7
	logged a 'info 7$'
	eventually says '' problems a
}

a_short_line_marks_the_gap() {
	tell a 'echo short >/proc/$$/fd/2'
	grep 'lines were lost' logs/a.log
}

test_room_is_made_for_a_log_that_has_marked_its_own_gap() {
	disk logs 64k
	keeper a
	boot
	tell a 'seq -s , 10000 >/proc/$$/fd/2'
	eventually grep -q ',10000$' logs/a.log
	kill -STOP "$daemon"
	tell a 'seq -s , 10000 >/proc/$$/fd/2'
	eventually a_short_line_marks_the_gap
	kill -CONT "$daemon"
	logged a 'gap: older lines were removed'
}

test_an_app_that_fills_its_disk_stops_no_log_or_upgrade() {
	disk disk 8M
	ln -s disk/state disk/logs .
	mkdir disk/state disk/logs
	publisher ''
	keeper hog
	keeper modest
	package 1 && package 2
	boot
	vyomactl install 1.vpk
	tell hog '(while sleep 0.2; do cat /dev/zero >>/data/big; done) >/dev/null 2>&1 &'
	eventually says 0 stat -f -c %a disk

	prints 'handed over' vyomactl upgrade 2.vpk
	has 'it has filled the disk' "$(problems hog)"
	tell modest 'seq 3000 >/proc/$$/fd/2'
	logged modest 'info 3000$'
	is written "$(tell modest 'echo x >/data/file && echo written')"
	vyomactl restart hog
	has 'too large' "$(tell hog 'head -c 1 /dev/zero 2>&1 >>/data/big')"

	tell hog 'rm /data/big'
	eventually says '' problems hog
	is written "$(tell hog 'echo x >/data/file && echo written')"
}
