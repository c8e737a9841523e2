# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# The settings of serial ports, on Linux's own drivers. QEMU has an FTDI adapter and a 16550. Other
# chips are gadgets of the guest itself, which dummy_hcd plugs into it.

gadget=/sys/kernel/config/usb_gadget/chip

set_up_ftdi() {
	modprobe -a xhci_pci ftdi_sio
	manifest meter "$apps/driver.wasm" ''
	exec {wire}<>"$(usb wire a)"
	while read -rt 0.05 -u "$wire"; do :; done
	plug a usb-serial 1
	eventually test -c /dev/ttyUSB0
}

# plug_gadget ID MODULE FUNCTION...: the function ffs.chip notes the driver's requests in ./requests.
plug_gadget() {
	local function

	id=$1 chip=
	manifest meter "$apps/driver.wasm" ''
	modprobe -a dummy_hcd libcomposite "$2"
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	trap pull_gadget EXIT
	mkdir $gadget $gadget/configs/c.1
	echo "0x${id%:*}" >$gadget/idVendor
	echo "0x${id#*:}" >$gadget/idProduct
	for function in "${@:3}"; do
		mkdir "$gadget/functions/$function"
		ln -s "$gadget/functions/$function" $gadget/configs/c.1
	done
	if [ -d $gadget/functions/ffs.chip ]; then
		mkdir ffs && mount -t functionfs chip ffs
		"$top/tools/testing/e2e/usb-chip" ffs >requests &
		chip=$!
		eventually test -e ffs/ep1
	fi
	echo dummy_udc.0 >$gadget/UDC
}

# Other tests count on QEMU's controller to be bus 1.
pull_gadget() {
	echo >$gadget/UDC || true
	if [ "$chip" ]; then
		kill "$chip"
		wait "$chip" || true
		umount ffs
	fi
	rm $gadget/configs/c.1/*.*
	rmdir $gadget/configs/c.1 $gadget/functions/* $gadget
	rmmod dummy_hcd
}

# gadget_row LINE...: the only row.
gadget_row() {
	printf '%s\n' '[[usb]]' "id = \"$id\"" 'manifest = "meter/vyoma.toml"' "$@" >etc/boot.toml
}

# fixed_row NAME NODE LINE...
fixed_row() {
	printf '%s\n' '[[hardware]]' "name = \"$1\"" "device = \"$2\"" 'manifest = "meter/vyoma.toml"' \
		"${@:3}" >>etc/boot.toml
}

# does_not_start NAME WHY
does_not_start() {
	eventually shows "$@"
	lacks VYOMA_DEVICE:attached "$(output "$1")"
}

shows() {
	[[ $(vyomactl status "$1") == *"$2"* ]]
}

linux_is_at_least() {
	printf '%s\n' "$1" "$(uname -r)" | sort -CV
}

# Each state that a CH340's DTR and RTS have been in.
modem_lines() {
	sed -n 's/^a4 ffff.*/none/p; s/^a4 ff9f.*/both/p; s/^a4 ffdf.*/dtr/p; s/^a4 ffbf.*/rts/p' requests |
		uniq | xargs
}

test_modem_lines_are_set_at_once_and_kept() {
	plug_gadget 1a86:7523 ch341 ffs.chip
	gadget_row 'dtr = false' 'rts = false' 'baud = 300'
	boot
	ready meter
	is 'none both none' "$(modem_lines)"
	is 'a4 ffff 0000' "$(grep -A 1 '^a4 ff9f' requests | sed -n 2p)"

	gadget_row 'dtr = false' 'rts = true'
	vyomactl reload
	eventually says 'none both none both rts' modem_lines
	ready meter
	bounce meter
	vyomactl restart meter --timeout "$patience"
	is 'none both none both rts' "$(modem_lines)"

	# Any open() raises both.
	stty -F /dev/ttyUSB0
	bounce meter
	is 'none both none both rts both rts' "$(modem_lines)"
}

test_a_ch340_refuses_what_it_would_ignore() {
	plug_gadget 1a86:7523 ch341 ffs.chip
	gadget_row 'baud = 4000000'
	boot
	does_not_start meter "/dev/ttyUSB0 cannot do baud = 4000000, which Linux's ch341 would ignore"
	is none "$(modem_lines)"
	gadget_row 'flow = "rtscts"'
	vyomactl reload
	if linux_is_at_least 6.14; then
		ready meter
		has '9a 2727 0101' "$(<requests)"
	else
		does_not_start meter "cannot do flow = \"rtscts\", which Linux's ch341 would ignore"
	fi
}

