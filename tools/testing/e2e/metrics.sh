# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# vyomactl metrics.

# shellcheck source=tools/testing/e2e/counter.sh
. "$top/tools/testing/e2e/counter.sh"

# Leaves the metrics in the file "now". No series may come twice, and no counter fall or go.
scrape() {
	touch now
	mv now before
	vyomactl metrics --timeout "$patience" >now
	is '' "$(awk '/^#/ { next } { value = $NF; sub(/ [^ ]*$/, "") }
		FILENAME == "before" { if (/_total{/) was[$0] = value; next }
		$0 in is { print "twice:", $0 } { is[$0] = value }
		END { for (s in was) if (!(s in is) || is[s] + 0 < was[s] + 0) print s, was[s], is[s] }
		' before now)"
}

# shows SAMPLE...
shows() {
	local sample all

	all=$(<now)$'\n'
	for sample; do
		has $'\n'"vyoma_$sample"$'\n' "$all"
	done
}

# The whole part of a series's value, times FACTOR: value SERIES [FACTOR].
value() {
	awk -v series="vyoma_$1" -v factor="${2:-1}" '$1 == series { printf "%.0f", $2 * factor }' now
}

test_promtool_accepts_a_whole_box() {
	modprobe -a xhci_pci ftdi_sio
	publisher 'trial_secs = 0'
	package 1
	shell_app a 'echo "@nobody: x"; echo "@supervisor: ready"; exec sleep 1000' '[limits]' 'memory = "32M"'
	shell_app b 'printf "%s\n" "@/t: x" "@nobody?1: x" "@supervisor: after 4000000 t"; exec sleep 1000' \
		'publish = ["t"]' 'retain = ["t"]' 'subscribe = ["u"]'
	shell_app broken 'exit 3'
	shell_app idle cat
	shell_app meter cat
	shell_app panel cat
	row a
	row b
	row broken 'restart = "never"'
	row idle 'autostart = false'
	driver_row meter
	printf '%s\n' '[[usb]]' 'id = "1234:5678"' 'manifest = "panel/vyoma.toml"' >>etc/boot.toml
	row wrong
	boot
	vyomactl install 1.vpk >/dev/null
	plug a usb-serial 1 'serial=a\"} 1'
	ready a meter
	vyomactl send a waiting
	eventually says 1 field b .timers
	logged broken ended
	start hand --native cat
	printf 'x\n' >/run/vyoma/problems/config/$'b\n"\xff'
	scrape
	prints '' "$top/build/tools/testing/servers/promtool" check metrics <now
	is '' "$err"
	shows 'daemon_up 1' 'app_up{app="a"} 1' 'app_ready{app="a"} 1' 'app_wanted{app="a"} 1' \
		'app_state{app="idle",state="stopped"} 1' 'app_wanted{app="idle"} 0' 'app_up{app="hand"} 1' \
		'app_deaths_total{app="broken"} 1' 'app_restarts_total{app="broken"} 0' \
		'app_last_death_failed{app="broken"} 1' \
		'app_last_death_info{app="broken",how="exited",cause="3"} 1' \
		'app_lines_total{app="a",direction="in"} 1' 'app_drops_total{app="a",direction="in"} 0' \
		'app_drops_by_reason_total{app="a",direction="out",reason="not-running"} 1' \
		'app_inbox_size_bytes{app="a"} 262144' 'app_memory_limit_bytes{app="a"} 33554432' \
		'problem{kind="config"} 1' 'problem{app="b\\x0a\"\\xff",kind="config"} 1' 'problems 2' \
		'device_present{driver="meter",kind="usb",port="1-1",id="0403:6001"} 1' \
		'device_present{driver="panel",kind="usb",id="1234:5678"} 0' \
		'package_info{package="acme/counter",version="1"} 1'
	shows 'app_published_total{app="b"} 1' 'app_unheard_total{app="b"} 1' 'app_kept_topics{app="b"} 1' \
		'app_subscriptions{app="b"} 1' 'app_calls_made_total{app="b"} 1' \
		'app_calls_failed_total{app="b"} 1' 'app_calls_pending{app="b"} 1' 'app_timers{app="b"} 1'
	is 8 "$(grep -cE '^vyoma_app_(published|unheard|kept|subscriptions|calls|timers)' now)"
	has 'serial="a\"} 1"} 1' "$(<now)"
	(($(value 'app_inbox_used_bytes{app="a"}') && $(value 'app_memory_bytes{app="a"}')))
	age=$(($(date +%s) - $(value 'app_start_time_seconds{app="a"}')))
	((age >= 0 && age <= SECONDS + 1))

	kill -STOP "$daemon"
	has $'\nvyoma_daemon_up 0\n' "$(vyomactl metrics --timeout 0.2)"
	kill_daemon
	vyomactl metrics >now
	shows 'daemon_up 0' 'app_up{app="a"} 1' 'app_state{app="broken",state="dead"} 1' 'problems 2' \
		'package_info{package="acme/counter",version="1"} 1'
	has 'vyoma_usb_device_info{port="1-1",id="0403:6001"' "$(<now)"
}

test_no_counter_falls() {
	local cpu='app_cpu_seconds_total{app="busy"}' first

	publisher 'trial_secs = 0'
	package 1
	package 2
	# It uses 0.3 s of CPU time, by its own count in ticks.
	shell_app busy 'until read -r _ _ _ _ _ _ _ _ _ _ _ _ _ user system _ </proc/self/stat
		[ $((user + system)) -ge 30 ]; do :; done; echo "@/t: x"; echo "@nobody?1: x"
		cat >/dev/null' 'publish = ["t"]'
	row busy
	boot
	vyomactl install 1.vpk >/dev/null
	prints 'x 1' vyomactl call $app add x --timeout "$patience"
	ready busy
	scrape
	first=$(value "$cpu" 1000)
	((first >= 300)) || fail "it has used $first ms"

	vyomactl kill busy
	scrape
	ready busy
	vyomactl stop busy
	scrape
	(($(value "$cpu" 1000) >= first + 300))
	vyomactl upgrade 2.vpk >/dev/null
	scrape
	kill_daemon
	scrape
	boot
	vyomactl start busy
	vyomactl restart $app
	scrape
	shows 'app_restarts_total{app="busy"} 2' 'app_restarts_total{app="acme/counter"} 2' \
		'app_drops_total{app="busy",direction="out"} 3' 'package_info{package="acme/counter",version="2"} 1' \
		'app_published_total{app="busy"} 3' 'app_calls_failed_total{app="busy"} 3'
	(($(value "$cpu" 1000) >= first + 600 && $(value "$cpu" 1000) < 4 * first + 300))
}

test_many_apps_come_in_pages() {
	shell_app idle cat
	for i in {1..600}; do
		row idle "name = \"idle-$i\"" 'autostart = false'
	done
	boot
	scrape
	is 600 "$(grep -c '^vyoma_app_wanted{' now)"
	is 600 "$(grep -c 'state="stopped"} 1' now)"
	lacks published "$(<now)"
}
