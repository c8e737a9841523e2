# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# Manifests by hand, and what "vyomactl check" says of a wrong config.

test_vyoma_run_takes_a_manifest_or_its_folder() {
	manifest a "$apps/probe1.wasm" '"env"'
	sed -i 's/^\[app\]$/&\nenv = { A = "manifest", B = 2 }/' etc/a/vyoma.toml
	prints $'[A=manifest]\n[B=2]\n[VYOMA_NAME=a]' vyoma-run etc/a
	prints $'[A=option]\n[B=2]\n[VYOMA_NAME=b]' vyoma-run --env A=option --name b etc/a/vyoma.toml
	shell_app native 'id -u; echo "$1" >>/data/count; cat /data/count' 'filesystem = true'
	user=$(vyoma-run etc/native one </dev/null | sed -n 1p)
	is 18 $((user / 100000000))
	prints "$user"$'\none\ntwo' vyoma-run etc/native two
	refuses 125 'vyoma.toml: No such file' vyoma-run etc
}

# wrong_manifest LINE MESSAGE
wrong_manifest() {
	manifest a "$examples/pong.wasm" '' "$1"
	refuses 1 "$2" vyomactl check etc/a
}

test_a_wrong_manifest_gets_file_line_cause_and_a_suggestion() {
	wrong_manifest 'sdtio = true' "etc/a/vyoma.toml:7: unknown key 'sdtio': did you mean 'stdio'?"
	refuses 125 "vyoma.toml:7: unknown key 'sdtio'" vyoma-run etc/a
	wrong_manifest 'shell = "yes"' ':7: shell must be true or false'
	wrong_manifest 'STDIO = false' ':7: stdio is given twice'
	wrong_manifest 'peers = "b"' ':7: peers must be a list of strings'
	wrong_manifest $'peers = [\n"no name"]' ":8: 'no name' is not a name"
	wrong_manifest 'network_port = 70000' ':7: network_port must be a whole number from 1 to 65535'
	wrong_manifest 'hosts = ["a.org"]' ':7: hosts only narrows the network: add network = true'
	wrong_manifest 'hosts = ["https://a.org"]' ":7: 'https://a.org' is not a host"
	wrong_manifest $'[limits]\nmemory = "64Q"' ":8: '64Q' is not a size"
	wrong_manifest $'[limits]\ncpu = 50' ':8: cpu must be a share of one CPU'
	wrong_manifest $'[limits]\non_full = "drop"' ':8: on_full must be "wait" or "drop-oldest"'
	wrong_manifest '[limit]' ":7: unknown key 'limit': did you mean 'limits'?"
	wrong_manifest 'shell = yes' ':7: this is not TOML'
	manifest a missing.wasm ''
	refuses 1 ':3: there is no file' vyomactl check etc/a
	echo 'name = "a"' >etc/a/vyoma.toml
	refuses 1 ":1: 'name' does not belong here: put it under [app]" vyomactl check etc/a
	iconv -t UTF-16 <<<'[app]' >etc/a/vyoma.toml
	refuses 1 'save it as UTF-8' vyomactl check etc/a
}

# wrong_row LINE MESSAGE
wrong_row() {
	rm -f etc/boot.toml
	row a "$1"
	refuses 1 "$2" vyomactl check etc
}

test_a_wrong_boot_toml_does_too() {
	rmmod vyoma
	manifest a "$examples/pong.wasm" ''
	wrong_row 'restart = "allways"' 'boot.toml:3: restart must be "on-failure", "always" or "never": did you mean "always"?'
	wrong_row 'standby = true' ':3: there is no standby, as every restart is quick: remove this line'
	wrong_row 'audit = true' ':3: audit is for the whole box: move it above'
	wrong_row 'after = ["aa"]' ":1: 'after' names aa, which no row has: did you mean 'a'?"
	wrong_row $'[[apps]]\nmanifest = "a"' ':3: line 1 already has an app called a'
	wrong_row $'[[apps]]\nmanifest = "b"' ':4: cannot open'
	wrong_row $'[[apps]]\nhold = true' ':3: the row has no app'

	rm etc/boot.toml
	row a 'name = "x"' 'after = ["y"]'
	row a 'name = "y"' 'after = ["z"]'
	row a 'name = "z"' 'after = ["x"]'
	refuses 1 'cycle, x -> y -> z -> x' vyomactl check etc
	is 1 "$({ vyomactl check etc --json || true; } | jq '.problems | length')"
}

