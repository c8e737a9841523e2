# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# Drivers, with QEMU's USB devices. A test plays the device's part on $wire.

set_up() {
	modprobe -a xhci_pci ftdi_sio
	manifest meter "$apps/driver.wasm" ''
	exec {wire}<>"$(usb wire a)"
	while read -rt 0.05 -u "$wire"; do :; done
}

# What is in the journal, in short.
journal() {
	vyomactl events --json | jq -r '[.events[].event] | join(" ")'
}

# The next line that the device gets.
hears() {
	local line

	IFS= read -rt "$patience" -u "$wire" line
	is "$1" "$line"
}

str() {
	printf '%02x%s' "${#1}" "$(hex "$1")"
}

test_a_driver_runs_while_its_device_is_there() {
	set_up
	driver_row meter 'baud = 9600' 'format = "7e2"' 'flow = "xonxoff"' 'eol = "\r\n"' 'why = "Plain."'
	boot
	prints 0000 vyomactl raw 014d
	prints "000155030401600000$(str meter)" vyomactl raw 0144
	prints "00$(hex Plain.)" vyomactl raw "0157$(hex meter)"
	is absent "$(field meter .state)"
	refuses 1 'the device of meter is not there' vyomactl start meter --timeout "$patience"

	plug a usb-serial 1 'serial=A 1'
	event 'attached meter id=0403:6001'
	logged meter 'info VYOMA_DEVICE:attached id=0403:6001 port=1-1 serial=A\\x201$'
	prints "0001$(str meter)" vyomactl raw 014d
	prints "0001550304016001$(str xhci_hcd)$(str meter)" vyomactl raw 0144
	has '1-1 0403:6001 xhci_hcd /dev/ttyUSB0 meter running' "$(vyomactl devices | tr -s ' ')"
	settings=" $(stty -aF /dev/ttyUSB0 | tr '\n;' '  ') "
	for setting in 'speed 9600 baud' cs7 parenb -parodd cstopb ixon ixoff -crtscts clocal -icanon -echo \
		-opost -icrnl; do
		has " $setting " "$settings"
	done

	printf 'one\rtwo\r\n\nthree\n' >&"$wire"
	logged meter data:three
	is "$(printf 'VYOMA_DEVICE:data:%s\n' one two '' three)" "$(output meter | tail -n +2)"
	vyomactl send meter 'for the device'
	hears $'for the device\r'

	vyomactl send meter crash
	event 'restarted meter'
	printf 'unfinished' >&"$wire"
	usb unplug a
	event 'detached meter id=0403:6001'
	vyomactl wait meter --gone --timeout "$patience"
	eventually says absent field meter .state
	prints 0000 vyomactl raw 014d
	is 2 "$(events | grep -c '^spawn meter')"
	lacks unfinished "$(output meter)"

	kill_daemon
	exits 0 vyomactl raw 0145
	secs='[0-9a-f]{8}' name=$(str meter)
	[[ $out =~ ^00${secs}0300000003${secs}0303040160$name${secs}0100000000$name${secs}0403040160$name$ ]] ||
		fail "EVENTS is $out"
	has 'detached meter 0403:6001 its device was pulled' "$(vyomactl events | tr -s ' ')"
}

test_a_device_is_not_trusted_and_is_held_up() {
	set_up
	echo -e '[limits]\ninbox = "4K"' >>etc/meter/vyoma.toml
	driver_row meter
	rmmod vyoma
	plug a usb-serial 1
	eventually test -c /dev/ttyUSB0
	insmod "$top/vyoma.ko"
	boot
	ready meter
	{
		printf '%s\r' VYOMA_INPUT:key:a '@supervisor: kill meter' $'\1R\xff\xff\xff\xffmeter' crash
		head -c 70000 /dev/zero | tr '\0' x
		printf '\nafter\n'
	} >&"$wire"
	logged meter data:after
	is "$(printf 'VYOMA_DEVICE:data:%s\n' VYOMA_INPUT:key:a '@supervisor: kill meter' \
		'\x01R\xff\xff\xff\xffmeter' crash after)" "$(output meter | tail -n +2)"
	is '{"too-long":1}' "$(field meter '.dropped_in | tojson')"

	# Far more than the inbox and the port's own buffer hold.
	vyomactl send meter nap
	seq -f '#%.0f ...............................' 1000 >&"$wire"
	eventually says 1000 vyomactl call meter count
	is 1 "$(events | grep -c '^spawn meter')"
}

