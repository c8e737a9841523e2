# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; NMEA begins with $
# examples/gateway, with libmodbus as its meter.

north_east='$GPRMC,101500.00,A,5954.600,N,01045.000,E,0.0,0.0,020127,,,A*56'
south_west='$GNRMC,101501.00,A,3327.000,S,07039.600,W,0.0,0.0,020127,,,A*43'
no_fix='$GPRMC,101502.00,V,5954.600,N,01045.000,E,0.0,0.0,020127,,,N*4C'
here=59.91000,10.75000

# Plays a meter that reads so many watts, and leaves its pid in $simulator.
simulate() {
	"$examples/gateway/simulator" "$1" <>"$modbus" &
	simulator=$!
}

# page_shows LINE...: waits until the status page has these lines, and no others.
page_shows() {
	printf '%s\n' "$@" >expected
	eventually eval 'grep -v "^<" state/data/page/index.html | diff expected -'
}

test_values_reach_subscribers_and_clients_as_devices_come_and_go() {
	modprobe -a xhci_pci ftdi_sio
	modbus=$(usb wire modbus)
	cp -r "$examples/gateway" etc
	boot
	ready front
	page_shows 'alarm/power no-reading'
	is 'meter=failed:not-running gps=failed:not-running' "$(tell front power)"

	simulate 1500
	while sleep 0.5; do printf '%s\r\n' "$north_east"; done >"$(usb wire nmea)" &
	plug modbus usb-serial 1 serial=METER
	plug nmea usb-serial 2 serial=GPS
	all_well=('alarm/power ok' "gps/position $here" 'meter/power 1500' 'meter/voltage 230.4')
	page_shows "${all_well[@]}"

	# The alarm does not repeat itself, so a page that starts late has only the kept line.
	vyomactl stop page
	rm state/data/page/index.html
	vyomactl start page
	page_shows "${all_well[@]}"

	# All five requests are in the front's inbox before it reads one.
	front=$(pid_of front)
	kill -STOP "$front"
	tell front voltage >plain &
	plain=$!
	eventually eval '(($(field front .inbox_used)))'
	for second in voltage nonsense; do
		vyoma-run --name $second --native sh -c '
			echo "@supervisor: deadline 600000"; echo "@front?a: power"; echo "@front?b: $0"
			echo sent; read -r a; read -r b; printf "%s\n" "$a" "$b" | sort' $second >$second.out </dev/null &
		clients+=($!)
		eventually grep sent $second.out
	done
	kill -CONT "$front"
	wait "$plain" "${clients[@]}"
	is "meter=230.4 gps=$here" "$(<plain)"
	power="sent"$'\n'"VYOMA_ANSWER:a:meter=1500 gps=$here"$'\n'
	is "${power}VYOMA_ANSWER:b:meter=230.4 gps=$here" "$(<voltage.out)"
	is "${power}VYOMA_ANSWER:b:meter=error: ask for voltage or power gps=$here" "$(<nonsense.out)"

	gps=$(pid_of gps)
	kill -STOP "$gps"
	is 'meter=1500 gps=failed:timeout' "$(tell front power)"
	kill -CONT "$gps"

	kill "$simulator"
	page_shows 'alarm/power no-reading' "gps/position $here" 'meter/power unknown' 'meter/voltage unknown'
	is "meter=unknown gps=$here" "$(tell front power)"
	simulate 4200
	overload=('meter/power 4200' 'meter/voltage 230.4')
	page_shows 'alarm/power overload' "gps/position $here" "${overload[@]}"

	usb unplug nmea
	page_shows 'alarm/power overload' "${overload[@]}"
	vyomactl wait gps --gone --timeout "$patience"
	is 'meter=4200 gps=failed:not-running' "$(tell front power)"

	# No stale value is left, for a subscriber that stays or for one that comes afterwards.
	usb unplug modbus
	page_shows 'alarm/power no-reading'
	vyomactl wait meter --gone --timeout "$patience"
	lacks meter/voltage "$(vyomactl topics)"
	prints 'alarm/power no-reading' vyomactl sub '#' --count 1
	is 'no-reading ok no-reading overload no-reading' \
		"$(output logger | sed -n 's|^alarm/power:||p' | paste -sd ' ')"
	has "gps/position:$here" "$(output logger)"
}

# damaged TEXT: the text with each of its characters changed in turn, and cut short before each.
damaged() {
	local i

	for ((i = 0; i < ${#1}; i++)); do
		echo "${1::i}"
		[ "${1:i:1}" = 1 ] && echo "${1::i}2${1:i+1}" || echo "${1::i}1${1:i+1}"
	done
}

# published DRIVER TIMER: what it publishes for the device's lines on stdin, and then for the timer.
published() {
	{ sed 's/^/VYOMA_DEVICE:data:/' && echo "VYOMA_TIMER:$2"; } |
		vyoma-run --standalone "$examples/gateway/$1" | sed -n 's|^@/.*: ||p' | paste -sd ' '
}

test_the_drivers_publish_nothing_that_is_damaged() {
	# What libmodbus answers for 230.4 V and 1500 W, and for an address that it does not have.
	reading=010404090005dcfad1 exception=018402c2c1
	is '230.4 1500 unknown unknown' \
		"$({ damaged $reading && printf '%s\n' $exception $reading$reading $reading; } | published meter silent)"
	is "$here -33.45000,-70.66000 unknown" \
		"$({ damaged "$north_east" && printf '%s\n' "$no_fix" "$north_east" "$south_west"; } | published gps lost)"
}