test_files_as_people_save_them() {
	manifest a "$examples/pong.wasm" '' 'Watchdog-Secs = 5'
	row a 'RESTART = "Always"' '' '# the end'
	sed -i -e 's/$/\r/' -e '1s/^/\xef\xbb\xbf/' etc/boot.toml etc/a/vyoma.toml
	prints 'ok: 1 app: a' vyomactl check etc/boot.toml
}

# drop_in FILE NAME [LINE...]: a row in boot.d, of the manifest "a".
drop_in() {
	mkdir -p etc/boot.d
	printf '%s\n' '[[apps]]' 'manifest = "a"' "name = \"$2\"" "${@:3}" >>"etc/boot.d/$1"
}

# The apps of these names that run, each with its pid.
running() {
	local name pid

	for name; do
		pid=$(pid_of "$name" 2>/dev/null) && ((pid)) && printf '%s ' "$name=$pid"
	done
	true
}

test_boot_d_is_checked_reloaded_and_kept() {
	shell_app a cat
	drop_in 10-web.toml web 'after = ["db"]'
	drop_in 20-db.toml db
	for path in etc etc/boot.d/ etc/boot.d/10-web.toml; do
		prints 'ok: 2 apps: db, web' vyomactl check $path
	done
	prints 'ok: 2 apps: db, web' env -C etc/boot.d vyomactl check 20-db.toml
	boot
	ready web db
	before=$(running web db)

	drop_in 30-new.toml new
	vyomactl reload
	ready new
	: >etc/boot.d/20-db.toml
	refuses 1 'boot.d/20-db.toml is empty: restore it' vyomactl reload
	echo '[[apps' >etc/boot.d/20-db.toml
	refuses 1 'boot.d/20-db.toml:1: this is not TOML' vyomactl reload
	eventually grep 30-new state/boot.d.copy

	# With no copy, the file's app is neither stopped nor taken up.
	kill_daemon
	mv state/boot.d.copy .
	boot
	has '20-db.toml:1: this is not TOML' "$(vyomactl status)"
	is "$before" "$(running web db)"

	vyomactl shutdown --timeout "$patience"
	wait "$daemon"
	mv boot.d.copy state/
	: >etc/boot.d/20-db.toml
	rm etc/boot.d/30-new.toml
	boot
	ready web db
	has 'runs by the last boot.d/20-db.toml that could be read' "$(vyomactl status)"
	is '' "$(running new)"
	drop_in 20-db.toml db
	eventually says 0 field db '.problems | length'
	lacks 30-new "$(<state/boot.d.copy)"
}

test_a_wrong_secret_group_socket_or_twin_keeps_only_its_row_from_starting() {
	shell_app a cat
	row a
	drop_in x.toml missing 'secrets = { key = "nowhere" }'
	drop_in x.toml unreadable 'secrets = { key = "a" }'
	drop_in x.toml sound
	drop_in y.toml stranger 'callers = ["no-such-group"]'
	drop_in y.toml plain 'sockets = ["boot.toml"]'
	drop_in y.toml sound
	exits 1 vyomactl check etc
	boot
	for told in "$err" "$(<daemon.err)"; do
		has "boot.d/x.toml:4: the secret key: cannot open $PWD/etc/nowhere: No such file" "$told"
		has "boot.d/x.toml:8: the secret key: $PWD/etc/a is not an ordinary file" "$told"
		has "boot.d/y.toml:4: there is no group 'no-such-group'" "$told"
		has "boot.d/y.toml:8: $PWD/etc/boot.toml is a file, not a socket" "$told"
		has 'boot.d/x.toml:9 already has an app called sound' "$told"
	done
	ready a sound
	is 'a sound' "$(vyomactl managed | awk '{ print $1 }' | xargs)"

	install -m 600 /dev/null etc/nowhere
	cp "$build/bin/vyomactl" .
	exits 1 setpriv --reuid 1000 ./vyomactl check etc
	has "x.toml:4: the secret key: cannot open $PWD/etc/nowhere: Permission denied" "$err"
}