test_drivers_need_no_daemon_and_the_next_one_catches_up() {
	set_up
	driver_row meter
	boot
	plug a usb-serial 1
	ready meter
	event 'attached meter.*'
	pid=$(pid_of meter)
	kill_daemon
	echo still >&"$wire"
	logged meter data:still
	vyomactl send meter there
	hears there
	echo 'baud = 9601' >>etc/boot.toml
	boot
	has 'boot.toml:4: baud 9601' "$(<daemon.err)"
	sed -i /baud/d etc/boot.toml
	vyomactl reload
	is "$pid" "$(pid_of meter)"
	is attached "$(journal)"

	kill_daemon
	vyomactl kill meter
	boot
	ready meter
	is 'attached swept' "$(journal)"

	kill_daemon
	usb unplug a
	vyomactl wait meter --gone --timeout "$patience"
	usb plug a usb-serial 1
	eventually test -c /dev/ttyUSB0
	boot
	ready meter
	eventually says 'attached swept detached attached' journal
	echo back >&"$wire"
	logged meter data:back

	kill_daemon
	usb unplug a
	eventually says 2 grep -c usb-remove /sys/kernel/vyoma/events
	boot
	is 'attached swept detached attached detached' "$(journal)"
	prints '' vyomactl managed
}

# The process that has the port open, and its descriptor.
port_holder() {
	find /proc/[0-9]*/fd -lname /dev/ttyUSB0 2>/dev/null || true
}

test_a_restart_or_an_upgrade_keeps_the_port_open_and_loses_no_byte() {
	# shellcheck source=tools/testing/e2e/counter.sh
	. "$top/tools/testing/e2e/counter.sh"
	set_up
	publisher 'id = "0403:6001"' 'name = "meter"'
	sed -i 's/apps/usb/' etc/boot.toml
	package 1 && package 2
	plug a usb-serial 1
	boot
	vyomactl install 1.vpk
	ready meter
	holder=$(port_holder)
	has "/proc/$(runner_of meter)/" "$holder"

	# Half a line, and whole ones that no instance has read, lie on either side of each gap.
	printf 'before\n12' >&"$wire"
	logged meter data:before
	pid=$(pid_of meter)
	had=$(field meter .lines_in)
	kill -STOP "$pid"
	printf '34.6\nunread\n56' >&"$wire"
	eventually says $((had + 2)) field meter .lines_in
	kill -KILL "$pid"
	printf '78.9\n' >&"$wire"
	logged meter data:5678.9

	for ((i = 1; ; i++)); do
		printf '%s.' "$i" && sleep 0.05 && echo "$i"
		[ ! -e enough ] || break
	done | tee sent >&"$wire" &
	vyomactl restart meter --timeout "$patience"
	prints restarted vyomactl upgrade 2.vpk
	touch enough
	wait $!
	eventually says "$(printf '%s\n' before 1234.6 unread 5678.9 && cat sent)" \
		eval 'output meter | sed -n "s/.*VYOMA_DEVICE:data://p"'
	is "$holder" "$(port_holder)"
	is 4 "$(output meter | grep -c attached)"
}

# The port is open on $early, so that the device can be heard before its driver starts.
open_before_the_driver() {
	set_up
	driver_row meter
	plug a usb-serial 1
	eventually test -c /dev/ttyUSB0
	exec {early}</dev/ttyUSB0
}

test_a_line_that_began_before_the_port_was_open_is_marked() {
	open_before_the_driver
	stty -F /dev/ttyUSB0 raw -echo
	printf 12 >&"$wire"
	read -rN 2 -t "$patience" -u "$early"
	printf 34. >&"$wire"
	eventually read -t 0 -u "$early"
	boot
	ready meter
	printf '6\n1234.7\n' >&"$wire"
	logged meter data:1234.7
	is $'VYOMA_DEVICE:partial:34.6\nVYOMA_DEVICE:data:1234.7' "$(output meter | tail -n +2)"
}

test_a_device_that_speaks_once_is_heard() {
	open_before_the_driver
	stty -F /dev/ttyUSB0 -echo
	echo 'version 1.2' >&"$wire"
	eventually read -t 0 -u "$early"
	boot
	logged meter 'VYOMA_DEVICE:partial:version 1.2$'
}

test_another_program_cannot_disturb_the_port() {
	set_up
	driver_row meter 'baud = 9600'
	plug a usb-serial 1
	boot
	ready meter
	chmod 666 /dev/ttyUSB0
	refuses 1 busy setpriv --reuid 65534 stty -F /dev/ttyUSB0
	exits 1 flock -n /dev/ttyUSB0 true

	# Root can open it all the same.
	stty -F /dev/ttyUSB0 300 icanon echo 2>/dev/null || true
	settings=" $(stty -aF /dev/ttyUSB0 | tr '\n;' '  ') "
	for setting in 'speed 9600 baud' -icanon -echo; do
		has " $setting " "$settings"
	done

	vyomactl stop meter
	eventually setpriv --reuid 65534 stty -F /dev/ttyUSB0 300
}

