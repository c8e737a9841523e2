# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# Loading and unloading, and USB devices that come and go.

unload_usb() {
	modprobe -r usbhid ftdi_sio xhci_pci
	modprobe -r usbcore
	[ ! -e /sys/module/usbcore ] || fail "usbcore is still loaded"
}

test_rmmod_is_refused_while_an_app_runs() {
	start pong "$examples/pong.wasm"
	refuses 1 'in use' rmmod vyoma
	kill $!
	exits 143 wait $!
	rmmod vyoma
	[[ ! -e /dev/vyoma && ! -e /sys/kernel/vyoma ]] || fail "something is left"
}

test_usb_devices_come_and_go_when_usbcore_loads_later() {
	unload_usb
	modprobe xhci_pci
	usb plug meter usb-serial 1
	event 'usb-add 1-1 id=0403:6001 host=xhci_hcd'
	usb unplug meter
	event 'usb-remove 1-1 id=0403:6001 host=xhci_hcd'
	is 2 "$(events | wc -l)"
}

test_devices_present_before_the_module_are_reported() {
	modprobe xhci_pci
	usb plug hub usb-hub 2
	usb plug keys usb-kbd 2.3
	event 'usb-add 1-2.3 id=0627:0001 host=xhci_hcd'
	rmmod vyoma
	insmod "$top/vyoma.ko"
	is $'usb-add 1-2 id=0409:55aa\nusb-add 1-2.3 id=0627:0001' "$(events | cut -d ' ' -f 1-3)"

	unload_usb
	is 2 "$(events | grep -c usb-remove)"
	modprobe xhci_pci
	eventually says 2 grep -c 'usb-add 1-2.3' /sys/kernel/vyoma/events
	usb unplug keys
	usb unplug hub
	eventually says 4 grep -c usb-remove /sys/kernel/vyoma/events
}

test_the_demo_tells_its_story() {
	rmmod vyoma
	exits 0 env -C "$top" scripts/demo
	for part in 'ping got: pong to ping 3' 'death crasher how=fault kind=memory' \
		'death pong how=killed signal=9 by=killer' usb-add usb-remove 'pong: running' \
		$'thermometer now\n21.5' $'handed over\n$ vyomactl call acme/counter add\n2 calls' \
		'meter=1500 gps=59.91000,10.75000' $'--count 1\nalarm/power no-reading' \
		'meter=unknown gps=failed:not-running' 'lines waiting' \
		"$(printf 'vyoma/plant-7/meter/count %d\n' 1 2)" 'vyoma/plant-7/meter/count 4'; do
		has "$part" "$out"
	done
}