test_a_cdc_acm_port_refuses_flow_control() {
	plug_gadget 0525:a4a7 cdc_acm acm.0
	gadget_row 'flow = "rtscts"'
	boot
	does_not_start meter "/dev/ttyACM0 cannot do flow = \"rtscts\", which Linux's cdc_acm would ignore"
	gadget_row 'flow = "xonxoff"'
	vyomactl reload
	does_not_start meter 'cannot do flow = "xonxoff"'
	gadget_row 'dtr = true'
	vyomactl reload
	ready meter
}

# What an XR21V1410 was last told to do with its RTS pin, where 3 is to drive an RS-485 bus.
pin_mode() {
	sed -n 's/^00 000\(.\) 001a$/\1/p' requests | tail -n 1
}

test_rs485_mode_reaches_the_chip() {
	plug_gadget 04e2:1410 xr_serial acm.0 ffs.chip
	gadget_row 'rs485 = true'
	boot
	if ! linux_is_at_least 6.12; then
		does_not_start meter 'RS-485 mode'
		return
	fi
	ready meter
	is 3 "$(pin_mode)"

	gadget_row 'baud = 9600'
	vyomactl reload
	eventually says 2 grep -c attached logs/meter.log
	is 3 "$(pin_mode)"

	gadget_row 'rs485 = false'
	vyomactl reload
	eventually says 3 grep -c attached logs/meter.log
	is 0 "$(pin_mode)"
}

test_a_port_without_rs485_or_modem_lines_says_so() {
	set_up_ftdi
	"$top/tools/testing/e2e/fixed-port" "$PWD/by-id/pty" never &
	driver_row meter 'rs485 = true'
	fixed_row uart /dev/ttyS0 'rs485 = true'
	fixed_row pty "$PWD/by-id/pty" 'dtr = true'
	fixed_row null /dev/null 'rts = true'
	boot
	does_not_start meter 'Linux cannot switch /dev/ttyUSB0 to or from RS-485 mode'
	does_not_start uart 'Linux cannot switch /dev/ttyS0 to or from RS-485 mode'
	does_not_start pty 'cannot set its modem lines'
	does_not_start null '/dev/null is no serial port: remove rts'

	shell_app meter cat
	: >etc/boot.toml
	driver_row meter 'mode = "node"' 'dtr = false'
	exits 1 vyomactl reload
	has 'boot.toml:5: dtr cannot stay false in mode "node"' "$out$err"
}

test_gap_ms_ends_a_frame() {
	local timer=/sys/class/tty/ttyUSB0/device/latency_timer trigger=/sys/class/tty/ttyS0/rx_trig_bytes

	set_up_ftdi
	echo 16 >$timer
	driver_row meter 'mode = "hex"' 'gap_ms = 1500'
	fixed_row uart /dev/ttyS0 'mode = "hex"' 'baud = 9600' 'gap_ms = 4'
	boot
	ready meter uart
	is '1 1' "$(<$timer) $(<$trigger)"
	printf A >&"$wire" && sleep 0.2 && printf B >&"$wire"
	logged meter 'data:4142$'

	echo 'apps = []' >etc/boot.toml
	vyomactl reload
	eventually says $'16\n8' cat $timer $trigger

	: >etc/boot.toml
	shell_app asker 'while read -r _; do echo "@device: 0a"; done'
	# At this rate, each answer would wait 185 ms by default.
	driver_row asker 'mode = "hex"' 'baud = 300' 'gap_ms = 1'
	vyomactl reload
	fastest=1000000
	read -rt "$patience" -u "$wire"
	for _ in {1..10}; do
		asked=${EPOCHREALTIME/./}
		printf A >&"$wire"
		read -rt "$patience" -u "$wire"
		took=$((${EPOCHREALTIME/./} - asked))
		fastest=$((took < fastest ? took : fastest))
	done
	((fastest > 40000 && fastest < 185000)) || fail "the fastest answer took $fastest us"
}

test_a_prompt_is_a_line() {
	set_up_ftdi
	driver_row meter 'prompt = "ELM>"'
	exec {early}</dev/ttyUSB0
	stty -F /dev/ttyUSB0 raw -echo
	printf 'ELM>' >&"$wire"
	eventually read -t 0 -u "$early"
	boot
	logged meter 'partial:ELM>$'

	sleep 0.2 && printf '41 0C\r\rEL' >&"$wire"
	logged meter 'data:$'
	printf 'M>' >&"$wire"
	logged meter 'data:ELM>$'
	printf 'no ELM> here\r' >&"$wire"
	logged meter 'here$'
	is "$(printf 'VYOMA_DEVICE:%s\n' 'partial:ELM>' 'data:41 0C' data: 'data:ELM>' 'data:no ELM> here')" \
		"$(output meter | tail -n +2)"
}