test_a_driver_that_cannot_start_is_tried_again() {
	set_up
	printf '\0asm\1\0\0\0junk' >driver.wasm
	manifest meter "$PWD/driver.wasm" ''
	driver_row meter
	boot
	plug a usb-serial 1
	eventually says 2 grep -m 2 -c 'start-failed meter id=0403:6001$' /sys/kernel/vyoma/events
	has 'driver.wasm is' "$(vyomactl status meter || true)"
	prints meter vyomactl managed

	cp "$apps/driver.wasm" new && mv new driver.wasm
	ready meter
	mv driver.wasm new
	vyomactl kill meter
	event 'restart-failed meter'
	has 'cannot open' "$(vyomactl status meter || true)"
	mv new driver.wasm
	event 'restarted meter'
	[[ $(journal) =~ ^attached(\ start-failed)+(\ restart-failed)+\ restarted$ ]] || fail "$(journal)"
}

# The port that the driver was told of.
port_of() {
	output "$1" | sed -n 's/.*attached.* port=\([^ ]*\).*/\1/p' | tail -n 1
}

test_names_do_not_depend_on_plug_order() {
	set_up
	driver_row meter 'name = "meter-{serial}"'
	driver_row meter 'name = "at-{port}"' 'port = "1-2.3"'
	boot
	plug hub usb-hub 2
	for order in 'a:1 b:2' 'b:2 a:1'; do
		for device in $order; do
			plug "${device%:*}" usb-serial "2.${device#*:}" "serial=SN_${device%:*}"
			ready "meter-sn-${device%:*}"
		done
		eventually says 1-2.1 port_of meter-sn-a
		eventually says 1-2.2 port_of meter-sn-b
		echo "a in $order" >&"$wire"
		logged meter-sn-a "data:a in $order"
		usb unplug a
		usb unplug b
		eventually says '' vyomactl managed
		vyomactl wait meter-sn-a --gone && vyomactl wait meter-sn-b --gone
	done
	plug c usb-serial 2.3
	ready at-1-2-3
	prints "000255030401600000$(str 'meter-{serial}')550304016001$(str xhci_hcd)$(str at-1-2-3)" \
		vyomactl raw 0144
	usb unplug hub
	event 'detached at-1-2-3 id=0403:6001'
}

test_a_plain_name_drives_one_device_once_its_node_is_there() {
	set_up
	modprobe -r ftdi_sio
	driver_row meter
	plug a usb-serial 2
	event 'usb-add 1-2 .*'
	boot
	has 'no node yet: load its kernel driver' "$(vyomactl devices)"
	prints '' vyomactl managed
	modprobe ftdi_sio
	ready meter

	plug b usb-serial 1
	event 'start-failed meter id=0403:6001'
	has 'name = "meter-{port}"' "$(vyomactl status meter)"
	kill_daemon
	boot
	is 'refused running' "$(vyomactl devices --json | jq -r 'map(.state) | join(" ")')"
	is 1 "$(events | grep -c '^spawn meter')"

	echo 'name = "meter-{port}"' >>etc/boot.toml
	vyomactl reload
	ready meter-1-1 meter-1-2
	prints $'meter-1-1\nmeter-1-2' vyomactl managed
}

test_a_hid_device_is_driven_by_its_pasted_row() {
	set_up
	modprobe -a usbhid hid_generic
	capture=$(usb folder)/keys.pcap
	: >etc/boot.toml
	boot
	plug keys usb-kbd 3 "pcap=$capture"
	eventually test -c /dev/hidraw0
	eventually says no-driver eval 'vyomactl devices --json | jq -r ".[].state"'
	has "'vyomactl devices 1-3' prints" "$(vyomactl devices)"
	vyomactl devices 1-3 | sed 's|drivers/my-driver|meter|' >etc/boot.toml
	vyomactl reload
	ready meter
	usb press a
	logged meter 'data:0000000000000000$'
	is VYOMA_DEVICE:data:0000040000000000 "$(output meter | sed -n 2p)"
	vyomactl send meter '00 c0 ff ee 42'
	vyomactl send meter 'no hex'
	logged meter 'must be pairs of hex digits'
	is '{"refused":1}' "$(field meter '.dropped_out | tojson')"

	# The code of the key G is that of a newline.
	sed -i 's/"hex"/"lines"/' etc/boot.toml
	manifest meter /bin/sh '"-c", "echo @device: report; while read -r l; do echo $l; done"'
	vyomactl reload
	ready meter
	usb press a b g
	logged meter 'data:\\x04\\x05$'
	sent=$(od -An -v -tx1 "$capture" | tr -d ' \n')
	has c0ffee42 "$sent"
	has "$(hex report)0a" "$sent"
}

