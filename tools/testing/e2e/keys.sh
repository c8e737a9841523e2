# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# shellcheck disable=SC2094 # the typist watches the screen as it is written
# Keys, from QEMU's keyboard and from a terminal.

keys_of() {
	output "$1" | sed -n 's/^key //p' | xargs
}

inputs() {
	find "/proc/$daemon/fd" -lname '/dev/input/*' | wc -l
}

press() {
	"$top/scripts/usb" press "$@"
}

test_the_keyboard_reaches_the_focused_app_only_if_turned_on() {
	modprobe evdev
	manifest menu "$apps/menu.wasm" ''
	row menu 'focus = true'
	row menu 'name = "game"'
	boot
	ready menu game
	press x

	sed -i '1i keyboard = true' etc/boot.toml
	vyomactl reload
	press a shift-b spc ret up ctrl-c f1 shift-1
	eventually says 'a B space enter up ctrl+c f1 !' keys_of menu

	vyomactl focus game
	press y
	eventually says y keys_of game
	vyomactl stop game
	sed -i '1i keymap = "de"' etc/boot.toml
	vyomactl reload
	press y semicolon
	eventually says 'a B space enter up ctrl+c f1 ! z ö' keys_of menu

	sed -i 's/"de"/"nowhere"/' etc/boot.toml
	refuses 1 "no keymap 'nowhere'" vyomactl reload
}

test_a_keyboard_that_is_plugged_in_later_works() {
	modprobe -a evdev xhci_pci usbhid hid_generic
	manifest menu "$apps/menu.wasm" ''
	echo 'keyboard = true' >etc/boot.toml
	row menu 'focus = true'
	boot
	before=$(inputs)
	"$top/scripts/usb" plug board usb-kbd 1
	eventually says $((before + 1)) inputs
	press k
	logged menu 'key k$'
	"$top/scripts/usb" unplug board
	eventually says "$before" inputs
}

test_attach_sends_a_terminals_keys_and_shows_the_log() {
	manifest menu "$apps/menu.wasm" ''
	row menu
	boot
	{
		eventually says true field menu .focused
		printf 'aé \r\e[A\3\177'
		logged menu backspace
		printf '\e'
		logged menu escape
		eventually grep 'key escape' screen
		printf '\35'
	} | TERM=xterm script -qec 'vyomactl attach menu' /dev/null >screen
	is 'a é space enter up ctrl+c backspace escape' "$(keys_of menu)"
	has 'key escape' "$(<screen)"
	refuses 1 'nobody is not running' vyomactl focus nobody
}

test_attach_types_into_no_other_app() {
	start first "$apps/probe1.wasm" prefix ''
	start second "$apps/probe1.wasm" prefix ''
	vyomactl focus first
	{
		trap 'printf "\35"' EXIT
		eventually says true field second .focused
		vyomactl kill second
		printf x
		eventually grep 'second has lost the focus' screen
	} | TERM=xterm script -qc 'vyomactl attach second' /dev/null >screen
	has 'second has lost the focus' "$(<screen)"
	is 0 "$(field first .lines_in)"
}

test_an_app_and_a_manifest_of_vyomaos_run_unchanged() {
	mkdir -p etc/menu
	cp "$apps/menu.wasm" etc/menu/
	cat >etc/menu/vyoma.toml <<-EOF
		[app]
		name    = "menu"
		version = "0.1.0"
		wasm    = "menu.wasm"
		wasm_sha256 = "$(sha256sum <etc/menu/menu.wasm | cut -c 1-64)"
		reply_prefix = "REPLY:"
		icon = "icon.png"

		[capabilities]
		stdio = true
		filesystem = true
		display = true
		mouse = false
		shell = true
		watchdog_secs = 0

		[window]
		x = 0
		w = 640

		[[menu_items]]
		label = "Quit"
	EOF
	echo open >input
	exits 0 vyoma-run etc/menu <input
	is 1 "$(grep -c 'lacks: icon, display, window, menu_items' <<<"$err")"
	has 'apps: menu' "$err"

	row menu 'restart = "always"'
	boot
	prints 'menu got hello' vyomactl call menu hello
	is 1 "$(wc -l <daemon.err)"
	echo >>etc/menu/menu.wasm
	exits 125 vyoma-run --name other etc/menu
	has 'does not match wasm_sha256' "$err"
}
