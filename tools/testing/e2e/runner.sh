# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# The runner and the loader, which stay from one instance of an app to the next.

# shellcheck source=tools/testing/e2e/counter.sh
. "$top/tools/testing/e2e/counter.sh"

echo_apps() {
	manifest wasi "$apps/probe2.wasm" '"prefix", "@reply: "'
	manifest native "$apps/probe1" '"prefix", "@reply: "'
	row wasi && row native
	boot
	ready wasi native
}

helpers_of() {
	echo "$(runner_of "$1") $(loader_of "$1")"
}

count_files() {
	find "/proc/$1/fd" "/proc/$2/fd" | wc -l
}

test_they_stay_until_the_app_is_stopped() {
	echo_apps
	for name in wasi native; do
		read -r runner loader < <(helpers_of $name)
		files=$(count_files "$runner" "$loader")
		bounce $name
		vyomactl restart $name
		is hello "$(tell $name hello)"
		is "$runner $loader" "$(helpers_of $name)"
		eventually says "$files" count_files "$runner" "$loader"
		has $'Seccomp:\t2' "$(<"/proc/$(pid_of $name)/status")"
		logged $name 'ended: .*signal=9'

		vyomactl stop $name
		eventually test ! -e "/proc/$runner" -a ! -e "/proc/$loader" -a ! -e /sys/fs/cgroup/vyoma/$name
	done
	prints '' ls /run/vyoma/runners
}

test_killing_either_costs_one_restart() {
	echo_apps
	for name in wasi native; do
		for helper in runner_of loader_of; do
			pid=$(pid_of $name)
			kill -KILL "$($helper $name)"
			replaced $name "$pid"
			is hello "$(tell $name hello)"
		done
		is 3 "$(events | grep -c "^spawn $name")"
	done
	eventually says 2 pgrep -cx vyoma-loader
}

test_an_app_comes_back_after_its_cgroup_is_killed() {
	echo_apps
	for name in wasi native; do
		pid=$(pid_of $name)
		echo 1 >/sys/fs/cgroup/vyoma/$name/cgroup.kill
		replaced $name "$pid"
		bounce $name
		prints "0::/vyoma/$name" cat "/proc/$(pid_of $name)/cgroup"
		lacks status=125 "$(<logs/$name.log)"
	done
}

test_they_outlive_the_daemon_and_serve_the_next() {
	echo_apps
	before=$(helpers_of wasi)
	runner=$(runner_of native)
	kill_daemon
	is hello "$(tell wasi hello)"
	vyomactl kill native
	eventually test ! -e "/proc/$runner"
	boot
	bounce wasi
	is "$before" "$(helpers_of wasi)"
	ready native
}

test_a_native_instance_inherits_nothing() {
	keeper a
	boot
	survey='find /tmp /run /dev/shm -maxdepth 1 -printf "%p %m\n"; ls /proc/$$/fd; ipcs -q | grep -c ^0x; umask; ulimit -n'
	fresh=$(tell a "$survey")
	tell a 'mkdir /tmp/locked; touch /tmp/locked/file /dev/shm/file /run/pid; chmod 0 /tmp/locked'
	tell a 'ipcmk -Q; setsid sleep 1234 >/dev/null 2>&1 &'
	child=$(eventually pgrep -fx 'sleep 1234' && pgrep -fx 'sleep 1234')
	[ "$fresh" != "$(tell a "$survey")" ] || fail "the app has left no trace"
	bounce a
	is "$fresh" "$(tell a "$survey")"
	[ ! -e "/proc/$child" ] || fail "its child lives on"
}

test_an_instance_starts_its_log_afresh() {
	shell_app a 'echo begun; read -r line; echo "@supervisor: loglevel warn"; printf "error: half"; exit 1'
	row a
	boot
	logged a begun
	vyomactl send a go
	eventually says $'begun\nerror: half\nbegun' output a
}

test_each_wasi_instance_has_random_numbers_of_its_own() {
	manifest p1 "$apps/probe1.wasm" '"random"'
	manifest p2 "$apps/probe2.wasm" '"random"'
	row p1 && row p2
	boot
	for name in p1 p2; do
		ready $name
		for _ in 1 2 3; do
			tell $name next
			bounce $name
		done
	done >numbers
	is 6 "$(sort -u numbers | wc -l)"
}

test_changed_code_runs_at_the_next_start() {
	cp "$apps/probe1.wasm" app.wasm
	manifest a "$PWD/app.wasm" '"prefix", "@reply: old "'
	row a
	boot
	ready a
	bounce a
	cp --preserve=timestamps app.wasm before
	cat "$examples/pong.wasm" >app.wasm
	touch -r before app.wasm
	is 'old x' "$(tell a x)"
	bounce a
	is 'pong to x' "$(tell a x)"
}

test_a_changed_or_revoked_package_does_not_start_again() {
	publisher 'trial_secs = 0'
	mkdir v1 && echo -n asset >v1/note
	package 1
	boot
	vyomactl install 1.vpk
	ready "$app"
	bounce "$app"

	note=$(find state/packages -name note)
	touch -r "$note" before
	echo -n assat >"$note"
	touch -r before "$note"
	vyomactl kill "$app"
	eventually eval '[[ $(vyomactl status $app) == *note* ]]'
	is 2 "$(events | grep -c "^spawn $app")"
	echo -n asset >"$note"
	ready "$app"

	rm etc/keys/acme.pub
	exits 1 vyomactl restart "$app" --timeout "$patience"
	has "unknown publisher 'acme'" "$err"
	is 3 "$(events | grep -c "^spawn $app")"
}

test_a_new_release_replaces_the_runner_at_the_next_start() {
	mkdir bin
	cp "$(command -v vyomad)" "$(command -v vyoma-run)" bin/
	PATH=$PWD/bin:$PATH
	keeper a
	boot
	ready a
	cp bin/vyoma-run new && mv new bin/vyoma-run
	has '(deleted)' "$(readlink "/proc/$(runner_of a)/exe")"
	bounce a
	prints "$PWD/bin/vyoma-run" readlink "/proc/$(runner_of a)/exe"
	is 2 "$(events | grep -c '^spawn a')"
}