test_a_row_picks_its_serial_number_and_can_speak_hex() {
	set_up
	shell_app raw 'echo "$VYOMA_DEVICE" $(od -An -j8 -N4 -tx2 "$VYOMA_DEVICE"); exec cat'
	driver_row meter 'serial = "another"' 'name = "another"'
	driver_row meter 'serial = "mine"' 'name = "second"' 'interface = 1'
	driver_row meter 'serial = "mine"' 'interface = 0' 'mode = "hex"'
	driver_row raw 'mode = "node"' 'node = "usb"'
	plug a usb-serial 1 serial=MINE
	boot
	ready meter
	printf '\0\r\377\n' >&"$wire"
	logged meter 'data:000dff0a$'
	vyomactl send meter '41:0D 420a'
	hears $'A\rB'
	logged raw 'info /dev/bus/usb/001/[0-9]{3} 0403 6001$'
	prints $'meter\nraw' vyomactl managed
}

test_a_native_driver_can_have_the_node() {
	set_up
	shell_app meter 'echo "$VYOMA_DEVICE" $(ls /dev/tty*); echo hello >"$VYOMA_DEVICE"; exec cat "$VYOMA_DEVICE"'
	driver_row meter 'mode = "node"' 'custom_baud = 100000' 'flow = "rtscts"'
	boot
	plug a usb-serial 1
	hears hello
	echo raw >&"$wire"
	logged meter 'info raw$'
	is $'/dev/ttyUSB0 /dev/tty /dev/ttyUSB0\nraw' "$(output meter)"
	is root "$(stat -c %U /dev/ttyUSB0)"
	has ' crtscts' "$(stty -aF /dev/ttyUSB0)"
	usb unplug a
	eventually says absent field meter .state
	is 'attached detached' "$(journal)"
	is 1 "$(events | grep -c '^spawn meter')"
}

test_fixed_devices_by_node_and_by_class() {
	manifest panel "$apps/driver.wasm" ''
	printf '%s\n' '[[hardware]]' "device = \"$PWD/by-id/panel\"" 'manifest = "panel/vyoma.toml"' \
		'[[hardware]]' 'pci_class = 0x0c0330' 'name = "host"' 'manifest = "panel/vyoma.toml"' >etc/boot.toml
	boot
	prints "00024800000000$(str panel)4830030c80$(str host)" vyomactl raw 0144
	prints host vyomactl managed
	logged host 'attached id=1b36:000d port=0000:00:0'

	"$top/tools/testing/e2e/fixed-port" "$PWD/by-id/panel" go >sent &
	ready panel
	vyomactl send panel flood
	eventually says device field panel .waits_for
	vyomactl send panel last
	vyomactl send panel crash
	touch go
	event 'restarted panel'
	eventually says "$({ seq -f %0600.0f 300 && echo last; } | cksum)" eval 'cksum <sent'
	is restarted "$(journal)"
}

# Two meters, a filter, a logger, and an uploader that never reads.
chain() {
	set_up
	exec {other}<>"$(usb wire b)"
	manifest meter "$apps/driver.wasm" '"filter"'
	shell_app filter 'while read -r l; do echo "@logger: $l"; echo "@uploader: $l"; done'
	manifest logger /bin/cat ''
	shell_app uploader 'exec sleep 1000' '[limits]' 'inbox = "4K"' "$@"
	row logger && row uploader && row filter
	driver_row meter 'name = "meter-{port}"'
	plug a usb-serial 1
	plug b usb-serial 2
	boot
	ready meter-1-1 meter-1-2
	seq 300 >&"$wire"
	seq 300 >&"$other"
}

test_a_stalled_uploader_that_drops_its_oldest_holds_nobody_up() {
	chain 'on_full = "drop-oldest"'
	eventually says 600 grep -c 'info meter-' logs/logger.log
	for meter in meter-1-1 meter-1-2; do
		is "$(seq 300)" "$(output logger | sed -n "s/^$meter //p")"
	done
	(($(field uploader .dropped_in.oldest) > 0)) || fail "the uploader dropped nothing"
}

test_a_stalled_uploader_is_shown_to_hold_the_filter_up() {
	chain
	eventually says uploader field filter .waits_for
	has 'waits for uploader' "$(vyomactl status filter | tr -s ' ')"
	is '{}' "$(field uploader '.dropped_in | tojson')"
}

test_plugging_and_pulling_leaves_nothing_behind() {
	exits 0 env -C "$top" tools/testing/bench/replug 3
	has '3 attached, 3 detached' "$out"
}
